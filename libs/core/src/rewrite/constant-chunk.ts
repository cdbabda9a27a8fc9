// A Parquet column whose rows all have one value. The field numbers are those of parquet.thrift.
import type { ColumnMetaData, Encoding, SchemaElement } from 'hyparquet';
import { Encodings, PageTypes } from 'hyparquet/src/constants.js';
import { ByteWriter } from 'hyparquet-writer/src/bytewriter.js';
import { serializeTCompactProtocol } from 'hyparquet-writer/src/thrift.js';
import type { DataType, Scalar } from '#lib/expr';

const WIDE_DECIMAL_BYTES = 16;
/** Two page headers, and a run each of levels and of indexes. */
const FRAME_BYTES = 80;

/** Where a chunk's metadata says that it begins. A dictionary at 0 would count as none. */
export const CONSTANT_OFFSET = 4;

export interface Constant {
  readonly name: string;
  readonly type: DataType;
  readonly value: Scalar;
}

export const constantElementOf = ({ name, type }: Constant): SchemaElement => ({
  name,
  repetition_type: 'OPTIONAL',
  ...parquetTypeOf(type),
});

/** At least the size of all its chunks. */
export function constantBytesOf(constant: Constant, rowCount: number, groupCount: number): number {
  const bits = typeof constant.value === 'boolean' ? rowCount : 0;
  return Math.ceil(bits / 8) + groupCount * (FRAME_BYTES + plainValueOf(constant).length);
}

export function constantChunkOf(
  constant: Constant,
  rowCount: number,
): { bytes: Buffer; metadata: ColumnMetaData } {
  const { name, type, value } = constant;
  const plain = plainValueOf(constant);
  // Readers know no dictionary of booleans.
  const hasDictionary = value !== null && typeof value !== 'boolean';
  const encoding: Encoding = hasDictionary ? 'PLAIN_DICTIONARY' : 'PLAIN';
  const common = { field_2: Encodings.indexOf(encoding) };
  const dictionary = hasDictionary
    ? pageOf('DICTIONARY_PAGE', { field_7: { field_1: 1, ...common } }, plain)
    : Buffer.of();
  const values = hasDictionary
    ? Buffer.concat([Buffer.of(1), runOf(rowCount, 0)])
    : Buffer.alloc(value === null ? 0 : Math.ceil(rowCount / 8), value ? 0xff : 0);
  const rle = Encodings.indexOf('RLE');
  const data = pageOf(
    'DATA_PAGE',
    { field_5: { field_1: rowCount, ...common, field_3: rle, field_4: rle } },
    Buffer.concat([withLength(runOf(rowCount, value === null ? 0 : 1)), values]),
  );
  const bytes = Buffer.concat([dictionary, data]);
  const metadata: ColumnMetaData = {
    type: parquetTypeOf(type).type!,
    encodings: [encoding, 'RLE'],
    path_in_schema: [name],
    codec: 'UNCOMPRESSED',
    num_values: BigInt(rowCount),
    total_uncompressed_size: BigInt(bytes.length),
    total_compressed_size: BigInt(bytes.length),
    data_page_offset: BigInt(CONSTANT_OFFSET + dictionary.length),
    ...(hasDictionary && { dictionary_page_offset: BigInt(CONSTANT_OFFSET) }),
  };
  return { bytes, metadata };
}

function parquetTypeOf(type: DataType): Omit<SchemaElement, 'name'> {
  switch (type.kind) {
    case 'boolean':
      return { type: 'BOOLEAN' };
    case 'byte':
    case 'short':
    case 'integer':
      return { type: 'INT32' };
    case 'long':
      return { type: 'INT64' };
    case 'float':
      return { type: 'FLOAT' };
    case 'double':
      return { type: 'DOUBLE' };
    case 'binary':
      return { type: 'BYTE_ARRAY' };
    case 'string':
      return { type: 'BYTE_ARRAY', converted_type: 'UTF8', logical_type: { type: 'STRING' } };
    case 'date':
      return { type: 'INT32', converted_type: 'DATE', logical_type: { type: 'DATE' } };
    case 'timestamp':
    case 'timestamp_ntz':
      return {
        type: 'INT64',
        converted_type: 'TIMESTAMP_MICROS',
        logical_type: { type: 'TIMESTAMP', isAdjustedToUTC: type.kind === 'timestamp', unit: 'MICROS' },
      };
    case 'decimal': {
      const { precision, scale } = type;
      return {
        type: precision <= 9 ? 'INT32' : precision <= 18 ? 'INT64' : 'FIXED_LEN_BYTE_ARRAY',
        type_length: WIDE_DECIMAL_BYTES,
        converted_type: 'DECIMAL',
        logical_type: { type: 'DECIMAL', precision, scale },
        precision,
        scale,
      };
    }
    default:
      throw new Error(`A constant column cannot have the type ${type.kind}`);
  }
}

function plainValueOf({ type, value }: Constant): Uint8Array {
  if (value === null || typeof value === 'boolean') return Buffer.of();
  if (typeof value === 'string' || value instanceof Uint8Array) return withLength(Buffer.from(value));
  const physical = parquetTypeOf(type).type;
  const bytes = Buffer.alloc(WIDE_DECIMAL_BYTES);
  if (typeof value === 'number')
    return bytes.subarray(0, physical === 'FLOAT' ? bytes.writeFloatLE(value) : bytes.writeDoubleLE(value));
  if (physical === 'INT32') return bytes.subarray(0, bytes.writeInt32LE(Number(value)));
  if (physical === 'INT64') return bytes.subarray(0, bytes.writeBigInt64LE(value));
  bytes.writeBigUInt64BE(BigInt.asUintN(64, value), bytes.writeBigInt64BE(value >> 64n));
  return bytes;
}

function withLength(bytes: Uint8Array): Buffer {
  const length = Buffer.alloc(4);
  length.writeUInt32LE(bytes.length);
  return Buffer.concat([length, bytes]);
}

/** In Parquet's run-length encoding, at a width of one bit. */
function runOf(count: number, bit: 0 | 1): Uint8Array {
  const writer = new ByteWriter();
  writer.appendVarBigInt(2n * BigInt(count));
  writer.appendUint8(bit);
  return writer.getBytes();
}

function pageOf(type: (typeof PageTypes)[number], header: object, body: Uint8Array): Buffer {
  const writer = new ByteWriter();
  const sizes = { field_2: body.length, field_3: body.length };
  serializeTCompactProtocol(writer, { field_1: PageTypes.indexOf(type), ...sizes, ...header });
  return Buffer.concat([writer.getBytes(), body]);
}
