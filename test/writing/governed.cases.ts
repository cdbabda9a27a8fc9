import { existsSync } from 'node:fs';
import { mkdir, rm, symlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Purger } from '#lib/catalog/internal';
import { WeirError } from '#lib/errors';
import type { IncomingData, WriteHook } from '#lib/governed-write';
import { WriteHooks } from '#lib/governed-write/internal';
import { actionsOf, codeOf, firstColumn, idsIn } from '../governance/hospital.fixture.js';
import { h } from './server.fixture.js';
import { filesUnder, pathOf, valuesOf, versionOf, writeParquet } from './writing.fixture.js';

const NEED_ALL_ROWS = [
  'UPDATE $ SET age = 1 WHERE id = 3',
  'DELETE FROM $ WHERE id = 3',
  'TRUNCATE TABLE $',
  "INSERT OVERWRITE $ VALUES (9, 'X', 'x', 1)",
  "INSERT INTO $ REPLACE WHERE id = 9 VALUES (9, 'X', 'x', 1)",
  'INSERT WITH SCHEMA EVOLUTION INTO $ (id, more) VALUES (9, 1)',
  "COPY INTO $ FROM '/x' COPY_OPTIONS (mergeSchema = true)",
  'MERGE INTO $ t USING (SELECT 3 AS id) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT (id) VALUES (s.id)',
  'CREATE OR REPLACE TABLE $ (id INT)',
  'CREATE TABLE $_clone SHALLOW CLONE $',
  'ALTER TABLE $ ADD CONSTRAINT probe CHECK (age < 70)',
  'ALTER TABLE $ ALTER COLUMN age SET NOT NULL',
  'ALTER TABLE $ ADD COLUMN note STRING',
  "ALTER TABLE $ SET TBLPROPERTIES ('a' = 'b')",
  'RESTORE $ TO VERSION AS OF 0',
  'OPTIMIZE $',
  'OPTIMIZE $ ASYNC',
  'FSCK REPAIR TABLE $ DRY RUN',
  'CHECKPOINT $',
];

/** The staff may read and write `t`, and create tables beside it. */
async function writable(policies = '') {
  const made = await h.table();
  await h.weir.sql(
    `GRANT MODIFY, CREATE TABLE ON CATALOG ${made.c} TO staff; ${policies.replaceAll('$', made.t)}`,
  );
  return made;
}

const hook = (steps: WriteHook) => onTestFinished(h.weir.service(WriteHooks).register(steps));

test.each([
  ['a row filter', "CREATE ROW FILTER f ON $ AS (dept = 'CARDIO')"],
  ['a mask', 'CREATE COLUMN MASK m ON $ COLUMN email USING NULL'],
  ['no SELECT', 'DENY SELECT ON $ TO ana'],
])('a writer with %s may only append', async (_, restriction) => {
  const { t, path } = await writable(restriction);
  const before = await filesUnder(path);
  for (const sql of NEED_ALL_ROWS)
    expect(await codeOf(h.ana, sql.replaceAll('$', t)), sql).toBe('PERMISSION_DENIED');
  expect(await filesUnder(path)).toEqual(before);
  expect(await h.ana.rows(`INSERT INTO ${t} (id) VALUES (5)`)).toMatchObject([
    { num_inserted_rows: 1, version: 2 },
  ]);
});

test('writing needs MODIFY, a hidden table does not exist, and refusals are audited', async () => {
  const { t } = await h.table();
  const hidden = await h.table(undefined, { shared: false });
  for (const sql of [...NEED_ALL_ROWS, 'INSERT INTO $ (id) VALUES (1)', "COPY INTO $ FROM '/x'"]) {
    expect(await codeOf(h.ana, sql.replaceAll('$', t)), sql).toBe('PERMISSION_DENIED');
    expect(await codeOf(h.ana, sql.replaceAll('$', hidden.t)), sql).toBe('NOT_FOUND');
  }
  expect(await h.weir.rows(`SHOW AUDIT FOR TABLE ${t} LIMIT 1`)).toMatchObject([
    { principal: 'ana', action: 'COPY INTO', outcome: 'DENIED' },
  ]);
});

test('EXCEPT frees a pipeline, but not from a mask on a dropped column', async () => {
  const { t } = await writable(`
    ALTER TABLE $ SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name');
    CREATE COLUMN MASK m ON $ COLUMN email USING NULL EXCEPT bo`);
  await h.bo.sql(`DELETE FROM ${t} WHERE email = 'one@example.org'; ALTER TABLE ${t} DROP COLUMN email`);
  expect(await idsIn(h.ana, t)).toEqual([2, 3, 4]);
  expect(await codeOf(h.ana, `RESTORE ${t} TO VERSION AS OF 1`)).toBe('PERMISSION_DENIED');
  expect(await codeOf(h.ana, `CREATE TABLE ${t}_old SHALLOW CLONE ${t} VERSION AS OF 1`)).toBe(
    'PERMISSION_DENIED',
  );
});

test('a copy does not fail on a value that its writer cannot see', async () => {
  const { c, t } = await writable(`
    CREATE ROW FILTER f ON $ AS (id * 2 < 5); CREATE COLUMN MASK m ON $ COLUMN email AS ('7')`);
  const copy = `${c}.s.copy`;
  const select = `SELECT id, 6 DIV (3 - id) AS n, CAST(email AS INT) AS e FROM ${t}`;
  await h.ana.sql(`
    CREATE TABLE ${copy} AS ${select};
    INSERT INTO ${copy} ${select} WHERE id = 3;
    MERGE INTO ${copy} a USING (${select}) b ON a.n = b.n AND b.n > 3 WHEN MATCHED THEN DELETE`);
  expect(await h.ana.rows(`SELECT id, e FROM ${copy}`)).toEqual([{ id: 1, e: 7 }]);
  expect(await codeOf(h.ana, `INSERT INTO ${copy} (n) SELECT 6 DIV (2 - id) FROM ${t}`)).toBe(
    'INVALID_ARGUMENT',
  );
});

test('every kind of copy holds only what its writer sees', async () => {
  const { c, t } = await writable(`
    CREATE ROW FILTER f ON $ AS (dept = current_user_attribute('dept'));
    CREATE COLUMN MASK m ON $ COLUMN email USING REDACT; CREATE COLUMN MASK h ON $ COLUMN age USING HIDE`);
  const seen = await h.ana.rows(`SELECT * FROM ${t} ORDER BY id`);
  const copy = `${c}.s.copy`;
  for (const sql of [
    `CREATE TABLE ${copy} AS SELECT * FROM ${t}`,
    `TRUNCATE TABLE ${copy}; INSERT INTO ${copy} SELECT * FROM ${t} VERSION AS OF 1`,
    `TRUNCATE TABLE ${copy}; MERGE INTO ${copy} a USING ${t} b ON a.id = b.id WHEN NOT MATCHED THEN INSERT *`,
    `CREATE OR REPLACE TABLE ${copy} AS SELECT * FROM ${t}`,
  ]) {
    await h.ana.sql(sql);
    expect(
      await h.weir.sql(`GRANT SELECT ON ${copy} TO admin; SELECT * FROM ${copy} ORDER BY id`),
      sql,
    ).toMatchObject({ rows: seen });
  }
  expect(seen).toHaveLength(2);
  await h.ana.sql(`
    INSERT INTO ${copy} VALUES (3, 'ONCO', 'one@example.org');
    DELETE FROM ${copy} WHERE id > 2 AND (id IN (SELECT id FROM ${t}) OR email IN (SELECT email FROM ${t}))`);
  expect(await idsIn(h.ana, copy)).toEqual([1, 2, 3]);
  expect(await codeOf(h.ana, `INSERT INTO ${copy} (id) SELECT age FROM ${t}`)).toBe('UNKNOWN_COLUMN');
  await h.weir.sql(`DENY SELECT ON ${t} TO ana`);
  expect(await codeOf(h.ana, `INSERT INTO ${copy} SELECT * FROM ${t}`)).toBe('PERMISSION_DENIED');
});

test("an appender learns nothing of hidden columns, constraints' texts or locations", async () => {
  const { c, t, path } = await writable(`
    ALTER TABLE $ ADD CONSTRAINT vip CHECK (id <> 77); CREATE COLUMN MASK h ON $ COLUMN email USING HIDE EXCEPT admin`);
  await h.ana.sql(`INSERT INTO ${t} VALUES (5, 'CARDIO', 40)`);
  expect(await valuesOf(h.weir, `SELECT email, age FROM ${t} WHERE id = 5`)).toEqual([[null, 40]]);
  expect((await h.ana.refusal(`INSERT INTO ${t} (email) VALUES ('x')`)).message).toBe(
    'The table has no column email.',
  );
  expect((await h.ana.refusal(`INSERT INTO ${t} (id) VALUES (77)`)).message).toMatch(/^(?!.*77).*vip/);
  expect(await codeOf(h.ana, `COPY INTO ${t} FROM '${h.weir.lake}/in'`)).toBe('PERMISSION_DENIED');

  await symlink('/nowhere', join(path, 'dept=BLOCKED'));
  expect((await h.ana.refusal(`INSERT INTO ${t} (dept) VALUES ('BLOCKED')`)).message).not.toContain(
    h.weir.lake,
  );
  await h.weir.sql(`DELETE FROM ${t} WHERE id = 5; ALTER TABLE ${t} ALTER COLUMN email SET NOT NULL`);
  expect((await h.ana.refusal(`INSERT INTO ${t} (id) VALUES (6)`)).message).not.toContain('email');

  const file = join(path, (await actionsOf(path)).find(({ add }) => add).add.path);
  await writeParquet(h.weir, 'SELECT nonsense', file);
  const { code, message } = await h.ana.refusal(`CREATE TABLE ${c}.s.copy AS SELECT * FROM ${t}`);
  expect([code, message.includes(h.weir.lake)]).toEqual(['TABLE_DAMAGED', false]);
});

test('an appender is told of the columns that it sees, whatever the hidden ones are called', async () => {
  const { t } = await writable(`
    ALTER TABLE $ ADD COLUMN a STRING; ALTER TABLE $ ALTER COLUMN id SET NOT NULL;
    CREATE COLUMN MASK h ON $ COLUMN a USING HIDE EXCEPT admin`);
  expect((await h.ana.refusal(`INSERT INTO ${t} (age) VALUES (6)`)).message).toBe(
    'The column id is NOT NULL, and a row has no value for it.',
  );
});

test('a checkpoint that fails after an append names no file to a restricted appender', async () => {
  const { t, path } = await writable(`
    ALTER TABLE $ SET TBLPROPERTIES ('delta.checkpointInterval' = '2');
    CREATE ROW FILTER f ON $ AS (age > 40) EXCEPT admin`);
  await rm(join(path, '_delta_log', '_last_checkpoint'), { force: true });
  await mkdir(join(path, '_delta_log', '_last_checkpoint', 'in the way'), { recursive: true });
  const twice = `INSERT INTO ${t} (id) VALUES (6); INSERT INTO ${t} (id) VALUES (7)`;
  expect((await h.ana.sql(twice)).warnings).toEqual([expect.stringMatching(/checkpoint failed[^/]*$/)]);
  expect((await h.weir.sql(twice)).warnings).toEqual([expect.stringContaining(path)]);
});

test.each(['missing', 'damaged'])(
  'a %s source file is named only to a writer who may see its storage',
  async (fault) => {
    const filter = 'CREATE ROW FILTER f ON $ AS (age > 0) EXCEPT admin';
    const [open, closed, target] = [await writable(), await writable(filter), await writable(filter)];
    for (const { path } of [open, closed]) {
      const file = join(path, (await actionsOf(path)).find(({ add }) => add).add.path);
      await (fault === 'missing' ? rm(file) : writeParquet(h.weir, 'SELECT nonsense', file));
    }
    const copy = async (from: string) =>
      (await h.ana.refusal(`INSERT INTO ${target.t} SELECT * FROM ${from}`)).message;
    expect(await copy(open.t)).toContain(open.path);
    expect(await copy(closed.t)).toMatch(new RegExp(`^Weir cannot read ${closed.t}: [^/]*$`));
    expect(await h.weir.rows(`SHOW AUDIT FOR TABLE ${closed.t}`)).toContainEqual(
      expect.objectContaining({ outcome: 'FAILED', reason: expect.stringContaining(closed.path) }),
    );
  },
);

test('COPY INTO and CONVERT reach no table, by any spelling, and need privileges on the place', async () => {
  const { c, t, path } = await writable();
  await h.weir.sql(`CREATE TABLE ${c}.s.gone AS SELECT * FROM ${t}`);
  const dropped = await pathOf(h.weir, `${c}.s.gone`);
  await h.weir.sql(`DROP TABLE ${c}.s.gone`);
  const [link, open] = [join(h.weir.lake, `${c}-link`), join(h.weir.lake, `${c}-open`)];
  await symlink(path, link);
  for (const place of [
    path,
    `${path}/dept=ONCO`,
    `${open}/../${t}`,
    link,
    h.weir.lake,
    dropped,
    dirname(dropped),
    '/etc',
  ]) {
    expect(await codeOf(h.ana, `COPY INTO ${t} FROM '${place}'`), place).toMatch(
      /PERMISSION_DENIED|LOCATION_/,
    );
    for (const sql of [`COPY INTO ${t} FROM '${place}'`, `CONVERT TO DELTA '${place}'`])
      expect(await codeOf(h.weir, sql), sql).toMatch(/PERMISSION_DENIED|LOCATION_/);
  }

  for (const folder of ['plain', 'volume', 'location'])
    await writeParquet(h.weir, 'SELECT 5 AS id', join(open, folder, 'a.parquet'));
  await h.weir.sql(`
    CREATE VOLUME ${c}.s.v LOCATION '${open}/volume'; CREATE EXTERNAL LOCATION ${c} URL '${open}/location';
    GRANT BROWSE ON VOLUME ${c}.s.v TO ana; GRANT BROWSE ON EXTERNAL LOCATION ${c} TO ana`);
  const copy = (folder: string) => `COPY INTO ${t} FROM '${open}/${folder}'`;
  for (const sql of [copy('volume'), copy('location')])
    expect(await codeOf(h.ana, sql), sql).toBe('PERMISSION_DENIED');
  for (const sql of [copy('plain'), copy(''), `CONVERT TO DELTA '${open}/plain'`])
    expect(await codeOf(h.ana, sql), sql).toBe('LOCATION_NOT_ALLOWED');
  await h.weir.sql(
    `GRANT READ VOLUME ON VOLUME ${c}.s.v TO ana; GRANT READ FILES ON EXTERNAL LOCATION ${c} TO ana`,
  );
  await h.ana.sql(`${copy('volume')}; ${copy('location')}`);
  expect(await codeOf(h.ana, `CONVERT TO DELTA '${open}/location'`)).toBe('PERMISSION_DENIED');

  await symlink(join(path, 'dept=ONCO'), join(open, 'location/inner'));
  await h.ana.sql(copy('location')).catch(() => undefined);
  expect(await firstColumn(h.ana, `SELECT count(*) FROM ${t} WHERE id = 3`)).toEqual([1]);
});

test("a clone stays under its source's privileges and policies, and in their reach", async () => {
  const { c, t } = await writable(
    "CREATE ROW FILTER own ON $ AS (dept = current_user_attribute('dept')) EXCEPT cy",
  );
  const away = await writable();
  const clone = `${away.c}.s.clone`;
  await h.weir.sql(`CREATE ROW FILTER known ON CATALOG ${c} AS (id > 1) EXCEPT cy`);
  expect((await h.cy.refusal(`CREATE TABLE ${clone} SHALLOW CLONE ${t}`)).message).toContain(
    `MANAGE on catalog ${c}`,
  );
  await h.cy.sql(`CREATE TABLE ${c}.s.near SHALLOW CLONE ${t}`);
  await h.weir.sql(`GRANT MANAGE ON CATALOG ${c} TO cy`);
  await h.cy.sql(`CREATE TABLE ${clone} SHALLOW CLONE ${c}.s.near; UPDATE ${clone} SET age = 0`);
  expect(await idsIn(h.ana, clone)).toEqual([2]);
  expect(await codeOf(h.ana, `DELETE FROM ${clone}`)).toBe('PERMISSION_DENIED');
  expect(await firstColumn(h.cy, `SELECT count(*) FROM ${t} WHERE age = 0`)).toEqual([0]);
  await h.weir.sql(`DENY SELECT ON ${t} TO ana`);
  expect(await codeOf(h.ana, `SELECT * FROM ${clone}`)).toBe('PERMISSION_DENIED');
});

test("a clone keeps its dropped source's files from the purge", async () => {
  const { c, t } = await writable();
  await h.weir.sql(
    `CREATE TABLE ${c}.s.a AS SELECT * FROM ${t}; CREATE TABLE ${c}.s.b SHALLOW CLONE ${c}.s.a`,
  );
  const path = await pathOf(h.weir, `${c}.s.a`);
  const purge = () => h.weir.service(Purger).purgeDue(new Date(Date.now() + 8 * 86_400_000));
  await h.weir.sql(`DROP TABLE ${c}.s.a`);
  await purge();
  await h.weir.sql(`UNDROP TABLE ${c}.s.a`);
  expect(await idsIn(h.weir, `${c}.s.b`)).toEqual([1, 2, 3, 4]);
  await h.weir.sql(`DROP TABLE ${c}.s.a; DROP TABLE ${c}.s.b`);
  await purge();
  expect(existsSync(path)).toBe(false);
});

test('no change of schema leaves a policy without its column, or takes a table out of one by a property', async () => {
  const { c, t } = await writable(`
    ALTER TABLE $ SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.policy.dataClassification' = 'PHI');
    CREATE ROW FILTER f ON $ AS (age > 40) EXCEPT bo; GRANT APPLY TAG ON $ TO bo`);
  for (const sql of [`ALTER TABLE ${t} DROP COLUMN age`, `CREATE OR REPLACE TABLE ${t} (id INT)`])
    expect(await codeOf(h.bo, sql), sql).toBe('IN_USE');
  await h.bo.sql(`ALTER TABLE ${t} RENAME COLUMN age TO years`);
  expect(await idsIn(h.ana, t)).toEqual([2, 3]);
  await h.weir.sql(
    `CREATE ROW FILTER phi ON CATALOG ${c} AS (false) WITH TAGS (classification = 'PHI') EXCEPT bo`,
  );
  const relabel = `ALTER TABLE ${t} SET TBLPROPERTIES ('delta.policy.dataClassification' = 'none', a = 'b')`;
  expect(await codeOf(h.bo, relabel)).toBe('PERMISSION_DENIED');
  expect(await versionOf(h.bo, t)).toBe(3);
});

test('a revocation during a write stops its commit, and a guard sees the resulting properties', async () => {
  const { t, path } = await writable();
  const before = await filesUnder(path);
  hook({
    async guard({ action, properties }) {
      if (action === 'UPDATE') await h.weir.sql(`DENY MODIFY ON ${t} TO ana`);
      if (properties.has('forbidden')) throw new WeirError('IN_USE', 'That property is forbidden');
    },
  });
  expect(await codeOf(h.ana, `UPDATE ${t} SET age = 0`)).toBe('PERMISSION_DENIED');
  for (const sql of [
    `ALTER TABLE ${t} SET`,
    `CREATE TABLE ${t}2 (id INT)`,
    `CREATE TABLE ${t}2 SHALLOW CLONE ${t}`,
  ])
    expect(await codeOf(h.bo, `${sql} TBLPROPERTIES (forbidden = 1)`), sql).toBe('IN_USE');
  expect(await filesUnder(path)).toEqual(before);
});

test('hooks get a copy before anyone can read it, and their failure leaves no trace', async () => {
  const { c, t, path } = await writable();
  const writes: IncomingData[] = [];
  hook({
    async beforeReadable(incoming) {
      writes.push(incoming);
      throw new WeirError('IN_USE', 'Not now');
    },
  });
  const before = await filesUnder(path);
  expect(await codeOf(h.ana, `CREATE TABLE ${c}.s.copy AS SELECT email FROM ${t}`)).toBe('IN_USE');
  expect(
    await codeOf(
      h.ana,
      `INSERT WITH SCHEMA EVOLUTION INTO ${t} BY NAME SELECT dept, email AS mail FROM ${t}`,
    ),
  ).toBe('IN_USE');
  expect(writes.map(({ table }) => table.columns.filter(({ id }) => id.includes('mail')).length)).toEqual([
    1, 2,
  ]);
  expect(existsSync(writes[0]!.table.location.replace('file://', ''))).toBe(false);
  expect(await firstColumn(h.ana, `SHOW TABLES IN ${c}.s`)).toEqual(['t']);
  expect(await filesUnder(path)).toEqual(before);
});

test('a commit records its sources to the version and the column, and both tables are audited', async () => {
  const { c, t } = await writable('CREATE COLUMN MASK m ON $ COLUMN email USING LAST(3)');
  const copy = `${c}.s.copy`;
  const versions: number[] = [];
  hook({ afterCommit: async ({ version }) => void versions.push(version) });
  await h.ana.sql(`
    CREATE TABLE ${copy} AS SELECT id AS key, email, age + id AS sum, 1 AS one FROM ${t} WHERE dept = 'ONCO';
    MERGE INTO ${copy} c USING ${t} s ON c.key = s.id WHEN MATCHED THEN UPDATE SET one = s.age, sum = c.sum + 1`);
  const commits = (await actionsOf(await pathOf(h.ana, copy))).flatMap(({ commitInfo }) => commitInfo ?? []);
  const flows = commits.map(({ lineage }) =>
    lineage.columns.map((flow: object) => Object.values(flow).join(' ')),
  );
  expect(commits).toMatchObject([
    { userName: 'ana', lineage: { inputs: [`${t}@1`] } },
    { userName: 'ana', lineage: { inputs: [`${t}@1`, `${copy}@0`] } },
  ]);
  expect(flows).toEqual([
    [
      `key ${t}@1 id COPY`,
      `email ${t}@1 email DIRECT false`,
      `sum ${t}@1 age DIRECT`,
      `sum ${t}@1 id DIRECT`,
      ` ${t}@1 dept INDIRECT`,
    ],
    [` ${t}@1 id INDIRECT`, `one ${t}@1 age COPY`, `sum ${copy}@0 sum DIRECT`],
  ]);
  expect(versions).toEqual([0, 1]);
  expect(await h.weir.rows(`SHOW AUDIT FOR TABLE ${t} LIMIT 2`)).toMatchObject([
    { principal: 'ana', action: 'SELECT', rows: 4 },
    { principal: 'ana', action: 'SELECT', rows: 1 },
  ]);
  expect(await h.weir.rows(`SHOW AUDIT FOR TABLE ${copy} BY ana`)).toContainEqual(
    expect.objectContaining({ action: 'MERGE', outcome: 'ALLOWED', rows: 1, reason: 'Committed version 1' }),
  );
});

test('a copy through a view is filtered, and its log does not name the table that the writer may not see', async () => {
  const { t } = await h.table(undefined, { shared: false });
  const { c } = await writable();
  await h.weir.sql(`
    CREATE VIEW ${c}.s.v AS SELECT id AS key FROM ${t} WHERE id > 1;
    CREATE ROW FILTER f ON ${t} AS (dept = current_user_attribute('dept'))`);
  await h.ana.sql(`CREATE TABLE ${c}.s.copy AS SELECT * FROM ${c}.s.v`);
  expect(await h.ana.rows(`SELECT * FROM ${c}.s.copy`)).toEqual([{ key: 2 }]);
  expect(JSON.stringify(await actionsOf(await pathOf(h.ana, `${c}.s.copy`)))).not.toContain(t);
});

test('a propagating tag masks a new table and a new column from their first read', async () => {
  const { c, t } = await writable(`
    CREATE TAG contact PROPAGATE; ALTER TABLE $ ALTER COLUMN email SET TAGS (contact = 'yes')`);
  await h.weir.sql(`CREATE COLUMN MASK m ON CATALOG ${c} USING NULL WITH TAGS (contact) EXCEPT bo`);
  await h.bo.sql(
    `CREATE TABLE ${c}.s.a TBLPROPERTIES (delta.columnMapping.mode = 'name') AS SELECT email FROM ${t} LIMIT 1`,
  );
  await h.bo.sql(
    `INSERT WITH SCHEMA EVOLUTION INTO ${c}.s.a SELECT NULL, upper(email) AS loud FROM ${t} WHERE id = 1`,
  );
  expect(await valuesOf(h.ana, `SELECT * FROM ${c}.s.a`)).toEqual([
    [null, null],
    [null, null],
  ]);
  expect(await firstColumn(h.bo, `SELECT loud FROM ${c}.s.a WHERE email IS NULL`)).toEqual([
    'ONE@EXAMPLE.ORG',
  ]);
});

test('a new column is tagged before its commit, also where a concurrent evolution fails', async () => {
  const { c, t } = await writable(`
    CREATE TAG raced PROPAGATE; ALTER TABLE $ ALTER COLUMN email SET TAGS (raced = 'yes');
    CREATE TABLE $_copy (id BIGINT)`);
  const copy = `INSERT WITH SCHEMA EVOLUTION INTO ${t}_copy BY NAME SELECT email FROM ${c}.s.t`;
  hook({
    async beforeReadable({ caller }) {
      if (caller.principalName === 'ana') throw new WeirError('IN_USE', 'Not now');
      expect(await codeOf(h.ana, copy)).toBe('IN_USE');
    },
  });
  // Lineage would tag the column again after the commit, when readers have had their chance.
  const after = vi.spyOn(h.weir.service(WriteHooks), 'afterCommit').mockResolvedValue();
  onTestFinished(() => after.mockRestore());
  await h.bo.sql(copy);
  expect(await h.bo.rows(`SHOW TAGS ON ${t}_copy`)).toMatchObject([{ column: 'email', key: 'raced' }]);
});

test('a copy of a column that only an old version has gets its propagating tag', async () => {
  const { t } = await writable(`
    CREATE TAG former PROPAGATE; ALTER TABLE $ ALTER COLUMN email SET TAGS (former = 'yes');
    CREATE OR REPLACE TABLE $ (id INT); CREATE TABLE $_old AS SELECT email FROM $ VERSION AS OF 1`);
  expect(await h.bo.rows(`SHOW TAGS ON ${t}_old`)).toMatchObject([{ column: 'email', key: 'former' }]);
});

test("a source's masks hide a column of its clone everywhere, and cannot be dropped with the source", async () => {
  const { t, path } = await writable('CREATE COLUMN MASK m ON $ COLUMN email USING HIDE EXCEPT bo');
  await h.bo.sql(`CREATE TABLE ${t}_b SHALLOW CLONE ${t}; UPDATE ${t}_b SET age = 1; REFRESH TABLE ${t}_b`);
  const shown = JSON.stringify([
    await h.ana.rows(`SHOW CREATE TABLE ${t}`),
    await h.ana.graphql(`{ table(name: "${t}_b") { schemaHistory { nodes { schemaChanges { column } } } } }`),
  ]);
  expect(shown).toContain('"column":"age"');
  expect([shown.includes('email'), shown.includes(path)]).toEqual([false, false]);
  expect(await codeOf(h.weir, `DROP TABLE ${t}`)).toBe('IN_USE');
  await h.weir.sql(`DROP TABLE ${t}_b; DROP TABLE ${t}`);
});
