import { expect, test } from 'vitest';
import { print, simplifyPredicate } from '#lib/expr';
import { parseStatements, SQL_LIMITS } from '#lib/sql';
import { checked, refusalOf } from './compile.fixture.js';
import { useDuckDb } from './duckdb.fixture.js';

const duckdb = useDuckDb(
  `CREATE TABLE t AS SELECT 1 AS id, 'a' AS dept, DATE '2024-01-01' AS day, 1.5::DECIMAL(10,2) AS price, TIMESTAMPTZ '2024-01-01' AS "at"`,
);

const nest = (form: string, core: string, depth: number) =>
  Array.from({ length: depth }).reduce<string>((inner) => form.replace('?', () => inner), core);
const chain = (count: number, separator: string, item = (i: number) => String(i)) =>
  Array.from({ length: count }, (_, i) => item(i)).join(separator);

test.each([
  ['parentheses', `${'('.repeat(100_000)}1${')'.repeat(100_000)}`, 'nested at most 100'],
  ['NOT', `${'NOT '.repeat(100_000)}flag`, 'nested at most 100'],
  ['signs', `${'- + '.repeat(100_000)}id`, 'nested at most 100'],
  ['calls', 'position('.repeat(50_000), 'nested at most 100'],
  ['types', `CAST(1 AS ${'ARRAY<'.repeat(100_000)}`, 'nested at most 100'],
  ['a chain of +', chain(100_000, '+'), 'nested at most 100'],
  ['a chain of casts', `id${'::INT'.repeat(100_000)}`, 'nested at most 100'],
  ['a chain of OR', chain(60_000, ' OR ', () => 'flag'), 'at most 50,000 items'],
  ['a list', `id IN (${chain(60_000, ',')})`, 'at most 50,000 items'],
  ['a name', 'x'.repeat(2000), 'at most 1,024 characters'],
  ['a text', `'${'x'.repeat(SQL_LIMITS.statementLength)}'`, 'at most 1,000,000 characters'],
  ['functions', nest('add_months(?, 1)', 'day', 41), 'nested at most 40'],
  ['nullif', nest('nullif(?, 1)', 'id', 60), 'terms'],
  ['BETWEEN', nest('(? BETWEEN flag AND flag)', 'flag', 40), 'terms'],
  ['replace', nest("replace(?, 'a', 'aaaa')", 'dept', 20), 'times longer'],
  ['regexp_replace', nest("regexp_replace(?, '.*', '$0$0')", 'dept', 20), 'times longer'],
  ['an interval', 'day + INTERVAL 99999999999 DAYS', '10,000 years'],
])('too much of %s is refused by name', (_, text, limit) => {
  expect(refusalOf(() => checked(text))).toMatch(new RegExp(`^LIMIT_EXCEEDED: .*${limit}`));
});

test('a script has a limit of its own', () => {
  expect(refusalOf(() => parseStatements(' '.repeat(SQL_LIMITS.scriptLength + 1)))).toContain(
    'A script may have at most',
  );
});

test.each([
  ['a list', `id IN (${chain(10_000, ',')})`],
  ['a chain of OR', chain(2000, ' OR ', (i) => `id = ${i}`)],
  ['a chain of +', `${chain(95, '+', () => 'id')} = 95`],
  ['a chain of ||', `length(${chain(900, '||', () => 'dept')}) = 900`],
  ...[
    ['substring(?, id, id)', 'dept'],
    ['lpad(?, id, dept)', 'dept'],
    ['mask_last(?, 1)', 'dept'],
    ['id / (?)', 'id', '39'],
    ['? / price', 'price'],
    ['add_months(?, id)', 'day'],
    ['? + INTERVAL 1 HOUR', 'at', '13'],
    ["date_trunc('day', ?)", 'at', '13'],
    ['CASE WHEN id = 1 THEN ? END', 'id', '95'],
    ['price + (?)', 'price', '95'],
    ['add_months(?, id) + 0', 'day', '20'],
  ].map(([form, core, depth = 40]) => [form!, `(${nest(form!, core!, Number(depth))}) IS NOT NULL`]),
])('a large expression within the limits prints briefly and runs: %s', async (_, text) => {
  const expr = simplifyPredicate(checked(text));
  for (const dialect of ['duckdb', 'spark', 'trino'] as const)
    expect(print(expr, dialect).length).toBeLessThan(100_000);
  expect((await duckdb.values(expr, 'FROM t')).values).toEqual([true]);
});

test('a LIKE pattern cannot make DuckDB backtrack without end', async () => {
  const expr = checked(`rpad(dept, 5000, 'a') LIKE '${'%a_'.repeat(30)}b'`);
  expect((await duckdb.values(expr, 'FROM t')).values).toEqual([false]);
});
