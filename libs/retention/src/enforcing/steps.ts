import { Injectable } from '@nestjs/common';
import type { RegisteredTable } from '#lib/catalog';
import {
  countExpiredTransactions,
  expiryCondition,
  planLogCleanup,
  planVacuum,
  removeLogFiles,
  retentionSettingsOf,
  totalOf,
} from '#lib/core';
import type { RemovalOptions, SizedFile, Snapshot, WriteOptions } from '#lib/core';
import { Harvester } from '#lib/lineage';
import type { JobContext } from '#lib/store';
import { Protections } from '../protection/protections.js';
import { CloneNeeds } from '../removal/clone-needs.js';
import { Remover } from '../removal/remover.js';
import type { RetentionStep } from './run-records.js';

export interface StepContext {
  readonly table: RegisteredTable;
  readonly snapshot: Snapshot;
  readonly now: Date;
  /** False only counts. */
  readonly removes: boolean;
  readonly job: JobContext;
  readonly commitInfo: WriteOptions['commitInfo'];
  /** Filled in as the work goes on, so that it is true also after a failure. */
  readonly step: RetentionStep;
  save(): Promise<void>;
}

/** The four kinds of clean-up. It checks no access. */
@Injectable()
export class Steps {
  constructor(
    private readonly protections: Protections,
    private readonly clones: CloneNeeds,
    private readonly remover: Remover,
    private readonly harvester: Harvester,
  ) {}

  /** Resolves to the expired files. */
  async files(context: StepContext, retainMillis?: number): Promise<readonly SizedFile[]> {
    const { table, snapshot, now, step } = context;
    const footing = await this.remover.footingOf(table.securable.id);
    const keep = await this.clones.of(table, now, footing.borrowers);
    const { floorMillis } = footing;
    const { files, cutOff, notes } = await planVacuum(snapshot, { now, retainMillis, floorMillis, keep });
    step.reason = [`Files that no version since ${cutOff.toISOString()} needs.`, ...notes].join(' ');
    if (!context.removes) Object.assign(step, totalOf(files));
    else await this.remover.remove(table, files, { ...counting(context, files.length), snapshot, footing });
    return files;
  }

  async log(context: StepContext): Promise<void> {
    const { table, snapshot, now, step, removes, job } = context;
    const { id } = table.securable;
    const footing = await this.remover.footingOf(id);
    const upTo = removes ? ((await this.harvester.harvestNow(id, job.signal)) ?? -1) : undefined;
    const plan = await planLogCleanup(snapshot, { now, floorMillis: footing.floorMillis, upTo });
    const files = plan.stages.flat();
    step.reason = [`Log files that no version since ${plan.cutOff.toISOString()} needs.`, ...plan.notes].join(
      ' ',
    );
    const beforeBatch = (): Promise<void> => this.remover.confirm(table, footing);
    if (!removes) Object.assign(step, totalOf(files));
    else await removeLogFiles(snapshot, plan, { ...counting(context, files.length), beforeBatch });
  }

  /** Only a checkpoint can drop a `txn` action. */
  async transactions({ table, snapshot, now, step, removes }: StepContext): Promise<void> {
    const expired = await countExpiredTransactions(snapshot, now);
    step.reason = 'Expired transaction ids, counted as rows.';
    if (removes && expired > 0) {
      await this.protections.requireNoHold(table.securable.id);
      if (!(await snapshot.table.checkpoint()).written) {
        step.reason = `${expired} expired transaction id(s) stay until the next commit, as this version has its checkpoint.`;
        return;
      }
    }
    step.rows = expired;
  }

  async rows({ table, snapshot, now, step, removes, job, commitInfo }: StepContext): Promise<void> {
    const { rows } = retentionSettingsOf(snapshot);
    if (!rows) return;
    step.reason = `Rows older than ${rows.text}: ${expiryCondition(rows, now)}.`;
    const { metrics } = await snapshot.table.expireRows({
      snapshot,
      now,
      commitInfo,
      dryRun: !removes,
      signal: job.signal,
      outsideRoots: table.sources.map(({ location }) => location),
      beforeCommit: () => this.protections.requireNoHold(table.securable.id),
    });
    step.rows = metrics['numDeletedRows'] ?? 0;
  }
}

function counting({ step, job, save }: StepContext, total: number): RemovalOptions {
  return {
    signal: job.signal,
    onBatch(batch) {
      step.files += batch.length;
      step.bytes += totalOf(batch).bytes;
      job.progress({
        step: `Deleting ${step.kind === 'LOG' ? 'log' : 'data'} files`,
        done: step.files,
        total,
      });
      return save();
    },
  };
}
