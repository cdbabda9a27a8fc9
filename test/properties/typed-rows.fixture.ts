import { Types, type Field, type Value } from '#lib/expr';
import { lastPart, MAPPING_COLUMNS, type Cell, type Column, type Row } from '../reference/world.js';

export function fieldsOf(columns: readonly Column[]): Field[] {
  return columns.map(({ path, type, fields }) => ({
    name: lastPart(path),
    type: type === 'struct' ? { kind: 'struct', fields: fieldsOf(fields) } : Types[type],
    nullable: true,
  }));
}

export const MAPPING_FIELDS: readonly Field[] = Object.entries(MAPPING_COLUMNS).map(([name, type]) => ({
  name,
  type: Types[type],
  nullable: true,
}));

/** A cell of the reference model as the product holds it. */
export function valueOf(cell: Cell): Value {
  if (typeof cell === 'number') return BigInt(cell);
  return cell === null || typeof cell === 'string' ? cell : Object.values(cell).map(valueOf);
}

export function rowOf(fields: readonly Pick<Field, 'name' | 'type'>[], values: readonly Value[]): Row {
  const cellOf = ({ type }: Pick<Field, 'type'>, value: Value): Cell => {
    if (value === null) return null;
    if (type.kind === 'struct') return rowOf(type.fields, value as Value[]);
    return typeof value === 'bigint' ? Number(value) : (value as string);
  };
  return Object.fromEntries(fields.map((field, index) => [field.name, cellOf(field, values[index] ?? null)]));
}

/** For comparing results that have no order. */
export const inAnyOrder = (rows: readonly unknown[]): string[] =>
  rows.map((row) => JSON.stringify(row)).sort();
