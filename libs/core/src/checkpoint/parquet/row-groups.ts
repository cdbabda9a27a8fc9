import type { CompressionCodec, RowGroup as RowGroupMetadata } from 'hyparquet';
import { parquetMetadata } from 'hyparquet/src/metadata.js';
import { bufferOf } from '../../snapshot/columns/text-column.js';
import { type Decompress, decompressorFor } from './codecs.js';
import { Column } from './column.js';
import { leavesOf, type SchemaNode, schemaTree } from './schema-tree.js';

export class RowGroup {
  readonly rowCount: number;
  private readonly columns = new Map<SchemaNode, Column>();

  constructor(
    readonly root: SchemaNode,
    private readonly file: Uint8Array,
    private readonly metadata: RowGroupMetadata,
    private readonly codecs: Map<CompressionCodec, Decompress>,
  ) {
    this.rowCount = Number(metadata.num_rows);
  }

  column(leaf: SchemaNode): Column {
    let column = this.columns.get(leaf);
    if (column) return column;
    const chunk = this.metadata.columns[leaf.firstColumn]?.meta_data;
    if (!chunk || chunk.path_in_schema.at(-1) !== leaf.element.name || chunk.type !== leaf.element.type) {
      throw new Error(`its column ${leaf.element.name} does not match its schema`);
    }
    const decompress = this.codecs.get(chunk.codec) ?? decompressorFor(chunk.codec);
    this.codecs.set(chunk.codec, decompress);
    column = new Column(leaf, this.file, chunk, decompress);
    if (leaf.repetition === 0 && column.definitions.length !== this.rowCount) {
      throw new Error(`its column ${leaf.element.name} has the wrong length`);
    }
    this.columns.set(leaf, column);
    return column;
  }

  /** The rows in which a node that lies in no list or map is not null. */
  rowsWith(node: SchemaNode): Uint32Array {
    // Every column under the node knows, so ask the smallest.
    const sizeOf = ({ firstColumn }: SchemaNode): number =>
      Number(this.metadata.columns[firstColumn]?.meta_data?.total_uncompressed_size);
    const [leaf] = leavesOf(node).sort((a, b) => sizeOf(a) - sizeOf(b));
    if (!leaf) return new Uint32Array();
    return rowsDefinedTo(node.definition, this.column(leaf), this.rowCount);
  }
}

function rowsDefinedTo(
  level: number,
  { leaf, definitions, repetitions }: Column,
  rowCount: number,
): Uint32Array {
  // Most kinds of action fill a few rows or none, and a native search for them beats a loop.
  const levels = bufferOf(definitions);
  let [first, last] = [levels.length, -1];
  for (let defined = level; defined <= leaf.definition; defined++) {
    const at = levels.indexOf(defined);
    if (at >= 0) [first, last] = [Math.min(first, at), Math.max(last, levels.lastIndexOf(defined))];
  }
  const rows = new Uint32Array(last < 0 ? 0 : rowCount);
  const isRepeated = repetitions.length > 0;
  let found = 0;
  for (let entry = isRepeated ? 0 : first, row = entry; entry <= last; entry++) {
    if (isRepeated && repetitions[entry] !== 0) continue;
    if (definitions[entry]! >= level) rows[found++] = row;
    row++;
  }
  return rows.subarray(0, found);
}

export function* rowGroupsOf(file: Uint8Array): Iterable<RowGroup> {
  const metadata = parquetMetadata(file, { geoparquet: false });
  const root = schemaTree(metadata.schema);
  if (metadata.row_groups.reduce((sum, group) => sum + group.num_rows, 0n) !== metadata.num_rows) {
    throw new Error('its row groups do not add up');
  }
  const codecs = new Map<CompressionCodec, Decompress>();
  for (const group of metadata.row_groups) {
    if (group.num_rows > 0n) yield new RowGroup(root, file, group, codecs);
  }
}
