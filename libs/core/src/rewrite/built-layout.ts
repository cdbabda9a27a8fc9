import type { ByteRange } from '#lib/storage';
import { PARQUET_MAGIC } from '../engine/parquet-magic.js';

const ZEROS = new Uint8Array(256 * 2 ** 10);

/** A run of column chunks, in the source file or in the file that `buildFile` wrote. */
export interface Segment extends ByteRange {
  readonly from: 'source' | 'built';
}

/** How a served file is put together. It is plain JSON. */
export interface BuiltLayout {
  /** They follow the magic number, with no gaps. */
  readonly segments: readonly Segment[];
  /** Base64, with its length and the closing magic number. */
  readonly footer: string;
  /** Without padding: the least size at which the file can be served. */
  readonly size: number;
  /** The size of the file that `buildFile` wrote. At 0, it wrote none. */
  readonly builtBytes: number;
}

export type SegmentReaders = Record<
  Segment['from'],
  (range: ByteRange) => AsyncIterable<Uint8Array> | Iterable<Uint8Array>
>;

/** A range of the served file at this size: the row groups, then zeros, then the footer. */
export async function* readBuilt(
  layout: BuiltLayout,
  size: number,
  range: ByteRange,
  readers: SegmentReaders,
): AsyncIterable<Uint8Array> {
  if (size < layout.size) throw new RangeError('A file cannot be served at less than its own size');
  let offset = 0;
  /** Moves past the next piece of the file, and gives the part of it that is wanted. */
  const next = (length: number): ByteRange | undefined => {
    const wanted = { start: Math.max(range.start - offset, 0), end: Math.min(range.end - offset, length) };
    offset += length;
    return wanted.start < wanted.end ? wanted : undefined;
  };

  const magic = next(PARQUET_MAGIC.length);
  if (magic) yield Buffer.from(PARQUET_MAGIC).subarray(magic.start, magic.end);
  for (const { from, start, end } of layout.segments) {
    const part = next(end - start);
    if (part) yield* readers[from]({ start: start + part.start, end: start + part.end });
  }
  const padding = next(size - layout.size);
  let zeros = padding ? padding.end - padding.start : 0;
  for (; zeros > ZEROS.length; zeros -= ZEROS.length) yield ZEROS;
  const footer = next(size - offset);
  // Engines guess the footer's length and ask for more, which one write then answers.
  if (footer) {
    const wanted = Buffer.from(layout.footer, 'base64').subarray(footer.start, footer.end);
    yield Buffer.concat([ZEROS.subarray(0, zeros), wanted]);
  } else if (zeros > 0) yield ZEROS.subarray(0, zeros);
}
