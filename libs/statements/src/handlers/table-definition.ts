import { keyClause, type ColumnInfo, type KeyInfo, type TableOverview } from '#lib/catalog';
import { formatName, printLiteral, printType, Types } from '#lib/expr';
import type { ViewInfo } from '#lib/lineage';
import type { Name } from '#lib/sql';

/** A writer sets these itself, and refuses them in a statement. */
const BOOKKEEPING =
  /^delta\.(columnMapping\.maxColumnId|rowTracking\.materialized\w+|inCommitTimestampEnablement\w+)$/i;

const quoted = (text: string): string => printLiteral(Types.string, text, 'spark');
const commented = (comment: string | null): string[] => (comment ? [`COMMENT ${quoted(comment)}`] : []);
const listed = (items: readonly string[]): string => `(\n  ${items.join(',\n  ')}\n)`;

function columnDefinition({ name, dataType, nullable, comment }: ColumnInfo): string {
  const rules = nullable ? [] : ['NOT NULL'];
  return [formatName([name]), printType(dataType, 'spark'), ...rules, ...commented(comment)].join(' ');
}

/** The statement that makes the table, as far as the caller may know it. */
export function tableDefinition(table: TableOverview, keys: readonly KeyInfo[]): string {
  const { name, columns, partitionColumns, location, managed, info } = table;
  const partitions = partitionColumns.map((column) => formatName([column]));
  const constraints = keys.map((key) => `CONSTRAINT ${formatName([key.name])} ${keyClause(key)}`);
  const properties = [...table.properties]
    .filter(([key]) => !BOOKKEEPING.test(key))
    .map(([key, value]) => `${quoted(key)} = ${quoted(value)}`)
    .toSorted();
  return [
    `CREATE TABLE ${formatName(name)} ${listed([...columns.map(columnDefinition), ...constraints])}`,
    'USING DELTA',
    ...(partitions.length > 0 ? [`PARTITIONED BY (${partitions.join(', ')})`] : []),
    ...commented(info.comment),
    ...(location === null || managed ? [] : [`LOCATION ${quoted(location)}`]),
    ...(properties.length > 0 ? [`TBLPROPERTIES ${listed(properties)}`] : []),
  ].join('\n');
}

/** Null for whoever is not told the view's query. */
export function viewDefinition(name: Name, { columns, sql }: ViewInfo): string | null {
  const names = columns.map((column) => formatName([column.name]));
  const list = names.length > 0 ? ` (${names.join(', ')})` : '';
  return sql === null ? null : `CREATE VIEW ${formatName(name)}${list} AS ${sql}`;
}
