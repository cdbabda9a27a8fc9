import { Injectable } from '@nestjs/common';
import { Any, Not } from 'typeorm';
import { WeirError } from '#lib/errors';
import type { Principal } from '#lib/identity';
import { PrincipalGuards } from '#lib/identity/internal';
import { METASTORE_ID, type Securable, type Subject } from '#lib/policy';
import { formatName } from '#lib/sql';
import { Database } from '#lib/store/internal';
import { Authorizer } from '../access/authorizer.js';
import { SecurableStore } from '../namespace/securable-store.js';
import { SecurableEntity } from '../namespace/securable.entity.js';
import { auditObjectOf } from '../namespace/target.js';
import { byName, listed } from './listed.js';
import { OwnedSources, type Holding, type OwnedObject, type OwnedSource } from './owned-sources.js';

const ownedOf = ({ kind, id, fullName }: Securable): OwnedObject => ({ kind, id, name: fullName });

/** The securables of every kind that a principal owns. While there are any, it cannot be dropped. */
@Injectable()
export class OwnedSecurables implements OwnedSource {
  constructor(
    private readonly database: Database,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
    sources: OwnedSources,
    guards: PrincipalGuards,
  ) {
    sources.registered.push(this);
    guards.beforeDrop.add((principal) => this.requireNone(principal));
  }

  async list(subject: Subject, owner: Principal): Promise<Holding[]> {
    const accesses = await this.authorizer.accessToEach(subject, await this.ownedBy(owner));
    return accesses
      .filter(({ visible }) => visible)
      .map(({ securable, manages }) => ({
        ...ownedOf(securable),
        audited: auditObjectOf(securable),
        staysBecause: manages ? undefined : 'you lack MANAGE on them',
      }));
  }

  async give(ids: readonly string[], heir: Principal): Promise<void> {
    await this.database
      .repository(SecurableEntity)
      .update({ id: Any(ids) }, { ownerId: heir.id, updatedAt: new Date() });
  }

  private async requireNone(principal: Principal): Promise<void> {
    const owned = (await this.ownedBy(principal)).map(ownedOf).sort(byName);
    if (owned.length === 0) return;
    const name = formatName([principal.name]);
    const problem = `The ${principal.kind.toLowerCase()} ${principal.name} still owns ${listed(owned)}`;
    throw new WeirError('IN_USE', problem, {
      suggestion: `SHOW OBJECTS OWNED BY ${name} lists it all, and REASSIGN OWNED BY ${name} TO … gives it another owner.`,
    });
  }

  /** The metastore always belongs to `admins`. */
  private async ownedBy({ id: ownerId }: Principal): Promise<Securable[]> {
    const ids = await this.database.distinct(SecurableEntity, 'id', { ownerId, id: Not(METASTORE_ID) });
    return this.securables.byIds(ids);
  }
}
