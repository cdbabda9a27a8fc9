import duckdb from '@duckdb/node-bindings';
import type { DataType, Value } from '#lib/expr';
import { fieldsOf } from './sql-text.js';
import { elementOf, integerWidth, LIST_BYTES, validityBytes } from './vector-layout.js';

type Cells = readonly Value[];

/** Fills a chunk whose columns have exactly these types. */
export function writeChunk(
  chunk: duckdb.DataChunk,
  types: readonly DataType[],
  rows: readonly Cells[],
): void {
  for (const [index, type] of types.entries()) {
    const values = rows.map((row) => row[index] ?? null);
    writeVector(duckdb.data_chunk_get_vector(chunk, index), type, values);
  }
  duckdb.data_chunk_set_size(chunk, rows.length);
}

function writeVector(vector: duckdb.Vector, type: DataType, values: Cells): void {
  if (values.length === 0) return;
  if (values.includes(null)) writeValidity(vector, values);
  switch (type.kind) {
    case 'void':
      return;
    case 'boolean':
      return writeFixed<boolean>(vector, values, 1, (data, value, at) => data.writeUInt8(value ? 1 : 0, at));
    case 'float':
      return writeFixed<number>(vector, values, 4, (data, value, at) => data.writeFloatLE(value, at));
    case 'double':
      return writeFixed<number>(vector, values, 8, (data, value, at) => data.writeDoubleLE(value, at));
    case 'string':
    case 'binary':
      return values.forEach((value, row) => {
        if (typeof value === 'string') duckdb.vector_assign_string_element(vector, row, value);
        else if (value !== null) duckdb.vector_assign_string_element_len(vector, row, value as Uint8Array);
      });
    case 'array':
    case 'map':
      return writeLists(vector, elementOf(type), values);
    case 'struct':
    case 'variant':
      return fieldsOf(type).forEach((field, i) => {
        const children = values.map((value) => (value as Cells | null)?.[i] ?? null);
        writeVector(duckdb.struct_vector_get_child(vector, i), field.type, children);
      });
    default:
      return writeIntegers(vector, values, integerWidth(type));
  }
}

function writeValidity(vector: duckdb.Vector, values: Cells): void {
  const validity = new Uint8Array(validityBytes(values.length)).fill(0xff);
  values.forEach((value, row) => {
    if (value === null) validity[row >>> 3]! &= ~(1 << (row & 7));
  });
  duckdb.vector_ensure_validity_writable(vector);
  duckdb.copy_data_to_vector_validity(vector, 0, validity.buffer, 0, validity.length);
}

function writeFixed<T extends Value>(
  vector: duckdb.Vector,
  values: Cells,
  width: number,
  put: (data: Buffer, value: T, at: number) => void,
): void {
  const data = Buffer.alloc(values.length * width);
  values.forEach((value, row) => {
    if (value !== null) put(data, value as T, row * width);
  });
  duckdb.copy_data_to_vector(vector, 0, data.buffer, data.byteOffset, data.length);
}

function writeIntegers(vector: duckdb.Vector, values: Cells, width: number): void {
  writeFixed<bigint>(vector, values, width, (data, value, at) => {
    if (width < 8) return data.writeIntLE(Number(value), at, width);
    if (width === 8) return data.writeBigInt64LE(value, at);
    data.writeBigUInt64LE(BigInt.asUintN(64, value), at);
    return data.writeBigInt64LE(value >> 64n, at + 8);
  });
}

function writeLists(vector: duckdb.Vector, element: DataType, values: Cells): void {
  const elements: Value[] = [];
  writeFixed<Cells>(vector, values, LIST_BYTES, (data, list, at) => {
    data.writeUIntLE(elements.length, at, 6);
    data.writeUIntLE(list.length, at + 8, 6);
    for (const item of list) elements.push(item);
  });
  duckdb.list_vector_reserve(vector, elements.length);
  duckdb.list_vector_set_size(vector, elements.length);
  writeVector(duckdb.list_vector_get_child(vector), element, elements);
}
