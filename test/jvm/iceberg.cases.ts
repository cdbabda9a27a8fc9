// What every engine must get from the Iceberg catalog, as ana.
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { expectedRows, installPolicySet, TABLES } from '../gateway/policy-set.fixture.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import type { Row } from './engine.fixture.js';
import { createLargeTable, createTypedTable, LARGE_TABLES, SUMMARY } from './tables.fixture.js';

/** Each column's type, its value in SQL, and that value as most clients give it. */
const EVERY_TYPE = {
  bool: ['BOOLEAN', 'true', true],
  tiny: ['TINYINT', '-128', -128],
  small: ['SMALLINT', '-32768', -32768],
  big: ['BIGINT', '9007199254740991', Number.MAX_SAFE_INTEGER],
  single: ['FLOAT', '1.5', 1.5],
  twice: ['DOUBLE', '-2.25', -2.25],
  dec9: ['DECIMAL(9,2)', '-1234567.89', '-1234567.89'],
  dec18: ['DECIMAL(18,4)', '12345678901.2345', '12345678901.2345'],
  dec38: [
    'DECIMAL(38,10)',
    '-1234567890123456789012345678.0123456789',
    '-1234567890123456789012345678.0123456789',
  ],
  note: ['STRING', "'é𝄞'", 'é𝄞'],
  bin: ['BINARY', "X'00FF'", 'AP8='],
  born: ['DATE', "DATE '1969-12-31'", '1969-12-31'],
  seen: ['TIMESTAMP', "TIMESTAMP '2024-03-10 01:02:03.456789'", '2024-03-10 01:02:03.456789'],
  wall: ['TIMESTAMP_NTZ', "TIMESTAMP_NTZ '2024-03-10 01:02:03.456789'", '2024-03-10 01:02:03.456789'],
  list: ['ARRAY<INT>', 'array(1, NULL)', [1, null]],
  pairs: ['MAP<STRING, INT>', "map('k', 2)", { k: 2 }],
  nest: ['STRUCT<x: INT, y: ARRAY<STRING>>', "named_struct('x', 3, 'y', array('z'))", { x: 3, y: ['z'] }],
} as const;

/** Tables of every type, each with a row of values and one of NULLs. Files are passed through, built, or partitioned. */
const TYPE_TABLES = ['types_whole', 'types_built', 'types_parted'] as const;
const PARTITIONS = 'bool, tiny, small, big, single, twice, dec9, dec18, dec38, note, born, seen, wall';
/** In SQL that the engines share. */
const BOUNDED = `bool AND tiny = -128 AND small < 0 AND big = 9007199254740991 AND single > 1 AND twice < -2
  AND dec9 = -1234567.89 AND dec18 > 12345678901.2344 AND dec38 < -1 AND note > 'z'
  AND born = DATE '1969-12-31' AND seen > TIMESTAMP '2024-03-10 01:02:03' AND wall < TIMESTAMP '2024-03-10 01:02:04'`;

/** Java clients go by the endpoints that the catalog lists. */
const REFUSED = /does not support endpoint/;
/** Flink's, Trino's and Spark's words for a data file that the gateway refused. */
const UPLOAD_FAILED = /Status Code: 403|Error committing write|Failed to close current writer/;

/** Runs a server with the cases' tables, and the engine that `start` connects to it, for the tests of a file. */
export function useEngine(start: (weir: TestWeir) => Promise<{ stop(): Promise<void> }>): void {
  let weir: TestWeir | undefined;
  let engine: Awaited<ReturnType<typeof start>> | undefined;
  beforeAll(async () => {
    weir = await startWeir();
    await installTables(weir);
    engine = await start(weir);
  });
  afterAll(async () => {
    await engine?.stop();
    await weir?.stop();
  });
}

async function installTables(weir: TestWeir): Promise<void> {
  await installPolicySet(weir);
  await createTypedTable(weir);
  await weir.createTable('c.s.unwritten', { columns: { id: 'integer' } });
  await weir.createTable('c.s.unseen', { columns: { id: 'integer' }, rows: [[1], [3]] });
  await weir.createTable('c.s.many', {
    columns: { id: 'integer', n: 'long', name: 'string' },
    partitionBy: ['n', 'name'],
    rows: Array.from({ length: 60 }, (_, id) => [id, id === 0 ? null : 2n ** 53n + BigInt(id), `é${id}`]),
  });
  await weir.sql(`
    ALTER TABLE c.s.many SET TBLPROPERTIES (a = 'b'); CREATE TABLE c.s.reparted AS SELECT 1 AS id;
    CREATE OR REPLACE TABLE c.s.reparted PARTITIONED BY (k) AS SELECT 2 AS id, 3 AS k`);
  const columns = Object.entries(EVERY_TYPE).map(([name, [type]]) => `${name} ${type}`);
  const values = Object.values(EVERY_TYPE).map(([, value]) => value);
  const nulls = values.map(() => 'NULL');
  for (const name of TYPE_TABLES) {
    await weir.sql(`
      CREATE TABLE c.s.${name} (id INT, ${columns.join()}) ${name === 'types_parted' ? `PARTITIONED BY (${PARTITIONS})` : ''}
        LOCATION '${join(weir.lake, name)}';
      INSERT INTO c.s.${name} VALUES (1, ${values.join()}), (2, ${nulls.join()})`);
  }
  await weir.sql(`
    INSERT INTO c.s.types_built VALUES (3, ${values.join()}), (4, ${nulls.join()});
    OPTIMIZE c.s.types_built; CREATE ROW FILTER two ON c.s.types_built AS (id < 3);
    CREATE ROW FILTER even ON c.s.unseen AS (id % 2 = 0);
    CREATE VIEW c.s.sites AS SELECT site, count(*) AS visits FROM c.s.plain GROUP BY site;
    CREATE SCHEMA c.private; CREATE TABLE c.private.plans (id INT) LOCATION '${join(weir.lake, 'plans')}'`);
}

interface Engine {
  weir(): TestWeir;
  sql(statement: string): Promise<Row[]>;
  /** The engine's name for the catalog `c`. */
  readonly catalog: string;
  atVersion(version: number): string;
  /** The values in a table of every type that the engine's client spells otherwise. */
  readonly spellings: Row;
  /** `c.s.typed` has a hidden field and a masked one in its struct. */
  readonly home?: unknown;
}

const HOME = { city: 'Oslo', phone: '******00' };

export function icebergCases({ weir, sql, catalog, atVersion, spellings, home = HOME }: Engine): void {
  const s = `${catalog}.s`;
  const ids = async (from: string) => (await sql(`SELECT id FROM ${from} ORDER BY id`)).map(({ id }) => id);

  test.each(TABLES)('gets the governed rows of %s', async (table) => {
    expect(await sql(`SELECT * FROM ${s}.${table} ORDER BY id`)).toEqual(expectedRows('ana', table));
  });

  test('filters and aggregates see only masked values and visible rows', async () => {
    expect(await ids(`${s}.plain WHERE site = 'S' AND email LIKE '*%'`)).toEqual([5, 7]);
    expect(await ids(`${s}.plain WHERE site = 'south' OR dept = 'ONCO'`)).toEqual([]);
    expect(await sql(`SELECT count(*) AS n, min(id) AS low, max(id) AS high FROM ${s}.advanced`)).toEqual([
      { n: 2, low: 3, high: 7 },
    ]);
  });

  test('an empty table, and one whose rows are all hidden, have no rows', async () => {
    expect(await ids(`(SELECT id FROM ${s}.unwritten UNION ALL SELECT id FROM ${s}.unseen) t`)).toEqual([]);
  });

  test('masks reach into a struct', async () => {
    expect(await sql(`SELECT t.home, t.age, t.home.phone AS phone FROM ${s}.typed t`)).toEqual([
      { home, age: 30, phone: '******00' },
    ]);
  });

  test('a view is a table', async () => {
    expect(await sql(`SELECT * FROM ${s}.sites ORDER BY site`)).toEqual(
      await (await weir().as('ana')).rows('SELECT * FROM c.s.sites ORDER BY site'),
    );
  });

  test.each(TYPE_TABLES)('every type is read and compared in %s', async (table) => {
    const nulls = Object.fromEntries(Object.keys(EVERY_TYPE).map((name) => [name, null]));
    const values = Object.fromEntries(Object.entries(EVERY_TYPE).map(([name, [, , value]]) => [name, value]));
    expect(await sql(`SELECT * FROM ${s}.${table} ORDER BY id`)).toEqual([
      { id: 1, ...values, ...spellings },
      { id: 2, ...nulls },
    ]);
    expect(await ids(`${s}.${table} WHERE ${BOUNDED}`)).toEqual([1]);
  });

  test('partitions are found in several manifests, and at an earlier version', async () => {
    const where = "WHERE (n > 9007199254741049 AND name >= 'é') OR n IS NULL";
    for (const version of ['', atVersion(1)])
      expect(await ids(`${s}.many ${version} ${where}`), version).toEqual([0, 58, 59]);
    // That version lacks today's partition column.
    expect(await ids(`${s}.reparted ${atVersion(10 ** 15)} WHERE id > 0`)).toEqual([1]);
  });

  test.each(LARGE_TABLES)('a padded $name file is read whole', async (table) => {
    const large = { ...table, name: `${catalog}_${table.name}` };
    const expected = await createLargeTable(weir(), large);
    expect(await sql(`SELECT ${SUMMARY} FROM ${s}.${large.name}`)).toEqual([expected]);
  });

  test('a session follows commits, a rename and a change of policy, also at an earlier version', async () => {
    const [table, live] = [`c.s.${catalog}_live`, `${s}.${catalog}_live`];
    await weir().sql(`
      CREATE TABLE ${table} (id INT, note STRING) LOCATION '${join(weir().lake, table)}'
        TBLPROPERTIES ('delta.columnMapping.mode' = 'name');
      INSERT INTO ${table} VALUES (1, 'a'), (2, 'b')`);
    expect(await ids(live)).toEqual([1, 2]);
    await weir().sql(
      `ALTER TABLE ${table} RENAME COLUMN note TO remark; INSERT INTO ${table} VALUES (3, 'c')`,
    );
    expect(await ids(`${live} WHERE remark <> 'b'`)).toEqual([1, 3]);
    await weir().sql(`
      CREATE ROW FILTER f ON ${table} AS (id > 1); CREATE COLUMN MASK m ON ${table} COLUMN remark AS (upper(remark))`);
    expect(await sql(`SELECT * FROM ${live} ORDER BY id`)).toEqual([
      { id: 2, remark: 'B' },
      { id: 3, remark: 'C' },
    ]);
    expect((await sql(`SELECT * FROM ${live} ${atVersion(1)}`)).map(Object.values)).toEqual([[2, 'B']]);
    await weir().sql(`DENY SELECT ON TABLE ${table} TO ana`);
    await expect(ids(live)).rejects.toThrow(/not (be )?found|does not exist/);
  });

  test('what is hidden looks like what is missing', async () => {
    const failure = (query: string, name: string) =>
      sql(query.replace('NAME', name)).then(
        () => `rows of ${name}`,
        ({ message }: Error) => message.split('\n')[0]!.replaceAll(name, 'NAME'),
      );
    for (const [query, hidden, missing] of [
      [`SELECT * FROM ${catalog}.NAME.plans`, 'private', 'privacy'],
      [`SELECT NAME FROM ${s}.plain`, 'ssn', 'ssx'],
    ] as const)
      expect(await failure(query, hidden)).toBe(await failure(query, missing));
  });

  test('a write is refused', async () => {
    const before = await weir().rows('DESCRIBE HISTORY c.s.plain');
    await expect(sql(`INSERT INTO ${s}.plain VALUES (9, 'CARDIO', 'e', 'N')`)).rejects.toThrow(UPLOAD_FAILED);
    await expect(sql(`CREATE TABLE ${s}.made (id INT)`)).rejects.toThrow(REFUSED);
    await expect(sql(`DROP TABLE ${s}.plain`)).rejects.toThrow(REFUSED);
    expect(await weir().rows('DESCRIBE HISTORY c.s.plain')).toEqual(before);
  });
}
