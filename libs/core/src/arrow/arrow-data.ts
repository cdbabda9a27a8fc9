import duckdb from '@duckdb/node-bindings';
import { WeirError } from '#lib/errors';
import type { DataType } from '#lib/expr';
import { bytesAt, dataOf } from '../engine/read-vector.js';
import { fieldsOf } from '../engine/sql-text.js';
import {
  elementOf,
  INLINE_STRING_BYTES,
  integerWidth,
  LIST_BYTES,
  STRING_BYTES,
  validityBytes,
} from '../engine/vector-layout.js';
import type { Arena } from './arena.js';
import type { BatchBody } from './batch-message.js';

// Only values that the result holds are copied. Under a NULL, and between the ranges of a list's child, DuckDB
// leaves whatever was there before, which can be a masked value or a hidden row's.

/** For each row of the output, its position in the vector, or NULL_ROW. */
type Selection = Int32Array;

const NULL_ROW = -1;
const DECIMAL_BYTES = 16;
const MAX_OFFSET = 2 ** 31 - 1;
const NO_BYTES = Buffer.alloc(0);
/** A chunk's own rows are the start of this, which spares a pass over them for each column. */
const ALL_ROWS = Int32Array.from({ length: duckdb.vector_size() }, (_, row) => row);

const isWholeChunk = (rows: Selection): boolean => rows.buffer === ALL_ROWS.buffer;

/** The chunk's columns must have exactly these types. The result points into the chunk and the arena. */
export function batchBody(arena: Arena, chunk: duckdb.DataChunk, types: readonly DataType[]): BatchBody {
  const size = duckdb.data_chunk_get_size(chunk);
  const all = ALL_ROWS.subarray(0, size);
  const body: BatchBody = { nodes: [], buffers: [] };
  types.forEach((type, i) => addArray(body, arena, duckdb.data_chunk_get_vector(chunk, i), size, all, type));
  return body;
}

function addArray(
  body: BatchBody,
  arena: Arena,
  vector: duckdb.Vector,
  size: number,
  selection: Selection,
  type: DataType,
): void {
  const { nodes, buffers } = body;
  const { length } = selection;
  if (type.kind === 'void') return void nodes.push([length, length]);
  const { rows, nullBitmap, nullCount } = withNulls(arena, vector, size, selection);
  const bytes = (width: number): Buffer => (size === 0 ? NO_BYTES : dataOf(vector, size * width));
  nodes.push([length, nullCount]);
  buffers.push(nullCount === 0 ? NO_BYTES : nullBitmap);
  switch (type.kind) {
    case 'boolean':
      buffers.push(packedBits(arena, bytes(1), rows));
      break;
    case 'string':
    case 'binary': {
      const { valueOffsets, data } = strings(arena, bytes(STRING_BYTES), rows);
      buffers.push(valueOffsets, data);
      break;
    }
    case 'decimal':
      buffers.push(decimals(arena, bytes(integerWidth(type)), integerWidth(type), rows));
      break;
    case 'array':
    case 'map': {
      const { valueOffsets, items } = lists(arena, bytes(LIST_BYTES), rows);
      const [child, childSize] = [duckdb.list_vector_get_child(vector), duckdb.list_vector_get_size(vector)];
      buffers.push(valueOffsets);
      addArray(body, arena, child, childSize, items, elementOf(type));
      break;
    }
    case 'struct':
    case 'variant':
      fieldsOf(type).forEach((field, i) =>
        addArray(body, arena, duckdb.struct_vector_get_child(vector, i), size, rows, field.type),
      );
      break;
    default: {
      const width = type.kind === 'float' ? 4 : integerWidth(type);
      buffers.push(gathered(arena, bytes(width), width, rows));
    }
  }
}

function withNulls(
  arena: Arena,
  vector: duckdb.Vector,
  size: number,
  selection: Selection,
): { rows: Selection; nullBitmap: Uint8Array; nullCount: number } {
  const validity: Uint8Array | null =
    size > 0 ? duckdb.vector_get_validity(vector, validityBytes(size)) : null;
  const isAllValid = !validity || validity.every((byte) => byte === 0xff);
  if (isAllValid && (isWholeChunk(selection) || !selection.includes(NULL_ROW)))
    return { rows: selection, nullBitmap: NO_BYTES, nullCount: 0 };
  const nullBitmap = arena.bytes(validityBytes(selection.length));
  const rows = arena.integers(selection.length);
  let nullCount = 0;
  for (let i = 0; i < rows.length; i++) {
    const row = selection[i]!;
    if (row !== NULL_ROW && (!validity || validity[row >>> 3]! & (1 << (row & 7)))) {
      rows[i] = row;
      nullBitmap[i >>> 3]! |= 1 << (i & 7);
    } else {
      rows[i] = NULL_ROW;
      nullCount++;
    }
  }
  return { rows, nullBitmap, nullCount };
}

function packedBits(arena: Arena, data: Buffer, rows: Selection): Uint8Array {
  const bits = arena.bytes(validityBytes(rows.length));
  for (let i = 0; i < rows.length; i++)
    if (rows[i] !== NULL_ROW && data[rows[i]!] !== 0) bits[i >>> 3]! |= 1 << (i & 7);
  return bits;
}

/** Copies each run of neighbouring rows at once, unless there is only one. */
function gathered(arena: Arena, data: Buffer, width: number, rows: Selection): Uint8Array {
  if (isWholeChunk(rows)) return data;
  let values: Uint8Array | undefined;
  for (let end = 0; end < rows.length;) {
    const start = end++;
    const first = rows[start]!;
    if (first === NULL_ROW) continue;
    while (end < rows.length && rows[end] === first + end - start) end++;
    const [from, to] = [first * width, (first + end - start) * width];
    if (end - start === rows.length) return data.subarray(from, to);
    data.copy((values ??= arena.bytes(rows.length * width)), start * width, from, to);
  }
  return values ?? arena.bytes(rows.length * width);
}

/** Arrow's decimals all have 128 bits. */
function decimals(arena: Arena, data: Buffer, width: number, rows: Selection): Uint8Array {
  if (width === DECIMAL_BYTES) return gathered(arena, data, width, rows);
  const words = arena.integers(rows.length * 4);
  const view = viewOf(data);
  for (let i = 0; i < rows.length; i++) {
    if (rows[i] === NULL_ROW) continue;
    const at = rows[i]! * width;
    const low = width === 2 ? view.getInt16(at, true) : view.getInt32(at, true);
    const high = width === 8 ? view.getInt32(at + 4, true) : low >> 31;
    words[i * 4] = low;
    words[i * 4 + 1] = high;
    words[i * 4 + 2] = words[i * 4 + 3] = high >> 31;
  }
  return new Uint8Array(words.buffer, words.byteOffset, words.byteLength);
}

function lists(arena: Arena, data: Buffer, rows: Selection): { valueOffsets: Int32Array; items: Selection } {
  const view = viewOf(data);
  const valueOffsets = offsetsOf(arena, view, rows, LIST_BYTES, 8);
  const items = arena.integers(valueOffsets[rows.length]!);
  for (let i = 0; i < rows.length; i++) {
    if (rows[i] === NULL_ROW) continue;
    let item = view.getUint32(rows[i]! * LIST_BYTES, true);
    for (let at = valueOffsets[i]!; at < valueOffsets[i + 1]!; at++) items[at] = item++;
  }
  return { valueOffsets, items };
}

function strings(
  arena: Arena,
  entries: Buffer,
  rows: Selection,
): { valueOffsets: Int32Array; data: Uint8Array } {
  const view = viewOf(entries);
  const valueOffsets = offsetsOf(arena, view, rows, STRING_BYTES, 0);
  const total = valueOffsets[rows.length]!;
  const data = arena.bytes(total + INLINE_STRING_BYTES);
  const words = viewOf(data);
  for (let end = 0; end < rows.length;) {
    const entry = rows[end]! * STRING_BYTES;
    const at = valueOffsets[end++]!;
    const length = valueOffsets[end]! - at;
    if (length <= INLINE_STRING_BYTES) {
      // What a word holds beyond the string is overwritten by the next ones, or cut off.
      for (let byte = 0; byte < length; byte += 4)
        words.setInt32(at + byte, view.getInt32(entry + 4 + byte, true), true);
      continue;
    }
    // Neighbours usually lie side by side in memory, and one call for them all is many times faster.
    const low = view.getUint32(entry + 8, true);
    const high = view.getInt32(entry + 12, true);
    for (; end < rows.length; end++) {
      const next = rows[end]! * STRING_BYTES;
      const distance = valueOffsets[end]! - at;
      const nextLength = valueOffsets[end + 1]! - valueOffsets[end]!;
      if (nextLength === 0) continue;
      if (nextLength <= INLINE_STRING_BYTES || view.getInt32(next + 12, true) !== high) break;
      if (view.getUint32(next + 8, true) - low !== distance) break;
    }
    data.set(bytesAt(entries, entry, valueOffsets[end]! - at), at);
  }
  return { valueOffsets, data: data.subarray(0, total) };
}

/** The running total of the lengths that lie `lengthAt` bytes into entries of `width` bytes. */
function offsetsOf(
  arena: Arena,
  view: DataView,
  rows: Selection,
  width: number,
  lengthAt: number,
): Int32Array {
  const offsets = arena.integers(rows.length + 1);
  let total = 0;
  for (let i = 0; i < rows.length; i++) {
    if (rows[i] !== NULL_ROW) total += view.getUint32(rows[i]! * width + lengthAt, true);
    offsets[i + 1] = total;
  }
  if (total > MAX_OFFSET)
    throw new WeirError('LIMIT_EXCEEDED', 'A column of one Arrow batch holds at most 2 GiB');
  return offsets;
}

const viewOf = (data: Uint8Array): DataView => new DataView(data.buffer, data.byteOffset, data.byteLength);
