import { viewOf } from '../../snapshot/columns/text-column.js';
import type { Decompress } from './codecs.js';

/** Copies move this many bytes at a time, and so may read and write that far beyond their ends. */
const STRIDE = 16;
const LONG_LITERAL = 60;

/**
 * Snappy's raw format. A result lasts only until the next call: the libraries allocate a buffer for each page,
 * which costs more than decompressing it.
 */
export function snappyDecompressor(): Decompress {
  let memory = new Uint8Array();
  return (compressed, length) => {
    // The input comes first, so that a literal is a copy like any other.
    const start = compressed.length + STRIDE;
    if (memory.length < start + length + STRIDE) memory = new Uint8Array((start + length + STRIDE) * 2);
    memory.set(compressed);
    const afterLength = compressed.findIndex((byte) => byte < 0x80) + 1;
    expand(viewOf(memory), afterLength, compressed.length, start, start + length);
    return memory.subarray(start, start + length);
  };
}

function expand(view: DataView, at: number, inputEnd: number, start: number, end: number): void {
  let to = start;
  while (at < inputEnd) {
    const tag = view.getUint8(at++);
    const kind = tag & 3;
    let count = (tag >> 2) + 1;
    let from: number;
    if (kind === 0) {
      if (count > LONG_LITERAL) {
        const width = count - LONG_LITERAL;
        count = ((view.getInt32(at, true) << (32 - 8 * width)) >>> (32 - 8 * width)) + 1;
        at += width;
      }
      from = at;
      at += count;
    } else if (kind === 1) {
      count = ((tag >> 2) & 7) + 4;
      from = to - (((tag >> 5) << 8) | view.getUint8(at++));
    } else {
      from = to - (kind === 2 ? view.getUint16(at, true) : view.getUint32(at, true));
      at += kind === 2 ? 2 : 4;
    }
    const stop = to + count;
    if (at > inputEnd || stop > end || (kind !== 0 && (from < start || from === to))) break;
    if (to - from < 4) {
      while (to < stop) view.setUint8(to++, view.getUint8(from++));
    } else {
      const isFar = to - from >= STRIDE;
      for (; to < stop; to += STRIDE, from += STRIDE) {
        // A double is the widest value that costs nothing, and keeps its bits unless it is NaN.
        const low = view.getFloat64(from, true);
        const high = view.getFloat64(from + 8, true);
        if (isFar && !Number.isNaN(low) && !Number.isNaN(high)) {
          view.setFloat64(to, low, true);
          view.setFloat64(to + 8, high, true);
          continue;
        }
        view.setInt32(to, view.getInt32(from, true), true);
        view.setInt32(to + 4, view.getInt32(from + 4, true), true);
        view.setInt32(to + 8, view.getInt32(from + 8, true), true);
        view.setInt32(to + 12, view.getInt32(from + 12, true), true);
      }
    }
    to = stop;
    if (at === inputEnd && to === end) return;
  }
  throw new Error('a page is not valid Snappy');
}
