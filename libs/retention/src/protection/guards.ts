import { Injectable } from '@nestjs/common';
import { Any } from 'typeorm';
import {
  denied,
  type DroppedTable,
  isManaged,
  type RegisteredTable,
  type StoredSecurable,
} from '#lib/catalog';
import { Authorizer, DropGuards, ReachGuard, TableStore } from '#lib/catalog/internal';
import { RETENTION_PROPERTIES, retentionSettingsOf, type Snapshot } from '#lib/core';
import { VendingHooks } from '#lib/governed-read/internal';
import type { WriteAttempt } from '#lib/governed-write';
import { WriteHooks } from '#lib/governed-write/internal';
import { isUnder, labelOf, pathOf, type Securable, type Subject } from '#lib/policy';
import { Database } from '#lib/store/internal';
import { FlooredDropEntity } from './protection.entities.js';
import {
  belowFloor,
  describeFloor,
  floorMatches,
  stoppedByHold,
  type RetentionFloor,
  type Tagged,
} from './protection.js';
import { Protections } from './protections.js';

/** Makes holds and floors bind the statements of other libraries. */
@Injectable()
export class ProtectionGuards {
  constructor(
    private readonly database: Database,
    private readonly authorizer: Authorizer,
    private readonly tables: TableStore,
    private readonly protections: Protections,
    drops: DropGuards,
    writes: WriteHooks,
    vending: VendingHooks,
    reach: ReachGuard,
  ) {
    drops.register({
      beforeDrop: (doomed) => this.beforeDrop(doomed),
      beforePurge: (table) => this.reasonToKeep(table),
      keeps: { retention_floors: 'securable_id' },
    });
    writes.register({ guard: (attempt) => this.requireAboveFloor(attempt) });
    vending.writeGuards.add(({ securable }) =>
      this.requireUnheld(securable, `write credentials for ${securable.fullName}`),
    );
    reach.watchers.add((subject, scopes) => this.watch(subject, scopes));
  }

  /** A hold on a clone reaches the tables whose files it borrows. */
  private async requireUnheld(securable: Securable, what: string): Promise<void> {
    if ((await this.protections.allHolds()).length === 0) return;
    const clones = securable.kind === 'TABLE' ? await this.protections.clonesOf(securable.id) : [];
    for (const held of [securable, ...clones.map((clone) => clone.securable)]) {
      const [hold] = await this.protections.holdsOver(held);
      if (hold) throw stoppedByHold(hold, securable, what);
    }
  }

  private async beforeDrop(doomed: readonly StoredSecurable[]): Promise<void> {
    const [named] = doomed;
    if (named && (await this.protections.allHolds()).length > 0) {
      for (const securable of doomed.filter(({ kind }) => ['CATALOG', 'SCHEMA', 'TABLE'].includes(kind)))
        await this.requireUnheld(securable, `dropping ${labelOf(named)}`);
    }
    await this.rememberSources(doomed.filter((each) => each.kind === 'TABLE' && !isManaged(each)));
    const managed = doomed.filter(isManaged);
    if (managed.length === 0) return;
    const drops = this.database.repository(FlooredDropEntity);
    await drops.delete({ tableId: Any(managed.map(({ id }) => id)) });
    if ((await this.protections.allFloors()).length === 0) return;
    // The floors may go with their schema, and the tags go with the table.
    for (const table of await this.tables.getEach(managed)) {
      for (const { id, millis } of await this.protections.floorsOf(table))
        await drops.insert({ tableId: table.securable.id, floorId: id, millis });
    }
  }

  /** An external table may be registered again, and its clones then still need their files. */
  private async rememberSources(external: readonly StoredSecurable[]): Promise<void> {
    if (external.length === 0) return;
    await this.database.query(
      `INSERT INTO former_sources SELECT id, location FROM securables WHERE id = ANY($1::uuid[]) AND id IN (
         SELECT unnest(source_ids) FROM delta_tables UNION ALL SELECT unnest(source_ids) FROM dropped_tables)`,
      [external.map(({ id }) => id)],
    );
  }

  private async reasonToKeep({ id, droppedAt }: DroppedTable): Promise<string | undefined> {
    const { held, floorMillis } = await this.protections.ofDropped(id);
    if (held) return 'A legal hold covers it';
    const until = new Date(droppedAt.getTime() + floorMillis);
    if (floorMillis > 0 && until > new Date())
      return `A retention floor keeps it until ${until.toISOString()}`;
    await this.database.repository(FlooredDropEntity).delete({ tableId: id });
    return undefined;
  }

  private requireAboveFloor({ schema, existing, properties }: WriteAttempt): Promise<void> {
    const target = existing?.table ?? { securable: schema, columns: [] };
    return this.requireFloorKept(target, existing?.snapshot, properties);
  }

  /** A value that another engine lowered does not stand in the way of other writes. */
  async requireFloorKept(
    target: Tagged,
    snapshot: Snapshot | undefined,
    properties: ReadonlyMap<string, string>,
  ): Promise<void> {
    const next = retentionSettingsOf({ properties, fields: [] });
    const before = snapshot && retentionSettingsOf(snapshot);
    const changed = (['files', 'log'] as const).filter(
      (kind) =>
        next[kind].isSet &&
        !next[kind].byFloor &&
        !(before?.[kind].isSet && before[kind].millis === next[kind].millis),
    );
    if (changed.length === 0) return;
    const { floor } = await this.protections.of(target);
    const low = floor && changed.find((kind) => next[kind].millis < floor.millis);
    if (low) throw belowFloor(floor, target.securable, RETENTION_PROPERTIES[low]);
  }

  /** Gives the check that a change of tags, a move or a drop has freed no table. */
  private async watch(
    subject: Subject,
    scopes: readonly Securable[],
  ): Promise<(() => Promise<void>) | undefined> {
    const scopeIds = new Set(scopes.map(({ id }) => id));
    const above = new Set(scopes.flatMap(pathOf).map(({ id }) => id));
    const holds = (await this.protections.allHolds()).filter(({ on }) => above.has(on.id));
    const floors = (await this.protections.allFloors()).filter(
      ({ on }) => above.has(on.id) || pathOf(on).some(({ id }) => scopeIds.has(id)),
    );
    const accesses = await this.authorizer.accessToEach(
      subject,
      floors.map(({ on }) => on),
    );
    const foreign = floors
      .filter((_, index) => !accesses[index]?.manages)
      .sort((a, b) => b.millis - a.millis);
    if (holds.length + foreign.length === 0) return undefined;

    const scopeOf = new Map<string, Securable>();
    for (const scope of scopes) for (const id of await this.tables.idsUnder(scope)) scopeOf.set(id, scope);
    const load = async (): Promise<Map<string, RegisteredTable>> =>
      new Map((await this.tables.byIds([...scopeOf.keys()])).map((table) => [table.securable.id, table]));
    const binds = (floor: RetentionFloor, table: RegisteredTable | undefined): boolean =>
      table !== undefined && isUnder(table.securable, floor.on.id) && floorMatches(floor, table);
    const before = foreign.length > 0 ? await load() : undefined;
    return async () => {
      const after = await load();
      for (const [id, scope] of scopeOf) {
        const table = after.get(id);
        const left = holds.find(
          ({ on }) => isUnder(scope, on.id) && (!table || !isUnder(table.securable, on.id)),
        );
        if (left) throw stoppedByHold(left, scope, `moving ${labelOf(scope)} out of ${labelOf(left.on)}`);
        const lost = foreign.find((floor) => binds(floor, before?.get(id)) && !binds(floor, table));
        if (lost)
          throw denied(
            scope,
            `This would stop the ${describeFloor(lost)} from applying, which needs MANAGE there`,
          );
      }
    };
  }
}
