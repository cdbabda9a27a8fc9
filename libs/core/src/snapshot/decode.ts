import { readParquetCheckpoint } from '../checkpoint/parquet-checkpoint.js';
import { parseActions } from '../log/action-json.js';
import { reconciled } from '../log/compaction.js';
import { ChangeCollector, type LogChanges } from './log-changes.js';

export interface DecodeJob {
  readonly tableUrl: string;
  /** Commits in their order, or one file of a checkpoint. */
  readonly files: readonly {
    readonly url: string;
    readonly bytes: Uint8Array;
    readonly isParquet: boolean;
  }[];
}

export function decode({ tableUrl, files }: DecodeJob): LogChanges {
  const collector = new ChangeCollector(tableUrl);
  for (const { url, bytes, isParquet } of files) {
    collector.changes.inCommitTimestamp = undefined;
    if (isParquet) {
      readParquetCheckpoint(bytes, url, tableUrl, collector);
      continue;
    }
    const actions = parseActions(bytes, url);
    const isCompaction = url.endsWith('.compacted.json');
    for (const action of isCompaction ? reconciled(actions, url, tableUrl) : actions) collector.take(action);
  }
  return collector.finish();
}
