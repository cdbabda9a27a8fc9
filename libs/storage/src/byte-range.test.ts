import { expect, test } from 'vitest';
import { mergeRanges, subtractRanges } from './byte-range.js';

const WIDTH = 7;
/** One range for each bit that is set, in descending order. */
const rangesOf = (bits: number) =>
  Array.from({ length: WIDTH }, (_, at) => ({ start: at, end: at + ((bits >> at) & 1) })).reverse();

test('subtracts every set of a few bytes from every other', () => {
  const sets = Array.from({ length: 2 ** WIDTH }, (_, bits) => mergeRanges(rangesOf(bits)));
  for (const [a, ranges] of sets.entries()) {
    expect(sets.map((others) => subtractRanges(ranges, others))).toEqual(sets.map((_, b) => sets[a & ~b]));
  }
});

test('joins ranges across a gap of the given size, and no larger', () => {
  expect(mergeRanges(rangesOf(0b1001011), 1)).toEqual([
    { start: 0, end: 4 },
    { start: 6, end: 7 },
  ]);
});
