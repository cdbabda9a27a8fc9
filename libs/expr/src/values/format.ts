import type { DataType, Scalar } from '../data-type.js';
import { isInstant, scaleOf } from '../type-rules.js';
import { civilOf, dayOf, MICROS_PER_SECOND, timeOf } from './calendar.js';
import { formatDecimal } from './exact.js';

/** The value as Spark casts it to STRING, with times in UTC. */
export function formatScalar(type: DataType, value: Scalar): string {
  if (value === null) return 'NULL';
  if (value instanceof Uint8Array) return Buffer.from(value).toString('utf8');
  if (typeof value === 'number') return formatFloating(type.kind === 'float' ? shortestFloat(value) : value);
  if (typeof value !== 'bigint') return String(value);
  if (type.kind === 'date') return formatDate(value);
  if (isInstant(type)) return `${formatDate(dayOf(value))} ${formatTime(timeOf(value))}`;
  return formatDecimal(value, scaleOf(type));
}

const padded = (value: number | bigint, width = 2): string => String(value).padStart(width, '0');

function formatDate(days: bigint): string {
  const { year, month, day } = civilOf(days);
  const sign = year < 0 ? '-' : year > 9999 ? '+' : '';
  return `${sign}${padded(Math.abs(year), 4)}-${padded(month)}-${padded(day)}`;
}

function formatTime(micros: bigint): string {
  const seconds = micros / MICROS_PER_SECOND;
  const fraction = `.${padded(micros % MICROS_PER_SECOND, 6)}`.replace(/\.?0*$/, '');
  return `${padded(seconds / 3600n)}:${padded((seconds / 60n) % 60n)}:${padded(seconds % 60n)}${fraction}`;
}

/** The number with the fewest digits that rounds to the same 32-bit float. */
function shortestFloat(value: number): number {
  if (value === 0) return value;
  for (let digits = 1; digits <= 9; digits++) {
    const candidate = Number(value.toPrecision(digits));
    if (Math.fround(candidate) === value) return candidate;
  }
  return value;
}

function formatFloating(value: number): string {
  if (!Number.isFinite(value)) return String(value);
  if (value === 0) return Object.is(value, -0) ? '-0.0' : '0.0';
  const withPoint = (digits: string): string => (digits.includes('.') ? digits : `${digits}.0`);
  if (Math.abs(value) >= 1e-3 && Math.abs(value) < 1e7) return withPoint(String(value));
  const [mantissa, exponent] = value.toExponential().split('e');
  return `${withPoint(mantissa!)}E${Number(exponent)}`;
}
