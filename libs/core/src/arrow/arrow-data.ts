import duckdb from '@duckdb/node-bindings';
import * as arrow from 'apache-arrow';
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

// Only values that the result holds are copied. Under a NULL, and between the ranges of a list's child, DuckDB
// leaves whatever was there before, which can be a masked value or a hidden row's.

/** For each row of the output, its position in the vector, or NULL_ROW. */
type Selection = Int32Array;

const NULL_ROW = -1;
const DECIMAL_BYTES = 16;
const MAX_OFFSET = 2 ** 31 - 1;

/** The chunk's columns must have exactly these types. */
export function arrowColumns(
  chunk: duckdb.DataChunk,
  types: readonly DataType[],
  fields: readonly arrow.Field[],
): arrow.Data[] {
  const size = duckdb.data_chunk_get_size(chunk);
  const all = new Int32Array(size);
  for (let row = 0; row < size; row++) all[row] = row;
  return types.map((type, i) =>
    arrowData(duckdb.data_chunk_get_vector(chunk, i), size, all, type, fields[i]!.type),
  );
}

function arrowData(
  vector: duckdb.Vector,
  size: number,
  selection: Selection,
  type: DataType,
  target: arrow.DataType,
): arrow.Data {
  const { length } = selection;
  if (type.kind === 'void') return arrow.makeData({ type: new arrow.Null(), length });
  const { rows, nullBitmap, nullCount } = withNulls(vector, size, selection);
  const bytes = (width: number): Buffer => (size === 0 ? Buffer.alloc(0) : dataOf(vector, size * width));
  const dataWith = (buffers: object): arrow.Data =>
    arrow.makeData({ type: target, length, nullBitmap, nullCount, ...buffers });
  switch (type.kind) {
    case 'boolean':
      return dataWith({ data: packedBits(bytes(1), rows) });
    case 'string':
    case 'binary':
      return dataWith(strings(bytes(STRING_BYTES), rows));
    case 'decimal':
      return dataWith({ data: decimals(bytes(integerWidth(type)), integerWidth(type), rows) });
    case 'array':
    case 'map': {
      const { valueOffsets, items } = lists(bytes(LIST_BYTES), rows);
      const [child, childSize] = [duckdb.list_vector_get_child(vector), duckdb.list_vector_get_size(vector)];
      const itemType = target.children[0]!.type;
      return dataWith({ valueOffsets, child: arrowData(child, childSize, items, elementOf(type), itemType) });
    }
    case 'struct':
    case 'variant': {
      const children = fieldsOf(type).map((field, i) =>
        arrowData(
          duckdb.struct_vector_get_child(vector, i),
          size,
          rows,
          field.type,
          target.children[i]!.type,
        ),
      );
      return dataWith({ children });
    }
    default: {
      const width = type.kind === 'float' ? 4 : integerWidth(type);
      return dataWith({ data: gathered(bytes(width), width, rows) });
    }
  }
}

function withNulls(
  vector: duckdb.Vector,
  size: number,
  selection: Selection,
): { rows: Selection; nullBitmap: Uint8Array; nullCount: number } {
  const validity: Uint8Array | null =
    size > 0 ? duckdb.vector_get_validity(vector, validityBytes(size)) : null;
  const nullBitmap = new Uint8Array(validityBytes(selection.length));
  if (!validity && !selection.includes(NULL_ROW)) return { rows: selection, nullBitmap, nullCount: 0 };
  const rows = selection.slice();
  let nullCount = 0;
  for (let i = 0; i < rows.length; i++) {
    const row = rows[i]!;
    if (row !== NULL_ROW && (!validity || validity[row >>> 3]! & (1 << (row & 7)))) {
      nullBitmap[i >>> 3]! |= 1 << (i & 7);
    } else {
      rows[i] = NULL_ROW;
      nullCount++;
    }
  }
  return { rows, nullBitmap, nullCount };
}

function packedBits(data: Buffer, rows: Selection): Uint8Array {
  const bits = new Uint8Array(validityBytes(rows.length));
  for (let i = 0; i < rows.length; i++)
    if (rows[i] !== NULL_ROW && data[rows[i]!] !== 0) bits[i >>> 3]! |= 1 << (i & 7);
  return bits;
}

/** Copies each run of neighbouring rows at once. */
function gathered(data: Buffer, width: number, rows: Selection): Uint8Array {
  const values = new Uint8Array(rows.length * width);
  for (let end = 0; end < rows.length;) {
    const start = end++;
    const first = rows[start]!;
    if (first === NULL_ROW) continue;
    while (end < rows.length && rows[end] === first + end - start) end++;
    data.copy(values, start * width, first * width, (first + end - start) * width);
  }
  return values;
}

/** Arrow's decimals all have 128 bits. */
function decimals(data: Buffer, width: number, rows: Selection): Uint8Array {
  if (width === DECIMAL_BYTES) return gathered(data, width, rows);
  const words = new Int32Array(rows.length * 4);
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
  return new Uint8Array(words.buffer);
}

function lists(data: Buffer, rows: Selection): { valueOffsets: Int32Array; items: Selection } {
  const view = viewOf(data);
  const valueOffsets = offsetsOf(view, rows, LIST_BYTES, 8);
  const items = new Int32Array(valueOffsets[rows.length]!);
  for (let i = 0; i < rows.length; i++) {
    if (rows[i] === NULL_ROW) continue;
    let item = view.getUint32(rows[i]! * LIST_BYTES, true);
    for (let at = valueOffsets[i]!; at < valueOffsets[i + 1]!; at++) items[at] = item++;
  }
  return { valueOffsets, items };
}

function strings(entries: Buffer, rows: Selection): { valueOffsets: Int32Array; data: Uint8Array } {
  const view = viewOf(entries);
  const valueOffsets = offsetsOf(view, rows, STRING_BYTES, 0);
  const data = new Uint8Array(valueOffsets[rows.length]!);
  const lengthOf = (i: number): number => valueOffsets[i + 1]! - valueOffsets[i]!;
  const addressOf = (i: number): number =>
    view.getUint32(rows[i]! * STRING_BYTES + 8, true) +
    view.getUint32(rows[i]! * STRING_BYTES + 12, true) * 2 ** 32;
  for (let end = 0; end < rows.length;) {
    const start = end++;
    const entry = rows[start]! * STRING_BYTES;
    const at = valueOffsets[start]!;
    const length = lengthOf(start);
    if (length <= INLINE_STRING_BYTES) {
      for (let byte = 0; byte < length; byte++) data[at + byte] = entries[entry + 4 + byte]!;
      continue;
    }
    // Neighbours usually lie side by side in memory, and one call for them all is many times faster.
    const origin = addressOf(start) - at;
    const follows = (i: number): boolean =>
      lengthOf(i) === 0 || (lengthOf(i) > INLINE_STRING_BYTES && addressOf(i) - valueOffsets[i]! === origin);
    if (Number.isSafeInteger(origin)) while (end < rows.length && follows(end)) end++;
    data.set(bytesAt(entries, entry, valueOffsets[end]! - at), at);
  }
  return { valueOffsets, data };
}

/** The running total of the lengths that lie `lengthAt` bytes into entries of `width` bytes. */
function offsetsOf(view: DataView, rows: Selection, width: number, lengthAt: number): Int32Array {
  const offsets = new Int32Array(rows.length + 1);
  let total = 0;
  for (let i = 0; i < rows.length; i++) {
    if (rows[i] !== NULL_ROW) total += view.getUint32(rows[i]! * width + lengthAt, true);
    offsets[i + 1] = total;
  }
  if (total > MAX_OFFSET)
    throw new WeirError('LIMIT_EXCEEDED', 'A column of one Arrow batch holds at most 2 GiB');
  return offsets;
}

const viewOf = (data: Buffer): DataView => new DataView(data.buffer, data.byteOffset, data.byteLength);
