import type { DataType } from '../data-type.js';
import { Types } from '../type-rules.js';
import { parseScalar } from '../values/parse.js';
import { printLiteral } from './literals.js';
import { quoteName, type Dialect } from './quoting.js';

const SHORT_ENOUGH_TO_REPEAT = 160;

export function lambda(dialect: Dialect, parameters: string, body: string): string {
  return dialect === 'duckdb' ? `lambda ${parameters}: ${body}` : `${parameters} -> ${body}`;
}

/**
 * SQL whose `body` may name its operands many times. Long operands are bound once by a lambda, so that nesting
 * never makes the text, or the engine's work, grow exponentially. `body` must name no other operand.
 */
export function once(
  dialect: Dialect,
  operands: readonly string[],
  body: (...names: string[]) => string,
): string {
  if (operands.every((sql) => sql.length <= SHORT_ENOUGH_TO_REPEAT)) return body(...operands);
  const row = quoteName('weir operands', dialect);
  const names = operands.map((_, i) => (dialect === 'trino' ? `${row}[${i + 1}]` : `${row}.v${i}`));
  const fn = lambda(dialect, row, body(...names));
  switch (dialect) {
    case 'duckdb':
      return `list_transform([struct_pack(${operands.map((sql, i) => `v${i} := ${sql}`).join(', ')})], ${fn})[1]`;
    case 'spark':
      return `transform(array(named_struct(${operands.map((sql, i) => `'v${i}', ${sql}`).join(', ')})), ${fn})[0]`;
    case 'trino':
      return `transform(ARRAY[ROW(${operands.join(', ')})], ${fn})[1]`;
  }
}

/** Spelled out because DuckDB's nullif is a macro, which would repeat its operand out of sight of `once`. */
export function unlessZero(dialect: Dialect, sql: string): string {
  return once(dialect, [sql], (n) => `CASE WHEN ${n} <> 0 THEN ${n} END`);
}

export function atLeastZero(dialect: Dialect, sql: string): string {
  return once(dialect, [sql], (n) => `CASE WHEN ${n} < 0 THEN 0 ELSE ${n} END`);
}

/** `body` of a date or a timestamp that lies in the years 1 to 9999, and otherwise NULL. */
export function withinCalendar(
  dialect: Dialect,
  type: DataType,
  sql: string,
  body = (name: string): string => name,
): string {
  const [first, last] = ['0001-01-01', '9999-12-31 23:59:59.999999'].map((text) =>
    printLiteral(type, parseScalar(type, text)!, dialect),
  );
  return once(dialect, [sql], (t) => `CASE WHEN ${t} >= ${first} AND ${t} <= ${last} THEN ${body(t)} END`);
}

export const dateWithinCalendar = (dialect: Dialect, sql: string): string =>
  withinCalendar(dialect, Types.date, sql);
