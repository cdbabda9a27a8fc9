import { WeirError } from '#lib/errors';
import { type Field, Types } from '#lib/expr';
import type { DeltaTable } from '../delta-table.js';
import { indexOfColumn } from '../engine/layer.js';
import type { Query } from '../read/query.js';
import { readScan } from '../read/read-rows.js';
import type { Scan } from '../read/scan.js';
import type { Rows } from '../rows/rows.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { CHANGE_TYPE, type ChangedFile, changedFiles, removesRows } from './changed-files.js';
import { assertFeedOn, assertSchemaFits, assertTimed } from './feed-rules.js';
import { withVisibleImages } from './visible-images.js';
import { explainMissingChange } from './missing-change.js';

export const CHANGE_FIELDS: readonly Field[] = [
  CHANGE_TYPE,
  { name: '_commit_version', type: Types.long, nullable: false },
  { name: '_commit_timestamp', type: Types.timestamp, nullable: false },
];

export interface ChangeRange {
  readonly from: number;
  /** Included. Default: the latest version. */
  readonly to?: number | undefined;
}

export interface ChangeFeed {
  /** The table at the end of the range. All changes are given in its schema. */
  readonly snapshot: Snapshot;
  /** The table's, then `_change_type`, `_commit_version` and `_commit_timestamp`. */
  readonly fields: readonly Field[];
  read(query?: Query): Rows;
}

export async function readChanges(table: DeltaTable, { from, to }: ChangeRange): Promise<ChangeFeed> {
  if (!Number.isSafeInteger(from) || from < 0) {
    throw new WeirError('INVALID_ARGUMENT', 'The first version must be a whole number that is not negative');
  }
  if (to !== undefined && to < from) {
    throw new WeirError('INVALID_ARGUMENT', `The changes cannot start at version ${from} and end at ${to}`);
  }
  const snapshot = await table.snapshot(to === undefined ? undefined : { version: to });
  const files = await filesOfRange(await table.snapshot({ version: from }), snapshot);
  refuseReservedColumns(snapshot);
  const scan: Scan = {
    snapshot,
    fields: [...snapshot.fields, ...CHANGE_FIELDS],
    given: [...snapshot.partitionFields, ...CHANGE_FIELDS],
    storedToo: CHANGE_TYPE,
    files: () => files,
    filesUnder: (session, query) => withVisibleImages(session, snapshot, files, query),
    explainMissing: (url) => explainMissingChange(snapshot, files, url),
  };
  return { snapshot, fields: scan.fields, read: (query = {}) => readScan(scan, query) };
}

export function refuseReservedColumns(snapshot: Snapshot): void {
  const clash = CHANGE_FIELDS.find(({ name }) => indexOfColumn(snapshot.fields, name) >= 0);
  if (clash) {
    throw new WeirError(
      'NOT_SUPPORTED',
      `The table has a column ${clash.name}, which the change feed reserves`,
    );
  }
}

/** Without `useFeed`, change files are passed over and the feed need not be on. */
export async function filesOfRange(start: Snapshot, end: Snapshot, useFeed = true): Promise<ChangedFile[]> {
  const { table } = end;
  if (useFeed) assertFeedOn(start.metadata, start.version);
  assertSchemaFits(start.metadata, start.version, end);
  const files: ChangedFile[] = [];
  for await (const whole of table.commits(start.version, end.version)) {
    const commit = useFeed ? whole : { ...whole, actions: whole.actions.filter(({ cdc }) => !cdc) };
    const { version, actions } = commit;
    if (useFeed) assertTimed(commit, end);
    const before = (): Promise<Snapshot> => table.snapshot({ version: version - 1 });
    const metadata = actions.findLast((action) => action.metaData)?.metaData;
    if (metadata) {
      if (useFeed) assertFeedOn(metadata, version);
      assertSchemaFits(metadata, version, end);
      // The rows that the first commit removes were written under the schema before it.
      if (version === start.version && version > 0 && removesRows(commit)) {
        assertSchemaFits((await before()).metadata, version - 1, end);
      }
    }
    for (const file of await changedFiles(end, commit, before)) files.push(file);
  }
  return files;
}
