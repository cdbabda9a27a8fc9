// A built file as readers need it that find columns by id and take partition values from the file. Nothing is built again.
import { parquetMetadata, parquetSchema, type SchemaElement } from 'hyparquet';
import type { ByteRange } from '#lib/storage';
import { type BuiltLayout, readBuilt, type SegmentReaders } from './built-layout.js';
import { chunkStatisticsOf } from './chunk-statistics.js';
import {
  type Constant,
  constantBytesOf,
  constantChunkOf,
  constantElementOf,
  CONSTANT_OFFSET,
} from './constant-chunk.js';
import { footerBytesOf } from './declared-size.js';
import { elementsOf, layOut, type ServedChunk } from './served-footer.js';
import type { CountedFile } from './size-files.js';

const FIELD_ID_BYTES = 6;
/** A chunk's three offsets take more bytes in the footer as they grow, and so do its group's offset and sizes. */
const MOVED_CHUNK_BYTES = 24;

/** One for each element of a column's Parquet schema, depth first. The repeated group of a list or a map has none. */
export type FieldIds = readonly (number | undefined)[];

export interface FileLabels {
  /** Columns to add, before those of the built file. */
  readonly constants: readonly Constant[];
  /** By the name of every column. */
  readonly fieldIds: ReadonlyMap<string, FieldIds>;
}

/** Its segments lie in the built file as it is served (`source`), or in `constants` (`built`). */
export interface LabelledLayout extends BuiltLayout {
  readonly constants: Buffer;
}

/** The size to state for the labelled file. It holds wherever the built file's own does. */
export function labelledSize({ size, groupCount, visible }: CountedFile, labels: FileLabels): number {
  const elementCount = [...labels.fieldIds.values()].flat().length;
  const moved = labels.constants.length > 0 ? groupCount * MOVED_CHUNK_BYTES : 0;
  return labels.constants.reduce(
    (sum, constant) =>
      sum +
      constantBytesOf(constant, visible.rowCount, groupCount) +
      footerBytesOf(constant.name, constant.type, groupCount),
    size + elementCount * (FIELD_ID_BYTES + moved),
  );
}

export function labelledLayoutOf(built: BuiltLayout, { constants, fieldIds }: FileLabels): LabelledLayout {
  const bytes = new Uint8Array(Buffer.from(built.footer, 'base64'));
  const footer = parquetMetadata(bytes.buffer, { geoparquet: false });
  const statistics = chunkStatisticsOf(bytes);
  const added: Buffer[] = [];
  let builtBytes = 0;
  const groups = footer.row_groups.map(({ num_rows, columns }, group) => {
    const rowCount = Number(num_rows);
    const first = constants.map((constant): ServedChunk => {
      const chunk = constantChunkOf(constant, rowCount);
      const base = builtBytes - CONSTANT_OFFSET;
      added.push(chunk.bytes);
      builtBytes += chunk.bytes.length;
      return { from: 'built', base, metadata: chunk.metadata, statistics: undefined };
    });
    const rest = columns.map(({ meta_data }, position): ServedChunk => ({
      from: 'source',
      base: 0,
      metadata: meta_data!,
      statistics: statistics(group, position),
    }));
    return { rowCount, chunks: [...first, ...rest] };
  });
  const columns = [
    ...constants.map((constant) => [constantElementOf(constant)]),
    ...parquetSchema(footer).children.map(elementsOf),
  ].map((elements) => withIds(elements, fieldIds.get(elements[0]!.name)));
  const layout = layOut(columns, groups, footer.key_value_metadata ?? []);
  return { ...layout, builtBytes, constants: Buffer.concat(added) };
}

/** A range of the labelled file at this size. `built` reads the file without its labels. */
export const readLabelled = (
  layout: LabelledLayout,
  size: number,
  range: ByteRange,
  built: SegmentReaders['source'],
): AsyncIterable<Uint8Array> =>
  readBuilt(layout, size, range, {
    source: built,
    built: ({ start, end }) => [layout.constants.subarray(start, end)],
  });

function withIds(elements: readonly SchemaElement[], ids: FieldIds | undefined): SchemaElement[] {
  if (ids?.length !== elements.length) throw new Error("The field ids do not match the column's schema");
  return elements.map((element, at) => (ids[at] === undefined ? element : { ...element, field_id: ids[at] }));
}
