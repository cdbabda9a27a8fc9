import { floorDivide } from './exact.js';

export const MICROS_PER_SECOND = 1_000_000n;
export const MICROS_PER_DAY = 86_400n * MICROS_PER_SECOND;

/** A day of the proleptic Gregorian calendar, which has a year 0. */
export interface CivilDate {
  readonly year: number;
  readonly month: number;
  readonly day: number;
}

// The calendar repeats every 400 years, which extends the range of Date to every value of DATE.
const CYCLE_DAYS = 146_097;
const MILLIS_PER_DAY = 86_400_000;

export function civilOf(days: bigint): CivilDate {
  const cycles = Math.floor(Number(days) / CYCLE_DAYS);
  const date = new Date((Number(days) - cycles * CYCLE_DAYS) * MILLIS_PER_DAY);
  return {
    year: date.getUTCFullYear() + cycles * 400,
    month: date.getUTCMonth() + 1,
    day: date.getUTCDate(),
  };
}

/** A month or a day beyond its end carries over. */
export function daysOf(year: number, month: number, day: number): bigint {
  const carried = Math.floor((month - 1) / 12);
  const cycles = Math.floor((year + carried - 2000) / 400);
  const millis = Date.UTC(year + carried - cycles * 400, month - 1 - carried * 12, day);
  return BigInt(millis / MILLIS_PER_DAY + cycles * CYCLE_DAYS);
}

export function daysInMonth(year: number, month: number): number {
  return Number(daysOf(year, month + 1, 1) - daysOf(year, month, 1));
}

/** Stays on the last day of a month that is too short. */
export function addMonths(days: bigint, months: bigint): bigint {
  const { year, month, day } = civilOf(days);
  const target = month + Number(months);
  return daysOf(year, target, Math.min(day, daysInMonth(year, target)));
}

export const dayOf = (micros: bigint): bigint => floorDivide(micros, MICROS_PER_DAY);
export const timeOf = (micros: bigint): bigint => micros - dayOf(micros) * MICROS_PER_DAY;

const FIRST_DAY = daysOf(1, 1, 1);
const LAST_DAY = daysOf(9999, 12, 31);

/** The day if it lies in the years 1 to 9999, and otherwise NULL: engines disagree beyond them. */
export const inCalendar = (days: bigint): bigint | null =>
  days >= FIRST_DAY && days <= LAST_DAY ? days : null;

export const instantInCalendar = (micros: bigint): bigint | null =>
  inCalendar(dayOf(micros)) === null ? null : micros;
