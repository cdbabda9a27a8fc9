import { WeirError } from '#lib/errors';
import { type Expr, type Field, formatName, type Scalar } from '#lib/expr';
import { displayUrl } from '#lib/storage';
import type { Session } from '../engine/session.js';
import type { DeletionVectorDescriptor, StringMap } from '../log/actions.js';
import { isInNullFolder, parsePartitionValue, partitionTextOf } from '../schema/partition-value.js';
import type { DataFile } from '../snapshot/data-file.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import type { Query } from './query.js';
import type { FoundFile } from './table-files.js';

/** What the log says of a file, for comparing with the file itself. */
export interface LoggedFile {
  readonly url: string;
  readonly partitionValues: StringMap;
  readonly size?: number | undefined;
  readonly numRecords?: number | undefined;
}

/** A Parquet file, and which of its rows count. */
export interface ScanFile {
  readonly url: string;
  /** One value for each of the scan's `given` fields. */
  readonly given: readonly Scalar[];
  readonly logged?: LoggedFile | undefined;
  /** Where it has just been looked up, which saves a request. */
  readonly found?: FoundFile | undefined;
  /** These rows are left out. */
  readonly except?: DeletionVectorDescriptor | undefined;
  /** All rows but these are left out. */
  readonly only?: DeletionVectorDescriptor | undefined;
}

/** Files that together are one relation, such as a snapshot or a range of changes. */
export interface Scan {
  /** Where the files lie and how their columns are matched. Plain Parquet files have no whole snapshot. */
  readonly snapshot: Snapshot | Pick<Snapshot, 'table' | 'columnMapping'>;
  readonly fields: readonly Field[];
  /** The fields whose values come from the log and not from the files. */
  readonly given: readonly Field[];
  /** A given field that is read from the file, by name, where the log gives NULL. */
  readonly storedToo?: Field;
  /** A BIGINT field that is each row's position in its file. */
  readonly rowIndex?: Field;
  /** The order of the files means nothing, as it does not in a snapshot. */
  readonly isUnordered?: boolean;
  /** May leave out files in which no row satisfies the predicate. */
  files(predicate: Expr): Iterable<ScanFile>;
  /** Replaces `files` where they depend on what the query's filter and view hide. */
  filesUnder?(session: Session, query: Query): Promise<Iterable<ScanFile>>;
  explainMissing(url: string): Promise<WeirError>;
}

type Partitioning = Pick<Snapshot, 'partitionFields'>;

export function scanFileOf(table: Partitioning, file: DataFile): ScanFile {
  return { url: file.url, given: partitionValuesOf(table, file), except: file.deletionVector, logged: file };
}

export function partitionValuesOf(
  { partitionFields }: Partitioning,
  { url, partitionValues }: LoggedFile,
): Scalar[] {
  return partitionFields.map((field) => {
    const text = partitionTextOf(partitionValues, field);
    if (text !== undefined || field.type.kind === 'void' || isInNullFolder(url, field)) {
      return parsePartitionValue(field, text);
    }
    const column = `the partition column ${formatName([field.name])}`;
    throw new WeirError('TABLE_DAMAGED', `The log gives ${displayUrl(url)} no single value for ${column}`);
  });
}
