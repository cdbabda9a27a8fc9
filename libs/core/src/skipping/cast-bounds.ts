import type { DataType } from '#lib/expr';
import { DOUBLE_ERROR, FLOAT_ERROR, wholeBound, widened } from './number-bounds.js';
import { MICROS_PER_DAY, type Side } from './time-bounds.js';

/** A cast that keeps order, so that it can be applied to bounds. */
export interface OrderedCast {
  bound(value: number, side: Side): number;
  /** No result strictly between these is NULL. */
  readonly safe: readonly [number, number];
}

const INTEGER_BITS = new Map([
  ['byte', 8],
  ['short', 16],
  ['integer', 32],
  ['long', 64],
]);
const NEVER_NULL = [-Infinity, Infinity] as const;
/** Just outside the years 1 to 9999. */
const CALENDAR_DAYS = [-719_163, 2_932_897] as const;
const CALENDAR_MICROS = [-719_162 * MICROS_PER_DAY, 2_932_897 * MICROS_PER_DAY] as const;

function scaleOf(type: DataType): number | undefined {
  if (type.kind === 'decimal') return type.scale;
  return INTEGER_BITS.has(type.kind) ? 0 : undefined;
}

function isInstant({ kind }: DataType): boolean {
  return kind === 'timestamp' || kind === 'timestamp_ntz';
}

export function orderedCast(from: DataType, to: DataType): OrderedCast | undefined {
  const [fromScale, toScale] = [scaleOf(from), scaleOf(to)];
  if (fromScale !== undefined && toScale !== undefined && toScale >= fromScale) {
    const factor = Number(`1e${toScale - fromScale}`);
    const limit = to.kind === 'decimal' ? Number(`1e${to.precision}`) : 2 ** (INTEGER_BITS.get(to.kind)! - 1);
    return { bound: (value, side) => wholeBound(value * factor, side), safe: [-limit, limit] };
  }
  if (fromScale !== undefined && (to.kind === 'double' || to.kind === 'float')) {
    const unit = Number(`1e${fromScale}`);
    const error = to.kind === 'float' ? FLOAT_ERROR : fromScale > 0 ? DOUBLE_ERROR : 0;
    return { bound: (value, side) => widened(value / unit, side, error), safe: NEVER_NULL };
  }
  if (from.kind === 'float' && to.kind === 'double') return { bound: (value) => value, safe: NEVER_NULL };
  if (isInstant(from) && isInstant(to)) return { bound: (value) => value, safe: CALENDAR_MICROS };
  if (from.kind === 'date' && isInstant(to)) {
    return { bound: (days, side) => wholeBound(days * MICROS_PER_DAY, side), safe: CALENDAR_MICROS };
  }
  if (isInstant(from) && to.kind === 'date') {
    // The quotient can round up to a whole day, but never down below one.
    const dayOf = (micros: number): number => {
      const day = Math.floor(micros / MICROS_PER_DAY);
      return day * MICROS_PER_DAY > micros ? day - 1 : day;
    };
    return { bound: dayOf, safe: CALENDAR_DAYS };
  }
  return undefined;
}
