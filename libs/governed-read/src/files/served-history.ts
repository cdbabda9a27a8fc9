import {
  type Action,
  changedSlices,
  type CommitTime,
  type FileSlice,
  isOn,
  newRowsOf,
  onlyAddsColumns,
} from '#lib/core';
import { digest } from '#lib/expr';
import { isWithin, resolveLogPath } from '#lib/storage';
import type { GovernedScan } from '../deciding/decider.js';
import { type Candidates, commitOf, type CommitPart } from './candidates.js';
import type { FileNames } from './file-names.js';
import type { FileWidths } from './file-widths.js';
import type { ServedFile } from './served-file.js';
import type { ServedSchema } from './served-schema.js';
import type { ServedTable } from './served-table.js';

export interface HistoryTerms {
  readonly scan: GovernedScan;
  readonly names: FileNames;
  readonly widths: FileWidths;
  /** Whatever else decides the files' sizes and bytes. */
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
  /** It renames files that its source does not name. */
  readonly isReshaped: boolean;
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
  /** Differs where its name in the log does. */
  readonly name: string;
}

/** One version of a table in its log, for one principal. */
export class ServedHistory {
  /**
   * Changes with the rows that the reader sees and their masks, and so with the places of files in a stream's order.
   * It outlasts new columns, erasures and upgrades.
   */
  readonly id: string;
  /** Equal for versions with the same id and schema. */
  readonly shape: string;
  /** The principal and its policies. It outlasts new columns that none of them touches, and is safe to show. */
  readonly view: string;
  private readonly fileShapes = new Map<number, string>();
  /** Every request for a range of a file asks for its part again. */
  private readonly parts = new Map<number | undefined, ReturnType<HistoryTerms['select']>>();
  private feedTable: ServedTable | undefined;

  constructor(
    private readonly terms: HistoryTerms,
    schema: ServedSchema,
  ) {
    const { scan, names, widths, sizing } = terms;
    const { snapshot, decision } = scan;
    const masks = decision.view
      .filter(({ masked }) => masked)
      .map(({ field, expr }) => [field.name, digest(expr)]);
    const folders = schema.partitionFields.map(({ name }) => name);
    this.id = names.recipe(['history', snapshot.id, digest(decision.predicate), masks, folders]);
    this.shape = names.recipe(['schema', snapshot.id, widths.shapeAt(widths.full)]);
    const policies = [digest(decision.predicate), widths.least, widths.digestsAt(widths.least)];
    this.view = names.recipe(['log', scan.access.subject.id, policies, sizing]);
  }

  /** A file of this width keeps its name through all versions that have this shape and the same `view`. It is safe to show. */
  fileShape(width = this.terms.widths.full): string {
    const { names, widths } = this.terms;
    const shape = this.fileShapes.get(width) ?? names.recipe(['shape', widths.shapeAt(width)]).slice(0, 8);
    this.fileShapes.set(width, shape);
    return shape;
  }

  hasFileShape(shape: string): boolean {
    return this.terms.widths.all.findLast((width) => this.fileShape(width) === shape) !== undefined;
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
   * Describes only the files that this version's commit names, unless it changes their columns. Without the version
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

    const isReshaped =
      before !== undefined && (before.view !== this.view || !this.hasFileShape(before.fileShape()));
    const part = isReshaped ? undefined : { commit: version, actions };
    const now = await this.filesOf(part, signal);
    const earlier = (await before?.filesOf(part, signal)) ?? [];
    const changedUrls = new Set(
      this.urlsIn(actions.filter(({ add, remove }) => (add ?? remove)?.dataChange)),
    );
    const differing = (these: Sourced[], others: Sourced[]): (Sourced & { changes: boolean })[] => {
      const staying = new Map(others.map(({ locator, name }) => [locator, name]));
      return these
        .filter(({ locator, name }) => staying.get(locator) !== name)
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
    const appended = fits && isOwn ? await this.appended(inserting!, deleting!, signal) : undefined;
    const needsFeed = hasChangeData || (hasFeed && swapsVector && !appended);
    const feed = needsFeed ? await this.feed.prepare({ signal }) : [];
    const isIdle = needsFeed && feed.length === 0;
    const moved = (files: typeof added): MovedFile[] =>
      files.map((one) => ({
        ...one.file,
        dataChange: one.changes && !isIdle && (appended?.has(one) ?? true),
      }));
    return { timestamp, added: moved(added), removed: moved(removed), feed, hasFeed, isReshaped };
  }

  /** Where the commit rewrote visible rows only to change what is hidden: the files that hold its new rows, and no others. */
  private async appended(
    inserting: Sourced[],
    deleting: Sourced[],
    signal: AbortSignal,
  ): Promise<ReadonlySet<Sourced> | undefined> {
    const { snapshot, decision, enforcement } = this.terms.scan;
    const rowsIn = (files: Sourced[]): number => files.reduce((sum, { file }) => sum + file.rowCount, 0);
    if (!decision.restricted || deleting.length === 0 || rowsIn(inserting) < rowsIn(deleting))
      return undefined;
    const urls = new Set([...inserting, ...deleting].map(({ url }) => url));
    const slices = (await changedSlices(snapshot, snapshot.version, false)).filter(({ url }) =>
      urls.has(url),
    );
    const counts = await newRowsOf(snapshot, slices, { ...enforcement, signal });
    if (!counts) return undefined;
    const newRows = new Map(
      slices.flatMap(({ url }, index) => (counts[index] ? [[url, counts[index]]] : [])),
    );
    const files = inserting.filter(({ url }) => newRows.has(url));
    return files.every(({ url, file }) => newRows.get(url) === file.rowCount) ? new Set(files) : undefined;
  }

  private async filesOf(part: CommitPart | undefined, signal: AbortSignal): Promise<Sourced[]> {
    const { table, candidates } = this.terms.select(part);
    const [files, sources] = [await table.prepare({ signal }), await candidates()];
    const byPosition = new Map([...sources.values()].map((source) => [source.position, source]));
    return files.map((file) => {
      const { locator, slice } = byPosition.get(file.position)!;
      return { file, locator, url: slice.url, name: this.view + file.lasting!.id };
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
