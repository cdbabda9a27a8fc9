import { copyFile, mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, test, vi } from 'vitest';
import { actionsOf, codeOf, firstColumn, idsIn } from '../governance/hospital.fixture.js';
import { h } from './server.fixture.js';
import { filesUnder, pathOf, valuesOf, versionOf, writeParquet } from './writing.fixture.js';

let tables = 0;

beforeAll(() => h.weir.sql('CREATE CATALOG w; CREATE SCHEMA w.s'));

/** A managed table, with each statement run on it in place of `$`. */
async function table(definition: string, ...statements: string[]) {
  const t = `w.s.t${++tables}`;
  await h.weir.sql([`CREATE TABLE $ ${definition}`, ...statements].join(';').replaceAll('$', t));
  return t;
}

const all = (t: string) => valuesOf(h.weir, `SELECT * FROM ${t} ORDER BY 1`);
const letters = (...more: string[]) =>
  table('(id INT NOT NULL, v STRING)', "INSERT INTO $ VALUES (1, 'a'), (2, 'b'), (3, 'c')", ...more);

test('INSERT fills columns in order, by a list and by name, with short names', async () => {
  const t = await table('(id BIGINT, day DATE, note STRING)');
  const { rows } = await h.weir.sql(`USE CATALOG w; USE SCHEMA s;
    INSERT INTO t${tables} VALUES (1, '2024-01-31', 'it\\'s');
    INSERT INTO t${tables} (note, id) VALUES (current_user(), 1 + 1);
    INSERT INTO t${tables} SELECT 3, NULL, NULL;
    INSERT INTO t${tables} BY NAME SELECT '2024-02-01' AS day, id + 10 AS id FROM t${tables} WHERE id < 3`);
  expect(rows).toMatchObject([{ num_inserted_rows: 2, version: 4 }]);
  expect(await all(t)).toEqual([
    [1, '2024-01-31', "it's"],
    [2, null, 'admin'],
    [3, null, null],
    [11, '2024-02-01', null],
    [12, '2024-02-01', null],
  ]);
});

test('VALUES builds nested values in the types of their columns', async () => {
  const t = await table(
    '(a ARRAY<BIGINT>, m MAP<STRING, DOUBLE>, s STRUCT<x: INT, y: ARRAY<STRING>>)',
    "INSERT INTO $ VALUES (array(1, NULL), map('k', 2), named_struct('y', array(), 'x', 3))",
    'UPDATE $ SET s.x = s.x + 1',
  );
  expect(await h.weir.rows(`SELECT * FROM ${t}`)).toEqual([
    { a: [1, null], m: { k: 2 }, s: { x: 4, y: [] } },
  ]);
  expect((await h.weir.refusal(`INSERT INTO ${t} (s) VALUES (struct('z', NULL))`)).message).toContain('s.x');
});

test('an overwrite replaces the table, a partition or the rows named', async () => {
  const t = await table(
    '(id INT, p STRING) PARTITIONED BY (p)',
    "INSERT INTO $ VALUES (1, 'a'), (2, 'b'), (3, 'c')",
  );
  await h.weir.sql(`
    INSERT OVERWRITE ${t} PARTITION (p = 'a') SELECT id * 10 FROM ${t} WHERE id = 3;
    INSERT INTO ${t} REPLACE WHERE p = 'b' VALUES (20, 'b')`);
  expect(await all(t)).toEqual([
    [3, 'c'],
    [20, 'b'],
    [30, 'a'],
  ]);
  await h.weir.sql(`INSERT OVERWRITE ${t} SELECT * FROM ${t} VERSION AS OF 1 WHERE id = 1`);
  expect(await all(t)).toEqual([[1, 'a']]);
  await h.weir.sql(`TRUNCATE TABLE ${t}`);
  expect(await all(t)).toEqual([]);
});

test('UPDATE and DELETE take aliases and subqueries, whose values stay out of the log', async () => {
  const t = await letters();
  const other = await table("AS VALUES (2, 'b'), (9, 'confidential')");
  expect(await h.weir.rows(`UPDATE ${t} x SET x.v = upper(v) WHERE x.id = 1`)).toMatchObject([
    { num_affected_rows: 1 },
  ]);
  await h.weir.sql(`
    DELETE FROM ${t} WHERE v IN (SELECT col2 FROM ${other});
    UPDATE ${t} AS t SET id = -id WHERE id > 1 AND NOT EXISTS (SELECT * FROM ${other} o WHERE o.col1 = t.id)`);
  expect(await all(t)).toEqual([
    [-3, 'c'],
    [1, 'A'],
  ]);
  expect(JSON.stringify(await actionsOf(await pathOf(h.weir, t)))).not.toContain('confidential');
});

test('MERGE applies the first clause that holds', async () => {
  const t = await letters();
  const merged = await h.weir.rows(`
    MERGE INTO ${t} t USING (VALUES (1, 'x'), (2, NULL), (4, 'y')) AS s (id, v) ON t.id = s.id
    WHEN MATCHED AND s.v IS NULL THEN DELETE
    WHEN MATCHED THEN UPDATE SET v = t.v || s.v
    WHEN NOT MATCHED THEN INSERT (id, v) VALUES (id * 10, v)
    WHEN NOT MATCHED BY SOURCE THEN UPDATE SET t.v = 'gone'`);
  expect(merged).toMatchObject([{ num_updated_rows: 2, num_deleted_rows: 1, num_inserted_rows: 1 }]);
  expect(await all(t)).toEqual([
    [1, 'ax'],
    [3, 'gone'],
    [40, 'y'],
  ]);

  const wider = await table("AS SELECT 1 AS id, 'n' AS v, true AS fresh");
  await h.weir.sql(
    `MERGE WITH SCHEMA EVOLUTION INTO ${t} t USING ${wider} ON t.id = ${wider}.id WHEN MATCHED THEN UPDATE SET *`,
  );
  expect((await all(t))[0]).toEqual([1, 'n', true]);
});

test('bad input is refused by its cause, and leaves neither a version nor a file', async () => {
  const t = await letters('ALTER TABLE $ ADD CONSTRAINT small CHECK (id < 100)');
  const path = await pathOf(h.weir, t);
  const before = await filesUnder(join(path, '..'));
  for (const [sql, code, cause] of [
    ["INSERT INTO $ VALUES ('one', 'a')", 'TYPE_MISMATCH', 'id is INT'],
    ["INSERT INTO $ VALUES (3000000000, 'a')", 'TYPE_MISMATCH', 'id is INT'],
    ['INSERT INTO $ SELECT id * 3000000000, v FROM $', 'TYPE_MISMATCH', 'id'],
    ['INSERT INTO $ VALUES (1)', 'INVALID_ARGUMENT', 'column v'],
    ['INSERT INTO $ SELECT *, 1 FROM $', 'INVALID_ARGUMENT', 'SCHEMA EVOLUTION'],
    ['INSERT INTO $ (idd) VALUES (1)', 'UNKNOWN_COLUMN', 'Did you mean id?'],
    ['INSERT INTO $ (id, ID) VALUES (1, 2)', 'INVALID_ARGUMENT', 'twice'],
    ["INSERT INTO $ (v) VALUES ('a')", 'CONSTRAINT_VIOLATED', 'id'],
    ['INSERT INTO $ PARTITION (id = 1) VALUES (NULL)', 'INVALID_ARGUMENT', 'not a partition column'],
    ['UPDATE $ SET id = id + 98', 'CONSTRAINT_VIOLATED', 'small'],
    ['UPDATE $ SET id = v', 'TYPE_MISMATCH', 'id'],
    ['DELETE FROM $ WHERE w = 1', 'UNKNOWN_COLUMN', 'w'],
    ['MERGE INTO $ t USING $ s ON true WHEN MATCHED THEN UPDATE SET *', 'INVALID_ARGUMENT', 'source rows'],
    ['ALTER TABLE $ ADD CONSTRAINT big CHECK (id > 1)', 'CONSTRAINT_VIOLATED', 'big'],
    ["ALTER TABLE $ SET TBLPROPERTIES ('delta.apendOnly' = true)", 'INVALID_ARGUMENT', 'delta.appendOnly'],
    ['RESTORE $ TO VERSION AS OF 9', 'VERSION_UNAVAILABLE', '9'],
    ['OPTIMIZE $ ZORDER BY (w) ASYNC', 'UNKNOWN_COLUMN', 'w'],
    ['CREATE TABLE $_copy PARTITIONED BY (w) AS SELECT * FROM $', 'UNKNOWN_COLUMN', 'w'],
  ] as const) {
    expect(await h.weir.refusal(sql.replaceAll('$', t)), sql).toMatchObject({
      code,
      message: expect.stringContaining(cause),
    });
  }
  expect(await filesUnder(join(path, '..'))).toEqual(before);
});

test('a commit names its principal and the note set, and a repeated transaction is skipped', async () => {
  const t = await letters();
  const load = (version: number) =>
    h.weir.sql(`SET spark.databricks.delta.commitInfo.userMetadata = 'March'; SET txnAppId = 'app';
      SET txnVersion = ${version}; INSERT INTO ${t} VALUES (${version}, 'x')`);
  for (const version of [7, 7, 6, 8]) await load(version);
  expect(await idsIn(h.weir, t)).toEqual([1, 2, 3, 7, 8]);
  expect(await h.weir.rows(`DESCRIBE HISTORY ${t}`)).toMatchObject([
    { user_name: 'admin', user_metadata: 'March' },
    {},
    { user_name: 'admin', user_metadata: null },
    { user_name: 'admin', operation: 'CREATE TABLE' },
  ]);
  const twice = `SET txnAppId = 'app'; SET txnVersion = 9; DELETE FROM ${t} WHERE id = 1; DELETE FROM ${t}`;
  expect((await h.weir.refusal(twice)).message).toContain('txnVersion');
});

test('concurrent inserts all land', async () => {
  const t = await table('(id INT)');
  await Promise.all([1, 2, 3, 4, 5, 6].map((id) => h.weir.sql(`INSERT INTO ${t} VALUES (${id})`)));
  expect(await idsIn(h.weir, t)).toEqual([1, 2, 3, 4, 5, 6]);
});

test('OR REPLACE keeps grants and history, and RESTORE goes back across it', async () => {
  const t = await letters('GRANT USE CATALOG, USE SCHEMA ON CATALOG w TO ana', 'GRANT SELECT ON $ TO ana');
  await h.weir.sql(`CREATE OR REPLACE TABLE ${t} AS SELECT v FROM ${t} WHERE id = 2`);
  expect(await h.ana.rows(`SELECT * FROM ${t}`)).toEqual([{ v: 'b' }]);
  await h.weir.sql(`CREATE TABLE IF NOT EXISTS ${t} AS SELECT 1 AS x; RESTORE TABLE ${t} TO VERSION AS OF 1`);
  expect(await idsIn(h.ana, t)).toEqual([1, 2, 3]);
  expect(await codeOf(h.weir, `CREATE OR REPLACE TABLE ${t} (a INT) LOCATION '${h.weir.lake}/x'`)).toBe(
    'INVALID_ARGUMENT',
  );
});

test('an external table is made only at an empty location, and outlives DROP', async () => {
  const location = join(h.weir.lake, 'made');
  const t = await table(`LOCATION '${location}' AS SELECT 1 AS id`, 'DROP TABLE $');
  expect(await codeOf(h.weir, `CREATE TABLE ${t} LOCATION '${location}' AS SELECT 2 AS id`)).toBe(
    'ALREADY_EXISTS',
  );
  await h.weir.sql(`CREATE TABLE ${t} LOCATION '${location}'`);
  expect(await idsIn(h.weir, t)).toEqual([1]);
});

test('the classification property becomes a tag, and a harmless unknown one warns', async () => {
  const t = await table("(id INT) TBLPROPERTIES ('delta.policy.dataClassification' = 'PHI')");
  expect(await h.weir.rows(`SHOW TAGS ON ${t}`)).toMatchObject([{ key: 'classification', value: 'PHI' }]);
  const { warnings } = await h.weir.sql(`ALTER TABLE ${t} SET TBLPROPERTIES (
    'delta.policy.dataClassification' = 'PII', 'delta.governance.team' = 'a', 'delta.feature.changeDataFeed' = 'true')`);
  expect(warnings).toEqual([expect.stringContaining('delta.governance.team')]);
  expect(await h.weir.rows(`SHOW TAGS ON ${t}`)).toMatchObject([{ value: 'PII' }]);
  expect((await firstColumn(h.weir, `SHOW TBLPROPERTIES ${t}`)).toSorted()).toEqual([
    'delta.enableChangeDataFeed',
    'delta.governance.team',
  ]);
  await h.weir.sql(`ALTER TABLE ${t} UNSET TBLPROPERTIES ('delta.policy.dataClassification')`);
  expect(await h.weir.rows(`SHOW TAGS ON ${t}`)).toEqual([]);
});

test('COPY INTO loads each file once, and CONVERT makes a folder a table', async () => {
  const source = await letters();
  const t = await table('(id BIGINT)');
  const folder = join(h.weir.lake, 'incoming');
  await writeParquet(h.weir, `SELECT * FROM ${source}`, join(folder, 'a.parquet'));
  expect(await codeOf(h.weir, `COPY INTO ${t} FROM '${folder}'`)).toBe('UNKNOWN_COLUMN');
  await h.weir.sql(`COPY INTO ${t} FROM '${folder}' COPY_OPTIONS ('mergeSchema' = 'true')`);
  expect(await h.weir.rows(`COPY INTO ${t} FROM '${folder}'`)).toMatchObject([
    { num_inserted_rows: 0, num_skipped_files: 1 },
  ]);
  expect(await all(t)).toEqual(await all(source));

  const hive = join(h.weir.lake, 'hive');
  await mkdir(join(hive, 'n=5'), { recursive: true });
  await copyFile(join(folder, 'a.parquet'), join(hive, 'n=5/a.parquet'));
  await h.weir.sql(`CONVERT TO DELTA '${hive}' PARTITIONED BY (n INT)`);
  expect((await all(await table(`LOCATION '${hive}'`)))[0]).toEqual([1, 'a', 5]);
});

test('OPTIMIZE runs as a job, FSCK drops missing files, and CHECKPOINT writes one', async () => {
  const t = await letters("INSERT INTO $ VALUES (4, 'd')");
  const [id] = await firstColumn(h.weir, `OPTIMIZE ${t} ZORDER BY (id) ASYNC`);
  await vi.waitFor(
    async () => expect(await h.weir.rows(`SHOW JOB '${id}'`)).toMatchObject([{ state: 'SUCCEEDED' }]),
    20_000,
  );
  await h.weir.sql(`INSERT INTO ${t} VALUES (5, 'e')`);
  expect(await h.weir.rows(`OPTIMIZE ${t}`)).toMatchObject([{ num_added_files: 1, num_removed_files: 2 }]);

  const path = await pathOf(h.weir, t);
  await h.weir.sql(`INSERT INTO ${t} VALUES (6, 'f')`);
  const lost = join(path, (await actionsOf(path)).findLast(({ add }) => add).add.path);
  await rm(lost);
  expect(await firstColumn(h.weir, `FSCK REPAIR TABLE ${t} DRY RUN`)).toEqual([lost]);
  expect(await versionOf(h.weir, t)).toBe(6);
  await h.weir.sql(`FSCK REPAIR TABLE ${t}; CHECKPOINT ${t}`);
  expect(await idsIn(h.weir, t)).toEqual([1, 2, 3, 4, 5]);
  expect(await readdir(join(path, '_delta_log'))).toContain('00000000000000000007.checkpoint.parquet');
});

test('a storage failure leaves the version as it was, and the audit trail says why', async () => {
  const t = await table('(id INT, p STRING) PARTITIONED BY (p)');
  await writeFile(join(await pathOf(h.weir, t), 'p=a'), 'a file where a folder must go');
  expect((await h.weir.refusal(`INSERT INTO ${t} VALUES (1, 'a')`)).message).toContain('p=a');
  expect(await h.weir.rows(`SHOW AUDIT FOR TABLE ${t} LIMIT 1`)).toMatchObject([
    { action: 'INSERT', outcome: 'FAILED' },
  ]);
  expect(await versionOf(h.weir, t)).toBe(0);
});

test('GraphQL creates, alters, clones, restores and undrops a table', async () => {
  const data = await h.weir.graphql<{ created: { table: { id: string } } }>(`mutation {
    created: createTable(name: "w.s.g", columns: [{ name: "id", type: "DECIMAL(5, 1)", nullable: false }]) { table { id managed } }
    added: addColumns(table: "w.s.g", columns: [{ name: "note", type: "STRING" }]) { table { columns { name } } }
    set: changeTableProperties(table: "w.s.g", set: [{ key: "team", value: "a" }]) { table { properties { value } } }
    clone: cloneTable(name: "w.s.g0", source: "w.s.g", asOf: { version: 0 }) { table { columns { name } } }
    restored: restoreTable(table: "w.s.g", to: { version: 1 }) { table { properties { value } } }
    optimizeTable(table: "w.s.g0") { job { kind } }
    drop(securable: { kind: TABLE, name: "w.s.g" }) { warnings }
  }`);
  expect(data).toMatchObject({
    created: { table: { managed: true } },
    added: { table: { columns: [{ name: 'id' }, { name: 'note' }] } },
    set: { table: { properties: [{ value: 'a' }] } },
    clone: { table: { columns: [{ name: 'id' }] } },
    restored: { table: { properties: [] } },
    optimizeTable: { job: { kind: 'OPTIMIZE' } },
  });
  const { id } = data.created.table;
  expect(await h.weir.graphql('{ droppedTables(schema: "w.s") { id } }')).toEqual({
    droppedTables: [{ id }],
  });
  expect(await h.weir.graphql(`mutation { undropTable(id: "${id}") { table { fullName } } }`)).toEqual({
    undropTable: { table: { fullName: 'w.s.g' } },
  });
});

test('a value that cannot be computed refuses the write, by its column and not its value', async () => {
  const t = await table(
    '(id INT, n INT, v STRING)',
    "INSERT INTO $ VALUES (1, 2147483647, 'secret'), (2, 4, '7')",
  );
  const merge = `MERGE INTO ${t} t USING (SELECT 1 AS id, 2147483647 AS big) s ON t.id = s.id`;
  for (const sql of [
    ...[
      'n + 1',
      'coalesce(n * 2, 0)',
      'CAST(v AS INT)',
      'id % (id - 1)',
      '2147483647 + 1',
      'abs(-n - 1)',
    ].map((value) => `UPDATE ${t} SET n = ${value}`),
    `${merge} WHEN MATCHED THEN UPDATE SET n = s.big + t.id`,
    `${merge} + 5 WHEN NOT MATCHED THEN INSERT (n) VALUES (big * 2)`,
    `INSERT INTO ${t} (n) VALUES (1), (2147483647 + 1)`,
    `INSERT INTO ${t} (n) VALUES (CAST('secret' AS INT))`,
    `INSERT INTO ${t} (n) SELECT 2147483647 + 1`,
    `INSERT INTO ${t} (n) SELECT n + 1 FROM ${t} ORDER BY id`,
    `INSERT OVERWRITE ${t} SELECT id, CAST(v AS INT), v FROM ${t}`,
    `CREATE OR REPLACE TABLE ${t} AS SELECT id DIV (id - 1) AS n FROM ${t}`,
    `CREATE OR REPLACE VIEW ${t}_view AS SELECT n AS m FROM ${t}; INSERT INTO ${t} (n) SELECT m * 2 FROM ${t}_view`,
    `MERGE INTO ${t} t USING (SELECT id, n + 1 AS n FROM ${t}) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET n = s.n`,
  ]) {
    const { message } = await h.weir.refusal(sql);
    expect(message, sql).toContain('column n overflows');
    expect(message, sql).not.toMatch(/secret|2147/);
  }
  expect(await versionOf(h.weir, t)).toBe(1);

  await h.weir.sql(`
    UPDATE ${t} SET n = n + 1 WHERE id = 2;
    UPDATE ${t} SET n = if(n < 100, n * 2, TRY_CAST(v AS INT) + 1), id = coalesce(id, n + 1);
    INSERT INTO ${t} VALUES (3, TRY_CAST('x' AS INT) + NULL, NULL);
    INSERT INTO ${t} SELECT 4, TRY_CAST(v AS INT), NULL FROM ${t} WHERE id = 1;
    INSERT INTO ${t} SELECT 5, CAST(v AS INT), NULL FROM ${t} WHERE id = 2`);
  expect(await all(t)).toEqual([
    [1, null, 'secret'],
    [2, 10, '7'],
    [3, null, null],
    [4, null, null],
    [5, 7, null],
  ]);
});

test('SHOW CREATE TABLE gives a statement that makes the same table', async () => {
  const t = await table(
    `(id INT NOT NULL COMMENT 'it\\'s', \`a b\` STRUCT<\`x y\`: ARRAY<DECIMAL(9, 2)>>, day DATE) PARTITIONED BY (day)
     COMMENT 'Days' TBLPROPERTIES ('delta.columnMapping.mode' = 'name')`,
    'ALTER TABLE $ ADD CONSTRAINT positive CHECK (id > 0)',
  );
  const shown = async (name: string) => String((await firstColumn(h.weir, `SHOW CREATE TABLE ${name}`))[0]);
  const statement = (await shown(t)).replace(t, `${t}_twin`);
  expect(statement).toMatch(/id INT NOT NULL COMMENT.*PARTITIONED BY \(day\).*'Days'.*positive/s);
  await h.weir.sql(`${statement}; CREATE VIEW ${t}_view AS SELECT id FROM ${t}`);
  expect(await shown(`${t}_twin`)).toBe(statement);
  expect(await shown(`${t}_view`)).toBe(`CREATE VIEW ${t}_view (id) AS SELECT id FROM ${t}`);
});
