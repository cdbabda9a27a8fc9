import type { Caller } from '#lib/audit';
import { denied, type StoredSecurable } from '#lib/catalog';
import type { Snapshot } from '#lib/core';
import type { Field } from '#lib/expr';
import type { ByteRange } from '#lib/storage';
import type { ReadRecord, Totals } from '../open/read-record.js';
import type { ServedChanges } from './candidates.js';
import type { ReadRecords } from './gateway/read-records.js';
import type {
  FileListing,
  FileRequest,
  ListedId,
  ReadableFile,
  ServedFile,
  TableSize,
} from './served-file.js';
import type { FileLayout, ServedSchema } from './served-schema.js';
import type { ServedHistory } from './served-history.js';
import type { Waiter } from './shared-work.js';

/** A table or a view, at one version. */
export interface ServedObject {
  readonly securable: StoredSecurable;
  readonly version: number;
  readonly timestamp: Date;
}

export interface ServingTerms {
  readonly caller: Caller;
  readonly records: ReadRecords;
  readonly object: ServedObject;
  readonly schema: ServedSchema;
}

/** The audit records of a read: one for each table. */
export type ServedRecord = Pick<ReadRecord, 'fail' | 'finish' | 'around'>;

/** A served file, and the unaudited way to its bytes. */
export interface UnauditedFile {
  readonly file: ServedFile;
  build(waiter: Waiter): Promise<void>;
  read(range: ByteRange, waiter: Waiter): AsyncIterable<Uint8Array>;
}

/** The number of files, and of those that need building. */
export interface BuiltCounts {
  readonly total: number;
  readonly rewritten: number;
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

export const totalsOf = ({ files }: { readonly files: readonly ServedFile[] }): Totals => ({
  rows: files.reduce((sum, { rowCount }) => sum + rowCount, 0),
  bytes: files.reduce((sum, { size }) => sum + size, 0),
});

/** What other libraries may do with a table. Every way to its bytes, statistics and counts is audited. */
export type AuditedTable = Omit<ServedTable, 'prepare' | 'buildAll' | 'laidOut' | 'source' | 'history'>;

/**
 * One version of a table or a view, or a table's changes up to one, as files for one principal. It lasts for one
 * request. This class audits and redacts, and its subclasses find the files.
 */
export abstract class ServedTable {
  readonly tableId: string;
  readonly schema: ServedSchema;
  readonly version: number;
  readonly timestamp: Date;
  abstract readonly changes: ServedChanges | undefined;
  abstract readonly hasChangeFeed: boolean;
  /** The time that date functions gave. */
  abstract readonly now: Date;
  /** If so, the decision can change while the revision stays. */
  abstract readonly readsMappingTables: boolean;
  /** Equal only while the same files would be listed. It is safe to show. */
  abstract readonly fingerprint: string;
  /** Identifies the principal and what its policies let it see, whatever the version. It is safe to show. */
  abstract readonly view: string;
  /** Changes with the tags that a record of the read would list. */
  abstract readonly tagsKey: string;
  /** The version as its log has it, with all that is hidden. A view has none. */
  abstract readonly source: Snapshot | undefined;

  constructor(private readonly serving: ServingTerms) {
    const { securable, version, timestamp } = serving.object;
    this.tableId = securable.id;
    this.schema = serving.schema;
    this.version = version;
    this.timestamp = timestamp;
  }

  /** The same rows in files of this layout. A view's computed files stay as they are. */
  abstract laidOut(layout: FileLayout): ServedTable;

  /** Only for one version of a table. */
  get history(): ServedHistory | undefined {
    return undefined;
  }

  /** Records a read of every column. */
  startRead(caller: Caller): Promise<ServedRecord> {
    return this.start(caller, this.schema.fields);
  }

  /** Describes every file. Only for the gateway's log, whose bytes are audited as they leave. */
  prepare(watching: Watching = {}): Promise<ServedFile[]> {
    return this.redacting(this.describe(watching));
  }

  /** Builds every file ahead of its first read. */
  buildAll(watching: Watching = {}): Promise<BuiltCounts> {
    return this.redacting(this.build(watching));
  }

  /** It is audited as a read of every column of these files. `caller` is for a later request of the same principal. */
  async list(request: FileRequest = {}, caller = this.serving.caller): Promise<FileListing> {
    const record = await this.startRead(caller);
    return this.redacting(record.around(() => this.collect(request, caller), totalsOf));
  }

  /** For planning. */
  async size(): Promise<TableSize> {
    const record = await this.start(this.serving.caller, []);
    const sizes = await this.redacting(
      record.around(
        () => this.sizes(),
        () => ({ rows: 0, bytes: 0 }),
      ),
    );
    return { files: sizes.length, bytes: sizes.reduce((sum, size) => sum + size, 0) };
  }

  /** The record of the listing covers its bytes. */
  async listedFile(id: ListedId): Promise<ReadableFile> {
    const found = await this.require(id);
    return { ...found.file, read: (range) => this.redacted(found.read(range, this.serving.caller)) };
  }

  async recordedFile(id: string): Promise<RecordedFile> {
    const { records, caller: opener } = this.serving;
    const found = await this.require(id);
    return {
      ...found.file,
      build: (signal) => this.redacting(found.build({ ...opener, signal })),
      readAs: (caller, range) =>
        this.redacted(records.audited(caller, this, () => found.read(range, caller), found.file)),
    };
  }

  protected abstract start(caller: Caller, fields: readonly Field[]): Promise<ServedRecord>;
  protected abstract describe(watching: Watching): Promise<ServedFile[]>;
  protected abstract build(watching: Watching): Promise<BuiltCounts>;
  protected abstract collect(request: FileRequest, caller: Caller): Promise<FileListing>;
  protected abstract sizes(): Promise<number[]>;
  /** Undefined unless a listing would hold the very same file now. */
  protected abstract find(id: string): Promise<UnauditedFile | undefined>;
  protected abstract redact(error: unknown): unknown;

  private async require(id: string): Promise<UnauditedFile> {
    const found = await this.redacting(this.find(id));
    if (found) return found;
    const { caller, object } = this.serving;
    const problem = `The file is not part of the table as ${caller.principalName} may see it now`;
    throw denied(object.securable, problem, 'Query the table again.');
  }

  private redacting<T>(work: Promise<T>): Promise<T> {
    return work.catch((error: unknown) => Promise.reject(this.redact(error)));
  }

  private async *redacted(chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
    try {
      yield* chunks;
    } catch (error) {
      throw this.redact(error);
    }
  }
}
