import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { BitmapError, wordsOf } from './bitmap.js';
import { inlineBitmap } from './stored-vector.js';
import { bitmapOf, inlineVector } from './vectors.fixture.js';

function rowsOf(bitmap: Buffer, cardinality: number) {
  const rows: number[] = [];
  for (const [index, bits] of wordsOf(bitmap, cardinality)) {
    for (let bit = 0n; bit < 64n; bit++) if ((bits >> bit) & 1n) rows.push(Number(index * 64n + bit));
  }
  return rows;
}

describe('a deletion vector bitmap', () => {
  it("reads the protocol's inline example", () => {
    const pathOrInlineDv = 'wi5b=000010000siXQKl0rr91000f55c8Xg0@@D72lkbi5=-{L';
    const bitmap = inlineBitmap({ storageType: 'i', pathOrInlineDv, sizeInBytes: 40, cardinality: 6 });
    expect(rowsOf(bitmap, 6)).toEqual([3, 4, 7, 11, 18, 29]);
  });

  it('reads Z85 whose last group is marked as short', () => {
    const inline = (pathOrInlineDv: string) =>
      inlineBitmap({ storageType: 'i', pathOrInlineDv, sizeInBytes: 34, cardinality: 1 });
    const head = inlineVector([3]).pathOrInlineDv.slice(0, -5);
    expect(rowsOf(inline(`${head}##093`), 1)).toEqual([3]);
    expect(() => inline(`${head}#093`)).toThrow('not Z85');
  });

  it('reads arrays, bitsets and runs, also beyond 32 bits', () => {
    const stretch = fc.record({
      start: fc.oneof(
        fc.nat(400_000),
        fc.maxSafeNat().map((n) => n % 2 ** 34),
      ),
      count: fc.constantFrom(1, 64, 4096, 4097, 9000),
      step: fc.constantFrom(1, 3),
    });
    const property = fc.property(fc.array(stretch, { maxLength: 6 }), fc.boolean(), (stretches, withRuns) => {
      const all = stretches.flatMap(({ start, count, step }) =>
        Array.from({ length: count }, (_, i) => start + i * step),
      );
      const rows = [...new Set(all)].sort((a, b) => a - b);
      return rowsOf(bitmapOf(rows, withRuns), rows.length).join() === rows.join();
    });
    fc.assert(property, { seed: 1, numRuns: 40 });
  });

  it('refuses a bitmap that is cut anywhere, or that the log counts differently', () => {
    const bitmap = bitmapOf([1, 2, 3, 70_000], true);
    for (let length = 0; length < bitmap.length; length++) {
      expect(() => rowsOf(bitmap.subarray(0, length), 4)).toThrow(BitmapError);
    }
    expect(() => rowsOf(bitmap, 3)).toThrow(/more than the 3 rows/);
    expect(() => rowsOf(bitmap, 5)).toThrow(/4 rows where the log says 5/);
  });
});
