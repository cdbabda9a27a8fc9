import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Database } from '#lib/store/internal';
import type { WeirClient } from '../support/client.js';
import { startWeir, type TestWeir } from '../support/weir.js';

let weir: TestWeir;
let ana: WeirClient;

const ALL = '`account users`';
const cells = async (client: WeirClient, sql: string, ...columns: string[]): Promise<string[]> =>
  (await client.rows(sql)).map((row) => columns.map((column) => String(row[column])).join(' | '));
const messageOf = async (sql: string, client: WeirClient = weir): Promise<string> =>
  (await client.refusal(sql)).message;

/** Of a policy file that says this about c.s.t. */
async function problemsOf(yaml: string): Promise<string[]> {
  const { validatePolicies } = await weir.graphql<{ validatePolicies: { problems: { message: string }[] } }>(
    'query ($files: [PolicyFileInput!]!) { validatePolicies(files: $files) { problems { message } } }',
    {
      files: [
        { path: 'a.yaml', text: `version: 1\nname: test\nmanages: [c]\ntables: { c.s.t: { ${yaml} } }` },
      ],
    },
  );
  return validatePolicies.problems.map(({ message }) => message);
}

beforeAll(async () => {
  weir = await startWeir();
  await weir.sql(`
    CREATE CATALOG c; CREATE SCHEMA c.s; CREATE CATALOG secret;
    CREATE TABLE c.s.t (id INT, email STRING); INSERT INTO c.s.t VALUES (1, 'Ana1@x.org');
    CREATE USER ana; CREATE USER bo; CREATE GROUP hr; CREATE GROUP staff;
    ALTER GROUP hr ADD ana, bo; ALTER GROUP staff ADD hr;
    GRANT USAGE ON CATALOG c TO ${ALL}; GRANT USAGE ON DATABASE c.s TO ${ALL};
    GRANT SELECT ON TABLE c.s.t TO staff`);
  ana = await weir.as('ana');
});
afterAll(() => weir?.stop());

describe('privileges', () => {
  test('USAGE is the USE of its own level, and no more', async () => {
    expect(await cells(weir, 'SHOW GRANT ON TABLE c.s.t', 'principal', 'privilege', 'object')).toEqual([
      'everyone | USE CATALOG | c',
      'everyone | USE SCHEMA | c.s',
      'staff | SELECT | c.s.t',
    ]);
    expect(await ana.rows('SELECT id FROM c.s.t')).toEqual([{ id: 1 }]);
    expect(await messageOf('GRANT USAGE ON TABLE c.s.t TO ana')).toContain('a catalog or a schema');
    expect(await messageOf('GRANT READ_METADATA ON TABLE c.s.t TO ana')).toContain('BROWSE');
  });

  test('EXTERNAL USE SCHEMA is recorded, opens nothing, and never passes for protection', async () => {
    const granted = await weir.sql('GRANT EXTERNAL USE SCHEMA ON CATALOG secret TO ana');
    expect(granted.warnings).toEqual([expect.stringContaining("changes nobody's access")]);
    expect(await cells(weir, 'SHOW GRANTS ON CATALOG secret', 'privilege')).toEqual(['EXTERNAL USE SCHEMA']);
    expect(await cells(ana, 'SHOW CATALOGS', 'name')).toEqual(['c']);
    expect(await messageOf('DENY EXTERNAL USE SCHEMA ON SCHEMA c.s TO ana')).toContain('Deny SELECT');
    const revoked = await weir.sql('REVOKE EXTERNAL_USE_SCHEMA ON CATALOG secret FROM ana');
    expect(revoked.warnings).toEqual(granted.warnings);
    expect(await weir.rows('SHOW GRANTS ON CATALOG secret')).toEqual([]);
  });

  test('SHOW GRANTS TO shows what SHOW GRANTS ON would', async () => {
    await weir.sql('DENY SELECT ON CATALOG secret TO ana; GRANT MODIFY ON TABLE c.s.t TO bo');
    const visible = ['everyone | USE CATALOG | c', 'everyone | USE SCHEMA | c.s', 'staff | SELECT | c.s.t'];
    const to = (client: WeirClient, name: string) =>
      cells(client, `SHOW GRANTS TO ${name}`, 'principal', 'privilege', 'object');
    expect(await to(weir, 'ana')).toEqual([...visible, 'ana | SELECT | secret']);
    expect(await to(ana, 'ana')).toEqual(visible);
    expect(await to(ana, 'bo')).toEqual([]);
    expect(await to(weir, 'bo ON TABLE c.s.t')).toContain('bo | MODIFY | c.s.t');
    expect(await ana.graphql('{ grantsTo(principal: "staff") { nodes { on { fullName } } } }')).toEqual({
      grantsTo: { nodes: [{ on: { fullName: 'c.s.t' } }] },
    });

    await weir.sql(
      'CREATE SHARE sh; CREATE RECIPIENT partner; GRANT SELECT ON SHARE sh TO RECIPIENT partner',
    );
    expect(await cells(weir, 'SHOW GRANTS TO RECIPIENT partner', 'share', 'privilege')).toEqual([
      'sh | SELECT',
    ]);
    expect(await ana.rows('SHOW GRANTS TO RECIPIENT partner')).toEqual([]);
  });
});

test('SHOW GROUPS WITH USER is for admins and the user', async () => {
  const groups = (client: WeirClient, rest: string) =>
    cells(client, `SHOW GROUPS WITH ${rest}`, 'name', 'directGroup');
  expect(await groups(ana, 'USER ana')).toEqual(['everyone | true', 'hr | true', 'staff | false']);
  expect(await groups(weir, "USER bo LIKE 'S*'")).toEqual(['staff | false']);
  expect(await groups(weir, 'GROUP hr')).toEqual(['staff | true']);
  expect(await ana.refusal('SHOW GROUPS WITH USER bo')).toMatchObject({ code: 'PERMISSION_DENIED' });
  expect(await ana.graphql('{ me { groups(onlyDirect: true) { nodes { name } } } }')).toEqual({
    me: { groups: { nodes: [{ name: 'everyone' }, { name: 'hr' }] } },
  });
});

describe('account users', () => {
  const MEMBER = "SELECT is_account_group_member('Account Users') AS member";

  test('is everyone in queries, policies and the Unity API', async () => {
    expect(await ana.rows(MEMBER)).toEqual([{ member: true }]);
    await weir.sql("CREATE ROW FILTER f ON c.s.t AS (NOT is_account_group_member('account users'))");
    expect(await ana.rows('SELECT id FROM c.s.t')).toEqual([]);
    await weir.sql(`CREATE OR REPLACE ROW FILTER f ON c.s.t AS (FALSE) EXCEPT ${ALL}`);
    expect(await ana.rows('SELECT id FROM c.s.t')).toEqual([{ id: 1 }]);
    await weir.sql('DROP ROW FILTER f ON c.s.t');
    const reply = await weir.fetch('/api/2.1/unity-catalog/permissions/catalog/c?principal=account%20users');
    expect(await reply.json()).toEqual({
      privilege_assignments: [{ principal: 'everyone', privileges: ['USE CATALOG'] }],
    });
  });

  test('is everyone in policy files', async () => {
    expect(await problemsOf('grants: { account users: [SELECT] }')).toEqual([]);
  });

  test('is taken by no new principal', async () => {
    for (const sql of [`CREATE GROUP ${ALL}`, `CREATE USER ${ALL}`, `ALTER GROUP hr RENAME TO ${ALL}`])
      expect(await messageOf(sql)).toContain('another name');
  });

  test('stays with a group that has the name, until that is renamed', async () => {
    await weir.sql('CREATE GROUP old; ALTER GROUP old ADD bo; CREATE TABLE c.s.u AS SELECT 1 AS id');
    const database = weir.service(Database);
    await database.change(() =>
      database.query(
        "UPDATE principals SET name = 'account users', name_key = 'account users' WHERE name = 'old'",
      ),
    );
    const bo = await weir.as('bo');
    const { warnings } = await weir.sql(`GRANT SELECT ON TABLE c.s.u TO ${ALL}`);
    expect(warnings).toEqual([expect.stringContaining('not everyone')]);
    await weir.sql("CREATE ROW FILTER f ON c.s.t AS (is_member('account users'))");
    expect([await ana.rows(MEMBER), await bo.rows(MEMBER)]).toEqual([
      [{ member: false }],
      [{ member: true }],
    ]);

    const mask = `CREATE COLUMN MASK m ON c.s.t COLUMN email USING NULL TO ${ALL}`;
    expect(await messageOf(mask)).toContain('does not mean everyone');
    expect(await problemsOf(`row_filters: { f: { where: 'id > 0', to: [account users] } }`)).toEqual([
      expect.stringContaining('does not mean everyone'),
    ]);

    await weir.sql(`ALTER GROUP ${ALL} RENAME TO old`);
    expect(await ana.rows(MEMBER)).toEqual([{ member: true }]);
    expect(await ana.refusal('SELECT * FROM c.s.u')).toMatchObject({ code: 'NOT_FOUND' });
    expect([await ana.rows('SELECT id FROM c.s.t'), await bo.rows('SELECT id FROM c.s.t')]).toEqual([
      [],
      [{ id: 1 }],
    ]);
    await weir.sql('DROP ROW FILTER f ON c.s.t');
  });
});

test('SET TAG ON sets a tag, and never changes the value that a mask goes by', async () => {
  await weir.sql(`
    USE c.s; CREATE VIEW v AS SELECT email FROM t;
    SET TAG ON CATALOG c \`cost center\` = \`H R\`; SET TAG ON DATABASE s draft; SET TAG ON TABLE v tier = 1;
    SET TAG ON COLUMN t.email pii = email; SET TAG ON COLUMN c.s.t.email 'pii' = 'email';
    CREATE COLUMN MASK m ON CATALOG c AS (mask(column_tagged('pii'))) WITH TAGS (pii = 'email')`);
  expect(await cells(weir, 'SHOW TAGS ON VIEW c.s.v', 'key', 'value')).toEqual([
    'cost center | H R',
    'draft | null',
    'tier | 1',
  ]);
  expect(await messageOf('SET TAG ON COLUMN c.s.t.email pii = none')).toContain('ALTER … SET TAGS');
  expect(await ana.rows('SELECT email FROM c.s.t')).toEqual([{ email: 'Xxxn@x.xxx' }]);
  expect(await messageOf('SET TAG ON COLUMN c.s.v.email pii')).toContain("Tag the table's column");
  expect(await ana.refusal('SET TAG ON COLUMN c.s.v.email pii')).toMatchObject({ code: 'NOT_FOUND' });
  expect(await ana.refusal('UNSET TAG ON COLUMN c.s.t.email pii')).toMatchObject({
    code: 'PERMISSION_DENIED',
  });
  await weir.sql('UNSET TAG ON COLUMN c.s.t.email pii');
  expect(await ana.rows('SELECT email FROM c.s.t')).toEqual([{ email: 'Ana1@x.org' }]);
});

test.each([
  ["mask('AbCD123-@$#')", 'XxXXnnn-@$#'],
  ["mask('AbCD123-@$#', 'Q', 'q', 'd', 'o')", 'QqQQdddoooo'],
  ["mask('AbCD123-@$#', NULL, NULL, 'd', 'o')", 'AbCDdddoooo'],
  ["mask('Ab1-', 'x', '0', '*', 'X')", 'x0*X'],
  ["mask('Éé٣李😀\\n', otherChar => '*')", 'Xxn****'],
  ["mask('Ab1', NULL, NULL, NULL, NULL)", 'Ab1'],
  ['mask(NULL)', null],
])('%s', async (call, masked) => {
  expect(await ana.rows(`SELECT ${call} AS masked`)).toEqual([{ masked }]);
});

test('mask() refuses what Spark refuses', async () => {
  expect(await messageOf("SELECT mask('a', 'XX')")).toContain('one constant character');
  expect(await messageOf("SELECT mask('a', digitChar => '1', 'y')")).toContain('cannot follow');
});

describe('current_catalog() and current_schema()', () => {
  test('follow USE in queries and writes', async () => {
    expect(await ana.rows('SELECT current_catalog() AS c')).toEqual([{ c: null }]);
    expect(
      await ana.rows(`SET CATALOG C; USE s; SELECT current_catalog(), upper(current_database()), count(*) AS n FROM t
        WHERE EXISTS (SELECT 1 WHERE current_schema() = 's') GROUP BY 1`),
    ).toEqual([{ 'current_catalog()': 'c', 'upper(current_schema())': 'S', n: 1 }]);
    expect(
      await weir.rows(`USE c.s; CREATE TABLE w AS SELECT current_catalog() AS x; INSERT INTO w VALUES (current_schema());
        UPDATE w SET x = x || current_schema() WHERE x = current_catalog(); SELECT x FROM w ORDER BY x`),
    ).toEqual([{ x: 'cs' }, { x: 's' }]);
  });

  test('make a view unreadable', async () => {
    const { warnings } = await weir.sql(
      "CREATE VIEW c.s.chosen AS SELECT id FROM c.s.t WHERE current_catalog() = 'c'",
    );
    expect(warnings).toEqual([expect.stringContaining('current_catalog()')]);
    expect(await weir.refusal('USE c.s; SELECT * FROM chosen')).toMatchObject({ code: 'NOT_SUPPORTED' });
  });

  test.each([
    "CREATE FUNCTION c.s.is_dev() RETURN current_catalog() = 'dev'",
    "CREATE ROW FILTER chosen ON c.s.t AS (current_catalog() = 'dev')",
    'CREATE COLUMN MASK chosen ON c.s.t COLUMN email AS (current_database())',
  ])('%s is refused', async (sql) => {
    expect(await messageOf(sql)).toContain('each reader could choose its value');
  });
});
