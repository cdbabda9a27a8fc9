import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { WeirError } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import { actsAs, isAdmin, isExcepted, pathOf, type Subject } from '#lib/policy';
import { formatName, type Name } from '#lib/sql';
import { Authorizer } from '../access/authorizer.js';
import { FollowSchedule } from '../following/follow-schedule.js';
import { Creator } from '../namespace/creator.js';
import { SecurableStore } from '../namespace/securable-store.js';
import { parentOf, requireFullName, tableNamed, targetOf } from '../namespace/target.js';
import { OwnedSources } from '../owners/owned-sources.js';
import { PolicyStore } from '../policies/policy-store.js';
import { ProtectionRestorer } from '../returning/protection-restorer.js';
import { TagAdmission } from '../tags/tag-admission.js';
import { TagHooks } from '../tags/tag-hooks.js';
import { DroppedStore, UNDROP_DAYS, type DroppedTable } from './dropped-store.js';

/** Its name is the one that UNDROP would give it. */
export type DroppedTableInfo = Pick<
  DroppedTable,
  'id' | 'name' | 'droppedBy' | 'droppedAt' | 'purgeAfter' | 'keptBecause'
>;

const ACTION = 'UNDROP TABLE';

/** Shows dropped managed tables, and brings them back with their grants, tags and policies. */
@Injectable()
export class DroppedTables {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
    private readonly creator: Creator,
    private readonly dropped: DroppedStore,
    private readonly policies: PolicyStore,
    private readonly tags: TagAdmission,
    private readonly schedule: FollowSchedule,
    private readonly restorer: ProtectionRestorer,
    private readonly hooks: TagHooks,
    private readonly audit: AuditTrail,
    owned: OwnedSources,
  ) {
    owned.registered.push({
      list: async (subject, owner) =>
        (await this.knownTo(subject, {}))
          .filter(({ ownerId }) => ownerId === owner.id)
          .map(({ id, name: parts }) => {
            const name = formatName(parts);
            return { kind: 'DROPPED TABLE', id, name, audited: { id, kind: 'TABLE', name } };
          }),
      give: (ids, heir) => dropped.setOwner(ids, heir.id),
    });
  }

  /** Those that the caller could bring back, newest first. */
  list(caller: Caller, schema?: Name): Promise<DroppedTableInfo[]> {
    return this.gatekeeper.read(caller, 'SHOW TABLES DROPPED', (subject) =>
      this.knownTo(subject, { schema }),
    );
  }

  /** By name, the one dropped last. Resolves to its full name, and warnings. */
  undrop(
    caller: Caller,
    which: { readonly name: Name } | { readonly id: string },
  ): Promise<{ name: Name; warnings: string[] }> {
    return this.gatekeeper.change(caller, ACTION, async (subject) => {
      const table = await this.find(subject, which);
      if (
        !isAdmin(subject) &&
        (await this.securables.byIds(table.sourceIds)).length < table.sourceIds.length
      ) {
        throw new WeirError(
          'PERMISSION_DENIED',
          "The clone's source has been dropped, and its policies with it",
          {
            suggestion: 'Undrop the source first, or ask an admin.',
          },
        );
      }
      const freeName = await this.creator.freeName(subject, 'TABLE', { name: table.name });
      if (!freeName) throw new Error('A name that is taken was passed over');
      for (const key of await this.dropped.bringBack(table, freeName.parent.id, subject.id))
        await this.tags.admit(caller, { key, value: null }, 'match');
      const warnings = await this.restorer.restore(caller, subject, table.id);
      await this.schedule.add(table.id);
      for (const hook of this.hooks.registered) await hook.tableReturned(table.id);
      await this.audit.recordChange(caller, {
        action: ACTION,
        object: { id: table.id, kind: 'TABLE', name: formatName(table.name) },
        before: { droppedBy: table.droppedBy, droppedAt: table.droppedAt },
      });
      return { name: table.name, warnings };
    });
  }

  /** Call it inside a read. */
  async isKnownTo(subject: Subject, id: string): Promise<boolean> {
    return (await this.knownTo(subject, { id })).length > 0;
  }

  /** Throws unless the caller could bring the table back and then lift all that restricts it there. */
  requireFullAccess(caller: Caller, action: string, id: string): Promise<void> {
    return this.gatekeeper.read(caller, action, async (subject) => {
      const table = await this.find(subject, { id });
      if (isAdmin(subject)) return;
      const around = await this.securables.byIds([table.schemaId, ...table.sourceIds]);
      const binding = (await this.policies.attachedTo(around.flatMap(pathOf))).filter(
        (one) => !isExcepted(subject, one),
      );
      const places = await this.authorizer.accessToEach(
        subject,
        binding.map(({ on }) => on),
      );
      const readable = await this.authorizer.accessToEach(subject, around);
      const mayRead = readable.every((access) => access.manages || access.holds('SELECT'));
      if (around.length > table.sourceIds.length && mayRead && places.every(({ manages }) => manages)) return;
      throw new WeirError(
        'PERMISSION_DENIED',
        `${action} in a dropped table needs SELECT or MANAGE on its schema and its sources, and MANAGE wherever a policy over it is attached`,
      );
    });
  }

  private async find(subject: Subject, which: { name: Name } | { id: string }): Promise<DroppedTable> {
    if ('name' in which) requireFullName(tableNamed(which.name));
    const [table] =
      'id' in which
        ? await this.knownTo(subject, which)
        : (await this.knownTo(subject, { schema: parentOf(tableNamed(which.name)).name })).filter(
            ({ name }) => name.at(-1) === which.name.at(-1)?.toLowerCase(),
          );
    if (table) return table;
    const what = 'id' in which ? 'with that id' : formatName(which.name);
    throw new WeirError('NOT_FOUND', `There is no dropped table ${what}, or you may not see it`, {
      suggestion: `Only managed tables are kept, for ${UNDROP_DAYS} days. SHOW TABLES DROPPED lists them.`,
    });
  }

  private async knownTo(
    subject: Subject,
    { id, schema }: { id?: string; schema?: Name | undefined },
  ): Promise<DroppedTable[]> {
    const within = schema && (await this.authorizer.see(subject, { kind: 'SCHEMA', name: schema }));
    const tables = await this.dropped.restorable({ id, schema: within?.securable });
    const schemas = await this.securables.byIds([...new Set(tables.map(({ schemaId }) => schemaId))]);
    const accesses = await this.authorizer.accessToEach(subject, schemas);
    return tables.flatMap((table) => {
      const home = accesses.find(({ securable }) => securable.id === table.schemaId);
      // The policies that it inherited went with its schema, and only an admin may do without them.
      if (!home) return isAdmin(subject) ? [table] : [];
      const name = [...targetOf(home.securable).name, ...table.name.slice(-1)];
      return home.manages || (home.visible && actsAs(subject, table.ownerId)) ? [{ ...table, name }] : [];
    });
  }
}
