import type { Field, Scalar } from '#lib/expr';
import { CHANGE_TYPE } from '../change-feed/changed-files.js';
import { type Sight, withVisibleImages } from '../change-feed/visible-images.js';
import { explainMissingChange } from '../change-feed/missing-change.js';
import { filesOfRange, refuseReservedColumns } from '../change-feed/read-changes.js';
import { type Scan, type ScanFile, scanFileOf } from '../read/scan.js';
import type { DataFile } from '../snapshot/data-file.js';
import type { Snapshot } from '../snapshot/snapshot.js';

/** The rows that one Parquet file gives to a version of a table, or to its changes. `given` has the partition values. */
export interface FileSlice extends ScanFile {
  /** Milliseconds since 1970: when the file was added, or the change committed. */
  readonly time: number;
  /** The log's statistics, which cover the whole file. */
  readonly stats?: string | undefined;
  readonly change?: SliceChange | undefined;
}

interface SliceChange {
  /** A `feed` file is served with the type of each row's change. */
  readonly type: 'insert' | 'delete' | 'feed';
  readonly version: number;
  /** The type of all rows of a `feed` file, whatever its source stores. */
  readonly label?: 'insert' | 'delete';
}

export function sliceOf(snapshot: Snapshot, file: DataFile): FileSlice {
  return { ...scanFileOf(snapshot, file), time: file.modificationTime, stats: file.stats };
}

/** The changes from a version up to `end`. Without `useFeed`, they are only what adds and removes differ by. */
export async function changedSlices(
  end: Snapshot,
  from: number,
  useFeed: boolean,
  sight: Sight = {},
): Promise<FileSlice[]> {
  if (useFeed) refuseReservedColumns(end);
  const logged = await filesOfRange(await end.table.snapshot({ version: from }), end, useFeed);
  const { engine } = end.table.lakehouse;
  const files = logged.some(({ isChangeData }) => isChangeData)
    ? await engine.withSession(undefined, (session) => withVisibleImages(session, end, logged, sight))
    : logged;
  const width = end.partitionFields.length;
  return files.map(({ version, given, isChangeData, ...file }) => {
    const [type, , micros] = given.slice(width) as ['insert' | 'delete' | null, Scalar, bigint];
    // An engine ignores the adds and removes of a commit that has change data files.
    const change: SliceChange =
      type && !isChangeData ? { type, version } : { type: 'feed', version, ...(type && { label: type }) };
    return { ...file, given: given.slice(0, width), time: Number(micros / 1000n), change };
  });
}

/** The columns that a slice has besides the table's. */
export const extraFieldsOf = ({ change }: FileSlice): Field[] =>
  change?.type === 'feed' ? [CHANGE_TYPE] : [];

export function scanOf(snapshot: Snapshot, slice?: FileSlice): Scan {
  return {
    snapshot,
    fields: [...snapshot.fields, ...(slice ? extraFieldsOf(slice) : [])],
    given: snapshot.partitionFields,
    files: () => (slice ? [slice] : []),
    explainMissing: (url) =>
      slice?.change
        ? explainMissingChange(snapshot, [{ ...slice, version: slice.change.version }], url)
        : snapshot.table.explainMissingFile(snapshot, url),
  };
}
