/** The last three are those of SYNC CATALOG alone. */
export type SyncStatus =
  'REGISTERED' | 'WOULD_REGISTER' | 'ALREADY_REGISTERED' | 'FAILED' | 'VANISHED' | 'DROPPED' | 'SKIPPED';

export interface SyncOutcome {
  /** Null for a folder that was not searched. */
  readonly table: string | null;
  /** Null for a registered table whose location is withheld from the caller. */
  readonly location: string | null;
  readonly status: SyncStatus;
  /** Why it was not registered, or the warnings of its registration. */
  readonly message: string | null;
  /** Such as 3/120. */
  readonly progress: string;
}

export type SyncCounts = Partial<Record<SyncStatus, number>>;

/** A folder that a sync has a row for. */
export interface Folder {
  readonly location: string;
  /** The name that it is to get. */
  readonly name: readonly string[];
  /** Its row, where it is not to be registered. */
  readonly settled?: Pick<SyncOutcome, 'status'> & Partial<SyncOutcome>;
}
