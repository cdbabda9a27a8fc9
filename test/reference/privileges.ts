import { chainOf, containersOf, type Grant, type Securable, type User, type World } from './world.js';

/** The privileges that mean something on an object of each kind, besides MANAGE and BROWSE. */
export const PRIVILEGES_ON = {
  CATALOG: ['USE CATALOG', 'CREATE SCHEMA', 'APPLY TAG'],
  SCHEMA: ['USE SCHEMA', 'CREATE TABLE', 'CREATE VOLUME', 'APPLY TAG'],
  TABLE: ['SELECT', 'MODIFY', 'APPLY TAG'],
  VOLUME: ['READ VOLUME', 'WRITE VOLUME', 'APPLY TAG'],
} as const;

const DATA_PRIVILEGES = ['USE CATALOG', 'USE SCHEMA', 'SELECT', 'MODIFY', 'READ VOLUME', 'WRITE VOLUME'];

export function groupsOf(world: World, user: User): Set<string> {
  const above = (member: string): string[] =>
    world.groups
      .filter(({ members }) => members.includes(member))
      .flatMap(({ name }) => [name, ...above(name)]);
  return new Set(['everyone', ...above(user.name)]);
}

/** Whether the principal is the user, or a group that holds them. */
export function covers(world: World, principal: string, user: User): boolean {
  return principal === user.name || groupsOf(world, user).has(principal);
}

/** The grants and denies that bear on one privilege. */
export function grantsFor(world: World, user: User, privilege: string, securable: Securable): Grant[] {
  const chain = chainOf(world, securable).map(({ name }) => name);
  return world.grants.filter(
    (grant) =>
      chain.includes(grant.on) &&
      (grant.privilege === privilege || (grant.privilege === 'ALL PRIVILEGES' && privilege !== 'MANAGE')) &&
      covers(world, grant.to, user),
  );
}

export function holds(world: World, user: User, privilege: string, securable: Securable): boolean {
  if (privilege === 'MANAGE') {
    const stewards = ['admins', ...containersOf(world, securable).map(({ owner }) => owner)];
    if (stewards.some((steward) => covers(world, steward, user))) return true;
  }
  const effects = grantsFor(world, user, privilege, securable).map(({ effect }) => effect);
  const denied = effects.includes('DENY');
  if (covers(world, securable.owner, user)) return !(denied && DATA_PRIVILEGES.includes(privilege));
  return effects.includes('GRANT') && !denied;
}

export function usesContainers(world: World, user: User, securable: Securable): boolean {
  return containersOf(world, securable).every((container) =>
    holds(world, user, `USE ${container.kind}`, container),
  );
}

export function mayRead(world: World, user: User, table: Securable): boolean {
  return usesContainers(world, user, table) && holds(world, user, 'SELECT', table);
}

export function maySee(world: World, user: User, securable: Securable): boolean {
  const held = (privilege: string) => holds(world, user, privilege, securable);
  if (held('MANAGE') || held('BROWSE')) return true;
  return usesContainers(world, user, securable) && PRIVILEGES_ON[securable.kind].some(held);
}
