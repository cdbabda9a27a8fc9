import type { FileMetaData } from 'hyparquet';
import type { Field } from '#lib/expr';
import { SMALL_FILE_BYTES } from '../read/footer.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { clusteringLeavesOf } from '../write/definition/clustering.js';
import { type Leaf, leavesOf } from '../write/definition/leaves.js';
import { hasBounds } from '../write/files/bounds.js';
import type { FileSlice } from './file-slice.js';
import { loggedAt, parseLogged } from './logged-statistics.js';

const SMALL_TABLE_FILES = 32;
const MOST_COLUMNS_OF_SMALL_TABLE = 32;
const MOST_COLUMNS = 6;
const SAMPLED_FILES = 16;
/** A column counts as clustered where this share of all pairs of files have ranges that do not meet. */
const LEAST_DISJOINT_SHARE = 0.25;
/** Of a file's bytes, for the columns beyond the declared ones and the best of the others. */
const MOST_BYTES_SHARE = 0.025;
const TEMPORAL = new Set(['date', 'timestamp', 'timestamp_ntz']);

/**
 * The columns, among `fields`, whose visible minimum and maximum are worth reading so that engines can skip files.
 * `slices` are oldest first. The choice rests on logged ranges, which cover hidden rows too, so it is made on a
 * sample that changes only when the number of files doubles: appending files cannot probe for a hidden bound.
 */
export async function skippingColumns(
  snapshot: Snapshot,
  fields: readonly Field[],
  slices: readonly FileSlice[],
  footerOf: (slice: FileSlice) => Promise<FileMetaData>,
): Promise<Leaf[]> {
  const leaves = leavesOf(fields).filter(({ type }) => hasBounds(type));
  if (slices.length <= SMALL_TABLE_FILES && slices.every(isSmall))
    return leaves.slice(0, MOST_COLUMNS_OF_SMALL_TABLE);

  const clustering = new Set(clusteringLeavesOf(snapshot).map(keyOf));
  const sample = sampleOf(slices);
  const logs = sample.map(({ stats }) => parseLogged(stats));
  const clustered = leaves
    .filter((leaf) => !clustering.has(keyOf(leaf)))
    .filter((leaf) => disjointShare(leaf, logs) >= LEAST_DISJOINT_SHARE);
  const shares =
    clustered.length > 1 && !isSmall(sample[0]!) ? byteShares(await footerOf(sample[0]!)) : undefined;
  const shareOf = (leaf: Leaf): number => shares?.get(keyOf(leaf)) ?? 0;
  const isTemporal = ({ type }: Leaf): number => Number(TEMPORAL.has(type.kind));
  clustered.sort((a, b) => isTemporal(b) - isTemporal(a) || shareOf(a) - shareOf(b));

  const chosen = new Set([...clustering, ...clustered.slice(0, 1).map(keyOf)]);
  let spent = 0;
  for (const leaf of clustered.slice(1)) {
    if (chosen.size === clustering.size + MOST_COLUMNS) break;
    if (spent + shareOf(leaf) > MOST_BYTES_SHARE) continue;
    spent += shareOf(leaf);
    chosen.add(keyOf(leaf));
  }
  return leaves.filter((leaf) => chosen.has(keyOf(leaf)));
}

const keyOf = ({ physicalPath }: Pick<Leaf, 'physicalPath'>): string => JSON.stringify(physicalPath);
const isSmall = ({ logged }: FileSlice): boolean => (logged?.size ?? Infinity) <= SMALL_FILE_BYTES;

function sampleOf(slices: readonly FileSlice[]): FileSlice[] {
  const oldest = 2 ** Math.floor(Math.log2(slices.length));
  const length = Math.min(oldest, SAMPLED_FILES);
  return Array.from({ length }, (_, index) => slices[(index * oldest) / length]!);
}

function disjointShare({ physicalPath }: Leaf, logs: readonly unknown[]): number {
  const ranges = logs.flatMap((logged) => {
    const [min, max] = ['minValues', 'maxValues'].map((side) => loggedAt(logged, [side, ...physicalPath]));
    if (typeof min !== 'string' || typeof max !== 'string') return [];
    return { min: JSON.parse(min) as string | number, max: JSON.parse(max) as string | number };
  });
  const disjoint = ranges.flatMap((a) => ranges.filter((b) => a.max < b.min)).length;
  return disjoint / Math.max(1, (ranges.length * (ranges.length - 1)) / 2);
}

function byteShares({ row_groups: [first] }: FileMetaData): Map<string, number> {
  const chunks = first?.columns.flatMap(({ meta_data: chunk }) => chunk ?? []) ?? [];
  const total = chunks.reduce((sum, chunk) => sum + Number(chunk.total_compressed_size), 0);
  return new Map(
    chunks.map((chunk) => [
      keyOf({ physicalPath: chunk.path_in_schema }),
      Number(chunk.total_compressed_size) / Math.max(1, total),
    ]),
  );
}
