import type { DataType } from '#lib/expr';
import type { TestedBatch } from '../snapshot/columns/file-batch.js';
import { numberAt } from '../snapshot/columns/json-number.js';
import { readStatistic, remembered, type StatisticsColumn, type ValueParser } from './column-statistics.js';
import { dateBound, type Side, timestampBound } from './time-bounds.js';

/**
 * Doubles between which a file's values lie, NaN aside, in the units of a Scalar: a decimal is unscaled and a
 * Boolean 0 or 1. Where doubles are not exact, a bound lies well clear of the values. So a constant may be
 * rounded to a double and still be compared with it.
 */
export interface NumberBounds {
  readonly low: Float64Array;
  readonly high: Float64Array;
}

/** Many times what a few roundings of a double add up to. */
export const DOUBLE_ERROR = 2 ** -46;
export const FLOAT_ERROR = 2 ** -22;
const SMALLEST_FLOAT = 2 ** -149;
/** Below this, an unscaled decimal that has passed through a double can be rounded back. */
const RECOVERABLE = 1e13;
/** By the first letter of `true` and `false`. */
const BOOLEANS = new Map([
  [0x74, 1],
  [0x66, 0],
]);

export function widened(value: number, side: Side, error: number): number {
  return Number.isFinite(value) ? value + side * Math.abs(value) * error : value;
}

/** For a value that stands for an integer. */
export function wholeBound(value: number, side: Side): number {
  if (Math.abs(value) >= Number.MAX_SAFE_INTEGER) return widened(value, side, DOUBLE_ERROR);
  return side < 0 ? Math.floor(value) : Math.ceil(value);
}

export function numberBounds(batch: TestedBatch, { physicalPath, type }: StatisticsColumn): NumberBounds {
  return remembered(batch, ['bounds', physicalPath, type], () => {
    const low = readStatistic(batch, ['minValues', ...physicalPath], parserFor(type, -1));
    const high = readStatistic(batch, ['maxValues', ...physicalPath], parserFor(type, 1));
    // Where NaN has spoilt one bound of a floating-point column, it may have spoilt the other too.
    const needsBoth = type.kind === 'float' || type.kind === 'double';
    for (let row = 0; row < low.length; row++) {
      const isSpoilt = needsBoth ? !(low[row]! <= high[row]!) : low[row]! > high[row]!;
      if (isSpoilt || Number.isNaN(low[row])) low[row] = -Infinity;
      if (isSpoilt || Number.isNaN(high[row])) high[row] = Infinity;
    }
    return { low, high };
  });
}

function parserFor(type: DataType, side: Side): ValueParser {
  switch (type.kind) {
    case 'byte':
    case 'short':
    case 'integer':
    case 'long':
      return (bytes, start, end) => wholeBound(numberAt(bytes, start, end), side);
    case 'decimal': {
      const unit = Number(`1e${type.scale}`);
      return (bytes, start, end) => decimalBound(numberAt(bytes, start, end), unit, side);
    }
    case 'float':
    case 'double':
      return (bytes, start, end) => floatBound(numberAt(bytes, start, end), side);
    case 'date':
      return dateBound(side);
    case 'timestamp':
    case 'timestamp_ntz': {
      const parse = timestampBound(side, type.kind);
      return (bytes, start, end) => wholeBound(parse(bytes, start, end), side);
    }
    case 'boolean':
      return (bytes, start) => BOOLEANS.get(bytes[start]!) ?? NaN;
    default:
      return () => NaN;
  }
}

function decimalBound(value: number, unit: number, side: Side): number {
  // delta-rs clamps decimals without a fraction to 64 bits.
  if (value === side * 2 ** 63) return NaN;
  const unscaled = value * unit;
  if (Math.abs(unscaled) >= RECOVERABLE) return widened(unscaled, side, DOUBLE_ERROR);
  const nearest = Math.round(unscaled);
  return Math.abs(unscaled - nearest) < 0.01 ? nearest : wholeBound(unscaled, side);
}

/** The text 1.1 may stand for the float 1.10000002, also in a column that has since been widened to DOUBLE. */
function floatBound(value: number, side: Side): number {
  const isExact = Number.isInteger(value * 16) && Math.abs(value) < 2 ** 19;
  return isExact ? value : widened(value, side, FLOAT_ERROR) + side * SMALLEST_FLOAT;
}
