import zlib from 'node:zlib';
import type { Encoding } from 'hyparquet';
import { Encodings, PageTypes } from 'hyparquet/src/constants.js';
import { deserializeTCompactProtocol } from 'hyparquet/src/thrift.js';
import { viewOf } from '../../snapshot/columns/text-column.js';
import type { Decompress } from './codecs.js';
import type { SchemaNode } from './schema-tree.js';

export interface Page {
  readonly isDictionary: boolean;
  /** With the nulls. */
  readonly count: number;
  readonly encoding: Encoding | undefined;
  readonly repetitions: Uint8Array;
  readonly definitions: Uint8Array;
  readonly values: Uint8Array;
}

/** The fields of Parquet's PageHeader struct, by their Thrift numbers. */
interface RawHeader {
  field_1: number;
  field_2: number;
  field_3: number;
  field_4?: number;
  field_5?: { field_1: number; field_2: number; field_3: number; field_4: number };
  field_7?: { field_1: number };
  field_8?: { field_1: number; field_4: number; field_5: number; field_6: number; field_7?: boolean };
}

const NOTHING = new Uint8Array();

/** The pages of a column chunk, decompressed and checked against their checksums. */
export function* pagesOf(chunk: Uint8Array, leaf: SchemaNode, decompress: Decompress): Iterable<Page> {
  const inflate: Decompress = (compressed, length) => {
    const bytes = length === 0 ? NOTHING : decompress(compressed, length);
    if (bytes.length !== length) throw new Error('a page has the wrong length');
    return bytes;
  };
  const reader = { view: viewOf(chunk), offset: 0 };
  while (reader.offset < chunk.length) {
    const header = deserializeTCompactProtocol(reader) as unknown as RawHeader;
    const { field_1: type, field_2: length, field_3: storedLength, field_4: checksum } = header;
    const body = chunk.subarray(reader.offset, reader.offset + storedLength);
    if (body.length !== storedLength) throw new Error('a page ends early');
    if (checksum !== undefined && zlib.crc32(body) !== checksum >>> 0) {
      throw new Error('a page does not match its checksum');
    }
    reader.offset += storedLength;

    if (PageTypes[type] === 'DICTIONARY_PAGE' && header.field_7) {
      const levels = { repetitions: NOTHING, definitions: NOTHING };
      const values = inflate(body, length);
      yield { isDictionary: true, count: header.field_7.field_1, encoding: 'PLAIN', ...levels, values };
    } else if (PageTypes[type] === 'DATA_PAGE' && header.field_5) {
      yield firstVersionPage(header.field_5, inflate(body, length), leaf);
    } else if (PageTypes[type] === 'DATA_PAGE_V2' && header.field_8) {
      const { field_1: count, field_4: encoding, field_6: repetitionBytes } = header.field_8;
      const { field_5: definitionBytes, field_7: isCompressed = true } = header.field_8;
      const levelBytes = repetitionBytes + definitionBytes;
      const stored = body.subarray(levelBytes);
      yield {
        isDictionary: false,
        count,
        encoding: Encodings[encoding],
        repetitions: body.subarray(0, repetitionBytes),
        definitions: body.subarray(repetitionBytes, levelBytes),
        values: isCompressed ? inflate(stored, length - levelBytes) : stored,
      };
    } else if (PageTypes[type] !== 'INDEX_PAGE') {
      throw new Error('a page header is unreadable');
    }
  }
}

function firstVersionPage(
  header: NonNullable<RawHeader['field_5']>,
  bytes: Uint8Array,
  leaf: SchemaNode,
): Page {
  let at = 0;
  const levels = (highest: number, encoding: number): Uint8Array => {
    if (highest === 0) return NOTHING;
    if (Encodings[encoding] !== 'RLE') throw new Error('its levels have an unsupported encoding');
    const start = at + 4;
    at = start + viewOf(bytes).getUint32(at, true);
    return bytes.subarray(start, at);
  };
  return {
    isDictionary: false,
    count: header.field_1,
    encoding: Encodings[header.field_2],
    repetitions: levels(leaf.repetition, header.field_4),
    definitions: levels(leaf.definition, header.field_3),
    values: bytes.subarray(at),
  };
}
