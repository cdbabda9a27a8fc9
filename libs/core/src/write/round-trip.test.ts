import fc from 'fast-check';
import { expect, it } from 'vitest';
import { and, column, compare, type DataType, literal, type Scalar, Types, type Value } from '#lib/expr';
import { planRead, readRows, rowsOf, toObjects } from '../index.js';
import { array, decimal, field, map, struct, textOf, useTables, valuesOf } from '../read/tables.fixture.js';

const { lakehouse, newPath } = useTables();

type Typed = { type: DataType; value: fc.Arbitrary<Value> };

const between = (type: DataType, min: bigint, max: bigint): Typed => ({
  type,
  value: fc.bigInt({ min, max }),
});
const integer = (type: DataType, bits: bigint) => between(type, -(2n ** bits), 2n ** bits - 1n);
const [FIRST_DAY, LAST_DAY, DAY] = [-719_162n, 2_932_896n, 86_400_000_000n];
const KEYS: Typed[] = [
  { type: Types.string, value: fc.string({ unit: 'binary', maxLength: 50 }) },
  integer(Types.byte, 7n),
  integer(Types.short, 15n),
  integer(Types.integer, 31n),
  integer(Types.long, 63n),
  ...[4, 9, 18, 38].map((p) => between(decimal(p, 4), 1n - 10n ** BigInt(p), 10n ** BigInt(p) - 1n)),
  between(Types.date, FIRST_DAY, LAST_DAY),
  ...[Types.timestamp, Types.timestampNtz].map((type) =>
    between(type, FIRST_DAY * DAY, (LAST_DAY + 1n) * DAY - 1n),
  ),
];
const SCALARS: Typed[] = [
  ...KEYS,
  { type: Types.boolean, value: fc.boolean() },
  { type: Types.double, value: fc.double() },
  { type: Types.binary, value: fc.uint8Array({ maxLength: 30 }) },
];
const orNull = ({ value }: Typed) => fc.option(value, { freq: 4 });

const { typed } = fc.letrec<{ typed: Typed }>((tie) => ({
  typed: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(...SCALARS),
    tie('typed').map((item) => ({ type: array(item.type), value: fc.array(orNull(item), { maxLength: 3 }) })),
    fc.tuple(tie('typed'), tie('typed')).map(([a, b]) => ({
      type: struct(field('__proto__', a.type), field('b "c".d', b.type)),
      value: fc.tuple(orNull(a), orNull(b)),
    })),
    fc.tuple(fc.constantFrom(...KEYS), tie('typed')).map(([key, item]) => ({
      type: map(key.type, item.type),
      value: fc.uniqueArray(fc.tuple(key.value, orNull(item)), { maxLength: 3, selector: ([k]) => k }),
    })),
  ),
}));

const tables = fc.array(typed, { minLength: 3, maxLength: 3 }).chain((nested) => {
  const columns = [...SCALARS, ...nested];
  const fields = columns.map(({ type }, i) => field(`k${i}`, type));
  return fc.tuple(
    fc.constant(fields),
    fc.array(fc.tuple(...columns.map(orNull)), { minLength: 1, maxLength: 8 }),
  );
});

it('reads back any value as it was written, and renders it as rows in memory do', async () => {
  const property = fc.asyncProperty(tables, async ([fields, values]) => {
    const [table, given] = [await lakehouse.createTable(newPath(), { fields }), rowsOf(fields, values)];
    await table.append(given);
    await table.append(await toObjects(given));
    const snapshot = await table.snapshot();
    expect(await valuesOf(readRows(snapshot))).toEqual([...values, ...values]);
    const rendered = await textOf(readRows(snapshot, { limit: values.length }), 'json');
    expect(JSON.parse(rendered)).toEqual(JSON.parse(await textOf(given, 'json')));

    for (const row of values) {
      const equalities = KEYS.flatMap(({ type }, i) =>
        row[i] === null ? [] : [compare('=', column([`k${i}`], type), literal(type, row[i] as Scalar))],
      );
      expect(planRead(snapshot, { where: and(...equalities) }).never).toBe(0);
    }
  });
  await fc.assert(property, { seed: 3, numRuns: Number(process.env.RUNS ?? 10), endOnFailure: true });
});
