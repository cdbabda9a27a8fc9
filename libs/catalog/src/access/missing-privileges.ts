import { Injectable } from '@nestjs/common';
import { Directory } from '#lib/identity/internal';
import {
  EXTERNAL_USE_SCHEMA,
  parsePrivilege,
  type GrantedPrivilege,
  type Privilege,
  type Securable,
} from '#lib/policy';
import { Authorizer, type StoredAccess } from './authorizer.js';

const NEED_NO_USE: readonly GrantedPrivilege[] = [
  'BROWSE',
  'MANAGE',
  'READ AUDIT',
  'USE CATALOG',
  EXTERNAL_USE_SCHEMA,
];
const NEED_NO_SCHEMA: readonly GrantedPrivilege[] = ['USE SCHEMA', 'CREATE SCHEMA'];

/** A privilege without which a grant is of no use to a principal. */
export interface MissingPrivilege {
  readonly principal: string;
  readonly privilege: Privilege;
  readonly on: Pick<Securable, 'kind' | 'fullName'>;
  /** Null where the viewer may not see `on`. */
  readonly owner: string | null;
  readonly denied: boolean;
  /** The viewer manages `on`, and no deny would beat the grant. */
  readonly mayGrant: boolean;
}

export interface Prerequisite {
  readonly privilege: Privilege;
  readonly on: StoredAccess['securable'];
}

/** The USE privileges without which those on the securable reach nothing. */
export function usesFor(on: Prerequisite['on'], privileges: readonly string[]): Prerequisite[] {
  const needing = privileges
    .map((text) => parsePrivilege(text, on.kind))
    .filter((privilege) => !NEED_NO_USE.includes(privilege));
  if (needing.length === 0) return [];
  const path = [on.parent?.parent, on.parent, on];
  const [catalog, schema] = ['CATALOG', 'SCHEMA'].map((kind) => path.find((each) => each?.kind === kind));
  if (!catalog) return [];
  const useCatalog = { on: catalog, privilege: 'USE CATALOG' } as const;
  if (needing.every((privilege) => NEED_NO_SCHEMA.includes(privilege))) return [useCatalog];
  return [useCatalog, { on: schema ?? catalog, privilege: 'USE SCHEMA' }];
}

@Injectable()
export class MissingPrivileges {
  constructor(
    private readonly directory: Directory,
    private readonly authorizer: Authorizer,
  ) {}

  /** Those of `needed` that no grant or ownership gives the principal. It checks no access. */
  async among(
    viewer: StoredAccess,
    principalId: string,
    needed: readonly Prerequisite[],
  ): Promise<MissingPrivilege[]> {
    if (needed.length === 0) return [];
    // A disabled principal holds nothing, which no grant would mend.
    const subject = { ...(await this.directory.subject(principalId)), active: true };
    const access = await this.authorizer.accessTo(subject, viewer.securable);
    return needed
      .filter(({ on, privilege }) => !access.at(on.kind).holds(privilege))
      .map(({ on: { kind, fullName, ownerName }, privilege }) => {
        const denied = access
          .at(kind)
          .grantsCovering(privilege)
          .some(({ effect }) => effect === 'DENY');
        const { visible, manages } = viewer.at(kind);
        return {
          principal: subject.name,
          privilege,
          on: { kind, fullName },
          owner: visible ? ownerName : null,
          denied,
          mayGrant: manages && !denied,
        };
      });
  }
}
