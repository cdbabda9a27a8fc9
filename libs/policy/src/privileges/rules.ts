import { AbilityBuilder, createMongoAbility, type MongoAbility } from '@casl/ability';
import { LRUCache } from 'lru-cache';
import { namesCovering, PRIVILEGES, traitsOf, type GrantedPrivilege, type Privilege } from './privilege.js';

/** What decides a principal's privileges on one securable, counting its groups and the securable's containers. */
export interface AccessFacts {
  readonly admin: boolean;
  readonly owner: boolean;
  readonly ownsContainer: boolean;
  readonly granted: readonly GrantedPrivilege[];
  readonly denied: readonly GrantedPrivilege[];
}

export type Rules = MongoAbility<[Privilege, AccessFacts | 'AccessFacts']>;

function defineRules(): Rules {
  const { can, cannot, build } = new AbilityBuilder<Rules>(createMongoAbility);
  // In CASL a later rule overrides an earlier one.
  for (const privilege of PRIVILEGES) {
    const covering = { $in: namesCovering(privilege) };
    const { data } = traitsOf(privilege);
    can(privilege, 'AccessFacts', { granted: covering });
    if (data) can(privilege, 'AccessFacts', { owner: true });
    cannot(privilege, 'AccessFacts', { denied: covering });
    // The admins own the metastore, but the hash key goes only to engines that were named.
    if (!data && privilege !== 'PLAN SCANS') can(privilege, 'AccessFacts', { owner: true });
  }
  can('MANAGE', 'AccessFacts', { ownsContainer: true });
  can(['MANAGE', 'READ AUDIT'], 'AccessFacts', { admin: true });
  return build({ detectSubjectType: () => 'AccessFacts' });
}

/** The one statement of who holds a privilege. Checks evaluate it and listings translate it to SQL. */
export const RULES = defineRules();

/** EXTERNAL USE SCHEMA has no bit, since no rule reads it. */
const BITS = new Map<GrantedPrivilege, number>(
  [...PRIVILEGES, 'ALL PRIVILEGES' as const].map((privilege, index) => [privilege, 2 ** index]),
);
const bitsOf = (names: readonly GrantedPrivilege[]): number =>
  names.reduce((bits, name, index) => (names.indexOf(name) < index ? bits : bits + (BITS.get(name) ?? 0)), 0);
const held = new LRUCache<string, ReadonlySet<Privilege>>({ max: 10_000 });

/** Few sets of facts differ, so the rules are evaluated once for each. */
export function privilegesHeldBy(facts: AccessFacts): ReadonlySet<Privilege> {
  const { admin, owner, ownsContainer, granted, denied } = facts;
  const key = `${+admin + 2 * +owner + 4 * +ownsContainer} ${bitsOf(granted)} ${bitsOf(denied)}`;
  let privileges = held.get(key);
  if (!privileges) {
    privileges = new Set(PRIVILEGES.filter((privilege) => RULES.can(privilege, facts)));
    held.set(key, privileges);
  }
  return privileges;
}
