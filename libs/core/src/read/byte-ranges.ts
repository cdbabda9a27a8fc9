import { WeirError } from '#lib/errors';
import { type ByteRange, type FileCache, localPathOf, readAhead, takeChunk } from '#lib/storage';
import { assertNotReplaced, damagedFile, type FoundFile } from './table-files.js';

const CHUNK_BYTES = 4 * 2 ** 20;
const CHUNKS_AT_ONCE = 2;
/** Made once, since an error's stack costs as much as a small read. */
const LEFT = new WeirError('CANCELLED', 'The read was cancelled');

/** Reads parts of data files. Those of a remote file come from the file cache, and fill it. */
export class ByteRanges {
  constructor(private readonly cache: FileCache) {}

  /** Fetching stops when the reader leaves, or at the signal. */
  async *read(file: FoundFile, { start, end }: ByteRange, signal?: AbortSignal): AsyncIterable<Uint8Array> {
    const starts = Array.from(
      { length: Math.ceil((end - start) / CHUNK_BYTES) },
      (_, at) => start + at * CHUNK_BYTES,
    );
    const reading = new AbortController();
    const cancel = (): void => reading.abort(signal?.reason);
    signal?.throwIfAborted();
    signal?.addEventListener('abort', cancel);
    try {
      yield* readAhead(starts, CHUNKS_AT_ONCE, (from) =>
        this.chunk(file, { start: from, end: Math.min(end, from + CHUNK_BYTES) }, reading.signal),
      );
    } finally {
      signal?.removeEventListener('abort', cancel);
      reading.abort(LEFT);
    }
  }

  private async chunk(file: FoundFile, range: ByteRange, signal: AbortSignal): Promise<Uint8Array> {
    const { url, storage, entry } = file;
    signal.throwIfAborted();
    if (range.end > entry.size) throw damagedFile(url, 'is cut short');
    if (localPathOf(entry.url) === undefined) return this.cache.read(storage, entry, range, signal);
    const chunk = await storage.read(entry.url, range, takeChunk);
    if (chunk.byteLength !== range.end - range.start) throw damagedFile(url, 'is cut short');
    // In another file, the same range could be a hidden column's.
    await assertNotReplaced(file);
    return chunk;
  }
}
