import { type DataType, formatScalar, type Scalar, type Value } from '#lib/expr';
import type { Column } from '../engine/layer.js';
import { fieldsOf } from '../engine/sql-text.js';
import { csvField, rowPattern, type TextFormat } from './text-format.js';

// Renders rows that are in memory, which need no engine. row-text-sql.ts does the same inside DuckDB.

type Items = readonly Value[];

const QUOTED_KINDS = new Set(['string', 'binary', 'date', 'timestamp', 'timestamp_ntz']);

export const isQuotedInJson = (type: DataType): boolean => QUOTED_KINDS.has(type.kind);

export function rowText(format: TextFormat, columns: readonly Column[]): (row: Items) => string {
  const { before, end } = rowPattern(format, columns);
  const cell = format === 'csv' ? csvOf : jsonOf;
  return (row) => columns.map(({ type }, i) => before[i] + cell(type, row[i] ?? null)).join('') + end;
}

/** Times are ISO 8601, binary is Base64 and nested values are JSON. */
export function textOf(type: DataType, value: NonNullable<Value>): string {
  switch (type.kind) {
    case 'binary':
      return Buffer.from(value as Uint8Array).toString('base64');
    case 'timestamp':
    case 'timestamp_ntz':
      return formatScalar(type, value as Scalar).replace(' ', 'T') + (type.kind === 'timestamp' ? 'Z' : '');
    case 'array':
      return `[${(value as Items).map((item) => jsonOf(type.element, item)).join(',')}]`;
    case 'map': {
      const entries = (value as readonly Items[]).map(
        ([key, item = null]) => `${JSON.stringify(textOf(type.key, key!))}:${jsonOf(type.value, item)}`,
      );
      return `{${entries.join(',')}}`;
    }
    case 'struct':
    case 'variant': {
      const entries = fieldsOf(type).map(
        (field, i) => `${JSON.stringify(field.name)}:${jsonOf(field.type, (value as Items)[i] ?? null)}`,
      );
      return `{${entries.join(',')}}`;
    }
    default:
      return formatScalar(type, value as Scalar);
  }
}

export function jsonOf(type: DataType, value: Value): string {
  if (value === null) return 'null';
  const isQuoted = isQuotedInJson(type) || (typeof value === 'number' && !Number.isFinite(value));
  return isQuoted ? JSON.stringify(textOf(type, value)) : textOf(type, value);
}

function csvOf(type: DataType, value: Value): string {
  return value === null ? '' : csvField(textOf(type, value));
}
