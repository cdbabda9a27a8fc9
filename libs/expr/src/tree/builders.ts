import type { DataType, Scalar } from '../data-type.js';
import type { Expr } from '../expr.js';
import type { ComparisonOperator } from '../syntax.js';
import { sameType, Types } from '../type-rules.js';

export const node = (expr: Expr): Expr => Object.freeze(expr);

export function literal(type: DataType, value: Scalar): Expr {
  // A lone surrogate has no UTF-8 form, and would otherwise compare differently here and in an engine.
  const wellFormed = typeof value === 'string' ? value.replace(/\p{Surrogate}/gu, '\uFFFD') : value;
  return node({ kind: 'literal', type, value: wellFormed });
}

export const TRUE = literal(Types.boolean, true);
export const FALSE = literal(Types.boolean, false);

export const nullOf = (type: DataType): Expr => literal(type, null);
export const isTrue = (expr: Expr): boolean => expr.kind === 'literal' && expr.value === true;
export const isFalse = (expr: Expr): boolean => expr.kind === 'literal' && expr.value === false;
export const isNullLiteral = (expr: Expr): boolean => expr.kind === 'literal' && expr.value === null;

export function column(path: readonly string[], type: DataType): Expr {
  return node({ kind: 'column', type, path });
}

export function junction(kind: 'and' | 'or', operands: readonly Expr[]): Expr {
  if (operands.length > 1) return node({ kind, type: Types.boolean, operands });
  return operands[0] ?? (kind === 'and' ? TRUE : FALSE);
}

export const and = (...operands: Expr[]): Expr => junction('and', operands);
export const or = (...operands: Expr[]): Expr => junction('or', operands);
export const not = (operand: Expr): Expr => node({ kind: 'not', type: Types.boolean, operand });
export const isNull = (operand: Expr): Expr => node({ kind: 'isNull', type: Types.boolean, operand });

/** Both sides must have the same type already. */
export function compare(operator: ComparisonOperator, left: Expr, right: Expr): Expr {
  return node({ kind: 'compare', type: Types.boolean, operator, left, right });
}

export function cast(operand: Expr, type: DataType): Expr {
  if (sameType(operand.type, type)) return operand;
  if (operand.type.kind === 'void' || isNullLiteral(operand)) return nullOf(type);
  return node({ kind: 'cast', type, operand });
}

export function inSet(operands: readonly Expr[], rows: readonly (readonly Scalar[])[]): Expr {
  return node({ kind: 'inSet', type: Types.boolean, operands, rows });
}

/** Every result must have the type of `otherwise`. */
export function caseWhen(
  branches: readonly { readonly when: Expr; readonly result: Expr }[],
  otherwise: Expr,
): Expr {
  return branches.length === 0
    ? otherwise
    : node({ kind: 'case', type: otherwise.type, branches, otherwise });
}

/** A call whose arguments already have the types that the function takes. */
export function typedCall(name: string, type: DataType, args: readonly Expr[]): Expr {
  return node({ kind: 'call', type, name, args });
}
