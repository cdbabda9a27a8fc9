import {
  commonType,
  convertExactly,
  isText,
  mismatch,
  textAs,
  unify,
  unifyCompared,
} from '../check/coercion.js';
import type { DataType, Scalar, Value } from '../data-type.js';
import type { Expr } from '../expr.js';
import { comparisonSql } from '../operators/comparison.js';
import { lambda, once } from '../print/idioms.js';
import { cast, literal, node } from '../tree/builders.js';
import { isScalar, sameType, typeName, Types } from '../type-rules.js';
import { compareScalars } from '../values/order.js';
import type { Arguments } from './arguments.js';
import { sum, type FunctionTable } from './sql-function.js';

const arrayOf = (element: DataType): DataType => ({ kind: 'array', element, containsNull: true });

/** Spark fails on the index 0, and on the least integer. */
const sparkIndex = (sql: string): string =>
  once('spark', [sql], (n) => `CASE WHEN ${n} <> 0 AND ${n} >= -2147483647 THEN ${n} END`);

function mapKey(args: Arguments, type: DataType): Expr {
  const given = args.any(1);
  const key =
    given.type.kind === 'string' && type.kind !== 'string' && isScalar(type) ? textAs(given, type) : given;
  const exact =
    key.kind === 'literal' && !isText(key) ? convertExactly(key.type, type, key.value) : undefined;
  if (exact !== undefined) return literal(type, exact);
  const common = commonType(key.type, type);
  if (!isScalar(type) || !common || !sameType(common, type))
    throw args.wrong(1, `a key of type ${typeName(type)}`);
  return cast(key, type);
}

export const COLLECTION_FUNCTIONS: FunctionTable = {
  array: {
    arity: [1, 1000],
    acceptsNull: true,
    check(args) {
      const elements = unify(args.all, 'array').map((e) =>
        e.type.kind === 'void' ? cast(e, Types.string) : e,
      );
      return [arrayOf(elements[0]!.type), ...elements];
    },
    evaluate: (elements: Value[]) => elements,
    growth: sum,
    sql: { duckdb: 'list_value', trino: (elements) => `ARRAY[${elements.join(', ')}]` },
  },
  size: {
    arity: [1, 1],
    check(args) {
      if (!['array', 'map'].includes(args.any(0).type.kind)) throw args.wrong(0, 'an ARRAY or a MAP');
      return [Types.integer, args.any(0)];
    },
    evaluate: ([items]: [Value[]]) => BigInt(items.length),
    sql: {
      portable: ([items], { args }, dialect) =>
        `CAST(${dialect === 'duckdb' && args[0]!.type.kind === 'array' ? 'len' : 'cardinality'}(${items}) AS INTEGER)`,
      // Without ANSI mode Spark's size of NULL is -1.
      spark: ([items]) => `nullif(size(${items}), -1)`,
    },
  },
  element_at: {
    arity: [2, 2],
    check(args) {
      const { type } = args.any(0);
      if (type.kind === 'array') return [type.element, args.any(0), args.integer(1)];
      if (type.kind === 'map') return [type.value, args.any(0), mapKey(args, type.key)];
      throw args.wrong(0, 'an ARRAY or a MAP');
    },
    evaluate([items, key]: [Value[], Scalar], { args }) {
      if (args[0]!.type.kind === 'map') {
        return (
          (items as [Scalar, Value][]).find(([k]) => compareScalars(args[1]!.type, k, key) === 0)?.[1] ?? null
        );
      }
      const index = Number(key);
      return index === 0 ? null : (items.at(index > 0 ? index - 1 : index) ?? null);
    },
    sql: {
      duckdb: ([items, key], { args }) =>
        `${args[0]!.type.kind === 'map' ? 'map_extract_value' : 'list_extract'}(${items}, ${key})`,
      spark: ([items, key], { args }) =>
        `try_element_at(${items}, ${args[0]!.type.kind === 'map' ? key : sparkIndex(key)})`,
      trino: ([items, key]) => `TRY(element_at(${items}, ${key}))`,
    },
  },
  array_contains: {
    arity: [2, 2],
    check(args) {
      const array = args.any(0);
      if (array.type.kind !== 'array') throw args.wrong(0, 'an ARRAY');
      if (!isScalar(array.type.element))
        throw mismatch(`array_contains cannot compare values of type ${typeName(array.type.element)}`);
      const element = node({ kind: 'variable', type: array.type.element, name: 'weir element' });
      const [body, value] = unifyCompared([element, args.any(1)], 'array_contains') as [Expr, Expr];
      if (body === element) return [Types.boolean, array, value];
      return [
        Types.boolean,
        node({ kind: 'transform', type: arrayOf(body.type), operand: array, variable: 'weir element', body }),
        value,
      ];
    },
    evaluate: ([elements, value]: [Scalar[], Scalar], { args }) =>
      elements.some((element) => compareScalars(args[1]!.type, element, value) === 0) ||
      (elements.includes(null) ? null : false),
    sql: {
      duckdb: (args) =>
        once('duckdb', args, (elements, value) => {
          const nulls = `len(list_filter(${elements}, ${lambda('duckdb', 'e', 'e IS NULL')}))`;
          return `CASE WHEN list_contains(${elements}, ${value}) THEN TRUE WHEN ${value} IS NOT NULL AND ${nulls} = 0 THEN FALSE END`;
        }),
      trino: (args, call) =>
        once('trino', args, (elements, value) => {
          const equal = comparisonSql('=', call.args[1]!.type, '"weir candidate"', value, 'trino');
          return `CASE WHEN ${value} IS NOT NULL THEN any_match(${elements}, "weir candidate" -> ${equal}) END`;
        }),
    },
  },
};
