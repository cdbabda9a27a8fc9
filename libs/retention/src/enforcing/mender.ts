import { Injectable, Logger } from '@nestjs/common';
import type { Actor } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { auditObjectOf, type RegisteredTable } from '#lib/catalog';
import {
  LogMirror,
  ReachGuard,
  RegistrationListeners,
  SecurableStore,
  TableStore,
} from '#lib/catalog/internal';
import { mapInParallel, mendProperties, retentionSettingsOf, type Snapshot } from '#lib/core';
import { messageOf } from '#lib/errors';
import { WriteHooks } from '#lib/governed-write/internal';
import { Database } from '#lib/store/internal';
import { Protections } from '../protection/protections.js';
import { Remover } from '../removal/remover.js';
import { mendsOf, reasonToDefer, type Mend } from './mends.js';

const ACTION = 'APPLY RETENTION FLOOR';
const TABLES_AT_ONCE = 8;
/** The writes that can take a property away. */
const REDEFINING = new Set(['ALTER TABLE', 'REPLACE TABLE', 'RESTORE']);

/** Writes mends to tables' logs, and floors as soon as they apply. It checks no access. */
@Injectable()
export class Mender {
  constructor(
    private readonly database: Database,
    private readonly securables: SecurableStore,
    private readonly tables: TableStore,
    private readonly mirror: LogMirror,
    private readonly protections: Protections,
    private readonly remover: Remover,
    private readonly audit: AuditTrail,
    registrations: RegistrationListeners,
    reach: ReachGuard,
    writes: WriteHooks,
  ) {
    registrations.registered.push(async (caller, ids) =>
      this.applyFloorsToEach(caller, await database.read(() => tables.byIds(ids))),
    );
    reach.listeners.add((caller, id) => this.applyFloorsIfAny(caller, [id]));
    writes.register({
      afterCommit: async ({ caller, action, table }) => {
        if (REDEFINING.has(action)) await this.applyFloorsTo(caller, table);
      },
    });
  }

  /** In one commit. */
  async commit(
    actor: Actor,
    table: RegisteredTable,
    snapshot: Snapshot,
    mends: readonly Mend[],
  ): Promise<void> {
    if (mends.length === 0) return;
    const changes = new Map(
      mends.flatMap(({ name, value, mark }) => [[name, value] as const, ...(mark ? [mark] : [])]),
    );
    const commitInfo = { userId: actor.principalId, userName: actor.principalName };
    await mendProperties(snapshot.table, changes, { snapshot, commitInfo });
    await this.mirror.latest(table);
  }

  /** For each table in a securable. No transaction may be open. What fails is a finding until enforcement mends it. */
  async applyFloors(actor: Actor, securableId: string): Promise<void> {
    const tables = await this.database.read(async () => {
      const scope = await this.securables.byId(securableId);
      return scope ? this.tables.byIds(await this.tables.idsUnder(scope)) : [];
    });
    await this.applyFloorsToEach(actor, tables);
  }

  private async applyFloorsToEach(actor: Actor, tables: readonly RegisteredTable[]): Promise<void> {
    // Loaded once here, or each of the parallel turns would load them.
    if (tables.length > 1) await this.protections.of(tables[0]!);
    await mapInParallel(tables, TABLES_AT_ONCE, (table) => this.applyFloorsTo(actor, table));
  }

  /** After a change of tags or a move. Without any floor, it spares loading a catalog's tables. */
  async applyFloorsIfAny(actor: Actor, securableIds: Iterable<string>): Promise<void> {
    if ((await this.protections.allFloors()).length === 0) return;
    for (const id of securableIds) await this.applyFloors(actor, id);
  }

  private async applyFloorsTo(actor: Actor, table: RegisteredTable): Promise<void> {
    const protection = await this.protections.of(table);
    const dueIn = ({ properties }: Pick<Snapshot, 'properties'>): Mend[] => {
      const settings = retentionSettingsOf({ properties, fields: [] });
      return mendsOf({ properties }, protection).filter(
        (mend) => mend.cause === 'FLOOR' && !reasonToDefer(mend, settings, protection, false),
      );
    };
    if (dueIn(table).length === 0) return;
    const entry = { action: ACTION, object: auditObjectOf(table.securable) };
    try {
      await this.remover.requireInPlace(table);
      const snapshot = await this.mirror.latest(table);
      const mends = dueIn(snapshot);
      await this.commit(actor, table, snapshot, mends);
      for (const { problem } of mends)
        await this.audit.record(actor, { ...entry, outcome: 'ALLOWED', reason: problem });
    } catch (error) {
      new Logger('Retention').warn(
        `A floor was not written to ${table.securable.fullName}: ${messageOf(error)}`,
      );
      await this.audit.record(actor, { ...entry, outcome: 'FAILED', reason: messageOf(error) });
    }
  }
}
