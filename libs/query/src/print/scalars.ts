import { print, printLiteral, printType, Types, type DataType, type Expr } from '#lib/expr';
import type { SortKey } from '../tree/relation.js';

/** `inline` gives the SQL that stands in place of a column. */
export function scalarSql(expr: Expr, inline?: ReadonlyMap<string, string>): string {
  const field = (struct: string, name: string): string =>
    `struct_extract(${struct}, ${printLiteral(Types.string, name, 'duckdb')})`;
  return print(expr, 'duckdb', {
    column: ([id = '', ...fields]) => fields.reduce(field, inline?.get(id) ?? id),
  });
}

export const castSql = (sql: string, type: DataType): string =>
  `CAST(${sql} AS ${printType(type, 'duckdb')})`;

/** Of exactly the expression's type. A column has it already, and stays bare for the optimizer. */
export const typedSql = (expr: Expr): string =>
  expr.kind === 'column' ? scalarSql(expr) : castSql(scalarSql(expr), expr.type);

export function orderSql(keys: readonly SortKey[], keySql: (expr: Expr) => string = scalarSql): string {
  const printed = keys.map(
    ({ expr, descending, nullsFirst }) =>
      `${keySql(expr)} ${descending ? 'DESC' : 'ASC'} NULLS ${nullsFirst ? 'FIRST' : 'LAST'}`,
  );
  return keys.length > 0 ? `ORDER BY ${printed.join(', ')}` : '';
}
