import { column, columnsOf, fieldAt, rewrite, walk, type Expr } from '#lib/expr';
import type { Column, Projected } from './relation.js';

export const refTo = ({ id, type }: Column): Expr => column([id], type);

export const passed = ({ id, type }: Column): Projected => ({
  column: { id, type },
  expr: column([id], type),
});

export const idsIn = (expr: Expr): string[] => columnsOf(expr).map(([id]) => id!);

export const idsOf = (columns: readonly Column[]): Set<string> => new Set(columns.map(({ id }) => id));

/** The id, if the expression is a whole column and nothing more. */
export const idOf = (expr: Expr): string | undefined =>
  expr.kind === 'column' && expr.path.length === 1 ? expr.path[0] : undefined;

/** Undefined where the value has no such field. */
export function fieldOf(value: Expr | undefined, written: string): Expr | undefined {
  const field = value?.type.kind === 'struct' ? fieldAt(value.type.fields, [written]) : undefined;
  if (!value || !field) return undefined;
  const { name, type } = field;
  return value.kind === 'column'
    ? column([...value.path, name], type)
    : { kind: 'field', type, operand: value, name };
}

/** The expression with each column replaced by its value, where it has one. */
export function substituted(expr: Expr, valueOf: (id: string) => Expr | undefined): Expr {
  return rewrite(expr, (node) =>
    node.kind === 'column' ? node.path.slice(1).reduce(fieldOf, valueOf(node.path[0]!)) : undefined,
  );
}

const CHARACTERS_IN_TERM = 32;

/** Its terms, with a long constant counted as many: a measure of its printed length. */
export function weightOf(expr: Expr): number {
  let weight = 0;
  walk(expr, (node) => {
    const value = node.kind === 'literal' ? node.value : node.kind === 'like' ? node.pattern : null;
    const length = typeof value === 'string' || value instanceof Uint8Array ? value.length : 0;
    weight += 1 + Math.floor(length / CHARACTERS_IN_TERM);
  });
  return weight;
}
