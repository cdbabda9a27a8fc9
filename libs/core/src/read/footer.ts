import { type FileMetaData, parquetMetadata } from 'hyparquet';
import { LRUCache } from 'lru-cache';
import type { WeirError } from '#lib/errors';
import { type ByteRange, collect, identityOf, localPathOf } from '#lib/storage';
import type { ByteRanges } from './byte-ranges.js';
import { damagedFile, type FoundFile } from './table-files.js';

/** Up to this size, one request for a whole remote file is cheaper than several for its parts. */
export const SMALL_FILE_BYTES = 128 * 2 ** 10;
/** The metadata's length and the magic number. */
const TRAILER_BYTES = 8;
const MAGIC = 'PAR1';
/** Parsed metadata takes about this many times the bytes that it has in the file. */
const PARSED_GROWTH = 10;

const footers = new LRUCache<string, FileMetaData>({
  maxSize: 128 * 2 ** 20,
  sizeCalculation: (footer, key) => key.length + footer.metadata_length * PARSED_GROWTH,
});

export interface FooterOptions {
  /** How much of the file's end to read first. More can save a request, and may take data bytes. */
  readonly tailBytes?: number;
  readonly signal?: AbortSignal | undefined;
}

export function footerRange(footer: FileMetaData, fileSize: number): ByteRange {
  return { start: fileSize - TRAILER_BYTES - footer.metadata_length, end: fileSize };
}

/** A Parquet file's metadata. Callers share the object, and must not change it. */
export async function footerOf(
  file: FoundFile,
  ranges: ByteRanges,
  { tailBytes = TRAILER_BYTES, signal }: FooterOptions = {},
): Promise<FileMetaData> {
  const key = identityOf(file.entry);
  const known = footers.get(key);
  if (known) return known;

  const { size, url } = file.entry;
  const last = async (bytes: number): Promise<Buffer> =>
    Buffer.concat(await collect(ranges.read(file, { start: Math.max(0, size - bytes), end: size }, signal)));
  if (size < TRAILER_BYTES) throw unreadable(file);
  const tail = await last(size <= SMALL_FILE_BYTES && localPathOf(url) === undefined ? size : tailBytes);
  const length = tail.readUInt32LE(tail.length - TRAILER_BYTES) + TRAILER_BYTES;
  if (tail.toString('latin1', tail.length - MAGIC.length) !== MAGIC || length > size) throw unreadable(file);
  // A copy, because statistics can be views of these bytes, and would keep the whole tail in memory.
  const bytes = new Uint8Array(length <= tail.length ? tail.subarray(-length) : await last(length));
  try {
    const footer = parquetMetadata(bytes.buffer, { geoparquet: false });
    footers.set(key, footer);
    return footer;
  } catch {
    throw unreadable(file);
  }
}

function unreadable({ url }: FoundFile): WeirError {
  return damagedFile(url, 'is cut short or is no Parquet file: its footer cannot be read');
}
