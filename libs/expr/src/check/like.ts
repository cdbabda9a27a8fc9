import { WeirError } from '#lib/errors';
import type { Expr } from '../expr.js';
import { Arguments } from '../functions/arguments.js';
import { EXPRESSION_LIMITS } from '../limits.js';
import { normalizePattern } from '../operators/like.js';
import { simplify } from '../simplify/simplify.js';
import { node } from '../tree/builders.js';
import { columnsOf } from '../tree/traversal.js';
import { Types } from '../type-rules.js';
import { isText } from './coercion.js';
import { builtIn } from './operators.js';

export function checkLike(given: Expr, written: Expr, escape: string | undefined, ignoreCase: boolean): Expr {
  const [text, pattern] = new Arguments('LIKE', [given, written]).texts() as [Expr, Expr];
  const folded = (expr: Expr): Expr => (ignoreCase ? builtIn('lower', [expr]) : expr);
  if (columnsOf(pattern).length > 0) {
    throw new WeirError('NOT_SUPPORTED', 'The pattern of LIKE cannot depend on a column', {
      suggestion: 'Use startswith, endswith or contains.',
    });
  }
  const constant = simplify(pattern);
  if (!isText(constant)) {
    if (escape !== undefined && escape !== '\\')
      throw new WeirError('NOT_SUPPORTED', 'ESCAPE needs a constant pattern');
    return builtIn('like', [folded(text), folded(pattern)]);
  }
  if (constant.value.length > EXPRESSION_LIMITS.pattern) {
    throw new WeirError(
      'LIMIT_EXCEEDED',
      `A pattern may have at most ${EXPRESSION_LIMITS.pattern} characters`,
    );
  }
  const normal = normalizePattern(constant.value, escape);
  if (normal === undefined) {
    throw new WeirError('INVALID_ARGUMENT', 'The escape character of LIKE must stand before %, _ or itself');
  }
  // One letter at a time, as DuckDB does it: no final sigma, and no letter becomes two.
  const lowered = ignoreCase
    ? normal.replace(/./gsu, (letter) => Array.from(letter.toLowerCase())[0]!)
    : normal;
  return node({ kind: 'like', type: Types.boolean, operand: folded(text), pattern: lowered });
}
