import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { pino } from 'pino';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { rowsOf } from '#lib/core';
import { WeirError } from '#lib/errors';
import { Types, type Value } from '#lib/expr';
import { SQL_LIMITS } from '#lib/sql';
import { StatementRunner } from '#lib/statements';
import { Database } from '#lib/store/internal';
import { startServer } from '#server';
import { runWeir } from '../support/command.js';
import { startWeir, type TestWeir } from '../support/weir.js';

const CONSOLE_PATHS = [
  '/',
  '/console',
  '/console/:view',
  '/console/sign-in/methods',
  '/console/sign-in/oidc',
  '/console/assets/:name',
];
const PUBLIC_ROUTES = [
  'POST /iceberg/v1/oauth/tokens',
  ...CONSOLE_PATHS.flatMap((path) => [`GET ${path}`, `HEAD ${path}`]),
  'POST /console/sign-in/token',
  'GET /delta-sharing/files/:id',
  'HEAD /delta-sharing/files/:id',
  'GET /health/live',
  'HEAD /health/live',
  'GET /health/ready',
  'HEAD /health/ready',
];
const QUERY = 'SELECT * FROM c.s.t ORDER BY id';
const ROW = '{"id":9223372036854775807,"amount":12345678901234567890.123456789,"note":"\\u001b[2Jé"}';

let weir: TestWeir;

beforeAll(async () => {
  // Trying every route without a token would pass the rate limit, which has its own tests.
  weir = await startWeir({ logger: pino({ level: 'silent' }), requestsPerMinute: 0 });
  await weir.createTable('c.s.t', {
    columns: { id: 'long', amount: { kind: 'decimal', precision: 29, scale: 9 }, note: 'string' },
    rows: [['9223372036854775807', '12345678901234567890.123456789', '\u001b[2Jé']],
  });
});
afterEach(() => vi.restoreAllMocks());
afterAll(() => weir?.stop());

/** Makes the next statement give these batches, so that a test decides when they fail or end. */
function nextResult(batches: AsyncIterable<Value[][]>, warnings: string[] = []): void {
  const rows = rowsOf([{ name: 'text', type: Types.string }], batches);
  vi.spyOn(weir.service(StatementRunner), 'run').mockResolvedValueOnce({
    rows,
    warnings,
    failures: [],
    worksWhileRead: false,
    context: {},
  });
}

async function* failingAfter(batches: number, error: Error): AsyncIterable<Value[][]> {
  for (let batch = 0; batch < batches; batch += 1) yield [['x'.repeat(100_000)]];
  await new Promise((resolve) => setTimeout(resolve, 50));
  throw error;
}

function cli(args: string[], input?: string | Uint8Array) {
  return runWeir(['sql', ...args], { WEIR_URL: weir.url, WEIR_TOKEN: weir.token }, input);
}

describe('every route', () => {
  test.each([undefined, 'Bearer wrong', 'Basic YTpi'])(
    'is closed unless declared public, with %s',
    async (authorization) => {
      const open: string[] = [];
      for (const route of [...weir.server.routes, 'GET /no/such/route']) {
        const [method, path = ''] = route.split(' ');
        const response = await fetch(weir.url + path.replaceAll(/:\w+|\*/g, 'x'), {
          method,
          headers: authorization ? { authorization } : {},
        });
        if (response.status !== 401) open.push(route);
      }
      expect(weir.server.routes).toEqual(expect.arrayContaining(['POST /api/sql', 'POST /graphql']));
      expect(open.sort()).toEqual(PUBLIC_ROUTES.toSorted());
    },
  );

  test('readiness follows the database, and keeps the cause to itself', async () => {
    expect((await fetch(`${weir.url}/health/ready`)).status).toBe(200);
    vi.spyOn(weir.service(Database), 'query').mockRejectedValue(new Error('secret host'));
    const response = await fetch(`${weir.url}/health/ready`);
    expect([response.status, await response.text()]).toEqual([503, expect.not.stringContaining('secret')]);
    expect((await fetch(`${weir.url}/health/live`)).status).toBe(200);
  });
});

describe('POST /api/sql', () => {
  test('keeps every digit, and gives back the context', async () => {
    const response = await weir.post('/api/sql', { sql: 'USE SCHEMA s; SELECT * FROM t', catalog: 'c' });
    const text = await response.text();
    expect(text.toLowerCase()).toContain(ROW.toLowerCase());
    expect(JSON.parse(text)).toMatchObject({
      columns: ['id', 'amount', 'note'],
      types: ['BIGINT', 'DECIMAL(29,9)', 'STRING'],
      warnings: [],
      context: { catalog: 'c', schema: 's' },
    });
  });

  test.each([
    ['application/x-ndjson', /^\{"id":9223372036854775807,.*\}\n$/],
    ['application/json;q=0.1, text/csv', /^id,amount,note\r?\n9223372036854775807,/],
    ['application/vnd.apache.parquet', /^PAR1[^]*PAR1$/],
  ])('answers Accept: %s', async (accept, body) => {
    expect(await (await weir.post('/api/sql', { sql: QUERY }, { accept })).text()).toMatch(body);
  });

  test('puts warnings in a header of bounded size that no text can break out of', async () => {
    const warning = 'é\r\nset-cookie: a=b';
    nextResult((async function* () {})(), [warning, 'x'.repeat(100_000)]);
    const { headers } = await weir.post('/api/sql', { sql: '' }, { accept: 'text/csv' });
    expect(headers.get('set-cookie')).toBeNull();
    expect(JSON.parse(decodeURIComponent(headers.get('weir-warnings') ?? ''))).toEqual([
      warning,
      expect.stringContaining('left out: 1'),
    ]);
  });

  test.each<[string, string | Uint8Array, Record<string, string>, number, string]>([
    ['no sql', '{}', {}, 400, 'INVALID_ARGUMENT'],
    ['broken JSON', '{"sql": secret', {}, 400, 'INVALID_ARGUMENT'],
    ['Latin-1', Buffer.from('{"sql": "SELECT \'é\'"}', 'latin1'), {}, 400, 'INVALID_ARGUMENT'],
    [
      'a form',
      'sql=secret',
      { 'content-type': 'application/x-www-form-urlencoded' },
      415,
      'INVALID_ARGUMENT',
    ],
    ['an unknown format', '{"sql": "SELECT 1"}', { accept: 'text/html' }, 400, 'NOT_SUPPORTED'],
    ['too large a body', `{"sql": "${' '.repeat(33 * 2 ** 20)}"}`, {}, 413, 'LIMIT_EXCEEDED'],
  ])('refuses %s', async (_, body, headers, status, code) => {
    const response = await weir.fetch('/api/sql', {
      method: 'POST',
      body,
      headers: { 'content-type': 'application/json', ...headers },
    });
    expect([response.status, await response.json()]).toEqual([
      status,
      { code, message: expect.not.stringContaining('secret') },
    ]);
  });

  test.each(['application/json', 'text/csv'])(
    'gives a status to a failure before the first row of %s',
    async (accept) => {
      nextResult(
        failingAfter(
          0,
          new WeirError('TABLE_DAMAGED', 'Damaged', { refusal: { reason: 'secret' }, cause: 'secret' }),
        ),
      );
      const response = await weir.post('/api/sql', { sql: '' }, { accept });
      expect([response.status, await response.json()]).toEqual([
        422,
        { code: 'TABLE_DAMAGED', message: 'Damaged.' },
      ]);
    },
  );

  test('has room for the longest script, however it is escaped', async () => {
    const run = vi
      .spyOn(weir.service(StatementRunner), 'run')
      .mockRejectedValueOnce(new WeirError('SYNTAX_ERROR', 'No'));
    await weir.refusal('\u0001'.repeat(SQL_LIMITS.scriptLength));
    expect(run).toHaveBeenCalledOnce();
  });

  test('tells nothing of an unexpected error but the request id', async () => {
    vi.spyOn(weir.service(StatementRunner), 'run').mockRejectedValueOnce(new Error('secret'));
    const response = await weir.post('/api/sql', { sql: '' });
    const message = `Weir failed unexpectedly. Its log has the cause, under request ${response.headers.get('x-request-id')}.`;
    expect([response.status, await response.json()]).toEqual([500, { code: 'INTERNAL', message }]);
  });

  test.each([
    ['a streamed result', () => weir.post('/api/sql', { sql: QUERY }, { accept: 'text/csv' })],
    ['an error', () => weir.post('/api/sql', { sql: 'NONSENSE' })],
    ['a GraphQL reply', () => weir.post('/graphql', { query: '{ __typename }' })],
  ])('keeps %s out of caches, and names its request', async (_, send) => {
    const response = await send();
    await response.text();
    expect(Object.fromEntries(response.headers)).toMatchObject({
      'cache-control': 'no-store',
      'x-content-type-options': 'nosniff',
      'x-request-id': expect.stringMatching(/^[\da-f-]{36}$/),
    });
  });

  test('breaks the connection on a failure midway', async () => {
    nextResult(failingAfter(2, new Error('disk')));
    const response = await weir.post('/api/sql', { sql: '' }, { accept: 'text/csv' });
    expect(response.status).toBe(200);
    await expect(response.text()).rejects.toThrow('terminated');
  });

  test('reads no faster than its client, and stops when the client leaves', async () => {
    let batches = 0;
    let stopped = false;
    nextResult(
      (async function* () {
        try {
          for (; ; batches += 1) yield [['x'.repeat(2 ** 20)]];
        } finally {
          stopped = true;
        }
      })(),
    );
    const client = new AbortController();
    await weir.post('/api/sql', { sql: '' }, {}, client.signal);
    let before = -1;
    await expect.poll(() => before === (before = batches), { interval: 200, timeout: 20_000 }).toBe(true);
    expect(batches).toBeLessThan(64);
    client.abort();
    await expect.poll(() => stopped, { timeout: 20_000 }).toBe(true);
    expect(vi.mocked(weir.service(StatementRunner).run).mock.lastCall?.[0].signal?.aborted).toBe(true);
  });
});

describe('weir sql', () => {
  test('prints a table from a UTF-16 script on standard input', async () => {
    const { stdout } = await cli([], Buffer.from(`\uFEFFUSE CATALOG c;\r\n${QUERY};\r\n`, 'utf16le'));
    expect(stdout).toContain('9223372036854775807 | 12345678901234567890.123456789 | \\u001b[2Jé\n(1 row)');
  });

  test('prints warnings and progress on standard error', async () => {
    await weir.writeTable('more/u', { columns: { id: 'long' } });
    const sql = `REVOKE SELECT ON CATALOG c FROM everyone; SYNC SCHEMA c.s FROM '${join(weir.lake, 'more')}'`;
    const { stdout, stderr } = await cli(['--format', 'jsonl', sql]);
    expect(stderr).toMatch(/^Warning: Nothing was revoked.*\n\[1\/1\] c\.s\.u .*\n$/);
    expect(JSON.parse(stdout)).toMatchObject({ status: 'REGISTERED' });
  });

  test('exits with 1 when SYNC fails for a table, in every format and anywhere in a script', async () => {
    for (const folder of ['one', 'two'])
      await weir.writeTable(`twins/${folder}/twin`, { columns: { id: 'long' } });
    const sync = `SYNC SCHEMA c.s FROM '${join(weir.lake, 'twins')}'`;
    const runs = [
      ...['table', 'json', 'jsonl', 'csv', 'parquet'].map((format) => ['--format', format, sync]),
      [`${sync}; SELECT 1`],
    ];
    for (const args of runs) {
      const { status, stdout, stderr } = await cli(args);
      expect([status, stderr], args.join(' ')).toEqual([
        1,
        expect.stringContaining('SYNC cannot register c.s.twin.'),
      ]);
      expect(stdout).toMatch(/FAILED|PAR1$|1 row/);
    }
  });

  test.each(['out.csv', 'out.json'])('fails on a broken stream, and writes no %s', async (name) => {
    nextResult(failingAfter(2, new Error('disk')));
    const { status, stderr } = await cli(['--output', join(weir.lake, name), 'SELECT 1']);
    expect([status, stderr]).toEqual([1, expect.stringMatching(/^weir: The result broke off .*\n$/)]);
    expect(existsSync(join(weir.lake, name))).toBe(false);
  });

  test('loads no heavy library', async () => {
    const environment = { WEIR_URL: weir.url, WEIR_TOKEN: weir.token, NODE_DEBUG: 'esm' };
    const { status, stderr } = await runWeir(['sql', QUERY], environment);
    expect([status, stderr.includes('node_modules/commander')]).toEqual([0, true]);
    expect(stderr).not.toMatch(
      /node_modules\/(@nestjs|@duckdb|@aws-sdk|typeorm|zod|chevrotain|parquet-wasm)/,
    );
  });
});

describe('a server that cannot start', () => {
  test('names a missing allowed path, and creates nothing', async () => {
    const dataDirectory = join(weir.lake, 'unused');
    const starting = startServer({
      ...weir.options,
      dataDirectory,
      allowedPaths: [join(weir.lake, 'missing')],
    });
    await expect(starting).rejects.toThrow(/The allowed path .*missing does not exist/);
    expect(existsSync(dataDirectory)).toBe(false);
  });

  test('names an unreachable database without its password, and creates nothing', async () => {
    const hangingUp = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
    onTestFinished(() => void hangingUp.close());
    await once(hangingUp, 'listening');
    const address = `127.0.0.1:${(hangingUp.address() as AddressInfo).port}/weir`;
    const dataDirectory = join(weir.lake, 'unused');
    const { status, stderr } = await runWeir(['serve', '--port', '0', '--data-dir', dataDirectory], {
      WEIR_DATABASE_URL: `postgres://weir:secret@${address}`,
    });
    expect([status, stderr]).toEqual([
      1,
      expect.stringMatching(`^weir: Cannot connect to PostgreSQL at ${address}: .*\n$`),
    ]);
    expect(stderr).not.toContain('secret');
    expect(existsSync(dataDirectory)).toBe(false);
  });
});
