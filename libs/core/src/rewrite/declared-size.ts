import type { ColumnMetaData } from 'hyparquet';
import type { DataType, Expr } from '#lib/expr';
import type { NamedExpr } from '../read/query.js';
import { ROWS_IN_GROUP } from './build-columns.js';
import { LONGEST_BOUND_BYTES } from './chunk-statistics.js';
import { chunksAt, leafPositionsOf, usesDictionary } from './column-chunks.js';
import type { FileSpec } from './file-spec.js';
import { plainBytesOf, storedLeavesOf, widthOf } from './plain-bytes.js';
import { planSplice, type SplicePlan, storedColumnOf } from './splice-plan.js';

/** The magic numbers, the schema's root, the writer's name and the calendar marker. */
const FILE_BYTES = 288;
const GROUP_ENTRY_BYTES = 48;
const CHUNK_ENTRY_BYTES = 80;
const SCHEMA_ELEMENT_BYTES = 32;
/** A page header, a compression frame, and the last block of levels, which is written in full. */
const CHUNK_BYTES = 112;
const NESTING_BYTES = 64;
/** What Zstandard adds to bytes that it cannot compress, and further page headers. */
const WORST_GROWTH = 1 + 1 / 128;

/** An estimate allows for this many more rows, since a few rows can be far from the average. */
const SPARE_ROWS = 32;
const LEAST_ESTIMATE_BYTES = 16;
/** The footer does not say how long the values in a dictionary are. */
const DICTIONARY_VALUE_BYTES = 32;

/**
 * The size to state for a file before it is built. It follows from the footer and the spec, so replicas agree.
 * It always holds, unless a column of `columnsToMeasure` is built unmeasured and so is estimated from the source.
 * Undefined where a mask allows no estimate: measure its column, or build the file first.
 */
export async function declaredSize(spec: FileSpec, known?: SplicePlan): Promise<number | undefined> {
  const plan = known ?? (await planSplice(spec));
  const groupCount = groupCountOf(spec, plan);
  let size = FILE_BYTES + groupCount * GROUP_ENTRY_BYTES;
  for (const [index, column] of spec.shape.view.entries()) {
    const spliced = plan.spliced[index];
    const data = spliced
      ? total(metadataAt(plan, spliced.positions), (chunk) => Number(chunk.total_compressed_size))
      : builtBytesOf(spec, plan, column, groupCount);
    if (data === undefined) return undefined;
    size += data + footerBytesOf(column.name, column.expr.type, groupCount);
  }
  return Math.ceil(size);
}

/** The most row groups that the served file will have. */
export const groupCountOf = ({ visible }: FileSpec, { groups }: SplicePlan): number =>
  groups?.length ?? Math.ceil(visible.rowCount / ROWS_IN_GROUP);

const total = <T>(items: readonly T[], sizeOf: (item: T) => number): number =>
  items.reduce((sum, item) => sum + sizeOf(item), 0);

const metadataAt = ({ footer }: SplicePlan, positions: readonly number[]): ColumnMetaData[] =>
  chunksAt(footer, positions).flatMap((chunk) => chunk.meta_data ?? []);

export function footerBytesOf(name: string, columnType: DataType, groupCount: number): number {
  return total(storedLeavesOf(columnType), ({ path, type }) => {
    const names = total([name, ...path], (part) => Buffer.byteLength(part) + 3);
    const isText = type.kind === 'string' || type.kind === 'binary';
    const bound = isText ? LONGEST_BOUND_BYTES : type.kind === 'decimal' ? 16 : widthOf(type) + 1;
    return (
      names + (path.length + 1) * SCHEMA_ELEMENT_BYTES + groupCount * (CHUNK_ENTRY_BYTES + names + 2 * bound)
    );
  });
}

function builtBytesOf(
  spec: FileSpec,
  plan: SplicePlan,
  column: NamedExpr,
  groupCount: number,
): number | undefined {
  const values = valueBytesOf(spec, plan, column);
  const perGroup = total(
    storedLeavesOf(column.expr.type),
    ({ path }) => CHUNK_BYTES + path.length * NESTING_BYTES,
  );
  return values === undefined ? undefined : values * WORST_GROWTH + groupCount * perGroup;
}

function valueBytesOf(spec: FileSpec, plan: SplicePlan, { name, expr }: NamedExpr): number | undefined {
  const { rowCount, measuredBytes = {} } = spec.visible;
  if (Object.hasOwn(measuredBytes, name)) return measuredBytes[name];
  const bound = plainBytesOf(expr);
  if (bound !== undefined) return bound * rowCount;
  const estimate = plainBytesOf(expr, (column) => estimateOf(spec, plan, column));
  return estimate === undefined ? undefined : estimate * (rowCount + SPARE_ROWS);
}

/** The source's bytes per row. It covers hidden rows too, so it is rounded up to a power of two. */
function estimateOf(spec: FileSpec, plan: SplicePlan, column: Expr): number {
  const { snapshot, slice } = spec;
  const given =
    column.kind === 'column' ? slice.given[snapshot.partitionColumns.indexOf(column.path[0]!)] : undefined;
  const node = storedColumnOf(spec, plan.schema, column)?.node;
  const stored = node ? total(metadataAt(plan, leafPositionsOf(plan.schema, node)), decodedBytesOf) : 0;
  const perRow =
    typeof given === 'string' || given instanceof Uint8Array
      ? Buffer.byteLength(given)
      : stored / Math.max(Number(plan.footer.num_rows), 1);
  return 2 ** Math.ceil(Math.log2(Math.max(perRow, LEAST_ESTIMATE_BYTES)));
}

function decodedBytesOf(chunk: ColumnMetaData): number {
  const stored = Number(chunk.total_uncompressed_size);
  const valueCount = Number(chunk.num_values);
  if (chunk.type !== 'BYTE_ARRAY') return Math.max(stored, valueCount * 8);
  const text = chunk.size_statistics?.unencoded_byte_array_data_bytes;
  if (text !== undefined) return Number(text) + valueCount * 4;
  return Math.max(stored, usesDictionary(chunk) ? valueCount * DICTIONARY_VALUE_BYTES : 0);
}
