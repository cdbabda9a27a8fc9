import { randomUUID } from 'node:crypto';
import { Inject, Injectable } from '@nestjs/common';
import type { Actor } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { auditObjectOf, type RegisteredTable } from '#lib/catalog';
import { LogMirror } from '#lib/catalog/internal';
import { retentionSettingsOf, type SizedFile, type Snapshot } from '#lib/core';
import { hasCode, messageOf, WeirError } from '#lib/errors';
import type { JobContext } from '#lib/store';
import { Protections } from '../protection/protections.js';
import { Remover } from '../removal/remover.js';
import { RETENTION_OPTIONS, type RetentionOptions } from '../retention-options.js';
import { Mender } from './mender.js';
import { mendsOf, reasonToDefer, type Mend } from './mends.js';
import { enforcedFrom, nextDeletingRun, verdictOf, type RetentionKind, type StepKind } from './rules.js';
import { RunRecords, publicReasonOf, type RetentionRun, type RetentionStep } from './run-records.js';
import { Steps, type StepContext, type Trail } from './steps.js';

export interface RunRequest {
  readonly table: RegisteredTable;
  readonly actor: Actor;
  readonly action: string;
  readonly dryRun: boolean;
  readonly job: JobContext;
}

type Work = (context: StepContext) => Promise<unknown>;
type Perform = (kind: StepKind, outcome: RetentionStep['outcome'], work: Work) => Promise<void>;

/** Trying again would not help. */
export const isRefusal = (error: unknown): boolean =>
  hasCode(
    error,
    'LEGAL_HOLD',
    'TABLE_DAMAGED',
    'UNSUPPORTED_FEATURE',
    'CONSTRAINT_VIOLATED',
    'FILE_OUTSIDE_TABLE',
  );

/** One recorded run on one table, whose key the caller holds. It checks no access. */
@Injectable()
export class Runner {
  constructor(
    @Inject(RETENTION_OPTIONS) private readonly options: RetentionOptions,
    private readonly mirror: LogMirror,
    private readonly protections: Protections,
    private readonly remover: Remover,
    private readonly mender: Mender,
    private readonly steps: Steps,
    private readonly records: RunRecords,
    private readonly audit: AuditTrail,
  ) {}

  async vacuum(
    request: RunRequest,
    retainMillis?: number,
  ): Promise<{ run: RetentionRun; files: readonly SizedFile[] }> {
    let files: readonly SizedFile[] = [];
    const run = await this.recorded(request, (perform) =>
      perform('FILES', request.dryRun ? 'WOULD_REMOVE' : 'REMOVED', async (context) => {
        files = await this.steps.files({ ...context, retainMillis });
      }),
    );
    return { run, files };
  }

  /** One kind's refusal does not stop the others. Only the schedule waits for the grace period. */
  enforce(
    request: RunRequest,
    { scheduled = false, only }: { scheduled?: boolean; only?: RetentionKind } = {},
  ): Promise<RetentionRun> {
    const { table, dryRun } = request;
    const from = enforcedFrom(table.securable, this.options.retentionGraceDays);
    const inGrace = from > new Date();
    const grace = scheduled && inGrace ? `The grace period lasts until ${from.toISOString()}.` : null;
    const first = nextDeletingRun(table.securable, this.options.retentionGraceDays).toISOString();
    const unlikeSchedule = inGrace
      ? `A run by hand skips the grace period: the schedule deletes nothing before ${first}.`
      : '';
    return this.recorded(request, async (perform) => {
      const attempt: Perform = (...step) =>
        perform(...step).catch((error: unknown) => {
          if (!isRefusal(error)) throw error;
        });
      // The failure is in the record. Storage that takes no commit still gets its report.
      await this.mend(request, grace !== null, perform).catch((error: unknown) => {
        if (!(error instanceof WeirError) || error.code === 'STORAGE_UNAVAILABLE') throw error;
      });
      const work: [RetentionKind, Work][] = [
        ['ROWS', (context) => this.steps.rows(context)],
        ['FILES', (context) => this.steps.files(context)],
        ['TRANSACTIONS', (context) => this.steps.transactions(context)],
        ['LOG', (context) => this.steps.log(context)],
      ];
      for (const [kind, run] of work.filter(([each]) => each === (only ?? each))) {
        await attempt(kind, 'REPORTED', async (context) => {
          const { snapshot, step, trail } = context;
          const protection = await this.protections.of(table);
          const verdict = verdictOf(kind, table.securable, retentionSettingsOf(snapshot), protection);
          const { retainMillis } = verdict;
          const reason = verdict.reason ?? grace;
          if (verdict.blocked) {
            Object.assign(step, { outcome: 'BLOCKED', reason });
            return;
          }
          if (reason === null) step.outcome = dryRun ? 'WOULD_REMOVE' : 'REMOVED';
          if (retainMillis !== undefined)
            await run({ ...context, retainMillis, removes: step.outcome === 'REMOVED' });
          if (kind === 'ROWS' && step.outcome === 'WOULD_REMOVE' && step.rows > 0) trail.wouldCommit = true;
          step.reason = (
            reason === null ? `${step.reason} ${unlikeSchedule}` : `${reason} ${step.reason}`
          ).trim();
        });
      }
    });
  }

  /** Each mend is a step, and the first of them commits all that are due. */
  private async mend(
    { table, actor, dryRun }: RunRequest,
    inGrace: boolean,
    perform: Perform,
  ): Promise<void> {
    const protection = await this.protections.of(table);
    const waitOf = (mend: Mend, snapshot: Snapshot): string | undefined =>
      reasonToDefer(mend, retentionSettingsOf(snapshot), protection, inGrace);
    const first = await this.mirror.latest(table);
    for (const mend of mendsOf(first, protection)) {
      const wait = waitOf(mend, first);
      const isOn = !dryRun && wait === undefined;
      await perform(mend.kind, isOn ? 'RESTORED' : 'REPORTED', async ({ snapshot, step, trail }) => {
        // Stewards see the reason, and a value such as a constraint can quote data.
        const set = mend.kind === 'PROPERTIES' ? 'respelled' : `set to '${mend.value}'`;
        const change = `${isOn ? 'was' : 'would be'} ${mend.value === undefined ? 'unset' : set}`;
        step.reason = `${mend.problem}, and ${wait ? `stays so ${wait}` : change}.`;
        if (dryRun && wait === undefined) trail.wouldCommit = true;
        if (!isOn) return;
        const due = mendsOf(snapshot, protection).filter((each) => waitOf(each, snapshot) === undefined);
        await this.mender.commit(actor, table, snapshot, due);
      });
    }
  }

  /** Each step is in the record before it starts, and again after each batch. */
  private async recorded(
    request: RunRequest,
    work: (perform: Perform) => Promise<void>,
  ): Promise<RetentionRun> {
    const { table, actor, action, dryRun, job } = request;
    const [object, now] = [auditObjectOf(table.securable), new Date()];
    const principal = actor.principalName;
    const run: RetentionRun = {
      id: randomUUID(),
      action,
      principal,
      dryRun,
      startedAt: now,
      finishedAt: null,
      steps: [],
    };
    const trail: Trail = {};
    const save = (): Promise<void> => this.records.save(object.id, run);
    const commitInfo = { userId: actor.principalId, userName: principal };
    const label = `${dryRun ? 'Dry run' : 'Run'} ${run.id}`;
    await this.audit.record(actor, { action, object, outcome: 'ALLOWED', reason: `${label} began` });
    try {
      await work(async (kind, outcome, perform) => {
        const step: RetentionStep = { kind, outcome, files: 0, bytes: 0, rows: 0, reason: '' };
        run.steps.push(step);
        await save();
        let failure: string | undefined;
        try {
          if (job.signal.aborted) throw new WeirError('CANCELLED', 'The run was cancelled');
          await this.remover.requireInPlace(table);
          const snapshot = await this.mirror.latest(table);
          await perform({
            table,
            snapshot,
            now,
            removes: outcome === 'REMOVED',
            job,
            commitInfo,
            runId: run.id,
            step,
            trail,
            save,
          });
        } catch (error) {
          Object.assign(step, {
            outcome: isRefusal(error) ? 'BLOCKED' : 'FAILED',
            reason: publicReasonOf(error),
          });
          failure = messageOf(error);
          throw error;
        } finally {
          if (
            failure ??
            (step.outcome === 'RESTORED' || (step.outcome === 'REMOVED' && step.files + step.rows > 0))
          ) {
            const reason = `${label}, ${kind}: ${step.files} files, ${step.bytes} bytes, ${step.rows} rows. ${failure ?? step.reason}`;
            await this.audit.record(actor, {
              action,
              object,
              outcome: failure ? 'FAILED' : 'ALLOWED',
              reason,
            });
          }
        }
      });
    } finally {
      run.finishedAt = new Date();
      await save();
    }
    await this.records.tidy(object.id);
    return run;
  }
}
