import { type FileMetaData, parquetMetadataAsync } from 'hyparquet';
import { LRUCache } from 'lru-cache';
import { WeirError } from '#lib/errors';
import { identityOf } from '#lib/storage';
import { damagedFile, type FoundFile } from './table-files.js';

const FOOTER_GUESS_BYTES = 8 * 2 ** 10;
/** Parsed metadata takes about this many times the bytes that it has in the file. */
const PARSED_GROWTH = 10;

const footers = new LRUCache<string, FileMetaData>({
  maxSize: 128 * 2 ** 20,
  sizeCalculation: (footer, key) => key.length + footer.metadata_length * PARSED_GROWTH,
});

/** A Parquet file's metadata. Callers share the object, and must not change it. */
export async function footerOf({ storage, entry, url }: FoundFile): Promise<FileMetaData> {
  const known = footers.get(identityOf(entry));
  if (known) return known;
  const slice = async (start: number, end = entry.size): Promise<ArrayBuffer> =>
    new Uint8Array(await storage.read(entry.url, { start, end })).buffer;
  try {
    if (entry.size === 0) throw new Error('It is empty, or no regular file');
    const footer = await parquetMetadataAsync(
      { byteLength: entry.size, slice },
      { initialFetchSize: FOOTER_GUESS_BYTES, geoparquet: false },
    );
    footers.set(identityOf(entry), footer);
    return footer;
  } catch (error) {
    if (error instanceof WeirError) throw error;
    throw damagedFile(url, 'is cut short or is no Parquet file: its footer cannot be read');
  }
}
