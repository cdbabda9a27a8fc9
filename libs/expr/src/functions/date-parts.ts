import { withinCalendar } from '../print/idioms.js';
import { quoteText } from '../print/quoting.js';
import { Types } from '../type-rules.js';
import {
  civilOf,
  dayOf,
  daysOf,
  inCalendar,
  instantInCalendar,
  MICROS_PER_DAY,
  MICROS_PER_SECOND,
  timeOf,
} from '../values/calendar.js';
import { floorDivide } from '../values/exact.js';
import { formatScalar } from '../values/format.js';
import { textOf } from './arguments.js';
import { constantAt, type CallSql, type FunctionTable, type SqlFunction } from './sql-function.js';

/** Monday is 0. */
const weekdayOf = (days: bigint): bigint => (((days + 3n) % 7n) + 7n) % 7n;
const dayOfYear = (days: bigint): bigint => days - daysOf(civilOf(days).year, 1, 1) + 1n;

/** `duckdb` and `trino` are SQL with a ? for the argument. */
function part(
  of: 'date' | 'clock',
  value: (time: bigint) => number | bigint,
  duckdb: string,
  trino = duckdb,
): SqlFunction {
  return {
    arity: [1, 1],
    check: (args) => [Types.integer, args[of](0)],
    evaluate: ([time]: [bigint]) => BigInt(value(time)),
    sql: {
      portable: ([time], _, dialect) =>
        `TRY(CAST(${(dialect === 'duckdb' ? duckdb : trino).split('?').join(time)} AS INTEGER))`,
    },
  };
}

const SECONDS_IN: Readonly<Record<string, bigint>> = { second: 1n, minute: 60n, hour: 3600n, day: 86_400n };
const UNITS = ['year', 'quarter', 'month', 'week', 'day', 'hour', 'minute', 'second'];
const UNIT_SYNONYMS = new Map(
  Object.entries({ yyyy: 'year', yy: 'year', mm: 'month', mon: 'month', dd: 'day' }),
);

function truncate(unit: string, micros: bigint): bigint {
  const step = SECONDS_IN[unit];
  if (step) return floorDivide(micros, step * MICROS_PER_SECOND) * step * MICROS_PER_SECOND;
  const days = dayOf(micros);
  if (unit === 'week') return (days - weekdayOf(days)) * MICROS_PER_DAY;
  const { year, month } = civilOf(days);
  return (
    daysOf(year, unit === 'year' ? 1 : unit === 'month' ? month : month - ((month - 1) % 3), 1) *
    MICROS_PER_DAY
  );
}

const truncateSql: CallSql = ([unit, time], { type }, dialect) =>
  withinCalendar(dialect, type, time, (t) => {
    if (dialect === 'spark') return `CAST(date_trunc(${unit}, ${t}) AS TIMESTAMP_NTZ)`;
    return `TRY(date_trunc(${unit}, ${t}))`;
  });

/** Each pattern letter's place in 'yyyy-MM-dd HH:mm:ss', and its name in strftime. */
const FORMAT_FIELDS: Readonly<Record<string, readonly [number, number, string]>> = {
  yyyy: [0, 4, '%Y'],
  yy: [2, 4, '%y'],
  MM: [5, 7, '%m'],
  dd: [8, 10, '%d'],
  HH: [11, 13, '%H'],
  mm: [14, 16, '%M'],
  ss: [17, 19, '%S'],
};
const LETTER_RUN = /([A-Za-z])\1*/g;

const formatSql: CallSql = ([time, pattern], call, dialect) =>
  withinCalendar(dialect, Types.timestampNtz, time, (t) => {
    if (dialect === 'spark') return `date_format(${t}, ${pattern})`;
    // Trino would round to the millisecond, and so into the next day.
    if (dialect === 'trino') return `format_datetime(date_trunc('second', ${t}), ${pattern})`;
    const format = constantAt<string>(call, 1).replace(LETTER_RUN, (letters) => FORMAT_FIELDS[letters]![2]);
    return `strftime(${t}, ${quoteText(format, dialect)})`;
  });

export const DATE_PART_FUNCTIONS: FunctionTable = {
  year: part('date', (days) => civilOf(days).year, 'year(?)'),
  quarter: part('date', (days) => Math.ceil(civilOf(days).month / 3), 'quarter(?)'),
  month: part('date', (days) => civilOf(days).month, 'month(?)'),
  day: part('date', (days) => civilOf(days).day, 'day(?)'),
  dayofyear: part('date', dayOfYear, 'dayofyear(?)', 'day_of_year(?)'),
  dayofweek: part(
    'date',
    (days) => ((weekdayOf(days) + 1n) % 7n) + 1n,
    'dayofweek(?) + 1',
    'day_of_week(?) % 7 + 1',
  ),
  weekday: part('date', weekdayOf, 'isodow(?) - 1', 'day_of_week(?) - 1'),
  weekofyear: part('date', (days) => (dayOfYear(days - weekdayOf(days) + 3n) + 6n) / 7n, 'week(?)'),
  hour: part('clock', (micros) => timeOf(micros) / (3600n * MICROS_PER_SECOND), 'hour(?)'),
  minute: part('clock', (micros) => (timeOf(micros) / (60n * MICROS_PER_SECOND)) % 60n, 'minute(?)'),
  second: part('clock', (micros) => (timeOf(micros) / MICROS_PER_SECOND) % 60n, 'second(?)'),
  last_day: {
    arity: [1, 1],
    check: (args) => [Types.date, args.date(0)],
    evaluate: ([days]: [bigint]) =>
      inCalendar(days) === null ? null : daysOf(civilOf(days).year, civilOf(days).month + 1, 0),
    sql: {
      portable: ([date], { type }, dialect) =>
        withinCalendar(
          dialect,
          type,
          date,
          (d) => `TRY(${dialect === 'duckdb' ? 'last_day' : 'last_day_of_month'}(${d}))`,
        ),
      spark: ([date], { type }, dialect) => withinCalendar(dialect, type, date, (d) => `last_day(${d})`),
    },
  },
  date_format: {
    arity: [2, 2],
    check(args) {
      const pattern = args.constantText(1);
      const known = (pattern.match(LETTER_RUN) ?? []).every((letters) =>
        Object.hasOwn(FORMAT_FIELDS, letters),
      );
      if (!known || !/^[A-Za-z\d :./,_-]{1,100}$/.test(pattern)) {
        throw args.invalid(
          1,
          `a pattern of ${Object.keys(FORMAT_FIELDS).join(', ')}, digits and punctuation`,
        );
      }
      return [Types.string, args.clock(0), args.text(1)];
    },
    evaluate([time, pattern]: [bigint, string]) {
      if (instantInCalendar(time) === null) return null;
      const text = formatScalar(Types.timestampNtz, time);
      return pattern.replace(LETTER_RUN, (letters) =>
        text.slice(FORMAT_FIELDS[letters]![0], FORMAT_FIELDS[letters]![1]),
      );
    },
    sql: { portable: formatSql, spark: formatSql },
  },

  /** What date_trunc and trunc do, on a timestamp without a zone. */
  time_trunc: {
    arity: [2, 2],
    internal: true,
    check(args) {
      const written = args.constantText(0).toLowerCase();
      const unit = UNIT_SYNONYMS.get(written) ?? written;
      if (!UNITS.includes(unit)) throw args.invalid(0, `one of ${UNITS.join(', ')}`);
      return [Types.timestampNtz, textOf(unit), args.clock(1)];
    },
    evaluate: ([unit, time]: [string, bigint]) =>
      instantInCalendar(time) === null ? null : truncate(unit, time),
    sql: { portable: truncateSql, spark: truncateSql },
  },
};
