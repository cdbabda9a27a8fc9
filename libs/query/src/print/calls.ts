import {
  asDecimal,
  decimalType,
  formatScalar,
  isFloating,
  MAX_PRECISION,
  printType,
  type DataType,
  type Expr,
  type FrameBound,
} from '#lib/expr';
import type { Call, CallName, Window } from '../tree/relation.js';
import { castSql, orderSql, scalarSql, sortableSql, typedSql } from './scalars.js';

/** One of DuckDB's aggregates, with the call's DISTINCT, FILTER and OVER, over the rows where `only` holds too. */
type Aggregate = (name: string, args: readonly string[], only?: string) => string;
type Form = (aggregate: Aggregate, args: readonly string[], call: Call) => string;

/** Whole numbers of this many digits can be summed in 128 bits for longer than any query runs. */
const SAFE_DIGITS = 25;
/** DuckDB fails where a variance is not finite. */
const LARGEST_TAME = '1e140';

const named =
  (name: string): Form =>
  (aggregate, args) =>
    aggregate(name, args);

/** NULL where it overflows, whatever the order of the rows. DuckDB's own sum fails, or passes 38 digits unchecked. */
const sum: Form = (aggregate, [value], { args, column }) => {
  const { type } = args[0]!;
  if (type.kind !== 'decimal' || type.precision <= SAFE_DIGITS) return aggregate('sum', [value!]);
  const decimal = (unscaled: bigint): string =>
    castSql(`'${formatScalar(column.type, unscaled)}'`, column.type);
  const bound = 10n ** BigInt(SAFE_DIGITS);
  const isSmall = `(${value} > ${decimal(-bound)} AND ${value} < ${decimal(bound)})`;
  const unscaled = (sql: string): string => `CAST(replace(CAST(${sql} AS VARCHAR), '.', '') AS BIGNUM)`;
  const small = aggregate('sum', [`CASE WHEN ${isSmall} THEN ${value} END`]);
  const large = aggregate('sum', [`CASE WHEN NOT ${isSmall} THEN ${unscaled(value!)} END`]);
  const total = `CAST(${large} + coalesce(${unscaled(small)}, CAST(0 AS BIGNUM)) AS VARCHAR)`;
  // DuckDB refuses a text with an exponent if its digits alone are too many, so the point is put in place.
  const padded = `regexp_replace(${total}, '^-?', '\\0${'0'.repeat(type.scale)}')`;
  const pointed = `regexp_replace(${padded}, '\\d{${type.scale}}$', '.\\0')`;
  const scaled = `TRY_CAST(${type.scale > 0 ? pointed : total} AS ${printType(column.type, 'duckdb')})`;
  return `CASE WHEN ${large} IS NULL THEN ${small} ELSE ${scaled} END`;
};

/** NaN where a value is infinite, not a number, or too large to square. */
const spread =
  (name: string): Form =>
  (aggregate, args) => {
    const isTame = args.map((arg) => `abs(${arg}) < ${LARGEST_TAME}`).join(' AND ');
    const isWhole = args.map((arg) => `${arg} IS NOT NULL`).join(' AND ');
    const tame = aggregate(name, args, isTame);
    const result = name === 'corr' ? `CASE WHEN isfinite(${tame}) THEN ${tame} END` : tame;
    return `CASE WHEN ${aggregate('count', [args[0]!], `${isWhole} AND NOT (${isTame})`)} > 0 THEN CAST('NaN' AS DOUBLE) ELSE ${result} END`;
  };

const firstOrLast: Form = (aggregate, [value], { name, over, ignoreNulls }) =>
  over
    ? aggregate(`${name}_value`, [`${value}${ignoreNulls ? ' IGNORE NULLS' : ''}`])
    : aggregate(name, [value!], ignoreNulls ? `${value} IS NOT NULL` : undefined);

const ofOtherRow: Form = (aggregate, args, { name, ignoreNulls }) =>
  aggregate(name, [args.join(', ') + (ignoreNulls ? ' IGNORE NULLS' : '')]);

/** The first argument on the row where the last is least, or greatest. */
const extremeBy =
  (name: string): Form =>
  (aggregate, args, call) =>
    aggregate(name, [args[0]!, sortableSql(args.at(-1)!, call.args.at(-1)!.type)]);

const extreme =
  (name: 'min' | 'max'): Form =>
  (aggregate, args, call) =>
    (['array', 'struct'].includes(call.column.type.kind) ? extremeBy(`arg_${name}`) : named(name))(
      aggregate,
      args,
      call,
    );

/** Spark's are INT, and DuckDB's BIGINT. */
const ranking: Form = (aggregate, args, { name }) => `TRY_CAST(${aggregate(name, args)} AS INTEGER)`;

const FORMS: Record<CallName, Form> = {
  count(aggregate, args) {
    if (args.length <= 1) return aggregate('count', args.length === 0 ? ['*'] : args);
    return aggregate(
      'count',
      [`row(${args.join(', ')})`],
      args.map((arg) => `${arg} IS NOT NULL`).join(' AND '),
    );
  },
  sum,
  avg: named('avg'),
  min: extreme('min'),
  max: extreme('max'),
  first: firstOrLast,
  last: firstOrLast,
  min_by: extremeBy('arg_min_null'),
  max_by: extremeBy('arg_max_null'),
  bool_and: named('bool_and'),
  bool_or: named('bool_or'),
  bit_and: named('bit_and'),
  bit_or: named('bit_or'),
  bit_xor: named('bit_xor'),
  stddev_samp: spread('stddev_samp'),
  stddev_pop: spread('stddev_pop'),
  var_samp: spread('var_samp'),
  var_pop: spread('var_pop'),
  covar_samp: spread('covar_samp'),
  covar_pop: spread('covar_pop'),
  corr: spread('corr'),
  percentile: named('quantile_cont'),
  percentile_disc: named('quantile_disc'),
  mode: named('mode'),
  collect_list: (aggregate, args, { column }) =>
    `coalesce(${aggregate('list', args, `${args[0]} IS NOT NULL`)}, ${castSql('[]', column.type)})`,
  string_agg: named('string_agg'),
  grouping: named('grouping'),
  row_number: ranking,
  rank: ranking,
  dense_rank: ranking,
  ntile: ranking,
  percent_rank: named('percent_rank'),
  cume_dist: named('cume_dist'),
  lag: ofOtherRow,
  lead: ofOtherRow,
  nth_value: ofOtherRow,
};

export function callSql(call: Call): string {
  const { name, distinct, filter, orderBy, over, column } = call;
  const aggregate: Aggregate = (engineName, args, only) => {
    const conditions = [filter && scalarSql(filter), only].filter((condition) => condition !== undefined);
    return (
      `${engineName}(${distinct ? 'DISTINCT ' : ''}${args.join(', ')} ${orderSql(orderBy)})` +
      (conditions.length > 0 ? ` FILTER (WHERE ${conditions.join(' AND ')})` : '') +
      (over ? ` OVER (${windowSql(over)})` : '')
    );
  };
  return castSql(FORMS[name](aggregate, call.args.map(typedSql), call), column.type);
}

function windowSql({ partitionBy, orderBy, frame }: Window): string {
  const partition =
    partitionBy.length > 0 ? `PARTITION BY ${partitionBy.map((key) => scalarSql(key)).join(', ')}` : '';
  if (!frame) return `${partition} ${orderSql(orderBy)}`;
  const offsets = [frame.start, frame.end].flatMap(({ offset }) => offset ?? []);
  const measure =
    frame.unit === 'range' && offsets.length > 0 ? measureOf(orderBy[0]!.expr.type, offsets) : undefined;
  const bound = ({ side, offset }: FrameBound<Expr>): string => {
    if (side === 'current') return 'CURRENT ROW';
    return `${offset ? `CAST(${scalarSql(offset)} AS ${measure ?? 'BIGINT'})` : 'UNBOUNDED'} ${side.toUpperCase()}`;
  };
  const order = orderSql(orderBy, (key) =>
    measure ? `TRY_CAST(${asNumber(key)} AS ${measure})` : scalarSql(key),
  );
  return `${partition} ${order} ${frame.unit.toUpperCase()} BETWEEN ${bound(frame.start)} AND ${bound(frame.end)}`;
}

/** A type with room for the key plus or minus an offset. */
function measureOf(key: DataType, offsets: readonly Expr[]): string {
  const types = [key, ...offsets.map(({ type }) => type)];
  if (types.some(isFloating)) return 'DOUBLE';
  if (key.kind !== 'decimal') return 'HUGEINT';
  return printType(
    decimalType(MAX_PRECISION, Math.max(...types.map((type) => asDecimal(type).scale))),
    'duckdb',
  );
}

function asNumber(key: Expr): string {
  if (key.type.kind === 'date') return `(${scalarSql(key)} - DATE '1970-01-01')`;
  return key.type.kind.startsWith('timestamp') ? `epoch_us(${scalarSql(key)})` : scalarSql(key);
}
