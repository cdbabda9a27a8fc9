import type { AddAction } from '../log/actions.js';

/** A live file of a snapshot: its `add` action, and what follows from it. */
export interface DataFile extends Omit<AddAction, 'dataChange'> {
  /** Canonical. `path` is the log's own spelling. */
  readonly url: string;
  /** The rows stored in the file, those that a deletion vector hides included. */
  readonly numRecords?: number;
}
