import { AbilityBuilder, createMongoAbility, type MongoAbility } from '@casl/ability';
import { LRUCache } from 'lru-cache';
import { namesCovering, PRIVILEGES, traitsOf, type GrantedPrivilege, type Privilege } from './privilege.js';

/** How one principal stands to one securable, counting its groups and the securable's containers. */
export interface Standing {
  readonly admin: boolean;
  readonly owner: boolean;
  readonly ownsContainer: boolean;
  readonly granted: readonly GrantedPrivilege[];
  readonly denied: readonly GrantedPrivilege[];
}

export type Rules = MongoAbility<[Privilege, Standing | 'Standing']>;

function defineRules(): Rules {
  const { can, cannot, build } = new AbilityBuilder<Rules>(createMongoAbility);
  // In CASL a later rule overrides an earlier one.
  for (const privilege of PRIVILEGES) {
    const covering = { $in: namesCovering(privilege) };
    const { data } = traitsOf(privilege);
    can(privilege, 'Standing', { granted: covering });
    if (data) can(privilege, 'Standing', { owner: true });
    cannot(privilege, 'Standing', { denied: covering });
    // The admins own the metastore, but the hash key goes only to engines that were named.
    if (!data && privilege !== 'PLAN SCANS') can(privilege, 'Standing', { owner: true });
  }
  can('MANAGE', 'Standing', { ownsContainer: true });
  can(['MANAGE', 'READ AUDIT'], 'Standing', { admin: true });
  return build({ detectSubjectType: () => 'Standing' });
}

/** The one statement of who holds a privilege. Checks evaluate it and listings translate it to SQL. */
export const RULES = defineRules();

const listOf = (names: readonly string[]): string => [...new Set(names)].sort().join();
const held = new LRUCache<string, ReadonlySet<Privilege>>({ max: 10_000 });

/** Few standings differ, so the rules are evaluated once for each. */
export function privilegesHeldBy(standing: Standing): ReadonlySet<Privilege> {
  const { admin, owner, ownsContainer, granted, denied } = standing;
  const key = `${admin} ${owner} ${ownsContainer} +${listOf(granted)} -${listOf(denied)}`;
  let privileges = held.get(key);
  if (!privileges) {
    privileges = new Set(PRIVILEGES.filter((privilege) => RULES.can(privilege, standing)));
    held.set(key, privileges);
  }
  return privileges;
}
