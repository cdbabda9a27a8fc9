import { EventEmitter, once } from 'node:events';
import { beforeAll, expect, test, vi } from 'vitest';
import { Tags } from '#lib/catalog';
import { AdvancePolicies } from '#lib/catalog/internal';
import { Decider } from '../../libs/governed-read/src/deciding/decider.js';
import { PolicyServer } from '../../apps/cli/src/policy/server.js';
import { ServerClient } from '../../apps/cli/src/client/server-client.js';
import { changeSchema, codeOf, firstColumn, idsIn, useHospital } from '../governance/hospital.fixture.js';
import type { WeirClient } from '../support/client.js';

const h = useHospital();

const emails = (who: WeirClient, t: string) => firstColumn(who, `SELECT email FROM ${t} WHERE id = 1`);
const policiesOn = (t: string, which = '') => firstColumn(h.weir, `SHOW ${which} POLICIES ON TABLE ${t}`);
const tag = (t: string, column: string, tags: string) =>
  `ALTER TABLE ${t} ALTER COLUMN ${column} SET TAGS (${tags})`;

const server = () => new PolicyServer(new ServerClient(h.weir.url, h.weir.token));
const exported = async (c: string) =>
  (await server().export({ manages: [c] })).filter(({ path }) => path.endsWith('.yaml'));

beforeAll(() =>
  h.weir.sql(`
    CREATE CATALOG lib; CREATE SCHEMA lib.f;
    CREATE FUNCTION lib.f.equal(v STRING, wanted STRING) RETURN is_account_group_member('admins') OR v = wanted;
    CREATE FUNCTION lib.f.tail(v STRING, n INT) RETURN IF(is_account_group_member('admins'), v, right(v, n));
    CREATE FUNCTION lib.f.other(v STRING, shown STRING) RETURN IF(is_account_group_member('admins'), v, shown)`),
);

test('SET replaces the previous filter or mask, is never an alternative, and DROP leaves the others', async () => {
  const { t } = await h.table();
  await h.weir.sql(`
    CREATE ROW FILTER odd ON ${t} AS (id % 2 = 1) EXCEPT admins;
    USE lib.f; ALTER TABLE ${t} SET ROW FILTER equal ON (dept, 'ONCO');
    ALTER TABLE ${t} SET ROW FILTER equal ON (dept, 'CARDIO');
    ALTER TABLE ${t} ALTER COLUMN email SET MASK other USING COLUMNS (dept)`);
  expect(await h.ana.rows(`SELECT id, email FROM ${t}`)).toEqual([{ id: 1, email: 'CARDIO' }]);

  await h.weir.sql(`
    ALTER TABLE ${t} SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name');
    ALTER TABLE ${t} RENAME COLUMN email TO mail;
    ALTER TABLE ${t} ALTER COLUMN mail SET MASK lib.f.tail USING COLUMNS (3)`);
  expect(await firstColumn(h.ana, `SELECT mail FROM ${t}`)).toEqual(['org']);
  expect(await codeOf(h.ana, `ALTER TABLE ${t} ALTER COLUMN mail DROP MASK`)).toBe('PERMISSION_DENIED');

  const { warnings } = await h.weir.sql(
    `ALTER TABLE ${t} ALTER COLUMN mail DROP MASK; ALTER TABLE ${t} DROP ROW FILTER`,
  );
  expect(warnings).toEqual([expect.stringContaining('DROP ROW FILTER odd')]);
  expect(await policiesOn(t)).toEqual(['odd']);
});

test('inline clauses come with the data, or the statement leaves nothing', async () => {
  const { c, t, path } = await h.table();
  const filter = "WITH ROW FILTER lib.f.equal ON (dept, 'ONCO')";
  const mask = 'MASK lib.f.tail USING COLUMNS (3)';
  const copy = `${c}.s.copy (id BIGINT, dept STRING, email STRING ${mask})`;
  const query = `AS SELECT id, dept, email FROM ${t}`;
  await h.weir.sql(`GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG ${c} TO admins`);
  expect(await codeOf(h.weir, `CREATE TABLE ${copy} WITH ROW FILTER lib.f.equal ON (no, 'x') ${query}`)).toBe(
    'UNKNOWN_COLUMN',
  );
  expect(await codeOf(h.weir, `CREATE TABLE ${copy} AS SELECT id, email, dept FROM ${t}`)).toBe(
    'INVALID_ARGUMENT',
  );
  await h.weir.sql(`CREATE TABLE ${copy} ${filter} ${query}`);
  expect(await h.ana.rows(`SELECT * FROM ${c}.s.copy`)).toEqual([{ id: 3, dept: 'ONCO', email: 'org' }]);

  await h.weir.sql(
    `CREATE OR REPLACE TABLE ${copy} WITH ROW FILTER lib.f.equal ON (dept, 'CARDIO') ${query}`,
  );
  expect(await idsIn(h.ana, `${c}.s.copy`)).toEqual([1, 2]);

  await h.weir.sql(`DROP TABLE ${t}; CREATE TABLE ${t} LOCATION '${path}' ${filter}`);
  expect(await idsIn(h.ana, t)).toEqual([3]);

  expect(await codeOf(h.weir, `ALTER TABLE ${t} ADD COLUMNS (a STRING ${mask}, b DATE ${mask})`)).toBe(
    'TYPE_MISMATCH',
  );
  expect(await policiesOn(t)).toEqual(['table_row_filter']);
  await h.weir.sql(`ALTER TABLE ${t} ADD COLUMN ssn STRING ${mask}; UPDATE ${t} SET ssn = '123456'`);
  expect(await firstColumn(h.ana, `SELECT ssn FROM ${t}`)).toEqual(['456']);
});

test('a replacement that fails after its filter was set gets the previous filter back', async () => {
  const { c, t } = await h.table();
  await h.weir.sql(`
    CREATE TAG classification VALUES ('PHI'); ALTER TABLE ${t} SET ROW FILTER lib.f.equal ON (dept, 'ONCO');
    GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG ${c} TO admins`);
  const refused = await h.weir.refusal(`
    CREATE OR REPLACE TABLE ${t} (dept STRING, ssn STRING MASK lib.f.tail USING COLUMNS (1))
    WITH ROW FILTER lib.f.equal ON (dept, 'CARDIO') TBLPROPERTIES ('delta.policy.dataClassification' = 'other')`);
  expect(refused.message).toContain('does not allow');
  expect([await policiesOn(t), await idsIn(h.ana, t)]).toEqual([['table_row_filter'], [3]]);
});

test('until a replacement commits, the old rows and their copies stay under the old filter and mask', async () => {
  const { c, t } = await h.table();
  await h.weir.sql(`
    GRANT USE CATALOG, USE SCHEMA, SELECT, MODIFY ON CATALOG ${c} TO admins;
    ALTER TABLE ${t} ALTER COLUMN email SET MASK lib.f.tail USING COLUMNS (1);
    CREATE TABLE ${c}.s.copy AS SELECT id, email FROM ${t};
    CREATE FUNCTION ${c}.s.upto(id BIGINT, n INT) RETURN is_member('admins') OR id <= n;
    ALTER TABLE ${t} SET ROW FILTER ${c}.s.upto ON (id, 1)`);
  const seen = async () => [
    await firstColumn(h.ana, `SELECT email FROM ${t}`),
    await emails(h.ana, `${c}.s.copy`),
  ];
  let meanwhile: unknown[][] = [];
  // Setting the classification is the last step before the commit.
  const lastStep = vi.spyOn(Tags.prototype, 'change').mockImplementationOnce(async () => {
    meanwhile = await seen();
    return [];
  });
  await h.weir.sql(`
    CREATE OR REPLACE TABLE ${t} (id BIGINT, email STRING MASK lib.f.tail USING COLUMNS (9))
    WITH ROW FILTER ${c}.s.upto ON (id, 9) TBLPROPERTIES ('delta.policy.dataClassification' = 'PHI')
    AS SELECT 9 AS id, 'made up' AS email`);
  lastStep.mockRestore();
  expect(meanwhile).toEqual([[null], [null]]);
  expect(await seen()).toEqual([['made up'], ['ample.org']]);
  expect(await policiesOn(t)).toEqual(['table_row_filter', 'column_mask_email']);
});

test("a failed replacement does not keep a mask from following into the table's other columns", async () => {
  const { c, t } = await h.table();
  await h.weir.sql(`
    GRANT USE CATALOG, USE SCHEMA, SELECT, MODIFY ON CATALOG ${c} TO admins;
    ALTER TABLE ${t} ALTER COLUMN email SET MASK lib.f.tail USING COLUMNS (1)`);
  const replace = (more: string) => `
    CREATE OR REPLACE TABLE ${t} (dept STRING, email STRING MASK lib.f.tail USING COLUMNS (3)) ${more}
    AS SELECT email AS dept, email FROM ${t} WHERE id = 1`;
  const refused = await h.weir.refusal(
    replace("TBLPROPERTIES ('delta.policy.dataClassification' = 'other')"),
  );
  expect(refused.message).toContain('does not allow');
  expect(await emails(h.ana, t)).toEqual(['g']);
  await h.weir.sql(replace(''));
  expect(await h.ana.rows(`SELECT * FROM ${t}`)).toEqual([{ dept: 'org', email: 'org' }]);
});

test('a read that was admitted before a replacement gets its rows under the new filter too', async () => {
  const { c, t } = await h.table();
  await h.weir.sql(`
    GRANT USE CATALOG, USE SCHEMA, SELECT, MODIFY ON CATALOG ${c} TO admins;
    ALTER TABLE ${t} SET ROW FILTER lib.f.equal ON (dept, 'ONCO')`);
  const steps = new EventEmitter();
  const [admitted, committed] = [once(steps, 'admitted'), once(steps, 'committed')];
  const deciding = vi.spyOn(Decider.prototype, 'decide');
  deciding.mockImplementationOnce(async function (this: Decider, target) {
    steps.emit('admitted');
    await committed;
    return this.decide(target);
  });
  const reading = firstColumn(h.ana, `SELECT id FROM ${t}`);
  await admitted;
  const attaching = vi.spyOn(AdvancePolicies.prototype, 'attach');
  attaching.mockImplementationOnce(async function (this: AdvancePolicies, ...args) {
    const advance = await this.attach(...args);
    const settle = async (): Promise<void> => {
      steps.emit('committed');
      await reading;
      await advance.settle();
    };
    return { ...advance, settle };
  });
  await h.weir.sql(`
    CREATE OR REPLACE TABLE ${t} WITH ROW FILTER lib.f.equal ON (email, 'open')
    AS SELECT id, 'ONCO' AS dept, IF(id = 2, 'open', 'secret') AS email, age FROM ${t}`);
  for (const spy of [deciding, attaching]) spy.mockRestore();
  expect(await reading).toEqual([2]);
});

test('a policy binds those in TO, on tables where its conditions hold, and one name is one policy', async () => {
  const { c, t } = await h.table();
  await h.weir.sql(`
    CREATE POLICY p ON CATALOG ${c} ROW FILTER lib.f.equal TO doctors EXCEPT bo FOR TABLES
    WHEN hasTag('hr') OR hasTag('trial') MATCH COLUMNS has_tag('ward') w USING COLUMNS (w, 'ONCO');
    ALTER SCHEMA ${c}.s SET TAGS (trial)`);
  expect([await policiesOn(t), await policiesOn(t, 'EFFECTIVE')]).toEqual([['p'], []]);
  await h.weir.sql(tag(t, 'dept', 'ward'));
  expect(await policiesOn(t, 'EFFECTIVE')).toEqual(['p']);
  const counts = await Promise.all([h.ana, h.bo, h.cy].map(async (who) => (await idsIn(who, t)).length));
  expect(counts).toEqual([1, 4, 4]);

  await h.weir.sql(`CREATE RECIPIENT partner; CREATE SHARE sh; GRANT SELECT ON SHARE sh TO RECIPIENT partner;
    GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG ${c} TO admins; ALTER SHARE sh ADD TABLE ${t}`);
  const readers = await h.weir.rows(`SHOW ACCESS TO TABLE ${t}`);
  const filtered = readers.filter(({ predicate }) => String(predicate).includes('ONCO'));
  expect(filtered.map(({ principal }) => principal).sort()).toEqual(['ana', 'partner']);

  await h.weir.sql(tag(t, 'email', 'ward'));
  expect(await codeOf(h.ana, `SELECT * FROM ${t}`)).toBe('POLICY_UNBOUND');

  const mask = `POLICY p ON CATALOG ${c} COMMENT 'why' COLUMN MASK lib.f.tail TO doctors FOR TABLES
    MATCH COLUMNS has_tag('ward') AS w ON COLUMN w USING COLUMNS (2)`;
  expect(await codeOf(h.weir, `CREATE ${mask}`)).toBe('ALREADY_EXISTS');
  await h.weir.sql(`CREATE OR REPLACE ${mask}`);
  expect(await h.weir.rows(`DESCRIBE POLICY p ON CATALOG ${c}`)).toMatchObject([
    { kind: 'COLUMN MASK', definition: 'lib.f.tail(masked_column(), 2)', to: ['doctors'], comment: 'why' },
  ]);
  expect(await h.ana.rows(`SELECT dept, email FROM ${t} WHERE id = 1`)).toEqual([
    { dept: 'IO', email: 'rg' },
  ]);
  await h.weir.sql(`DROP POLICY p ON CATALOG ${c}`);
  expect(await policiesOn(t)).toEqual([]);
});

test('a tag under NOT is set only by who manages the policy, and lineage brings only the others', async () => {
  const { c, t } = await h.table();
  await h.weir.sql(`
    CREATE TAG open PROPAGATE; CREATE SCHEMA ${c}.empty; GRANT APPLY TAG ON CATALOG ${c} TO ana;
    GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG ${c} TO admins;
    CREATE POLICY p ON CATALOG ${c} COLUMN MASK lib.f.tail TO everyone FOR TABLES WHEN NOT has_tag('demo')
    MATCH COLUMNS (has_tag('secret') OR has_tag('pii')) AND NOT has_tag('open') m ON COLUMN m USING COLUMNS (3);
    ${tag(t, 'email', 'secret')}`);
  for (const sql of [
    tag(t, 'email', 'open'),
    tag(t, 'dept', 'open'),
    `ALTER TABLE ${t} SET TAGS (demo)`,
    `ALTER SCHEMA ${c}.empty SET TAGS (demo)`,
    `ALTER TABLE ${t} ALTER COLUMN email UNSET TAGS (secret)`,
  ])
    expect((await h.ana.refusal(sql)).message, sql).toContain('would stop column mask p');
  expect(await codeOf(h.weir, 'DROP TAG demo')).toBe('IN_USE');

  await h.weir.sql(`${tag(t, 'dept', 'open')};
    CREATE TABLE ${c}.s.copy AS SELECT id, concat(dept, email) AS email FROM ${t}`);
  expect(await emails(h.ana, `${c}.s.copy`)).toEqual(['org']);
  await h.weir.sql(tag(t, 'email', 'open'));
  expect(await emails(h.ana, t)).toEqual(['one@example.org']);
});

test('a mask on untagged columns covers one that another engine has just added', async () => {
  const { t, path } = await h.table();
  await h.weir.sql(`${['id', 'dept', 'email', 'age'].map((column) => tag(t, column, 'cleared')).join(';')};
    CREATE COLUMN MASK rest ON ${t} USING REDACT MATCH COLUMNS NOT has_tag('cleared')`);
  await changeSchema(path, (fields) => [
    ...fields,
    { name: 'note', type: 'string', nullable: true, metadata: {} },
  ]);
  expect(await h.ana.rows(`SELECT age, note FROM ${t} WHERE id = 1`)).toEqual([
    { age: 34, note: '[REDACTED]' },
  ]);
});

test('an owner who is masked too can replace the mask, and it follows the column into copies', async () => {
  const { c, t } = await h.table();
  await h.weir.sql(`
    GRANT USE CATALOG, USE SCHEMA, EXECUTE ON CATALOG lib TO bo; ALTER TABLE ${t} OWNER TO bo;
    GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG ${c} TO admins`);
  const set = (count: number) =>
    `ALTER TABLE ${t} ALTER COLUMN email SET MASK lib.f.tail USING COLUMNS (${count})`;
  await h.bo.sql(set(3));
  await h.weir.sql(`CREATE TABLE ${c}.s.copy AS SELECT id, email FROM ${t}`);
  await h.bo.sql(set(2));
  const { warnings } = await h.weir.sql(`ALTER TABLE ${c}.s.copy ALTER COLUMN email DROP MASK`);
  expect(warnings).toEqual([expect.stringContaining('stays')]);
  expect([await emails(h.bo, t), await emails(h.ana, `${c}.s.copy`)]).toEqual([['rg'], ['rg']]);
  await h.bo.sql(`ALTER TABLE ${t} ALTER COLUMN email DROP MASK`);
  expect(await emails(h.ana, `${c}.s.copy`)).toEqual(['one@example.org']);
});

test('GraphQL makes and lists them', async () => {
  const { c, t } = await h.table();
  await h.weir.sql(
    `${tag(t, 'email', 'contact')}; CREATE ROW FILTER idle ON ${t} AS (FALSE) WHEN has_tag('closed')`,
  );
  await h.weir.graphql(`mutation { createColumnMask(name: "m", on: {kind: CATALOG, name: "${c}"}, to: ["ana"],
    when: "NOT hasTag('closed')", matchColumns: "has_tag('contact')",
    mask: {kind: EXPRESSION, expression: "lib.f.tail(masked_column(), 3)"}) { warnings } }`);
  expect([await emails(h.ana, t), await emails(h.bo, t)]).toEqual([['org'], ['one@example.org']]);
  const listed = await h.weir.graphql(
    `{ table(name: "${t}") { policies(effective: true) { nodes { name to when maskedColumns } } } }`,
  );
  expect(listed).toEqual({
    table: {
      policies: {
        nodes: [{ name: 'm', to: ['ana'], when: "NOT has_tag('closed')", maskedColumns: ['email'] }],
      },
    },
  });
});

test('a list beside a query gives the types, and the names that find columns are for policies alone', async () => {
  const { c } = await h.table();
  const create = (type: string) =>
    `CREATE TABLE ${c}.s.typed (a ${type}, b STRING MASK lib.f.tail USING COLUMNS (1)) AS SELECT 7 AS a, 'xy' AS b`;
  expect(await codeOf(h.weir, create('DATE'))).toBe('TYPE_MISMATCH');
  await h.weir.sql(create('BIGINT'));
  expect(await h.ana.rows(`SELECT * FROM ${c}.s.typed`)).toEqual([{ a: 7, b: 'y' }]);
  const refused = await h.weir.refusal('CREATE FUNCTION lib.f.own() RETURN masked_column()');
  expect(refused.message).toContain('only in a policy');
});

test('an export still applies after the principals of TO and EXCEPT were dropped', async () => {
  const { c, t } = await h.table();
  await h.weir.sql(`
    CREATE GROUP temps; CREATE GROUP leads;
    CREATE ROW FILTER few ON ${t} AS (id = 1) TO temps EXCEPT leads, bo; DROP GROUP temps; DROP GROUP leads`);
  const files = await exported(c);
  expect(await server().plan({ files })).toMatchObject({ valid: true, changes: [] });
});

test('policy files hold them, and a dropped table gets them back', async () => {
  const { c, t, path } = await h.table();
  await h.weir.sql(`
    ${tag(t, 'email', 'mail')}; ${tag(t, 'dept', 'unit')}; ALTER SCHEMA ${c}.s SET TAGS (staffed);
    ALTER TABLE ${t} SET ROW FILTER lib.f.equal ON (dept, 'CARDIO');
    CREATE POLICY p ON SCHEMA ${c}.s COLUMN MASK lib.f.other TO doctors EXCEPT bo FOR TABLES WHEN has_tag('staffed')
    MATCH COLUMNS has_tag('mail') OR has_tag('phone') m, has_tag('unit') u ON COLUMN m USING COLUMNS (u)`);
  const files = await exported(c);
  expect(await server().plan({ files })).toMatchObject({ valid: true, changes: [] });
  await h.weir.sql(`DROP POLICY p ON SCHEMA ${c}.s; ALTER TABLE ${t} DROP ROW FILTER`);
  await server().apply({ files, fingerprint: (await server().plan({ files })).fingerprint! });
  expect(await exported(c)).toEqual(files);
  expect([await emails(h.ana, t), await emails(h.bo, t)]).toEqual([['CARDIO'], ['one@example.org']]);

  await h.weir.sql(`DROP TABLE ${t}; CREATE SCHEMA ${c}.new; CREATE TABLE ${c}.new.t LOCATION '${path}'`);
  const back = `${c}.new.t`;
  expect([await emails(h.ana, back), await emails(h.cy, back)]).toEqual([['CARDIO'], ['one@example.org']]);
});
