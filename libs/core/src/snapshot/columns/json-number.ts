import { endOfValue } from './statistics-index.js';

const ZERO = 0x30;
const MINUS = 0x2d;
const DOT = 0x2e;
const NUMBER = /^("?)(-?\d+(?:\.\d+)?(?:e[+-]?\d+)?)\1$/i;

/** Up to this many digits, both the digits and the power of ten that divides them are exact as doubles. */
const EXACT_DIGITS = 15;
const POWERS_OF_TEN = Float64Array.from({ length: EXACT_DIGITS + 1 }, (_, power) => Number(`1e${power}`));

/** The nearest double to the JSON number, bare or quoted, that begins at `start`. NaN for anything else. */
export function numberAt(bytes: Buffer, start: number, end: number): number {
  const first = bytes[start] === MINUS ? start + 1 : start;
  let digits = 0;
  let dot = -1;
  let at = first;
  for (; at < end; at++) {
    const byte = bytes[at]!;
    if (byte >= ZERO && byte <= ZERO + 9) digits = digits * 10 + (byte - ZERO);
    else if (byte === DOT && dot < 0) dot = at;
    else break;
  }
  const valueEnd = endOfValue(bytes, at, end);
  if (at === valueEnd && at > first && dot !== first && at - first <= EXACT_DIGITS) {
    const size = dot < 0 ? digits : digits / POWERS_OF_TEN[at - dot - 1]!;
    return first === start ? size : -size;
  }
  return Number(NUMBER.exec(bytes.toString('latin1', start, valueEnd))?.[2]);
}
