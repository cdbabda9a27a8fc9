import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { expectedRows, installPolicySet, TABLES } from '../gateway/policy-set.fixture.js';
import { useDuckDb } from '../language/duckdb.fixture.js';
import { CREATE_NASTY } from '../language/nasty-table.fixture.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import { startControlSwitch, type Control, type ControlSwitch } from './control-switch.fixture.js';
import { documented, gatewayValues } from './engine.fixture.js';
import { disagreements, nastyValues, randomCases } from './expressions.fixture.js';
import { createTypedTable, hashedEmail, READINGS } from './tables.fixture.js';
import { startTrino, type Trino } from './trino.fixture.js';

const REFRESH_MS = 1000;
const duckdb = useDuckDb(...CREATE_NASTY);
let weir: TestWeir;
let controls: ControlSwitch;
let trino: Trino;

beforeAll(async () => {
  weir = await startWeir({ gatewayPort: 0 });
  // Trino reads deletion vectors only from files.
  await installPolicySet(weir, { inlineVectors: false });
  await createTypedTable(weir);
  await weir.sql(`
    CREATE SERVICE PRINCIPAL trino; GRANT PLAN SCANS ON METASTORE TO trino; CREATE USER outsider;
    GRANT USE CATALOG ON CATALOG c TO outsider`);
  controls = await startControlSwitch(weir.url);
  const values = { 'http://weir:8080': controls.url, TOKEN: (await weir.as('trino')).token };
  trino = await startTrino({
    'config.properties': {
      ...documented('trino.md', 'hide-inaccessible-columns'),
      'access-control.config-files': 'etc/opa.properties,etc/rules.properties',
    },
    'opa.properties': documented('trino.md', 'opa.policy.uri', values),
    'rules.properties': documented('trino.md', 'security.config-file', {
      ...values,
      '=1m': `=${REFRESH_MS}ms`,
    }),
    'catalog/memory.properties': { 'connector.name': 'memory' },
    'catalog/c.properties': {
      'connector.name': 'delta_lake',
      'delta.register-table-procedure.enabled': 'true',
      ...metastoreIn('raw'),
    },
    'catalog/governed.properties': {
      ...documented('trino.md', 's3.endpoint', await gatewayValues(weir, 'ana')),
      ...metastoreIn('governed'),
    },
  });
  await choose('opa');
  await trino.sql('trino', 'CREATE SCHEMA c.s');
  await register('c', 'plain', 'local:///c.s.plain');
  await choose('rules');
  for (const table of ['advanced', 'typed']) await register('c', table, `local:///c.s.${table}`);
});
afterAll(async () => {
  await trino?.stop();
  controls?.stop();
  await weir?.stop();
});

const metastoreIn = (folder: string) => ({
  'hive.metastore': 'file',
  'hive.metastore.catalog.dir': `local:///${folder}`,
  'fs.native-local.enabled': 'true',
  'local.location': weir.lake,
});

const register = (catalog: string, table: string, location: string) =>
  trino.sql('trino', `CALL ${catalog}.system.register_table('s', '${table}', '${location}')`);

async function choose(control: Control) {
  controls.choose(control);
  await sleep(2 * REFRESH_MS);
}

describe.each(['opa', 'rules'] as const)('with the access control %s', (control) => {
  beforeAll(() => choose(control));

  test.each(READINGS)('%s gets the governed rows of %s', async (reader, table) => {
    const rows = await trino.sql(reader, `SELECT * FROM c.s.${table} ORDER BY id`);
    expect(rows).toEqual(expectedRows(reader, table));
  });

  test('masks keep the types of structs, timestamps and small integers', async () => {
    const email = await hashedEmail(weir);
    // Rules cannot take away a column that a filter reads.
    const kept = control === 'rules' && { consent: null };
    expect(await trino.sql('ana', 'SELECT * FROM c.s.typed')).toEqual([
      { home: ['Oslo', null, '******00'], seen: '2024-03-01 00:00:00.000 UTC', age: 30, email, ...kept },
    ]);
  });

  test("a reader's own WHERE finds no raw value", async () => {
    const count = (user: string, where: string) =>
      trino.sql(user, `SELECT count(*) AS n FROM c.s.plain WHERE ${where}`).then(
        ([row]) => row!['n'],
        (error: Error) => (/Access Denied/.test(error.message) ? 0 : error),
      );
    const probes = ["email LIKE 'person%'", "site = 'north'", "ssn LIKE 'ssn%'", `"$path" LIKE '%north%'`];
    for (const where of probes) {
      expect(await count('admin', where), where).toBeGreaterThan(0);
      expect(await count('ana', where), where).toBe(0);
    }
  });

  test('listings show what the user may see', async () => {
    const tables = (user: string) =>
      trino.sql(
        user,
        "SELECT table_name FROM c.information_schema.tables WHERE table_schema = 's' ORDER BY 1",
      );
    expect((await tables('ana')).flatMap(Object.values)).toEqual(['advanced', 'plain', 'typed']);
    expect(await tables('outsider')).toEqual([]);
    const columns = await trino.sql('ana', 'SHOW COLUMNS FROM c.s.plain');
    expect(columns.map((row) => row['Column'])).toEqual(['id', 'dept', 'email', 'site']);
  });

  test.each([
    ['nobody', 'SELECT 1'],
    ['outsider', 'SELECT count(*) FROM c.s.plain'],
    ['ana', 'SELECT count(*) FROM c.s."plain$partitions"'],
    ['ana', 'SELECT count(*) FROM c.s."plain$history"'],
    ['ana', "SELECT * FROM TABLE(c.system.table_changes('s', 'plain'))"],
    ['ana', 'SELECT count(*) FROM system.runtime.queries'],
    ['ana', "CALL c.system.register_table('s', 'raw', 'local:///c.s.plain')"],
    ['admin', 'DELETE FROM c.s.plain'],
  ])('%s is denied %s', async (user, sql) => {
    await expect(trino.sql(user, sql)).rejects.toThrow(/Access Denied/);
  });

  test('a revocation takes hold, at once or with the next refresh', async () => {
    await weir.sql('DENY SELECT ON TABLE c.s.plain TO bo');
    try {
      const denied = () =>
        expect(trino.sql('bo', 'SELECT id FROM c.s.plain')).rejects.toThrow(/Access Denied/);
      await (control === 'opa' ? denied() : vi.waitFor(denied, { timeout: 60_000, interval: 500 }));
    } finally {
      await weir.sql('REVOKE SELECT ON TABLE c.s.plain FROM bo');
    }
  });
});

describe('the limits that the manual warns of', () => {
  beforeAll(() => choose('opa'));

  test('EXPLAIN shows a user the hash key', async () => {
    const plan = await trino.sql('ana', 'EXPLAIN SELECT email FROM c.s.typed');
    expect(JSON.stringify(plan)).toMatch(/'[0-9a-f]{64}'/);
  });

  test('a failure at Weir fails the query, with a message that quotes the URL', async () => {
    await weir.sql('REVOKE PLAN SCANS ON METASTORE FROM trino');
    try {
      await expect(trino.sql('admin', 'SELECT id FROM c.s.plain')).rejects.toThrow(/403.*token=/s);
    } finally {
      await weir.sql('GRANT PLAN SCANS ON METASTORE TO trino');
    }
  });
});

describe('through the gateway', () => {
  const read = (table: string) => trino.sql('anyone', `SELECT * FROM governed.s.${table} ORDER BY id`);
  const add = (table: string) => register('governed', table, `s3://weir/c/s/${table}`);
  beforeAll(async () => {
    await choose('none');
    await trino.sql('trino', 'CREATE SCHEMA governed.s');
  });

  test.each(TABLES)("the key's principal gets the governed rows of %s", async (table) => {
    await add(table);
    expect(await read(table)).toEqual(expectedRows('ana', table));
  });

  test('the next query follows a commit, and a change of policy', async () => {
    const ids = async () => (await read('live')).map((row) => row['id']);
    await weir.createTable('c.s.live', { columns: { id: 'integer' }, rows: [[1], [2]] });
    await add('live');
    expect(await ids()).toEqual([1, 2]);
    await weir.sql('INSERT INTO c.s.live VALUES (3); INSERT INTO c.s.live VALUES (4)');
    expect(await ids()).toEqual([1, 2, 3, 4]);
    await weir.sql('CREATE ROW FILTER f ON c.s.live AS (id > 1) EXCEPT admins');
    expect(await ids()).toEqual([2, 3, 4]);
  });
});

test('random expressions have the values that they have in DuckDB', async () => {
  await choose('none');
  await trino.sql('test', `CREATE TABLE memory.default.nasty AS ${nastyValues('trino')}`);
  const select = (list: string) => trino.sql('test', `SELECT ${list} FROM memory.default.nasty`);
  expect((await disagreements('trino', randomCases(), duckdb, select)).join('\n')).toBe('');
});
