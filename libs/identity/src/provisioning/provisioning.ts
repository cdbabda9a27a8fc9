import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { WeirError } from '#lib/errors';
import { Database } from '#lib/store/internal';
import { Gatekeeper } from '../authentication/gatekeeper.js';
import { claimsMeaning, signedInUserFor } from '../oidc/matching.js';
import { OidcAccountEntity } from '../oidc/oidc-account.entity.js';
import { isAnotherId } from '../oidc/providers.js';
import { requireAdmin } from '../principals/admin-only.js';
import { Directory } from '../principals/directory.js';
import { Memberships } from '../principals/memberships.js';
import { isUuid } from '../principals/names.js';
import { PrincipalEditor } from '../principals/principal-editor.js';
import { PrincipalEntity } from '../principals/principal.entity.js';
import { auditObjectOf, type Principal } from '../principals/principal.js';
import { findProvisioned } from './find-provisioned.js';
import type { Provision, Provisioned, ProvisionedKind, ProvisionedQuery } from './provisioned.js';

/**
 * Lets an identity provider, with an admin's token, manage users and groups. Local principals are out of
 * its reach: a user that it could adopt would be open to whoever holds that name at the provider.
 */
@Injectable()
export class Provisioning {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly directory: Directory,
    private readonly editor: PrincipalEditor,
    private readonly memberships: Memberships,
    private readonly audit: AuditTrail,
  ) {}

  list(
    caller: Caller,
    kind: ProvisionedKind,
    query: ProvisionedQuery,
  ): Promise<{ total: number; items: Provisioned[] }> {
    return this.asAdmin('read', caller, 'SHOW PRINCIPALS', () => findProvisioned(this.database, kind, query));
  }

  get(caller: Caller, kind: ProvisionedKind, id: string): Promise<Provisioned> {
    return this.asAdmin('read', caller, `DESCRIBE ${kind}`, () => this.require(kind, id));
  }

  create(caller: Caller, kind: ProvisionedKind, wanted: Provision): Promise<Provisioned> {
    return this.asAdmin('change', caller, `CREATE ${kind}`, async () => {
      const id =
        (kind === 'USER' ? await signedInUserFor(this.database, wanted) : undefined) ??
        (
          await this.editor.create(
            caller,
            { kind, name: wanted.name, source: 'SCIM' },
            wanted.attributes?.set,
          )
        ).id;
      const created = await this.require(kind, id);
      await this.apply(caller, created, wanted);
      if (kind === 'GROUP') await this.addClaimedMembers(caller, created, wanted);
      return this.require(kind, id);
    });
  }

  /** `edit` runs inside the change, so two updates at once cannot undo each other. */
  update(
    caller: Caller,
    kind: ProvisionedKind,
    id: string,
    edit: (current: Provisioned) => Provision,
  ): Promise<Provisioned> {
    return this.asAdmin('change', caller, `ALTER ${kind}`, async () => {
      const current = await this.require(kind, id);
      await this.apply(caller, current, edit(current));
      return this.require(kind, id);
    });
  }

  remove(caller: Caller, kind: ProvisionedKind, id: string): Promise<void> {
    return this.asAdmin('change', caller, `DROP ${kind}`, async () =>
      this.editor.drop(caller, await this.require(kind, id)),
    );
  }

  private async apply(caller: Caller, current: Provisioned, wanted: Provision): Promise<void> {
    const { name, active, attributes, memberIds } = wanted;
    if (wanted.externalId !== current.externalId) await this.refuseAnotherPerson(current, wanted);
    const principal = { ...current, ...(await this.editor.rename(caller, current, name)) };
    await this.saveProfile(caller, principal, wanted);
    if (attributes) await this.editor.changeAttributes(caller, principal, attributes.set, attributes.unset);
    if (memberIds) await this.replaceMembers(caller, principal, new Set(memberIds));
    if (active !== undefined) await this.editor.setActive(caller, principal, active);
  }

  /** Providers find an existing user by name, and so offer a later owner of a login the earlier one's user. */
  private async refuseAnotherPerson(current: Provisioned, { externalId }: Provision): Promise<void> {
    const account = await this.database.repository(OidcAccountEntity).findOneBy({ principalId: current.id });
    if (!isAnotherId(externalId, account?.userId)) return;
    throw new WeirError(
      'ALREADY_EXISTS',
      `The user ${current.name} is linked to another person at the provider`,
      {
        suggestion: 'Rename or drop that user, or use ALTER USER … UNLINK IDENTITY.',
      },
    );
  }

  /** Those whose tokens listed this group before SCIM told of it. Their group stays, since policies may name it. */
  private async addClaimedMembers(caller: Caller, group: Principal, wanted: Provision): Promise<void> {
    const rows = await this.database.query<{ id: string }>(
      `SELECT member_id AS id FROM group_members JOIN principals ON id = group_id
       WHERE from_claims AND source = 'OIDC' AND name_key = ANY($1)`,
      [claimsMeaning(wanted)],
    );
    const members = await this.membersWith(rows.map(({ id }) => id));
    await this.memberships.add(caller, group, members, { fromClaims: true });
  }

  /** Also adopts a user or group that a sign-in made. */
  private async saveProfile(caller: Caller, current: Provisioned, wanted: Provision): Promise<void> {
    const { externalId, profile } = wanted;
    const before = { source: current.source, externalId: current.externalId, profile: current.profile };
    const after = {
      source: 'SCIM' as const,
      externalId,
      profile: JSON.parse(JSON.stringify(profile)) as object,
    };
    if (isDeepStrictEqual(before, after)) return;
    await this.database.repository(PrincipalEntity).update({ id: current.id }, after);
    await this.audit.recordChange(caller, {
      action: `ALTER ${current.kind}`,
      object: auditObjectOf(current),
      before,
      after,
    });
  }

  private async replaceMembers(
    caller: Caller,
    group: Provisioned,
    wanted: ReadonlySet<string>,
  ): Promise<void> {
    const held = new Set(group.members.map(({ id }) => id));
    await this.memberships.add(
      caller,
      group,
      await this.membersWith([...wanted].filter((id) => !held.has(id))),
    );
    await this.memberships.remove(
      caller,
      group,
      await this.membersWith([...held].filter((id) => !wanted.has(id))),
    );
  }

  private async membersWith(ids: readonly string[]): Promise<Principal[]> {
    const found = await this.directory.byIds(ids.filter(isUuid));
    return ids.map((id) => {
      const member = found.get(id);
      if (member && member.source !== 'LOCAL') return member;
      throw new WeirError('INVALID_ARGUMENT', `No provisioned user or group has the id ${id}`);
    });
  }

  private async require(kind: ProvisionedKind, id: string): Promise<Provisioned> {
    const [found] = (await findProvisioned(this.database, kind, { id, withMembers: true })).items;
    if (!found) throw new WeirError('NOT_FOUND', `No provisioned ${kind.toLowerCase()} has the id ${id}`);
    return found;
  }

  private asAdmin<T>(
    mode: 'read' | 'change',
    caller: Caller,
    action: string,
    fn: () => Promise<T>,
  ): Promise<T> {
    return this.gatekeeper[mode](caller, action, (subject) => {
      requireAdmin(subject, 'provision users and groups');
      return fn();
    });
  }
}
