import type { ComparisonOperator, Scalar } from '#lib/expr';
import { MAY_BE_FALSE, MAY_BE_TRUE, TRUE_OR_FALSE } from './outcomes.js';
import { numberPoints } from './ranks.js';
import { BEYOND, byteString, stringPoints } from './string-bounds.js';

/** A test of one value, which is not NULL, against constants. */
export interface ValueTest {
  numbers(): Float64Array;
  strings(): readonly string[];
  /** What the test may be on values whose ranks lie from `low` to `high`. */
  outcomes(low: number, high: number): number;
  /** What it is on NaN, which is greater than every number and which statistics may leave out. */
  readonly onNaN: number;
}

/** The ranks, around the one constant's rank 1, on which each operator holds. */
const TRUE_RANKS = { '=': [1, 1], '<': [0, 0], '<=': [0, 1], '>': [2, 2], '>=': [1, 2] } as const;

function within(first: number, last: number): ValueTest['outcomes'] {
  return (low, high) =>
    (low <= last && high >= first ? MAY_BE_TRUE : 0) | (low < first || high > last ? MAY_BE_FALSE : 0);
}

function once<T>(compute: () => T): () => T {
  let result: T | undefined;
  return () => (result ??= compute());
}

export function comparisonTest(
  operator: Exclude<ComparisonOperator, '<>' | '<=>'>,
  constant: Scalar,
): ValueTest {
  const [first, last] = TRUE_RANKS[operator];
  const outcomes = within(first, last);
  const isNaN = Number.isNaN(constant);
  return {
    numbers: once(() => numberPoints([constant])),
    strings: once(() => stringPoints([constant])),
    outcomes: isNaN ? () => TRUE_OR_FALSE : outcomes,
    onNaN: isNaN ? TRUE_OR_FALSE : outcomes(2, 2),
  };
}

export function membershipTest(members: readonly Scalar[]): ValueTest {
  return {
    numbers: once(() => numberPoints(members)),
    strings: once(() => stringPoints(members)),
    outcomes: (low, high) => {
      if (low < high) return TRUE_OR_FALSE;
      return low % 2 === 1 ? MAY_BE_TRUE : MAY_BE_FALSE;
    },
    onNaN: members.includes(NaN) ? MAY_BE_TRUE : MAY_BE_FALSE,
  };
}

/** `isAll` says that beginning with the prefix is enough for TRUE, and not just necessary. */
export function prefixTest(prefix: string, isAll: boolean): ValueTest {
  const points = [byteString(prefix), byteString(prefix) + BEYOND];
  const begins = within(1, 2);
  return {
    numbers: () => new Float64Array(),
    strings: () => points,
    outcomes: (low, high) => begins(low, high) | (isAll ? 0 : MAY_BE_FALSE),
    onNaN: TRUE_OR_FALSE,
  };
}

export function likeTest(pattern: string): ValueTest {
  const [, start = '', rest = ''] = /^((?:[^\\%_]|\\[\\%_])*)(.*)$/s.exec(pattern) ?? [];
  const prefix = start.replace(/\\(.)/gs, '$1');
  return rest === '' ? comparisonTest('=', prefix) : prefixTest(prefix, /^%+$/.test(rest));
}
