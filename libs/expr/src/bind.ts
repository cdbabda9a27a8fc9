import { WeirError } from '#lib/errors';
import { check } from './check/checker.js';
import { assignTo, isText, mismatch, parseLiteral } from './check/coercion.js';
import { builtIn } from './check/operators.js';
import { at } from './check/positions.js';
import type { DataType, Scalar } from './data-type.js';
import type { Expr } from './expr.js';
import { textOf } from './functions/arguments.js';
import { constantAt } from './functions/sql-function.js';
import { simplify } from './simplify/simplify.js';
import type { Syntax } from './syntax.js';
import { caseWhen, FALSE, isNull, literal, node, nullOf } from './tree/builders.js';
import { mapAllChildren, walk } from './tree/traversal.js';
import { typeName, Types } from './type-rules.js';
import { dayOf } from './values/calendar.js';

export interface Bindings {
  readonly user: string;
  /** Keys are in lower case. */
  readonly attributes: ReadonlyMap<string, string>;
  /** Names are in lower case. */
  readonly groups: ReadonlySet<string>;
  /** Read only for an expression that uses the clock. */
  readonly now: Date;
}

/** Replaces every function of the principal and the clock by its value. */
export function bind(expr: Expr, bindings: Bindings): Expr {
  const bound = mapAllChildren(expr, (child) => bind(child, bindings));
  if (bound.kind !== 'call') return bound;
  const now = (): bigint => BigInt(bindings.now.getTime()) * 1000n;
  switch (bound.name) {
    case 'current_user':
      return textOf(bindings.user);
    case 'current_user_attribute':
      return literal(
        Types.string,
        bindings.attributes.get(constantAt<string>(bound, 0).toLowerCase()) ?? null,
      );
    case 'is_member':
      return membership(simplify(bound.args[0]!), bindings.groups);
    case 'current_date':
      return literal(Types.date, dayOf(now()));
    case 'current_timestamp':
      return literal(Types.timestamp, now());
    default:
      return bound;
  }
}

/** NULL for a NULL name, so that NOT is_member(…) does not show a row that names no group. */
function membership(name: Expr, groups: ReadonlySet<string>): Expr {
  if (isText(name)) return literal(Types.boolean, groups.has(name.value.toLowerCase()));
  if (groups.size === 0) return caseWhen([{ when: isNull(name), result: nullOf(Types.boolean) }], FALSE);
  const list = [...groups].toSorted().map(textOf);
  return node({ kind: 'in', type: Types.boolean, operand: builtIn('lower', [name]), list });
}

const OF_THE_PRINCIPAL = ['current_user', 'current_user_attribute', 'is_member'];

/** The value, never NULL, of an expression that reads no column and nothing about the principal. */
export function constantOf(syntax: Syntax, type: DataType, now: Date): Scalar {
  return at(syntax, () => {
    const checked = check(syntax, { fields: [] });
    walk(checked, (part) => {
      if (part.kind === 'call' && OF_THE_PRINCIPAL.includes(part.name)) {
        throw new WeirError('INVALID_ARGUMENT', `A constant is needed here, and ${part.name}() is not one`);
      }
    });
    const folded = simplify(bind(checked, { user: '', attributes: new Map(), groups: new Set(), now }));
    if (folded.kind !== 'literal' || folded.value === null) {
      throw new WeirError('INVALID_ARGUMENT', `A constant ${typeName(type)} that is not NULL is needed here`);
    }
    const assigned = isText(folded) ? parseLiteral(type, folded.value) : assignTo(folded, type);
    if (assigned?.kind !== 'literal')
      throw mismatch(`A ${typeName(type)} is needed here, not ${typeName(folded.type)}`);
    return assigned.value;
  });
}
