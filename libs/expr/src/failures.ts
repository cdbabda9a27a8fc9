import { WeirError } from '#lib/errors';
import type { Expr } from './expr.js';
import { formatName } from './names.js';
import { simplifyPredicate } from './simplify/predicate.js';
import { and, caseWhen, FALSE, isFalse, isNull, not, or, TRUE } from './tree/builders.js';
import { childrenOf } from './tree/traversal.js';
import { isFloating } from './type-rules.js';

/** Where these give NULL for arguments that are not, the result does not exist or does not fit its type. */
const PARTIAL_FUNCTIONS: ReadonlySet<string> = new Set(
  'negative abs floor ceil round div date_add add_months add_interval make_date'.split(' '),
);

/**
 * TRUE on the rows where a cast, an overflow or a division by zero turns a value into NULL on the way to the result,
 * so that a write can refuse what a read passes over. `expr` must not be simplified yet, which folds such failures away.
 */
export function failureOf(expr: Expr): Expr {
  return simplifyPredicate(fails(expr));
}

/** It quotes no value, as the writer may not know them all. */
export function notComputable(path: readonly string[]): WeirError {
  return new WeirError(
    'INVALID_ARGUMENT',
    `A value for the column ${formatName(path)} overflows, divides by zero or fails a cast`,
    { suggestion: 'Compute in a wider type. To store NULL instead, use TRY_CAST or nullif.' },
  );
}

function fails(expr: Expr): Expr {
  if (expr.kind === 'case') {
    const branches = expr.branches.flatMap(({ when, result }) => [
      { when: fails(when), result: TRUE },
      { when, result: fails(result) },
    ]);
    const otherwise = fails(expr.otherwise);
    const parts = [otherwise, ...branches.map(({ when, result }, i) => (i % 2 === 0 ? when : result))];
    return parts.every(isFalse) ? FALSE : caseWhen(branches, otherwise);
  }
  if (expr.kind === 'and') return failsBefore(expr.operands, not);
  if (expr.kind === 'or') return failsBefore(expr.operands, (operand) => operand);
  if (expr.kind === 'call' && expr.name === 'coalesce')
    return failsBefore(expr.args, (arg) => not(isNull(arg)));
  if (expr.kind === 'transform') return fails(expr.operand);

  const children = childrenOf(expr);
  const own = isPartial(expr) ? [and(isNull(expr), ...children.map((child) => not(isNull(child))))] : [];
  return or(...children.map(fails).filter((failure) => !isFalse(failure)), ...own);
}

/** The operands after the one that settles the result do not count. */
function failsBefore(operands: readonly Expr[], settles: (operand: Expr) => Expr): Expr {
  const failures = operands.map(fails);
  if (failures.every(isFalse)) return FALSE;
  const branches = operands.flatMap((operand, i) => [
    { when: failures[i]!, result: TRUE },
    { when: settles(operand), result: FALSE },
  ]);
  return caseWhen(branches, FALSE);
}

function isPartial(expr: Expr): boolean {
  if (expr.kind === 'cast') return !expr.lenient;
  if (expr.kind === 'arithmetic') return !isFloating(expr.type) || ['/', '%'].includes(expr.operator);
  return expr.kind === 'call' && PARTIAL_FUNCTIONS.has(expr.name);
}
