import type { ByteRange } from './storage.js';

export const lengthOf = (ranges: readonly ByteRange[]): number =>
  ranges.reduce((sum, { start, end }) => sum + end - start, 0);

/** The ranges in order, without empty ones, and joined where they overlap or lie at most `gap` bytes apart. */
export function mergeRanges(ranges: readonly ByteRange[], gap = 0): ByteRange[] {
  const merged: { start: number; end: number }[] = [];
  for (const { start, end } of ranges
    .filter((one) => one.end > one.start)
    .sort((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (last && start <= last.end + gap) last.end = Math.max(last.end, end);
    else merged.push({ start, end });
  }
  return merged;
}

/** What `ranges` cover and `others` do not. Both must be merged. */
export function subtractRanges(ranges: readonly ByteRange[], others: readonly ByteRange[]): ByteRange[] {
  const left: ByteRange[] = [];
  let next = 0;
  for (const range of ranges) {
    let { start } = range;
    for (; next < others.length && others[next]!.start < range.end; next++) {
      const other = others[next]!;
      if (other.start > start) left.push({ start, end: other.start });
      start = Math.max(start, other.end);
      // It may cover some of the next range too.
      if (other.end > range.end) break;
    }
    if (start < range.end) left.push({ start, end: range.end });
  }
  return left;
}
