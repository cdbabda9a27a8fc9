import { createReadStream } from 'node:fs';
import path from 'node:path';
import type { DuckDBDataChunk } from '@duckdb/node-api';
import type { Value } from '#lib/expr';
import type { Engine } from '../engine/engine.js';
import type { Column } from '../engine/layer.js';
import { gather, type Parts } from '../engine/parts.js';
import type { Session } from '../engine/session.js';
import { columnAt, sqlName, sqlString } from '../engine/sql-text.js';
import { checkOutput, deliver } from './output-file.js';
import { rowTextSql } from './row-text-sql.js';
import { assertFormat, type Format, type Rows } from './rows.js';
import { csvHeader, framed, type TextFormat } from './text-format.js';

const FILE_CHUNK_BYTES = 2 ** 20;

/** Rows that the engine computes, anew for each pass. */
export class EngineRows implements Rows {
  rowCount = 0;

  constructor(
    readonly engine: Pick<Engine, 'open' | 'withSession'>,
    readonly columns: readonly Column[],
    /** Gives columns c0, c1, … of exactly those types. */
    readonly parts: (session: Session) => Parts,
    readonly signal?: AbortSignal,
  ) {}

  values(): AsyncIterable<Value[][]> {
    return this.inSession((session) => this.batches(session));
  }

  encode(format: Format): AsyncIterable<Uint8Array> {
    assertFormat(format);
    if (format === 'parquet') return this.inSession((session) => this.parquetBytes(session));
    if (format === 'arrow') return this.inSession((session) => this.arrowMessages(session));
    const text = this.inSession((session) => this.text(session, format));
    return framed(format, this.columns, text);
  }

  writeParquet(target: string): Promise<number> {
    return this.write(target, (session) => this.parquetFile(session));
  }

  /** The bytes of `encode`. DuckDB's CSV writer, told to quote nothing, only ends each line. */
  writeLines(format: 'csv' | 'jsonl', target: string): Promise<number> {
    const line = rowTextSql(format, this.columns, { newline: false });
    const name = format === 'csv' ? csvHeader(this.columns) : 'line';
    const options = `FORMAT csv, HEADER ${format === 'csv'}, QUOTE '', ESCAPE ''`;
    return this.write(target, (session) => this.copied(session, `${line} AS ${sqlName(name)}`, options));
  }

  private async write(target: string, produce: (session: Session) => Promise<string>): Promise<number> {
    await checkOutput(target);
    await this.engine.withSession(this.signal, async (session) => deliver(await produce(session), target));
    return this.rowCount;
  }

  private async *inSession<T>(produce: (session: Session) => AsyncIterable<T>): AsyncGenerator<T> {
    this.rowCount = 0;
    const session = await this.engine.open(this.signal);
    try {
      for await (const item of produce(session)) {
        session.onWait?.(true);
        yield item;
        session.onWait?.(false);
      }
    } catch (error) {
      session.assertOpen();
      throw error;
    } finally {
      await session.close();
    }
  }

  private async *streamed(session: Session): AsyncGenerator<string> {
    for await (const { sql, inAnyOrder } of this.parts(session)) {
      if (inAnyOrder) await session.allowAnyOrder();
      yield sql;
    }
  }

  private async *batches(session: Session): AsyncGenerator<Value[][]> {
    const types = this.columns.map((column) => column.type);
    for await (const sql of this.streamed(session)) {
      for await (const rows of session.rows(sql, types)) {
        this.rowCount += rows.length;
        yield rows;
      }
    }
  }

  private async *text(session: Session, format: TextFormat): AsyncGenerator<Uint8Array> {
    const line = rowTextSql(format, this.columns);
    for await (const sql of this.streamed(session)) {
      for await (const { bytes, rowCount } of session.text(`SELECT ${line} FROM (${sql})`)) {
        this.rowCount += rowCount;
        yield bytes;
      }
    }
  }

  private async *arrowMessages(session: Session): AsyncGenerator<Uint8Array> {
    const { ArrowEncoder } = await import('../arrow/arrow-encoder.js');
    const encoder = new ArrowEncoder(this.columns);
    const encode = (chunk: DuckDBDataChunk): { batch: Uint8Array; rowCount: number } => ({
      batch: encoder.batch(chunk),
      rowCount: chunk.rowCount,
    });
    const types = this.columns.map((column) => column.type);
    for await (const sql of this.streamed(session)) {
      for await (const { batch, rowCount } of session.typedChunks(sql, types, encode)) {
        if (this.rowCount === 0) yield encoder.schema;
        this.rowCount += rowCount;
        yield batch;
      }
    }
    if (this.rowCount === 0) yield encoder.schema;
    yield encoder.end;
  }

  private async *parquetBytes(session: Session): AsyncGenerator<Uint8Array> {
    const file = await this.parquetFile(session);
    for await (const bytes of createReadStream(file, { highWaterMark: FILE_CHUNK_BYTES })) {
      session.assertOpen();
      yield bytes as Buffer;
    }
  }

  private parquetFile(session: Session): Promise<string> {
    const named = this.columns.map(({ name }, i) => `${columnAt(i)} AS ${sqlName(name)}`);
    return this.copied(session, named.join(', '), 'FORMAT parquet');
  }

  /** Gives the path of a file that lasts as long as the session. */
  private async copied(session: Session, selection: string, options: string): Promise<string> {
    const relation = await gather(session, this.parts(session));
    const file = path.join(await session.newFolder(), 'rows');
    const copy = `COPY (SELECT ${selection} FROM (${relation})) TO ${sqlString(file)} (${options})`;
    this.rowCount = (await session.run(copy)).rowsChanged;
    return file;
  }
}
