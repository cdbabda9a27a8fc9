import { resolveLogPath } from '#lib/storage';
import type { AddAction, CommitInfo, StringMap } from '../log/actions.js';
import { readCommits } from '../log/history.js';
import type { LogListing } from '../log/log-files.js';
import { inCommitTimestampsFrom, Timeline } from '../log/timeline.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import type { LogPlace, LogTest } from './log-test.js';
import type { SubjectTest } from './subject.js';
import type { VersionRange } from './version-ranges.js';

/** What a log says of one data file or change file. */
export interface NamedFile {
  /** The versions that read it. */
  readonly versions: VersionRange[];
  /** The subject is its partition, so every row is the subject's. */
  inPartition: boolean;
  isNearPartition: boolean;
  /** Kept only where keys are collected. */
  partitionValues?: StringMap;
  /** Where an action tells. */
  size?: number | undefined;
  modifiedAt?: number | undefined;
  /** For a change file, the commit that names it. */
  changesOf?: number;
}

type FileAction = Partial<Pick<AddAction, 'partitionValues' | 'size' | 'modificationTime'>>;

/** A commit that rewrote files for an erasure. */
export interface ErasureCommit {
  readonly version: number;
  readonly erasureId: string;
  readonly rows: number;
}

export interface FileHistory {
  /** Of the whole log, up to the snapshot. */
  readonly listing: LogListing;
  /** By URL. */
  readonly files: ReadonlyMap<string, NamedFile>;
  /** The commits that quote the subject, and the checkpoints that repeat a live file's action that does. */
  readonly quotes: readonly (readonly [LogPlace, version: number])[];
  /** The last version with a live file whose action quotes the subject, or -1. */
  readonly lastQuotingVersion: number;
  /** The URLs of such files in the snapshot. */
  readonly quotingFiles: ReadonlySet<string>;
  readonly erasures: readonly ErasureCommit[];
}

/** Reads all the commits that are left of the log, up to the snapshot. */
export async function readFileHistory(
  snapshot: Snapshot,
  test: SubjectTest,
  logTest: LogTest,
  signal: AbortSignal | undefined,
): Promise<FileHistory> {
  const { table } = snapshot;
  const log = await table.log();
  const listing = await log.list(0, snapshot.version);
  const timeline = new Timeline(log, listing, async () => inCommitTimestampsFrom(snapshot));
  const files = new Map<string, NamedFile>();
  const liveSince = new Map<string, number>();
  const quotingFiles = new Set<string>();
  const name = (url: string, { partitionValues = {}, size, modificationTime }: FileAction): void => {
    const file = files.get(url) ?? { versions: [], inPartition: false, isNearPartition: false };
    file.size ??= size;
    file.modifiedAt ??= modificationTime;
    file.inPartition ||= test.inPartition(partitionValues);
    file.isNearPartition ||= test.inPartition(partitionValues, 'near');
    if (test.subject.keys) file.partitionValues = { ...file.partitionValues, ...partitionValues };
    files.set(url, file);
  };
  const end = (url: string, to: number): void => {
    const from = liveSince.get(url);
    if (from !== undefined) files.get(url)?.versions.push({ from, to });
    liveSince.delete(url);
    quotingFiles.delete(url);
  };

  const oldest = await table.snapshot({ version: listing.oldestVersion });
  for (const file of oldest.files()) {
    name(file.url, file);
    liveSince.set(file.url, oldest.version);
    if (logTest.placesInFile(file).length > 0) quotingFiles.add(file.url);
  }
  for (const file of [...oldest.tombstones(), ...snapshot.tombstones()]) name(file.url, file);

  const checkpoints = new Set(listing.checkpoints.map(({ version }) => version));
  const quotes: [LogPlace, number][] = [];
  const erasures: ErasureCommit[] = [];
  let lastQuotingVersion = -1;
  const finish = (version: number): void => {
    if (quotingFiles.size === 0) return;
    lastQuotingVersion = version;
    if (checkpoints.has(version)) quotes.push(['CHECKPOINT', version]);
  };
  finish(oldest.version);
  for await (const { version, commitInfo, actions } of readCommits(log, timeline, timeline.commits)) {
    signal?.throwIfAborted();
    erasures.push(...erasureIn(version, commitInfo));
    const places = new Set<LogPlace>();
    // Removals first: a file that gets a new deletion vector is removed and added by one commit.
    for (const action of [...actions.filter(({ add }) => !add), ...actions.filter(({ add }) => add)]) {
      const found = logTest.placesIn(action);
      for (const place of found) places.add(place);
      const file = action.add ?? action.remove ?? action.cdc;
      if (!file) continue;
      const url = resolveLogPath(table.location, file.path);
      name(url, file);
      if (action.cdc) files.get(url)!.changesOf = version;
      if (action.cdc || version <= oldest.version) continue;
      end(url, version - 1);
      if (action.add) liveSince.set(url, version);
      if (action.add && found.length > 0) quotingFiles.add(url);
    }
    for (const place of places) quotes.push([place, version]);
    if (version > oldest.version) finish(version);
  }
  for (const [url, from] of liveSince) files.get(url)?.versions.push({ from, to: snapshot.version });
  return { listing, files, quotes, lastQuotingVersion, quotingFiles, erasures };
}

function erasureIn(version: number, info: CommitInfo | undefined): ErasureCommit[] {
  if (info?.['operation'] !== 'ERASE') return [];
  const member = (key: string, name: string): unknown => (info[key] as CommitInfo | null)?.[name];
  const erasureId = member('operationParameters', 'erasure');
  const rows = Number(member('operationMetrics', 'numDeletedRows'));
  return typeof erasureId === 'string' && Number.isSafeInteger(rows) ? [{ version, erasureId, rows }] : [];
}
