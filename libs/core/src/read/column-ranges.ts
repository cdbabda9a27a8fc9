import { type ColumnChunk, type FileMetaData, parquetSchema, type SchemaTree } from 'hyparquet';
import { type ByteRange, mergeRanges } from '#lib/storage';
import { footerRange } from './footer.js';

/** Fetching a gap of this size costs less than another request. */
const LARGEST_GAP_BYTES = 32 * 2 ** 10;
/** The magic number comes first. Some writers give an offset of 0 for what is absent. */
const FIRST_OFFSET = 4;

/**
 * Every byte that a reader of these top-level columns may use: their chunks, bloom filters and page indexes.
 * It is the whole file where the footer does not agree with itself, or with the reader's count of columns.
 */
export function columnRanges(
  footer: FileMetaData,
  fileSize: number,
  columns: ReadonlySet<number>,
  columnCount: number,
): ByteRange[] {
  const { children } = parquetSchema(footer);
  const isWanted = children.flatMap((child, index) => leavesOf(child).map(() => columns.has(index)));
  const dataEnd = footerRange(footer, fileSize).start;
  const isInData = ({ start, end }: ByteRange): boolean =>
    start >= FIRST_OFFSET && start < dataEnd && end <= dataEnd;
  const parts = footer.row_groups.flatMap((group) =>
    group.columns
      .flatMap((chunk, leaf) => partsOf(chunk).map((part) => ({ ...part, leaf })))
      .filter((part) => group.num_rows > 0 || isInData(part)),
  );
  const isSound =
    children.length === columnCount &&
    footer.row_groups.every((group) => group.columns.length === isWanted.length) &&
    parts.every(isInData);
  if (!isSound) return [{ start: 0, end: fileSize }];

  // A part reaches to the next one, since lengths can be absent or too short, and DuckDB would read on into a hole.
  const starts = [...new Set(parts.map(({ start }) => start))].sort((a, b) => a - b);
  const following = new Map(starts.map((start, index) => [start, starts[index + 1] ?? dataEnd]));
  const wanted = parts
    .filter(({ leaf }) => isWanted[leaf])
    .map(({ start, end }) => ({ start, end: Math.max(end, following.get(start)!) }));
  return mergeRanges(wanted, LARGEST_GAP_BYTES);
}

function leavesOf(node: SchemaTree): SchemaTree[] {
  return node.children.length === 0 ? [node] : node.children.flatMap(leavesOf);
}

function partsOf({ meta_data: pages, ...chunk }: ColumnChunk): ByteRange[] {
  const at = (offset: bigint | undefined, length: bigint | number = 0): ByteRange[] =>
    offset ? [{ start: Number(offset), end: Number(offset) + Number(length) }] : [];
  const offsets = [pages?.dictionary_page_offset, pages?.index_page_offset, pages?.data_page_offset];
  // Infinity where there is none, which makes the footer unsound.
  const start = Math.min(...offsets.map(Number).filter((offset) => offset >= FIRST_OFFSET));
  return [
    { start, end: start + Number(pages?.total_compressed_size) },
    ...at(pages?.bloom_filter_offset, pages?.bloom_filter_length),
    ...at(chunk.column_index_offset, chunk.column_index_length),
    ...at(chunk.offset_index_offset, chunk.offset_index_length),
  ];
}
