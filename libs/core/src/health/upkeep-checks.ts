import type { LogListing } from '../log/log-files.js';
import { deltaProperty } from '../schema/table-schema.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import type { HealthFinding } from './report.js';

const SMALL_FILE_MEGABYTES = 16;
const LEAST_FILES_SAVED = 50;
/** Writers default to an interval of 10 or of 100. */
const LONGEST_DEFAULT_INTERVAL = 100;

/** Counts only what compaction could save: it cannot merge the files of different partitions. */
export function* smallFiles(snapshot: Snapshot): Iterable<HealthFinding> {
  const limit = SMALL_FILE_MEGABYTES * 2 ** 20;
  const bytesByPartition = new Map<string, number>();
  let small = 0;
  for (const { size, partitionValues } of snapshot.files()) {
    if (size >= limit) continue;
    const partition = JSON.stringify(Object.entries(partitionValues).sort());
    bytesByPartition.set(partition, (bytesByPartition.get(partition) ?? 0) + size);
    small++;
  }
  const needed = [...bytesByPartition.values()].reduce(
    (sum, bytes) => sum + Math.ceil((bytes + 1) / limit),
    0,
  );
  if (small - needed < Math.max(LEAST_FILES_SAVED, snapshot.numFiles / 4)) return;
  yield {
    kind: 'small-files',
    severity: 'warning',
    message: `${small} of ${snapshot.numFiles} files are small (under ${SMALL_FILE_MEGABYTES} MB), and ${needed} could hold their rows.`,
    remedy: 'Compact the table with OPTIMIZE, and write in bigger batches.',
  };
}

export function* overdueCheckpoint(snapshot: Snapshot, listing: LogListing): Iterable<HealthFinding> {
  const interval = Number(deltaProperty(snapshot.properties, 'delta.checkpointInterval'));
  const last = listing.checkpoints[0]?.version;
  const commits = snapshot.version - (last ?? 0);
  // One checkpoint that a writer skipped is normal.
  if (commits <= (interval > 0 ? 2 * interval : LONGEST_DEFAULT_INTERVAL)) return;
  yield {
    kind: 'overdue-checkpoint',
    severity: 'warning',
    message: `${commits} commits have passed ${last === undefined ? 'with no checkpoint' : `since the checkpoint of version ${last}`}.`,
    remedy: 'Write a checkpoint. Until then, every reader that opens the table reads all of those commits.',
  };
}
