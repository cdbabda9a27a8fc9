import { anyOf, type AccessFacts, type AccessConditions } from '#lib/policy';

/** Queries that use these conditions pass the subject's principal ids as their first parameter. */
export const PRINCIPALS = '$1::uuid[]';

function knownFacts({ granted, denied, ...flags }: AccessFacts): AccessConditions {
  return {
    ...flags,
    granted: (names) => names.some((name) => granted.includes(name)),
    denied: (names) => names.some((name) => denied.includes(name)),
  };
}

/** The access facts of a securable that has no grants or owner of its own, only what its container passes down. */
export function inheritedFacts(admin: boolean, container?: AccessConditions): AccessConditions {
  if (!container) return knownFacts({ admin, owner: false, ownsContainer: false, granted: [], denied: [] });
  return { ...container, owner: false, ownsContainer: anyOf([container.owner, container.ownsContainer]) };
}

/** The access facts of the securable called `alias`. The query must hold `grantsJoin(alias)`. */
export function rowFacts(alias: string, inherited: AccessConditions): AccessConditions {
  const among = (list: string, names: readonly string[]): string =>
    `${alias}_grants.${list} && '{${names.join()}}'`;
  return {
    ...inherited,
    owner: `${alias}.owner_id = ANY(${PRINCIPALS})`,
    granted: (names) => anyOf([inherited.granted(names), among('granted', names)]),
    denied: (names) => anyOf([inherited.denied(names), among('denied', names)]),
  };
}

function grantsOn(alias: string): string {
  return `FROM grants WHERE securable_id = ${alias}.id AND principal_id = ANY(${PRINCIPALS})`;
}

export function grantsJoin(alias: string): string {
  const list = (effect: string): string =>
    `coalesce(array_agg(privilege) FILTER (WHERE effect = '${effect}'), '{}')`;
  return `LEFT JOIN LATERAL (SELECT ${list('ALLOW')} AS granted, ${list('DENY')} AS denied ${grantsOn(alias)}) ${alias}_grants ON true`;
}
