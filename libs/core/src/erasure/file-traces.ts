import type { FileMark } from '#lib/storage';
import type { NamedFile } from './file-history.js';
import type { StoredFile } from './stored-files.js';

// In a store that moves files, a snapshot or a trash can keep a table's file under another path. Only the table
// ties that copy to it, and an erasure deletes the file and cuts the log. So later searches are given its trace.

/** Has no name, since a name can hold the value. */
export interface FileTrace {
  readonly size: number;
  readonly modifiedAt: number;
  /** False where the file was gone before it could be searched. */
  readonly holds: boolean;
}

type Stamped = Pick<FileTrace, 'size' | 'modifiedAt'>;

export const stampOf = ({ size, modifiedAt }: Stamped): string => `${size} ${modifiedAt}`;

export function marksOf(
  named: ReadonlyMap<string, NamedFile>,
  stored: readonly StoredFile[],
  traces: readonly FileTrace[],
): FileMark[] {
  const logged = [...named].flatMap(([url, { size, modifiedAt }]) =>
    size === undefined ? [] : { url, size, modifiedAt },
  );
  return [...stored.map(({ url, entry }) => ({ ...entry, url })), ...logged, ...traces];
}

/** Of the files that the log names and the folder lacks. */
export function tracesOfGone(
  named: ReadonlyMap<string, NamedFile>,
  stored: readonly StoredFile[],
): FileTrace[] {
  const present = new Set(stored.map(({ url }) => url));
  return [...named].flatMap(([url, { size, modifiedAt, inPartition: holds }]) =>
    present.has(url) || size === undefined || modifiedAt === undefined ? [] : { size, modifiedAt, holds },
  );
}

export function mergeTraces(traces: readonly FileTrace[], holding: readonly Stamped[]): FileTrace[] {
  const all = [...traces, ...holding.map(({ size, modifiedAt }) => ({ size, modifiedAt, holds: true }))];
  const holdingLast = all.sort((a, b) => Number(a.holds) - Number(b.holds));
  return [...new Map(holdingLast.map((trace) => [stampOf(trace), trace])).values()];
}
