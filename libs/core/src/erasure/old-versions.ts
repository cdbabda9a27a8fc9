import { hasCode } from '#lib/errors';
import {
  collect,
  type FileMark,
  type Hold,
  isWithin,
  type ObjectVersion,
  type VersionedStorage,
} from '#lib/storage';
import type { DeltaTable } from '../delta-table.js';
import type { Verdict } from './decode-files.js';
import { stampOf } from './file-traces.js';
import { mayHoldValues, outsideLogs } from './stored-files.js';

/** What a store still keeps of objects that were deleted or replaced. */
export interface OldVersions {
  /** Those that hold the subject, and the delete markers that are left of them. */
  readonly ofData: readonly ObjectVersion[];
  readonly ofLog: readonly ObjectVersion[];
  readonly undecodable: number;
  readonly withNearMatches: number;
  /** The permission without which they could not be searched. */
  readonly lacking?: string;
  /** The copies that hold the subject, or cannot be read, and that nobody can delete. */
  readonly held: readonly HeldCopy[];
  /** The files and readable copies that the search covered, where the store holds any copy. */
  readonly searched: readonly Copy[];
  /** The last time at which any held copy was deleted, by the store's clock, or 0. */
  readonly lastDeletion: number;
  /** Why there may be copies that no listing shows. */
  readonly blindSpots: readonly string[];
}

export type Copy = Pick<ObjectVersion, 'url' | 'size' | 'modifiedAt'>;

export interface HeldCopy extends Hold, Copy {
  readonly isOfLog: boolean;
  /** A `_last_checkpoint`, which only repeats the log. */
  readonly isPointer: boolean;
}

export interface VersionJudge {
  readonly named: ReadonlyMap<string, unknown>;
  /** What tells the table's files under another path. */
  marks(): FileMark[];
  /** Whether the search of the folder and the log has covered this live file. */
  wasSearched(file: Copy): boolean;
  isNamedForSubject(url: string): boolean;
  dataVerdicts(storage: VersionedStorage, versions: readonly ObjectVersion[]): Promise<Verdict[]>;
  logQuotes(storage: VersionedStorage, version: ObjectVersion): Promise<boolean>;
}

const NONE: OldVersions = {
  ofData: [],
  ofLog: [],
  undecodable: 0,
  withNearMatches: 0,
  held: [],
  searched: [],
  lastDeletion: 0,
  blindSpots: [],
};

export async function surveyOldVersions(table: DeltaTable, judge: VersionJudge): Promise<OldVersions> {
  const { versions: storage } = await table.storage();
  if (!storage) return NONE;
  let permission = storage.permissions.check;
  const blindSpots: string[] = [];
  try {
    blindSpots.push(...((await storage.blindSpots?.(table.location)) ?? []));
    const isEnabled = (await storage.isEnabled(table.location)) !== false;
    permission = storage.permissions.list;
    const uploads = await storage.unfinishedUploads?.(table.location);
    if (uploads !== undefined) blindSpots.push(uploads);
    const own = isEnabled ? await collect(storage.list(table.location)) : [];
    const all = [...own, ...(await keptElsewhere(storage, table, judge, own))];
    permission = storage.permissions.read;
    const inData = outsideLogs(all, table.location, judge.named);
    const data = inData.filter(isSearchable);
    const verdicts = await judge.dataVerdicts(storage, data);
    const holding = data.filter((_, index) => verdicts[index] === 'holds');

    const inLog = all.filter(({ url }) => isWithin(url, table.logUrl));
    const quoting: ObjectVersion[] = [];
    for (const version of inLog.filter(isSearchable))
      if (await judge.logQuotes(storage, version)) quoting.push(version);
    const unreadable = (versions: readonly ObjectVersion[]): ObjectVersion[] =>
      versions.filter(
        ({ url, size, held }) =>
          held?.isReadable === false && (size > 0 || held.mayBeFolder || judge.isNamedForSubject(url)),
      );
    const unreadData = unreadable(inData).filter(
      ({ url }) => mayHoldValues(url) || judge.isNamedForSubject(url),
    );
    const undecodable = data.filter((_, index) => verdicts[index] === 'undecodable');
    const unread = undecodable.map((one) => ({
      ...one,
      held: one.held && { ...one.held, isReadable: false },
    }));
    const isHolding = all.some(({ held }) => held);
    return {
      ofData: withMarkers(
        holding.filter(({ held }) => !held),
        inData,
        judge,
      ),
      ofLog: withMarkers(
        quoting.filter(({ held }) => !held),
        inLog,
        judge,
      ),
      held: [...holding, ...unread, ...unreadData, ...quoting, ...unreadable(inLog)].flatMap((one) =>
        heldCopyOf(one, table),
      ),
      searched: isHolding
        ? [...inData, ...inLog].filter((one) => !one.held && (!one.isLatest || judge.wasSearched(one)))
        : [],
      lastDeletion: all.reduce((last, { held }) => Math.max(last, held?.since ?? 0), 0),
      blindSpots,
      undecodable: undecodable.length,
      withNearMatches: verdicts.filter((verdict) => verdict === 'near').length,
    };
  } catch (error) {
    if (hasCode(error, 'STORAGE_DENIED')) return { ...NONE, blindSpots, lacking: permission };
    throw error;
  }
}

/** A file that many snapshots share is searched once. */
async function keptElsewhere(
  storage: VersionedStorage,
  { location }: DeltaTable,
  judge: VersionJudge,
  own: readonly ObjectVersion[],
): Promise<ObjectVersion[]> {
  if (!storage.keptElsewhere) return [];
  const seen = new Set(own.flatMap((one) => (one.held ? `${one.url} ${stampOf(one)}` : [])));
  return (await collect(storage.keptElsewhere(location, judge.marks()))).filter((one) => {
    const key = `${one.url} ${stampOf(one)}`;
    return !seen.has(key) && seen.add(key);
  });
}

function heldCopyOf({ url, size, modifiedAt, held }: ObjectVersion, { logUrl }: DeltaTable): HeldCopy | [] {
  if (!held) return [];
  return {
    ...held,
    isOfLog: isWithin(url, logUrl),
    url,
    size,
    modifiedAt,
    isPointer: url === `${logUrl}/_last_checkpoint`,
  };
}

function isSearchable({ isLatest, isDeleteMarker, held }: ObjectVersion): boolean {
  return held ? held.isReadable : !isLatest && !isDeleteMarker;
}

/** A marker goes only with the last version that it hides, which would otherwise come back. */
function withMarkers(
  doomed: readonly ObjectVersion[],
  all: readonly ObjectVersion[],
  judge: VersionJudge,
): ObjectVersion[] {
  const going = new Set(doomed);
  const touched = new Set(doomed.map(({ url }) => url));
  const staying = new Set(all.filter((one) => !one.isDeleteMarker && !going.has(one)).map(({ url }) => url));
  const markers = all.filter(
    ({ url, isDeleteMarker }) =>
      isDeleteMarker && !staying.has(url) && (touched.has(url) || judge.isNamedForSubject(url)),
  );
  return [...doomed, ...markers];
}
