import { isUtf8 } from 'node:buffer';
import type { DataType, Scalar } from '../data-type.js';
import {
  isExact,
  isFloating,
  isInstant,
  isIntegral,
  isNumeric,
  isScalar,
  isTemporal,
  MAX_PRECISION,
  sameType,
  scaleOf,
} from '../type-rules.js';
import { dayOf, inCalendar, MICROS_PER_DAY } from '../values/calendar.js';
import { fitted, formatDecimal, pow10, rescale } from '../values/exact.js';
import { formatScalar } from '../values/format.js';
import { parseScalar, withoutBlanks } from '../values/parse.js';

export function canCast(from: DataType, to: DataType): boolean {
  if (sameType(from, to) || from.kind === 'void') return true;
  if (!isScalar(from) || !isScalar(to) || to.kind === 'void') return false;
  if (from.kind === 'string' || to.kind === 'string') return true;
  const countable = (type: DataType): boolean => isNumeric(type) || type.kind === 'boolean';
  return (countable(from) && countable(to)) || (isTemporal(from) && isTemporal(to));
}

const DIGITS = String.raw`(?:\d+(?:\.\d*)?|\.\d+)`;
const DAY = String.raw`\d{4}-\d\d?-\d\d?`;
const CLOCK = String.raw`(?:[01]?\d|2[0-3]):[0-5]?\d`;
const ZONE = String.raw`(?:Z| UTC|[+-](?:0\d|1[0-8])(?::?[0-5]\d)?)`;
const INSTANT = String.raw`(${DAY}(?:[ T]${CLOCK}(?:Z|:[0-5]?\d(?:\.\d{1,9})?${ZONE}?)?)?)`;

/**
 * The texts that a cast from STRING accepts, with the part to convert in the first group. Engines accept more,
 * each in its own way: DuckDB reads '1.5' as the integer 2 and 'epoch' as a date.
 */
export function acceptedText(to: DataType): string | undefined {
  if (isIntegral(to)) return String.raw`([+-]?\d+)`;
  if (isFloating(to)) return String.raw`((?i:[+-]?(?:${DIGITS}(?:e[+-]?\d{1,4})?|inf|infinity)|nan))`;
  if (isInstant(to)) return INSTANT;
  if (to.kind === 'date') return String.raw`(${DAY})(?:[ T][\x20-\x7e]*)?`;
  if (to.kind === 'decimal') return String.raw`([+-]?(?:${DIGITS}|[1-9](?:\.\d{1,17})?[eE][+-]?\d\d?))`;
  return undefined;
}

const acceptors = new Map<DataType['kind'], RegExp | undefined>();

function accepts(to: DataType, text: string): boolean {
  if (!acceptors.has(to.kind)) {
    const source = acceptedText(to)?.replace('(?i:', '(?:');
    acceptors.set(to.kind, source ? new RegExp(`^${source}$`, isFloating(to) ? 'i' : '') : undefined);
  }
  return acceptors.get(to.kind)?.test(withoutBlanks(text)) ?? true;
}

/** Engines differ in how they write floating-point numbers, and in reading an exponent into a decimal with no room. */
export function isCastCertain(from: DataType, to: DataType): boolean {
  if (from.kind === 'string') return scaleOf(to) <= MAX_PRECISION - 2;
  return !(isFloating(from) && (to.kind === 'string' || to.kind === 'decimal'));
}

export function castValue(from: DataType, to: DataType, value: Scalar): Scalar {
  if (value === null || sameType(from, to)) return value;
  if (to.kind === 'string') return toText(from, value);
  if (typeof value === 'string') {
    if (!accepts(to, value)) return null;
    return to.kind === 'float'
      ? toFloat(parseScalar({ kind: 'double' }, value) as number)
      : (parseScalar(to, value) ?? null);
  }
  if (isTemporal(to)) return convertTime(from, to, value as bigint);
  if (to.kind === 'boolean') return value !== 0 && value !== 0n;
  const number = typeof value === 'boolean' ? BigInt(value) : (value as bigint | number);
  if (isExact(to)) return toExact(from, to, number);
  const double = typeof number === 'number' ? number : Number(formatDecimal(number, scaleOf(from)));
  return to.kind === 'float' ? toFloat(double) : double;
}

function toText(from: DataType, value: NonNullable<Scalar>): string | null {
  if (value instanceof Uint8Array && !isUtf8(value)) return null;
  if (isTemporal(from) && inCalendar(isInstant(from) ? dayOf(value as bigint) : (value as bigint)) === null)
    return null;
  return formatScalar(from, value);
}

function toFloat(double: number): number | null {
  const float = Math.fround(double);
  return Number.isFinite(double) && !Number.isFinite(float) ? null : float;
}

function toExact(from: DataType, to: DataType, value: bigint | number): bigint | null {
  if (typeof value === 'bigint') {
    return fitted(
      to,
      isIntegral(to) ? value / pow10(scaleOf(from)) : rescale(value, scaleOf(from), scaleOf(to)),
    );
  }
  if (!Number.isFinite(value)) return null;
  return isIntegral(to)
    ? fitted(to, BigInt(Math.trunc(value)))
    : ((parseScalar(to, String(value)) as bigint | undefined) ?? null);
}

function convertTime(from: DataType, to: DataType, value: bigint): bigint | null {
  if (to.kind === 'date') return dayOf(value);
  if (from.kind !== 'date') return value;
  const micros = value * MICROS_PER_DAY;
  return BigInt.asIntN(64, micros) === micros ? micros : null;
}
