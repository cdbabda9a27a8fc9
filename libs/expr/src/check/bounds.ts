import { WeirError } from '#lib/errors';
import type { Expr } from '../expr.js';
import { functionOf } from '../functions/catalogue.js';
import { EXPRESSION_LIMITS } from '../limits.js';
import type { Syntax } from '../syntax.js';
import { walkSyntax } from '../tree/syntax-traversal.js';
import { allChildrenOf } from '../tree/traversal.js';

export function tooDeep(position?: Syntax['position']): WeirError {
  return new WeirError(
    'LIMIT_EXCEEDED',
    `An expression may be nested at most ${EXPRESSION_LIMITS.depth} levels deep`,
    {
      position,
      suggestion: 'Each arithmetic operator of a chain counts as a level.',
    },
  );
}

export function assertShallow(syntax: Syntax): void {
  walkSyntax(syntax, ({ position }, depth) => {
    if (depth > EXPRESSION_LIMITS.depth) throw tooDeep(position);
  });
}

interface Size {
  readonly terms: number;
  readonly depth: number;
  readonly calls: number;
  readonly growth: number;
}

function isCall(expr: Expr): boolean {
  if (expr.kind === 'arithmetic')
    return (
      expr.operator !== '+' &&
      expr.operator !== '-' &&
      (expr.operator !== '*' || expr.type.kind === 'decimal')
    );
  return expr.kind === 'call' || expr.kind === 'cast';
}

/** Measuring this many again costs less than remembering them. */
const FEW_TERMS = 8;
const sizes = new WeakMap<Expr, Size>();

/** Shared operands are measured once and counted at every use, as printing would repeat them. */
function sizeOf(expr: Expr): Size {
  if (expr.kind === 'literal')
    return {
      terms: 1,
      depth: 1,
      calls: 0,
      growth: typeof expr.value === 'string' ? expr.value.length / 1000 : 0,
    };
  if (expr.kind === 'column')
    return { terms: 1, depth: 1, calls: 0, growth: expr.type.kind === 'boolean' ? 0 : 1 };
  let size = sizes.get(expr);
  if (!size) {
    const children = allChildrenOf(expr).map(sizeOf);
    const growths = children.map((child) => child.growth);
    const own = expr.kind === 'call' ? functionOf(expr).growth?.(growths, expr) : undefined;
    size = {
      terms: children.reduce((total, child) => total + child.terms, 1),
      depth: children.reduce((most, child) => Math.max(most, child.depth), 0) + 1,
      calls: children.reduce((most, child) => Math.max(most, child.calls), 0) + (isCall(expr) ? 1 : 0),
      growth:
        expr.type.kind === 'boolean'
          ? 0
          : (own ?? growths.reduce((most, growth) => Math.max(most, growth), 1)),
    };
    if (size.terms > FEW_TERMS) sizes.set(expr, size);
  }
  return size;
}

/** How many nodes printing the expression would visit. */
export const termsOf = (expr: Expr): number => sizeOf(expr).terms;

/** For an expression that was put together from checked ones. */
export function isBounded(expr: Expr): boolean {
  const { terms, calls, depth } = sizeOf(expr);
  return (
    terms <= EXPRESSION_LIMITS.terms &&
    calls <= EXPRESSION_LIMITS.callDepth &&
    depth <= 2 * EXPRESSION_LIMITS.depth
  );
}

export function assertBounded(expr: Expr): void {
  const { terms, calls, growth } = sizeOf(expr);
  if (calls > EXPRESSION_LIMITS.callDepth) {
    throw new WeirError(
      'LIMIT_EXCEEDED',
      `Functions, casts and divisions may be nested at most ${EXPRESSION_LIMITS.callDepth} levels deep`,
    );
  }
  if (terms > EXPRESSION_LIMITS.terms) {
    throw new WeirError('LIMIT_EXCEEDED', `An expression may have at most ${EXPRESSION_LIMITS.terms} terms`, {
      suggestion: 'BETWEEN, nullif and CASE with an operand repeat that operand.',
    });
  }
  if (growth > EXPRESSION_LIMITS.textGrowth && expr.kind === 'call') {
    throw new WeirError(
      'LIMIT_EXCEEDED',
      `An expression may make a text at most ${EXPRESSION_LIMITS.textGrowth} times longer`,
    );
  }
}
