import type { LogPlace, VersionRange } from '#lib/core';

export const ERASE = 'ERASE';
export const ERASURE_STATES = ['PENDING', 'DONE', 'CANCELLED'] as const;
export const ERASURE_OUTCOMES = [
  'ERASED',
  'NOT_FOUND',
  'WOULD_ERASE',
  'BLOCKED',
  'UNREACHED',
  'FAILED',
] as const;

export type ErasureState = (typeof ERASURE_STATES)[number];
export type ErasureOutcome = (typeof ERASURE_OUTCOMES)[number];

/** Where the value still stands in a table's log. */
export interface Remnant {
  readonly place: LogPlace;
  readonly versions: readonly VersionRange[];
  /** From when log clean-up may remove it, in milliseconds since 1970. Null where it will not. */
  readonly expiresAt: number | null;
}

/** What an erasure has done to one table, over all its runs. It holds no value and no file's name. */
export interface Certificate {
  readonly tableId: string;
  readonly table: string;
  readonly columns: readonly string[];
  readonly outcome: ErasureOutcome;
  readonly reason: string | null;
  readonly checkedAt: number;
  /** Of the erasure's latest commit. */
  readonly version: number | null;
  readonly rowsRemoved: number;
  readonly filesRemoved: number;
  readonly bytesRemoved: number;
  readonly filesChecked: number;
  readonly filesLeft: number;
  readonly unreadableVersions: readonly VersionRange[];
  readonly blockedBy: readonly string[];
  readonly remnants: readonly Remnant[];
  /** The principal whose run made it, unless the table is hidden from that principal. */
  readonly witnessId: string | null;
  /** Stands for the holds, floor and properties that applied, so that a change to them starts another run. */
  readonly conditions: string;
}

/** A column that may hold the value, and that no steward has tagged. */
export interface UntaggedColumn {
  readonly tableId: string;
  readonly name: string;
}

export interface StoredErasure {
  readonly id: string;
  readonly state: ErasureState;
  readonly dryRun: boolean;
  readonly tag: string;
  readonly tagValue: string | null;
  readonly scopeId: string;
  readonly scope: string;
  readonly principalId: string;
  readonly principal: string;
  readonly createdAt: Date;
  readonly finishedAt: Date | null;
  readonly valueHashes: readonly string[];
  readonly blankedCommits: number;
  readonly blankedAuditRecords: number;
  readonly untagged: readonly UntaggedColumn[];
  /** The job of its latest run. */
  readonly jobId: string | null;
}

/** An erasure as one principal may see it. */
export interface Erasure extends Omit<StoredErasure, 'untagged'> {
  readonly certificates: readonly Certificate[];
  readonly hiddenTables: number;
  readonly untaggedColumns: readonly string[];
  readonly warnings: readonly string[];
}

export const isSettled = ({ outcome }: Certificate): boolean =>
  outcome === 'ERASED' || outcome === 'NOT_FOUND';
export const isWaiting = ({ outcome }: Certificate): boolean => outcome === 'BLOCKED' || outcome === 'FAILED';

export function blankCertificate(tableId: string, table: string): Certificate {
  return {
    tableId,
    table,
    columns: [],
    outcome: 'UNREACHED',
    reason: null,
    checkedAt: Date.now(),
    version: null,
    rowsRemoved: 0,
    filesRemoved: 0,
    bytesRemoved: 0,
    filesChecked: 0,
    filesLeft: 0,
    unreadableVersions: [],
    blockedBy: [],
    remnants: [],
    witnessId: null,
    conditions: '',
  };
}
