import type { DataType } from '#lib/expr';
import type { Column } from '../engine/layer.js';
import { columnAt, fieldsOf, sqlField, sqlString } from '../engine/sql-text.js';
import { NEEDS_QUOTES, QUOTED_CHARACTERS, rowPattern, type TextFormat } from './text-format.js';
import { isQuotedInJson } from './value-text.js';

// Renders rows inside DuckDB, off the event loop and on every core, as value-text.ts does in memory.
// DuckDB's own to_json writes NaN bare, which is not JSON, and times that are not ISO 8601.

const MAY_NEED_QUOTES = new Set(['string', 'binary', 'array', 'map', 'struct', 'variant']);

/** An expression over columns c0, c1, … that gives the whole text of a row. */
export function rowTextSql(format: TextFormat, columns: readonly Column[], { newline = true } = {}): string {
  const { before, end } = rowPattern(format, columns);
  const cell = format === 'csv' ? csvSql : jsonSql;
  const cells = columns.flatMap(({ type }, i) => [sqlString(before[i]!), cell(type, columnAt(i), 0)]);
  return `concat(${cells.join(', ')}, ${sqlString(newline ? end : end.trimEnd())})`;
}

function csvSql(type: DataType, value: string): string {
  const text = textSql(type, value, 0);
  if (!MAY_NEED_QUOTES.has(type.kind)) return text;
  const quoted = `'"' || replace(${text}, '"', '""') || '"'`;
  // For a string, five searches are three times quicker than one pattern. Other text would be made five times.
  const needsQuotes =
    type.kind === 'string'
      ? QUOTED_CHARACTERS.map((character) => `contains(${value}, ${sqlString(character)})`).join(' OR ') +
        ` OR ${value} = ''`
      : `regexp_matches(${text}, ${sqlString(NEEDS_QUOTES)})`;
  return `CASE WHEN ${needsQuotes} THEN ${quoted} ELSE ${text} END`;
}

function jsonSql(type: DataType, value: string, depth: number): string {
  const text = textSql(type, value, depth);
  const quoted = type.kind === 'string' ? escapedSql(value) : `'"' || ${text} || '"'`;
  if (type.kind === 'float' || type.kind === 'double') {
    return `coalesce(CASE WHEN isfinite(${value}) THEN CAST(${value} AS VARCHAR) ELSE ${quoted} END, 'null')`;
  }
  return `coalesce(${isQuotedInJson(type) ? quoted : text}, 'null')`;
}

const escapedSql = (text: string): string => `CAST(to_json(${text}) AS VARCHAR)`;

/** NULL for NULL. */
function textSql(type: DataType, value: string, depth: number): string {
  const plain = `CAST(${value} AS VARCHAR)`;
  const item = `item${depth}`;
  const enclosed = (open: string, inner: string, close: string): string =>
    `CASE WHEN ${value} IS NOT NULL THEN concat('${open}', ${inner}, '${close}') END`;
  const joined = (list: string, each: string): string =>
    `array_to_string(list_transform(${list}, lambda ${item}: ${each}), ',')`;
  switch (type.kind) {
    case 'float':
    case 'double':
      return `CASE WHEN isnan(${value}) THEN 'NaN' WHEN isinf(${value}) THEN replace(${plain}, 'inf', 'Infinity') ELSE ${plain} END`;
    case 'decimal':
      // DuckDB leaves out the zero before the point where the type has no digit there.
      return type.precision === type.scale ? `replace(${plain}, '.', '0.')` : plain;
    case 'binary':
      return `to_base64(${value})`;
    case 'date':
      return isoSql(value, plain, "''");
    case 'timestamp_ntz':
      return instantSql(value);
    case 'timestamp':
      return `(${instantSql(`make_timestamp(epoch_us(${value}))`)} || 'Z')`;
    case 'array':
      return enclosed('[', joined(value, jsonSql(type.element, item, depth + 1)), ']');
    case 'map': {
      const key = escapedSql(textSql(type.key, sqlField(item, 'key'), depth + 1));
      const entry = `concat(${key}, ':', ${jsonSql(type.value, sqlField(item, 'value'), depth + 1)})`;
      return enclosed('{', joined(`map_entries(${value})`, entry), '}');
    }
    case 'struct':
    case 'variant': {
      const entries = fieldsOf(type).flatMap((field, i) => [
        sqlString(`${i > 0 ? ',' : ''}${JSON.stringify(field.name)}:`),
        jsonSql(field.type, sqlField(value, field.name), depth),
      ]);
      return enclosed('{', entries.join(', '), '}');
    }
    default:
      return plain;
  }
}

function instantSql(value: string): string {
  const ordinary = `replace(CAST(${value} AS VARCHAR), ' ', 'T')`;
  return isoSql(value, ordinary, `'T' || CAST(CAST(${value} AS TIME) AS VARCHAR)`);
}

/** Outside the years 1 to 9999, ISO 8601 has a sign and a year 0 where DuckDB writes "(BC)". */
function isoSql(value: string, ordinary: string, time: string): string {
  const year = `year(${value})`;
  const sign = `CASE WHEN ${year} < 0 THEN '-' WHEN ${year} > 0 THEN '+' ELSE '' END`;
  const distant = `${sign} || printf('%04d-%02d-%02d', abs(${year}), month(${value}), day(${value})) || ${time}`;
  return `CASE WHEN ${year} < 1 OR ${year} > 9999 THEN ${distant} ELSE ${ordinary} END`;
}
