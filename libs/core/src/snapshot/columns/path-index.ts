import { folderPrefix, isWithin, resolveLogPath } from '../../storage/location.js';
import { type TextColumn, textReader } from './text-column.js';

/** Finds files by their canonical URL, however the log spells their paths. */
export interface PathIndex {
  /** Of the URL, less the table's folder where it starts with that. */
  readonly hashes: Int32Array;
  /** An open-addressed hash table of row numbers plus one. */
  readonly slots: Uint32Array;
  /** 1 where the URL is not simply the table's folder followed by the path. */
  readonly irregular: Uint8Array;
  /** The rows whose files lie outside the table's folder. */
  readonly outside: readonly number[];
}

const SLASH = 0x2f;
const DOT = 0x2e;
const PERCENT = 0x25;

/** The bytes that mean the same in any spelling of a path. A colon may end a scheme, so it is not one. */
const ORDINARY = new Uint8Array(256).map((_, byte) =>
  Number(/[\w!$&'()*+,.;=@~-]/.test(String.fromCharCode(byte))),
);

export function indexPaths(paths: TextColumn, tableUrl: string): PathIndex {
  const { bytes, starts, lengths } = paths;
  const count = starts.length;
  const hashes = new Int32Array(count);
  const irregular = new Uint8Array(count);
  const outside: number[] = [];
  const slots = new Uint32Array(2 ** Math.ceil(Math.log2(count * 1.5 + 1)));
  const pathAt = textReader(paths);
  const folder = folderPrefix(tableUrl);

  for (let row = 0; row < count; row++) {
    const start = starts[row]!;
    const end = start + lengths[row]!;
    if (isCanonical(bytes, start, end)) {
      hashes[row] = hashOf(bytes, start, end);
    } else {
      const url = resolveLogPath(tableUrl, pathAt(row));
      const key = Buffer.from(url.startsWith(folder) ? url.slice(folder.length) : url);
      hashes[row] = hashOf(key, 0, key.length);
      irregular[row] = 1;
      if (!isWithin(url, tableUrl)) outside.push(row);
    }
  }
  const mask = slots.length - 1;
  for (let row = 0; row < count; row++) {
    let slot = hashes[row]! & mask;
    while (slots[slot] !== 0) slot = (slot + 1) & mask;
    slots[slot] = row + 1;
  }
  return { hashes, slots, irregular, outside };
}

/** Calls `visit` with each row that has this hash. */
export function visitHash({ hashes, slots }: PathIndex, hash: number, visit: (row: number) => void): void {
  const mask = slots.length - 1;
  for (let slot = hash & mask; slots[slot] !== 0; slot = (slot + 1) & mask) {
    if (hashes[slots[slot]! - 1] === hash) visit(slots[slot]! - 1);
  }
}

/** A quick test that the usual relative path passes. Failing it only costs time. */
function isCanonical(bytes: Uint8Array, start: number, end: number): boolean {
  if (bytes[start] === SLASH || bytes[start] === DOT || bytes[end - 1] === SLASH) return false;
  for (let at = start; at < end; at++) {
    const byte = bytes[at]!;
    if (ORDINARY[byte] === 1) continue;
    if (byte === SLASH && bytes[at + 1] !== SLASH && bytes[at + 1] !== DOT) continue;
    const isSpaceOrPercent = bytes[at + 1] === 0x32 && (bytes[at + 2] === 0x30 || bytes[at + 2] === 0x35);
    if (byte !== PERCENT || !isSpaceOrPercent || at + 2 >= end) return false;
  }
  return true;
}

function hashOf(bytes: Uint8Array, start: number, end: number): number {
  let hash = end - start;
  let at = start;
  for (; at + 4 <= end; at += 4) {
    const word = bytes[at]! | (bytes[at + 1]! << 8) | (bytes[at + 2]! << 16) | (bytes[at + 3]! << 24);
    hash = Math.imul(hash ^ word, 0x9e3779b1);
    hash ^= hash >>> 15;
  }
  for (; at < end; at++) hash = Math.imul(hash ^ bytes[at]!, 0x85ebca6b);
  return hash ^ (hash >>> 16);
}
