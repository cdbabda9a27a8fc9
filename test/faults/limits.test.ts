import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { WeirClient } from '../support/client.js';
import { WeirProcess } from '../support/command.js';
import {
  event,
  folder as policyFolder,
  joining,
  packed,
  type Probe,
  PROBES,
  sql,
  times,
} from './limit-probes.fixture.js';

const HEAP_MB = 512;
const TOKEN = 'a-token-for-the-limits-test';

const page = readFileSync(join(import.meta.dirname, '../../docs/limits.md'), 'utf8');
const STATED = [...page.split('## What is cut')[0]!.matchAll(/^\|[^|]*\| (.*?) +\| +([\d,]+) \|$/gm)].map(
  ([, name, figure]) => [name!, Number(figure!.replaceAll(',', ''))] as const,
);

const folder = realpathSync(mkdtempSync(join(tmpdir(), 'weir-limits-')));
const lake = join(folder, 'lake');
let server: WeirProcess;
let admin: WeirClient;

beforeAll(async () => {
  mkdirSync(lake);
  server = new WeirProcess(
    ['serve', '--port', '0', '--data-dir', join(folder, 'data'), '--allow-path', lake, '--scan-limit', '1'],
    { WEIR_ADMIN_TOKEN: TOKEN, NODE_OPTIONS: `--max-old-space-size=${HEAP_MB}` },
  );
  admin = new WeirClient(await server.url(), TOKEN);
  await admin.sql(`
    CREATE CATALOG c; CREATE SCHEMA c.s; CREATE TABLE c.s.t (id BIGINT, name STRING);
    INSERT INTO c.s.t VALUES (1, 'one')`);
});
afterAll(async () => {
  await server?.stop();
  rmSync(folder, { recursive: true, force: true });
});

/** Makes a table whose ids count up to `rows`, and gives its name. */
async function tableOf(rows: number): Promise<string> {
  const path = join(lake, `n${rows}`);
  mkdirSync(path);
  const duckdb = await DuckDBInstance.create(':memory:', { autoinstall_known_extensions: 'false' });
  await (await duckdb.connect()).run(`COPY (FROM range(${rows}) numbers(id)) TO '${path}/0.parquet'`);
  duckdb.closeSync();
  await admin.sql(`CONVERT TO DELTA parquet.\`${path}\`; CREATE TABLE c.s.n${rows} LOCATION '${path}'`);
  return `c.s.n${rows}`;
}

const loading = (format: string, content: (size: number) => string): Probe =>
  sql((size) => {
    const path = join(lake, `${size}.${format}`);
    writeFileSync(path, content(size));
    return `COPY INTO c.s.t FROM '${path}' FILEFORMAT = ${format}`;
  });

const WITH_DATA: Record<string, Probe> = {
  'Bytes in a line of a CSV or JSON file': loading('CSV', (size) => `id,name\n1,${'a'.repeat(size - 2)}\n`),
  'Values in a row of a CSV file': loading('CSV', (size) => `id,name${','.repeat(size - 2)}`),
  'Distinct keys in a JSON file': loading('JSON', (size) => times(size, (n) => `{"k${n}":1}`).join('\n')),
  'Distinct rows of a subquery': async (weir, size) => {
    const table = await tableOf(size);
    return sql(() => `DELETE FROM c.s.t WHERE id IN (SELECT id FROM ${table})`)(weir, size);
  },
  async 'Scans of one principal that wait for a slot'(weir, size) {
    const table = await tableOf(200_000);
    const leave = new AbortController();
    const scan = (select: string) => weir.post('/api/sql', { sql: select }, {}, leave.signal);
    // Nobody reads this result, so it keeps the only turn.
    const holder = await scan(`SELECT repeat('a', 1000) AS wide, id FROM ${table}`);
    const waiting = times(size, async () => (await scan('SELECT * FROM c.s.t')).text());
    const first = await Promise.race(waiting);
    leave.abort();
    await Promise.allSettled([holder.text(), ...waiting]);
    return first;
  },
};

const SLOW: Record<string, Probe> = {
  async 'Rows that a filter takes from its mapping table for one principal'(weir, size) {
    const table = await tableOf(size);
    return sql(
      () => `CREATE TABLE c.s.mapped AS SELECT * FROM c.s.t;
        CREATE ROW FILTER f ON c.s.mapped AS (id IN (SELECT id FROM ${table})); SELECT * FROM c.s.mapped`,
    )(weir, size);
  },
  'YAML tokens in a folder': policyFolder((size) => times(10, () => '\n'.repeat(Math.ceil(size / 10)))),
  'Live tokens of a principal': sql((size) => `CREATE USER many; ${'CREATE TOKEN FOR many;'.repeat(size)}`),
  async 'Edges that a query follows'(weir, size) {
    const layers = Math.ceil(size / 10_000);
    for (let at = 0; at < layers; at++)
      await event(() => joining(`l${at + 1}-`, 100, `l${at}-`, 100))(weir, size);
    const outputs = [{ namespace: 'weir', name: 'c.s.t' }];
    await event(() => ({ ...joining('l0-', 100, '', 0), outputs }))(weir, size);
    return sql(() => 'SHOW LINEAGE UPSTREAM OF TABLE c.s.t')(weir, size);
  },
};

const ALL = { ...PROBES, ...WITH_DATA, ...SLOW };

test('every stated limit has a probe', () => {
  expect(STATED.map(([name]) => name).sort()).toEqual(Object.keys(ALL).sort());
});

test.each(STATED.filter(([name]) => process.env.WEIR_TEST_THOROUGH || !(name in SLOW)))(
  '%s: more than %i is refused, and the server goes on',
  async (name, limit) => {
    const answer = await ALL[name]!(admin, limit + 1);
    expect(answer.slice(0, 2000).replaceAll(/(?<=\d),(?=\d{3})/g, '')).toMatch(
      new RegExp(`(at most|limited to|limit of|more than|longer than|and|to|<=) ?${limit}\\b`, 'i'),
    );
    expect(await admin.rows('SELECT id FROM c.s.t')).toEqual([{ id: 1 }]);
  },
);

test('the densest policy files that are allowed fit in the heap', async () => {
  const tokens = new Map(STATED).get('YAML tokens in a file: words, punctuation, spaces and line ends')! - 10;
  const answer = await policyFolder(() => [packed(tokens), `[${','.repeat(tokens)}]`, '['.repeat(tokens)])(
    admin,
    0,
  );
  expect(answer).toContain('This is not valid YAML');
});
