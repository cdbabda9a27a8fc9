import type { AuditObject } from '#lib/audit';
import type { PrincipalKind } from '#lib/policy';

/** What any authenticated caller may know of a principal. */
export interface Principal {
  readonly id: string;
  readonly name: string;
  readonly kind: PrincipalKind;
  readonly active: boolean;
  /** Who made it: an admin, a first OIDC sign-in, or SCIM. */
  readonly source: 'LOCAL' | 'OIDC' | 'SCIM';
  readonly createdAt: Date;
}

/** Each added part is undefined unless the caller is an admin or the principal itself. */
export interface PrincipalDetails extends Principal {
  /** By lower-case key. */
  readonly attributes: ReadonlyMap<string, string> | undefined;
  /** Every group that holds it, directly or not. */
  readonly groups: readonly Principal[] | undefined;
  /** Those of `groups` that hold it directly. */
  readonly directGroups: readonly Principal[] | undefined;
  /** A group's direct members. `everyone` lists none. */
  readonly members: readonly Principal[] | undefined;
}

/** With a kind, a principal of another kind is not found. */
export interface PrincipalName {
  readonly name: string;
  readonly kind?: PrincipalKind | undefined;
}

export const PRINCIPAL_COLUMNS = 'id, name, kind, active, source, created_at AS "createdAt"';

export function auditObjectOf({ id, kind, name }: AuditObject): AuditObject {
  return { id, kind, name };
}

/** As in "user ana". */
export function labelOf({ kind, name }: Pick<Principal, 'kind' | 'name'>): string {
  return `${kind.toLowerCase()} ${name}`;
}
