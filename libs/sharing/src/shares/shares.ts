import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { auditObjectOf, tableNamed, targetOf, type Creation, type StoredSecurable } from '#lib/catalog';
import { Authorizer, Creator, SecurableStore } from '#lib/catalog/internal';
import { WeirError } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import type { Subject } from '#lib/policy';
import { formatName, type Name, type Target } from '#lib/sql';
import type { Page, PageRequest } from '#lib/store';
import { ShareRights } from './share-rights.js';
import { ShareStore, type ShareEntry } from './share-store.js';
import { requireSharable, sharedNameOf } from './shared-name.js';

export interface TableSharing {
  /** A table or a view. */
  readonly table: Name;
  /** The schema and name that recipients see. By default, the table's own. */
  readonly as?: Name | undefined;
  /** Whether recipients may read old versions and changes. */
  readonly history?: boolean | undefined;
}

export interface SharedTableInfo extends Pick<ShareEntry, 'history' | 'addedBy' | 'addedAt'> {
  /** As `schema.table`. */
  readonly sharedAs: string;
  /** The table's full name, or null where the caller may not see the table. */
  readonly table: string | null;
}

const shareNamed = (name: Name): Target => ({ kind: 'SHARE', name });

/** Creates shares and changes what they hold. The rest is as for any securable. */
@Injectable()
export class Shares {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly authorizer: Authorizer,
    private readonly creator: Creator,
    private readonly securables: SecurableStore,
    private readonly rights: ShareRights,
    private readonly store: ShareStore,
    private readonly audit: AuditTrail,
  ) {}

  create(caller: Caller, creation: Creation): Promise<void> {
    return this.gatekeeper.change(caller, 'CREATE SHARE', async (subject) => {
      const freeName = await this.creator.freeName(subject, 'SHARE', creation);
      requireSharable(creation.name);
      if (freeName) await this.creator.insert(caller, freeName, { comment: creation.comment });
    });
  }

  /** Adding a table that the share holds already sets its shared name and its history anew. */
  addTable(caller: Caller, share: Name, { table, as, history = false }: TableSharing): Promise<void> {
    return this.gatekeeper.change(caller, 'SHARE TABLE', async (subject) => {
      const { securable } = await this.authorizer.manage(subject, shareNamed(share));
      const access = await this.authorizer.see(subject, tableNamed(table), { orView: true });
      await this.rights.require(access);
      const shared = access.securable;
      if (history && shared.kind === 'VIEW')
        throw new WeirError('NOT_SUPPORTED', `${shared.fullName} is a view, which has no history to share`);
      const { schema, name } = sharedNameOf(targetOf(shared).name, as);
      const holder = await this.store.byName(securable.id, schema, name);
      if (holder && holder.tableId !== shared.id) {
        throw new WeirError(
          'ALREADY_EXISTS',
          `The share ${securable.fullName} already has a table named ${formatName([schema, name])}`,
          { suggestion: 'Share this one under another name with AS schema.table.' },
        );
      }
      const before = await this.store.byTable(securable.id, shared.id);
      const added = { addedBy: caller.principalName, addedAt: new Date() };
      const after = { shareId: securable.id, tableId: shared.id, schema, name, history, ...added };
      await this.store.put(after);
      await this.record(caller, 'SHARE TABLE', [securable, shared], before, after);
    });
  }

  /** `table` is the shared name in two parts, or the table's full name. A steward of either side may do it. */
  removeTable(caller: Caller, share: Name, table: Name): Promise<void> {
    return this.gatekeeper.change(caller, 'UNSHARE TABLE', async (subject) => {
      const entry = await this.removable(subject, share, table);
      const [holder, shared] = entry
        ? [await this.securables.byId(entry.shareId), await this.securables.byId(entry.tableId)]
        : [];
      if (!entry || !holder || !shared) {
        throw new WeirError('NOT_FOUND', `The share ${formatName(share)} does not hold ${formatName(table)}`);
      }
      await this.store.remove(entry);
      await this.record(caller, 'UNSHARE TABLE', [holder, shared], entry, undefined);
    });
  }

  /** In the order of their shared names. */
  tables(caller: Caller, share: Name, page: PageRequest): Promise<Page<SharedTableInfo>> {
    return this.gatekeeper.read(caller, 'SHOW ALL IN SHARE', async (subject) => {
      const { securable } = await this.authorizer.manage(subject, shareNamed(share));
      const { items, ...paging } = await this.store.entries(securable.id, undefined, page);
      const tables = await this.securables.byIds(items.map(({ tableId }) => tableId));
      const visible = (await this.authorizer.accessToEach(subject, tables)).filter((each) => each.visible);
      const names = new Map(visible.map((each) => [each.securable.id, each.securable.fullName]));
      return {
        ...paging,
        items: items.map(({ schema, name, tableId, history, addedBy, addedAt }) => ({
          sharedAs: formatName([schema, name]),
          table: names.get(tableId) ?? null,
          history,
          addedBy,
          addedAt,
        })),
      };
    });
  }

  private async removable(subject: Subject, share: Name, table: Name): Promise<ShareEntry | undefined> {
    const [schema = '', name = ''] = table;
    if (table.length === 2) {
      const { securable } = await this.authorizer.manage(subject, shareNamed(share));
      return this.store.byName(securable.id, schema, name);
    }
    const { securable, manages } = await this.authorizer.see(subject, tableNamed(table), { orView: true });
    const holder = manages
      ? await this.securables.byName(shareNamed(share))
      : (await this.authorizer.manage(subject, shareNamed(share))).securable;
    return holder && this.store.byTable(holder.id, securable.id);
  }

  /** Once for the share and once for the table, so that the trail of either shows it. */
  private async record(
    caller: Caller,
    action: string,
    [share, table]: [StoredSecurable, StoredSecurable],
    ...states: [before: ShareEntry | undefined, after: ShareEntry | undefined]
  ): Promise<void> {
    const [before, after] = states.map(
      (entry) =>
        entry && {
          share: share.fullName,
          table: table.fullName,
          as: formatName([entry.schema, entry.name]),
          history: entry.history,
        },
    );
    for (const object of [share, table])
      await this.audit.recordChange(caller, { action, object: auditObjectOf(object), before, after });
  }
}
