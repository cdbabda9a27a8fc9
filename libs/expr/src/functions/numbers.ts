import { coerce } from '../check/coercion.js';
import type { DataType } from '../data-type.js';
import { castSql } from '../operators/cast-sql.js';
import { castValue } from '../operators/cast.js';
import { once, unlessZero } from '../print/idioms.js';
import { printLiteral } from '../print/literals.js';
import { printType } from '../print/type-names.js';
import {
  decimalType,
  isFloating,
  isIntegral,
  MAX_PRECISION,
  rangeOf,
  scaleOf,
  Types,
} from '../type-rules.js';
import { fitted, floorDivide, magnitude, pow10, rescale } from '../values/exact.js';
import { integerOf } from './arguments.js';
import type { Call, CallSql, FunctionTable, SqlFunction } from './sql-function.js';
import { constantAt } from './sql-function.js';

const operandType = (call: Call): DataType => call.args[0]!.type;

/** Spark has no try_ form of these, and only the least integer overflows. */
function sparkUnary(name: string): CallSql {
  return ([value], { type }, dialect) => {
    if (isIntegral(type))
      return `${name}(${once(dialect, [value], (n) => `CASE WHEN ${n} > ${rangeOf(type)[0]} THEN ${n} END`)})`;
    if (type.kind !== 'decimal' || type.precision <= 34) return `${name}(${value})`;
    // Spark negates a decimal to 34 digits, so the sign is changed in its text.
    const text = `CAST(${value} AS STRING)`;
    const signed = name === 'abs' ? `regexp_replace(${text}, '^-', '')` : `replace('-' || ${text}, '--', '')`;
    return `try_cast(${signed} AS ${printType(type, dialect)})`;
  };
}

function toWhole(name: 'floor' | 'ceil'): SqlFunction {
  const sql: CallSql = ([value], call, dialect) => {
    const from = operandType(call);
    if (isIntegral(from)) return castSql(value, from, call.type, dialect);
    // Spark's own floor of a double saturates where the result should be NULL.
    if (dialect === 'spark' && isFloating(from)) {
      return once(
        dialect,
        [value],
        (n) => `CASE WHEN ${castSql(n, from, Types.long, dialect)} IS NOT NULL THEN ${name}(${n}) END`,
      );
    }
    return `TRY_CAST(${name}(${value}) AS ${printType(call.type, dialect)})`;
  };
  return {
    arity: [1, 1],
    check(args) {
      const { type } = args.number(0);
      if (type.kind !== 'decimal') return [Types.long, args.number(0)];
      return [type.scale === 0 ? type : decimalType(type.precision - type.scale + 1, 0), args.number(0)];
    },
    evaluate([value]: [bigint | number], call) {
      if (typeof value === 'number') return castValue(Types.double, Types.long, Math[name](value));
      const unit = pow10(scaleOf(operandType(call)));
      return name === 'floor' ? floorDivide(value, unit) : -floorDivide(-value, unit);
    },
    sql: { portable: sql, spark: sql },
  };
}

const roundSql: CallSql = ([value], call, dialect) => {
  const [from, digits] = [operandType(call), constantAt<bigint>(call, 1)];
  const result = printType(call.type, dialect);
  if (isFloating(from)) return `TRY_CAST(round(${value}, ${digits}) AS ${result})`;
  if (digits >= 0n) return castSql(value, from, call.type, dialect);
  // Dropping the fraction first changes no rounding to tens, and leaves room for the carry.
  const whole =
    scaleOf(from) === 0
      ? value
      : { duckdb: `trunc(${value})`, trino: `truncate(${value})`, spark: value }[dialect];
  if (dialect === 'spark' && from.kind === 'decimal' && from.precision - from.scale === MAX_PRECISION) {
    // Spark fails where the carry makes a 39th digit.
    const carries = pow10(MAX_PRECISION) - pow10(Number(-digits)) / 2n;
    const [low, high] = [-carries, carries].map((bound) => printLiteral(from, bound, dialect));
    const fitting = once(dialect, [value], (n) => `CASE WHEN ${n} > ${low} AND ${n} < ${high} THEN ${n} END`);
    return `try_cast(round(${fitting}, ${digits}) AS ${result})`;
  }
  if (dialect === 'spark')
    return `try_cast(round(${isIntegral(from) ? `CAST(${value} AS DECIMAL(20,0))` : value}, ${digits}) AS ${result})`;
  return `TRY(CAST(CAST(round(CAST(${whole} AS DECIMAL(38,0)), ${digits}) AS VARCHAR) AS ${result}))`;
};

/** Functions of doubles whose last digit depends on the engine's library, so only engines compute them. */
function approximate(arity: number, sql: SqlFunction['sql'] = {}): SqlFunction {
  return {
    arity: [arity, arity],
    check: (args) => [Types.double, ...args.all.map((_, i) => args.double(i))],
    sql,
  };
}

/** Java's power of 1 or -1 is NaN in some cases where C's is 1. */
const javaPower: CallSql = (args, _, dialect) =>
  once(dialect, args, (base, exponent) => {
    const endless = `abs(${exponent}) = CAST('Infinity' AS DOUBLE)`;
    const isOne = `(${base} = 1 AND ${exponent} IS NOT NULL) OR (${base} = -1 AND ${endless})`;
    return `CASE WHEN ${isOne} THEN CAST(1 AS DOUBLE) ELSE power(${base}, ${exponent}) END`;
  });

function logarithm(name: string): SqlFunction {
  return approximate(1, {
    portable: (args, _, dialect) =>
      `TRY(${name}(${once(dialect, args, (n) => `CASE WHEN NOT ${n} <= 0 THEN ${n} END`)}))`,
  });
}

export const NUMBER_FUNCTIONS: FunctionTable = {
  negative: {
    arity: [1, 1],
    check: (args) => [args.number(0).type, args.number(0)],
    evaluate: ([value]: [bigint | number], { type }) =>
      typeof value === 'number' ? -value : fitted(type, -value),
    sql: {
      portable: ([value], { type }, dialect) => `TRY(CAST(-(${value}) AS ${printType(type, dialect)}))`,
      spark: sparkUnary('negative'),
    },
  },
  abs: {
    arity: [1, 1],
    check: (args) => [args.number(0).type, args.number(0)],
    evaluate: ([value]: [bigint | number], { type }) =>
      typeof value === 'number' ? Math.abs(value) : fitted(type, magnitude(value)),
    sql: { portable: ([value]) => `TRY(abs(${value}))`, spark: sparkUnary('abs') },
  },
  sign: {
    arity: [1, 1],
    check: (args) => [Types.double, args.double(0)],
    evaluate: ([value]: [number]) => Math.sign(value),
    sql: {
      duckdb: (args, _, dialect) =>
        once(dialect, args, (n) => `CASE WHEN isnan(${n}) OR ${n} = 0 THEN ${n} ELSE sign(${n}) END`),
    },
  },
  floor: toWhole('floor'),
  ceil: toWhole('ceil'),
  round: {
    arity: [1, 2],
    check(args) {
      const { type } = args.number(0);
      const digits = args.has(1) ? args.constantInteger(1, -30, MAX_PRECISION) : 0;
      if (type.kind !== 'decimal') return [type, args.number(0), integerOf(digits)];
      const scale = Math.max(Math.min(type.scale, digits), 0);
      const precision = Math.max(type.precision - type.scale + 1 + scale, 1 - digits);
      return [decimalType(Math.min(precision, MAX_PRECISION), scale), args.number(0), integerOf(digits)];
    },
    evaluate([value, digits]: [bigint, bigint], call) {
      const kept = Math.min(Number(digits), scaleOf(call.type));
      return fitted(
        call.type,
        rescale(rescale(value, scaleOf(operandType(call)), kept), kept, scaleOf(call.type)),
      );
    },
    isCertain: (call) => !isFloating(call.type),
    sql: { portable: roundSql, spark: roundSql },
  },
  div: {
    arity: [2, 2],
    check(args) {
      const wrong = args.all.findIndex(({ type }) => !isIntegral(type) && type.kind !== 'void');
      if (wrong >= 0) throw args.wrong(wrong, 'an integer');
      return [Types.long, ...args.all.map((arg) => coerce(arg, Types.long))];
    },
    evaluate: ([a, b]: [bigint, bigint]) => (b === 0n ? null : fitted(Types.long, a / b)),
    sql: {
      portable: ([a, b], _, dialect) =>
        `TRY(${a} ${dialect === 'duckdb' ? '//' : '/'} ${unlessZero(dialect, b)})`,
      spark: (args, _, dialect) =>
        once(
          dialect,
          args,
          (a, b) => `CASE WHEN ${b} = -1 THEN try_subtract(0L, ${a}) WHEN ${b} <> 0 THEN ${a} DIV ${b} END`,
        ),
    },
  },
  isnan: {
    arity: [1, 1],
    acceptsNull: true,
    check: (args) => [Types.boolean, args.double(0)],
    evaluate: ([value]: [number | null]) => Number.isNaN(value),
    sql: {
      portable: ([value], _, dialect) =>
        `coalesce(${dialect === 'duckdb' ? 'isnan' : 'is_nan'}(${value}), FALSE)`,
    },
  },
  sqrt: approximate(1, { duckdb: ([value]) => `TRY(sqrt(${value}))` }),
  exp: approximate(1),
  power: approximate(2, { spark: javaPower, trino: javaPower }),
  ln: logarithm('ln'),
  log10: logarithm('log10'),
};
