import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from 'vitest';
import { oidcOptionsFrom } from '#lib/identity';
import { READ_AHEAD_BYTES } from '../../apps/server/src/doors/warehouse/results/pages.js';
import { SESSION_LIMITS, Sessions } from '../../apps/server/src/doors/warehouse/sessions/sessions.js';
import {
  METHODS,
  OPERATION_STATE,
  ORIENTATION,
  STATUS_CODE,
} from '../../apps/server/src/doors/warehouse/thrift/cli-types.js';
import { struct } from '../../apps/server/src/doors/warehouse/thrift/codecs.js';
import { AUDIENCE, startProvider, type TestProvider } from '../identity/provider.fixture.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import { encodeCall, ThriftClient } from './client.fixture.js';
import { BIG_ROWS, ENDLESS, installLakehouse } from './lakehouse.fixture.js';

const BIG = 'SELECT n, filler FROM big';

let provider: TestProvider;
let weir: TestWeir;
let ana: ThriftClient;

const clientOf = async (name: string) => new ThriftClient(weir.url, (await weir.as(name)).token);

async function newReader(name: string): Promise<ThriftClient> {
  await weir.sql(`CREATE USER ${name}`);
  return clientOf(name);
}

/** How the principal's reads of `big` stand in the audit trail. */
async function readsOf(name: string): Promise<Record<string, unknown>[]> {
  const records = await weir.rows('SHOW AUDIT FOR TABLE c.s.big');
  return records.filter((row) => row['principal'] === name && row['action'] === 'SELECT');
}

const outcomesOf = async (name: string) => [...new Set((await readsOf(name)).map((row) => row['outcome']))];

beforeAll(async () => {
  provider = await startProvider();
  const oidc = oidcOptionsFrom({ WEIR_OIDC_ISSUER: provider.issuer, WEIR_OIDC_AUDIENCE: AUDIENCE });
  weir = await startWeir({ oidc });
  await installLakehouse(weir);
  ana = await clientOf('ana');
});

afterEach(() => weir.service(Sessions).expire(Infinity));
afterAll(() => weir.stop().finally(() => provider.stop()));

test('plain pages have the size asked for, and hold each row once', async () => {
  const operation = await ana.execute('SELECT n FROM big WHERE n < 5000 ORDER BY n');
  const pages = [];
  for (let i = 0; i < 5; i++) pages.push(await ana.page(operation, 1500));
  expect(pages.map((page) => page.length)).toEqual([1500, 1500, 1500, 500, 0]);
  expect(pages.flat()).toEqual(Array.from({ length: 5000 }, (_, n) => n));
  await expect(ana.page({ ...operation, orientation: ORIENTATION.first })).rejects.toThrow('only once');
});

test('a limit on rows is kept, also for a client that takes Arrow', async () => {
  const operation = await ana.execute(BIG, { resultRowLimit: 3, canReadArrowResult: true });
  expect([(await ana.page(operation)).length, (await ana.page(operation)).length]).toEqual([3, 0]);
});

test('the server reads only so far ahead, and closing ends the read', async () => {
  const reader = await newReader('slow');
  await reader.call('CloseOperation', await reader.execute(BIG, { canReadArrowResult: true }));
  const [record] = await readsOf('slow');
  expect(record).toMatchObject({ outcome: 'CANCELLED', door: 'warehouse' });
  expect(record!['rows']).toBeLessThan(BIG_ROWS);
  expect(record!['bytes']).toBeLessThan(1.5 * READ_AHEAD_BYTES);
});

test('a handle of another principal looks like one that was closed', async () => {
  const bo = await clientOf('bo');
  const session = await ana.open();
  const operation = await ana.execute('SELECT id FROM people ORDER BY id', session);
  const attempts = (client: ThriftClient) =>
    Promise.all(
      (Object.keys(METHODS) as (keyof typeof METHODS)[])
        .filter((method) => method !== 'OpenSession')
        .map((method) => client.call(method, { ...session, ...operation })),
    );
  const asOther = await attempts(bo);
  expect(new Set(asOther.map(({ status }) => status?.statusCode))).toEqual(
    new Set([STATUS_CODE.invalidHandle]),
  );
  expect(await ana.page(operation)).toEqual([1n, 3n]);
  await ana.call('CloseSession', session);
  expect(await attempts(ana)).toEqual(asOther);
});

test.each([
  ['denied', 'DENY SELECT ON TABLE c.s.big TO denied', /SQLSTATE: 42P01/],
  ['dropped', 'DROP USER dropped', /HTTP 401/],
])('a reader who is %s gets no further page', async (name, change, error) => {
  const reader = await newReader(name);
  // All of it has been read ahead, so only the door's own check can stop it.
  const operation = await reader.execute(`${BIG} LIMIT 5000`);
  expect(await reader.page(operation)).toHaveLength(1000);
  await weir.sql(change);
  await expect(reader.page(operation)).rejects.toThrow(error);
});

test.each<[string, (client: ThriftClient, handles: object) => Promise<unknown>]>([
  ['cancel', (client, handles) => client.call('CancelOperation', handles)],
  ['close', (client, handles) => client.call('CloseOperation', handles)],
  ['logout', (client, handles) => client.call('CloseSession', handles)],
  ['expiry', () => weir.service(Sessions).expire(Date.now() + SESSION_LIMITS.operationIdleMs + 1)],
])('%s stops a running query', async (name, stop) => {
  const reader = await newReader(`by_${name}`);
  const session = await reader.open();
  const operation = await reader.execute(ENDLESS, { ...session, runAsync: true });
  await expect.poll(() => readsOf(`by_${name}`), { timeout: 8000 }).not.toEqual([]);
  expect(await reader.call('GetOperationStatus', operation)).toMatchObject({
    operationState: OPERATION_STATE.running,
  });
  await stop(reader, { ...session, ...operation });
  expect(await outcomesOf(`by_${name}`)).toEqual(['CANCELLED']);
});

test.each([
  ['filter', 'ALTER GROUP g_filter REMOVE u_filter'],
  ['text', 'ALTER GROUP h_text REMOVE u_text'],
  ['mask', 'CREATE COLUMN MASK m ON c.s.t_mask COLUMN d USING NULL'],
  ['view', 'ALTER VIEW c.s.v_view AS SELECT d FROM c.s.digits'],
])('pages stop when what the reader sees changes through a %s', async (name, change) => {
  const reader = await newReader(`u_${name}`);
  await weir.sql(`
    USE CATALOG c; USE SCHEMA s; CREATE TABLE t_${name} AS SELECT d FROM digits;
    CREATE GROUP g_${name}; ALTER GROUP g_${name} ADD u_${name}; CREATE GROUP h_${name}; ALTER GROUP h_${name} ADD u_${name};
    CREATE VIEW v_${name} AS SELECT d FROM t_${name} WHERE is_member('h_${name}');
    CREATE ROW FILTER f ON t_${name} AS (is_member('g_${name}') AND CAST(d AS STRING) <> CAST(current_timestamp() AS STRING))
      EXCEPT admin`);
  const operation = await reader.execute(
    `SELECT d, current_timestamp() AS t FROM v_${name} JOIN digits USING (d) ORDER BY d`,
  );
  // Neither time, nor new rows, nor a change to others' access stops it.
  await weir.sql(`INSERT INTO c.s.t_${name} VALUES (10); GRANT MODIFY ON TABLE c.s.t_${name} TO bo`);
  expect(await reader.page(operation, 2)).toEqual([0, 1]);
  await weir.sql(change);
  await expect(reader.page(operation)).rejects.toThrow('What you may see');
});

test('a timeout stops a query', async () => {
  await expect(ana.execute(ENDLESS, { queryTimeout: 1 })).rejects.toThrow('its timeout of 1 s');
});

test('a statement does not expire while a call waits for it', async () => {
  const reader = await newReader('patient');
  const session = await reader.open();
  const waiting = reader.execute(ENDLESS, session).catch(String);
  await expect.poll(() => readsOf('patient'), { timeout: 8000 }).not.toEqual([]);
  await weir.service(Sessions).expire(Date.now() + SESSION_LIMITS.operationIdleMs + 1);
  expect(await outcomesOf('patient')).not.toContain('CANCELLED');
  await reader.call('CloseSession', session);
  expect(await waiting).toContain('was cancelled');
});

test("an identity provider's token signs in, and a renewed one carries on with its own groups", async () => {
  const now = Math.floor(Date.now() / 1000);
  const signedIn = async (claims: object) =>
    new ThriftClient(weir.url, await provider.sign({ sub: 'olga', groups: ['planners'], ...claims }));
  const first = await signedIn({ iat: now - 20 });
  const session = await first.open();
  await weir.sql(`
    CREATE TABLE c.private.digits AS SELECT d FROM c.s.digits;
    GRANT USE SCHEMA, SELECT ON SCHEMA c.private TO planners`);
  const operation = await first.execute('SELECT d FROM c.private.digits ORDER BY d', session);
  expect(await first.page(operation, 2)).toEqual([0, 1]);

  for (const claims of [{ exp: now - 600 }, { aud: 'https://other.example' }])
    await expect((await signedIn(claims)).page(operation)).rejects.toThrow('HTTP 401');
  await expect((await signedIn({ sub: 'oscar' })).page(operation)).rejects.toThrow('Invalid OperationHandle');
  expect(await (await signedIn({ iat: now - 10 })).page(operation, 2)).toEqual([2, 3]);
  await expect((await signedIn({ groups: [] })).page(operation)).rejects.toThrow('42P01');
});

test.runIf(process.env['WEIR_TEST_DATABASE_URL'])(
  'another replica knows no handle, but its revocations and cancellations hold',
  async () => {
    const other = await weir.replica();
    onTestFinished(() => other.stop());
    await weir.sql('CREATE USER roaming');
    const { token } = await weir.as('roaming');
    const [here, there] = [new ThriftClient(weir.url, token), new ThriftClient(other.url, token)];
    const session = await here.open();
    const operation = await here.execute(`${BIG} LIMIT 5000`, session);
    await expect(there.execute('SELECT 1', session)).rejects.toThrow('Invalid SessionHandle');
    await expect(there.page(operation)).rejects.toThrow('Invalid OperationHandle');
    expect(await here.page(operation)).toHaveLength(1000);

    const running = await here.execute(ENDLESS, { ...session, runAsync: true });
    const listed = () => other.rows('SHOW QUERIES');
    await expect.poll(listed, { timeout: 8000 }).toHaveLength(1);
    await other.sql(`CANCEL QUERY '${String((await listed())[0]!['query_id'])}'`);
    await expect(here.page(running)).rejects.toThrow('cancelled by admin');

    await other.sql('DENY SELECT ON TABLE c.s.big TO roaming');
    await expect(here.page(operation)).rejects.toThrow('42P01');
  },
);

test('an idle session expires', async () => {
  const session = await ana.open();
  const info = async () => (await ana.call('GetInfo', { ...session, infoType: 47 })).infoValue?.stringValue;
  await weir.service(Sessions).expire(Date.now() + SESSION_LIMITS.operationIdleMs + 1);
  expect(await info()).toBe('ana');
  await weir.service(Sessions).expire(Date.now() + SESSION_LIMITS.sessionIdleMs + 1);
  await expect(ana.execute('SELECT 1', session)).rejects.toThrow('Invalid SessionHandle');
});

test('open statements are limited, and one that has been read makes room', async () => {
  const session = await ana.open();
  const first = await ana.execute('SET', session);
  for (let i = 1; i < SESSION_LIMITS.operationsPerPrincipal; i++) await ana.execute('SET', session);
  await expect(ana.execute('SET', session)).rejects.toThrow('64 statements open');
  await ana.page(first);
  expect(await ana.page(await ana.execute('SET', session))).toContain('timezone');
});

test('a session beyond the limit closes the longest unused one', async () => {
  const reading = await ana.execute('SELECT d FROM digits ORDER BY d');
  const [first, second] = [await ana.open(), await ana.open()];
  await ana.page(reading, 9);
  for (let i = 2; i < SESSION_LIMITS.sessionsPerPrincipal; i++) await ana.open();
  expect(await ana.page(reading)).toEqual([9]);
  await expect(ana.execute('SET', first)).rejects.toThrow('Invalid SessionHandle');
  await expect(ana.execute('SET', second)).resolves.toBeDefined();
});

test('a parameter that is left out does not shift the others', async () => {
  const parameters = [3, 1].map((ordinal) => ({ ordinal, type: 'INT', value: { stringValue: '1' } }));
  await expect(ana.execute('SELECT ?, ?', { parameters })).rejects.toThrow('parameter number 2');
});

test('parameters are limited in size, however often they are used', async () => {
  const named = (length: number) => ({
    parameters: [{ name: 'x', value: { stringValue: 'x'.repeat(length) } }],
  });
  const uses = (count: number) => `SELECT length(concat(${Array(count).fill(':x').join(', ')}))`;
  expect(await ana.page(await ana.execute(uses(3), named(100_000)))).toEqual([300_000]);
  await expect(ana.execute(uses(41), named(100_000))).rejects.toThrow('4,000,000 characters');
  await expect(ana.execute('SELECT 1', named(4_000_000))).rejects.toThrow('4,000,000 characters');
});

test('an error names no path to a restricted reader', async () => {
  const folder = await weir.createTable('c.s.broken', { columns: { id: 'integer' }, rows: [[1], [2]] });
  await weir.sql('CREATE ROW FILTER some_rows ON c.s.broken AS (id > 1)');
  for (const file of await readdir(folder)) if (file.endsWith('.parquet')) await rm(join(folder, file));
  const error = await ana.execute('SELECT * FROM broken').catch(String);
  expect(error).toContain('SQLSTATE');
  expect(error).not.toMatch(/weir-lake|\.parquet/);
});

test('a view cannot keep a parameter', async () => {
  const parameters = [{ name: 'x', type: 'INT', value: { stringValue: '1' } }];
  const created = new ThriftClient(weir.url, weir.token).execute(
    'CREATE VIEW v AS SELECT :x AS a FROM digits',
    { parameters },
  );
  await expect(created).rejects.toThrow(/42601|0A000/);
});

test('types, functions and keys are listed', async () => {
  const session = await ana.open();
  expect(await ana.page(await ana.call('GetTypeInfo', session))).toContain('TIMESTAMP_NTZ');
  expect(await ana.page(await ana.call('GetTableTypes', session))).toEqual(['TABLE', 'VIEW']);
  expect(await ana.page(await ana.execute("SHOW FUNCTIONS LIKE 'su.|row_n*'"))).toEqual([
    'row_number',
    'sum',
  ]);
  expect(await ana.page(await ana.call('GetPrimaryKeys', session))).toEqual([]);
  expect(await ana.page(await ana.execute('DESCRIBE people'))).toEqual(['id', 'dept', 'phone']);
});

test('a body that is no call is refused', async () => {
  const call = encodeCall('OpenSession', struct({}), {});
  const head = call.subarray(0, -2);
  const bodies = [
    Buffer.from('{}'),
    call.subarray(0, -1),
    Buffer.concat([head, Buffer.from('0c0063'.repeat(5000), 'hex')]),
    Buffer.concat([head, Buffer.from('0f00630c7fffffff', 'hex')]),
    Buffer.concat([head, Buffer.from('02006301'.repeat(500_001) + '0000', 'hex')]),
    Buffer.concat([head, Buffer.from('0b0063fffffffc', 'hex')]),
  ];
  for (const body of bodies) {
    const reply = await ana.post(body);
    expect([reply.status, await reply.text()]).toEqual([400, expect.stringContaining('Thrift')]);
  }
  const unknown = await ana.post(encodeCall('constructor', struct({}), {}));
  expect(await unknown.text()).toContain('does not have this method');
});
