import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { WeirError } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import { Directory } from '#lib/identity/internal';
import { containersOf, labelOf, type Securable, type Subject } from '#lib/policy';
import type { Name, Target } from '#lib/sql';
import { Database } from '#lib/store/internal';
import { Authorizer } from '../access/authorizer.js';
import { Lake } from '../locations/lake.js';
import { LocationGuard } from '../locations/location-guard.js';
import { DropGuards } from '../managed/drop-guards.js';
import { DroppedStore } from '../managed/dropped-store.js';
import { isManaged } from '../managed/managed-location.js';
import { requireMayGive } from '../owners/lending.js';
import { ReachGuard } from '../policies/reach-guard.js';
import { requirePlainKey } from '../tags/tag-spelling.js';
import { TagAssignmentEntity } from '../tags/tag.entities.js';
import { Creator, type Creation } from './creator.js';
import { Dependents } from './dependents.js';
import { SecurableStore, type StoredSecurable } from './securable-store.js';
import { requireNoShadowing } from './system-names.js';
import { SecurableEntity } from './securable.entity.js';
import {
  auditObjectOf,
  describeTarget,
  parentOf,
  requireFullName,
  sentence,
  storedComment,
  storedName,
  targetOf,
} from './target.js';

/** Creates catalogs and schemas, and makes the changes that are the same for every securable. */
@Injectable()
export class Namespace {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly directory: Directory,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
    private readonly creator: Creator,
    private readonly dependents: Dependents,
    private readonly reach: ReachGuard,
    private readonly lake: Lake,
    private readonly locations: LocationGuard,
    private readonly guards: DropGuards,
    private readonly dropped: DroppedStore,
    private readonly audit: AuditTrail,
  ) {}

  create(
    caller: Caller,
    kind: 'CATALOG' | 'SCHEMA',
    { managedLocation, ...creation }: Creation & { managedLocation?: string | undefined },
  ): Promise<void> {
    const action = `CREATE ${kind}`;
    return this.gatekeeper.attempt(caller, action, async () => {
      let location: string | undefined;
      if (managedLocation !== undefined) {
        await this.gatekeeper.read(caller, action, (subject) =>
          this.creator.freeName(subject, kind, creation),
        );
        location = await this.lake.resolve(managedLocation);
      }
      await this.gatekeeper.change(caller, action, async (subject) => {
        const freeName = await this.creator.freeName(subject, kind, creation);
        if (!freeName) return;
        if (location) await this.locations.requireManagedRoot(subject, location);
        await this.creator.insert(caller, freeName, { comment: creation.comment, location });
      });
    });
  }

  /** Deletes no file. Those of managed tables are purged once the time for UNDROP is over. */
  drop(caller: Caller, target: Target, { cascade = false } = {}): Promise<void> {
    return this.alter(caller, `DROP ${target.kind}`, target, async (securable, subject) => {
      await this.dependents.requireNone(securable, cascade);
      const contents = await this.dependents.contentsOf(securable);
      const doomed = [securable, ...contents];
      await this.guards.beforeDrop(doomed);
      for (const table of doomed.filter(isManaged)) await this.dropped.setAside(caller, table);
      await this.reach.guard(subject, securable, { leaves: true }, () =>
        this.database.repository(SecurableEntity).delete(securable.id),
      );
      if (securable.kind === 'TAG')
        await this.database.repository(TagAssignmentEntity).delete({ key: securable.name });
      for (const dropped of contents) {
        await this.audit.recordChange(caller, {
          action: `DROP ${dropped.kind}`,
          object: auditObjectOf(dropped),
          before: summaryOf(dropped),
        });
      }
      return { before: summaryOf(securable) };
    });
  }

  /** A name with fewer parts stays in the same container. Resolves to the new full name. */
  async rename(caller: Caller, target: Target, to: Name): Promise<Name> {
    let renamed = target;
    let movedId: string | undefined;
    await this.alter(caller, `RENAME ${target.kind}`, target, async (securable, subject) => {
      const from = targetOf(securable);
      renamed = {
        kind: from.kind,
        name: [...from.name.slice(0, Math.max(0, from.name.length - to.length)), ...to],
      };
      requireFullName(renamed);
      requireNoShadowing(renamed, { hasContents: true });
      if (securable.kind === 'TAG') await requirePlainKey(this.database, to.at(-1) ?? '', securable.name);
      const name = storedName(to.at(-1) ?? '', from.kind);
      const parentId = await this.newParentOf(subject, securable, renamed);
      if (securable.kind === 'TAG') {
        await this.dependents.requireNone(securable, true);
        await this.database.repository(TagAssignmentEntity).update({ key: securable.name }, { key: name });
      }
      movedId = parentId && securable.id;
      if (parentId)
        await this.reach.guard(subject, securable, { leaves: true }, () =>
          this.update(securable, { name, parentId }),
        );
      else await this.update(securable, { name });
      return { before: { name: from.name }, after: { name: renamed.name } };
    });
    if (movedId) await this.reach.announce(caller, movedId);
    return renamed.name;
  }

  setOwner(caller: Caller, target: Target, owner: string): Promise<void> {
    return this.alter(caller, 'SET OWNER', target, async (securable, subject) => {
      const { id, name } = await this.directory.require(owner);
      requireMayGive(subject, securable.kind, auditObjectOf(securable), id);
      await this.update(securable, { ownerId: id });
      return { before: { owner: securable.ownerName }, after: { owner: name } };
    });
  }

  setComment(caller: Caller, target: Target, comment: string | null): Promise<void> {
    return this.alter(caller, 'COMMENT', target, async (securable) => {
      await this.update(securable, { comment: storedComment(comment) });
      return { before: { comment: securable.comment }, after: { comment } };
    });
  }

  private alter(
    caller: Caller,
    action: string,
    target: Target,
    change: (securable: StoredSecurable, subject: Subject) => Promise<{ before: object; after?: object }>,
  ): Promise<void> {
    return this.gatekeeper.change(caller, action, async (subject) => {
      if (target.kind === 'METASTORE')
        throw new WeirError('INVALID_ARGUMENT', 'The metastore itself cannot be changed');
      const { securable } = await this.authorizer.manage(subject, target);
      await this.audit.recordChange(caller, {
        action,
        object: auditObjectOf(securable),
        ...(await change(securable, subject)),
      });
    });
  }

  private async update({ id }: Securable, fields: Partial<SecurableEntity>): Promise<void> {
    await this.database.repository(SecurableEntity).update(id, { ...fields, updatedAt: new Date() });
  }

  /** Checks that the new name is free. Resolves to the container's id where the securable moves to another. */
  private async newParentOf(
    subject: Subject,
    securable: Securable,
    renamed: Target,
  ): Promise<string | undefined> {
    const stays =
      containersOf(renamed.kind).length === 0 ||
      (await this.securables.byName(parentOf(renamed)))?.id === securable.parent?.id;
    if (!stays && renamed.kind !== 'METASTORE')
      return (await this.creator.freeName(subject, renamed.kind, renamed))?.parent.id;
    const holder = await this.securables.holderOf(renamed);
    if (holder && holder.id !== securable.id) {
      throw new WeirError(
        'ALREADY_EXISTS',
        `${sentence(labelOf(securable))} cannot be renamed: ${describeTarget(renamed)} already exists`,
      );
    }
    return undefined;
  }
}

function summaryOf({ ownerName, comment, location, tags }: StoredSecurable): object {
  return { owner: ownerName, comment, location, tags: Object.fromEntries(tags) };
}
