import { WeirError } from '#lib/errors';
import { gaps } from '../health/log-checks.js';
import type { DeltaLog } from '../log/delta-log.js';
import type { LogListing } from '../log/log-files.js';
import { inCommitTimestampsFrom, Timeline } from '../log/timeline.js';
import { assertMayDeleteFiles } from '../protocol/features.js';
import type { Snapshot } from '../snapshot/snapshot.js';

export interface SoundLog {
  readonly log: DeltaLog;
  readonly listing: LogListing;
  readonly timeline: Timeline;
}

/**
 * Names the version below which a clean-up is under way. A batch of deletes that fails halfway leaves gaps,
 * and this tells them from damage.
 */
export const cleanupMarkerOf = (log: DeltaLog): string => `${log.url}/_weir_cleanup`;

/** The log, provided that Weir can tell from it which files are needed. */
export async function soundLogOf(snapshot: Snapshot): Promise<SoundLog> {
  assertMayDeleteFiles(snapshot.protocol);
  const log = await snapshot.table.log();
  let listing = await log.list(0, snapshot.version);
  if ([...gaps(listing)].length > 0) {
    const version = (await log.readOptionalJson(cleanupMarkerOf(log)))?.['version'];
    if (listing.checkpoints.some((checkpoint) => checkpoint.version === version))
      listing = await log.list(Number(version), snapshot.version);
  }
  for (const { message, remedy } of gaps(listing))
    throw new WeirError('TABLE_DAMAGED', `Nothing is deleted: ${message.slice(0, -1)}`, {
      suggestion: remedy,
      public: true,
    });
  if (listing.latestVersion !== snapshot.version)
    throw new WeirError('COMMIT_CONFLICT', `The log no longer holds version ${snapshot.version}`);
  return { log, listing, timeline: new Timeline(log, listing, async () => inCommitTimestampsFrom(snapshot)) };
}
