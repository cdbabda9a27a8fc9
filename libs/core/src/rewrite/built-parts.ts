import { createReadStream } from 'node:fs';
import fs from 'node:fs/promises';
import { type FileMetaData, parquetMetadata } from 'hyparquet';
import { diskFailure } from '#lib/storage';
import type { Session } from '../engine/session.js';
import { type Batch, type COMPRESSIONS, writeBatch } from './build-columns.js';
import { type ChunkStatistics, chunkStatisticsOf } from './chunk-statistics.js';

/** The footer's length and the closing magic number. */
const TRAILER_BYTES = 8;
const FOOTER_GUESS_BYTES = 32 * 2 ** 10;

/** One of the Parquet files that lie end to end in a built file. */
export interface BuiltPart {
  readonly start: number;
  readonly end: number;
  readonly footer: FileMetaData;
  readonly statistics: ChunkStatistics;
}

/** Writes a part for each batch to `file`, in place of what it held. */
export async function writeParts(
  session: Session,
  batches: readonly Batch[],
  compression: (typeof COMPRESSIONS)[number],
  file: string,
): Promise<BuiltPart[]> {
  const parts: BuiltPart[] = [];
  const later = batches.length > 1 ? await session.newFilePath() : file;
  for (const batch of batches) {
    const start = parts.at(-1)?.end ?? 0;
    const written = start === 0 ? file : later;
    await writeBatch(session, batch, compression, written);
    try {
      parts.push(await describe(written, start));
      if (written !== file)
        await fs.writeFile(file, createReadStream(written, { highWaterMark: 2 ** 20 }), { flag: 'a' });
    } catch (error) {
      throw diskFailure(error);
    }
  }
  return parts;
}

async function describe(file: string, start: number): Promise<BuiltPart> {
  const handle = await fs.open(file);
  try {
    const { size } = await handle.stat();
    const lastBytes = async (count: number): Promise<Buffer<ArrayBuffer>> =>
      (await handle.read(Buffer.alloc(count), 0, count, size - count)).buffer;
    let tail = await lastBytes(Math.min(size, FOOTER_GUESS_BYTES));
    const length = tail.readUInt32LE(tail.length - TRAILER_BYTES) + TRAILER_BYTES;
    if (length > tail.length) tail = await lastBytes(length);
    const footer = parquetMetadata(tail.buffer, { geoparquet: false });
    return { start, end: start + size, footer, statistics: chunkStatisticsOf(tail.subarray(-length)) };
  } finally {
    await handle.close();
  }
}
