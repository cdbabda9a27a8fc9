import type { Snapshot } from '#lib/core';
import type { RegisteredTable } from '../tables/registered-table.js';

export interface LogUpdate {
  /** With the catalog's copy of its columns already brought up to date. */
  readonly table: RegisteredTable;
  /** The latest version, and so the last of the new ones. */
  readonly snapshot: Snapshot;
  /** The first new version: 0 for a table that was just registered or recreated. The log may no longer hold it. */
  readonly from: number;
  /** Another table now lies at the location, so what was learned from the earlier log is void. */
  readonly recreated: boolean;
  /** Aborted when the server stops or another replica takes the table over. */
  readonly signal: AbortSignal;
}

/**
 * Called outside any transaction, and for one table on one replica at a time. If any listener fails, all are
 * told of the same versions again, so a listener must be able to repeat its work.
 */
export type LogListener = (news: LogUpdate) => Promise<void>;
