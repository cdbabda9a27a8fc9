import { expect, test } from 'vitest';
import { Types } from '#lib/expr';
import { parameterValue, parseStatements } from './index.js';

const text = (value: string) => parameterValue({ type: 'STRING', text: value });
const int = (value: number) => parameterValue({ type: 'INT', text: String(value) });
const withoutPlaces = (tree: unknown): string =>
  JSON.stringify(tree, (key, value) =>
    key === 'position' || key === 'text' ? undefined : typeof value === 'bigint' ? `${value}n` : value,
  );

test('markers become the literals that could have been written, and only where a value stands', () => {
  const parameters = { named: new Map([['n', int(3)]]), positional: [text("' OR 1 = 1 --"), int(-2)] };
  const sql = `SELECT '?', CAST(s AS STRUCT<a:INT>) /* ? :x */ FROM t WHERE a = ? AND (b) = ?::INT LIMIT :n`;
  const written = sql.replace('a = ?', `a = ''' OR 1 = 1 --'`).replace('?::', '-2::').replace(':n', '3');
  expect(withoutPlaces(parseStatements(sql, parameters))).toBe(withoutPlaces(parseStatements(written)));
});

test.each([
  ['SELECT :missing', 'No value was given for parameter :missing'],
  ['SELECT ?, ?', 'No value was given for parameter number 2'],
  ['SELECT * FROM t LIMIT ?', 'This parameter must be a whole number'],
  ['SELECT * FROM ?', 'line 1, column 15'],
  ['CREATE ROW FILTER f ON t AS (a = ?)', 'Only queries and statements that write rows take parameters'],
  ['ALTER TABLE t ADD CONSTRAINT c CHECK (a = ?)', 'Only queries and statements that write rows'],
])('%s is refused', (sql, message) => {
  expect(() => parseStatements(sql, { named: new Map(), positional: [text('x')] })).toThrow(message);
});

test.each([
  ['-12.340', 5, 3, -12340n],
  ['1E+3', 4, 0, 1000n],
  ['1.5E-7', 8, 8, 15n],
  [`-${'9'.repeat(38)}`, 38, 0, 1n - 10n ** 38n],
])('the decimal %s keeps its digits, whatever type was declared', (digits, precision, scale, value) => {
  const type = { kind: 'decimal', precision, scale };
  expect(parameterValue({ type: 'DECIMAL(1,0)', text: digits })).toEqual({ kind: 'literal', type, value });
});

test('a value must fit its type', () => {
  expect(() => parameterValue({ type: 'INT', text: '3000000000' })).toThrow('not a valid INT');
  expect(() => parameterValue({ type: 'DECIMAL', text: '1e40' })).toThrow('at most 38 digits');
  expect(parameterValue({ type: 'INT' })).toEqual({ kind: 'literal', type: Types.void, value: null });
});
