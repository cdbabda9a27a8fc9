import { print, printLiteral, printType, Types, type DataType, type Expr } from '#lib/expr';
import type { SortKey } from '../tree/relation.js';

const field = (struct: string, name: string): string =>
  `struct_extract(${struct}, ${printLiteral(Types.string, name, 'duckdb')})`;

/** `inline` gives the SQL that stands in place of a column. */
export function scalarSql(expr: Expr, inline?: ReadonlyMap<string, string>): string {
  return print(expr, 'duckdb', {
    column: ([id = '', ...fields]) => fields.reduce(field, inline?.get(id) ?? id),
  });
}

export const castSql = (sql: string, type: DataType): string =>
  `CAST(${sql} AS ${printType(type, 'duckdb')})`;

/** Of exactly the expression's type. A column has it already, and stays bare for the optimizer. */
export const typedSql = (expr: Expr): string =>
  expr.kind === 'column' ? scalarSql(expr) : castSql(scalarSql(expr), expr.type);

/** A value that sorts as this one does in Spark. Inside a struct or an array, NULL is the least there, and the greatest in DuckDB. */
export function sortableSql(sql: string, type: DataType, depth = 0): string {
  const flagged = (part: string, partType: DataType): string =>
    `${part} IS NOT NULL, ${sortableSql(part, partType, depth + 1)}`;
  if (type.kind === 'array')
    return `list_transform(${sql}, lambda e${depth}: row(${flagged(`e${depth}`, type.element)}))`;
  if (type.kind !== 'struct') return sql;
  const parts = type.fields.map((each) => flagged(field(sql, each.name), each.type));
  return `CASE WHEN ${sql} IS NOT NULL THEN row(${parts.join(', ')}) END`;
}

export function orderSql(keys: readonly SortKey[], keySql: (expr: Expr) => string = scalarSql): string {
  const printed = keys.map(
    ({ expr, descending, nullsFirst }) =>
      `${sortableSql(keySql(expr), expr.type)} ${descending ? 'DESC' : 'ASC'} NULLS ${nullsFirst ? 'FIRST' : 'LAST'}`,
  );
  return keys.length > 0 ? `ORDER BY ${printed.join(', ')}` : '';
}
