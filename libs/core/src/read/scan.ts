import type { WeirError } from '#lib/errors';
import type { Expr, Field, Scalar } from '#lib/expr';
import type { DeletionVectorDescriptor, StringMap } from '../log/actions.js';
import { partitionValueOf } from '../schema/partition-value.js';
import type { Snapshot } from '../snapshot/snapshot.js';

/** A Parquet file, and which of its rows count. */
export interface ScanFile {
  readonly url: string;
  /** One value for each of the scan's `given` fields. */
  readonly given: readonly Scalar[];
  /** These rows are left out. */
  readonly except?: DeletionVectorDescriptor | undefined;
  /** All rows but these are left out. */
  readonly only?: DeletionVectorDescriptor | undefined;
}

/** Files that together are one relation, such as a snapshot or a range of changes. */
export interface Scan {
  /** Where the files lie and how their columns are matched. */
  readonly snapshot: Pick<Snapshot, 'table' | 'columnMapping'>;
  readonly fields: readonly Field[];
  /** The fields whose values come from the log and not from the files. */
  readonly given: readonly Field[];
  /** A given field that is read from the file, by name, where the log gives NULL. */
  readonly storedToo?: Field;
  /** A BIGINT field that is each row's position in its file. */
  readonly rowIndex?: Field;
  /** May leave out files in which no row satisfies the predicate. */
  files(predicate: Expr): Iterable<ScanFile>;
  explainMissing(url: string): Promise<WeirError>;
}

export function partitionValuesOf(
  { partitionFields }: Pick<Snapshot, 'partitionFields'>,
  texts: StringMap,
): Scalar[] {
  return partitionFields.map((field) => partitionValueOf(texts, field));
}
