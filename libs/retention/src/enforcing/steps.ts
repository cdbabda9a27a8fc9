import { Injectable } from '@nestjs/common';
import {
  countExpiredTransactions,
  expiryCondition,
  removeLogFiles,
  retentionSettingsOf,
  totalOf,
} from '#lib/core';
import type { RemovalOptions, SizedFile, WriteOptions } from '#lib/core';
import { Harvester } from '#lib/lineage/internal';
import type { JobContext } from '#lib/store';
import { Protections } from '../protection/protections.js';
import { Remover } from '../removal/remover.js';
import { Plans, type PlanRequest } from './plans.js';
import type { RetentionStep } from './run-records.js';

/** What a run's earlier steps mean for its later ones. */
export interface Trail {
  /** A dry run has passed over a commit that the real run makes. */
  wouldCommit?: boolean;
  /** The version whose checkpoint the run wrote. */
  checkpoint?: number;
}

export interface StepContext extends PlanRequest {
  readonly runId: string;
  readonly trail: Trail;
  /** False only counts. */
  readonly removes: boolean;
  readonly job: Pick<JobContext, 'signal' | 'progress'>;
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
    private readonly plans: Plans,
    private readonly remover: Remover,
    private readonly harvester: Harvester,
  ) {}

  /** Resolves to the expired files. */
  async files(context: StepContext): Promise<readonly SizedFile[]> {
    const { table, snapshot, step } = context;
    const { files, cutOff, notes, safeguards } = await this.plans.files(context);
    step.reason = [`Files that no version since ${cutOff.toISOString()} needs.`, ...notes].join(' ');
    if (!context.removes) Object.assign(step, totalOf(files));
    else
      await this.remover.remove(table, files, { ...counting(context, files.length), snapshot, safeguards });
    return files;
  }

  async log(context: StepContext): Promise<void> {
    const { table, snapshot, step, removes, job, trail } = context;
    const harvested = removes
      ? ((await this.harvester.harvestNow(table.securable.id, job.signal)) ?? -1)
      : Infinity;
    // The run's own checkpoint counts from the next run on, since no dry run or outlook has seen it.
    const plan = await this.plans.log(context, Math.min(harvested, (trail.checkpoint ?? Infinity) - 1));
    const files = plan.stages.flat();
    step.reason = [`Log files that no version since ${plan.cutOff.toISOString()} needs.`, ...plan.notes].join(
      ' ',
    );
    const beforeBatch = (): Promise<void> => this.remover.confirm(table, plan.safeguards);
    if (!removes) Object.assign(step, totalOf(files));
    else await removeLogFiles(snapshot, plan, { ...counting(context, files.length), beforeBatch });
  }

  /** Only a checkpoint can drop a `txn` action. */
  async transactions({ table, snapshot, now, step, removes, trail }: StepContext): Promise<void> {
    const expired = await countExpiredTransactions(snapshot, now);
    step.reason = 'Expired transaction ids, counted as rows.';
    if (expired === 0) return;
    const { version } = snapshot;
    const { checkpoints } = await (await snapshot.table.log()).list(version, version);
    if (checkpoints.length > 0 && !trail.wouldCommit) {
      step.reason = `${expired} expired transaction id(s) stay until the next commit, as this version has its checkpoint.`;
      return;
    }
    if (removes) {
      await this.protections.requireNoHold(table.securable.id);
      trail.checkpoint = (await snapshot.table.checkpoint()).version;
    }
    step.rows = expired;
  }

  async rows({ table, snapshot, now, step, removes, job, commitInfo, runId }: StepContext): Promise<void> {
    const { rows } = retentionSettingsOf(snapshot);
    if (!rows) return;
    step.reason = `Rows older than ${rows.text}: ${expiryCondition(rows, now)}.`;
    const { metrics } = await snapshot.table.expireRows({
      snapshot,
      now,
      commitInfo,
      requestId: runId,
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
