import { rename } from 'node:fs/promises';
import { pino } from 'pino';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { WeirClient } from '../support/client.js';
import { startWeir, type TestWeir } from '../support/weir.js';

const log: string[] = [];
let weir: TestWeir;
let engine: WeirClient;
let path: string;

beforeAll(async () => {
  weir = await startWeir({ logger: pino({ level: 'trace' }, { write: (line) => void log.push(line) }) });
  path = await weir.createTable('c.s.t', {
    columns: { id: 'long', dept: 'string', email: 'string', ssn: 'string' },
    rows: [[1, 'CARDIO', 'one@example.org', '1']],
  });
  await weir.createTable('c.s.other', { columns: { id: 'long' } });
  await weir.sql(`
    CREATE SERVICE PRINCIPAL trino; GRANT PLAN SCANS ON METASTORE TO trino; CREATE SERVICE PRINCIPAL etl;
    CREATE USER ana WITH ATTRIBUTES (dept = 'CARDIO'); CREATE USER \`a.b|c\` WITH ATTRIBUTES (dept = 'CARDIO');
    CREATE USER bo; CREATE USER free; CREATE GROUP staff;
    ALTER GROUP staff ADD ana; ALTER GROUP staff ADD \`a.b|c\`; ALTER GROUP staff ADD free;
    GRANT USE CATALOG, USE SCHEMA ON CATALOG c TO staff; GRANT SELECT ON TABLE c.s.t TO staff;
    CREATE TABLE c.s.\`t$partitions\` (id BIGINT); GRANT SELECT ON TABLE c.s.\`t$partitions\` TO staff;
    CREATE ROW FILTER own ON c.s.t AS (dept = current_user_attribute('dept')) EXCEPT free;
    CREATE COLUMN MASK hashed ON c.s.t COLUMN email USING HASH EXCEPT free;
    CREATE COLUMN MASK hidden ON c.s.t COLUMN ssn USING HIDE EXCEPT free`);
  engine = await weir.as('trino');
});
afterAll(() => weir?.stop());

const COLUMNS = ['id', 'dept', 'email', 'ssn', '$path'];
const HASHED = expect.stringMatching(/sha256\(to_utf8\('[0-9a-f]{64}' \|\| "email"/);
const named = (tableName = 't', schemaName = 's', catalogName = 'c') => ({
  catalogName,
  schemaName,
  tableName,
});
const on = (...name: Parameters<typeof named>) => ({
  resource: { table: { ...named(...name), columns: ['id'] } },
});
const EACH_COLUMN = {
  filterResources: COLUMNS.map((columnName) => ({ column: { ...named(), columnName } })),
};

function post(route: string, user: string, operation: string, rest = {}, token = engine.token) {
  const input = { context: { identity: { user, groups: ['staff'] } }, action: { operation, ...rest } };
  return fetch(`${weir.url}/trino/opa/${route}?token=${token}`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ input }),
  });
}

async function ask(...request: Parameters<typeof post>) {
  const response = await post(...request);
  expect(response.status).toBe(200);
  return ((await response.json()) as { result: unknown }).result;
}

async function tableRules() {
  const response = await engine.fetch('/trino/rules?catalogs=c');
  const { tables } = (await response.json()) as { tables: { table?: string; user: string }[] };
  return tables.filter(({ table }) => table);
}

describe('the OPA routes', () => {
  const procedure = (functionName: string) => ({ resource: { function: { functionName } } });
  test.each([
    ['ana', 'ExecuteQuery', {}, true],
    ['nobody', 'ExecuteQuery', {}, false],
    ['staff', 'ExecuteQuery', {}, false],
    ['ANA', 'SelectFromColumns', on(), true],
    ['bo', 'SelectFromColumns', on(), false],
    ['ana', 'SelectFromColumns', on('other'), false],
    ['ana', 'SelectFromColumns', on('t$partitions'), false],
    ['ana', 'SelectFromColumns', on('tables', 'information_schema'), true],
    ['bo', 'SelectFromColumns', on('tables', 'information_schema'), false],
    ['ana', 'SelectFromColumns', on('tables', 'jdbc', 'system'), true],
    ['ana', 'SelectFromColumns', on('queries', 'runtime', 'system'), false],
    ['admin', 'InsertIntoTable', on(), false],
    ['admin', 'SomethingNew', on(), false],
    ['admin', 'FilterSomethingNew', on(), false],
    ['admin', 'ExecuteProcedure', procedure('register_table'), false],
    ['trino', 'ExecuteProcedure', procedure('register_table'), true],
    ['trino', 'ExecuteProcedure', procedure('vacuum'), false],
    ['trino', 'SelectFromColumns', on(), false],
  ])('%s, %s, %j: %s', async (user, operation, rest, allowed) => {
    expect(await ask('allow', user, operation, rest)).toBe(allowed);
  });

  test('listings keep what the user may see', async () => {
    const tables = { filterResources: ['other', 't', 'missing'].map((name) => ({ table: named(name) })) };
    expect(await ask('batch', 'ana', 'FilterTables', tables)).toEqual([1]);
    expect(await ask('batch', 'nobody', 'FilterTables', tables)).toEqual([]);
    const columns = { filterResources: [{ table: { ...named(), columns: ['ssn', 'id'] } }] };
    expect(await ask('batch', 'ana', 'FilterColumns', columns)).toEqual([1]);
    expect(await ask('batch', 'free', 'FilterColumns', columns)).toEqual([0, 1]);
    expect(await ask('batch', 'bo', 'FilterColumns', columns)).toEqual([]);
  });

  test('filters and masks are those of the decision, and close all for whoever may not read', async () => {
    const filters = (user: string) => ask('row-filters', user, 'GetRowFilters', on());
    expect(await filters('ana')).toEqual([{ expression: `("dept" = 'CARDIO')` }]);
    expect(await filters('free')).toEqual([]);
    expect(await filters('bo')).toEqual([{ expression: 'FALSE' }]);
    expect(await filters('nobody')).toEqual([{ expression: 'FALSE' }]);
    expect(await ask('column-masks', 'ana', 'GetColumnMask', EACH_COLUMN)).toEqual([
      { index: 2, viewExpression: { expression: HASHED } },
      { index: 3, viewExpression: { expression: 'NULL' } },
      { index: 4, viewExpression: { expression: 'NULL' } },
    ]);
    expect(await ask('column-masks', 'free', 'GetColumnMask', EACH_COLUMN)).toEqual([]);
    expect(await ask('column-masks', 'bo', 'GetColumnMask', EACH_COLUMN)).toHaveLength(COLUMNS.length);
    const one = (index: number) =>
      ask('column-mask', 'ana', 'GetColumnMask', { resource: EACH_COLUMN.filterResources[index] });
    expect([await one(0), await one(2)]).toEqual([null, { expression: HASHED }]);
  });

  test('answers and refusals are audited with the user', async () => {
    await ask('allow', 'bo', 'SelectFromColumns', on());
    await ask('row-filters', 'ana', 'GetRowFilters', on());
    const common = { principal: 'trino', door: 'trino', object: 'c.s.t' };
    expect(await weir.rows('SHOW AUDIT BY trino LIMIT 2')).toMatchObject([
      { ...common, action: 'PLAN SCAN', outcome: 'ALLOWED', on_behalf_of: 'ana' },
      { ...common, action: 'AUTHORIZE', outcome: 'DENIED', on_behalf_of: 'bo' },
    ]);
  });

  test('a failure is never a 2xx, and the token is never logged', async () => {
    const { token: untrusted } = await weir.as('etl');
    const statusOf = async (...request: Parameters<typeof post>) => (await post(...request)).status;
    expect(await statusOf('row-filters', 'ana', 'GetRowFilters', on(), 'wrong')).toBe(401);
    expect(await statusOf('row-filters', 'ana', 'GetRowFilters', on(), untrusted)).toBe(403);
    expect(await statusOf('allow', 'ana', 'SomethingNew', {}, untrusted)).toBe(403);
    expect(await statusOf('batch', 'ana', 'FilterTables', { filterResources: [] }, weir.token)).toBe(403);
    expect(await statusOf('row-filters', 'ana', 'GetRowFilters')).toBe(400);
    expect(await statusOf('column-mask', 'ana', 'GetColumnMask', EACH_COLUMN)).toBe(400);
    expect(await statusOf('mistyped', 'ana', 'GetRowFilters', on())).toBe(404);
    expect((await fetch(`${weir.url}/trino/rules?catalogs=c&token=${untrusted}`)).status).toBe(403);
    expect((await fetch(`${weir.url}/api/sql?token=${weir.token}`, { method: 'POST' })).status).toBe(401);
    await rename(path, `${path}-away`);
    try {
      expect(await statusOf('row-filters', 'ana', 'GetRowFilters', on())).toBeGreaterThanOrEqual(400);
      expect((await tableRules()).filter(({ user }) => user.includes('ana'))).toEqual([]);
    } finally {
      await rename(`${path}-away`, path);
    }
    const written = log.join('') + JSON.stringify(await weir.rows('SHOW AUDIT'));
    expect(written).toContain('/trino/opa/row-filters');
    for (const token of [engine.token, untrusted]) expect(written).not.toContain(token);
  });
});

test('the rules group those who see the same, and escape their names', async () => {
  const rules = (await tableRules()).filter(({ user }) => !user.includes('admin'));
  const common = { catalog: 'c', schema: 's', table: 't', privileges: ['SELECT'] };
  expect(rules).toEqual([
    { ...common, user: '(?i)free' },
    {
      ...common,
      user: String.raw`(?i)a\.b\|c|ana`,
      filter: `("dept" = 'CARDIO')`,
      columns: [
        { name: 'email', mask: HASHED },
        ...['ssn', '$path', '$file_size', '$file_modified_time'].map((name) => ({ name, allow: false })),
      ],
    },
  ]);
  expect((await engine.fetch('/trino/rules?catalogs=missing')).status).toBe(404);
});

test('PLAN SCAN gives a trusted engine the SELECT for Spark, and nobody else', async () => {
  const [{ sql } = {}] = await engine.rows('PLAN SCAN OF TABLE c.s.t FOR ana');
  expect(String(sql).replace(/[0-9a-f]{64}/, 'KEY')).toBe(
    "SELECT `id`, `dept`, sha2('KEY' || `email`, 256) AS `email` " +
      `FROM delta.\`file://${path}\` VERSION AS OF 1 WHERE (\`dept\` = 'CARDIO')`,
  );
  expect(await engine.refusal('PLAN SCAN OF TABLE c.s.t FOR bo')).toMatchObject({ code: 'NOT_FOUND' });
  expect(await weir.refusal('PLAN SCAN OF TABLE c.s.t FOR ana')).toMatchObject({ code: 'PERMISSION_DENIED' });
});
