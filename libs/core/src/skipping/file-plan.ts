import type { DataFile } from '../snapshot/data-file.js';

export interface PlannedFile extends DataFile {
  /** `always` is proof that the predicate is TRUE on every row. */
  readonly verdict: 'always' | 'maybe';
}

/** How many of a snapshot's files a predicate never, always or maybe selects rows from. */
export interface FilePlan {
  readonly total: number;
  readonly never: number;
  readonly always: number;
  readonly maybe: number;
  /** The files that are not skipped. */
  files(): Iterable<PlannedFile>;
}
