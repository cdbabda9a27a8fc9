import { expect, test } from 'vitest';
import { checkPredicate, evaluate, type Expr, simplifyPredicate, Types } from '#lib/expr';
import { parseExpression } from '#lib/sql';
import { inLowerCase, namesWhere, timesWhere } from './narrowing.js';

const FIELDS = Object.entries({ n: Types.string, o: Types.string, t: Types.timestamp, d: Types.date }).map(
  ([name, type]) => ({ name, type, nullable: true }),
);

const parsed = (sql: string): Expr =>
  simplifyPredicate(checkPredicate(parseExpression(sql), { fields: FIELDS }));
const ALL = { prefix: '' };

test.each([
  ["'a' = n AND o = 'b'", { names: ['a'] }],
  ["n IN ('a', NULL) OR lower(n) = 'b'", { names: ['a', 'b'] }],
  ["n LIKE 'ab\\\\_c_%'", { prefix: 'ab_c' }],
  ["n LIKE 'abc'", { names: ['abc'] }],
  ["n ILIKE 'Ab%' OR startswith(n, 'ac')", { prefix: 'a' }],
  ["n = 'a' OR o = 'b'", ALL],
  ["n NOT IN ('a', 'b')", ALL],
  ["n IN ('a', o)", ALL],
  ["n LIKE '%a'", ALL],
  ["lower(n) = 'é'", ALL],
  ["n = 'a\\0'", { names: [] }],
])('the names where %s', (sql, match) => {
  expect(namesWhere(parsed(sql), ['n'])).toEqual(match);
});

test('a date that is compared with a timestamp is bounded by whole days', () => {
  expect(timesWhere(parsed("d > TIMESTAMP '2024-03-02 06:00:00'"), ['t', 'd'])).toEqual({
    since: new Date('2024-03-02'),
  });
});

test('no row that passes a condition lies outside its bounds', () => {
  const atoms = [
    "n = 'ab'",
    "n <> 'ab'",
    "n IN ('b', 'abc')",
    "n LIKE 'a_c'",
    "n LIKE 'ab%'",
    "lower(n) = 'b'",
    ...['=', '<', '<=', '>', '>=', '<>'].flatMap((operator) => [
      `d ${operator} '1970-01-03'`,
      `t ${operator} TIMESTAMP '1970-01-03 00:00:00.0005'`,
      `t ${operator} '1970-01-03'`,
      `d ${operator} TIMESTAMP '1970-01-03 06:00:00'`,
    ]),
    "CAST(t AS DATE) IN ('1970-01-02', '1970-01-03')",
  ];
  const day = 86_400_000;
  const times = [day, 2 * day - 1, 2 * day, 2 * day + 1, 3 * day - 1, 3 * day];
  const rows = ['a', 'ab', 'abc', 'b'].flatMap((name) => times.map((ms) => ({ name, ms })));
  const conditions = atoms.flatMap((a) => atoms.flatMap((b) => [`${a} AND ${b}`, `${a} OR NOT (${b})`]));
  const lost: string[] = [];
  let [passing, excluded] = [0, 0];
  for (const sql of conditions) {
    const where = parsed(sql);
    const [match, { since, until }] = [inLowerCase(namesWhere(where, ['n'])), timesWhere(where, ['t', 'd'])];
    for (const { name, ms } of rows) {
      const values = { n: name, t: BigInt(ms) * 1000n, d: BigInt(Math.floor(ms / day)) };
      const isNamed = 'names' in match ? match.names.includes(name) : name.startsWith(match.prefix);
      const isWithin = isNamed && ms >= Number(since ?? 0) && ms < Number(until ?? Infinity);
      const passes = evaluate(where, ([column]) => values[column as 'n']) === true;
      if (passes && !isWithin) lost.push(`${sql} loses ${name} at ${ms}`);
      [passing, excluded] = [passing + Number(passes), excluded + Number(!isWithin)];
    }
  }
  expect(lost).toEqual([]);
  expect(Math.min(passing, excluded)).toBeGreaterThan(1000);
});
