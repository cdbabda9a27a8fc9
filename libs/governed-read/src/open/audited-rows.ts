import { stat } from 'node:fs/promises';
import type { Format, Rows } from '#lib/core';
import type { Value } from '#lib/expr';
import type { ReadRecords } from './read-record.js';

/** Rows that start their tables' records before the first one leaves, and finish them however the read ends. */
export class AuditedRows implements Rows {
  constructor(
    private readonly rows: Rows,
    private readonly start: () => Promise<ReadRecords>,
  ) {}

  get columns(): Rows['columns'] {
    return this.rows.columns;
  }

  get rowCount(): number {
    return this.rows.rowCount;
  }

  values(): AsyncIterable<Value[][]> {
    return this.audited(this.rows.values(), () => 0);
  }

  encode(format: Format): AsyncIterable<Uint8Array> {
    return this.audited(this.rows.encode(format), (chunk) => chunk.byteLength);
  }

  async writeParquet(path: string): Promise<number> {
    const { rows } = this;
    async function* written(): AsyncIterable<number> {
      await rows.writeParquet(path);
      yield (await stat(path)).size;
    }
    for await (const _ of this.audited(written(), (size) => size));
    return rows.rowCount;
  }

  private async *audited<T>(chunks: AsyncIterable<T>, sizeOf: (chunk: T) => number): AsyncIterable<T> {
    const record = await this.start();
    let complete = false;
    let bytes = 0;
    try {
      for await (const chunk of chunks) {
        bytes += sizeOf(chunk);
        yield chunk;
      }
      complete = true;
    } catch (error) {
      record.fail(error);
      throw error;
    } finally {
      await record.finish({ rows: this.rows.rowCount, bytes }, complete);
    }
  }
}
