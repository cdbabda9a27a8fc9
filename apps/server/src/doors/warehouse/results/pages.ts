import { type Batch, plainBatch } from './result.js';

/** How far the server reads ahead of the client, and so about the largest page. */
export const READ_AHEAD_BYTES = 8 * 2 ** 20;

export interface Page {
  readonly batches: readonly Batch[];
  /** The rows that came before. */
  readonly offset: number;
  readonly hasMore: boolean;
}

export interface PageSize {
  readonly maxRows?: number | undefined;
  readonly maxBytes?: number | undefined;
}

/** Cuts lazy batches into pages. `fill` must have ended before each `take`. */
export class Pages {
  offset = 0;

  private readonly source: AsyncIterator<Batch>;
  private waiting: Batch[] = [];
  private waitingBytes = 0;
  private isRead = false;

  constructor(batches: AsyncIterable<Batch>) {
    this.source = batches[Symbol.asyncIterator]();
  }

  get isExhausted(): boolean {
    return this.isRead && this.waiting.length === 0;
  }

  async fill(signal: AbortSignal): Promise<void> {
    while (!this.isRead && (this.waitingBytes < READ_AHEAD_BYTES || this.waiting.length < 2)) {
      signal.throwIfAborted();
      const next = await this.source.next();
      if (next.done) this.isRead = true;
      else if (next.value.rowCount > 0) this.keep(next.value);
    }
  }

  /** An Arrow batch is not cut, so a page of one may exceed its size. */
  take({ maxRows = 0, maxBytes = 0 }: PageSize): Page {
    const batches: Batch[] = [];
    let rowsLeft = maxRows > 0 ? maxRows : Infinity;
    let bytesLeft = maxBytes > 0 ? maxBytes : Infinity;
    // One batch stays behind, so that a promise of more rows is always kept.
    while (this.waiting.length > (this.isRead ? 0 : 1)) {
      const { content, rowCount, byteCount } = this.waiting[0]!;
      const leastRows = content instanceof Uint8Array ? rowCount : 1;
      if (batches.length > 0 && (leastRows > rowsLeft || byteCount > bytesLeft)) break;
      batches.push(this.shift(rowsLeft));
      rowsLeft -= rowCount;
      bytesLeft -= byteCount;
    }
    const { offset } = this;
    for (const { rowCount } of batches) this.offset += rowCount;
    return { batches, offset, hasMore: !this.isExhausted };
  }

  /** Ends the read, which frees its slot and finishes its audit record. */
  async close(): Promise<void> {
    await this.source.return?.();
    this.waiting = [];
  }

  private keep(batch: Batch): void {
    this.waiting.push(batch);
    this.waitingBytes += batch.byteCount;
  }

  private shift(maxRows: number): Batch {
    const batch = this.waiting.shift()!;
    const { content, rowCount, byteCount } = batch;
    if (content instanceof Uint8Array || rowCount <= maxRows) {
      this.waitingBytes -= byteCount;
      return batch;
    }
    const head = plainBatch(content.slice(0, maxRows));
    const rest = content.slice(maxRows);
    this.waiting.unshift({ content: rest, rowCount: rest.length, byteCount: byteCount - head.byteCount });
    this.waitingBytes -= head.byteCount;
    return head;
  }
}
