import { expect, test } from 'vitest';
import { spansOf } from './spans.js';

const NEWEST_FIRST = [null, '2024-03-01', '2024-01-31', '2024-01-02', '2024-01-01'].map(
  (keptUntil, index) => ({
    version: String(4 - index),
    timestamp: '2023-12-01',
    readable: index < 4,
    keptUntil,
  }),
);

test.each([
  [false, ['gone 0-0', 'due 1-2', 'kept 3-3', 'latest 4-4']],
  [true, ['gone 0-0', 'kept 1-3', 'latest 4-4']],
])('versions are grouped by their fate, with a hold: %s', (isHeld, expected) => {
  const spans = spansOf(NEWEST_FIRST, new Date('2024-02-01'), isHeld);
  expect(spans.map(({ fate, first, last }) => `${fate} ${first.version}-${last.version}`)).toEqual(expected);
});
