import type { Scalar } from '#lib/expr';
import type { NumberBounds } from './number-bounds.js';

/**
 * Where each file's bounds fall among a test's sorted constants: 2i + 1 is constant i, and 2i is anything
 * between it and the one before. From here on, numbers and strings are treated alike.
 */
export interface Ranks {
  readonly low: Int32Array;
  readonly high: Int32Array;
}

/** Sorted, distinct and without NaN. */
export function numberPoints(values: readonly Scalar[]): Float64Array {
  // Adding 0 turns -0 into 0.
  const sorted = new Float64Array(values.map((value) => Number(value) + 0)).sort();
  return sorted.filter((value, index) => !Number.isNaN(value) && value !== sorted[index - 1]);
}

export function numberRanks({ low, high }: NumberBounds, points: Float64Array): Ranks {
  return { low: ranksOf(low, points), high: ranksOf(high, points) };
}

function ranksOf(values: Float64Array, points: Float64Array): Int32Array {
  const ranks = new Int32Array(values.length);
  for (let row = 0; row < values.length; row++) {
    const value = values[row]!;
    let first = 0;
    for (let end = points.length; first < end;) {
      const middle = (first + end) >>> 1;
      if (points[middle]! < value) first = middle + 1;
      else end = middle;
    }
    ranks[row] = 2 * first + (first < points.length && points[first] === value ? 1 : 0);
  }
  return ranks;
}
