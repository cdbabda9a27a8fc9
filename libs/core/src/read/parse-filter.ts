import { WeirError } from '#lib/errors';
import { bind, checkPredicate, type Expr, type Field, simplifyPredicate, walk } from '#lib/expr';
import { parseExpression } from '#lib/sql';

const ABOUT_THE_READER = new Set(['current_user', 'current_user_attribute', 'is_member']);

/** A condition in Spark's SQL, such as `day >= DATE '2024-01-01'`, for a query's `where`. */
export function parseFilter(text: string, fields: readonly Field[]): Expr {
  const predicate = checkPredicate(parseExpression(text), { fields });
  walk(predicate, (expr) => {
    if (expr.kind !== 'call' || !ABOUT_THE_READER.has(expr.name)) return;
    throw new WeirError('NOT_SUPPORTED', `${expr.name}() needs a server, which knows who is reading`);
  });
  return simplifyPredicate(
    bind(predicate, { user: '', attributes: new Map(), groups: new Set(), now: new Date() }),
  );
}
