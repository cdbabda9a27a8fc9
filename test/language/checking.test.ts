import { expect, test } from 'vitest';
import {
  assignTo,
  checkPredicate,
  column,
  columnsOf,
  constantOf,
  describe,
  digest,
  formatScalar,
  inSet,
  simplify,
  simplifyPredicate,
  subqueriesOf,
  toJson,
  Types,
} from '#lib/expr';
import { parseExpression } from '#lib/sql';
import { ANA, bound, checked, fieldsOf, refusalOf, SCOPE } from './compile.fixture.js';

test.each([
  ["T.Dept = current_user_attribute('dept')", "dept = 'CARDIO'"],
  ["c.s.vitals.home.CITY <> 'x'", "home.city <> 'x'"],
  ["id = current_user_attribute('id')", 'id = 7'],
  ["id = current_user_attribute('half')", 'FALSE'],
  ["price = current_user_attribute('price')", 'FALSE'],
  ["price = current_user_attribute('id')", 'price = 7.00'],
  ["price > '1.005'", 'price > 1.00'],
  ["dept = current_user_attribute('quote')", String.raw`dept = 'x\' OR \'1\'=\'1'`],
  ["NOT dept = current_user_attribute('unset')", 'FALSE'],
  ['5 < big AND id < 1.5 AND single = 0.5', 'big > 5 AND id <= 1 AND single = 0.5'],
  [
    "day >= '2024-01-01' AND at < DATE '2024-01-02'",
    "day >= DATE '2024-01-01' AND at < TIMESTAMP '2024-01-02 00:00:00'",
  ],
  ['day >= now() - INTERVAL 30 DAYS', "day > DATE '2024-03-01'"],
  ["is_member('doctors') OR id = 1", 'TRUE'],
  ["is_member('admins') OR id = 1 OR (id = 1 OR id = 2)", 'id = 1 OR id = 2'],
  ['is_member(dept)', "lower(dept) IN ('cardio', 'doctors')"],
  ["array_contains(split(current_user_attribute('depts'), ','), dept)", "dept IN ('CARDIO', 'ONCO')"],
  ["dept LIKE current_user() || '%'", "dept LIKE 'ana%'"],
  ["CASE WHEN is_member('admins') THEN TRUE WHEN flag THEN TRUE ELSE id = 1 END", 'flag OR id = 1'],
  ['NOT (id < 1 OR dept IS NULL OR id IN (4, 5))', 'id >= 1 AND dept IS NOT NULL AND id NOT IN (4, 5)'],
  ['id NOT IN (1, NULL)', 'FALSE'],
  ['(id + 1) * 2 - (id - 1) = 0 AND (flag OR NULL)', '(id + 1) * 2 - (id - 1) = 0 AND flag'],
  [
    'current_user() IN (SELECT DISTINCT doctor FROM c.sec.map m WHERE dept = t.dept AND active AND id = m.ward)',
    "'ana' IN (SELECT map.doctor FROM c.sec.map WHERE map.active AND map.dept = dept AND map.ward = CAST(id AS BIGINT))",
  ],
  [
    'EXISTS (SELECT * FROM map WHERE doctor = current_user())',
    "EXISTS (SELECT 1 FROM map WHERE map.doctor = 'ana')",
  ],
])('the filter %s compiles to %s', (text, compiled) => {
  expect(describe(simplifyPredicate(bound(text)))).toBe(compiled);
});

test.each([
  [
    'id = 1 AND\n  depd = 1',
    'UNKNOWN_COLUMN: There is no column depd (line 2, column 3). Did you mean dept?',
  ],
  ['home.cty IS NULL', 'Did you mean city?'],
  ['x.dept IS NULL', 'Did you mean dept or t.dept?'],
  ["lowr(dept) = 'a'", 'UNKNOWN_FUNCTION: There is no function lowr (line 1, column 1). Did you mean lower?'],
  ['constructor(1)', 'UNKNOWN_FUNCTION'],
  ['digits_within(dept, 1)', 'UNKNOWN_FUNCTION'],
  ['lower(dept, 1)', 'lower takes 1 argument, not 2'],
  ['id + 1', 'TYPE_MISMATCH: A condition must be BOOLEAN, not INT'],
  ["id = 'seven'", "TYPE_MISMATCH: 'seven' is not a valid INT (line 1, column 4)"],
  ["day > '2024-13-01'", "is not a valid DATE (line 1, column 5). Write a date as '2024-01-31'."],
  ['day = 5', 'cannot mix DATE and INT'],
  ['home = home', 'cannot compare values of type STRUCT<city: STRING, zip: INT>'],
  ['day - day > 3', 'datediff'],
  ['CAST(codes AS STRING) IS NULL', 'ARRAY<INT> cannot be cast to STRING'],
  ['INTERVAL 1 DAY IS NULL', 'An INTERVAL can only be added'],
  ['dept LIKE dept', 'cannot depend on a column'],
  [String.raw`dept LIKE r'a\b'`, 'escape character of LIKE'],
  ["dept RLIKE '(?=a)'", 'regular expression cannot be read'],
  ["dept RLIKE 'a++'", 'regular expression is not valid'],
  ["dept RLIKE '(a{100}){100}'", 'LIMIT_EXCEEDED'],
  ['current_user_attribute(dept) IS NULL', 'must be a constant string'],
  ["column_tagged('k') = 1", 'allowed only in a policy'],
  ['EXISTS (SELECT 1 FROM map WHERE ward > id)', 'only in an equality'],
  ['EXISTS (SELECT 1 FROM map WHERE ward = id OR active)', 'only in an equality'],
  ['EXISTS (SELECT 1 FROM map WHERE ward + id = 1)', 'only in an equality'],
  ['EXISTS (SELECT 1 FROM map WHERE flag)', 'only in an equality'],
  ['id IN (SELECT id FROM map)', 'can select only columns of its mapping table'],
  ['EXISTS (SELECT 1 FROM map WHERE doctr = 1)', 'Did you mean doctor?'],
  ['EXISTS (SELECT 1 FROM map WHERE EXISTS (SELECT 1 FROM map))', 'cannot hold another'],
  ['EXISTS (SELECT 1 FROM a) OR EXISTS (SELECT 1 FROM b)', 'only one mapping table'],
])('the filter %s is refused', (text, message) => {
  expect(refusalOf(() => checkPredicate(parseExpression(text), SCOPE))).toContain(message);
});

test('a scope decides what names mean', () => {
  const fields = fieldsOf('t STRUCT<a: INT>, a INT, b INT, current_user STRING');
  const renamed = column(['renamed'], Types.integer);
  const scope = {
    fields,
    qualifiers: [['t']],
    resolveColumn: (parts: readonly string[]) => (parts.join() === 'old' ? renamed : undefined),
    columnTagged: () => renamed,
  };
  expect(columnsOf(checked("t.a + t.b + t.old + column_tagged('k')", scope))).toEqual([
    ['t', 'a'],
    ['b'],
    ['renamed'],
  ]);
  expect(describe(checked('current_user = `current_user`', scope))).toBe('current_user() = `current_user`');
  expect(refusalOf(() => checked('EXISTS (SELECT 1 FROM map)', scope))).toContain(
    'A subquery is not allowed here',
  );
});

test('the columns of a mapping table are not columns of the governed table', () => {
  const text = 'dept IN (SELECT doctor FROM c.map WHERE ward = big AND active)';
  expect(columnsOf(checked(text))).toEqual([['big'], ['dept']]);
  expect(subqueriesOf(parseExpression(text)).map(({ table }) => table)).toEqual([['c', 'map']]);
});

test.each([
  ["'1900-01-01'", 'DATE', "DATE '1900-01-01'"],
  ['0', 'DECIMAL(10,2)', '0.00'],
  ['0.1', 'FLOAT', '0.1'],
  ['big', 'INT', 'CAST(big AS INT)'],
  ['NULL', 'ARRAY<INT>', 'NULL'],
  ['300', 'TINYINT', undefined],
  ['1.5', 'INT', undefined],
  ["'x'", 'INT', undefined],
  ['dept', 'INT', undefined],
  ['id', 'STRING', undefined],
])('%s assigned to %s is %s', (text, type, expected) => {
  const assigned = assignTo(checked(text), fieldsOf(`c ${type}`)[0]!.type);
  expect(assigned && describe(assigned)).toBe(expected);
});

test('constantOf gives a time or says why not', () => {
  const time = (text: string) =>
    formatScalar(Types.timestamp, constantOf(parseExpression(text), Types.timestamp, ANA.now));
  expect(time("'2024-05-01T12:00:00.5Z'")).toBe('2024-05-01 12:00:00.5');
  expect(time('current_date() - 1')).toBe('2024-03-30 00:00:00');
  expect(refusalOf(() => time("'yesterday'"))).toContain('not a valid TIMESTAMP');
  expect(refusalOf(() => time('5'))).toContain('A TIMESTAMP is needed here, not INT');
  expect(refusalOf(() => time('NULL'))).toContain('not NULL');
  expect(refusalOf(() => time('current_user()'))).toContain('A constant is needed');
});

test('the JSON form keeps every digit', () => {
  expect(toJson(checked('big = 9007199254740993'))).toEqual({
    kind: 'compare',
    type: 'BOOLEAN',
    operator: '=',
    left: { kind: 'column', type: 'BIGINT', path: ['big'] },
    right: { kind: 'literal', type: 'BIGINT', value: '9007199254740993' },
  });
});

test('digests differ exactly where structure does', () => {
  const set = (...values: string[]) =>
    inSet(
      [checked('dept')],
      values.map((value) => [value]),
    );
  expect(digest(checked('ID=1'))).toBe(digest(checked('(t.id = 1)')));
  expect(digest(set('a', 'b'))).toBe(digest(set('a', 'b')));
  const different = [
    set('a', 'b'),
    set('ab'),
    set('1:a1:b'),
    set(''),
    set(),
    checked('id = 1'),
    checked('id <=> 1'),
    checked('big = 1'),
  ];
  expect(new Set(different.map(digest)).size).toBe(different.length);
});

test('a constant operand narrows a set, and a long set is described briefly', () => {
  const rows = Array.from({ length: 1000 }, (_, i) => [i % 2 === 0 ? 'ana' : 'bo', BigInt(i)]);
  expect(describe(simplify(inSet([bound('current_user()'), checked('id')], rows)))).toMatch(
    /^id IN \(0, 2, .*, 38, … 480 more\)$/,
  );
});
