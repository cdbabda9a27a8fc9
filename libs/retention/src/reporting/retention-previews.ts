import { randomUUID } from 'node:crypto';
import { Inject, Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { auditObjectOf, withRedactedPaths, type RegisteredTable } from '#lib/catalog';
import { retentionSettingsOf, supposingRetention, type RetentionChange, type Snapshot } from '#lib/core';
import { WriteAdmission } from '#lib/governed-write/internal';
import { Gatekeeper } from '#lib/identity';
import type { Name } from '#lib/sql';
import { nextDeletingRun, verdictOf } from '../enforcing/rules.js';
import { publicReasonOf, type RetentionStep } from '../enforcing/run-records.js';
import { isRefusal } from '../enforcing/runner.js';
import { Steps } from '../enforcing/steps.js';
import { ProtectionGuards } from '../protection/guards.js';
import { Protections } from '../protection/protections.js';
import { Remover } from '../removal/remover.js';
import { RETENTION_OPTIONS, type RetentionOptions } from '../retention-options.js';

export interface RetentionPreview {
  /** The first scheduled run after the grace period, for which the steps are counted. */
  readonly runAt: Date;
  readonly steps: readonly RetentionStep[];
}

const ACTION = 'PREVIEW RETENTION';
const STEPS = { ROWS: 'rows', FILES: 'files', TRANSACTIONS: 'transactions', LOG: 'log' } as const;

/** What the schedule would delete under other properties. It counts rows, so it needs what enforcement needs. */
@Injectable()
export class RetentionPreviews {
  constructor(
    @Inject(RETENTION_OPTIONS) private readonly options: RetentionOptions,
    private readonly gatekeeper: Gatekeeper,
    private readonly admission: WriteAdmission,
    private readonly protections: Protections,
    private readonly guards: ProtectionGuards,
    private readonly remover: Remover,
    private readonly steps: Steps,
    private readonly audit: AuditTrail,
  ) {}

  of(caller: Caller, name: Name, change: RetentionChange): Promise<RetentionPreview> {
    return this.gatekeeper.attempt(caller, ACTION, async () => {
      const { access, table, snapshot } = await this.admission.open(caller, { action: ACTION, table: name });
      const supposed = supposingRetention(snapshot, change);
      await this.guards.requireFloorKept(table, snapshot, supposed.properties);
      const object = auditObjectOf(table.securable);
      await this.audit.record(caller, { action: ACTION, object, outcome: 'ALLOWED' });
      const runAt = nextDeletingRun(table.securable, this.options.retentionGraceDays);
      const steps: RetentionStep[] = [];
      await withRedactedPaths(access, table, async () => {
        for (const kind of Object.keys(STEPS) as (keyof typeof STEPS)[])
          steps.push(await this.count(kind, table, supposed, runAt, caller.signal));
      });
      return { runAt, steps };
    });
  }

  /** Unlike a dry run, it also counts under a hold, since the properties outlast it. */
  private async count(
    kind: keyof typeof STEPS,
    table: RegisteredTable,
    snapshot: Snapshot,
    now: Date,
    signal = new AbortController().signal,
  ): Promise<RetentionStep> {
    const [settings, protection] = [retentionSettingsOf(snapshot), await this.protections.of(table)];
    const { blocked, reason, retainMillis } = verdictOf(kind, table.securable, settings, protection);
    const outcome = blocked ? 'BLOCKED' : reason === null ? 'WOULD_REMOVE' : 'REPORTED';
    const step: RetentionStep = { kind, outcome, files: 0, bytes: 0, rows: 0, reason: '' };
    try {
      await this.remover.requireInPlace(table);
      if (retainMillis !== undefined && settings.problems.size === 0)
        await this.steps[STEPS[kind]]({
          table,
          snapshot,
          now,
          retainMillis,
          step,
          removes: false,
          runId: randomUUID(),
          // Saving the properties is a commit.
          trail: { wouldCommit: true },
          job: { signal, progress: () => undefined },
          commitInfo: undefined,
          save: () => Promise.resolve(),
        });
    } catch (error) {
      if (!isRefusal(error)) throw error;
      return { ...step, outcome: 'BLOCKED', reason: publicReasonOf(error) };
    }
    return { ...step, reason: `${reason ?? ''} ${step.reason}`.trim() };
  }
}
