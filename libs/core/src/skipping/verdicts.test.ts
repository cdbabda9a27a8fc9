import { expect, test } from 'vitest';
import { column, inSet, not, Types } from '#lib/expr';
import {
  add,
  creation,
  pathsOf,
  struct,
  type TableSpec,
  TestTable,
  withFeatures,
} from '../log/test-table.fixture.js';
import { parseFilter } from '../read/parse-filter.js';

type Json = Record<string, unknown>;

const range = (min: unknown, max: unknown, nulls?: number, more: Json = {}) => ({
  numRecords: 2,
  minValues: { a: min },
  maxValues: { a: max },
  nullCount: { a: nulls },
  ...more,
});

async function verdictOn(spec: TableSpec, stats: Json | string, condition: string) {
  const snapshot = await TestTable.create(spec, add('f', { stats })).open().snapshot();
  const [file] = snapshot.plan(parseFilter(condition, snapshot.fields)).files();
  return file?.verdict ?? 'never';
}

const CUT = 'x'.repeat(32);
const NOON = '2024-01-31T12:00:00.000Z';

test.each<[type: string, stats: Json | string, condition: string, verdict: string]>([
  ['long', range(5, 10, 0), 'NOT (a = 7)', 'maybe'],
  ['long', range(5, 10, 0), 'NOT (a = 4)', 'always'],
  ['long', range(5, 10, 0), 'a > 10', 'never'],
  ['long', range(5, 5, 1), 'a IS NOT NULL', 'maybe'],
  ['long', range(null, null, 2), 'a IS NOT NULL', 'never'],
  ['long', range(5, 10), 'a IS NULL', 'maybe'],
  ['string', range('EU', 'EU'), "a = 'EU'", 'maybe'],
  ['string', range('EU', 'EU', 1), "a = 'EU'", 'maybe'],
  ['string', range('EU', 'EU', 0), "a = 'EU'", 'always'],
  // In UTF-8 an emoji sorts after U+FFFF, and in JavaScript before it.
  ['string', range('😀', '😁', 0), "a > '\uffff'", 'always'],
  ['string', range('a', '\ufffe', 0), "a = '😀'", 'never'],
  ['string', range('\ue000', '😀', 0), "a = '\uffff'", 'maybe'],
  ['string', range(CUT, CUT, 0), `a = '${CUT}y'`, 'maybe'],
  ['string', range(CUT, CUT, 0), `a = '${CUT}'`, 'maybe'],
  ['timestamp', range(NOON, NOON, 0), "a = TIMESTAMP '2024-01-31 12:00:00.000999'", 'maybe'],
  ['timestamp', range(NOON, NOON, 0), "a = TIMESTAMP '2024-01-31 12:00:00.001'", 'never'],
  ['long', range(2 ** 53, 2 ** 53, 0), 'a = 9007199254740993', 'maybe'],
  ['decimal(38,18)', range(1, 1, 0), 'a > 1', 'maybe'],
  ['double', range(1, 2, 0), 'a > 5', 'maybe'],
  ['double', range(1, 2, 0), 'a < 5', 'maybe'],
  ['double', range(1, 2, 0), 'a < 0', 'never'],
  ['long', range(5, 10, 1, { tightBounds: false }), 'a IS NULL', 'maybe'],
  ['long', range(5, 10, 0, { tightBounds: false }), 'a < 11', 'always'],
  ['long', { numRecords: 2, minValues: { other: 1 } }, 'a = 7', 'maybe'],
  ['long', '{"numRecords":2,"minValues":{"a":9', 'a = 7', 'maybe'],
  // These were written before the column was widened.
  ['double', range(1.1, 1.1, 0), 'a = CAST(1.1F AS DOUBLE)', 'maybe'],
  ['timestamp_ntz', range('2024-01-30', '2024-01-31', 0), "a = TIMESTAMP_NTZ '2024-01-31 00:00:00'", 'maybe'],
  ['decimal(12,2)', range(5, 10, 0), 'a >= 5.00', 'always'],
])('a %s column with %j under %s: %s', async (type, stats, condition, verdict) => {
  expect(await verdictOn({ columns: { a: type } }, stats, condition)).toBe(verdict);
});

test('statistics of nested and mapped columns are found by physical name', async () => {
  const named = (type: unknown, id: number, physicalName: string) => ({
    type,
    metadata: { 'delta.columnMapping.id': id, 'delta.columnMapping.physicalName': physicalName },
  });
  const spec = {
    protocol: withFeatures(['columnMapping']),
    properties: { 'delta.columnMapping.mode': 'name' },
    columns: { s: named(struct({ a: named('long', 2, 'b'), b: named('long', 3, 'a') }), 1, 'col') },
  };
  const bounds = { col: { a: 1, b: 2 } };
  const stats = { numRecords: 1, minValues: bounds, maxValues: bounds, nullCount: { col: { a: 0, b: 0 } } };
  expect(await verdictOn(spec, stats, 's.a = 2')).toBe('always');
  expect(await verdictOn(spec, stats, 's.b = 2')).toBe('never');
});

test('the bounds of a collated column decide nothing', async () => {
  const a = { type: 'string', metadata: { __COLLATIONS: { a: 'spark.UTF8_LCASE' } } };
  expect(await verdictOn({ columns: { a } }, range('a', 'c', 0), "a = 'B'")).toBe('maybe');
});

test('a set of pairs is not taken for every pairing of its values', async () => {
  const file = (a: number, b: number) =>
    add(`${a}${b}`, {
      stats: { numRecords: 1, minValues: { a, b }, maxValues: { a, b }, nullCount: { a: 0, b: 0 } },
    });
  const t = TestTable.create({ columns: { a: 'long', b: 'long' } }, file(1, 1), file(1, 2), file(3, 1));
  const snapshot = await t.open().snapshot();
  const set = inSet(
    [column(['a'], Types.long), column(['b'], Types.long)],
    [
      [1n, 1n],
      [2n, 2n],
    ],
  );
  expect(snapshot.plan(set)).toMatchObject({ never: 1, always: 0, maybe: 2 });
  expect(snapshot.plan(not(set))).toMatchObject({ never: 0, always: 1, maybe: 2 });
});

test("after a checkpoint, <> 'X' keeps all other partitions but the NULL one", async () => {
  const spec = { columns: { id: 'long', part: 'string' }, partitionBy: ['part'] };
  const files = ['X', 'Y', null, '', 'x'].map((part) => add(`in-${part}`, { partitionValues: { part } }));
  const t = await TestTable.create(spec, ...files).checkpoint([...creation(spec), ...files]);
  const snapshot = await t.deleteCommits(0).open().snapshot();
  const plan = snapshot.plan(parseFilter("part <> 'X'", snapshot.fields));
  expect(pathsOf(plan)).toEqual(['in-Y', 'in-x']);
  expect(plan).toMatchObject({ total: 5, never: 3, always: 2, maybe: 0 });
});
