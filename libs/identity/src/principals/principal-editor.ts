import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { Actor } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { WeirError } from '#lib/errors';
import { ADMINS_ID, EVERYONE_ID } from '#lib/policy';
import { violates } from '#lib/store';
import { Database } from '#lib/store/internal';
import { OidcAccountEntity } from '../oidc/oidc-account.entity.js';
import { TokenLedger } from '../tokens/token-ledger.js';
import { Directory } from './directory.js';
import { LastAdmin } from './last-admin.js';
import { Memberships } from './memberships.js';
import { changedAttributes, checkName, nameKey, sameAttributes, type Attributes } from './names.js';
import { PrincipalGuards } from './principal-guards.js';
import { PrincipalEntity } from './principal.entity.js';
import { auditObjectOf, labelOf, type Principal } from './principal.js';

type NewPrincipal = Pick<Principal, 'kind' | 'name' | 'source'> & { readonly id?: string };

/** Changes principals inside the caller's change. It keeps the rules, audits, and checks no access. */
@Injectable()
export class PrincipalEditor {
  constructor(
    private readonly database: Database,
    private readonly directory: Directory,
    private readonly memberships: Memberships,
    private readonly lastAdmin: LastAdmin,
    private readonly tokens: TokenLedger,
    private readonly guards: PrincipalGuards,
    private readonly audit: AuditTrail,
  ) {}

  async create(
    actor: Actor,
    { kind, name, source, id = randomUUID() }: NewPrincipal,
    attributes: Attributes = [],
  ): Promise<Principal> {
    await this.requireFreeName(name, id);
    const principal = { id, name, kind, active: true, source, createdAt: new Date() };
    const initial = changedAttributes(new Map(), attributes, []);
    await this.database.repository(PrincipalEntity).insert({ ...principal, nameKey: nameKey(name) });
    if (initial.size > 0) await this.saveAttributes(principal, initial);
    await this.record(actor, 'CREATE', principal, undefined, { name, source, attributes: initial });
    return principal;
  }

  async rename(actor: Actor, principal: Principal, name: string): Promise<Principal> {
    if (name === principal.name) return principal;
    refuseBuiltIn(principal, 'renamed');
    await this.requireFreeName(name, principal.id);
    await this.database.repository(PrincipalEntity).update(principal.id, { name, nameKey: nameKey(name) });
    await this.record(actor, 'RENAME', principal, { name: principal.name }, { name });
    return { ...principal, name };
  }

  async changeAttributes(
    actor: Actor,
    principal: Principal,
    set: Attributes,
    unset: Iterable<string>,
  ): Promise<void> {
    const before = (await this.directory.subject(principal.id)).attributes;
    const after = changedAttributes(before, set, unset);
    if (sameAttributes(before, after)) return;
    await this.saveAttributes(principal, after);
    await this.record(actor, 'ALTER', principal, { attributes: before }, { attributes: after });
  }

  /** Disabling ends every credential for good: enabling brings none of them back. */
  async setActive(actor: Actor, principal: Principal, active: boolean): Promise<Principal> {
    if (active === principal.active) return principal;
    if (principal.kind === 'GROUP') throw new WeirError('INVALID_ARGUMENT', 'A group cannot be disabled');
    await this.lastAdmin.guard(() =>
      this.database
        .repository(PrincipalEntity)
        .update(principal.id, { active, credentialsEndedAt: new Date() }),
    );
    if (!active) await this.tokens.revokeAllOf(actor, principal);
    await this.record(actor, active ? 'ENABLE' : 'DISABLE', principal, { active: !active }, { active });
    return { ...principal, active };
  }

  async drop(actor: Actor, principal: Principal): Promise<void> {
    refuseBuiltIn(principal, 'dropped');
    for (const guard of this.guards.beforeDrop) await guard(principal);
    const { id, name, active } = principal;
    const before = {
      name,
      active,
      attributes: (await this.directory.subject(id)).attributes,
      groups: (await this.memberships.groupsOf(id)).map((group) => group.name),
      members: (await this.memberships.membersOf([id])).get(id)?.map((member) => member.name),
    };
    await this.database
      .repository(OidcAccountEntity)
      .update({ principalId: id }, { droppedAt: new Date(), deprovisioned: principal.source === 'SCIM' });
    try {
      await this.lastAdmin.guard(() => this.database.repository(PrincipalEntity).delete(id));
    } catch (error) {
      if (!violates(error, 'foreignKey')) throw error;
      throw new WeirError('IN_USE', `Something still refers to the ${labelOf(principal)}`, {
        suggestion: 'Disable the principal instead.',
      });
    }
    await this.record(actor, 'DROP', principal, before, undefined);
  }

  private async requireFreeName(name: string, forId: string): Promise<void> {
    checkName(name);
    const holder = await this.directory.find(name);
    if (!holder || holder.id === forId) return;
    throw new WeirError('ALREADY_EXISTS', `The ${labelOf(holder)} already exists`, {
      suggestion: nameKey(holder.name) === nameKey(name) ? undefined : `${name} is another name for it.`,
    });
  }

  /** In plain SQL, where a key such as `__proto__` is only text. */
  private async saveAttributes(
    { id, kind }: Principal,
    attributes: ReadonlyMap<string, string>,
  ): Promise<void> {
    if (kind === 'GROUP') throw new WeirError('INVALID_ARGUMENT', 'A group cannot have attributes');
    await this.database
      .repository(PrincipalEntity)
      .update(id, { attributes: Object.fromEntries(attributes) });
  }

  private record(
    actor: Actor,
    verb: string,
    principal: Principal,
    before: unknown,
    after: unknown,
  ): Promise<void> {
    const action = `${verb} ${principal.kind}`;
    return this.audit.recordChange(actor, { action, object: auditObjectOf(principal), before, after });
  }
}

function refuseBuiltIn({ id, name }: Principal, deed: string): void {
  if (id === ADMINS_ID || id === EVERYONE_ID) {
    throw new WeirError('INVALID_ARGUMENT', `The group ${name} is built in and cannot be ${deed}`);
  }
}
