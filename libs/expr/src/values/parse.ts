import type { DataType, Scalar } from '../data-type.js';
import { decimalType, isIntegral, MAX_PRECISION, Types, type DecimalType } from '../type-rules.js';
import { daysInMonth, daysOf, MICROS_PER_DAY, MICROS_PER_SECOND } from './calendar.js';
import { fitted, rescale } from './exact.js';

const INTEGER = /^([+-]?)0*([1-9]\d{0,18}|0)$/;
const NUMBER = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i;
const INFINITY = /^([+-]?)inf(?:inity)?$/i;
const DATE = /^([+-]?\d{4,7})-(\d\d?)-(\d\d?)(?:[ T](.*))?$/s;
const TIME = /^(\d\d?):(\d\d?)(?::(\d\d?)(?:\.(\d+))?)? ?(?:Z|UTC|([+-])(0\d|1[0-8])(?::?([0-5]\d))?)?$/;

export const TRUE_WORDS = ['true', 't', 'yes', 'y', '1'];
export const FALSE_WORDS = ['false', 'f', 'no', 'n', '0'];

/** Reads a value of the type from text, or gives undefined. Times without a zone are UTC. */
export function parseScalar(type: DataType, text: string): Scalar | undefined {
  if (type.kind === 'string') return text;
  if (type.kind === 'binary') return new TextEncoder().encode(text);
  const bare = withoutBlanks(text);
  if (isIntegral(type)) {
    const match = INTEGER.exec(bare);
    return match ? (fitted(type, BigInt(match[1]! + match[2]!)) ?? undefined) : undefined;
  }
  switch (type.kind) {
    case 'boolean':
      if (TRUE_WORDS.includes(bare.toLowerCase())) return true;
      return FALSE_WORDS.includes(bare.toLowerCase()) ? false : undefined;
    case 'decimal':
      return parseDecimal(type, bare);
    case 'double':
      return parseDouble(bare);
    case 'float': {
      const value = parseDouble(bare);
      return value === undefined ? undefined : Math.fround(value);
    }
    case 'date': {
      const days = parseDay(DATE.exec(bare));
      return days !== undefined && BigInt.asIntN(32, days) === days ? days : undefined;
    }
    case 'timestamp':
    case 'timestamp_ntz':
      return parseTimestamp(bare, type.kind === 'timestamp');
    default:
      return undefined;
  }
}

/** A number with the type that Spark gives it as a literal: INT, BIGINT, DECIMAL, or DOUBLE with an exponent. */
export function parseNumber(text: string): { type: DataType; value: Scalar } | undefined {
  const match = NUMBER.exec(withoutBlanks(text));
  if (!match) return undefined;
  const [, , whole = '', fraction, exponent] = match;
  const scale = fraction?.length ?? 0;
  const precision = Math.max(whole.replace(/^0+/, '').length + scale, 1);
  const exact = precision <= MAX_PRECISION ? [decimalType(precision, scale)] : [];
  const candidates = exponent
    ? [Types.double]
    : fraction === undefined
      ? [Types.integer, Types.long, ...exact]
      : exact;
  for (const type of candidates) {
    const value = parseScalar(type, text);
    if (value !== undefined && value !== Infinity && value !== -Infinity) return { type, value };
  }
  return undefined;
}

/** Spark ignores spaces and control characters around a value. */
export function withoutBlanks(text: string): string {
  let start = 0;
  let end = text.length;
  while (start < end && text.charCodeAt(start) <= 0x20) start++;
  while (end > start && text.charCodeAt(end - 1) <= 0x20) end--;
  return text.slice(start, end);
}

function parseDouble(text: string): number | undefined {
  if (NUMBER.test(text)) return Number(text);
  const infinity = INFINITY.exec(text);
  if (infinity) return infinity[1] === '-' ? -Infinity : Infinity;
  return text.toLowerCase() === 'nan' ? NaN : undefined;
}

function parseDecimal(type: DecimalType, text: string): bigint | undefined {
  const match = NUMBER.exec(text);
  if (!match) return undefined;
  const [, sign, whole = '', fraction = '', exponent = '0'] = match;
  const digits = (whole + fraction).replace(/^0+/, '');
  const wholeDigits = digits.length - fraction.length + Number(exponent);
  if (digits === '' || wholeDigits < -MAX_PRECISION) return 0n;
  if (wholeDigits > MAX_PRECISION) return undefined;
  const deciding = digits.slice(0, 2 * MAX_PRECISION + 1);
  return (
    fitted(type, rescale(BigInt(sign + deciding), deciding.length - wholeDigits, type.scale)) ?? undefined
  );
}

function parseDay(match: RegExpExecArray | null): bigint | undefined {
  if (!match) return undefined;
  const [year, month, day] = [Number(match[1]), Number(match[2]), Number(match[3])];
  if (month < 1 || month > 12 || day < 1 || day > daysInMonth(year, month)) return undefined;
  return daysOf(year, month, day);
}

function parseTimestamp(text: string, zoned: boolean): bigint | undefined {
  const date = DATE.exec(text);
  const days = parseDay(date);
  const time = TIME.exec(date?.[4] ?? '0:0');
  if (days === undefined || !time) return undefined;
  const [, hour, minute, second = '0', fraction = '', sign, zoneHours = '0', zoneMinutes = '0'] = time;
  if (Number(hour) > 23 || Number(minute) > 59 || Number(second) > 59) return undefined;
  const offset = zoned ? (Number(zoneHours) * 60 + Number(zoneMinutes)) * (sign === '-' ? -1 : 1) : 0;
  const seconds = (Number(hour) * 60 + Number(minute) - offset) * 60 + Number(second);
  const micros =
    days * MICROS_PER_DAY + BigInt(seconds) * MICROS_PER_SECOND + BigInt(fraction.slice(0, 6).padEnd(6, '0'));
  return BigInt.asIntN(64, micros) === micros ? micros : undefined;
}
