import PQueue from 'p-queue';
import { WeirError } from '#lib/errors';
import { returnChunk } from '#lib/storage';

const READS_AT_ONCE = 16;
const MAX_OPEN = 512;

interface Reader {
  readonly queue: PQueue;
  open: number;
}

/**
 * Each principal has a few reads of storage under way and queues the rest, so that it cannot take every connection
 * and thread. A slot is held while a chunk is read and not while it is sent, since engines leave replies unread.
 */
export class FetchSlots {
  private readonly readers = new Map<string, Reader>();

  constructor(private readonly maxOpen = MAX_OPEN) {}

  async hold<T>(principalId: string, work: () => Promise<T>): Promise<T> {
    const reader = this.enter(principalId);
    try {
      return await reader.queue.add(work);
    } finally {
      this.leave(principalId, reader);
    }
  }

  /** A chunk's buffer is used again, so it must have been sent before the next is asked for. */
  async *stream(principalId: string, chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
    const reader = this.enter(principalId);
    const source = chunks[Symbol.asyncIterator]();
    const next = (): Promise<IteratorResult<Uint8Array>> => reader.queue.add(() => source.next());
    try {
      for (let step = await next(); !step.done; step = await next()) {
        yield step.value;
        returnChunk(step.value);
      }
    } finally {
      this.leave(principalId, reader);
      await source.return?.();
    }
  }

  private enter(principalId: string): Reader {
    const reader = this.readers.get(principalId) ?? {
      queue: new PQueue({ concurrency: READS_AT_ONCE }),
      open: 0,
    };
    if (reader.open >= this.maxOpen) {
      throw new WeirError('TOO_MANY_REQUESTS', `A principal may fetch ${this.maxOpen} files at once`, {
        suggestion: 'Try again shortly.',
      });
    }
    reader.open++;
    this.readers.set(principalId, reader);
    return reader;
  }

  private leave(principalId: string, reader: Reader): void {
    if (--reader.open === 0) this.readers.delete(principalId);
  }
}
