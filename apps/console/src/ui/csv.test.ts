import { expect, test } from 'vitest';
import { csvLine } from './csv.js';

test.each(['=1+1', '+1', '-1', '@SUM(A1)', '\t=1', '\r=1', '  =1', '＝1'])('%j stays text', (cell) => {
  expect(csvLine([cell])).toBe(`"'${cell}"\r\n`);
});

test('quotes, commas and line breaks cannot start another cell', () => {
  expect(csvLine(['a",=1', null, 'b\n=2', 'c-d'])).toBe('"a"",=1",,"b\n=2","c-d"\r\n');
});
