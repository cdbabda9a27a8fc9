import type { Problem } from '../yaml/problems.js';

export type Action = 'ADD' | 'CHANGE' | 'REMOVE';

/** WIDER and NARROWER are proved. What cannot be proved is CHANGED. */
export type Direction = 'SAME' | 'WIDER' | 'NARROWER' | 'CHANGED';

export interface ColumnChange {
  readonly name: string;
  /** CLEAR, HIDDEN or a mask. Null where the table cannot be read. */
  readonly before: string | null;
  readonly after: string | null;
  readonly direction: Direction;
  readonly sensitiveTags: readonly string[];
}

/** What changes for one principal on one table or volume. */
export interface AccessEffect {
  readonly gained: readonly string[];
  readonly lost: readonly string[];
  readonly rows: Direction;
  /** In words. Null where the table cannot be read. */
  readonly rowsBefore: string | null;
  readonly rowsAfter: string | null;
  /** Where SELECT is gained or lost: those that are masked or sensitive. Otherwise those that change. */
  readonly columns: readonly ColumnChange[];
  /** Those of the table itself. */
  readonly sensitiveTags: readonly string[];
  /** Holds MODIFY, and comes under a filter or a mask, which leaves only appending. */
  readonly restrictsWriter: boolean;
  /** Gives more, or is not proved to give no more. */
  readonly widens: boolean;
}

/** The effect holds for each of the principals on each of the objects. */
export interface AccessChange extends AccessEffect {
  readonly principals: readonly string[];
  readonly objects: readonly string[];
}

export interface Change {
  readonly action: Action;
  readonly kind: string;
  readonly before: string | null;
  readonly after: string | null;
  /** Who made what is changed or removed, and when, where that is known. */
  readonly madeBy: string | null;
  readonly madeAt: string | null;
}

/** A change that was made outside the files since they were last applied. */
export interface Drift {
  readonly folder: string;
  readonly key: string;
  readonly action: Action;
  readonly description: string;
  readonly by: string | null;
  readonly at: string | null;
}

export interface PlannedDrift extends Omit<Drift, 'folder' | 'key'> {
  /** False where the files have come to say the same. */
  readonly undone: boolean;
}

export interface Kept {
  readonly description: string;
  readonly reason: string;
}

export interface Plan {
  readonly folder: string | null;
  /** Without it, all but `problems` is empty. */
  readonly valid: boolean;
  readonly problems: readonly Problem[];
  readonly widens: boolean;
  readonly access: readonly AccessChange[];
  readonly changes: readonly Change[];
  readonly drift: readonly PlannedDrift[];
  readonly kept: readonly Kept[];
  /** What the folder starts and stops managing. */
  readonly adopted: readonly string[];
  readonly released: readonly string[];
  /** Stands for the changes and the state that they were worked out from. */
  readonly fingerprint: string | null;
}
