import type { ColumnChunk, ColumnMetaData, FileMetaData, SchemaTree } from 'hyparquet';
import type { ByteRange } from '#lib/storage';

export const leafCountOf = ({ children }: SchemaTree): number =>
  children.length === 0 ? 1 : children.reduce((sum, child) => sum + leafCountOf(child), 0);

/** The positions, within a row group, of the chunks of one node of the schema. */
export function leafPositionsOf(root: SchemaTree, node: SchemaTree): number[] {
  let position = 0;
  const find = (at: SchemaTree): boolean => {
    if (at === node) return true;
    if (at.children.length === 0) position++;
    return at.children.some(find);
  };
  find(root);
  return Array.from({ length: leafCountOf(node) }, (_, index) => position + index);
}

/** The chunks at these positions, in every row group. */
export const chunksAt = (footer: FileMetaData, positions: readonly number[]): ColumnChunk[] =>
  footer.row_groups.flatMap(({ columns }) => positions.flatMap((position) => columns[position] ?? []));

/** Some writers give 0 for "no dictionary page". */
export function dictionaryOffsetOf(chunk: ColumnMetaData): number | undefined {
  const offset = Number(chunk.dictionary_page_offset ?? 0);
  return offset > 0 && offset < chunk.data_page_offset ? offset : undefined;
}

export const usesDictionary = (chunk: ColumnMetaData): boolean =>
  dictionaryOffsetOf(chunk) !== undefined || chunk.encodings.some((name) => name.endsWith('_DICTIONARY'));

export function rangeOf(chunk: ColumnMetaData): ByteRange {
  const start = dictionaryOffsetOf(chunk) ?? Number(chunk.data_page_offset);
  return { start, end: start + Number(chunk.total_compressed_size) };
}
