import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { Gatekeeper } from '#lib/identity';
import { Directory } from '#lib/identity/internal';
import type { Target } from '#lib/sql';
import { targetOf } from '../namespace/target.js';
import { Authorizer, type StoredAccess } from './authorizer.js';
import { Grants, type GrantChange } from './grants.js';
import { MissingPrivileges, usesFor, type MissingPrivilege } from './missing-privileges.js';

/** Tells what a grant still needs, and grants that along with it. */
@Injectable()
export class Prerequisites {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly directory: Directory,
    private readonly authorizer: Authorizer,
    private readonly grants: Grants,
    private readonly missing: MissingPrivileges,
  ) {}

  /** The USE privileges that the grantees lack now. Only a steward may ask. */
  missingFor(caller: Caller, { on, principals, privileges }: GrantChange): Promise<MissingPrivilege[]> {
    return this.gatekeeper.read(caller, 'SHOW GRANTS', (subject) =>
      this.authorizer
        .manage(subject, on, { orView: true })
        .then((access) => this.missingUses(access, principals, privileges)),
    );
  }

  /** A GRANT, and with it each missing USE that the caller may grant. Resolves to warnings. */
  grantWithUse(caller: Caller, change: GrantChange): Promise<string[]> {
    return this.gatekeeper.change(caller, 'GRANT', async (subject) => {
      const warnings = await this.grants.change(caller, change);
      const access = await this.authorizer.see(subject, change.on, { orView: true });
      const missing = await this.missingUses(access, change.principals, change.privileges);
      return [...warnings, ...(await this.supply(caller, access, missing))];
    });
  }

  /** Grants those of `missing` that the caller may. They lie on the path of `access`. */
  async supply(
    caller: Caller,
    access: StoredAccess,
    missing: readonly MissingPrivilege[],
    mark?: Pick<GrantChange, 'origin' | 'until'>,
  ): Promise<string[]> {
    const targetAt = ({ kind }: MissingPrivilege['on']): Target => targetOf(access.at(kind).securable);
    const changes = missing
      .filter(({ mayGrant }) => mayGrant)
      .map(({ on, privilege, principal }) => ({
        change: 'GRANT' as const,
        on: targetAt(on),
        privileges: [privilege],
        principals: [principal],
      }));
    return changes.length > 0 ? this.grants.changeEach(caller, changes, mark) : [];
  }

  private async missingUses(
    access: StoredAccess,
    names: readonly string[],
    privileges: readonly string[],
  ): Promise<MissingPrivilege[]> {
    const needed = usesFor(access.securable, privileges);
    const ids = new Set<string>();
    for (const name of names) ids.add((await this.directory.require(name)).id);
    const missing: MissingPrivilege[] = [];
    for (const id of ids) missing.push(...(await this.missing.among(access, id, needed)));
    return missing;
  }
}
