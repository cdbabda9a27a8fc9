import { convertExactly } from '../check/coercion.js';
import type { DataType } from '../data-type.js';
import type { Expr, ExprOf } from '../expr.js';
import type { ComparisonOperator } from '../syntax.js';
import { compare, isNull, isNullLiteral, literal, node, nullOf } from '../tree/builders.js';
import { isExact, isInstant, isTemporal, rangeOf, scaleOf, Types } from '../type-rules.js';
import { dayOf } from '../values/calendar.js';
import { fitted, floorDivide, pow10 } from '../values/exact.js';

const MIRRORED: Record<ComparisonOperator, ComparisonOperator> = {
  '=': '=',
  '<>': '<>',
  '<=>': '<=>',
  '<': '>',
  '<=': '>=',
  '>': '<',
  '>=': '<=',
};

export const NEGATED: Partial<Record<ComparisonOperator, ComparisonOperator>> = {
  '=': '<>',
  '<>': '=',
  '<': '>=',
  '<=': '>',
  '>': '<=',
  '>=': '<',
};

/** The operand of a cast that keeps every value and their order. */
function widened(expr: Expr): Expr | undefined {
  if (expr.kind !== 'cast') return undefined;
  const [from, to] = [expr.operand.type, expr.type];
  const lossless =
    (isTemporal(from) && isInstant(to)) ||
    (from.kind === 'float' && to.kind === 'double') ||
    (isExact(from) && isExact(to) && holdsAll(from, to));
  return lossless ? expr.operand : undefined;
}

function holdsAll(from: DataType, to: DataType): boolean {
  const shift = scaleOf(to) - scaleOf(from);
  return shift >= 0 && rangeOf(from).every((end) => fitted(to, end * pow10(shift)) !== null);
}

/** Puts a literal on the right, and in the type of the column, which is the form that can skip files. */
export function simplifyComparison(expr: ExprOf<'compare'>): Expr {
  const { operator, left, right } = expr;
  if (left.kind === 'literal' && right.kind !== 'literal') {
    return simplifyComparison(compare(MIRRORED[operator], right, left) as ExprOf<'compare'>);
  }
  if (isNullLiteral(right)) return operator === '<=>' ? isNull(left) : nullOf(Types.boolean);
  const source = widened(left);
  if (!source || right.kind !== 'literal') return expr;

  const narrow = (op: ComparisonOperator, value: Expr): Expr =>
    simplifyComparison(compare(op, source, value) as ExprOf<'compare'>);
  const exact = convertExactly(right.type, source.type, right.value);
  if (exact !== undefined) return narrow(operator, literal(source.type, exact));
  const below = greatestBelow(right, source.type);
  if (below === null || !['<', '<=', '>', '>='].includes(operator)) return expr;
  return narrow(operator.startsWith('<') ? '<=' : '>', literal(source.type, below));
}

function greatestBelow({ type, value }: ExprOf<'literal'>, narrow: DataType): bigint | null {
  if (typeof value !== 'bigint') return null;
  if (narrow.kind === 'date') return dayOf(value);
  return fitted(narrow, floorDivide(value, pow10(scaleOf(type) - scaleOf(narrow))));
}

export function simplifyIn(expr: ExprOf<'in'>): Expr {
  const { operand, list } = expr;
  if (isNullLiteral(operand)) return nullOf(Types.boolean);
  if (list.length === 1) return simplifyComparison(compare('=', operand, list[0]!) as ExprOf<'compare'>);
  const source = widened(operand);
  if (!source) return expr;
  const values = list.map((item) =>
    item.kind === 'literal' ? convertExactly(item.type, source.type, item.value) : undefined,
  );
  if (values.includes(undefined)) return expr;
  return node({ ...expr, operand: source, list: values.map((value) => literal(source.type, value!)) });
}
