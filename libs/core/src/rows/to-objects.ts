import type { DataType, Value } from '#lib/expr';
import type { Column } from '../engine/layer.js';
import { fieldsOf } from '../engine/sql-text.js';
import type { Rows } from './rows.js';
import { textOf } from './value-text.js';

type Items = readonly Value[];

/**
 * Collects rows as plain objects without losing a digit. An integer is a number, or a bigint beyond 2^53;
 * decimals, dates and times are strings; a map is a Map.
 */
export async function toObjects(rows: Rows): Promise<Record<string, unknown>[]> {
  const objects: Record<string, unknown>[] = [];
  for await (const batch of rows.values()) {
    for (const row of batch) objects.push(objectOf(rows.columns, row));
  }
  return objects;
}

function objectOf(columns: readonly Column[], values: Items): Record<string, unknown> {
  return Object.fromEntries(columns.map(({ name, type }, i) => [name, friendly(type, values[i] ?? null)]));
}

function friendly(type: DataType, value: Value): unknown {
  if (value === null) return null;
  switch (type.kind) {
    case 'decimal':
    case 'date':
    case 'timestamp':
    case 'timestamp_ntz':
      return textOf(type, value);
    case 'array':
      return (value as Items).map((item) => friendly(type.element, item));
    case 'map':
      return new Map(
        (value as readonly Items[]).map(([key = null, item = null]) => [
          friendly(type.key, key),
          friendly(type.value, item),
        ]),
      );
    case 'struct':
    case 'variant':
      return objectOf(fieldsOf(type), value as Items);
    default:
      return typeof value === 'bigint' && Number.isSafeInteger(Number(value)) ? Number(value) : value;
  }
}
