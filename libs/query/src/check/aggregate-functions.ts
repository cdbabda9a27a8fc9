import {
  and,
  asDecimal,
  caseWhen,
  cast,
  compare,
  decimalType,
  isExact,
  isIntegral,
  isNull,
  literal,
  MAX_PRECISION,
  nullOf,
  simplify,
  Types,
  type Arguments,
  type DataType,
  type Expr,
} from '#lib/expr';
import type { CallName } from '../tree/relation.js';
import { requireComparable } from './comparable.js';

/** Has the engine compute one call over the rows, with the DISTINCT, FILTER and OVER that were written. */
export type Compute = (
  name: CallName,
  type: DataType,
  args: readonly Expr[],
  options?: { readonly distinct?: boolean; readonly ignoreNulls?: boolean },
) => Expr;

export interface RowsFunction {
  readonly arity: readonly [number, number];
  /** It takes IGNORE NULLS. */
  readonly skipsNulls?: true;
  /** It takes WITHIN GROUP: as the order of its rows, or as its first argument. */
  readonly withinGroup?: 'order' | 'argument';
  build(args: Arguments, compute: Compute, isWritten: boolean): Expr;
}

const arrayOf = (element: DataType): DataType => ({ kind: 'array', element, containsNull: true });
const ZERO = literal(Types.long, 0n);
/** What Spark adds to a decimal's digits for a sum, and for an average. */
const MORE_DIGITS = { sum: 10, average: 4 };

const unary = (build: RowsFunction['build']): RowsFunction => ({ arity: [1, 1], build });

function ofOwnType(name: CallName, read: (args: Arguments) => Expr): RowsFunction {
  return unary((args, compute) => compute(name, read(args).type, [read(args)]));
}

const comparable = (args: Arguments, index = 0): Expr => requireComparable(args.any(index), args.name);

function integral(args: Arguments): Expr {
  if (!isIntegral(args.any(0).type)) throw args.wrong(0, 'an integer');
  return args.any(0);
}

function ofDoubles(name: CallName, count: number): RowsFunction {
  const doubles = (args: Arguments): Expr[] => args.all.map((_, index) => args.double(index));
  return { arity: [count, count], build: (args, compute) => compute(name, Types.double, doubles(args)) };
}

/** In 38 digits, or NULL beyond them. A write must tell that NULL from the one of no rows. */
function exactSum(value: Expr, compute: Compute, isWritten: boolean): Expr {
  const type = decimalType(MAX_PRECISION, asDecimal(value.type).scale);
  const sum = compute('sum', type, [value]);
  if (!isWritten || isIntegral(value.type)) return sum;
  const overflows = and(isNull(sum), compare('>', compute('count', Types.long, [value]), ZERO));
  return caseWhen([{ when: overflows, result: cast(literal(Types.string, 'overflow'), type) }], sum);
}

/** The cast to Spark's type overflows as any other does. */
const sum = unary((args, compute, isWritten) => {
  const value = args.number(0);
  if (!isExact(value.type)) return compute('sum', Types.double, [args.double(0)]);
  const { precision, scale } = asDecimal(value.type);
  const wider = decimalType(Math.min(precision + MORE_DIGITS.sum, MAX_PRECISION), scale);
  return cast(exactSum(value, compute, isWritten), isIntegral(value.type) ? Types.long : wider);
});

const avg = unary((args, compute, isWritten) => {
  const value = args.number(0);
  if (value.type.kind !== 'decimal') return compute('avg', Types.double, [args.double(0)]);
  const widened = (digits: number): number => Math.min(digits + MORE_DIGITS.average, MAX_PRECISION);
  return {
    kind: 'arithmetic',
    operator: '/',
    type: decimalType(widened(value.type.precision), widened(value.type.scale)),
    left: exactSum(value, compute, isWritten),
    right: cast(compute('count', Types.long, [value]), asDecimal(Types.long)),
  };
});

function firstOrLast(name: 'first' | 'last'): RowsFunction {
  return {
    arity: [1, 2],
    skipsNulls: true,
    build(args, compute) {
      const flag = args.has(1) ? args.boolean(1) : undefined;
      if (flag && flag.kind !== 'literal') throw args.invalid(1, 'TRUE or FALSE');
      return compute(name, args.any(0).type, [args.any(0)], flag && { ignoreNulls: flag.value === true });
    },
  };
}

function extremeBy(name: CallName): RowsFunction {
  return {
    arity: [2, 2],
    build: (args, compute) => compute(name, args.any(0).type, [args.any(0), comparable(args, 1)]),
  };
}

/** Of one fraction, or an array of them for an array of fractions. */
function percentile(name: CallName, args: Arguments, value: Expr, compute: Compute): Expr {
  const given = args.any(1);
  const fraction = (written: Expr): Expr => {
    const found = simplify(cast(written, Types.double));
    if (found.kind === 'literal' && typeof found.value === 'number' && found.value >= 0 && found.value <= 1)
      return found;
    throw args.invalid(1, 'a constant from 0 to 1, or an array of such');
  };
  if (given.kind !== 'call' || given.name !== 'array')
    return compute(name, value.type, [value, fraction(args.double(1))]);
  const fractions = { ...given, type: arrayOf(Types.double), args: given.args.map(fraction) };
  return compute(name, arrayOf(value.type), [value, fractions]);
}

const continuous: RowsFunction = {
  arity: [2, 2],
  build: (args, compute) => percentile('percentile', args, args.double(0), compute),
};

/** Exact, so the accuracy that may be asked for is passed over. */
const approximatePercentile: RowsFunction = {
  arity: [2, 3],
  build(args, compute) {
    const isTime = /^(date|timestamp)/.test(args.any(0).type.kind);
    return percentile('percentile_disc', args, isTime ? args.any(0) : args.number(0), compute);
  },
};

const collectList = unary((args, compute) => compute('collect_list', arrayOf(args.any(0).type), args.all));

const stringAgg: RowsFunction = {
  arity: [1, 2],
  withinGroup: 'order',
  build: (args, compute) =>
    compute('string_agg', Types.string, [
      args.text(0),
      literal(Types.string, args.has(1) ? args.constantText(1) : ''),
    ]),
};

const boolAnd = ofOwnType('bool_and', (args) => args.boolean(0));
const boolOr = ofOwnType('bool_or', (args) => args.boolean(0));

/** `count(*)` arrives without arguments. */
export const AGGREGATES: ReadonlyMap<string, RowsFunction> = new Map(
  Object.entries<RowsFunction>({
    count: { arity: [0, 100], build: (args, compute) => compute('count', Types.long, args.all) },
    count_if: unary((args, compute) =>
      compute('count', Types.long, [caseWhen([{ when: args.boolean(0), result: ZERO }], nullOf(Types.long))]),
    ),
    // Exact, which is within any error that may be asked for.
    approx_count_distinct: {
      arity: [1, 2],
      build: (args, compute) => compute('count', Types.long, [comparable(args)], { distinct: true }),
    },
    sum,
    avg,
    mean: avg,
    min: ofOwnType('min', comparable),
    max: ofOwnType('max', comparable),
    mode: ofOwnType('mode', comparable),
    min_by: extremeBy('min_by'),
    max_by: extremeBy('max_by'),
    first: firstOrLast('first'),
    first_value: firstOrLast('first'),
    any_value: firstOrLast('first'),
    last: firstOrLast('last'),
    last_value: firstOrLast('last'),
    bool_and: boolAnd,
    every: boolAnd,
    bool_or: boolOr,
    any: boolOr,
    some: boolOr,
    bit_and: ofOwnType('bit_and', integral),
    bit_or: ofOwnType('bit_or', integral),
    bit_xor: ofOwnType('bit_xor', integral),
    std: ofDoubles('stddev_samp', 1),
    stddev: ofDoubles('stddev_samp', 1),
    stddev_samp: ofDoubles('stddev_samp', 1),
    stddev_pop: ofDoubles('stddev_pop', 1),
    variance: ofDoubles('var_samp', 1),
    var_samp: ofDoubles('var_samp', 1),
    var_pop: ofDoubles('var_pop', 1),
    covar_samp: ofDoubles('covar_samp', 2),
    covar_pop: ofDoubles('covar_pop', 2),
    corr: ofDoubles('corr', 2),
    median: unary((args, compute) =>
      compute('percentile', Types.double, [args.double(0), literal(Types.double, 0.5)]),
    ),
    percentile: continuous,
    percentile_cont: { ...continuous, withinGroup: 'argument' },
    percentile_disc: {
      arity: [2, 2],
      withinGroup: 'argument',
      build: (args, compute) => percentile('percentile_disc', args, args.double(0), compute),
    },
    percentile_approx: approximatePercentile,
    approx_percentile: approximatePercentile,
    collect_list: collectList,
    array_agg: collectList,
    collect_set: unary((args, compute) =>
      compute('collect_list', arrayOf(args.any(0).type), [comparable(args)], { distinct: true }),
    ),
    string_agg: stringAgg,
    listagg: stringAgg,
  }),
);
