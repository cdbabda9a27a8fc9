import { actsAs, type Grant, type Securable, type Subject } from '#lib/policy';
import { epochMs, type SnapshotPart } from '#lib/store';

export type GrantEntry = readonly [
  principalId: string,
  privilege: Grant['privilege'],
  effect: Grant['effect'],
  expiresAt: number | null,
];

/** The grants and denies on one securable. */
export interface GrantsRecord {
  readonly id: string;
  readonly grants: readonly GrantEntry[];
}

export function grantsQuery(condition: string): string {
  return `
    SELECT securable_id AS id, json_agg(json_build_array(principal_id, privilege, effect, ${epochMs('expires_at')})
      ORDER BY principal_id, privilege, effect) AS grants
    FROM grants WHERE ${condition} GROUP BY securable_id`;
}

export const GRANT_RECORDS: SnapshotPart<GrantsRecord> = {
  name: 'grants',
  query: grantsQuery('true'),
  indexes: {
    expiring: { keyOf: ({ grants }) => (grants.some(([, , , end]) => end !== null) ? 'true' : null) },
  },
};

/** Those that have not expired, of the principals that `isWanted` picks. */
export function grantsIn({ id, grants }: GrantsRecord, isWanted: (principalId: string) => boolean): Grant[] {
  return grants
    .filter((entry) => isWanted(entry[0]) && (entry[3] === null || entry[3] > Date.now()))
    .map(([principalId, privilege, effect]) => ({ securableId: id, principalId, privilege, effect }));
}

/** The grants and denies that reach one subject. */
interface SubjectGrants {
  readonly own: (securableId: string) => readonly Grant[];
  readonly inherited: (securable: Securable) => readonly Grant[];
  readonly all: (securable: Securable) => readonly Grant[];
}

const NO_GRANTS: readonly Grant[] = [];

/** Each container's grants are collected once. */
export function grantsReaching(
  subject: Subject,
  records: { get(id: string): GrantsRecord | undefined },
): SubjectGrants {
  const reaches = (principalId: string): boolean => actsAs(subject, principalId);
  const onContainers = new Map<string, readonly Grant[]>();
  const own: SubjectGrants['own'] = (id) => {
    const record = records.get(id);
    return record?.grants.some((entry) => reaches(entry[0])) ? grantsIn(record, reaches) : NO_GRANTS;
  };
  const inherited: SubjectGrants['inherited'] = ({ parent }) => {
    if (!parent) return NO_GRANTS;
    const grants = onContainers.get(parent.id) ?? all(parent);
    onContainers.set(parent.id, grants);
    return grants;
  };
  const all: SubjectGrants['all'] = (securable) => inherited(securable).concat(own(securable.id));
  return { own, inherited, all };
}
