import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { accessKeyFor } from '../gateway/client.fixture.js';
import { expectedRows, installPolicySet, TABLES } from '../gateway/policy-set.fixture.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import { installSnippetTables, SNIPPET_ROWS, SNIPPET_TABLES, snippetOf } from './snippets.fixture.js';
import { runPython } from './tools/python.js';

const SCRIPT = join(import.meta.dirname, 'iceberg_client.py');
const MODES = ['client', 'server'];
const TYPED = {
  id: ['1', 1],
  flag: ['true', true],
  tiny: ['CAST(-3 AS TINYINT)', -3],
  small: ['CAST(300 AS SMALLINT)', 300],
  big: ['CAST(5000000000 AS BIGINT)', 5_000_000_000],
  single: ['CAST(1.5 AS FLOAT)', 1.5],
  twice: ['CAST(2.25 AS DOUBLE)', 2.25],
  money: ['CAST(-12.30 AS DECIMAL(9, 2))', '-12.30'],
  wide: [`CAST('12345678901234567890.5' AS DECIMAL(38, 1))`, '12345678901234567890.5'],
  text: [`'a b/é=50%'`, 'a b/é=50%'],
  bytes: [`CAST('hi' AS BINARY)`, "b'hi'"],
  day: [`DATE '2024-05-01'`, '2024-05-01'],
  instant: [`TIMESTAMP '2024-05-01 12:00:00.000123'`, '2024-05-01 12:00:00.000123+00:00'],
  wall: [`CAST('2024-05-01 12:00:00' AS TIMESTAMP_NTZ)`, '2024-05-01 12:00:00'],
} as const;
const TYPED_ROW = Object.fromEntries(Object.entries(TYPED).map(([name, [, value]]) => [name, value]));
const TYPED_FILTER = `tiny = -3 AND big > 1 AND money = -12.30 AND text = 'a b/é=50%' AND day = '2024-05-01'
  AND instant = '2024-05-01T12:00:00.000123+00:00' AND wall <= '2024-05-01T12:00:00' AND flag = true`;
const PLAIN = expectedRows('ana', 'plain') as { id: number; email: string; site: string }[];
const NESTED = [{ id: 1, 'a b.c': 'odd', s: { x: null, y: 2 }, l: [[1, null]], m: [['k', { z: 3 }]] }];

/** By name: a read, and what it gives. */
const CASES: Record<string, [object, unknown]> = {
  ...Object.fromEntries(TABLES.map((table) => [table, [{ table }, expectedRows('ana', table)]])),
  'a filter on a column that is not selected': [
    { table: 'plain', where: `site = 'S'`, select: ['id'] },
    [{ id: 5 }, { id: 7 }],
  ],
  'a count under a filter, and its files': [{ table: 'plain', where: 'id > 5', does: 'count' }, [1, 1]],
  'a view that selects': [{ table: 'narrow' }, PLAIN.slice(2).map(({ id, email }) => ({ id, mail: email }))],
  'a view that is computed': [{ table: 'joined', where: 'id = 1' }, [{ ...NESTED[0], site: 'N' }]],
  'every primitive type': [{ table: 'typed', where: TYPED_FILTER }, [TYPED_ROW]],
  'the same as partition columns': [{ table: 'parted', where: TYPED_FILTER }, [TYPED_ROW]],
  'partitions in several manifests': [
    { table: 'many', where: `(n > 9007199254741049 AND name >= 'é') OR n IS NULL`, select: ['id'] },
    [{ id: 0 }, { id: 58 }, { id: 59 }],
  ],
  'nested types under a mask': [{ table: 'nested' }, NESTED],
  'a nested field': [{ table: 'nested', select: ['s.y'], where: 's.y = 2' }, [{ s: { y: 2 } }]],
  'a file from before a column': [{ table: 'widened', where: 'note IS NULL' }, [{ id: 1, note: null }]],
  'only that column': [{ table: 'widened', where: 'id = 1', select: ['note'] }, [{ note: null }]],
  'swapped names': [{ table: 'swapped', where: `b = 'A'` }, [{ id: 1, b: 'A', a: 'B' }]],
  'time travel across a rename': [
    { table: 'swapped', snapshot: 1, select: ['a'], where: `b = 'A'` },
    [{ a: 'A' }],
  ],
  'time travel to before column mapping': [{ table: 'advanced', snapshot: 1, where: 'id > 0' }, PLAIN],
  'time travel to before a partition column': [
    { table: 'reparted', snapshot: 10 ** 15, where: 'id > 0' },
    [{ id: 1 }],
  ],
  'version 0': [{ table: 'swapped', snapshot: 10 ** 15 }, []],
};

let weir: TestWeir;
let got: Record<string, unknown>;

async function installTables(): Promise<void> {
  const list = Object.entries(TYPED).map(([name, [sql]]) => `${sql} AS ${name}`);
  const [int, text] = [{ kind: 'integer' }, { kind: 'string' }] as const;
  const struct = (...names: string[]) =>
    ({ kind: 'struct', fields: names.map((name) => ({ name, type: int, nullable: true })) }) as const;
  await weir.createTable('c.s.nested', {
    properties: { 'delta.columnMapping.mode': 'name' },
    columns: {
      id: int,
      'a b.c': text,
      s: struct('x', 'y'),
      l: { kind: 'array', containsNull: true, element: { kind: 'array', containsNull: true, element: int } },
      m: { kind: 'map', key: text, value: struct('z'), valueContainsNull: true },
    },
    rows: [[1, 'odd', [1, 2], [[1, null]], [['k', [3]]]]],
  });
  await weir.createTable('c.s.many', {
    columns: { id: int, n: { kind: 'long' }, name: text },
    partitionBy: ['n', 'name'],
    rows: Array.from({ length: 60 }, (_, id) => [id, id === 0 ? null : 2n ** 53n + BigInt(id), `é${id}`]),
  });
  await weir.sql(`
    CREATE COLUMN MASK m ON c.s.nested COLUMN s.x USING NULL;
    CREATE TABLE c.s.reparted AS SELECT 1 AS id;
    CREATE OR REPLACE TABLE c.s.reparted PARTITIONED BY (k) AS SELECT 2 AS id, 3 AS k;
    CREATE TABLE c.s.widened AS SELECT 1 AS id; ALTER TABLE c.s.widened ADD COLUMN note STRING;
    INSERT INTO c.s.widened VALUES (2, 'new');
    CREATE TABLE c.s.typed AS SELECT ${list.join()};
    CREATE TABLE c.s.parted PARTITIONED BY (${Object.keys(TYPED).slice(1).join()}) AS SELECT * FROM c.s.typed;
    CREATE TABLE c.s.swapped (id INT, a STRING, b STRING) TBLPROPERTIES ('delta.columnMapping.mode' = 'name');
    INSERT INTO c.s.swapped VALUES (1, 'A', 'B'); ALTER TABLE c.s.swapped RENAME COLUMN a TO x;
    ALTER TABLE c.s.swapped RENAME COLUMN b TO a; ALTER TABLE c.s.swapped RENAME COLUMN x TO b;
    CREATE VIEW c.s.joined AS SELECT n.*, p.site FROM c.s.plain p JOIN c.s.nested n ON n.id = p.id;
    CREATE VIEW c.s.narrow AS SELECT id, email AS mail FROM c.s.plain WHERE site = 'S'`);
}

beforeAll(async () => {
  weir = await startWeir();
  await installPolicySet(weir);
  await installTables();
  const { token } = await weir.as('ana');
  const { accessKeyId, secretAccessKey } = await accessKeyFor(weir, 'bo');
  const manual = readFileSync(join(import.meta.dirname, '../../docs/iceberg.md'), 'utf8');
  const example = /```python\n(.*?)```/s.exec(manual)![1]!.replace('http://127.0.0.1:8080', weir.url);
  const reads = {
    ...Object.fromEntries(
      MODES.flatMap((mode) =>
        Object.entries(CASES).map(([name, [read]]) => [`${mode} ${name}`, { ...read, mode }]),
      ),
    ),
    ...Object.fromEntries(
      SNIPPET_TABLES.map((table) => [table, { code: snippetOf(weir, 'PyIceberg', table).text }]),
    ),
    manual: { code: `token = '${token}'\n${example.replace('s.t"', 's.plain"')}` },
    oauth: { table: 'plain', auth: { credential: `${accessKeyId}:${secretAccessKey}` } },
    list: { table: 'narrow', does: 'list' },
    missing: { table: 'missing' },
    write: { table: 'plain', does: 'write' },
    increment: { table: 'swapped', does: 'increment', snapshot: 1 },
    asOf: { table: 'swapped', does: 'as_of', snapshot: 2 },
  };
  const environment = await installSnippetTables(weir);
  got = await runPython(SCRIPT, { url: weir.url, token, environment, reads }, 'pyiceberg');
});
afterAll(() => weir?.stop());

describe.each(MODES)('PyIceberg, where the %s plans', (mode) => {
  test.each(Object.keys(CASES))('reads %s', (name) => {
    expect(got[`${mode} ${name}`]).toEqual(CASES[name]![1]);
  });
});

test('PyIceberg signs in with an access key, lists, and finds a snapshot by its time', () => {
  expect(got['oauth']).toEqual(expectedRows('bo', 'plain'));
  expect(got['list']).toEqual([
    [['s']],
    expect.arrayContaining([
      ['s', 'narrow'],
      ['s', 'plain'],
    ]),
    true,
  ]);
  expect(got['asOf']).toBe(2);
});

test('a missing table, a write and an incremental read are errors', () => {
  expect(got['missing']).toMatch(/^NoSuchTableError/);
  expect(got['write']).toMatch(/does not support endpoint/);
  expect(got['increment']).toMatch(/ancestor/);
});

test("the manual's example and the console's snippet read the governed rows", () => {
  expect(got['manual']).toEqual(PLAIN.slice(2).map(({ id, email }) => ({ id, email })));
  for (const table of SNIPPET_TABLES) expect(got[table]).toEqual(SNIPPET_ROWS);
});
