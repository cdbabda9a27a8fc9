/** Both ends are included. */
export interface VersionRange {
  readonly from: number;
  readonly to: number;
}

/** The fewest ranges that cover the same versions, in order. */
export function mergeRanges(ranges: Iterable<VersionRange>): VersionRange[] {
  const merged: { from: number; to: number }[] = [];
  for (const { from, to } of [...ranges].sort((a, b) => a.from - b.from)) {
    const last = merged.at(-1);
    if (last && from <= last.to + 1) last.to = Math.max(last.to, to);
    else merged.push({ from, to });
  }
  return merged;
}
