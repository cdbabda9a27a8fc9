import type { SecurableKind } from '../securable.js';
import type { GrantedPrivilege, Privilege } from './privilege.js';
import { RULES, type Standing } from './rules.js';
import { visibility } from './visibility.js';

/** A condition in PostgreSQL's SQL, or its value where that is known without asking the database. */
export type Condition = string | boolean;

/** The fields of a Standing, as conditions on the row that a query is looking at. */
export interface StandingConditions {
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

function matches(conditions: object, standing: StandingConditions): Condition {
  const tests = Object.entries(conditions) as [keyof Standing, { $in: GrantedPrivilege[] }][];
  return allOf(
    tests.map(([field, test]) =>
      field === 'granted' || field === 'denied' ? standing[field](test.$in) : standing[field],
    ),
  );
}

/** The CASL rules for one privilege as a condition, so that a listing is filtered before it is paged. */
export function holdsCondition(privilege: Privilege, standing: StandingConditions): Condition {
  // CASL lists the rule that overrides all others first.
  return RULES.rulesFor(privilege, 'Standing').reduceRight<Condition>((otherwise, rule) => {
    const applies = matches(rule.conditions ?? {}, standing);
    return rule.inverted ? allOf([noneOf(applies), otherwise]) : anyOf([applies, otherwise]);
  }, false);
}

export function visibleCondition(
  kind: SecurableKind,
  standingAt: (kind: SecurableKind) => StandingConditions,
): Condition {
  return visibility<Condition>(kind, {
    holds: (privilege, on) => holdsCondition(privilege, standingAt(on)),
    all: allOf,
    any: anyOf,
  });
}
