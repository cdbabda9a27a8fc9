import { dateWithinCalendar, once, withinCalendar } from '../print/idioms.js';
import type { Dialect } from '../print/quoting.js';
import { Types } from '../type-rules.js';
import {
  addMonths,
  dayOf,
  daysInMonth,
  daysOf,
  inCalendar,
  instantInCalendar,
  MICROS_PER_DAY,
  MICROS_PER_SECOND,
  timeOf,
} from '../values/calendar.js';
import { fitted, floorDivide } from '../values/exact.js';
import type { Arguments } from './arguments.js';
import {
  constantAt,
  type CallSql,
  type FunctionTable,
  type Signature,
  type SqlFunction,
} from './sql-function.js';

const dateAndCount = (args: Arguments): Signature => [Types.date, args.date(0), args.integer(1)];

/** The same SQL in every dialect, apart from the calculation, whose result must lie in the calendar. */
function calendarSql(calculations: Record<Dialect, CallSql>): SqlFunction['sql'] {
  const sql: CallSql = (args, call, dialect) =>
    withinCalendar(dialect, call.type, calculations[dialect](args, call, dialect));
  return { portable: sql, spark: sql };
}

export const DATE_FUNCTIONS: FunctionTable = {
  date_add: {
    arity: [2, 2],
    check: dateAndCount,
    evaluate: ([date, days]: [bigint, bigint]) => inCalendar(date + days),
    sql: calendarSql({
      duckdb: ([date, days]) => `TRY(${date} + ${days})`,
      spark: ([date, days]) => `try_add(${date}, ${days})`,
      trino: ([date, days]) => `TRY(date_add('day', ${days}, ${date}))`,
    }),
  },
  add_months: {
    arity: [2, 2],
    check: dateAndCount,
    evaluate: ([date, months]: [bigint, bigint]) =>
      inCalendar(date) === null ? null : inCalendar(addMonths(date, months)),
    sql: calendarSql({
      duckdb: ([date, months]) =>
        `TRY(CAST(${dateWithinCalendar('duckdb', date)} + to_months(${months}) AS DATE))`,
      spark: ([date, months]) =>
        `try_add(${dateWithinCalendar('spark', date)}, try_multiply(INTERVAL '1' MONTH, ${months}))`,
      trino: ([date, months]) => `TRY(date_add('month', ${months}, ${dateWithinCalendar('trino', date)}))`,
    }),
  },
  datediff: {
    arity: [2, 2],
    check: (args) => [Types.integer, args.date(0), args.date(1)],
    evaluate: ([end, start]: [bigint, bigint]) => fitted(Types.integer, end - start),
    sql: {
      duckdb: ([end, start]) => `TRY(CAST(${end} - ${start} AS INTEGER))`,
      trino: ([end, start]) => `TRY_CAST(date_diff('day', ${start}, ${end}) AS INTEGER)`,
    },
  },
  make_date: {
    arity: [3, 3],
    check: (args) => [Types.date, args.integer(0), args.integer(1), args.integer(2)],
    evaluate(parts: [bigint, bigint, bigint]) {
      const [year, month, day] = parts.map(Number) as [number, number, number];
      const valid =
        year >= 1 && year <= 9999 && month >= 1 && month <= 12 && day >= 1 && day <= daysInMonth(year, month);
      return valid ? daysOf(year, month, day) : null;
    },
    sql: calendarSql({
      duckdb: (args) =>
        once(
          'duckdb',
          args,
          (y, m, d) => `TRY(make_date(CASE WHEN ${y} > 0 AND ${y} < 10000 THEN ${y} END, ${m}, ${d}))`,
        ),
      spark: ([y, m, d]) => `try_cast(concat(format_string('%04d', ${y}), '-', ${m}, '-', ${d}) AS DATE)`,
      trino: (parts) => `TRY_CAST(format('%04d-%02d-%02d', ${parts.join(', ')}) AS DATE)`,
    }),
  },
  unix_timestamp: {
    arity: [1, 1],
    check: (args) => [Types.long, args.clock(0)],
    evaluate: ([time]: [bigint]) => floorDivide(time, MICROS_PER_SECOND),
    sql: {
      duckdb: ([time]) =>
        once(
          'duckdb',
          [`TRY(epoch_us(${time}))`],
          (n) => `(${n} // 1000000 - CAST(${n} % 1000000 < 0 AS BIGINT))`,
        ),
      // Spark's own rounds a time before 1970 up.
      spark: ([time]) => `unix_timestamp(date_trunc('second', ${time}))`,
      trino: ([time]) =>
        `date_diff('second', TIMESTAMP '1970-01-01 00:00:00', date_trunc('second', ${time}))`,
    },
  },

  /** A timestamp without a zone, plus constant months and then constant microseconds. */
  add_interval: {
    arity: [3, 3],
    internal: true,
    check: (args) => [Types.timestampNtz, args.clock(0), args.integer(1), args.any(2)],
    evaluate: ([time, months, micros]: [bigint, bigint, bigint]) =>
      instantInCalendar(addMonths(dayOf(time), months) * MICROS_PER_DAY + timeOf(time) + micros),
    sql: calendarSql({
      duckdb: ([time, months, micros]) => `TRY(${time} + to_months(${months}) + to_microseconds(${micros}))`,
      spark: ([time], call) =>
        `try_add(try_add(${time}, INTERVAL ${constantAt(call, 1)} MONTHS), INTERVAL ${constantAt(call, 2)} MICROSECONDS)`,
      trino([time, months], call) {
        // Trino adds at most 2^31 of a unit, which in milliseconds is under 25 days.
        const micros = constantAt<bigint>(call, 2);
        const day = `date_add('day', ${micros / MICROS_PER_DAY}, date_add('month', ${months}, ${time}))`;
        return `TRY(date_add('millisecond', ${(micros % MICROS_PER_DAY) / 1000n}, ${day}))`;
      },
    }),
  },
};
