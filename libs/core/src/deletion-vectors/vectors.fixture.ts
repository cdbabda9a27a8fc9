import { writeFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { crc32 } from 'node:zlib';

const Z85 = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#';

const u16 = (values: number[]) => Buffer.from(Uint16Array.from(values).buffer);
const u32 = (values: number[]) => Buffer.from(Uint32Array.from(values).buffer);

function grouped(values: readonly number[], size: number) {
  const groups = new Map<number, number[]>();
  for (const value of values) {
    const key = Math.floor(value / size);
    if (!groups.get(key)?.push(value % size)) groups.set(key, [value % size]);
  }
  return [...groups];
}

function container(values: number[], asRuns: boolean) {
  if (asRuns) {
    const runs: number[] = [];
    for (const [i, value] of values.entries()) {
      if (values[i - 1] === value - 1) runs[runs.length - 1]!++;
      else runs.push(value, 0);
    }
    return u16([runs.length / 2, ...runs]);
  }
  if (values.length <= 4096) return u16(values);
  const bits = Buffer.alloc(8192);
  for (const value of values) bits[value >> 3]! |= 1 << (value & 7);
  return bits;
}

/** With `withRuns`, every other container is run-length encoded. */
function roaring(values: number[], withRuns: boolean) {
  const groups = grouped(values, 2 ** 16);
  const cookie = withRuns
    ? [u16([12347, groups.length - 1]), Buffer.alloc(Math.ceil(groups.length / 8), 0b01010101)]
    : [u32([12346, groups.length])];
  const head = Buffer.concat([...cookie, u16(groups.flatMap(([key, low]) => [key, low.length - 1]))]);
  const bodies = groups.map(([, low], i) => container(low, withRuns && i % 2 === 0));
  let at = head.length + groups.length * 4;
  const offsets = withRuns && groups.length < 4 ? [] : bodies.map(({ length }) => (at += length) - length);
  return Buffer.concat([head, u32(offsets), ...bodies]);
}

/** The rows are in ascending order. */
export function bitmapOf(rows: readonly number[], withRuns = false) {
  const buckets = grouped(rows, 2 ** 32);
  const bodies = buckets.flatMap(([high, low]) => [u32([high]), roaring(low, withRuns)]);
  return Buffer.concat([u32([1681511377, buckets.length, 0]), ...bodies]);
}

export function inlineVector(rows: readonly number[]) {
  const bitmap = bitmapOf(rows);
  const padded = Buffer.concat([bitmap, Buffer.alloc(-bitmap.length & 3)]);
  let text = '';
  for (let at = 0; at < padded.length; at += 4) {
    for (let power = 4; power >= 0; power--)
      text += Z85[Math.floor(padded.readUInt32BE(at) / 85 ** power) % 85];
  }
  return { storageType: 'i', pathOrInlineDv: text, sizeInBytes: bitmap.length, cardinality: rows.length };
}

/** Writes one file that holds all the vectors, and gives their descriptors. */
export function storedVectors(path: string, ...vectors: (readonly number[])[]) {
  let file = Buffer.from([1]);
  const descriptors = vectors.map((rows) => {
    const bitmap = bitmapOf(rows, true);
    const offset = file.length;
    file = Buffer.concat([file, u32([bitmap.length]).reverse(), bitmap, u32([crc32(bitmap)]).reverse()]);
    const pathOrInlineDv = pathToFileURL(path).href;
    return { storageType: 'p', pathOrInlineDv, offset, sizeInBytes: bitmap.length, cardinality: rows.length };
  });
  writeFileSync(path, file);
  return descriptors;
}
