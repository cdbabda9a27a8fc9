import type { DataType, Scalar } from '../data-type.js';

/** Spark's order: NULL first, strings as UTF-8 bytes, NaN greatest, -0 equal to 0. Gives -1, 0 or 1. */
export function compareScalars(_type: DataType, a: Scalar, b: Scalar): number {
  if (a === b) return 0;
  if (a === null || b === null) return a === null ? -1 : 1;
  if (typeof a === 'string') return compareCodePoints(a, b as string);
  if (a instanceof Uint8Array) return Buffer.compare(a, b as Uint8Array);
  if (Number.isNaN(a) || Number.isNaN(b)) return Number(Number.isNaN(a)) - Number(Number.isNaN(b));
  return a < b ? -1 : a > b ? 1 : 0;
}

function compareCodePoints(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  for (let i = 0; i < shared; i++) {
    const left = a.charCodeAt(i);
    const right = b.charCodeAt(i);
    if (left !== right) return rank(left) < rank(right) ? -1 : 1;
  }
  return Math.sign(a.length - b.length);
}

/** Surrogates stand for code points above every other UTF-16 unit. */
function rank(unit: number): number {
  return unit >= 0xd800 && unit <= 0xdfff ? unit + 0x10000 : unit;
}

/** A text that is the same for two rows of the same types exactly where they are equal. */
export function rowKey(row: readonly Scalar[]): string {
  if (row.length === 1) return scalarKey(row[0]!);
  return JSON.stringify(row.map(scalarKey));
}

function scalarKey(value: Scalar): string {
  return value instanceof Uint8Array ? Buffer.from(value).toString('hex') : String(value);
}
