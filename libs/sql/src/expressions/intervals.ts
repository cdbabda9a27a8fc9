import type { Syntax } from '#lib/expr';
import type { Cursor } from '../reading/cursor.js';

const SECOND = 1_000_000n;
const DAY = 86_400n * SECOND;

/** Months and microseconds in one of each unit. */
const UNITS = new Map<string, readonly [bigint, bigint]>([
  ['YEAR', [12n, 0n]],
  ['MONTH', [1n, 0n]],
  ['WEEK', [0n, 7n * DAY]],
  ['DAY', [0n, DAY]],
  ['HOUR', [0n, 3600n * SECOND]],
  ['MINUTE', [0n, 60n * SECOND]],
  ['SECOND', [0n, SECOND]],
  ['MILLISECOND', [0n, 1000n]],
  ['MICROSECOND', [0n, 1n]],
]);
const MOST_YEARS = 10_000n;
const EXAMPLE =
  "Write an interval as 30 DAYS, '30' DAY or '30 days', in whole years, months, weeks, days, hours, minutes or seconds.";

const unitOf = (word: string): readonly [bigint, bigint] | undefined =>
  UNITS.get(word.toUpperCase().replace(/S$/, ''));

/** Tells an interval from a column named `interval`. */
export function seesInterval(cursor: Cursor): boolean {
  if (!cursor.sees('INTERVAL')) return false;
  return ['string', 'number'].includes(cursor.peek(1).kind) || seesTerm(cursor, 1);
}

function seesTerm(cursor: Cursor, ahead: number): boolean {
  const amount = ['-', '+'].includes(cursor.peek(ahead).key) ? ahead + 1 : ahead;
  return (
    ['string', 'number'].includes(cursor.peek(amount).kind) &&
    unitOf(cursor.peek(amount + 1).key) !== undefined
  );
}

/** What follows the word INTERVAL. */
export function interval(cursor: Cursor): Syntax {
  const { position } = cursor;
  const words: string[] = [];
  while (seesTerm(cursor, 0)) {
    const sign = cursor.peek().kind === 'symbol' ? cursor.next().key : '';
    words.push(sign + cursor.next().value.trim(), cursor.next().key);
  }
  const inString = words.length === 0 && cursor.peek().kind === 'string';
  const terms = inString
    ? cursor
        .next()
        .value.trim()
        .replace(/^interval\s+/i, '')
        .split(/\s+/)
    : words;

  let [months, microseconds] = [0n, 0n];
  for (let i = 0; i === 0 || i < terms.length; i += 2) {
    const unit = unitOf(terms[i + 1] ?? '');
    if (!unit || !/^[+-]?\d{1,20}$/.test(terms[i]!))
      throw cursor.error('SYNTAX_ERROR', 'This is not a valid interval', EXAMPLE, position);
    months += BigInt(terms[i]!) * unit[0];
    microseconds += BigInt(terms[i]!) * unit[1];
  }
  const exceeds = (value: bigint, limit: bigint): boolean => value > limit || value < -limit;
  if (exceeds(months, MOST_YEARS * 12n) || exceeds(microseconds, MOST_YEARS * 366n * DAY)) {
    throw cursor.error('LIMIT_EXCEEDED', 'An interval may be at most 10,000 years long', undefined, position);
  }
  return { kind: 'interval', months, microseconds, position };
}
