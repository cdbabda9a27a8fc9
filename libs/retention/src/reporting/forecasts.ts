import { Inject, Injectable } from '@nestjs/common';
import type { RegisteredTable } from '#lib/catalog';
import {
  logExpiryOf,
  removalsAfter,
  retentionSettingsOf,
  totalOf,
  versioningNotes,
  type Snapshot,
} from '#lib/core';
import { WeirError } from '#lib/errors';
import { Plans, type PlanRequest } from '../enforcing/plans.js';
import { nextDeletingRun, runAfter, verdictOf } from '../enforcing/rules.js';
import { publicReasonOf } from '../enforcing/run-records.js';
import { Protections } from '../protection/protections.js';
import { Remover } from '../removal/remover.js';
import { RETENTION_OPTIONS, type RetentionOptions } from '../retention-options.js';

/** The data files that the first scheduled run after the grace period deletes. */
export interface Reclaimable {
  readonly reclaimableFiles: number;
  readonly reclaimableBytes: number;
  /** Why it deletes none, or why that frees no bytes. */
  readonly problem: string | null;
}

export interface Forecast extends Reclaimable {
  /** For each version of a history, newest first: the run after which it no longer reads, or null if none is due. */
  keptUntil(history: readonly { version: number; timestamp: Date }[]): Promise<(Date | null)[]>;
}

export const nothingReclaimable = (problem: string | null): Reclaimable => ({
  reclaimableFiles: 0,
  reclaimableBytes: 0,
  problem,
});

/** What the schedule will do to a table that stays as it is. It checks no access. */
@Injectable()
export class Forecasts {
  constructor(
    @Inject(RETENTION_OPTIONS) private readonly options: RetentionOptions,
    private readonly protections: Protections,
    private readonly remover: Remover,
    private readonly plans: Plans,
  ) {}

  async of(table: RegisteredTable, snapshot: Snapshot): Promise<Forecast> {
    const now = nextDeletingRun(table.securable, this.options.retentionGraceDays);
    const [settings, protection] = [retentionSettingsOf(snapshot), await this.protections.of(table)];
    const planFor = async <Plan>(
      kind: 'FILES' | 'LOG',
      plan: (request: PlanRequest) => Promise<Plan>,
    ): Promise<{ plan?: Plan; problem: string | null }> => {
      const { reason, retainMillis } = verdictOf(kind, table.securable, settings, protection);
      if (reason !== null) return { problem: reason };
      try {
        await this.remover.requireInPlace(table);
        return { plan: await plan({ table, snapshot, now, retainMillis }), problem: null };
      } catch (error) {
        if (!(error instanceof WeirError) || error.code === 'STORAGE_UNAVAILABLE') throw error;
        return { problem: publicReasonOf(error) };
      }
    };
    const { plan: vacuum, problem } = await planFor('FILES', (request) => this.plans.files(request));
    const { files, bytes } = totalOf(vacuum?.files ?? []);

    const keptUntil: Forecast['keptUntil'] = async (history) => {
      const { plan: log } = await planFor('LOG', (request) => this.plans.log(request));
      const due = new Set(vacuum?.files.map(({ url }) => url));
      const fileExpiry = (url: string): number =>
        due.has(url)
          ? -Infinity
          : Math.max(vacuum?.expiries.get(url) ?? Infinity, vacuum?.borrowed.get(url)?.until ?? -Infinity);
      const removals = vacuum && (await removalsAfter(snapshot, history.at(-1)?.version ?? snapshot.version));
      // A version goes with a file that a later commit removed, or when the log begins at a later checkpoint.
      let soonest = Infinity;
      return history.map(({ version, timestamp }) => {
        const run = runAfter(new Date(Math.max(soonest, now.getTime() - 1)));
        for (const url of removals?.get(version) ?? []) soonest = Math.min(soonest, fileExpiry(url));
        if (log?.later?.checkpoints.includes(version))
          soonest = Math.min(soonest, logExpiryOf(timestamp, log.later.windowMillis));
        return Number.isNaN(run.getTime()) ? null : run;
      });
    };
    const [caveat = null] = files > 0 ? await versioningNotes(snapshot.table) : [];
    return { reclaimableFiles: files, reclaimableBytes: bytes, problem: problem ?? caveat, keptUntil };
  }
}
