import {
  type Action,
  cancelOut,
  changedSlices,
  type CommitTime,
  type FileSlice,
  isOn,
  onlyAddsColumns,
} from '#lib/core';
import { digest, isTrue } from '#lib/expr';
import { isWithin, resolveLogPath } from '#lib/storage';
import type { GovernedScan } from '../deciding/decider.js';
import { type Candidates, commitOf, type CommitPart } from './candidates.js';
import type { FileNames } from './file-names.js';
import { storedShapeOf } from './recipes.js';
import type { ServedFile } from './served-file.js';
import type { ServedTable } from './served-table.js';

export interface HistoryTerms {
  readonly scan: GovernedScan;
  readonly names: FileNames;
  /** Whatever else decides the files' sizes. */
  readonly sizing: readonly unknown[];
  /** All of the version's files, or some. */
  select(part?: CommitPart): { table: ServedTable; candidates(): Promise<Candidates> };
  redact(error: unknown): unknown;
}

export interface MovedFile extends ServedFile {
  /** False where the reader's rows only move between files. */
  readonly dataChange: boolean;
}

/** What a commit does to the files that one principal is served. */
export interface ServedCommit {
  readonly timestamp: Date;
  readonly added: readonly MovedFile[];
  readonly removed: readonly MovedFile[];
  /** Change data files. Where there are any, they hold all the changes. */
  readonly feed: readonly ServedFile[];
  /** False also where engines could not read the changes before it in the schema after it. */
  readonly hasFeed: boolean;
}

/** Where to look for a source file: among a version's files, or only those of them that a commit names. */
export interface Place {
  readonly version: number;
  readonly commit?: number | undefined;
}

export interface CommitIndex {
  /** By locator, newest first. */
  readonly files: ReadonlyMap<string, readonly Place[]>;
  /** The versions after which the schema may have changed, newest first. */
  readonly schemaEnds: readonly Place[];
}

interface Sourced {
  readonly file: ServedFile;
  readonly locator: string;
  readonly url: string;
}

/** One version of a table in its log, for one principal. */
export class ServedHistory {
  /**
   * Changes with the rows that the reader sees and their masks, and so with the places of files in a stream's order.
   * It outlasts new columns, erasures and upgrades.
   */
  readonly id: string;
  /** A file keeps its name through all versions with the same `shape` and `view`. Both are safe to show. */
  readonly shape: string;
  readonly view: string;
  /** Every request for a range of a file asks for its part again. */
  private readonly parts = new Map<number | undefined, ReturnType<HistoryTerms['select']>>();
  private feedTable: ServedTable | undefined;

  constructor(
    private readonly terms: HistoryTerms,
    table: ServedTable,
  ) {
    const { scan, names, sizing } = terms;
    const { snapshot, decision } = scan;
    const masks = decision.view
      .filter(({ masked }) => masked)
      .map(({ field, expr }) => [field.name, digest(expr)]);
    const folders = table.schema.partitionFields.map(({ name }) => name);
    this.id = names.recipe(['history', snapshot.id, digest(decision.predicate), masks, folders]);
    this.shape = names.recipe(['shape', snapshot.id, storedShapeOf(snapshot)]).slice(0, 8);
    this.view = names.recipe(['log', snapshot.id, table.view, sizing]);
  }

  times(from: number, limit: number): Promise<CommitTime[]> {
    return this.redacting(this.terms.scan.snapshot.table.commitTimes(from, limit));
  }

  oldestVersion(): Promise<number> {
    return this.redacting(this.terms.scan.snapshot.table.oldestVersion());
  }

  /** The table to read a source file through, if it is among this version's that the commit names. */
  async holding(locator: string, commit?: number): Promise<ServedTable | undefined> {
    const part = this.parts.get(commit) ?? this.terms.select(commit === undefined ? undefined : { commit });
    this.parts.set(commit, part);
    return (await this.redacting(part.candidates())).has(locator) ? part.table : undefined;
  }

  /** The table to read this version's change data files through. */
  get feed(): ServedTable {
    return (this.feedTable ??= this.terms.select({
      commit: this.terms.scan.snapshot.version,
      isFeed: true,
    }).table);
  }

  /** It reads the commits, and no data file. */
  index(from: number, to: number): Promise<CommitIndex> {
    return this.redacting(this.indexOf(from, to));
  }

  /**
   * Describes only the files that this version's commit names, unless it changes the schema. Without the version
   * `before`, it is undefined for a commit that removes files.
   */
  commit(before: ServedHistory | undefined, signal: AbortSignal): Promise<ServedCommit | undefined> {
    return this.redacting(this.describe(before, signal));
  }

  private async describe(
    before: ServedHistory | undefined,
    signal: AbortSignal,
  ): Promise<ServedCommit | undefined> {
    const { snapshot } = this.terms.scan;
    const { version, timestamp, actions } = await commitOf(this.terms.scan, snapshot.version);
    const removes = actions.some(({ remove }) => remove);
    if (removes && !before) return undefined;

    const isReshaped = before !== undefined && before.shape !== this.shape;
    const part = isReshaped ? undefined : { commit: version, actions };
    const now = await this.filesOf(part, signal);
    const earlier = (await before?.filesOf(part, signal)) ?? [];
    const changedUrls = new Set(
      this.urlsIn(actions.filter(({ add, remove }) => (add ?? remove)?.dataChange)),
    );
    const differing = (these: Sourced[], others: Sourced[]): (Sourced & { changes: boolean })[] => {
      const staying = new Set(others.map(({ locator }) => locator));
      return these
        .filter(({ locator }) => isReshaped || !staying.has(locator))
        .map((one) => ({ ...one, changes: changedUrls.has(one.url) && !staying.has(one.locator) }));
    };
    const [added, removed] = [differing(now, earlier), differing(earlier, now)];

    const fits = !before || !isReshaped || onlyAddsColumns(before.terms.scan.snapshot, snapshot);
    const hasFeed = fits && isOn(snapshot.properties, 'delta.enableChangeDataFeed');
    const [inserting, deleting] = [added, removed].map((all) => all.filter(({ changes }) => changes));
    // A clone's log is checked against its source only for the files of a snapshot.
    const isOwn = this.urlsIn(actions).every((url) => isWithin(url, snapshot.table.location));
    const deletingUrls = new Set(deleting!.map(({ url }) => url));
    // An engine would take a new deletion vector for the deletion and insertion of all the file's other rows.
    const swapsVector = isOwn && inserting!.some(({ url }) => deletingUrls.has(url));
    const hasChangeData = hasFeed && actions.some(({ cdc }) => cdc);
    let isIdle = !hasChangeData && fits && isOwn && (await this.cancel(inserting!, deleting!, signal));
    let feed: ServedFile[] = [];
    if (hasChangeData || (hasFeed && swapsVector && !isIdle)) {
      feed = await this.feed.prepare({ signal });
      isIdle = feed.length === 0;
    }
    const moved = (files: typeof added): MovedFile[] =>
      files.map(({ file, changes }) => ({ ...file, dataChange: changes && !isIdle }));
    return { timestamp, added: moved(added), removed: moved(removed), feed, hasFeed };
  }

  /** Whether the commit rewrote visible rows only to change hidden ones. */
  private async cancel(inserting: Sourced[], deleting: Sourced[], signal: AbortSignal): Promise<boolean> {
    const { snapshot, decision, enforcement } = this.terms.scan;
    const rowsIn = (files: Sourced[]): number => files.reduce((sum, { file }) => sum + file.rowCount, 0);
    if (isTrue(decision.predicate) || inserting.length === 0 || rowsIn(inserting) !== rowsIn(deleting))
      return false;
    const urls = new Set([...inserting, ...deleting].map(({ url }) => url));
    const slices = await changedSlices(snapshot, snapshot.version, false);
    return cancelOut(
      snapshot,
      slices.filter(({ url }) => urls.has(url)),
      { ...enforcement, signal },
    );
  }

  private async filesOf(part: CommitPart | undefined, signal: AbortSignal): Promise<Sourced[]> {
    const { table, candidates } = this.terms.select(part);
    const [files, sources] = [await table.prepare({ signal }), await candidates()];
    const byPosition = new Map([...sources.values()].map((source) => [source.position, source]));
    return files.map((file) => {
      const { locator, slice } = byPosition.get(file.position)!;
      return { file, locator, url: slice.url };
    });
  }

  private urlsIn(actions: readonly Action[]): string[] {
    const { location } = this.terms.scan.snapshot.table;
    return actions.flatMap(({ add, remove }) => {
      const file = add ?? remove;
      return file ? resolveLogPath(location, file.path) : [];
    });
  }

  private async indexOf(from: number, to: number): Promise<CommitIndex> {
    const { scan, names } = this.terms;
    const files = new Map<string, Place[]>();
    const schemaEnds: Place[] = [];
    for await (const { version: commit, actions } of scan.snapshot.table.commits(from, to)) {
      for (const action of actions) {
        if (action.metaData) schemaEnds.unshift({ version: commit - 1 });
        const [url] = this.urlsIn([action]);
        if (url === undefined) continue;
        const slice: FileSlice = {
          url,
          except: (action.add ?? action.remove)!.deletionVector,
          given: [],
          time: 0,
        };
        const locator = names.locator(slice);
        files.set(locator, [
          { version: action.add ? commit : commit - 1, commit },
          ...(files.get(locator) ?? []),
        ]);
      }
    }
    return { files, schemaEnds };
  }

  private redacting<T>(work: Promise<T>): Promise<T> {
    return work.catch((error: unknown) => Promise.reject(this.terms.redact(error)));
  }
}
