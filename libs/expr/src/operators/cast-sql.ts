import type { DataType } from '../data-type.js';
import { once, withinCalendar } from '../print/idioms.js';
import { printLiteral } from '../print/literals.js';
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

/** The days that 64 bits of microseconds can hold. */
const MOST_DAYS = 106_751_991;

export function castSql(sql: string, from: DataType, to: DataType, dialect: Dialect): string {
  if (sameType(from, to)) return sql;
  if (dialect === 'spark') return sparkCast(sql, from, to);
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
  if (to.kind === 'float' && dialect === 'trino') return unlessInfinite(dialect, sql, tryCast);
  if (from.kind === 'string') return fromText(sql, to, dialect);
  if (to.kind === 'string') return toText(sql, from, dialect);
  // Trino gives the last timestamp for a date beyond it.
  if (from.kind === 'date' && dialect === 'trino') {
    const fits = (date: string): string =>
      `abs(date_diff('day', DATE '1970-01-01', ${date})) <= ${MOST_DAYS}`;
    return once(dialect, [sql], (date) => `CASE WHEN ${fits(date)} THEN ${tryCast(date)} END`);
  }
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

/** Spark's own cast, less what it accepts beyond the other engines. */
function sparkCast(sql: string, from: DataType, to: DataType): string {
  const tryCast = (value: string): string => `try_cast(${value} AS ${printType(to, 'spark')})`;
  if (to.kind === 'float' && from.kind === 'string')
    return sparkCast(sparkCast(sql, from, Types.double), Types.double, to);
  if (to.kind === 'float' && from.kind === 'double') return unlessInfinite('spark', sql, tryCast);
  // Spark takes 2^63 for the greatest long.
  if (to.kind === 'long' && isFloating(from))
    return once('spark', [sql], (n) => `CASE WHEN ${n} < ${2n ** 63n}D THEN ${tryCast(n)} END`);
  const pattern = from.kind === 'string' ? acceptedText(to) : undefined;
  if (pattern !== undefined) return tryCast(matched(sql, pattern, 'spark'));
  if (to.kind !== 'string') return tryCast(sql);
  if (isTemporal(from)) return withinCalendar('spark', from, sql, tryCast);
  if (from.kind !== 'binary') return tryCast(sql);
  // A regular expression sees replacement characters in place of bytes that are not UTF-8.
  return once(
    'spark',
    [tryCast(sql)],
    (s) => `CASE WHEN regexp_extract(${s}, '(?s).*', 0) = ${s} THEN ${s} END`,
  );
}

/** On the JVM a double that is too big for a float becomes infinite, where it should be NULL. */
function unlessInfinite(dialect: Dialect, double: string, toFloat: (sql: string) => string): string {
  const infinity = printLiteral(Types.double, Infinity, dialect);
  return once(
    dialect,
    [double],
    (n) => `CASE WHEN (abs(${n}) = ${infinity}) = (abs(${toFloat(n)}) = ${infinity}) THEN ${toFloat(n)} END`,
  );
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
  return parsed(dialect === 'trino' ? inTrinoSpelling(text, to) : text, to, dialect);
}

/** Trino knows one spelling of each, and would round digits beyond the microsecond. */
function inTrinoSpelling(text: string, to: DataType): string {
  if (isFloating(to))
    return `regexp_replace(regexp_replace(${text}, '(?i)inf.*', 'Infinity'), '(?i)nan', 'NaN')`;
  if (!isTemporal(to)) return text;
  return String.raw`regexp_replace(replace(replace(${text}, 'UTC', 'Z'), 'T', ' '), '(\.\d{6})\d+', '$1')`;
}

function parsed(text: string, to: DataType, dialect: Portable): string {
  // DuckDB needs room for the digits of 9.99e-3 before it applies the exponent.
  const cramped = to.kind === 'decimal' && to.precision - to.scale < 2;
  const roomy = cramped && printType(decimalType(Math.min(to.scale + 2, MAX_PRECISION), to.scale), dialect);
  return `TRY_CAST(${roomy ? `TRY_CAST(${text} AS ${roomy})` : text} AS ${printType(to, dialect)})`;
}

function toText(sql: string, from: DataType, dialect: Portable): string {
  const plain = (value: string): string => `CAST(${value} AS VARCHAR)`;
  if (from.kind === 'binary' && dialect === 'duckdb') return `TRY(decode(${sql}))`;
  if (from.kind === 'binary')
    return once(dialect, [sql], (b) => `CASE WHEN to_utf8(from_utf8(${b})) = ${b} THEN from_utf8(${b}) END`);
  if (from.kind === 'timestamp_ntz' && dialect === 'trino') {
    return withinCalendar(dialect, from, sql, (t) => String.raw`regexp_replace(${plain(t)}, '\.?0*$')`);
  }
  if (isTemporal(from)) return withinCalendar(dialect, from, sql, plain);
  if (from.kind === 'decimal' && from.scale === from.precision && dialect === 'duckdb') {
    return String.raw`regexp_replace(${plain(sql)}, '^(-?)\.', '\10.')`;
  }
  return plain(sql);
}
