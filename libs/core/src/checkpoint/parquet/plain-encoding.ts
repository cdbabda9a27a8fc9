import type { SchemaElement } from 'hyparquet';
import { deltaBinaryUnpack, deltaByteArray, deltaLengthByteArray } from 'hyparquet/src/delta.js';
import { viewOf } from '../../snapshot/columns/text-column.js';
import type { Page } from './pages.js';
import { readRuns } from './run-lengths.js';

const WIDTHS = { BOOLEAN: 1, INT32: 4, FLOAT: 4, INT64: 8, DOUBLE: 8, INT96: 12, BYTE_ARRAY: 0 } as const;

/** The bytes that each value takes, or 0 where each is preceded by its length. */
export function widthOf({ type = 'BYTE_ARRAY', type_length = 0 }: SchemaElement): number {
  return type === 'FIXED_LEN_BYTE_ARRAY' ? type_length : WIDTHS[type];
}

/** A page's `count` values in the PLAIN encoding, but with a whole byte for each Boolean. */
export function toPlain({ encoding, values }: Page, count: number, element: SchemaElement): Uint8Array {
  const width = widthOf(element);
  const reader = { view: viewOf(values), offset: 0 };
  switch (encoding) {
    case 'PLAIN':
      if (element.type !== 'BOOLEAN') return values;
      return new Uint8Array(count).map((_, index) => (reader.view.getUint8(index >> 3) >> (index & 7)) & 1);
    case 'RLE': {
      const booleans = new Uint8Array(count);
      readRuns(values.subarray(4), 1, booleans);
      return booleans;
    }
    case 'BYTE_STREAM_SPLIT':
      return values.map((_, at) => reader.view.getUint8((at % width) * count + Math.floor(at / width)));
    case 'DELTA_BINARY_PACKED': {
      const numbers = width === 4 ? new Int32Array(count) : new BigInt64Array(count);
      deltaBinaryUnpack(reader, count, numbers);
      return new Uint8Array(numbers.buffer);
    }
    case 'DELTA_LENGTH_BYTE_ARRAY':
    case 'DELTA_BYTE_ARRAY': {
      const parts: Uint8Array[] = [];
      (encoding === 'DELTA_BYTE_ARRAY' ? deltaByteArray : deltaLengthByteArray)(reader, count, parts);
      return width > 0 ? Buffer.concat(parts) : withLengths(parts);
    }
    default:
      throw new Error(`its encoding, ${encoding}, is not supported`);
  }
}

function withLengths(parts: readonly Uint8Array[]): Uint8Array {
  const bytes = Buffer.allocUnsafe(parts.reduce((sum, part) => sum + 4 + part.length, 0));
  let at = 0;
  for (const part of parts) {
    bytes.set(part, bytes.writeUInt32LE(part.length, at));
    at += 4 + part.length;
  }
  return bytes;
}
