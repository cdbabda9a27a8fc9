import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { evaluate, inSet, literal, not, print, printLiteral, quoteName, Types, type Expr } from '#lib/expr';
import { parseExpression } from '#lib/sql';
import { bound, checked, refusalOf } from './compile.fixture.js';
import { useDuckDb } from './duckdb.fixture.js';

const duckdb = useDuckDb(
  `CREATE TABLE t AS FROM (VALUES
    (1, 'CARDIO', 1.50::DECIMAL(10,2), DATE '2024-01-01', {'city': 'Oslo', 'zip': 1}, [1, 2], MAP {'k': 'v'}, 'x', 'NaN'::DOUBLE),
    (2, 'ONCO', 2.00, DATE '2023-01-01', {'city': NULL, 'zip': 2}, [NULL], MAP {}, 'y', 0),
    (3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)) v(id, dept, price, day, home, codes, notes, "odd ""name", ratio)`,
  `CREATE TABLE map AS FROM (VALUES ('ana', 'CARDIO', 1::BIGINT, TRUE), (NULL, 'ONCO', 2, TRUE)) v(doctor, dept, ward, active)`,
);
const valuesOf = async (expr: Expr, options = {}) =>
  (await duckdb.values(expr, 'FROM t ORDER BY id', options)).values;

test.each([
  {
    text: "dept = 'CARDIO' AND day >= '2024-01-01'",
    duckdb: `(("dept" = 'CARDIO') AND ("day" >= DATE '2024-01-01'))`,
    spark: "((`dept` = 'CARDIO') AND (`day` >= DATE '2024-01-01'))",
    trino: `(("dept" = 'CARDIO') AND ("day" >= DATE '2024-01-01'))`,
    rows: [true, false, null],
  },
  {
    text: 'id + 2147483646',
    duckdb: 'TRY("id" + CAST(2147483646 AS INTEGER))',
    spark: 'try_add(`id`, 2147483646)',
    trino: 'TRY("id" + 2147483646)',
    rows: [2147483647n, null, null],
  },
  {
    text: 'home.city <=> `odd "name`',
    duckdb: `(struct_extract("home", 'city') IS NOT DISTINCT FROM "odd ""name")`,
    spark: '(`home`.`city` <=> `odd "name`)',
    trino: '("home"."city" IS NOT DISTINCT FROM "odd ""name")',
    rows: [false, false, true],
  },
  {
    text: String.raw`concat(dept, '\\\'')`,
    duckdb: String.raw`("dept" || '\''')`,
    spark: `concat(\`dept\`, ${String.raw`'\\\''`})`,
    trino: String.raw`("dept" || '\''')`,
    rows: ["CARDIO\\'", "ONCO\\'", null],
  },
  {
    text: 'greatest(id, 2)',
    duckdb: 'greatest("id", CAST(2 AS INTEGER))',
    spark: 'greatest(`id`, 2)',
    trino: 'element_at(array_sort(filter(ARRAY["id", 2], v -> v IS NOT NULL)), -1)',
    rows: [2n, 2n, 3n],
  },
  {
    text: 'ratio >= ratio',
    duckdb: '("ratio" >= "ratio")',
    spark: '(`ratio` >= `ratio`)',
    trino:
      'CASE WHEN is_nan("ratio") OR is_nan("ratio") THEN is_nan("ratio") >= is_nan("ratio") ELSE "ratio" >= "ratio" END',
    rows: [true, true, null],
  },
  {
    text: "notes['k']",
    duckdb: `map_extract_value("notes", 'k')`,
    spark: "try_element_at(`notes`, 'k')",
    trino: `TRY(element_at("notes", 'k'))`,
    rows: ['v', null, null],
  },
])('$text in each dialect', async ({ text, rows, ...sql }) => {
  const expr = checked(text);
  expect({ duckdb: print(expr, 'duckdb'), spark: print(expr, 'spark'), trino: print(expr, 'trino') }).toEqual(
    sql,
  );
  expect(await valuesOf(expr)).toEqual(rows);
});

test.each([
  ['current_user() IN (SELECT doctor FROM map WHERE dept = t.dept AND active)', [true, null, false]],
  ['NOT EXISTS (SELECT 1 FROM map WHERE ward = id)', [false, false, true]],
  ['array_contains(codes, 2.0) AND size(notes) = 1', [true, false, null]],
  ["dept LIKE upper('cé') || '%' OR dept ILIKE current_user_attribute('dept')", [true, false, null]],
  ['is_member(dept)', [true, false, null]],
])('%s runs', async (text, rows) => {
  expect(await valuesOf(bound(text))).toEqual(rows);
});

test('a set is never NULL', async () => {
  const pairs = inSet(
    [checked('id'), checked('dept')],
    [
      [1n, 'CARDIO'],
      [3n, 'ONCO'],
    ],
  );
  expect(await valuesOf(not(pairs))).toEqual([false, true, true]);
  expect(await valuesOf(inSet([checked('dept')], [['ONCO']]))).toEqual([false, true, false]);
  expect(await valuesOf(inSet([checked('dept')], []))).toEqual([false, false, false]);
  expect(evaluate(pairs, ([name]) => (name === 'id' ? 3n : null))).toBe(false);
  expect(print(not(pairs), 'duckdb', { set: (_, operands) => `held(${operands.join()})` })).toBe(
    '(NOT held("id","dept"))',
  );
});

test('masks reach into structs, arrays and maps, and print the hash key only when given it', async () => {
  const hash = (operand: Expr): Expr => ({ kind: 'keyedHash', type: Types.string, operand, keyId: 'k' });
  const sha = (text: string) => createHash('sha256').update(`key'${text}`).digest('hex');
  const options = { hashKey: () => "key'" };
  const [home, codes, notes] = [checked('home'), checked('codes'), checked('notes')];
  const city: Expr = { kind: 'field', type: Types.string, operand: home, name: 'city' };
  const each = (operand: Expr, body: Expr): Expr => ({
    kind: 'transform',
    type: operand.type,
    operand,
    variable: 'v',
    body,
  });

  const struct: Expr = { kind: 'struct', type: home.type, values: [hash(city), checked('home.zip')] };
  expect((await valuesOf(struct, options)).slice(0, 2)).toEqual([
    [sha('Oslo'), 1n],
    [null, 2n],
  ]);
  expect(await valuesOf(each(codes, checked('0')))).toEqual([[0n, 0n], [0n], null]);
  expect(
    await valuesOf(each(notes, hash({ kind: 'variable', type: Types.string, name: 'v' })), options),
  ).toEqual([[['k', sha('v')]], [], null]);
  expect(print(hash(checked('dept')), 'spark')).toBe("sha2('<hash key>' || `dept`, 256)");
});

test('any text stays a value', async () => {
  const nasty = fc.string({
    unit: fc.oneof(
      fc.constantFrom(...'\'"`\\\0\n$%{}-;\u00a0'.split('')),
      fc.string({ unit: 'binary', maxLength: 1 }),
    ),
  });
  await fc.assert(
    fc.asyncProperty(nasty, async (text) => {
      expect((await duckdb.values(literal(Types.string, text))).values).toEqual([text]);
      expect(parseExpression(printLiteral(Types.string, text, 'spark'))).toMatchObject({
        kind: 'literal',
        value: text,
      });
    }),
    { seed: 1, numRuns: 300 },
  );
  expect(printLiteral(Types.string, '${env:HOME}\0', 'spark')).toBe(String.raw`'\u0024{env:HOME}\u0000'`);
  expect(printLiteral(Types.string, "\\'\0", 'trino')).toBe(String.raw`U&'\005c''\0000'`);
  expect(refusalOf(() => quoteName('${x}', 'spark'))).toContain('NOT_SUPPORTED');
});

test('an unbound function of the principal is never left to an engine', () => {
  expect(() => print(checked('current_user()'), 'spark')).toThrow('must be bound');
});
