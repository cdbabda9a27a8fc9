import type { NumberedFile } from '../rewriting/file-scan.js';

export const sizeOf = (files: readonly NumberedFile[]): number =>
  files.reduce((sum, { file }) => sum + file.size, 0);

/** Cuts a list into runs that weigh at most `most`, or hold one item. */
export function runsOf<Item>(
  items: readonly Item[],
  weightOf: (item: Item) => number,
  most: number,
): Item[][] {
  const runs: Item[][] = [];
  let weight = Infinity;
  for (const item of items) {
    weight += weightOf(item);
    if (weight > most) {
      runs.push([]);
      weight = weightOf(item);
    }
    runs.at(-1)!.push(item);
  }
  return runs;
}

/** The sets of a partition's files that each become one file. Neighbours in time stay together, as do their bounds. */
export function binsOf(files: readonly NumberedFile[], targetBytes: number): NumberedFile[][] {
  const candidates = files
    .filter(({ file }) => file.size < targetBytes || file.deletionVector)
    .sort((a, b) => a.file.modificationTime - b.file.modificationTime);
  return runsOf(candidates, ({ file }) => file.size, targetBytes).filter(
    (bin) => bin.length > 1 || bin[0]!.file.deletionVector,
  );
}
