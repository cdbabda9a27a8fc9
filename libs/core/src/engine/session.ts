import { randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { type DuckDBConnection, DuckDBDataChunk, type DuckDBResult } from '@duckdb/node-api';
import type { WeirError } from '#lib/errors';
import type { DataType, Value } from '#lib/expr';
import { diskFailure, type DiskSpace } from '#lib/storage';
import { DownloadLinks } from './download-links.js';
import { cancelled, type Failure, failureOf, raiseSql, unexplained } from './failure.js';
import { readChunk, readJoined } from './read-vector.js';
import { NATIVE_CALLS } from './slots.js';
import { columnAt, columnList, sqlCast, sqlType } from './sql-text.js';
import { writeChunk } from './write-vector.js';

const CHUNK_ROWS = 2048;
const INTERRUPT_EVERY_MS = 20;

type Batch = Iterable<readonly Value[]>;
type Converter<T> = (chunk: DuckDBDataChunk) => T;

export interface SessionOptions {
  readonly scratch: string;
  /** The folder of downloads, if DuckDB may not open it. */
  readonly deniedDownloads: string | undefined;
  readonly disk: DiskSpace;
  /** Whether DuckDB has spill files. It does not say which session they are for. */
  readonly isSpilling: () => boolean;
  readonly signal: AbortSignal | undefined;
  /** Called when DuckDB has given up on the whole database. */
  readonly onBroken: () => void;
}

/** One connection, for one read or write. Its tables and files go when it closes. */
export class Session {
  /** Set by whoever lends files to statements, to say which of them made one fail. */
  diagnose: ((failure: Failure) => Promise<WeirError | undefined>) | undefined;
  /** Set by whoever limits the session, to word the refusal. */
  tooBig: ((limit: 'memory' | 'spill') => WeirError) | undefined;
  /** Is told when the work begins and ceases to wait for its consumer. */
  onWait: ((isWaiting: boolean) => void) | undefined;
  readonly downloadLinks: DownloadLinks;

  private readonly ending = new AbortController();
  private readonly cleanUps: (() => void | Promise<void>)[] = [];
  private readonly checks: WeirError[] = [];
  private readonly connected: Promise<void>;
  private connection: DuckDBConnection | undefined;
  private running: Promise<unknown> | undefined;
  private streaming: DuckDBResult | undefined;
  private closing: Promise<void> | undefined;
  private tableCount = 0;
  private hasFiles = false;

  constructor(
    connecting: Promise<DuckDBConnection>,
    private readonly options: SessionOptions,
  ) {
    this.connected = connecting.then(
      (connection) => void (this.connection = connection),
      (error: unknown) => this.stop(error),
    );
    this.downloadLinks = new DownloadLinks(options.deniedDownloads, options.scratch);
    this.onClose(() => this.downloadLinks.close());
    const cancel = (): void => void this.close().catch(() => undefined);
    options.signal?.addEventListener('abort', cancel);
    this.onClose(() => options.signal?.removeEventListener('abort', cancel));
    const giveWay = (error: WeirError): void => {
      if (this.hasFiles || options.isSpilling()) this.stop(error);
    };
    this.onClose(options.disk.watch(giveWay));
    if (options.signal?.aborted) cancel();
  }

  assertOpen(): void {
    this.ending.signal.throwIfAborted();
  }

  /** Closes the session when `work` has ended. */
  async use<T>(work: (session: Session) => Promise<T>): Promise<T> {
    try {
      return await work(this);
    } catch (error) {
      this.assertOpen();
      throw error;
    } finally {
      await this.close();
    }
  }

  /** Closes the session, whose work then fails with this reason. */
  stop(reason: unknown): void {
    this.ending.abort(reason);
    void this.close().catch(() => undefined);
  }

  /** Runs a statement to its end. Use `rows` to read a result that may be large. */
  run(sql: string): Promise<DuckDBResult> {
    return this.explained((connection) => connection.run(sql));
  }

  /** Later statements may give rows in any order but that of an ORDER BY. Otherwise DuckDB streams on one thread. */
  async allowAnyOrder(): Promise<void> {
    await this.run('SET SESSION preserve_insertion_order = false');
  }

  /** How a statement fails, if it does. */
  async probe(sql: string): Promise<Failure | undefined> {
    try {
      await this.native((connection) => connection.run(sql));
      return undefined;
    } catch (error) {
      this.assertOpen();
      return failureOf(error);
    }
  }

  /** `sql` gives columns c0, c1, … of these types. */
  rows(sql: string, types: readonly DataType[]): AsyncGenerator<Value[][]> {
    return this.typedChunks(sql, types, ({ chunk }) => readChunk(chunk, types));
  }

  /** The same rows, as `convert` makes them of DuckDB's own chunks. */
  typedChunks<T>(sql: string, types: readonly DataType[], convert: Converter<T>): AsyncGenerator<T> {
    const typed = types.map((type, i) => sqlCast(columnAt(i), type));
    return this.chunks(`SELECT ${typed.join(', ')} FROM (${sql})`, convert);
  }

  async allRows(sql: string, types: readonly DataType[]): Promise<Value[][]> {
    const all: Value[][] = [];
    for await (const rows of this.rows(sql, types)) all.push(...rows);
    return all;
  }

  /** `sql` gives one string, never NULL, for each row. */
  text(sql: string): AsyncGenerator<{ bytes: Buffer; rowCount: number }> {
    return this.chunks(sql, ({ chunk, rowCount }) => ({ bytes: readJoined(chunk), rowCount }));
  }

  /** Makes a table of columns c0, c1, … from values, which never pass through SQL text. */
  async load(types: readonly DataType[], batches: Iterable<Batch> | AsyncIterable<Batch>): Promise<string> {
    const table = this.newTableName();
    const columns = types.map((type, i) => `${columnAt(i)} ${sqlType(type)}`);
    await this.run(`CREATE TEMP TABLE ${table} (${columns.join(', ')})`);
    const appender = await this.explained((connection) => connection.createAppender(table));
    const chunk = DuckDBDataChunk.create(columnList(types.length).map((_, i) => appender.columnType(i)));
    let waiting: (readonly Value[])[] = [];
    const append = async (isLast: boolean): Promise<void> => {
      chunk.reset();
      writeChunk(chunk.chunk, types, waiting);
      waiting = [];
      await this.explained(async () => {
        appender.appendDataChunk(chunk);
        if (isLast) appender.closeSync();
      });
    };
    try {
      for await (const batch of batches) {
        for (const row of batch) {
          if (waiting.push(row) < CHUNK_ROWS) continue;
          await append(false);
          await nextTurn();
        }
      }
      await append(true);
    } catch (error) {
      // Otherwise the appender would flush when it is collected, into whatever the connection runs then.
      appender.clear();
      throw error;
    }
    return table;
  }

  newTableName(): string {
    return `t${this.tableCount++}`;
  }

  /** SQL that makes its statement fail with this error. */
  raise(error: WeirError): string {
    return raiseSql(this.checks.push(error) - 1);
  }

  async newFolder(): Promise<string> {
    const folder = path.join(this.options.scratch, randomUUID());
    await this.options.disk
      .write(0, () => fs.mkdir(folder))
      .catch((error: unknown) => Promise.reject(diskFailure(error)));
    this.hasFiles = true;
    this.onClose(() => fs.rm(folder, { recursive: true, force: true }));
    return folder;
  }

  /** A path for one file, which costs less than a folder. */
  async newFilePath(): Promise<string> {
    // Refuses where the disk's reserve has been touched.
    await this.options.disk.write(0, async () => undefined);
    const file = path.join(this.options.scratch, randomUUID());
    this.hasFiles = true;
    this.onClose(() => fs.rm(file, { force: true }));
    return file;
  }

  /** Runs once everything of the session is gone. */
  afterClose(action: () => void): void {
    this.onClose(() => void this.close().then(action, action));
  }

  /** Runs at once if the session has closed already. */
  onClose(cleanUp: () => void | Promise<void>): void {
    if (this.closing) void this.closing.then(cleanUp, cleanUp).catch(() => undefined);
    else this.cleanUps.push(cleanUp);
  }

  close(): Promise<void> {
    return (this.closing ??= this.shutDown());
  }

  private async shutDown(): Promise<void> {
    this.ending.abort(cancelled());
    await this.connected;
    // An interrupt is lost if it comes before the statement has begun on its thread.
    const interrupts = setInterval(() => this.connection?.interrupt(), INTERRUPT_EVERY_MS);
    this.connection?.interrupt();
    await this.running?.catch(() => undefined);
    clearInterval(interrupts);
    this.streaming?.closeSync();
    this.connection?.closeSync();
    await Promise.all(this.cleanUps.map(async (cleanUp) => cleanUp()));
  }

  /** A slot is held only while a chunk is fetched, so a slow consumer keeps nobody waiting. */
  private async *chunks<T>(sql: string, convert: Converter<T>): AsyncGenerator<T> {
    const result = await this.explained(
      async (connection) => (this.streaming = await connection.stream(sql)),
    );
    const fetchChunk = (): Promise<DuckDBDataChunk | null> => this.explained(() => result.fetchChunk());
    try {
      for (let ahead: ReturnType<typeof fetchChunk> | undefined; ;) {
        const chunk: DuckDBDataChunk | null = await (ahead ?? fetchChunk());
        // An interrupted result can look like one that has ended.
        this.assertOpen();
        if (!chunk || chunk.rowCount === 0) return;
        // After a full chunk the next is seldom far, and is fetched during the conversion.
        ahead = chunk.rowCount === CHUNK_ROWS ? fetchChunk() : undefined;
        let converted: T;
        try {
          converted = convert(chunk);
        } finally {
          // Nothing runs while the consumer has its turn. A failure is thrown after these rows.
          await ahead?.catch(() => undefined);
        }
        this.assertOpen();
        yield converted;
      }
    } finally {
      result.closeSync();
    }
  }

  private async native<T>(call: (connection: DuckDBConnection) => Promise<T>): Promise<T> {
    if (!this.connection) await this.connected;
    const { signal } = this.ending;
    const running = NATIVE_CALLS.use(
      () => (signal.aborted ? Promise.reject(signal.reason) : call(this.connection!)),
      signal,
    );
    this.running = running;
    return running;
  }

  private async explained<T>(call: (connection: DuckDBConnection) => Promise<T>): Promise<T> {
    try {
      return await this.native(call);
    } catch (error) {
      this.assertOpen();
      const failure = failureOf(error);
      if (failure.kind === 'FATAL') this.options.onBroken();
      this.streaming?.closeSync();
      if (failure.exhausted && this.tooBig) throw this.tooBig(failure.exhausted);
      const known =
        (failure.raised === undefined ? undefined : this.checks[failure.raised]) ?? failure.certain;
      throw known ?? (await this.diagnose?.(failure)) ?? unexplained(failure);
    }
  }
}
