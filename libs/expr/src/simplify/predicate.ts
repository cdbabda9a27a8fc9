import type { Expr, ExprOf } from '../expr.js';
import { caseWhen, FALSE, isFalse, isNullLiteral, isTrue, node, TRUE } from '../tree/builders.js';
import { negation, simplifyJunction } from './logic.js';
import { simplify } from './simplify.js';

/** A predicate that is TRUE on the same rows. Where it is not, it may be FALSE in place of NULL, or the reverse. */
export function simplifyPredicate(expr: Expr): Expr {
  return whereTrue(simplify(expr));
}

function whereTrue(expr: Expr): Expr {
  switch (expr.kind) {
    case 'literal':
      return isTrue(expr) ? TRUE : FALSE;
    case 'and':
    case 'or':
      return simplifyJunction(expr.kind, expr.operands.map(whereTrue));
    case 'not':
      return whereFalse(expr.operand);
    case 'compare':
      return expr.operator === '<=>' && isTrue(expr.right) ? whereTrue(expr.left) : expr;
    case 'in': {
      const list = expr.list.filter((item) => !isNullLiteral(item));
      return list.length === 0
        ? FALSE
        : list.length === expr.list.length
          ? expr
          : simplify(node({ ...expr, list }));
    }
    case 'case':
      return whereCaseIsTrue(expr);
    case 'call':
      return expr.name === 'coalesce' && expr.args.length === 2 && isFalse(expr.args[1]!)
        ? whereTrue(expr.args[0]!)
        : expr;
    default:
      return expr;
  }
}

/** A predicate that is TRUE exactly where `expr` is FALSE. */
function whereFalse(expr: Expr): Expr {
  if (expr.kind === 'and' || expr.kind === 'or') {
    return simplifyJunction(expr.kind === 'and' ? 'or' : 'and', expr.operands.map(whereFalse));
  }
  if (expr.kind === 'in' && expr.list.some(isNullLiteral)) return FALSE;
  const negated = negation(expr);
  return negated.kind === 'not' && negated.operand === expr ? negated : whereTrue(negated);
}

/** The usual CASE of a policy, which lets some through and tests the rest, becomes AND and OR, which can skip files. */
function whereCaseIsTrue(expr: ExprOf<'case'>): Expr {
  const branches = expr.branches.map(({ when, result }) => ({ when, result: whereTrue(result) }));
  const otherwise = whereTrue(expr.otherwise);
  const closed = branches.findIndex(({ result }) => !isTrue(result));
  const passes = branches.slice(0, closed < 0 ? undefined : closed).map(({ when }) => whereTrue(when));
  const rest = branches.slice(passes.length);
  if (isFalse(otherwise) && rest.every(({ result }) => isFalse(result)))
    return simplifyJunction('or', passes);
  const last = rest.length === 1 && isFalse(otherwise) ? rest[0] : undefined;
  const tail = last
    ? simplifyJunction('and', [whereTrue(last.when), last.result])
    : caseWhen(rest, otherwise);
  return simplifyJunction('or', [...passes, tail]);
}
