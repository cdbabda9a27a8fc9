import { WeirError } from '#lib/errors';
import {
  check,
  checkPredicate,
  describe,
  type Expr,
  type Scope,
  simplify,
  simplifyPredicate,
  typeName,
} from '#lib/expr';
import { parseExpression } from '#lib/sql';
import { bindWithoutReader } from '../../read/parse-filter.js';

/** Text in Spark's SQL, or an expression that has been checked and bound. */
export type Expression = Expr | string;

export function unsimplified(given: Expression, scope: Scope): Expr {
  return typeof given === 'string' ? bindWithoutReader(check(parseExpression(given), scope)) : given;
}

export function valueOf(given: Expression, scope: Scope): Expr {
  return simplify(unsimplified(given, scope));
}

export function conditionOf(given: Expression, scope: Scope): Expr {
  if (typeof given === 'string') {
    return simplifyPredicate(bindWithoutReader(checkPredicate(parseExpression(given), scope)));
  }
  if (given.type.kind === 'boolean') return given;
  throw new WeirError('TYPE_MISMATCH', `A condition must be BOOLEAN, not ${typeName(given.type)}`);
}

export function textOf(given: Expression): string {
  return typeof given === 'string' ? given : describe(given);
}

/** As Spark records a condition among an operation's parameters. */
export function predicateParameter(given: Expression | undefined): string {
  return JSON.stringify(given === undefined ? [] : [textOf(given)]);
}
