import {
  type ColumnMetaData,
  type KeyValue,
  parquetSchema,
  type SchemaElement,
  type SchemaTree,
} from 'hyparquet';
import {
  CompressionCodecs,
  ConvertedTypes,
  Encodings,
  FieldRepetitionTypes,
  ParquetTypes,
} from 'hyparquet/src/constants.js';
import { ByteWriter } from 'hyparquet-writer/src/bytewriter.js';
import { logicalType } from 'hyparquet-writer/src/metadata.js';
import { serializeTCompactProtocol } from 'hyparquet-writer/src/thrift.js';
import { PARQUET_MAGIC } from '../engine/parquet-magic.js';
import type { BuiltLayout, Segment } from './built-layout.js';
import type { ThriftObject } from './chunk-statistics.js';
import { dictionaryOffsetOf, rangeOf } from './column-chunks.js';

// Only what is named here reaches a reader. The field numbers are those of parquet.thrift.

/** It must change whenever the same input would give other bytes or another declared size. */
export const CREATED_BY = 'weir version 1.0.0 (build 2)';

export interface ServedChunk {
  readonly from: Segment['from'];
  readonly metadata: ColumnMetaData;
  /** Where the Parquet file that `metadata` describes begins, within the source or the built file. */
  readonly base: number;
  readonly statistics: ThriftObject | undefined;
}

export interface ServedGroup {
  readonly rowCount: number;
  readonly chunks: readonly ServedChunk[];
}

/** Puts the chunks one after another, and writes the footer that finds them there. */
export function layOut(
  columns: readonly (readonly SchemaElement[])[],
  groups: readonly ServedGroup[],
  markers: readonly KeyValue[],
): Omit<BuiltLayout, 'builtBytes'> {
  const schema = [{ name: 'schema', num_children: columns.length }, ...columns.flat()];
  const paths = leafPathsOf(parquetSchema({ schema }));
  const segments: Segment[] = [];
  let offset = PARQUET_MAGIC.length;

  const place = (chunk: ServedChunk, position: number): ThriftObject => {
    const { from, base } = chunk;
    const { start, end } = rangeOf(chunk.metadata);
    const last = segments.at(-1);
    const continues = last?.from === from && last.end === base + start;
    segments.push({ from, start: continues ? segments.pop()!.start : base + start, end: base + end });
    const placed = columnChunk(chunk, paths[position]!, offset);
    offset += end - start;
    return placed;
  };
  const rowGroups = groups.map(({ rowCount, chunks }) => {
    const start = offset;
    return {
      field_1: chunks.map(place),
      field_2: chunks.reduce((sum, { metadata }) => sum + metadata.total_uncompressed_size, 0n),
      field_3: BigInt(rowCount),
      field_5: BigInt(start),
      field_6: BigInt(offset - start),
    };
  });

  const writer = new ByteWriter();
  serializeTCompactProtocol(writer, {
    field_1: 1,
    field_2: schema.map(schemaElement),
    field_3: BigInt(groups.reduce((sum, { rowCount }) => sum + rowCount, 0)),
    field_4: rowGroups,
    field_5:
      markers.length > 0 ? markers.map(({ key, value }) => ({ field_1: key, field_2: value })) : undefined,
    field_6: CREATED_BY,
    field_7: paths.map(() => ({ field_1: {} })),
  });
  writer.appendUint32(writer.offset);
  writer.appendBytes(Buffer.from(PARQUET_MAGIC));
  const footer = Buffer.from(writer.getBytes());
  return { segments, footer: footer.toString('base64'), size: offset + footer.length };
}

/** Depth first. */
export const elementsOf = ({ element, children }: SchemaTree): SchemaElement[] => [
  element,
  ...children.flatMap(elementsOf),
];

const leafPathsOf = ({ children, path }: SchemaTree): string[][] =>
  children.length === 0 ? [path] : children.flatMap(leafPathsOf);

function columnChunk({ metadata, statistics }: ServedChunk, path: string[], offset: number): ThriftObject {
  return {
    field_2: BigInt(offset),
    field_3: {
      field_1: ParquetTypes.indexOf(metadata.type),
      field_2: [...new Set(metadata.encodings)].map((encoding) => Encodings.indexOf(encoding)),
      field_3: path,
      field_4: CompressionCodecs.indexOf(metadata.codec),
      field_5: metadata.num_values,
      field_6: metadata.total_uncompressed_size,
      field_7: metadata.total_compressed_size,
      field_9: metadata.data_page_offset + BigInt(offset - rangeOf(metadata).start),
      field_11: dictionaryOffsetOf(metadata) === undefined ? undefined : BigInt(offset),
      field_12: statistics,
    },
  };
}

function schemaElement(element: SchemaElement): ThriftObject {
  const { type, repetition_type: repetition, logical_type: logical } = element;
  // The writer cannot spell an integer's logical type, and the converted type says the same.
  const isInteger = logical?.type === 'INTEGER';
  const converted = isInteger ? (`INT_${logical.bitWidth}` as const) : element.converted_type;
  return {
    field_1: type && ParquetTypes.indexOf(type),
    field_2: type === 'FIXED_LEN_BYTE_ARRAY' ? element.type_length : undefined,
    field_3: repetition && FieldRepetitionTypes.indexOf(repetition),
    field_4: element.name,
    field_5: type ? undefined : element.num_children,
    field_6: converted && ConvertedTypes.findIndex((name) => name === converted),
    field_7: element.scale,
    field_8: element.precision,
    field_9: element.field_id,
    field_10: isInteger || logical?.type === 'FILE' ? undefined : logicalType(logical),
  };
}
