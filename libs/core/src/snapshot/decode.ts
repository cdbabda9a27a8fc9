import { readParquetCheckpoint } from '../checkpoint/parquet-checkpoint.js';
import { parseActions } from '../log/action-json.js';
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
    if (isParquet) readParquetCheckpoint(bytes, url, tableUrl, collector);
    else for (const action of parseActions(bytes, url)) collector.take(action);
  }
  return collector.finish();
}
