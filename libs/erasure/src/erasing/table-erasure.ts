import { createHash } from 'node:crypto';
import type { Caller } from '#lib/audit';
import {
  mergeRanges,
  type Spellings,
  type SubjectFile,
  SubjectSearch,
  type SubjectValues,
  type Survey,
  type VersionRange,
} from '#lib/core';
import type { KnownColumn } from '#lib/policy';
import { formatName } from '#lib/sql';
import type { ObjectVersion } from '#lib/storage';
import type { Certificate, Deletion, Following, StoredErasure } from '../requests/erasure.js';
import type { ErasureTarget } from './erasure-target.js';
import type { FollowedKeys } from './followed-keys.js';
import type { TaggedTable } from './tagged-columns.js';

/** One run of an erasure. */
export interface Run {
  readonly erasure: StoredErasure;
  readonly caller: Caller & { readonly signal: AbortSignal };
  readonly values: SubjectValues;
  readonly keys: FollowedKeys;
  /** Of the values and the keys. */
  readonly spellings: Spellings;
  /** The tables whose latest version is free of the subject, or in a dry run would be. */
  readonly cleared: Set<string>;
  /** The files that the run has deleted, or would. */
  readonly removed: Set<string>;
}

/** A file's name can hold the value, so a certificate keeps only a digest of it. */
const keyOf = (...parts: string[]): string =>
  createHash('sha256').update(parts.join(' ')).digest('base64url');

export function deletionOfFile({ url, size, versions }: SubjectFile): Deletion {
  return { kind: 'file', key: keyOf(url), size, versions };
}

export function deletionsOfVersions(versions: readonly ObjectVersion[]): Deletion[] {
  return versions
    .filter(({ isDeleteMarker }) => !isDeleteMarker)
    .map(({ url, versionId }) => ({
      kind: 'object version',
      key: keyOf(url, versionId),
      size: 0,
      versions: [],
    }));
}

export function deletionOfLog(versions: VersionRange): Deletion {
  return { kind: 'log', key: String(versions.from), size: 0, versions: [versions] };
}

const namesOf = (columns: readonly KnownColumn[]): string[] => columns.map(({ path }) => formatName(path));
const pathsOf = (columns: readonly KnownColumn[]): string[][] =>
  columns.map(({ id }) => JSON.parse(id) as string[]);

/** Where one table stands in a run. */
export class TableErasure {
  readonly id: string;
  readonly table: ErasureTarget;
  readonly columns: readonly KnownColumn[];
  readonly keyColumns: readonly KnownColumn[];
  search: SubjectSearch;
  certificate: Certificate;
  /** The latest look at the table. */
  survey: Survey | undefined;
  /** The run has changed the table since. */
  isStale = true;
  /** The caller was found to have what an erasure needs. */
  isReached = false;

  constructor(
    { target: table, columns, keyColumns }: TaggedTable,
    private readonly values: SubjectValues,
    earlier: Certificate,
  ) {
    [this.table, this.columns, this.keyColumns] = [table, columns, keyColumns];
    this.id = table.securable.id;
    this.search = this.searchWith(undefined);
    const following = {
      keys: [],
      ...earlier.following,
      columns: namesOf(keyColumns),
      mayHoldMore: this.isKeySource,
    };
    this.certificate = {
      ...earlier,
      tableId: this.id,
      table: table.securable.fullName,
      location: table.location,
      columns: namesOf(columns),
      following: keyColumns.length > 0 ? following : undefined,
      reason: null,
      blockedBy: [],
    };
  }

  /** A row can hold both a value of the subject and a key. */
  get isKeySource(): boolean {
    return this.columns.length > 0 && this.keyColumns.length > 0;
  }

  /** From now on, the rows with these keys are the subject's too. */
  follow(keys: SubjectValues): void {
    [this.search, this.survey, this.isStale] = [this.searchWith(keys), undefined, true];
  }

  noteFollowing(facts: Partial<Following>): void {
    const { following } = this.certificate;
    if (following) this.note({ following: { ...following, ...facts } });
  }

  note(facts: Partial<Certificate>): void {
    this.certificate = { ...this.certificate, ...facts, checkedAt: Date.now() };
  }

  block(...reasons: readonly string[]): void {
    this.note({ blockedBy: [...new Set([...this.certificate.blockedBy, ...reasons])] });
  }

  /** The counts follow what the storage shows, so they are exact also after a run that died. */
  observe(survey: Survey, erasureId: string): void {
    [this.survey, this.isStale] = [survey, false];
    const { files, undecodable, oldVersions, log } = survey;
    const present = new Set(
      [
        ...[...files, ...undecodable].map(deletionOfFile),
        ...deletionsOfVersions([...oldVersions.ofData, ...oldVersions.ofLog]),
      ].map(({ key }) => key),
    );
    const isGone = ({ kind, key }: Deletion): boolean => {
      if (kind === 'log') return log.oldestVersion > Number(key);
      return !present.has(key) && (kind === 'file' || !oldVersions.lacking);
    };
    this.countDeleted(this.certificate.deleting.filter(isGone));

    // A commit that the log lacks was replaced, unless a checkpoint has taken it in.
    const logged = log.erasures.filter((commit) => commit.erasureId === erasureId);
    const commits = [
      ...this.certificate.commits.filter(
        ({ version }) => version <= log.checkpointVersion && !logged.some((one) => one.version === version),
      ),
      ...logged.map(({ version, rows }) => ({ version, rows })),
    ];
    this.note({ deleting: [], traces: survey.traces.length > 0 ? survey.traces : undefined });
    this.noteCommits(commits);
  }

  noteCommits(commits: Certificate['commits']): void {
    this.note({
      commits,
      version: commits.length > 0 ? Math.max(...commits.map(({ version }) => version)) : null,
      rowsRemoved: commits.reduce((sum, { rows }) => sum + rows, 0),
    });
  }

  countDeleted(deleted: readonly Deletion[]): void {
    const { filesRemoved, bytesRemoved, objectVersionsRemoved } = this.certificate;
    const count = (kind: Deletion['kind']): number => deleted.filter((one) => one.kind === kind).length;
    this.note({
      filesRemoved: filesRemoved + count('file'),
      bytesRemoved: deleted.reduce((sum, { size }) => sum + size, bytesRemoved),
      objectVersionsRemoved: objectVersionsRemoved + count('object version'),
    });
    this.noteUnreadable(deleted);
  }

  noteUnreadable(gone: readonly { readonly versions: readonly VersionRange[] }[]): void {
    const ranges = [...this.certificate.unreadableVersions, ...gone.flatMap(({ versions }) => versions)];
    this.note({ unreadableVersions: mergeRanges(ranges) });
  }

  private searchWith(keys: SubjectValues | undefined): SubjectSearch {
    return new SubjectSearch({
      values: this.values,
      columns: pathsOf(this.columns),
      keys: this.keyColumns.length > 0 ? { columns: pathsOf(this.keyColumns), values: keys } : undefined,
    });
  }
}

/** Whether anything of the subject is left, in any place that Weir knows. */
export function holdsSubject({ files, otherFiles, live, log, oldVersions }: Survey): boolean {
  const found = [
    files,
    live,
    log.strays,
    oldVersions.ofData,
    oldVersions.ofLog,
    oldVersions.held.filter(({ isReadable }) => isReadable),
  ];
  return otherFiles > 0 || log.cleanFrom !== undefined || found.some(({ length }) => length > 0);
}
