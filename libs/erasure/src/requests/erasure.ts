import type { FileTrace, KeyRows, LogPlace, VersionRange } from '#lib/core';
import type { ErasureEntity } from './erasure.entities.js';

export const ERASE = 'ERASE';
export const ERASURE_STATES = ['PENDING', 'DONE', 'CANCELLED'] as const;
export const ERASURE_OUTCOMES = [
  'ERASED',
  'NOT_FOUND',
  'WOULD_ERASE',
  'NEEDS_REVIEW',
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
  /** Until when a floor keeps it, in milliseconds since 1970. */
  readonly expiresAt: number | null;
}

/** Something that a run set out to delete. */
export interface Deletion {
  readonly kind: 'file' | 'object version' | 'log';
  readonly key: string;
  readonly size: number;
  /** The table's versions that need it. */
  readonly versions: readonly VersionRange[];
}

/** What one followed key takes from a table. */
export interface FollowedKey extends KeyRows {
  /** From 1, in the order in which the request found its keys. */
  readonly number: number;
  /** The key stands beside one of the subject's values in this table. */
  readonly foundHere: boolean;
}

/** What FOLLOW TAG has done in one table. */
export interface Following {
  /** Those that hold keys. */
  readonly columns: readonly string[];
  readonly keys: readonly FollowedKey[];
  /** The table may hold keys of the subject that could not be collected. */
  readonly mayHoldMore: boolean;
}

/** What the searches that found the subject in no readable file have shown. */
export interface CleanSearch {
  /** Stands for what was searched for, and where. */
  readonly terms: string;
  /** Digests of the files that they read, and that the store still has. */
  readonly files: readonly string[];
  /** When the first of them was made, by the store's clock: after the log's last commit, and its last deletion. */
  readonly writtenFrom: number;
  readonly deletedAfter: number;
}

/** What an erasure has done to one table, over all its runs. It holds no value and no file's name. */
export interface Certificate {
  readonly tableId: string;
  readonly table: string;
  /** The table's folder, which no reply shows. */
  readonly location: string | null;
  readonly columns: readonly string[];
  /** Only where the table has columns with the followed tag. */
  readonly following?: Following | undefined;
  readonly outcome: ErasureOutcome;
  readonly reason: string | null;
  readonly checkedAt: number;
  /** Of the erasure's latest commit. */
  readonly version: number | null;
  readonly rowsRemoved: number;
  readonly filesRemoved: number;
  readonly bytesRemoved: number;
  readonly objectVersionsRemoved: number;
  /** Rows whose value differs only in case, surrounding space or Unicode form, and that stay. */
  readonly nearMatches: number;
  readonly commits: readonly { readonly version: number; readonly rows: number }[];
  /** Not counted yet: the next look at the table shows what of it is gone. */
  readonly deleting: readonly Deletion[];
  readonly filesChecked: number;
  readonly filesLeft: number;
  readonly unreadableVersions: readonly VersionRange[];
  readonly blockedBy: readonly string[];
  readonly remnants: readonly Remnant[];
  /** Only where the store holds copies that nobody can delete. */
  readonly cleanSearch?: CleanSearch | undefined;
  /** Only in a store that moves files. */
  readonly traces?: readonly FileTrace[] | undefined;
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

export type StoredErasure = Readonly<
  Omit<ErasureEntity, 'seq' | 'sealedValues' | 'reopenedTableIds' | 'retryAt'>
>;

export interface ShownKey extends FollowedKey {
  /** Only in the reply to a dry run, and only if its caller may read it. */
  readonly key: string | null;
}

export interface ShownCertificate extends Certificate {
  readonly followedColumns: readonly string[];
  readonly followedKeys: readonly ShownKey[];
}

/** By number, the keys of a dry run that its caller may read. They are never stored. */
export type ReadableKeys = ReadonlyMap<number, string>;

/** An erasure as one principal may see it. */
export interface Erasure extends Omit<StoredErasure, 'untagged'> {
  readonly certificates: readonly ShownCertificate[];
  readonly hiddenTables: number;
  readonly untaggedColumns: readonly string[];
  readonly warnings: readonly string[];
}

/** Nothing is left. A certificate of release 0.1.0 could say ERASED of a value that its log still held. */
export const isSettled = ({ outcome, remnants }: Certificate): boolean =>
  (outcome === 'ERASED' || outcome === 'NOT_FOUND') && remnants.length === 0;

export function wasFound({
  version,
  filesRemoved,
  objectVersionsRemoved,
  unreadableVersions,
}: Certificate): boolean {
  return version !== null || filesRemoved + objectVersionsRemoved + unreadableVersions.length > 0;
}

export function reopened(certificate: Certificate): Certificate {
  return { ...certificate, outcome: 'FAILED', reason: "Another writer replaced the erasure's commit." };
}

export function reopenedForKeys(certificate: Certificate): Certificate {
  return { ...certificate, outcome: 'FAILED', reason: 'More keys were found, and the run has not finished.' };
}

export function blankCertificate(tableId: string, table: string): Certificate {
  return {
    tableId,
    table,
    location: null,
    columns: [],
    outcome: 'UNREACHED',
    reason: null,
    checkedAt: Date.now(),
    version: null,
    rowsRemoved: 0,
    filesRemoved: 0,
    bytesRemoved: 0,
    objectVersionsRemoved: 0,
    nearMatches: 0,
    commits: [],
    deleting: [],
    filesChecked: 0,
    filesLeft: 0,
    unreadableVersions: [],
    blockedBy: [],
    remnants: [],
    witnessId: null,
    conditions: '',
  };
}
