import { randomUUID } from 'node:crypto';
import { Inject, Injectable } from '@nestjs/common';
import { AuditTrail, type Actor } from '#lib/audit';
import { auditObjectOf, LogMirror, type RegisteredTable } from '#lib/catalog';
import { intervalText, RETENTION_PROPERTIES, retentionSettingsOf, type SizedFile } from '#lib/core';
import { hasCode, messageOf, WeirError } from '#lib/errors';
import type { JobContext } from '#lib/store';
import { describeFloor } from '../protection/protection.js';
import { Protections } from '../protection/protections.js';
import { Remover } from '../removal/remover.js';
import { withoutPaths } from '../reporting/surveys.js';
import { RETENTION_OPTIONS, type RetentionOptions } from '../retention-options.js';
import { enforcedFrom, loweredOf, rulesOf, type RetentionKind } from './rules.js';
import { RunRecords, type RetentionRun, type RetentionStep } from './run-records.js';
import { Steps, type StepContext } from './steps.js';

export interface Occasion {
  readonly table: RegisteredTable;
  readonly actor: Actor;
  readonly action: string;
  readonly dryRun: boolean;
  readonly job: JobContext;
}

type Work = (context: StepContext) => Promise<unknown>;
type Perform = (kind: RetentionKind, outcome: RetentionStep['outcome'], work: Work) => Promise<void>;

const HELD = 'A legal hold covers the table.';

/** Trying again would not help. */
const isRefusal = (error: unknown): boolean =>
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
    private readonly steps: Steps,
    private readonly records: RunRecords,
    private readonly audit: AuditTrail,
  ) {}

  async vacuum(
    occasion: Occasion,
    retainMillis?: number,
  ): Promise<{ run: RetentionRun; files: readonly SizedFile[] }> {
    let files: readonly SizedFile[] = [];
    const run = await this.recorded(occasion, (perform) =>
      perform('FILES', occasion.dryRun ? 'WOULD_REMOVE' : 'REMOVED', async (context) => {
        files = await this.steps.files(context, retainMillis);
      }),
    );
    return { run, files };
  }

  /** One kind's refusal does not stop the others. Only the schedule waits for the grace period. */
  enforce(occasion: Occasion, { scheduled = false } = {}): Promise<RetentionRun> {
    const { table, dryRun } = occasion;
    const from = enforcedFrom(table.securable, this.options.retentionGraceDays);
    const grace =
      scheduled && from > new Date() ? `The grace period lasts until ${from.toISOString()}.` : null;
    return this.recorded(occasion, async (perform) => {
      const attempt: Perform = (...step) =>
        perform(...step).catch((error: unknown) => {
          if (!isRefusal(error)) throw error;
        });
      await this.putBack(occasion, attempt);
      const work: [RetentionKind, Work][] = [
        ['ROWS', (context) => this.steps.rows(context)],
        ['FILES', (context) => this.steps.files(context)],
        ['TRANSACTIONS', (context) => this.steps.transactions(context)],
        ['LOG', (context) => this.steps.log(context)],
      ];
      for (const [kind, run] of work) {
        await attempt(kind, 'REPORTED', async (context) => {
          const { snapshot, step } = context;
          const settings = retentionSettingsOf(snapshot);
          const protection = await this.protections.of(table);
          const rule = rulesOf(table.securable, settings, protection).find((each) => each.kind === kind)!;
          const reason = rule.reason ?? grace;
          if (settings.problems.size > 0 || (reason === null && protection.holds.length > 0)) {
            Object.assign(step, { outcome: 'BLOCKED', reason: reason ?? HELD });
            return;
          }
          if (reason === null) step.outcome = dryRun ? 'WOULD_REMOVE' : 'REMOVED';
          if (rule.seconds !== null) await run({ ...context, removes: step.outcome === 'REMOVED' });
          if (reason !== null) step.reason = `${reason} ${step.reason}`.trim();
        });
      }
    });
  }

  /** It only ever keeps more, so neither a hold nor the grace period stops it. */
  private async putBack({ table, dryRun }: Occasion, perform: Perform): Promise<void> {
    const protection = await this.protections.of(table);
    const { floor } = protection;
    if (!floor) return;
    const settings = retentionSettingsOf(await this.mirror.latest(table));
    const isOn = !dryRun && settings.mode === 'enforce';
    for (const kind of loweredOf(settings, protection)) {
      const [name, value] = [RETENTION_PROPERTIES[kind], `interval ${intervalText(floor.millis)}`];
      await perform(kind === 'log' ? 'LOG' : 'FILES', isOn ? 'RESTORED' : 'REPORTED', async (context) => {
        const { snapshot, step, commitInfo } = context;
        step.reason = `${name} is below the ${describeFloor(floor)}, and ${isOn ? 'was' : 'would be'} set to '${value}'.`;
        if (isOn && loweredOf(retentionSettingsOf(snapshot), protection).includes(kind))
          await snapshot.table.alter([{ kind: 'setProperties', properties: { [name]: value } }], {
            snapshot,
            commitInfo,
          });
      });
    }
  }

  /** Each step is in the record before it starts, and again after each batch. */
  private async recorded(
    occasion: Occasion,
    work: (perform: Perform) => Promise<void>,
  ): Promise<RetentionRun> {
    const { table, actor, action, dryRun, job } = occasion;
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
            step,
            save,
          });
        } catch (error) {
          Object.assign(step, {
            outcome: isRefusal(error) ? 'BLOCKED' : 'FAILED',
            reason: withoutPaths(error),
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
