import path from 'node:path';
import { hasCode } from '#lib/errors';
import { Types } from '#lib/expr';
import { localPathOf, type ObjectVersion, type VersionedStorage } from '#lib/storage';
import { literalPaths } from '../engine/parquet-paths.js';
import type { Session } from '../engine/session.js';
import { mapInParallel } from '../engine/slots.js';
import { blameRows } from '../read/blame.js';
import { storedAt } from '../read/conform.js';
import { FileAgreement } from '../read/file-agreement.js';
import { byLayout, type LaidOutFile, storedRowsSql, withLayouts } from '../read/file-layout.js';
import type { FoundFile, TableFiles } from '../read/table-files.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import type { SubjectTest } from './subject.js';

const MOST_FILES_IN_BATCH = 1000;
const MOST_DOWNLOAD_BYTES_IN_BATCH = 512 * 2 ** 20;
const DOWNLOADS_AT_ONCE = 8;
export const SMALLEST_PARQUET_FILE = 12;

/** 'near' holds a near match, and no match. */
export type Verdict = 'holds' | 'near' | 'clean' | 'undecodable';

export interface Candidate extends FoundFile {
  /** Where it is an older version of the object. */
  readonly old?: { readonly storage: VersionedStorage; readonly version: ObjectVersion };
}

export interface Decoding {
  readonly snapshot: Snapshot;
  /** The URLs of the snapshot's files. */
  readonly live: ReadonlySet<string>;
  readonly tableFiles: TableFiles;
  readonly test: SubjectTest;
  readonly signal: AbortSignal | undefined;
}

const isRemote = ({ entry }: Candidate): boolean => localPathOf(entry.url) === undefined;

/** Judges every stored row, whatever the log, the schema and deletion vectors say of it. */
export async function* decodeFiles(
  decoding: Decoding,
  files: readonly Candidate[],
): AsyncIterable<[Candidate, Verdict]> {
  const decodable = files.filter(({ entry }) => entry.size >= SMALLEST_PARQUET_FILE);
  for (const file of files) if (file.entry.size < SMALLEST_PARQUET_FILE) yield [file, 'clean'];
  for await (const batch of inBatches(decoding, decodable)) yield* judge(decoding, batch);
}

/** As many files at a time as the cache of remote files has room for. */
export async function* inBatches(
  { snapshot }: Decoding,
  files: readonly Candidate[],
): AsyncIterable<Candidate[]> {
  const { fileCache } = snapshot.table.lakehouse;
  if (files.some(isRemote)) await fileCache.open();
  let batch: Candidate[] = [];
  let bytes = 0;
  for (const file of files) {
    const { size } = file.entry;
    const room = isRemote(file) ? Math.min(fileCache.share, MOST_DOWNLOAD_BYTES_IN_BATCH) : Infinity;
    if (batch.length === MOST_FILES_IN_BATCH || (batch.length > 0 && bytes + size > room)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(file);
    if (isRemote(file)) bytes += size;
  }
  if (batch.length > 0) yield batch;
}

/** Halves a batch until a damaged file stands alone, so that it does not hide the others. */
async function* judge(decoding: Decoding, files: readonly Candidate[]): AsyncIterable<[Candidate, Verdict]> {
  if (files.length === 0) return;
  const { snapshot, signal } = decoding;
  // An old object version that fails is looked up as a file, and seems to have been vacuumed.
  const isDamage = (error: unknown): boolean =>
    hasCode(error, 'TABLE_DAMAGED') ||
    (hasCode(error, 'VERSION_UNAVAILABLE') && files.every(({ old }) => old));
  const verdicts = await snapshot.table.lakehouse.engine
    .withSession(signal, (session) => verdictsOn(session, decoding, files))
    .catch((error: unknown) => (isDamage(error) ? undefined : Promise.reject(error)));
  if (verdicts || files.length === 1) {
    for (const file of files) yield [file, verdicts ? (verdicts.get(file) ?? 'clean') : 'undecodable'];
    return;
  }
  yield* judge(decoding, files.slice(0, files.length >>> 1));
  yield* judge(decoding, files.slice(files.length >>> 1));
}

/** Makes the files local until the session ends, and reads their footers. */
export async function openFiles(
  session: Session,
  { snapshot, tableFiles }: Decoding,
  files: readonly Candidate[],
): Promise<LaidOutFile[]> {
  const paths = await mapInParallel(files, DOWNLOADS_AT_ONCE, async (file) => {
    const local = localPathOf(file.entry.url);
    if (local !== undefined) return local;
    if (file.old) {
      const copy = path.join(await session.newFolder(), 'version.parquet');
      await file.old.storage.download(file.old.version, copy);
      return copy;
    }
    // The cache knows a file by its `head`, whose time is coarser than a listing's.
    const { storage, entry } = await tableFiles.find(file.url);
    session.assertOpen();
    const pin = snapshot.table.lakehouse.fileCache.pin(storage, entry);
    session.onClose(pin.release);
    return tableFiles.using(file, pin.path());
  });
  const local = (await literalPaths(session, paths)).map((literal, index) => ({
    path: literal,
    data: files[index]!,
    given: [],
    except: undefined,
    only: undefined,
  }));
  return withLayouts(session, tableFiles, local);
}

async function verdictsOn(
  session: Session,
  decoding: Decoding,
  files: readonly Candidate[],
): Promise<Map<FoundFile, Verdict>> {
  const { snapshot, live, tableFiles, test } = decoding;
  const laidOut = await openFiles(session, decoding, files);
  // A live file that a read refuses may hold the subject where this search does not look.
  const current = new Set<FoundFile>(files.filter(({ url, old }) => live.has(url) && !old));
  await new FileAgreement(session, snapshot, tableFiles, false).assertOf(
    laidOut.filter(({ data }) => current.has(data)),
  );

  const verdicts = new Map<FoundFile, Verdict>();
  for (const alike of byLayout(laidOut)) {
    const { layout } = alike[0]!;
    const [matches, isNear] = [test.sql(layout, storedAt, 'match'), test.sql(layout, storedAt, 'near')];
    const sqlOf = (some: readonly LaidOutFile[]): string =>
      `SELECT CAST(file_index AS BIGINT) AS c0, bool_or(${matches}) AS c1
       FROM ${storedRowsSql(some)} WHERE ${matches} OR ${isNear} GROUP BY 1`;
    session.diagnose = () => blameRows(session, tableFiles, alike, sqlOf);
    for (const [index, holds] of await session.allRows(sqlOf(alike), [Types.long, Types.boolean])) {
      verdicts.set(alike[Number(index)]!.data, holds ? 'holds' : 'near');
    }
  }
  return verdicts;
}
