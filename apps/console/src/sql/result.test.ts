import { expect, test } from 'vitest';
import { MOST_ROWS, ResultReader } from './result';

const HEAD = '{"columns":["a",",\\"rows\\":["],"types":["X","Y"],"warnings":[],"context":{},"rows":[';
const ROWS = [
  ['9223372036854775807', '"a \\"},{: \\\\"'],
  ['1.50', '{"k":[1,{"x":"]"}]}'],
  ['null', '""'],
];
const REPLY = `${HEAD}${ROWS.map(([a, b]) => `{"a":${a},"b:,":${b}}`).join(',')}],"failures":["no"]}\n`;

function read(...parts: string[]) {
  const reader = new ResultReader();
  for (const part of parts) reader.add(part);
  return reader.result();
}

test('cells keep their text, wherever the reply is split', () => {
  const expected = { rows: ROWS, failures: ['no'], isCut: false };
  expect(read(...REPLY)).toMatchObject(expected);
  for (let at = 0; at < REPLY.length; at++)
    expect(read(REPLY.slice(0, at), REPLY.slice(at))).toMatchObject(expected);
});

test('a reply that ends early is no result', () => {
  for (let at = 0; at < REPLY.trimEnd().length; at++) expect(() => read(REPLY.slice(0, at))).toThrow(/./);
});

test('a result is cut only where there is a row beyond the limit', () => {
  const rows = (count: number) => `${HEAD}${Array.from({ length: count }, () => '{"a":1}').join(',')}]}`;
  expect(read(rows(MOST_ROWS)).isCut).toBe(false);
  const cut = read(rows(MOST_ROWS + 1));
  expect([cut.isCut, cut.rows.length]).toEqual([true, MOST_ROWS]);
});
