import { setMaxListeners } from 'node:events';
import type { Caller } from '#lib/audit';
import { isRestricted } from '#lib/catalog';
import { mapInParallel, type Snapshot } from '#lib/core';
import { WeirError } from '#lib/errors';
import { type Field, TRUE } from '#lib/expr';
import type { ScanQuery } from '#lib/query';
import { tagsKeyOf } from '../open/audit-columns.js';
import { type GovernedRead, selecting } from '../open/governed-read.js';
import type { Candidate, ServedChanges } from './candidates.js';
import { FileDescriber, type Described, type DescriberTerms } from './file-describer.js';
import { parseFileId } from './file-names.js';
import { FileWidths } from './file-widths.js';
import { hintTest } from './hint-test.js';
import { Overflow, type RewriteCache } from './rewrite-cache.js';
import { REWRITES_AT_ONCE } from './rewrite-folder.js';
import type { FileListing, FileRequest, ListedFile, ListedId, ServedFile } from './served-file.js';
import { type FileLayout, ServedSchema } from './served-schema.js';
import { type HistoryTerms, ServedHistory } from './served-history.js';
import {
  type BuiltCounts,
  type ServedRecord,
  ServedTable,
  type ServingTerms,
  type UnauditedFile,
  type Watching,
} from './served-table.js';
import type { Waiter } from './shared-work.js';

interface Terms extends DescriberTerms, ServingTerms {
  readonly changes: ServedChanges | undefined;
  readonly cache: RewriteCache;
  readonly read: GovernedRead;
  /** Where a view has been folded into `scan`: what it asks of the table. */
  readonly viewQuery: ScanQuery | undefined;
  /** If so, the view can move to another version of the table while its own stays. */
  readonly isTimed: boolean;
  readonly history: HistoryTerms | undefined;
}

/** A table, or a view that only selects and filters one. Each served file comes from one of the table's. */
export class ScannedTable extends ServedTable {
  readonly changes: ServedChanges | undefined;
  readonly hasChangeFeed: boolean;
  readonly now: Date;
  readonly readsMappingTables: boolean;
  private readonly restricted: boolean;
  private unrestricted: boolean | undefined;
  private decisionDigest: string | undefined;
  private viewName: string | undefined;
  private listingName: string | undefined;
  private ownHistory: ServedHistory | undefined;
  /** For single files, by whether sizes are measured. */
  private readonly describers = new Map<boolean, FileDescriber>();

  constructor(private readonly terms: Terms) {
    super(terms);
    const { snapshot, decision, unanswered, now } = terms.scan;
    this.readsMappingTables = unanswered.lookups.length > 0;
    this.changes = terms.changes;
    this.restricted = decision.restricted || terms.viewQuery !== undefined;
    this.hasChangeFeed =
      !terms.viewQuery &&
      [...snapshot.properties].some(([key, value]) =>
        /^delta\.enableChangeDataFeed=true$/i.test(`${key}=${value}`),
      );
    this.now = now;
  }

  get fingerprint(): string {
    const { names, epoch, measured, scan, changes } = this.terms;
    return (this.listingName ??= names.recipe([
      epoch,
      measured,
      scan.snapshot.id,
      this.version,
      changes,
      this.decided,
      ...(this.schema.layout?.values() ?? []),
    ]));
  }

  override get history(): ServedHistory | undefined {
    const { history } = this.terms;
    return (this.ownHistory ??= history && new ServedHistory(history, this.schema));
  }

  get view(): string {
    const { names, epoch, scan } = this.terms;
    return (this.viewName ??= names.recipe(['view', epoch, scan.access.subject.id, this.decided]));
  }

  get tagsKey(): string {
    return tagsKeyOf(this.terms.scan);
  }

  get source(): Snapshot | undefined {
    return this.terms.viewQuery ? undefined : this.terms.scan.snapshot;
  }

  laidOut(layout: FileLayout): ServedTable {
    const { object, scan } = this.terms;
    const schema = new ServedSchema(object.securable.fullName, scan.decision.view, scan.snapshot, layout);
    const widths = new FileWidths(scan, schema, this.terms.widths.mayNarrow);
    return new ScannedTable({ ...this.terms, schema, widths, history: undefined });
  }

  protected start(caller: Caller, fields: readonly Field[]): Promise<ServedRecord> {
    const { read, viewQuery } = this.terms;
    const select = viewQuery?.select.filter(({ name }) => fields.some((field) => field.name === name));
    return read.start(select ? { ...viewQuery, select } : selecting(fields), caller);
  }

  protected async describe(watching: Watching): Promise<ServedFile[]> {
    return (await this.describeAll(this.terms, watching)).map(({ file }) => file);
  }

  protected build(watching: Watching): Promise<BuiltCounts> {
    return this.buildEach(this.terms, watching).catch((error: unknown) =>
      error instanceof Overflow
        ? this.buildEach({ ...this.terms, measured: true }, watching)
        : Promise.reject(error),
    );
  }

  /** Files that an unrestricted reader gets whole count with their logged sizes. */
  protected async sizes(): Promise<number[]> {
    const sizes: number[] = [];
    const others: Candidate[] = [];
    for (const candidate of (await this.terms.candidates()).values()) {
      const { logged, except } = candidate.slice;
      if (this.restricted || except || logged?.size === undefined) others.push(candidate);
      else if (logged.numRecords !== 0) sizes.push(logged.size);
    }
    for (const { file } of await this.describeAll(this.terms, {}, others)) sizes.push(file.size);
    return sizes;
  }

  /** Also a file that was listed before the table's sizes were measured. */
  protected async find(id: string): Promise<UnauditedFile | undefined> {
    const { caller, cache } = this.terms;
    const wanted = parseFileId(id);
    const candidate = wanted && (await this.terms.candidates()).get(wanted.locator);
    for (const measured of this.terms.measured ? [true, false] : [false]) {
      if (!candidate) break;
      const describer =
        this.describers.get(measured) ?? (await FileDescriber.of({ ...this.terms, measured }, caller));
      this.describers.set(measured, describer);
      const found = await describer.one(candidate, wanted.recipe);
      if (!found || (found.file.id !== id && found.file.lasting?.id !== id)) continue;
      const { file, job, recipe } = found;
      return {
        file,
        build: async (waiter) => job && cache.build(job, waiter),
        read: (range, waiter) =>
          job ? cache.read(job, range, waiter) : recipe.file.source.read(range, waiter.signal),
      };
    }
    return undefined;
  }

  protected redact(error: unknown): unknown {
    return error instanceof Overflow ? error : this.terms.read.redact(error);
  }

  protected async collect(
    { where = TRUE, rowLimit = Infinity, maxFiles = Infinity, after = '' }: FileRequest,
    caller: Caller,
  ): Promise<FileListing> {
    const test = hintTest(where, this.terms.scan, this.schema);
    const wanted = [...(await this.terms.candidates()).values()].filter(
      (each) => each.position > after && test(each) !== 'never',
    );
    const files: ListedFile[] = [];
    if (rowLimit <= 0) return { files, hasMore: false };
    return this.asWaiter(caller.signal, async (waiter) => {
      const describer = await FileDescriber.of(this.terms, waiter);
      let rows = 0;
      // Under a limit the first file is often enough.
      for await (const { file, recipe, job } of describer.all(
        wanted,
        rowLimit < Infinity ? 1 : maxFiles + 1,
      )) {
        if (files.length === maxFiles) return { files, hasMore: true };
        const storageUrl: ListedFile['storageUrl'] = async (seconds) =>
          !job && this.isUnrestricted ? recipe.file.source.signedUrl(seconds) : undefined;
        files.push({ ...file, id: file.id as ListedId, storageUrl });
        if (test(recipe.candidate) === 'always') rows += file.rowCount;
        if (rows >= rowLimit) break;
      }
      return { files, hasMore: false };
    });
  }

  private describeAll(
    terms: Terms,
    { signal = terms.caller.signal, onProgress }: Watching,
    only?: readonly Candidate[],
  ): Promise<Described[]> {
    return this.asWaiter(signal, async (waiter) => {
      const describer = await FileDescriber.of(terms, waiter);
      const all: Described[] = [];
      const candidates = only ?? [...(await terms.candidates()).values()];
      let done = 0;
      for await (const each of describer.all(candidates)) {
        all.push(each);
        done = candidates.indexOf(each.recipe.candidate, done) + 1;
        onProgress?.(done, candidates.length);
      }
      return all;
    });
  }

  private async buildEach(
    terms: Terms,
    { signal = terms.caller.signal, onProgress }: Watching,
  ): Promise<BuiltCounts> {
    const all = await this.describeAll(terms, { signal });
    const jobs = all.flatMap(({ job }) => job ?? []);
    let done = 0;
    onProgress?.(done, jobs.length);
    await this.asWaiter(signal, (waiter) =>
      mapInParallel(jobs, REWRITES_AT_ONCE, async (job) => {
        waiter.signal?.throwIfAborted();
        await terms.cache.build(job, waiter);
        done++;
        onProgress?.(done, jobs.length);
      }),
    );
    return { total: all.length, rewritten: jobs.length };
  }

  /** What `work` has started ahead of its need ends with it. */
  private async asWaiter<T>(
    outer: AbortSignal | undefined,
    work: (waiter: Waiter) => Promise<T>,
  ): Promise<T> {
    const ending = new AbortController();
    const signal = AbortSignal.any([ending.signal, ...(outer ? [outer] : [])]);
    setMaxListeners(0, signal);
    try {
      return await work({ principalId: this.terms.caller.principalId, signal });
    } finally {
      ending.abort(new WeirError('CANCELLED', 'The listing has ended'));
    }
  }

  private get decided(): string {
    const { scan, viewQuery, isTimed } = this.terms;
    return (this.decisionDigest ??=
      scan.decision.fingerprint +
      (viewQuery ? this.tableId : '') +
      (isTimed ? ` ${scan.snapshot.version}` : ''));
  }

  /** Also under the latest version's policies, since a storage URL reveals the table's location. */
  private get isUnrestricted(): boolean {
    const { access, table } = this.terms.scan;
    return (this.unrestricted ??= !this.restricted && !isRestricted(access.subject, table));
  }
}
