import { unreachable } from '#lib/errors';
import type { Scalar, Value } from './data-type.js';
import type { Expr, ExprOf } from './expr.js';
import { functionOf } from './functions/catalogue.js';
import { calculate, isArithmeticCertain } from './operators/arithmetic.js';
import { castValue, isCastCertain } from './operators/cast.js';
import { compareValues } from './operators/comparison.js';
import { matchesLike } from './operators/like.js';
import { childrenOf } from './tree/traversal.js';
import { rowKey } from './values/order.js';

type ValueOf = (path: readonly string[]) => Value;

/** Whether `evaluate` is certain to agree with DuckDB. */
export function canEvaluate(expr: Expr): boolean {
  return isNodeCertain(expr) && childrenOf(expr).every(canEvaluate);
}

function isNodeCertain(expr: Expr): boolean {
  switch (expr.kind) {
    case 'lookup':
    case 'keyedHash':
      return false;
    case 'cast':
      return isCastCertain(expr.operand.type, expr.type);
    case 'arithmetic':
      return isArithmeticCertain(expr);
    case 'call': {
      const { evaluate: evaluator, isCertain } = functionOf(expr);
      return evaluator !== undefined && (isCertain?.(expr) ?? true);
    }
    default:
      return true;
  }
}

/** The value on one row. Ask `canEvaluate` first. */
export function evaluate(expr: Expr, valueOf: ValueOf): Value {
  return valueIn(expr, valueOf, NO_VARIABLES);
}

const NO_VARIABLES: ReadonlyMap<string, Value> = new Map();

function valueIn(expr: Expr, valueOf: ValueOf, variables: ReadonlyMap<string, Value>): Value {
  const value = (child: Expr): Value => valueIn(child, valueOf, variables);
  const scalar = value as (child: Expr) => Scalar;
  switch (expr.kind) {
    case 'literal':
      return expr.value;
    case 'column':
      return valueOf(expr.path);
    case 'variable':
      return variables.get(expr.name) ?? null;
    case 'and':
    case 'or':
      return decide(expr.kind === 'or', expr.operands, value);
    case 'not': {
      const operand = value(expr.operand);
      return operand === null ? null : !operand;
    }
    case 'isNull':
      return value(expr.operand) === null;
    case 'cast':
      return castValue(expr.operand.type, expr.type, scalar(expr.operand));
    case 'compare':
      return compareValues(expr.operator, expr.left.type, scalar(expr.left), scalar(expr.right));
    case 'arithmetic':
      return calculate(expr, scalar(expr.left), scalar(expr.right));
    case 'in': {
      const operand = scalar(expr.operand);
      return decide(true, expr.list, (item) => compareValues('=', expr.operand.type, operand, scalar(item)));
    }
    case 'inSet': {
      const row = expr.operands.map(scalar);
      return !row.includes(null) && keysOf(expr.rows).has(rowKey(row));
    }
    case 'like': {
      const text = value(expr.operand);
      return text === null ? null : matchesLike(text as string, expr.pattern);
    }
    case 'case':
      return value(expr.branches.find(({ when }) => value(when) === true)?.result ?? expr.otherwise);
    case 'call': {
      const { acceptsNull, evaluate: evaluator } = functionOf(expr);
      if (!evaluator) throw new Error(`${expr.name} cannot be evaluated`);
      const args = expr.args.map(value);
      return !acceptsNull && args.includes(null) ? null : evaluator(args as never, expr);
    }
    case 'struct':
      return expr.values.map(value);
    case 'field': {
      const { type } = expr.operand;
      const index = type.kind === 'struct' ? type.fields.findIndex((field) => field.name === expr.name) : -1;
      return (value(expr.operand) as Value[] | null)?.[index] ?? null;
    }
    case 'transform': {
      const apply = (item: Value): Value =>
        valueIn(expr.body, valueOf, new Map([...variables, [expr.variable, item]]));
      const items = value(expr.operand) as Value[] | null;
      if (expr.operand.type.kind !== 'map') return items?.map(apply) ?? null;
      return (items as [Value, Value][] | null)?.map(([key, item]) => [key, apply(item)]) ?? null;
    }
    case 'lookup':
    case 'keyedHash':
      throw new Error(`A ${expr.kind} cannot be evaluated`);
    default:
      return unreachable(expr);
  }
}

/** Three-valued AND (decided by FALSE) and OR (decided by TRUE). */
function decide(
  decisive: boolean,
  operands: readonly Expr[],
  value: (operand: Expr) => Value,
): boolean | null {
  let result: boolean | null = !decisive;
  for (const operand of operands) {
    const truth = value(operand);
    if (truth === decisive) return decisive;
    if (truth === null) result = null;
  }
  return result;
}

const keySets = new WeakMap<ExprOf<'inSet'>['rows'], Set<string>>();

function keysOf(rows: ExprOf<'inSet'>['rows']): Set<string> {
  let keys = keySets.get(rows);
  if (!keys) keySets.set(rows, (keys = new Set(rows.map(rowKey))));
  return keys;
}
