import { walk, type Expr } from '#lib/expr';
import { refTo } from '../tree/expressions.js';
import type { Relation } from '../tree/relation.js';
import { expressionsOf, nodesOf } from '../tree/traversal.js';

function equalitiesIn(expr: Expr): Expr[][] {
  const found: Expr[][] = [];
  walk(expr, (part) => {
    if (part.kind === 'in') found.push([part.operand, ...part.list]);
    if (part.kind === 'compare' && (part.operator === '=' || part.operator === '<=>'))
      found.push([part.left, part.right]);
  });
  return found;
}

/** The sets of values that the query tests for being equal. Whoever is shown one may learn the others. */
export function equatedIn(relation: Relation): Expr[][] {
  return nodesOf(relation).flatMap((node) => [
    ...expressionsOf(node).flatMap(equalitiesIn),
    ...(node.kind === 'subquery'
      ? node.operands.map((operand, place) => [operand, refTo(node.query.columns[place]!)])
      : []),
  ]);
}
