import { Injectable } from '@nestjs/common';
import type { RegisteredTable } from '#lib/catalog';
import { planLogCleanup, planVacuum, type LogPlan, type Snapshot, type VacuumPlan } from '#lib/core';
import { CloneNeeds, type CloneNeed } from '../removal/clone-needs.js';
import { Remover, type Safeguards } from '../removal/remover.js';

export interface PlanRequest {
  readonly table: RegisteredTable;
  readonly snapshot: Snapshot;
  /** When the run starts, which for an outlook lies ahead. */
  readonly now: Date;
  /** By default the table's property. */
  readonly retainMillis?: number | undefined;
}

/** Chooses what a run deletes, for the run, its dry run and the outlook alike. It checks no access. */
@Injectable()
export class Plans {
  constructor(
    private readonly clones: CloneNeeds,
    private readonly remover: Remover,
  ) {}

  async files(
    request: PlanRequest,
  ): Promise<VacuumPlan & { safeguards: Safeguards; borrowed: ReadonlyMap<string, CloneNeed> }> {
    const { table, snapshot, now, retainMillis } = request;
    const safeguards = await this.remover.safeguardsOf(table);
    const keep = await this.clones.of(table, now, safeguards.borrowers);
    const plan = await planVacuum(snapshot, { now, retainMillis, floorMillis: safeguards.floorMillis, keep });
    return { ...plan, safeguards, borrowed: keep };
  }

  async log(
    { table, snapshot, now, retainMillis }: PlanRequest,
    upTo?: number,
  ): Promise<LogPlan & { safeguards: Safeguards }> {
    const safeguards = await this.remover.safeguardsOf(table);
    const plan = await planLogCleanup(snapshot, {
      now,
      retainMillis,
      floorMillis: safeguards.floorMillis,
      upTo,
    });
    return { ...plan, safeguards };
  }
}
