import type { SecurableKind } from '../securable.js';
import type { GrantedPrivilege, Privilege } from './privilege.js';
import { RULES, type AccessFacts } from './rules.js';
import { visibility } from './visibility.js';

/** A condition in PostgreSQL's SQL, or its value where that is known without asking the database. */
export type Condition = string | boolean;

/** The fields of AccessFacts, as conditions on the row that a query is looking at. */
export interface AccessConditions {
  readonly admin: Condition;
  readonly owner: Condition;
  readonly ownsContainer: Condition;
  granted(names: readonly GrantedPrivilege[]): Condition;
  denied(names: readonly GrantedPrivilege[]): Condition;
}

function join(parts: readonly Condition[], operator: 'AND' | 'OR'): Condition {
  const decisive = operator === 'OR';
  if (parts.includes(decisive)) return decisive;
  const open = [...new Set(parts.filter((part) => typeof part === 'string'))];
  return open.length > 1 ? `(${open.join(` ${operator} `)})` : (open[0] ?? !decisive);
}

export const allOf = (parts: readonly Condition[]): Condition => join(parts, 'AND');
export const anyOf = (parts: readonly Condition[]): Condition => join(parts, 'OR');
const noneOf = (part: Condition): Condition => (typeof part === 'boolean' ? !part : `NOT (${part})`);

function matches(conditions: object, facts: AccessConditions): Condition {
  const tests = Object.entries(conditions) as [keyof AccessFacts, { $in: GrantedPrivilege[] }][];
  return allOf(
    tests.map(([field, test]) =>
      field === 'granted' || field === 'denied' ? facts[field](test.$in) : facts[field],
    ),
  );
}

/** The CASL rules for one privilege as a condition, so that a listing is filtered before it is paged. */
export function holdsCondition(privilege: Privilege, facts: AccessConditions): Condition {
  // CASL lists the rule that overrides all others first.
  return RULES.rulesFor(privilege, 'AccessFacts').reduceRight<Condition>((otherwise, rule) => {
    const applies = matches(rule.conditions ?? {}, facts);
    return rule.inverted ? allOf([noneOf(applies), otherwise]) : anyOf([applies, otherwise]);
  }, false);
}

export function visibleCondition(
  kind: SecurableKind,
  standingAt: (kind: SecurableKind) => AccessConditions,
): Condition {
  return visibility<Condition>(kind, {
    holds: (privilege, on) => holdsCondition(privilege, standingAt(on)),
    all: allOf,
    any: anyOf,
  });
}
