import { isAscii } from 'node:buffer';

/** UTF-8 texts that share one buffer. A length of 0 stands for no text. */
export interface TextColumn {
  readonly bytes: Uint8Array;
  readonly starts: Uint32Array;
  readonly lengths: Uint32Array;
}

/** A Buffer comes back from another thread as a plain Uint8Array. */
export function bufferOf(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

const BLOCK_BYTES = 16 * 1024;
/** Where Parquet had each text's length. */
const MOST_BYTES_BETWEEN = 4;

/**
 * Decoding costs more for each call than for each byte. So where rows are read in order and are ASCII, they are
 * cut from a block that is decoded once.
 */
export function textReader({ bytes, starts, lengths }: TextColumn): (row: number) => string {
  const buffer = bufferOf(bytes);
  let block: string | undefined;
  let [blockStart, blockEnd, nextStart] = [0, 0, Infinity];
  return (row) => {
    const start = starts[row]!;
    const end = start + lengths[row]!;
    if (start === end) return '';
    if (end > blockEnd && start >= nextStart && start <= nextStart + MOST_BYTES_BETWEEN) {
      blockStart = start;
      blockEnd = Math.min(start + BLOCK_BYTES, buffer.length);
      block = isAscii(buffer.subarray(blockStart, blockEnd))
        ? buffer.toString('latin1', blockStart, blockEnd)
        : undefined;
    }
    nextStart = end;
    if (block !== undefined && start >= blockStart && end <= blockEnd) {
      return block.slice(start - blockStart, end - blockStart);
    }
    return buffer.toString('utf8', start, end);
  };
}

export function noTexts(count: number): TextColumn {
  return { bytes: new Uint8Array(), starts: new Uint32Array(count), lengths: new Uint32Array(count) };
}

export function textColumnOf(count: number, textAt: (row: number) => string | undefined): TextColumn {
  const starts = new Uint32Array(count);
  const lengths = new Uint32Array(count);
  let bytes = Buffer.allocUnsafeSlow(0);
  let used = 0;
  const resize = (size: number): void => {
    const resized = Buffer.allocUnsafeSlow(size);
    bytes.copy(resized, 0, 0, used);
    bytes = resized;
  };
  for (let row = 0; row < count; row++) {
    const text = textAt(row);
    if (!text) continue;
    const mostNeeded = used + text.length * 3;
    if (mostNeeded > bytes.length) resize(mostNeeded * 2);
    starts[row] = used;
    used += lengths[row] = bytes.write(text, used);
  }
  resize(used);
  return { bytes, starts, lengths };
}
