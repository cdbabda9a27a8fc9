import type { DataType, Scalar } from '#lib/expr';
import { jsonOf, textOf } from '../../rows/value-text.js';

const PREFIX_LENGTH = 32;
const LAST_CHARACTER = '\u{10FFFF}';
const MICROS_PER_MILLI = 1000n;
const WITHOUT_BOUNDS = new Set(['boolean', 'binary', 'array', 'map', 'variant', 'void']);
const ORDINARY_YEAR = /^(?!0000)\d{4}-/;

export const hasBounds = (type: DataType): boolean => !WITHOUT_BOUNDS.has(type.kind);

/** A minimum or maximum as the log spells it, never tighter than the truth. Undefined where it has no spelling. */
export function boundJson(type: DataType, value: Scalar, side: 'min' | 'max'): string | undefined {
  if (value === null) return undefined;
  if (typeof value === 'string') return stringBound(value, side);
  // DuckDB takes the two zeros for equal, and some readers do not.
  if (value === 0) return side === 'min' ? '-0.0' : '0.0';
  // A float is written as the double that it equals, which is right whichever of the two a reader parses.
  if (typeof value === 'number') return Number.isFinite(value) ? String(value) : undefined;
  if (type.kind === 'date') return timeBound(textOf(type, value));
  if (type.kind !== 'timestamp' && type.kind !== 'timestamp_ntz') return jsonOf(type, value);

  const micros = (value as bigint) + (side === 'max' ? MICROS_PER_MILLI - 1n : 0n);
  const millis = micros / MICROS_PER_MILLI - (micros % MICROS_PER_MILLI < 0n ? 1n : 0n);
  const date = new Date(Number(millis));
  if (Number.isNaN(date.getTime())) return undefined;
  return timeBound(type.kind === 'timestamp' ? date.toISOString() : date.toISOString().slice(0, -1));
}

function timeBound(text: string): string | undefined {
  return ORDINARY_YEAR.test(text) ? JSON.stringify(text) : undefined;
}

function stringBound(value: string, side: 'min' | 'max'): string | undefined {
  const characters = Array.from(value.slice(0, 2 * PREFIX_LENGTH + 2));
  if (characters.length <= PREFIX_LENGTH) return JSON.stringify(value);
  const prefix = characters.slice(0, PREFIX_LENGTH).join('');
  if (side === 'min') return JSON.stringify(prefix);
  return characters[PREFIX_LENGTH] === LAST_CHARACTER ? undefined : JSON.stringify(prefix + LAST_CHARACTER);
}
