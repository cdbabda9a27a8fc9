import type { DataType } from '../data-type.js';
import { rangeOf } from '../type-rules.js';

export const pow10 = (exponent: number): bigint => 10n ** BigInt(exponent);
export const magnitude = (value: bigint): bigint => (value < 0n ? -value : value);

export function floorDivide(dividend: bigint, positiveDivisor: bigint): bigint {
  const quotient = dividend / positiveDivisor;
  return dividend % positiveDivisor < 0n ? quotient - 1n : quotient;
}

/** Rounds halves away from zero. */
export function roundDivide(dividend: bigint, divisor: bigint): bigint {
  const quotient = (2n * magnitude(dividend) + magnitude(divisor)) / (2n * magnitude(divisor));
  return dividend < 0n === divisor < 0n ? quotient : -quotient;
}

export function rescale(unscaled: bigint, from: number, to: number): bigint {
  return to >= from ? unscaled * pow10(to - from) : roundDivide(unscaled, pow10(from - to));
}

/** The unscaled value, or NULL where it overflows the exact type. */
export function fitted(type: DataType, unscaled: bigint): bigint | null {
  const [least, greatest] = rangeOf(type);
  return unscaled >= least && unscaled <= greatest ? unscaled : null;
}

export function formatDecimal(unscaled: bigint, scale: number): string {
  if (scale === 0) return unscaled.toString();
  const digits = String(magnitude(unscaled)).padStart(scale + 1, '0');
  return `${unscaled < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}
