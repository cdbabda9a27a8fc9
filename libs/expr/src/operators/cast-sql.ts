import type { DataType } from '../data-type.js';
import { once, withinCalendar } from '../print/idioms.js';
import { quoteText, type Dialect } from '../print/quoting.js';
import { printType } from '../print/type-names.js';
import {
  decimalType,
  MAX_PRECISION,
  isExact,
  isFloating,
  isIntegral,
  isTemporal,
  sameType,
  scaleOf,
  Types,
} from '../type-rules.js';
import { FALSE_WORDS, TRUE_WORDS } from '../values/parse.js';
import { acceptedText } from './cast.js';

type Portable = Exclude<Dialect, 'spark'>;

export function castSql(sql: string, from: DataType, to: DataType, dialect: Dialect): string {
  if (sameType(from, to)) return sql;
  if (dialect === 'spark') return `try_cast(${sql} AS ${printType(to, dialect)})`;
  const tryCast = (value: string): string => `TRY_CAST(${value} AS ${printType(to, dialect)})`;
  const via = (step: DataType): string => castSql(castSql(sql, from, step, dialect), step, to, dialect);

  // Time zones are converted explicitly, so that the session's zone does not matter.
  if (from.kind === 'timestamp') {
    if (to.kind !== 'timestamp_ntz') return via(Types.timestampNtz);
    return dialect === 'duckdb'
      ? `TRY(make_timestamp(epoch_us(${sql})))`
      : tryCast(`at_timezone(${sql}, 'UTC')`);
  }
  if (to.kind === 'timestamp' && isTemporal(from)) {
    if (from.kind === 'date') return via(Types.timestampNtz);
    return dialect === 'duckdb' ? `TRY(make_timestamptz(epoch_us(${sql})))` : `with_timezone(${sql}, 'UTC')`;
  }
  if (to.kind === 'float' && from.kind !== 'double') return via(Types.double);
  if (from.kind === 'string') return fromText(sql, to, dialect);
  if (to.kind === 'string') return toText(sql, from, dialect);
  // From a TRY_CAST, DuckDB would move the cast to the other side of a comparison and lose its overflow.
  if (from.kind === 'date') return `TRY(CAST(${sql} AS ${printType(to, dialect)}))`;
  if (from.kind === 'boolean') return tryCast(`CAST(${sql} AS INTEGER)`);
  if (to.kind === 'boolean') return `(${sql} <> 0)`;
  if (isIntegral(to) && (isFloating(from) || scaleOf(from) > 0)) {
    return tryCast(`${dialect === 'duckdb' ? 'trunc' : 'truncate'}(${sql})`);
  }
  if (dialect === 'duckdb' && needsDigits(from, to)) {
    return parsed(`CAST(${from.kind === 'float' ? `CAST(${sql} AS DOUBLE)` : sql} AS VARCHAR)`, to, dialect);
  }
  return tryCast(sql);
}

/** Where DuckDB's direct conversion rounds twice, and the one through text rounds as Spark does. */
function needsDigits(from: DataType, to: DataType): boolean {
  if (isFloating(from)) return to.kind === 'decimal';
  return from.kind === 'decimal' && from.precision > 15 && !isExact(to);
}

function matched(sql: string, pattern: string, dialect: Dialect): string {
  const padded = String.raw`\A[\x00-\x20]*${pattern}[\x00-\x20]*\z`;
  return `regexp_extract(${sql}, ${quoteText(padded, dialect)}, 1)`;
}

function fromText(sql: string, to: DataType, dialect: Portable): string {
  if (to.kind === 'binary') return `${dialect === 'duckdb' ? 'encode' : 'to_utf8'}(${sql})`;
  const pattern = acceptedText(to);
  if (pattern === undefined) {
    const words = (list: string[]): string => list.map((word) => `'${word}'`).join(', ');
    return once(
      dialect,
      [`lower(${matched(sql, '([A-Za-z01]+)', dialect)})`],
      (w) =>
        `CASE WHEN ${w} IN (${words(TRUE_WORDS)}) THEN TRUE WHEN ${w} IN (${words(FALSE_WORDS)}) THEN FALSE END`,
    );
  }
  const text = matched(sql, pattern, dialect);
  const spaced =
    dialect === 'trino' && isTemporal(to) ? `replace(replace(${text}, 'UTC', 'Z'), 'T', ' ')` : text;
  return parsed(spaced, to, dialect);
}

function parsed(text: string, to: DataType, dialect: Portable): string {
  // DuckDB needs room for the digits of 9.99e-3 before it applies the exponent.
  const cramped = to.kind === 'decimal' && to.precision - to.scale < 2;
  const roomy = cramped && printType(decimalType(Math.min(to.scale + 2, MAX_PRECISION), to.scale), dialect);
  return `TRY_CAST(${roomy ? `TRY_CAST(${text} AS ${roomy})` : text} AS ${printType(to, dialect)})`;
}

function toText(sql: string, from: DataType, dialect: Portable): string {
  const plain = (value: string): string => `CAST(${value} AS VARCHAR)`;
  if (from.kind === 'binary') return dialect === 'duckdb' ? `TRY(decode(${sql}))` : `from_utf8(${sql})`;
  if (from.kind === 'timestamp_ntz' && dialect === 'trino') {
    return withinCalendar(dialect, from, sql, (t) => String.raw`regexp_replace(${plain(t)}, '\.?0*$')`);
  }
  if (isTemporal(from)) return withinCalendar(dialect, from, sql, plain);
  if (from.kind === 'decimal' && from.scale === from.precision && dialect === 'duckdb') {
    return String.raw`regexp_replace(${plain(sql)}, '^(-?)\.', '\10.')`;
  }
  return plain(sql);
}
