import type { DataType } from '../data-type.js';
import type { ExprOf } from '../expr.js';
import { quoteName, quoteText, type Dialect } from './quoting.js';
import { printType } from './type-names.js';

export function structSql(type: DataType, values: readonly string[], dialect: Dialect): string {
  const names = type.kind === 'struct' ? type.fields.map((field) => field.name) : [];
  switch (dialect) {
    case 'duckdb':
      return `struct_pack(${values.map((value, i) => `${quoteName(names[i]!, dialect)} := ${value}`).join(', ')})`;
    case 'spark':
      return `named_struct(${values.map((value, i) => `${quoteText(names[i]!, dialect)}, ${value}`).join(', ')})`;
    case 'trino':
      return `CAST(ROW(${values.join(', ')}) AS ${printType(type, dialect)})`;
  }
}

export function fieldSql(struct: string, name: string, dialect: Dialect): string {
  if (dialect === 'duckdb') return `struct_extract(${struct}, ${quoteText(name, dialect)})`;
  return `(${struct}).${quoteName(name, dialect)}`;
}

export function transformSql(
  expr: ExprOf<'transform'>,
  operand: string,
  body: string,
  dialect: Dialect,
): string {
  const variable = quoteName(expr.variable, dialect);
  if (expr.operand.type.kind !== 'map') {
    return dialect === 'duckdb'
      ? `list_transform(${operand}, lambda ${variable}: ${body})`
      : `transform(${operand}, ${variable} -> ${body})`;
  }
  const other = quoteName(`${expr.variable} entry`, dialect);
  if (dialect !== 'duckdb') return `transform_values(${operand}, (${other}, ${variable}) -> ${body})`;
  const value = `list_transform([${fieldSql(other, 'value', dialect)}], lambda ${variable}: ${body})[1]`;
  const entry = `struct_pack("key" := ${fieldSql(other, 'key', dialect)}, "value" := ${value})`;
  return `map_from_entries(list_transform(map_entries(${operand}), lambda ${other}: ${entry}))`;
}
