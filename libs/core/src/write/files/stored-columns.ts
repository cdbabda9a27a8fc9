import { WeirError } from '#lib/errors';
import type { DataType, Field } from '#lib/expr';
import { sqlField, sqlName, sqlStruct } from '../../engine/sql-text.js';
import { allTypes } from '../../schema/nesting.js';
import { physicalNameOf } from '../../schema/schema-json.js';
import type { TableSchema } from '../../schema/table-schema.js';
import { FIELD_ID } from '../definition/column-mapping.js';

/** Data files hold neither partition columns nor VOID ones. */
export function storedFieldsOf({ fields, partitionFields }: TableSchema): Field[] {
  const stored = fields.filter((field) => field.type.kind !== 'void' && !partitionFields.includes(field));
  if (stored.length > 0 && allTypes(stored).every(({ kind }) => kind !== 'void')) return stored;
  throw new WeirError(
    'NOT_SUPPORTED',
    'Weir cannot write a table with a nested VOID, or with no column to store',
  );
}

/** The value with its nested fields under their physical names. */
export function physicalSql(sql: string, type: DataType, depth = 0): string {
  const item = `stored${depth}`;
  if (type.kind === 'struct') {
    if (type.fields.every(({ physicalName }) => physicalName === undefined)) return sql;
    return sqlStruct(
      sql,
      type.fields.map((field) => [
        physicalNameOf(field),
        physicalSql(sqlField(sql, field.name), field.type, depth),
      ]),
    );
  }
  if (type.kind === 'array') {
    const element = physicalSql(item, type.element, depth + 1);
    return element === item ? sql : `list_transform(${sql}, lambda ${item}: ${element})`;
  }
  if (type.kind !== 'map') return sql;
  const [key, value] = (['key', 'value'] as const).map((side) =>
    physicalSql(sqlField(item, side), type[side], depth + 1),
  );
  if (key === sqlField(item, 'key') && value === sqlField(item, 'value')) return sql;
  const entry = `struct_pack(key := ${key}, value := ${value})`;
  return `map_from_entries(list_transform(map_entries(${sql}), lambda ${item}: ${entry}))`;
}

/** The value of DuckDB's FIELD_IDS option. */
export function fieldIdsSql(fields: readonly Field[]): string {
  return `{${fieldEntries(fields).join(', ')}}`;
}

function fieldEntries(fields: readonly Field[]): string[] {
  return fields.flatMap((field) => {
    const id = Number(field.metadata?.[FIELD_ID]);
    const own = Number.isInteger(id) ? [`__duckdb_field_id: ${id}`] : [];
    return entry(physicalNameOf(field), [...own, ...nestedEntries(field.type)]);
  });
}

function nestedEntries(type: DataType): string[] {
  if (type.kind === 'struct') return fieldEntries(type.fields);
  if (type.kind === 'array') return entry('element', nestedEntries(type.element));
  if (type.kind !== 'map') return [];
  return [...entry('key', nestedEntries(type.key)), ...entry('value', nestedEntries(type.value))];
}

function entry(name: string, members: readonly string[]): string[] {
  return members.length === 0 ? [] : [`${sqlName(name)}: {${members.join(', ')}}`];
}
