import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { parquetSchema, type SchemaElement, type SchemaTree } from 'hyparquet';
import type { DataType } from '#lib/expr';
import type { Column } from '../engine/layer.js';
import { gather } from '../engine/parts.js';
import type { Session } from '../engine/session.js';
import { columnAt, columnList, sqlField } from '../engine/sql-text.js';
import { EngineRows } from '../rows/engine-rows.js';
import type { Rows } from '../rows/rows.js';
import { leavesOf } from '../write/definition/leaves.js';
import { hasBounds } from '../write/files/bounds.js';
import { measure, statsJson } from '../write/files/statistics.js';
import { COMPRESSIONS, ROWS_IN_GROUP } from './build-columns.js';
import type { BuiltLayout } from './built-layout.js';
import { type BuiltPart, writeParts } from './built-parts.js';
import { plainBytesSql } from './plain-bytes.js';
import { layOut } from './served-footer.js';

const MOST_COLUMNS_WITH_STATISTICS = 32;

/** One file of a query's result, in the form that `buildFile` gives. */
export interface ResultFile {
  /** It lasts until `writeResult` ends, unless it has been moved. */
  readonly draft: string;
  readonly layout: BuiltLayout;
  readonly rowCount: number;
  /** As a Delta log spells them. */
  readonly stats: string;
  readonly checksum: string;
}

/**
 * Cuts rows into Parquet files that each hold about `fileBytes` of plain values. They are sorted by all columns
 * first, so that the files depend on the rows and not on the order in which the engine found them.
 */
export async function writeResult(
  rows: Rows,
  fileBytes: number,
  take: (file: ResultFile) => Promise<void>,
): Promise<void> {
  if (!(rows instanceof EngineRows)) throw new Error('The rows are not computed by the engine');
  const { columns } = rows;
  const leaves = leavesOf(columns.map((column) => ({ ...column, nullable: true })))
    .filter(({ type }) => hasBounds(type))
    .slice(0, MOST_COLUMNS_WITH_STATISTICS);
  await rows.engine.withSession(rows.signal, async (session) => {
    const table = await divided(session, await gather(session, rows.parts(session)), columns, fileBytes);
    const measured = await measure(session, leaves, table, 'part', ({ path: [name, ...nested] }) =>
      nested.reduce(sqlField, columnAt(columns.findIndex((column) => column.name === name))),
    );
    for (const [part, measures] of [...measured].sort(([a], [b]) => a - b)) {
      const { rowCount } = measures;
      const sql = `SELECT ${columnList(columns.length).join(', ')} FROM ${table} WHERE part = ${part}`;
      const batch = { sql, rowsInGroup: Math.min(rowCount, ROWS_IN_GROUP) };
      const draft = await session.newFilePath();
      const [written] = await writeParts(session, [batch], COMPRESSIONS[0], draft);
      const layout = layoutOf(written!, columns);
      const checksum = createHash('sha256').update(layout.footer);
      for await (const chunk of createReadStream(draft)) checksum.update(chunk as Buffer);
      const stats = statsJson(leaves, measures);
      await take({ draft, layout, rowCount, stats, checksum: checksum.digest('hex') });
    }
  });
}

/** A table of the sorted rows, each with the number of its file as `part`. */
async function divided(
  session: Session,
  sql: string,
  columns: readonly Column[],
  fileBytes: number,
): Promise<string> {
  const keys = columns.flatMap(({ type }, index) => (holdsVariant(type) ? [] : columnAt(index)));
  const order = keys.length > 0 ? `ORDER BY ${keys.join(', ')}` : '';
  const bytes = columns.map(({ type }, index) => plainBytesSql(columnAt(index), type));
  const sized = `SELECT *, CAST(list_sum([${bytes.join(', ')}]) AS BIGINT) AS bytes FROM (SELECT * FROM (${sql}) ${order})`;
  const before = 'sum(bytes) OVER (ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) - bytes';
  const table = session.newTableName();
  await session.run(
    `CREATE TEMP TABLE ${table} AS SELECT *, CAST((${before}) // ${fileBytes} AS BIGINT) AS part FROM (${sized})`,
  );
  return table;
}

function holdsVariant(type: DataType): boolean {
  if (type.kind === 'struct') return type.fields.some((field) => holdsVariant(field.type));
  if (type.kind === 'array') return holdsVariant(type.element);
  return type.kind === 'map' ? holdsVariant(type.value) : type.kind === 'variant';
}

function layoutOf({ footer, statistics, end }: BuiltPart, columns: readonly Column[]): BuiltLayout {
  const below = ({ children }: SchemaTree): SchemaElement[] =>
    children.flatMap((child) => [child.element, ...below(child)]);
  const schema = parquetSchema(footer).children.map((node, index) => [
    { ...node.element, name: columns[index]!.name },
    ...below(node),
  ]);
  const groups = footer.row_groups.map(({ num_rows, columns: chunks }, group) => ({
    rowCount: Number(num_rows),
    chunks: chunks.map(({ meta_data }, position) => ({
      from: 'built' as const,
      base: 0,
      metadata: meta_data!,
      statistics: statistics(group, position),
    })),
  }));
  return { ...layOut(schema, groups, []), builtBytes: end };
}
