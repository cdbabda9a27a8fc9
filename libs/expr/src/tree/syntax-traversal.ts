import { unreachable } from '#lib/errors';
import type { SubquerySyntax, Syntax } from '../syntax.js';

function syntaxChildren(syntax: Syntax): readonly Syntax[] {
  return partsOf(syntax).filter((part) => part !== undefined);
}

function partsOf(syntax: Syntax): readonly (Syntax | undefined)[] {
  switch (syntax.kind) {
    case 'literal':
    case 'interval':
    case 'name':
      return [];
    case 'and':
    case 'or':
      return syntax.operands;
    case 'not':
    case 'negate':
    case 'isNull':
    case 'cast':
      return [syntax.operand];
    case 'compare':
    case 'arithmetic':
      return [syntax.left, syntax.right];
    case 'between':
      return [syntax.operand, syntax.low, syntax.high];
    case 'in':
      return [syntax.operand, ...syntax.list];
    case 'like':
      return [syntax.operand, syntax.pattern];
    case 'case':
      return [
        syntax.operand,
        ...syntax.branches.flatMap(({ when, result }) => [when, result]),
        syntax.otherwise,
      ];
    case 'call':
      return syntax.args;
    case 'inSubquery':
      return [syntax.operand, syntax.subquery.select, syntax.subquery.where];
    case 'exists':
      return [syntax.subquery.select, syntax.subquery.where];
    default:
      return unreachable(syntax);
  }
}

/** Visits every node, parents first, including those of subqueries. The root has depth 1. */
export function walkSyntax(syntax: Syntax, visit: (syntax: Syntax, depth: number) => void): void {
  const pending: [Syntax, number][] = [[syntax, 1]];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [current, depth] = next;
    visit(current, depth);
    for (const child of syntaxChildren(current).toReversed()) pending.push([child, depth + 1]);
  }
}

export function subqueriesOf(syntax: Syntax): SubquerySyntax[] {
  const found: SubquerySyntax[] = [];
  walkSyntax(syntax, (current) => {
    if (current.kind === 'inSubquery' || current.kind === 'exists') found.push(current.subquery);
  });
  return found;
}
