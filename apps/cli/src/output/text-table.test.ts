import { expect, test } from 'vitest';
import { TextTable } from './text-table.js';

function render(rows: string[][]): string {
  const table = new TextTable([
    { name: 'name', alignRight: false },
    { name: 'n', alignRight: true },
  ]);
  return rows.map((row) => table.add(row)).join('') + table.end();
}

test('aligns by the width on the screen', () => {
  expect(
    render([
      ['東京都', '1'],
      ['ab', '100'],
    ]).split('\n'),
  ).toEqual(['name   |   n', '-------+----', '東京都 |   1', 'ab     | 100', '(2 rows)', '']);
});

test('a value cannot command the terminal or forge a row', () => {
  expect(render([['\u001b[2J\u009b\u202ea\r\nb', '1']])).toContain(
    '\\u001b[2J\\u009b\\u202ea\\r\\nb | 1\n(1 row)',
  );
});

test('rows after the sample are printed whole', () => {
  const text = render([...Array.from({ length: 1000 }, () => ['a', '1']), ['a long name', '12345']]);
  expect(text.split('\n')).toHaveLength(1005);
  expect(text).toContain('a long name | 12345\n(1001 rows)');
});
