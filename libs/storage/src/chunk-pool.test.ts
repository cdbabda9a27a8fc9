import { expect, test } from 'vitest';
import { returnChunk, takeChunk } from './chunk-pool.js';

test('a buffer is lent again only after its own chunk has come back, and to one taker', () => {
  const chunk = takeChunk(100_000);
  returnChunk(chunk.subarray(0, 10));
  expect(takeChunk(100_000).buffer === chunk.buffer).toBe(false);
  returnChunk(chunk);
  returnChunk(chunk);
  const next = [takeChunk(70_000), takeChunk(70_000)];
  expect(next.map(({ buffer, length }) => [buffer === chunk.buffer, length])).toEqual([
    [true, 70_000],
    [false, 70_000],
  ]);
});
