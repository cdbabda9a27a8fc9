import { column, digest, rewrite, termsOf, type Expr } from '#lib/expr';
import { refTo } from '../tree/expressions.js';
import type { Column } from '../tree/relation.js';

/** Gives a function that puts each column in place of the expression that it was computed from. */
export function replacing(
  computed: readonly { readonly expr: Expr; readonly column: Column }[],
): (expr: Expr) => Expr {
  const keyOf = (expr: Expr): string => (expr.kind === 'column' ? JSON.stringify(expr.path) : digest(expr));
  const columns = new Map(computed.map((each) => [keyOf(each.expr), each.column]));
  // Digests are costly, so only a node of the right size gets one.
  const sizes = new Set(computed.map(({ expr }) => termsOf(expr)));
  return (expr) =>
    rewrite(expr, (node) => {
      if (node.kind === 'literal' || !sizes.has(termsOf(node))) return undefined;
      if (node.kind !== 'column') {
        const found = columns.get(keyOf(node));
        return found && refTo(found);
      }
      for (let length = node.path.length; length > 0; length--) {
        const found = columns.get(JSON.stringify(node.path.slice(0, length)));
        if (found) return column([found.id, ...node.path.slice(length)], node.type);
      }
      return undefined;
    });
}
