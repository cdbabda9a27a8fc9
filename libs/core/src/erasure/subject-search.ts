import { hasCode } from '#lib/errors';
import {
  type FileEntry,
  identityOf,
  isWithin,
  type ObjectVersion,
  resolveLogPath,
  type VersionedStorage,
} from '#lib/storage';
import { mapInParallel } from '../engine/slots.js';
import type { StringMap } from '../log/actions.js';
import type { DataFile } from '../snapshot/data-file.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { tableFilesOf } from '../write/rewriting/file-scan.js';
import type { WriteOptions, WriteResult } from '../write/transaction/write-options.js';
import { type Candidate, decodeFiles, type Decoding, type Verdict } from './decode-files.js';
import { countRows, eraseRows } from './erase-rows.js';
import { type FileHistory, readFileHistory } from './file-history.js';
import { type FileTrace, marksOf, mergeTraces, stampOf, tracesOfGone } from './file-traces.js';
import { type LogSurvey, surveyLog } from './log-survey.js';
import { LogTest } from './log-test.js';
import { type OldVersions, surveyOldVersions } from './old-versions.js';
import { isCompressed, isParquet, logFileQuotes, type Readable, textQuotes } from './search-file.js';
import { foldersOf, mayHoldValues, type StoredFile, storedFilesOf } from './stored-files.js';
import { removeSubjectFolders } from './subject-folders.js';
import { collectKeys, countRowsByKey, type KeyRows } from './subject-keys.js';
import { cellInFolderName, type DataSubject, SubjectTest } from './subject.js';
import { mergeRanges, type VersionRange } from './version-ranges.js';

const LOOKUPS_AT_ONCE = 16;

/** A file that holds the subject, or may. */
export interface SubjectFile {
  readonly url: string;
  /** Where a listing spells it otherwise than the log. */
  readonly listedAs?: string | undefined;
  readonly size: number;
  readonly modifiedAt: number;
  /** False where no commit in the log names it. */
  readonly isNamed: boolean;
  /** It lies in the folder of a clone's source. */
  readonly isBorrowed: boolean;
  /** The versions that read it. */
  readonly versions: readonly VersionRange[];
}

/** Where a subject stands in one table's storage. */
export interface Survey {
  readonly snapshot: Snapshot;
  readonly filesChecked: number;
  /** Every file that was there and is older than this, by the store's clock, was searched. */
  readonly searchedBefore: number;
  /** The Parquet files that hold the subject. */
  readonly files: readonly SubjectFile[];
  /** Files of which it cannot be said whether they hold the subject. */
  readonly undecodable: readonly SubjectFile[];
  /** How many files in other formats hold it. */
  readonly otherFiles: number;
  /** How many files, old object versions included, hold a near match and no match. */
  readonly filesWithNearMatches: number;
  /** The snapshot's files that hold the subject, or whose statistics do. */
  readonly live: readonly DataFile[];
  readonly log: LogSurvey;
  readonly oldVersions: OldVersions;
  /** For the next survey. Empty in a store that moves no files. */
  readonly traces: readonly FileTrace[];
  /** The subject's rows in the snapshot. */
  countRows(): Promise<number>;
  countNearMatches(): Promise<number>;
  /** The keys in the rows that have one of the subject's values, in all the files and old object versions. */
  collectKeys(): Promise<string[]>;
  countRowsByKey(): Promise<Map<string, KeyRows>>;
  /** Commits a version in which no file holds the subject. It deletes no file. */
  eraseRows(options?: WriteOptions): Promise<WriteResult>;
  /** Removes the empty folders that are named for the subject, and says whether there was any. */
  removeFolders(): Promise<boolean>;
}

interface Context extends Decoding {
  readonly location: string;
  readonly history: FileHistory;
  readonly logTest: LogTest;
}

/** Searches one table for a subject. It trusts no statistics, and decodes each file once however often it is asked. */
export class SubjectSearch {
  /** By a file's identity. */
  private readonly verdicts = new Map<string, Verdict | 'other format'>();
  private readonly logVerdicts = new Map<string, boolean>();
  /** By URL. The log forgets them once it is cut. */
  private readonly inPartition = new Set<string>();

  constructor(private readonly subject: DataSubject) {}

  async survey(
    snapshot: Snapshot,
    options: Pick<WriteOptions, 'outsideRoots' | 'signal'> = {},
    traces: readonly FileTrace[] = [],
  ): Promise<Survey> {
    const { outsideRoots = [], signal } = options;
    const { table } = snapshot;
    const { location } = table;
    const storage = await table.storage();
    const test = new SubjectTest(this.subject, snapshot);
    const clean = new Set<string>();
    const logTest = new LogTest(test, (path) => clean.size > 0 && clean.has(resolveLogPath(location, path)));
    let history = await readFileHistory(snapshot, test, logTest, signal);
    for (const [url, file] of history.files) if (file.inPartition) this.inPartition.add(url);
    const tableFiles = await tableFilesOf(snapshot, outsideRoots);
    // Refuses a live file that lies where it cannot be searched.
    for (const url of snapshot.outsideFiles()) {
      if (!outsideRoots.some((root) => isWithin(url, root))) await tableFiles.find(url);
    }

    const liveUrls = new Set(Array.from(snapshot.files(), ({ url }) => url));
    const context = { snapshot, live: liveUrls, tableFiles, test, signal, location, history, logTest };
    const searchedBefore = history.listing.commits.get(snapshot.version)?.modifiedAt ?? 0;
    const stored = await storedFilesOf(snapshot, history.files, tableFiles, outsideRoots);
    const verdicts = await this.judge(context, stored);
    const judged = (...wanted: typeof verdicts): StoredFile[] =>
      stored.filter((_, index) => wanted.includes(verdicts[index]!));
    for (const { url } of judged('clean', 'near')) clean.add(url);
    // What seemed to quote the subject may describe a file without it.
    if (history.quotes.length > 0) history = await readFileHistory(snapshot, test, logTest, signal);

    const logQuotes = (entry: FileEntry, read: Readable['read']): Promise<boolean> =>
      this.logQuotes(context, entry, read);
    const log = await surveyLog(snapshot, history, logTest, (entry) =>
      logQuotes(entry, (range) => storage.read(entry.url, range)),
    );
    const holdingVersions: Candidate[] = [];
    const searched = new Set(stored.map(({ entry }) => `${entry.url} ${stampOf(entry)}`));
    const traced = new Set(traces.filter(({ holds }) => holds).map(stampOf));
    const oldVersions = await surveyOldVersions(table, {
      named: history.files,
      marks: () => marksOf(history.files, stored, traces),
      wasSearched: (file) =>
        isWithin(file.url, table.logUrl)
          ? file.modifiedAt < searchedBefore
          : searched.has(`${file.url} ${stampOf(file)}`),
      isNamedForSubject: (url) => isInSubjectFolder(context, url),
      logQuotes: (versions, version) => logQuotes(entryOf(version), (range) => versions.read(version, range)),
      dataVerdicts: async (versions, old) => {
        const candidates = old.map((version) => ({ ...candidateOf(versions, version), storage }));
        const found = await this.judge(context, candidates);
        holdingVersions.push(...candidates.filter((_, index) => found[index] === 'holds'));
        // Under its former path, a file of the subject's partition shows nothing of the subject.
        const isTraced = ({ url, ...version }: ObjectVersion): boolean =>
          !history.files.has(url) && traced.has(stampOf(version));
        return found.map((one, index) => (one === 'other format' || isTraced(old[index]!) ? 'holds' : one));
      },
    });

    const described = ({ url, listedAs, entry: { size, modifiedAt } }: StoredFile): SubjectFile => ({
      url,
      listedAs,
      size,
      modifiedAt,
      isNamed: history.files.has(url),
      isBorrowed: !isWithin(url, location),
      versions: mergeRanges(history.files.get(url)?.versions ?? []),
    });
    const liveAmong = (urls: Iterable<string>): DataFile[] => {
      const wanted = new Set(urls);
      return wanted.size === 0 ? [] : [...snapshot.files()].filter(({ url }) => wanted.has(url));
    };
    const [holding, near] = [judged('holds'), judged('near')].map((files) => files.map(({ url }) => url));
    const live = liveAmong([...holding!, ...history.quotingFiles]);
    const tracesNow = (): FileTrace[] => {
      const isBlind = oldVersions.lacking !== undefined || oldVersions.blindSpots.length > 0;
      return mergeTraces(
        [...traces, ...(isBlind ? tracesOfGone(history.files, stored) : [])],
        [
          ...judged('holds').map(({ entry }) => entry),
          ...oldVersions.held.filter(({ isReadable }) => isReadable),
        ],
      );
    };
    return {
      snapshot,
      filesChecked: stored.length,
      searchedBefore,
      files: judged('holds').map(described),
      undecodable: judged('undecodable').map(described),
      otherFiles: judged('other format').length,
      filesWithNearMatches: near!.length + oldVersions.withNearMatches,
      live,
      log,
      oldVersions,
      traces: storage.versions?.keptElsewhere ? tracesNow() : [],
      countRows: () => countRows(snapshot, live, test, 'match', options),
      countNearMatches: async () =>
        test.hasNearMatches
          ? countRows(snapshot, liveAmong([...holding!, ...near!]), test, 'near', options)
          : 0,
      collectKeys: () =>
        collectKeys(context, [...judged('holds'), ...holdingVersions], (url) => partitionOf(context, url)),
      countRowsByKey: () => countRowsByKey(snapshot, live, test, options),
      eraseRows: (more) => eraseRows(snapshot, live, test, { ...options, ...more }),
      removeFolders: async () =>
        (this.inPartition.size > 0 || test.searchesPartition) &&
        removeSubjectFolders(storage, location, test),
    };
  }

  /** 'other format' is a file that is not Parquet and holds the subject. */
  private async judge(context: Context, files: readonly Candidate[]): Promise<(Verdict | 'other format')[]> {
    const unknown = files.filter(({ entry }) => !this.verdicts.has(identityOf(entry)));
    const toDecode = await mapInParallel(unknown, LOOKUPS_AT_ONCE, async (file) => {
      const verdict = await this.judgeUndecoded(context, file);
      if (verdict) this.verdicts.set(identityOf(file.entry), verdict);
      return verdict ? [] : [file];
    });
    for await (const [{ url, entry }, verdict] of decodeFiles(context, toDecode.flat())) {
      const isNear = verdict === 'clean' && context.history.files.get(url)?.isNearPartition;
      this.verdicts.set(identityOf(entry), isNear ? 'near' : verdict);
    }
    return files.map(({ entry }) => this.verdicts.get(identityOf(entry))!);
  }

  private async judgeUndecoded(
    context: Context,
    file: Candidate,
  ): Promise<Verdict | 'other format' | undefined> {
    const { url, entry, storage, old } = file;
    const isNamed = context.history.files.has(url);
    if (this.inPartition.has(url)) return 'holds';
    if (isNamed) return undefined;
    const read: Readable['read'] = (range) =>
      old?.storage.read(old.version, range) ?? storage.read(url, range);
    const readable = { url, size: entry.size, read };
    const isInFolder = isInSubjectFolder(context, url);
    if (await isParquet(readable)) return isInFolder ? 'holds' : undefined;
    if (isInFolder) return 'other format';
    if (!mayHoldValues(url)) return 'clean';
    if (await textQuotes(readable, context.logTest)) return 'other format';
    // UniForm's Iceberg manifests hold no rows.
    const isManifest = isWithin(url, `${context.location}/metadata`) && url.endsWith('.avro');
    return !isManifest && (await isCompressed(readable)) ? 'undecodable' : 'clean';
  }

  private async logQuotes(context: Context, entry: FileEntry, read: Readable['read']): Promise<boolean> {
    const { snapshot, logTest, signal } = context;
    const quotes =
      this.logVerdicts.get(identityOf(entry)) ??
      (await logFileQuotes(snapshot.table.lakehouse, { ...entry, read }, logTest, signal).catch(
        (error: unknown) => {
          // Another writer's draft lasts only a moment.
          if (hasCode(error, 'PATH_NOT_FOUND')) return false;
          throw error;
        },
      ));
    this.logVerdicts.set(identityOf(entry), quotes);
    return quotes;
  }
}

function isInSubjectFolder({ location, test }: Context, url: string): boolean {
  return foldersOf(url, location).some((name) => test.isFolderName(name));
}

/** What the log says of the file, or else its folders. */
function partitionOf({ history, location }: Context, url: string): StringMap {
  const logged = history.files.get(url)?.partitionValues ?? {};
  if (Object.keys(logged).length > 0) return logged;
  return Object.fromEntries(
    foldersOf(url, location)
      .map(cellInFolderName)
      .filter((cell) => cell !== undefined),
  );
}

function entryOf({ url, size, modifiedAt, versionId }: ObjectVersion): FileEntry {
  return { url, size, modifiedAt, isFolder: false, etag: `version ${versionId}` };
}

function candidateOf(storage: VersionedStorage, version: ObjectVersion): Omit<Candidate, 'storage'> {
  return { url: version.url, entry: entryOf(version), old: { storage, version } };
}
