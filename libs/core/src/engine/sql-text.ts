import { type DataType, type Field, printLiteral, printType, quoteName, Types } from '#lib/expr';

// Inside the engine a relation's columns are named by position, so that no name from a table can collide
// with another, or with one that DuckDB gives a meaning.

export const columnAt = (index: number): string => `c${index}`;

export const columnList = (count: number): string[] => Array.from({ length: count }, (_, i) => columnAt(i));

export const sqlString = (text: string): string => printLiteral(Types.string, text, 'duckdb');

export const sqlList = (texts: readonly string[]): string => `[${texts.map(sqlString).join(', ')}]`;

export const sqlType = (type: DataType): string => printType(type, 'duckdb');

export const sqlName = (name: string): string => quoteName(name, 'duckdb');

export const sqlCast = (sql: string, type: DataType): string => `CAST(${sql} AS ${sqlType(type)})`;

export const sqlField = (struct: string, name: string): string =>
  `struct_extract(${struct}, ${sqlString(name)})`;

/** A struct of the named values, or NULL where `source` is. */
export function sqlStruct(source: string, entries: readonly (readonly [string, string])[]): string {
  const values = entries.map(([name, value]) => `${sqlName(name)} := ${value}`);
  return `CASE WHEN ${source} IS NOT NULL THEN struct_pack(${values.join(', ')}) END`;
}

const VARIANT_FIELDS: readonly Field[] = ['metadata', 'value'].map((name) => ({
  name,
  type: Types.binary,
  nullable: true,
}));

/** A variant is handled as the struct of its stored bytes. */
export function fieldsOf(type: DataType): readonly Field[] {
  return type.kind === 'struct' ? type.fields : type.kind === 'variant' ? VARIANT_FIELDS : [];
}
