import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { hasCode } from '#lib/errors';
import { Types } from '#lib/expr';
import type { ByteRange } from '#lib/storage';
import { PARQUET_MAGIC } from '../engine/parquet-magic.js';
import { readParquetSql } from '../engine/parquet-paths.js';
import { sqlString } from '../engine/sql-text.js';
import type { Lakehouse } from '../lakehouse.js';
import { damagedLogFile } from '../log/damage.js';
import { type LogTest, parseOrUndefined } from './log-test.js';

/** The first bytes of gzip, zip, Zstandard, bzip2, xz, LZ4, Snappy, 7z, Avro and ORC files, in hex. */
const COMPRESSED = /^(1f8b|504b0304|28b52ffd|425a683|fd377a58|04224d18|ff060000|377abcaf|4f626a01|4f5243)/;
const CHUNK_BYTES = 8 * 2 ** 20;
/** More than the longest spelling of a value. */
const OVERLAP_BYTES = 64 * 1024;

/** An object, or an older version of one. */
export interface Readable {
  readonly url: string;
  readonly size: number;
  read(range?: ByteRange): Promise<Uint8Array>;
}

const startsAsParquet = (bytes: Uint8Array): boolean =>
  Buffer.from(bytes.subarray(0, PARQUET_MAGIC.length)).toString() === PARQUET_MAGIC;

export async function isParquet({ url, size, read }: Readable): Promise<boolean> {
  if (url.endsWith('.parquet')) return true;
  return size >= PARQUET_MAGIC.length && startsAsParquet(await read({ start: 0, end: PARQUET_MAGIC.length }));
}

/** Its bytes would not show a value that it holds. */
export async function isCompressed({ size, read }: Readable): Promise<boolean> {
  return size >= 4 && COMPRESSED.test(Buffer.from(await read({ start: 0, end: 4 })).toString('hex'));
}

/** For a file in a format that Weir does not know. */
export async function textQuotes({ size, read }: Readable, test: LogTest): Promise<boolean> {
  for (let start = 0; start < size; start += CHUNK_BYTES) {
    const bytes = await read({ start, end: Math.min(size, start + CHUNK_BYTES + OVERLAP_BYTES) });
    if (test.isInText(Buffer.from(bytes).toString())) return true;
  }
  return false;
}

/** For any file in a log's folder. It goes by the bytes, whatever a replay would make of them. */
export async function logFileQuotes(
  lakehouse: Lakehouse,
  file: Readable,
  test: LogTest,
  signal: AbortSignal | undefined,
): Promise<boolean> {
  if (file.size === 0) return false;
  const bytes = await file.read();
  const lines = startsAsParquet(bytes)
    ? await rowsAsJson(lakehouse, file.url, bytes, test, signal).catch((error: unknown) => {
        if (!hasCode(error, 'TABLE_DAMAGED')) throw error;
        return [Buffer.from(bytes).toString()];
      })
    : Buffer.from(bytes).toString().split('\n');
  return lines.some((line) => test.placesIn(parseOrUndefined(line) ?? line).length > 0);
}

/** Only those that may quote the subject, since a checkpoint can have millions. */
function rowsAsJson(
  lakehouse: Lakehouse,
  url: string,
  bytes: Uint8Array,
  { needles }: LogTest,
  signal: AbortSignal | undefined,
): Promise<string[]> {
  return lakehouse.engine.withSession(signal, async (session) => {
    const copy = path.join(await session.newFolder(), 'log.parquet');
    await writeFile(copy, bytes);
    session.diagnose = async () => damagedLogFile(url, 'it cannot be decoded');
    const sql = `SELECT c0 FROM (SELECT CAST(to_json(line) AS VARCHAR) AS c0 FROM ${readParquetSql([copy])} line)
      WHERE regexp_matches(c0, ${sqlString(needles.join('|'))}, 'i')`;
    return (await session.allRows(sql, [Types.string])).map(([line]) => line as string);
  });
}
