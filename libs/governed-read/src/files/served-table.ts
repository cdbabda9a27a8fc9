import { setMaxListeners } from 'node:events';
import type { Caller } from '#lib/audit';
import { denied, isRestricted } from '#lib/catalog';
import { mapInParallel } from '#lib/core';
import { WeirError } from '#lib/errors';
import { TRUE } from '#lib/expr';
import type { ByteRange } from '#lib/storage';
import { type GovernedRead, selecting } from '../open/governed-read.js';
import type { ReadRecord, Totals } from '../open/read-record.js';
import type { Candidate, ServedChanges } from './candidates.js';
import { FileDescriber, type Described, type DescriberTerms } from './file-describer.js';
import { parseFileId } from './file-names.js';
import type { ReadRecords } from './gateway/read-records.js';
import { hintTest } from './hint-test.js';
import { Overflow, type RewriteCache } from './rewrite-cache.js';
import { REWRITES_AT_ONCE } from './rewrite-folder.js';
import type {
  FileListing,
  FileRequest,
  ListedFile,
  ListedId,
  ReadableFile,
  ServedFile,
  TableSize,
} from './served-file.js';
import type { ServedSchema } from './served-schema.js';
import type { Waiter } from './shared-work.js';

interface Terms extends DescriberTerms {
  readonly caller: Caller;
  readonly changes: ServedChanges | undefined;
  readonly cache: RewriteCache;
  readonly read: GovernedRead;
  readonly records: ReadRecords;
}

/** A file that no listing's record covers. Reading it starts a record, or joins the caller's current one. */
export interface RecordedFile extends ServedFile {
  /** Resolves once its bytes are ready. Reading builds it too. */
  build(signal: AbortSignal): Promise<void>;
  readAs(caller: Caller, range: ByteRange): AsyncIterable<Uint8Array>;
}

export interface Watching {
  /** Default: that of the caller who opened the table. */
  readonly signal?: AbortSignal | undefined;
  /** In files. While counting they include those with no visible row, so show only a coarse share. */
  readonly onProgress?: ((done: number, total: number) => void) | undefined;
}

/** What other libraries may do with a table. Every way to its bytes, statistics and counts is audited. */
export type AuditedTable = Omit<ServedTable, 'prepare' | 'buildAll'>;

/** One version of a table, or its changes up to one, as files for one principal. It lasts for one request. */
export class ServedTable {
  readonly tableId: string;
  readonly schema: ServedSchema;
  readonly version: number;
  readonly timestamp: Date;
  readonly changes: ServedChanges | undefined;
  readonly restricted: boolean;
  readonly hasChangeFeed: boolean;
  /** The time that the policies' date functions gave. */
  readonly now: Date;
  /** If so, the decision can change while the revision stays. */
  readonly readsMappingTables: boolean;
  private unrestricted: boolean | undefined;
  private decisionDigest: string | undefined;
  private viewName: string | undefined;
  private listingName: string | undefined;

  constructor(private readonly terms: Terms) {
    const { snapshot, decision, unanswered, table, now } = terms.scan;
    this.tableId = table.securable.id;
    this.readsMappingTables = unanswered.lookups.length > 0;
    this.schema = terms.schema;
    this.version = snapshot.version;
    this.timestamp = snapshot.timestamp;
    this.changes = terms.changes;
    this.restricted = decision.restricted;
    this.hasChangeFeed = [...snapshot.properties].some(([key, value]) =>
      /^delta\.enableChangeDataFeed=true$/i.test(`${key}=${value}`),
    );
    this.now = now;
  }

  /** Equal only while the same files would be listed. It is safe to show. */
  get fingerprint(): string {
    const { names, epoch, measured, scan, changes } = this.terms;
    return (this.listingName ??= names.recipe([
      epoch,
      measured,
      scan.snapshot.id,
      this.version,
      changes,
      this.decided,
    ]));
  }

  /** Identifies the principal and what its policies let it see, whatever the version. It is safe to show. */
  get view(): string {
    const { names, epoch, scan } = this.terms;
    return (this.viewName ??= names.recipe(['view', epoch, scan.access.subject.id, this.decided]));
  }

  /** Records a read of every column. */
  startRead(caller: Caller): Promise<ReadRecord> {
    return this.terms.read.start(selecting(this.schema.fields), caller);
  }

  /** Describes every file, and builds none. Only for the gateway's log, whose bytes are audited as they leave. */
  async prepare(watching: Watching = {}): Promise<ServedFile[]> {
    const all = await this.redacting(this.describeAll(this.terms, watching));
    return all.map(({ file }) => file);
  }

  /** Builds every file ahead of its first read. Gives the number of files, and of those that need building. */
  buildAll(watching: Watching = {}): Promise<{ total: number; rewritten: number }> {
    const again = (error: unknown): ReturnType<ServedTable['buildAll']> =>
      error instanceof Overflow
        ? this.build({ ...this.terms, measured: true }, watching)
        : Promise.reject(error);
    return this.redacting(this.build(this.terms, watching).catch(again));
  }

  /** It builds nothing, and is audited as a read of every column of these files. */
  async list(request: FileRequest = {}): Promise<FileListing> {
    const record = await this.startRead(this.terms.caller);
    const totalsOf = ({ files }: FileListing): Totals => ({
      rows: files.reduce((sum, { rowCount }) => sum + rowCount, 0),
      bytes: files.reduce((sum, { size }) => sum + size, 0),
    });
    return this.redacting(record.around(() => this.collect(request), totalsOf));
  }

  /** For planning. Files that an unrestricted reader gets whole count with their logged sizes. */
  async size(): Promise<TableSize> {
    const { read, candidates } = this.terms;
    const measure = async (): Promise<TableSize> => {
      const sizes: number[] = [];
      const others: Candidate[] = [];
      for (const candidate of (await candidates()).values()) {
        const { logged, except } = candidate.slice;
        if (this.restricted || except || logged?.size === undefined) others.push(candidate);
        else if (logged.numRecords !== 0) sizes.push(logged.size);
      }
      for (const { file } of await this.describeAll(this.terms, {}, others)) sizes.push(file.size);
      return { files: sizes.length, bytes: sizes.reduce((sum, size) => sum + size, 0) };
    };
    const record = await read.start(selecting([]));
    return this.redacting(record.around(measure, () => ({ rows: 0, bytes: 0 })));
  }

  /** The record of the listing covers its bytes. */
  async listedFile(id: ListedId): Promise<ReadableFile> {
    const found = await this.redacting(this.find(id));
    return { ...found.file, read: (range) => this.redacted(this.bytesOf(found, range, this.terms.caller)) };
  }

  async recordedFile(id: string): Promise<RecordedFile> {
    const { cache, records, caller: opener } = this.terms;
    const found = await this.redacting(this.find(id));
    const { file, job } = found;
    return {
      ...file,
      build: async (signal) => job && this.redacting(cache.build(job, { ...opener, signal })),
      readAs: (caller, range) =>
        this.redacted(records.audited(caller, this, () => this.bytesOf(found, range, caller), file)),
    };
  }

  private bytesOf({ job, recipe }: Described, range: ByteRange, waiter: Waiter): AsyncIterable<Uint8Array> {
    return job ? this.terms.cache.read(job, range, waiter) : recipe.file.source.read(range, waiter.signal);
  }

  /** Refused unless a listing would hold the very same file now, or did until the table's sizes were measured. */
  private async find(id: string): Promise<Described> {
    const { scan, caller } = this.terms;
    const wanted = parseFileId(id);
    const candidate = wanted && (await this.terms.candidates()).get(wanted.locator);
    for (const measured of this.terms.measured ? [true, false] : [false]) {
      if (!candidate) break;
      const describer = await FileDescriber.of({ ...this.terms, measured }, caller);
      const found = await describer.one(candidate, wanted.recipe);
      if (found?.file.id === id) return found;
    }
    const problem = `The file is not part of the table as ${caller.principalName} may see it now`;
    throw denied(scan.table.securable, problem, 'Query the table again.');
  }

  private async collect({
    where = TRUE,
    rowLimit = Infinity,
    maxFiles = Infinity,
    after = '',
  }: FileRequest): Promise<FileListing> {
    const test = hintTest(where, this.terms.scan, this.schema);
    const wanted = [...(await this.terms.candidates()).values()].filter(
      (each) => each.position > after && test(each) !== 'never',
    );
    const files: ListedFile[] = [];
    if (rowLimit <= 0) return { files, hasMore: false };
    return this.asWaiter(this.terms.caller.signal, async (waiter) => {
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

  private async build(
    terms: Terms,
    { signal = terms.caller.signal, onProgress }: Watching,
  ): ReturnType<ServedTable['buildAll']> {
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
    return (this.decisionDigest ??= this.terms.scan.decision.fingerprint);
  }

  /** Also under the latest version's policies, since a storage URL reveals the table's location. */
  private get isUnrestricted(): boolean {
    const { access, table } = this.terms.scan;
    return (this.unrestricted ??= !this.restricted && !isRestricted(access.subject, table));
  }

  private redacting<T>(work: Promise<T>): Promise<T> {
    return work.catch((error: unknown) => Promise.reject(this.terms.read.redact(error)));
  }

  private async *redacted(chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
    try {
      yield* chunks;
    } catch (error) {
      throw this.terms.read.redact(error);
    }
  }
}
