import { expect, test } from 'vitest';
import { type DataType, type Field, Types } from '#lib/expr';
import { loggedStatistics } from './logged-statistics.js';

const field = (name: string, type: DataType, metadata = {}): Field => ({
  name,
  type,
  nullable: true,
  metadata,
});
const mapped = (name: string, type: DataType, physicalName: string): Field => ({
  ...field(name, type),
  physicalName,
});

test('only the named columns go out, renamed, with every digit and escape', () => {
  const fields = [
    mapped('big', Types.long, 'c1'),
    mapped('a"b', { kind: 'struct', fields: [mapped('text', Types.string, 'c3')] }, 'c2'),
    field('widened', Types.double, { 'delta.typeChanges': [] }),
  ];
  const text = String.raw`"x\": 1, \\"`;
  const stats = `{"numRecords": 2, "extra": "secret", "minValues": {"c1": 9007199254740993, "masked": "secret",
    "c2": {"c3" : ${text}, "dropped": "secret"}, "widened": 0.1}, "nullCount": {"c1": 0, "masked": 1}}`;
  expect(loggedStatistics(stats, fields, 2)).toBe(
    String.raw`{"numRecords":2,"minValues":{"big":9007199254740993,"a\"b":{"text":${text}}},"nullCount":{"big":0}}`,
  );
});

test.each([
  undefined,
  'null',
  '{"numRecords":2,"minValues":{"id":NaN}}',
  '{"numRecords":3,"minValues":{"id":1}}',
  '{"numRecords":2,"minValues":{"id":1},"tightBounds":false}',
  '{"numRecords":2,"minValues":{"id":{"inner":"secret"}}}',
])('of %s only the number of rows is served', (stats) => {
  expect(loggedStatistics(stats, [field('id', Types.long)], 2)).toBe('{"numRecords":2}');
});
