import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { AuditTrail } from '#lib/audit/internal';
import { Browser, TableDescriptions } from '#lib/catalog';
import { type Privilege, grantableOn, type SecurableKind } from '#lib/policy';
import { Database } from '#lib/store/internal';
import type { WeirClient } from '../support/client.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import { ThriftClient } from '../warehouse/client.fixture.js';

const INFO = 'system.information_schema';
const AUDIT = 'system.access.audit';
const PAGE = readFileSync(join(import.meta.dirname, '../../docs/system-tables.md'), 'utf8');
const EXAMPLES = [...PAGE.matchAll(/```sql\n(.*?)```/gs)].map(([, sql]) => sql!);

let weir: TestWeir;
/** Reads c.s.t under a filter, a mask and a hidden column. */
let ana: WeirClient;
/** Reads c.s.t freely, and audits c.s. */
let bo: WeirClient;

const lines = async (client: WeirClient, sql: string) =>
  (await client.rows(sql)).map((row) => Object.values(row).map(String).join(' ')).sort();

beforeAll(async () => {
  weir = await startWeir();
  await weir.createTable('c.s.t', {
    columns: { id: 'long', email: 'string', Secret: 'string' },
    rows: [[1, 'one@example.org', 'x']],
  });
  await weir.sql(`
    CREATE USER ana; CREATE USER bo; CREATE CATALOG vault; CREATE SCHEMA vault.s; CREATE SCHEMA c.other;
    CREATE TABLE vault.s.t AS SELECT id, Secret FROM c.s.t; INSERT INTO vault.s.t SELECT id, Secret FROM c.s.t;
    CREATE TABLE c.other.typed (price DECIMAL(9, 2) NOT NULL, home STRUCT<Zip: INT>, day DATE) PARTITIONED BY (day);
    CREATE VIEW c.s.v AS SELECT id, Secret FROM c.s.t; CREATE VOLUME c.s.files;
    CREATE TAG pii_type; CREATE TAG domain; ALTER CATALOG c SET TAGS ('domain' = 'care');
    ALTER TABLE c.s.t ALTER COLUMN email SET TAGS ('pii_type' = 'email');
    ALTER TABLE c.s.t ALTER COLUMN Secret SET TAGS ('pii_type' = 'secret');
    GRANT USE CATALOG ON CATALOG c TO ana, bo; GRANT USE SCHEMA, SELECT ON SCHEMA c.s TO ana, bo;
    GRANT BROWSE ON VOLUME c.s.files TO ana; DENY MODIFY ON TABLE c.s.t TO ana;
    GRANT READ AUDIT ON SCHEMA c.s TO bo; GRANT CREATE CATALOG ON METASTORE TO bo;
    CREATE USER cy; GRANT BROWSE, MODIFY ON CATALOG vault TO cy; CREATE USER di; ALTER CATALOG vault OWNER TO di;
    CREATE FUNCTION c.s.above(v DECIMAL(9, 2), least INT) RETURN v > least;
    CREATE FUNCTION c.other.shown(v STRING, other STRING) RETURNS STRING RETURN IF(is_member('admins'), v, other);
    CREATE FUNCTION vault.s.one() RETURN 1; GRANT EXECUTE ON FUNCTION c.s.above TO ana;
    ALTER TABLE c.other.typed SET ROW FILTER c.s.above ON (price, 10);
    CREATE POLICY secrets ON SCHEMA vault.s COLUMN MASK c.other.shown TO cy
      FOR TABLES MATCH COLUMNS has_tag_value('pii_type', 'secret') AS s ON COLUMN s USING COLUMNS ('a, b');
    CREATE ROW FILTER few ON c.s.t AS (id < 5) EXCEPT bo;
    CREATE COLUMN MASK hashed ON CATALOG c USING HASH WITH TAGS (pii_type = 'email') EXCEPT bo;
    CREATE COLUMN MASK gone ON c.s.t COLUMN Secret USING HIDE EXCEPT bo, admins`);
  [ana, bo] = [await weir.as('ana'), await weir.as('bo')];
  for (const reader of [ana, bo]) await reader.sql('SELECT email FROM c.s.t');
});
afterEach(() => vi.restoreAllMocks());
afterAll(() => weir?.stop());

test('each caller gets the objects that SHOW gives, in one catalog or in all', async () => {
  const tables = 'SELECT table_catalog, table_schema, table_name, table_type FROM';
  const inC = ['c other typed MANAGED', 'c s t EXTERNAL', 'c s v VIEW'];
  expect(await lines(weir, `${tables} ${INFO}.tables`)).toEqual([...inC, 'vault s t MANAGED']);
  expect(await lines(weir, `USE CATALOG c; ${tables} INFORMATION_SCHEMA.TABLES`)).toEqual(inC);
  expect(await lines(weir, `${tables} c.information_schema.tables WHERE table_catalog = 'vault'`)).toEqual(
    [],
  );
  expect(await lines(ana, `USE CATALOG system; USE SCHEMA information_schema; ${tables} tables`)).toEqual(
    inC.slice(1),
  );
  expect(await lines(ana, `${tables} ${INFO}.tables WHERE table_name IN ('t', 'T', 'typed')`)).toEqual([
    inC[1],
  ]);
  expect(await lines(ana, `SELECT catalog_name, schema_name FROM ${INFO}.schemata`)).toEqual(['c s']);
  const [hidden, missing] = await Promise.all(
    ['vault', 'nowhere'].map((name) => ana.refusal(`SELECT * FROM ${name}.information_schema.tables`)),
  );
  expect(hidden!.message.replace('vault', 'nowhere')).toBe(missing!.message);
});

/** Rows of a statement, cut down to some columns and put in order. */
async function picked(client: WeirClient, sql: string, ...columns: string[]) {
  return (await client.rows(sql)).map((row) => columns.map((name) => row[name]));
}
const inOrder = (rows: readonly unknown[][]) => rows.map((row) => JSON.stringify(row)).sort();
const queried = async (client: WeirClient, sql: string) =>
  inOrder((await client.rows(sql)).map((row) => Object.values(row)));

/** The full names that SHOW leads a caller to. */
async function shownTo(client: WeirClient) {
  const within = async (kinds: string, parents: readonly string[]) => {
    const names: string[] = [];
    for (const parent of parents)
      names.push(...(await picked(client, `SHOW ${kinds} IN ${parent}`, 'full_name')).flat().map(String));
    return names;
  };
  const catalogs = (await picked(client, 'SHOW CATALOGS', 'full_name')).flat().map(String);
  const schemas = await within('SCHEMAS', catalogs);
  return {
    CATALOG: catalogs,
    SCHEMA: schemas,
    TABLE: await within('TABLES', schemas),
    VIEW: await within('VIEWS', schemas),
    VOLUME: await within('VOLUMES', schemas),
    FUNCTION: await within('FUNCTIONS', schemas),
  };
}

describe.each(['admin', 'ana', 'bo', 'cy', 'di'])('%s gets what the statements show', (principal) => {
  let client: WeirClient;
  let shown: Awaited<ReturnType<typeof shownTo>>;
  const dotted = (...columns: string[]) => `concat_ws('.', ${columns.join(', ')})`;
  const TABLE = dotted('table_catalog', 'table_schema', 'table_name');
  const SCHEMA = dotted('catalog_name', 'schema_name');
  const TAGGED = dotted('catalog_name', 'schema_name', 'table_name');
  const ROUTINE = dotted('routine_catalog', 'routine_schema', 'routine_name');
  const VOLUME = dotted('volume_catalog', 'volume_schema', 'volume_name');

  /** For each object of those kinds, its name and then each row that `ask` gives. */
  async function forEach(
    kinds: (keyof typeof shown)[],
    ask: (on: string, name: string) => Promise<unknown[][]>,
  ) {
    const rows: unknown[][] = [];
    for (const kind of kinds)
      for (const name of shown[kind])
        rows.push(...(await ask(`${kind} ${name}`, name)).map((row) => [name, ...row]));
    return inOrder(rows);
  }

  beforeAll(async () => {
    client = principal === 'admin' ? weir : await weir.as(principal);
    shown = await shownTo(client);
  });

  test('of objects, columns and texts', async () => {
    const described = (on: string) => picked(client, `DESCRIBE ${on}`, 'owner', 'comment');
    for (const [kind, sql] of [
      ['CATALOG', `catalog_name, catalog_owner, comment FROM ${INFO}.catalogs`],
      ['SCHEMA', `${SCHEMA}, schema_owner, comment FROM ${INFO}.schemata`],
      ['VOLUME', `${VOLUME}, volume_owner, comment FROM ${INFO}.volumes`],
    ] as const)
      expect(await queried(client, `SELECT ${sql}`)).toEqual(await forEach([kind], described));
    expect(await queried(client, `SELECT ${TABLE} FROM ${INFO}.tables`)).toEqual(
      await forEach(['TABLE', 'VIEW'], async () => [[]]),
    );
    expect(
      await queried(client, `SELECT ${TABLE}, column_name, ordinal_position FROM ${INFO}.columns`),
    ).toEqual(
      await forEach(['TABLE', 'VIEW'], async (on) =>
        (await picked(client, `DESCRIBE ${on}`, 'name')).map(([name], place) => [name, place + 1]),
      ),
    );
    expect(await queried(client, `SELECT ${TABLE}, view_definition FROM ${INFO}.views`)).toEqual(
      await forEach(['VIEW'], (_, name) => picked(client, `DESCRIBE DETAIL ${name}`, 'sql')),
    );
  });

  test('of tags', async () => {
    const tags = (on: string) => picked(client, `SHOW TAGS ON ${on}`, 'column', 'key', 'value');
    const of = (table: string, name: string, column = 'NULL') =>
      `SELECT ${name}, ${column}, tag_name, nullif(tag_value, '') FROM ${INFO}.${table}_tags`;
    const all = [
      of('column', TAGGED, 'column_name'),
      of('table', TAGGED),
      of('catalog', 'catalog_name'),
      of('schema', SCHEMA),
      of('volume', dotted('catalog_name', 'schema_name', 'volume_name')),
    ];
    expect(await queried(client, all.join(' UNION ALL '))).toEqual(
      await forEach(['CATALOG', 'SCHEMA', 'TABLE', 'VIEW', 'VOLUME'], tags),
    );
  });

  test('of grants', async () => {
    const grants = async (on: string) => {
      const meaningful = grantableOn(on.split(' ')[0] as SecurableKind);
      return (await picked(client, `SHOW GRANTS ON ${on}`, 'effect', 'privilege', 'principal'))
        .filter(([effect, privilege]) => effect === 'ALLOW' && meaningful.includes(privilege as Privilege))
        .map((row) => row.slice(1));
    };
    const all = Object.entries({
      catalog: 'catalog_name',
      schema: SCHEMA,
      table: TABLE,
      volume: VOLUME,
      routine: ROUTINE,
    }).map(
      ([kind, name]) =>
        `SELECT ${name}, replace(privilege_type, '_', ' '), grantee FROM ${INFO}.${kind}_privileges`,
    );
    expect(await queried(client, all.join(' UNION ALL '))).toEqual(
      await forEach(['CATALOG', 'SCHEMA', 'TABLE', 'VIEW', 'VOLUME', 'FUNCTION'], grants),
    );
  });

  test('of functions and policies', async () => {
    expect(
      await queried(
        client,
        `SELECT ${ROUTINE}, routine_owner, upper(full_data_type), sql_data_access, routine_definition FROM ${INFO}.routines`,
      ),
    ).toEqual(
      await forEach(['FUNCTION'], (on) =>
        picked(client, `DESCRIBE ${on}`, 'owner', 'returns', 'data_access', 'body'),
      ),
    );
    const effective = async (on: string) => {
      const listed = await picked(
        client,
        `SHOW EFFECTIVE POLICIES ON ${on}`,
        'kind',
        'masked_columns',
        'name',
        'object',
        'definition',
        'to',
        'except',
      ).catch((error: Error) => (error.message.includes('MANAGE') ? [] : Promise.reject(error)));
      return listed.flatMap(([kind, masked, ...rest]) =>
        (kind === 'ROW FILTER' ? [null] : (masked as string[])).map((column) => [column, ...rest]),
      );
    };
    const clauses = `policy_name, policy_object, definition, to_principals, except_principals FROM ${INFO}`;
    expect(
      await queried(
        client,
        `SELECT ${TABLE}, column_name, ${clauses}.column_masks UNION ALL SELECT ${TABLE}, NULL, ${clauses}.row_filters`,
      ),
    ).toEqual(await forEach(['TABLE'], effective));
  });

  test('of lineage', async () => {
    const edges = async (ends: readonly string[], ...columns: string[]) => {
      const rows: unknown[][] = [];
      for (const end of ends)
        for (const way of ['UPSTREAM', 'DOWNSTREAM'])
          rows.push(
            ...(await picked(
              client,
              `SHOW LINEAGE ${way} OF ${end} DEPTH 1`,
              'source',
              'target',
              ...columns,
            )),
          );
      return [...new Set(inOrder(rows))];
    };
    const tables = [...shown.TABLE, ...shown.VIEW];
    expect(
      await queried(
        client,
        'SELECT DISTINCT source_name, target_name, evidence FROM system.access.table_lineage',
      ),
    ).toEqual(
      await edges(
        tables.map((name) => `TABLE ${name}`),
        'evidence',
      ),
    );
    const columns = await picked(
      client,
      `SELECT ${TABLE} || '.' || column_name AS name FROM ${INFO}.columns`,
      'name',
    );
    expect(
      await queried(
        client,
        'SELECT DISTINCT source_name, target_name, source_column_name, target_column_name FROM system.access.column_lineage',
      ),
    ).toEqual(
      await edges(
        columns.flat().map((name) => `COLUMN ${String(name)}`),
        'source_column',
        'target_column',
      ),
    );
  });
});

test.each(['admin', 'bo', 'di'])('%s gets the entries that SHOW AUDIT gives', async (principal) => {
  const client = principal === 'admin' ? weir : await weir.as(principal);
  const shown = 'id time principal object statement predicate reason before after'.split(' ');
  const entries = await picked(client, 'SHOW AUDIT', ...shown);
  expect(entries).not.toEqual([]);
  const sql = `SELECT event_id, event_time, user_identity.email, object_name, statement, predicate,
    response.error_message, before, after FROM ${AUDIT}`;
  expect(await queried(client, sql)).toEqual(inOrder(entries));
});

test('hidden columns, their tags, texts that name them and locations are withheld', async () => {
  const seenBy = async (client: WeirClient) => [
    await lines(client, `SELECT table_name, column_name, ordinal_position FROM ${INFO}.columns`),
    await lines(client, `SELECT column_name, tag_value FROM ${INFO}.column_tags`),
    await lines(client, `SELECT view_definition FROM ${INFO}.views`),
    await lines(client, `SELECT storage_path IS NULL FROM ${INFO}.tables WHERE table_name = 't'`),
  ];
  expect(await seenBy(ana)).toEqual([['t email 2', 't id 1', 'v id 1'], ['email email'], ['null'], ['true']]);
  expect(await seenBy(bo)).toEqual([
    ['t Secret 3', 't email 2', 't id 1', 'v Secret 2', 'v id 1'],
    ['Secret secret', 'email email'],
    ['SELECT id, Secret FROM c.s.t'],
    ['false'],
  ]);
  const volumes = `SELECT volume_name, volume_type, storage_location IS NULL FROM ${INFO}.volumes`;
  expect([await lines(ana, volumes), await lines(weir, volumes)]).toEqual([
    ['files MANAGED true'],
    ['files MANAGED false'],
  ]);
});

test("types and tags have Databricks' spelling", async () => {
  const facts = 'column_name, data_type, full_data_type, is_nullable, numeric_scale, partition_index';
  expect(await lines(weir, `SELECT ${facts} FROM ${INFO}.columns WHERE table_name LIKE 'ty%'`)).toEqual([
    'day DATE date YES null 1',
    'home STRUCT struct<Zip:int> YES null null',
    'price DECIMAL decimal(9,2) NO 2 null',
  ]);
  expect(await lines(ana, `SELECT * FROM ${INFO}.table_tags`)).toEqual([
    'c s t domain care c',
    'c s v domain care c',
  ]);
});

test('a steward sees all grants, and a reader her own grants', async () => {
  const grants = `SELECT grantee, privilege_type, inherited_from FROM c.information_schema.table_privileges WHERE table_name = 't'`;
  expect(await lines(weir, grants)).toEqual([
    'ana SELECT SCHEMA',
    'bo READ_AUDIT SCHEMA',
    'bo SELECT SCHEMA',
  ]);
  expect(await lines(ana, grants)).toEqual(['ana SELECT SCHEMA']);
  const onSchema = `SELECT privilege_type, inherited_from FROM vault.information_schema.schema_privileges`;
  expect(await lines(weir, onSchema)).toEqual(['BROWSE CATALOG', 'MODIFY CATALOG']);
  const metastore = `SELECT grantee, privilege_type FROM ${INFO}.metastore_privileges`;
  expect([await lines(bo, metastore), await lines(ana, metastore)]).toEqual([['bo CREATE_CATALOG'], []]);
});

test('a policy that calls a function is listed as in Databricks, and any other by its name', async () => {
  const filters = `SELECT table_name, filter_name, target_columns, role FROM ${INFO}.row_filters`;
  expect(await lines(weir, filters)).toEqual([
    't few null ALTERNATIVE',
    'typed c.s.above price, 10 CONDITION',
  ]);
  const masks = 'SELECT column_name, mask_name, using_columns, policy_name FROM';
  expect(await lines(weir, `${masks} c.information_schema.column_masks`)).toEqual([
    'Secret gone null gone',
    'email hashed null hashed',
  ]);
  expect(await lines(ana, `${masks} ${INFO}.column_masks`)).toEqual([]);
  expect(await lines(weir, `${masks} vault.information_schema.column_masks`)).toContain(
    "Secret c.other.shown 'a, b' secrets",
  );

  const routines = `SELECT specific_name, data_type, routine_definition FROM ${INFO}.routines`;
  expect(await lines(ana, routines)).toEqual(['above BOOLEAN v > least']);
  expect(await lines(await weir.as('cy'), `${routines} WHERE routine_name = 'one'`)).toEqual([
    'one INT null',
  ]);
});

test('lineage leaves out what belongs to a hidden table or column', async () => {
  const tables =
    'SELECT source_table_full_name, target_table_full_name, target_type, target_version FROM system.access.table_lineage';
  const all = ['c.s.t c.s.v VIEW null', 'c.s.t vault.s.t TABLE 0', 'c.s.t vault.s.t TABLE 1'];
  expect(await lines(weir, tables)).toEqual(all);
  expect(
    await lines(
      weir,
      `${tables} WHERE target_table_full_name LIKE 'vault.s%' AND event_date >= current_date() - 1`,
    ),
  ).toEqual(all.slice(1));
  expect(await lines(ana, `${tables} WHERE source_table_full_name = 'c.s.t'`)).toEqual([
    all[0],
    'c.s.t null HIDDEN null',
  ]);
  expect(await lines(ana, `${tables} WHERE target_table_catalog = 'vault'`)).toEqual([]);
  const columns =
    'SELECT source_column_name, target_table_name, target_column_name FROM system.access.column_lineage';
  expect(await lines(ana, columns)).toEqual(['id null null', 'id v id']);
  expect(await lines(bo, columns)).toContain('Secret v Secret');
});

test("a result's later pages are refused once READ AUDIT has narrowed", async () => {
  await weir.sql('GRANT READ AUDIT ON METASTORE TO bo');
  const client = new ThriftClient(weir.url, bo.token);
  const operation = await client.execute(`SELECT object_name FROM ${AUDIT}`);
  expect(await client.page(operation, 1)).toHaveLength(1);
  await weir.sql('REVOKE READ AUDIT ON METASTORE FROM bo');
  await expect(client.page(operation, 1)).rejects.toThrow('changed while the result was read');
});

test('the trail is as wide as READ AUDIT, and says where that is only a part', async () => {
  const objects = `SELECT DISTINCT object_name FROM ${AUDIT}`;
  expect(await lines(weir, objects)).toContain('vault.s.t');
  expect(await lines(bo, objects)).toEqual(['c.s', 'c.s.above', 'c.s.files', 'c.s.t', 'c.s.v']);
  expect([(await weir.sql(objects)).warnings, (await bo.sql(objects)).warnings]).toEqual([
    [],
    [expect.stringContaining('READ AUDIT')],
  ]);
  const read = `SELECT statement, response.status_code FROM ${AUDIT} WHERE user_identity.email = 'ana' AND action_name = 'SELECT' AND object_name = 'c.s.t'`;
  expect([await lines(weir, read), await lines(bo, read)]).toEqual([
    ['SELECT email FROM c.s.t 200'],
    ['null 200'],
  ]);
  expect(await ana.refusal(objects)).toEqual(await ana.refusal('SHOW AUDIT'));
  expect(await ana.refusal(objects)).toMatchObject({
    code: 'PERMISSION_DENIED',
    message: expect.stringContaining('READ AUDIT'),
  });
});

test("the manual's examples run, and one finds who read clear e-mail addresses", async () => {
  for (const sql of EXAMPLES) await weir.sql(sql);
  const question = EXAMPLES.find((sql) => sql.includes('explode'))!;
  expect(await weir.rows(question)).toEqual([]);
  const aMonthLater = question.replaceAll('current_date()', 'add_months(current_date(), 1)');
  expect(await bo.rows(aMonthLater)).toEqual([
    { reader: 'bo', object_name: 'c.s.t', column_name: 'email', reads: 1 },
  ]);
  const shown = await picked(
    bo,
    "SHOW AUDIT WITH TAG pii_type = 'email' SERVED CLEAR",
    'principal',
    'object',
  );
  expect(shown).toEqual([['bo', 'c.s.t']]);
  const [plan] = await weir.rows(`EXPLAIN ${question}`);
  expect(plan).toMatchObject({
    table: AUDIT,
    predicate: expect.stringMatching(/event_date >=.*event_date </),
  });
});

test('a condition on a name or a time narrows what is loaded', async () => {
  const [listed, described] = [
    vi.spyOn(weir.service(Browser), 'list'),
    vi.spyOn(weir.service(TableDescriptions), 'getEach'),
  ];
  await weir.sql(`SELECT * FROM ${INFO}.columns c JOIN ${INFO}.tables t USING (table_catalog, table_schema, table_name)
    WHERE t.table_catalog IN ('c', 'd') AND t.table_schema = 's' AND lower(t.table_name) = 't'`);
  expect(listed).not.toHaveBeenCalled();
  expect(described.mock.calls.map(([, ids]) => ids.length)).toEqual([1, 1]);

  const searched = vi.spyOn(weir.service(AuditTrail), 'query');
  const loaded = async (where: string) => {
    await weir.sql(`SELECT event_id FROM ${AUDIT} WHERE ${where}`);
    return (await searched.mock.results.at(-1)!.value).items.length as number;
  };
  expect(await loaded('event_time < now() - INTERVAL 1 DAY')).toBe(0);
  expect(
    await loaded(
      "user_identity.email IN ('bo', 'cy') AND object_name LIKE 'c.s.%' AND action_name = 'SELECT'",
    ),
  ).toBe(1);
});

test('they join stored tables and feed writes, also at the warehouse door', async () => {
  const joined = `SELECT c.column_name FROM c.s.t JOIN c.information_schema.columns c ON c.ordinal_position = t.id + 1`;
  expect(await lines(ana, joined)).toEqual(['email']);
  const client = new ThriftClient(weir.url, ana.token);
  const parameters = [{ name: 'wanted', type: 'STRING', value: { stringValue: 't' } }];
  expect(
    await client.page(await client.execute(`${joined} WHERE table_name = :wanted`, { parameters })),
  ).toEqual(['email']);
  expect(await client.page(await client.execute(`DESCRIBE ${INFO}.catalog_tags`))).toContain('tag_name');
  await weir.sql(`CREATE TABLE c.other.copy AS SELECT catalog_name FROM ${INFO}.catalogs`);
  expect(await lines(weir, 'SELECT * FROM c.other.copy')).toEqual(['c', 'vault']);
});

test.each([
  [`CREATE VIEW c.s.w AS SELECT * FROM ${INFO}.tables`, 'is a system table'],
  [`CREATE SHARE sh; ALTER SHARE sh ADD TABLE ${AUDIT}`, 'is a system table'],
  [
    `CREATE ROW FILTER f ON c.s.t AS (email IN (SELECT grantee FROM ${INFO}.table_privileges))`,
    'is a system table',
  ],
  [`EXPLAIN FOR ana SELECT * FROM c.s.t, ${INFO}.tables`, 'is a system table'],
  [`DELETE FROM ${AUDIT}`, 'is a system table'],
  [`SELECT * FROM ${INFO}.tables VERSION AS OF 1`, 'has no versions'],
  [`CREATE TABLE c.s.trail AS SELECT * FROM ${AUDIT}`, 'erasure'],
  ['ALTER CATALOG vault RENAME TO system', 'kept for system tables'],
  [
    'CREATE SCHEMA c.information_schema; CREATE TABLE c.information_schema.tables (n INT)',
    'kept for system tables',
  ],
])('%s is refused', async (sql, cause) => {
  expect((await weir.refusal(sql)).message).toContain(cause);
});

test("a stored table with a system table's name stays readable for those who may see it", async () => {
  await weir.sql(`CREATE CATALOG system; CREATE SCHEMA ${INFO}; CREATE TABLE ${INFO}.mine AS SELECT 7 AS n`);
  // As release 0.1.0 allowed.
  await weir.service(Database).query(`UPDATE securables SET name = 'catalogs' WHERE name = 'mine'`);
  expect(await weir.rows(`SELECT * FROM ${INFO}.catalogs`)).toEqual([{ n: 7 }]);
  expect(await weir.rows(`DESCRIBE ${INFO}.catalogs`)).toMatchObject([{ name: 'n' }]);
  expect(await lines(weir, `SELECT table_name FROM ${INFO}.tables WHERE table_catalog = 'system'`)).toEqual([
    'catalogs',
  ]);
  expect(await lines(ana, `SELECT catalog_name FROM ${INFO}.catalogs`)).toEqual(['c']);
});

test('scans of many pages give each row once, and LIMIT ends one early', async () => {
  const database = weir.service(Database);
  await database.change(() =>
    database.query(`
      INSERT INTO securables (id, kind, parent_id, name, owner_id, created_by, created_at, updated_at)
      SELECT gen_random_uuid(), 'SCHEMA', id, 'n' || n, owner_id, created_by, now(), now()
      FROM securables, generate_series(1, 5000) n WHERE name = 'vault'`),
  );
  const counted = `SELECT count(*), count(DISTINCT schema_name) FROM vault.information_schema.schemata`;
  expect(await lines(weir, counted)).toEqual(['5001 5001']);
  expect(await lines(weir, `${counted} WHERE schema_name LIKE 'n2%'`)).toEqual(['1111 1111']);
  const listed = vi.spyOn(weir.service(Browser), 'list');
  expect(await weir.rows('SELECT * FROM vault.information_schema.schemata LIMIT 1')).toHaveLength(1);
  expect(listed.mock.calls.length).toBeLessThan(20);

  await database.query(`INSERT INTO lineage_flows (edge_id, at)
    SELECT id, TIMESTAMP '2020-01-01' + n * INTERVAL '1 ms' FROM lineage_edges, generate_series(1, 300) n WHERE standing`);
  const flows =
    "SELECT count(*), count(DISTINCT event_time) FROM system.access.table_lineage WHERE event_date < '2021-01-01'";
  expect(await lines(weir, flows)).toEqual(['300 300']);
});

test("odd column names join, and a clone shows no policy to one who does not manage its source's", async () => {
  await weir.sql(`
    CREATE CATALOG odd; CREATE SCHEMA odd.s; CREATE TABLE odd.s.t AS SELECT 'x' AS \`e-mail\`;
    ALTER TABLE odd.s.t ALTER COLUMN \`e-mail\` SET TAGS ('domain' = 'mail');
    CREATE VIEW odd.s.v AS SELECT * FROM odd.s.t; CREATE TABLE odd.s.clone SHALLOW CLONE odd.s.t;
    ALTER TABLE odd.s.t ALTER COLUMN \`e-mail\` SET MASK c.other.shown USING COLUMNS ('?');
    GRANT BROWSE ON CATALOG odd TO cy; ALTER TABLE odd.s.clone OWNER TO cy`);
  const joined = `USE odd.information_schema; SELECT column_name, using_columns FROM columns
    JOIN column_tags USING (table_name, column_name) JOIN column_masks USING (table_name, column_name)
    JOIN system.access.column_lineage ON source_column_name = column_name AND target_table_name = 'v'
    WHERE table_name = 't'`;
  expect(await lines(weir, joined)).toEqual(["e-mail '?'"]);
  const masked = 'SELECT table_name FROM odd.information_schema.column_masks';
  expect([await lines(weir, masked), await lines(await weir.as('cy'), masked)]).toEqual([['clone', 't'], []]);
});

test('keys are listed with their columns, for those who may see both ends', async () => {
  await weir.sql(`
    CREATE CATALOG k; CREATE SCHEMA k.s;
    CREATE TABLE k.s.parent (a INT NOT NULL, b INT NOT NULL, PRIMARY KEY (a, b));
    CREATE TABLE k.s.child (id INT NOT NULL PRIMARY KEY, y INT, x INT,
      CONSTRAINT up FOREIGN KEY (y, x) REFERENCES k.s.parent (b, a));
    GRANT USE CATALOG, USE SCHEMA ON CATALOG k TO ana; GRANT SELECT ON TABLE k.s.child TO ana`);
  const keys =
    'SELECT table_name, constraint_name, constraint_type FROM k.information_schema.table_constraints';
  const own = 'child child_pk PRIMARY KEY';
  expect(await lines(weir, keys)).toEqual([own, 'child up FOREIGN KEY', 'parent parent_pk PRIMARY KEY']);
  expect(await lines(ana, keys)).toEqual([own]);
  const pairs = `USE k.information_schema; SELECT f.column_name AS own, p.table_name, p.column_name
    FROM key_column_usage f
    JOIN referential_constraints r ON r.constraint_name = f.constraint_name AND r.constraint_table = f.table_name
    JOIN key_column_usage p ON p.constraint_name = r.unique_constraint_name
      AND p.table_name = r.unique_constraint_table AND p.ordinal_position = f.position_in_unique_constraint
    WHERE f.table_name = 'child' AND f.constraint_name = (
      SELECT constraint_name FROM table_constraints WHERE constraint_schema = 's' AND constraint_type = 'FOREIGN KEY')`;
  expect(await lines(weir, pairs)).toEqual(['x parent a', 'y parent b']);
  expect(await lines(ana, `SELECT column_name FROM ${INFO}.key_column_usage`)).toEqual(['id']);
  expect(await lines(ana, `SELECT * FROM ${INFO}.referential_constraints`)).toEqual([]);
});
