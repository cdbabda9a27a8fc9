import duckdb from '@duckdb/node-bindings';
import type { DataType, Value } from '#lib/expr';
import { fieldsOf } from './sql-text.js';
import {
  elementOf,
  INLINE_STRING_BYTES,
  integerWidth,
  LIST_BYTES,
  STRING_BYTES,
  validityBytes,
} from './vector-layout.js';

type Reader = (row: number) => Value;

/** The chunk's columns must have exactly these types. */
export function readChunk(chunk: duckdb.DataChunk, types: readonly DataType[]): Value[][] {
  const count = duckdb.data_chunk_get_size(chunk);
  const readers = types.map((type, i) => readerOf(duckdb.data_chunk_get_vector(chunk, i), count, type));
  return Array.from({ length: count }, (_, row) => readers.map((read) => read(row)));
}

/** The bytes of a chunk's one column of strings, none of them NULL, end to end. */
export function readJoined(chunk: duckdb.DataChunk): Buffer {
  const count = duckdb.data_chunk_get_size(chunk);
  const data = dataOf(duckdb.data_chunk_get_vector(chunk, 0), count * STRING_BYTES);
  const runs: Uint8Array[] = [];
  for (let row = 0; row < count;) {
    const start = row++ * STRING_BYTES;
    let length = data.readUInt32LE(start);
    // Neighbours usually lie side by side in memory, and one call for them all is many times faster.
    for (; length > INLINE_STRING_BYTES && row < count; row++) {
      const next = data.readUInt32LE(row * STRING_BYTES);
      const distance = data.readBigUInt64LE(row * STRING_BYTES + 8) - data.readBigUInt64LE(start + 8);
      if (next <= INLINE_STRING_BYTES || Number(distance) !== length) break;
      length += next;
    }
    runs.push(bytesAt(data, start, length));
  }
  return Buffer.concat(runs);
}

export function dataOf(vector: duckdb.Vector, byteCount: number): Buffer {
  return asBuffer(duckdb.vector_get_data(vector, byteCount));
}

function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

export function bytesAt(data: Buffer, start: number, length = data.readUInt32LE(start)): Buffer {
  if (length <= INLINE_STRING_BYTES) return data.subarray(start + 4, start + 4 + length);
  return asBuffer(
    duckdb.get_data_from_pointer(data.buffer as ArrayBuffer, data.byteOffset + start + 8, length),
  );
}

function readerOf(vector: duckdb.Vector, count: number, type: DataType): Reader {
  if (type.kind === 'void' || count === 0) return () => null;
  const read = valueReaderOf(vector, count, type);
  const validity: Uint8Array | null = duckdb.vector_get_validity(vector, validityBytes(count));
  return validity ? (row) => (validity[row >>> 3]! & (1 << (row & 7)) ? read(row) : null) : read;
}

function valueReaderOf(vector: duckdb.Vector, count: number, type: DataType): Reader {
  switch (type.kind) {
    case 'boolean': {
      const data = dataOf(vector, count);
      return (row) => data[row] !== 0;
    }
    case 'float':
    case 'double': {
      const data = dataOf(vector, count * (type.kind === 'float' ? 4 : 8));
      return type.kind === 'float' ? (row) => data.readFloatLE(row * 4) : (row) => data.readDoubleLE(row * 8);
    }
    case 'string':
    case 'binary': {
      const data = dataOf(vector, count * STRING_BYTES);
      if (type.kind === 'binary') return (row) => new Uint8Array(bytesAt(data, row * STRING_BYTES));
      return (row) => bytesAt(data, row * STRING_BYTES).toString();
    }
    case 'array':
    case 'map': {
      const data = dataOf(vector, count * LIST_BYTES);
      const child = duckdb.list_vector_get_child(vector);
      const read = readerOf(child, duckdb.list_vector_get_size(vector), elementOf(type));
      return (row) => {
        const offset = data.readUIntLE(row * LIST_BYTES, 6);
        return Array.from({ length: data.readUIntLE(row * LIST_BYTES + 8, 6) }, (_, i) => read(offset + i));
      };
    }
    case 'struct':
    case 'variant': {
      const readers = fieldsOf(type).map((field, i) =>
        readerOf(duckdb.struct_vector_get_child(vector, i), count, field.type),
      );
      return (row) => readers.map((read) => read(row));
    }
    default:
      return integerReaderOf(vector, count, integerWidth(type));
  }
}

function integerReaderOf(vector: duckdb.Vector, count: number, width: number): Reader {
  const data = dataOf(vector, count * width);
  if (width < 8) return (row) => BigInt(data.readIntLE(row * width, width));
  if (width === 8) return (row) => data.readBigInt64LE(row * 8);
  return (row) => (data.readBigInt64LE(row * 16 + 8) << 64n) + data.readBigUInt64LE(row * 16);
}
