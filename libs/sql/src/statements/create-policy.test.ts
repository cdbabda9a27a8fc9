import { expect, test } from 'vitest';
import { printTagPredicate, tagPredicateOf } from '#lib/expr';
import { parseExpression, parseStatements } from '../index.js';

const parse = (sql: string) => parseStatements(sql)[0];
const onTable = (text: string) => tagPredicateOf(parseExpression(text), 'table');
const FILTER = 'CREATE POLICY p ON SCHEMA s ROW FILTER f TO a FOR TABLES';
const MASK = 'CREATE POLICY p ON SCHEMA s COLUMN MASK f TO a FOR TABLES';

test.each([
  ['ALTER TABLE t SET ROW FILTER s.f ON ()', { kind: 'setRowFilter', call: { name: ['s', 'f'], args: [] } }],
  [
    "ALTER TABLE t SET ROW FILTER f ON (`a b`, -1, 'x', NULL)",
    { call: { args: ['`a b`', '-1', "'x'", 'NULL'] } },
  ],
  [
    'ALTER TABLE t ALTER c SET MASK f USING COLUMNS (d)',
    { kind: 'setMask', column: ['c'], call: { args: ['masked_column()', 'd'] } },
  ],
  [
    "CREATE TABLE t (a INT MASK f NOT NULL, mask INT COMMENT 'x' MASK g) USING DELTA WITH ROW FILTER h ON (a)",
    { masks: [{ column: ['a'] }, { column: ['mask'] }], rowFilter: { name: ['h'] } },
  ],
  [
    'ALTER TABLE t ADD COLUMNS (a INT MASK f FIRST, b INT AFTER a MASK g)',
    { changes: [{ mask: { name: ['f'] }, position: 'first' }, { mask: { name: ['g'] } }] },
  ],
  [
    `${MASK} WHEN TRUE MATCH COLUMNS hasTag('A') AND hasTagValue('b', 'C') m ON COLUMN M`,
    {
      withTags: [
        { key: 'a', value: null },
        { key: 'b', value: 'C' },
      ],
    },
  ],
  [
    `${MASK} WHEN has_tag('t') MATCH COLUMNS NOT has_tag('a') AS m, has_tag('r') r ON COLUMN m USING COLUMNS (r, 4)`,
    {
      when: onTable("has_tag('t') AND has_column(has_tag('r'))"),
      matchColumns: { op: 'lacks', key: 'a' },
      call: { args: ['masked_column()', "column_matching(has_tag('r'))", '4'] },
    },
  ],
  [`${FILTER} MATCH COLUMNS has_tag('r') USING COLUMNS (1)`, { when: onTable("has_column(has_tag('r'))") }],
  ['DESC POLICY p ON CATALOG c', { kind: 'describePolicy', name: 'p' }],
  ['DESCRIBE policy', { kind: 'describe' }],
])('%s', (sql, expected) => {
  expect(parse(sql)).toMatchObject(expected);
});

test.each([
  [`${FILTER} WHEN is_member('g')`, 'use TO and EXCEPT'],
  [`${FILTER} WHEN has_tag('a', 'b')`, "has_tag_value('key', 'value')"],
  [`${FILTER} WHEN NOT has_column(has_tag('a'))`, 'cannot stand under NOT'],
  [`${FILTER} USING COLUMNS (region)`, 'SET ROW FILTER'],
  [`${MASK} MATCH COLUMNS has_tag('a') AS ssn ON COLUMN snn`, 'not an alias'],
  [`${MASK} MATCH COLUMNS has_tag('a') m, has_tag('b') m ON COLUMN m`, 'given twice'],
  ['CREATE POLICY p ON CATALOG c TO a GRANT SELECT FOR TABLES', 'Use GRANT or DENY'],
  ['ALTER TABLE t SET ROW FILTER f ON (lower(a))', 'CREATE ROW FILTER'],
  ['CREATE TABLE t (a STRUCT<b: INT MASK f>)', 'but found "MASK"'],
])('%s is refused', (sql, message) => {
  expect(() => parse(sql)).toThrow(message);
});

test('NOT moves down to the tests, and the printed text means the same', () => {
  const predicate = onTable("NOT (has_tag('a') AND NOT (has_tag_value('b', 'it\\'s') AND has_tag('c')))");
  const text = printTagPredicate(predicate);
  expect(text).toBe("NOT has_tag('a') OR (has_tag_value('b', 'it\\'s') AND has_tag('c'))");
  expect(onTable(text)).toEqual(predicate);
});
