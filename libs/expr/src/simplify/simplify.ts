import { isText } from '../check/coercion.js';
import type { Scalar } from '../data-type.js';
import { canEvaluate, evaluate } from '../evaluate.js';
import type { Expr, ExprOf } from '../expr.js';
import { functionOf } from '../functions/catalogue.js';
import { normalizePattern } from '../operators/like.js';
import { FALSE, inSet, isNullLiteral, literal, node, nullOf, typedCall } from '../tree/builders.js';
import { childrenOf, mapAllChildren } from '../tree/traversal.js';
import { isScalar, Types } from '../type-rules.js';
import { compareScalars } from '../values/order.js';
import { simplifyComparison, simplifyIn } from './comparisons.js';
import { negation, simplifyCase, simplifyJunction } from './logic.js';

/** An expression with the same value on every row, with its constants folded. */
export function simplify(expr: Expr): Expr {
  if (expr.kind === 'literal' || expr.kind === 'column') return expr;
  const current = mapAllChildren(expr, simplify);
  if (isScalar(current.type) && isConstant(current)) return literal(current.type, valueOf(current) as Scalar);
  if (isStrict(current) && childrenOf(current).some(isNullLiteral)) return nullOf(current.type);
  switch (current.kind) {
    case 'and':
    case 'or':
      return simplifyJunction(current.kind, current.operands);
    case 'not':
      return negation(current.operand);
    case 'compare':
      return simplifyComparison(current);
    case 'in':
      return simplifyIn(current);
    case 'inSet':
      return simplifySet(current);
    case 'case':
      return simplifyCase(current);
    case 'call':
      return simplifyCall(current);
    default:
      return current;
  }
}

const valueOf = (constant: Expr): ReturnType<typeof evaluate> => evaluate(constant, () => null);

/** Children are already folded, except arrays and structs, which have no literal. */
function isConstant(expr: Expr): boolean {
  const isKnown = (part: Expr): boolean => {
    if (part.kind === 'column' || part.kind === 'variable') return false;
    if (part.kind === 'transform') return isKnown(part.operand) && readsOnly(part.variable, part.body);
    return childrenOf(part).every(
      (child) => child.kind === 'literal' || (!isScalar(child.type) && isKnown(child)),
    );
  };
  return isKnown(expr) && canEvaluate(expr);
}

function readsOnly(variable: string, expr: Expr): boolean {
  if (expr.kind === 'variable') return expr.name === variable;
  return expr.kind !== 'column' && childrenOf(expr).every((child) => readsOnly(variable, child));
}

function isStrict(expr: Expr): boolean {
  if (expr.kind === 'call') return !functionOf(expr).acceptsNull;
  return ['cast', 'arithmetic', 'like', 'keyedHash', 'field'].includes(expr.kind);
}

/** A constant operand selects the rows that match it, and then has no more to say. */
function simplifySet(expr: ExprOf<'inSet'>): Expr {
  const { operands, rows } = expr;
  if (rows.length === 0) return FALSE;
  if (!operands.some((operand) => operand.kind === 'literal')) return expr;
  const matching = rows.filter((row) =>
    operands.every(
      (operand, i) =>
        operand.kind !== 'literal' || compareScalars(operand.type, operand.value, row[i]!) === 0,
    ),
  );
  const isOpen = (_: unknown, i: number): boolean => operands[i]!.kind !== 'literal';
  return matching.length === 0
    ? FALSE
    : inSet(
        operands.filter(isOpen),
        matching.map((row) => row.filter(isOpen)),
      );
}

function simplifyCall(call: ExprOf<'call'>): Expr {
  const [first, second] = call.args as [Expr, Expr];
  if (call.name === 'coalesce') {
    const open = call.args.filter((arg) => !isNullLiteral(arg));
    const certain = open.findIndex((arg) => arg.kind === 'literal');
    const reachable = certain < 0 ? open : open.slice(0, certain + 1);
    return reachable.length > 1
      ? typedCall(call.name, call.type, reachable)
      : (reachable[0] ?? nullOf(call.type));
  }
  if (call.name === 'like' && isText(second)) {
    const pattern = normalizePattern(second.value);
    return pattern === undefined
      ? nullOf(Types.boolean)
      : node({ kind: 'like', type: Types.boolean, operand: first, pattern });
  }
  if (call.name === 'array_contains' && isConstant(first)) {
    const elements = valueOf(first) as Scalar[] | null;
    if (elements === null) return nullOf(Types.boolean);
    const list = elements.map((element) => literal(second.type, element));
    if (list.length > 0) return simplifyIn({ kind: 'in', type: Types.boolean, operand: second, list });
  }
  return call;
}
