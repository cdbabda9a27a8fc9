import { WeirError } from '#lib/errors';
import { bind, checkPredicate, type Expr, type Field, simplifyPredicate, walk } from '#lib/expr';
import { parseExpression } from '#lib/sql';

const ABOUT_THE_READER = new Set(['current_user', 'current_user_attribute', 'is_member']);

/** A condition in Spark's SQL, such as `day >= DATE '2024-01-01'`, for a query's `where`. */
export function parseFilter(text: string, fields: readonly Field[]): Expr {
  return simplifyPredicate(bindWithoutReader(checkPredicate(parseExpression(text), { fields })));
}

/** Fixes the time, and refuses the functions that ask who is reading. */
export function bindWithoutReader(unbound: Expr): Expr {
  walk(unbound, (expr) => {
    if (expr.kind !== 'call' || !ABOUT_THE_READER.has(expr.name)) return;
    throw new WeirError('NOT_SUPPORTED', `${expr.name}() needs a server, which knows who is reading`);
  });
  return bind(unbound, { user: '', attributes: new Map(), groups: new Set(), now: new Date() });
}
