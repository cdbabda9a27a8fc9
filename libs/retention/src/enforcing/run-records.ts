import { Injectable } from '@nestjs/common';
import type { Repository } from 'typeorm';
import { WeirError } from '#lib/errors';
import { pageBounds, toPage, type Page, type PageRequest } from '#lib/store';
import { Database } from '#lib/store/internal';
import { RetentionRunEntity } from './retention-run.entity.js';
import type { StepKind } from './rules.js';

export const OUTCOMES = ['REMOVED', 'WOULD_REMOVE', 'REPORTED', 'RESTORED', 'BLOCKED', 'FAILED'] as const;

/** It names no file and quotes no value, since stewards see it. */
export interface RetentionStep {
  readonly kind: StepKind;
  outcome: (typeof OUTCOMES)[number];
  files: number;
  bytes: number;
  rows: number;
  reason: string;
}

export type RetentionRun = Omit<RetentionRunEntity, 'tableId'>;

/** Stewards may be restricted, and the names of files hold partition values. */
export function publicReasonOf(error: unknown): string {
  if (error instanceof WeirError && error.publicText === undefined) return error.message;
  const cause = error instanceof WeirError ? `${error.code}: ${error.publicText}` : 'INTERNAL';
  return `It failed with ${cause}. The audit trail has the details.`;
}

const RUNS_KEPT_WITHOUT_REMOVALS = 30;

/** What each run removed, and why. It checks no access. */
@Injectable()
export class RunRecords {
  constructor(private readonly database: Database) {}

  async save(tableId: string, run: RetentionRun): Promise<void> {
    await this.runs.upsert({ ...run, tableId }, ['id']);
  }

  /** The run's row expiry did not stand. Resolves to its table's id, if there is such a run. */
  async undoExpiry(runId: string): Promise<string | undefined> {
    const row = await this.runs.findOneBy({ id: runId });
    if (!row) return undefined;
    const undone = {
      outcome: 'FAILED',
      rows: 0,
      reason: 'Another writer replaced its commit, so it runs again.',
    } as const;
    const steps = row.steps.map((step) => (step.kind === 'ROWS' ? { ...step, ...undone } : step));
    await this.runs.update({ id: runId }, { steps });
    return row.tableId;
  }

  /** Runs that removed something are kept for good. */
  async tidy(tableId: string): Promise<void> {
    await this.database.query(
      `DELETE FROM retention_runs WHERE id IN (
         SELECT id FROM retention_runs WHERE table_id = $1 AND finished_at IS NOT NULL AND NOT EXISTS (
           SELECT FROM json_to_recordset(steps) AS s(outcome text, files bigint, rows bigint)
           WHERE outcome NOT IN ('WOULD_REMOVE', 'REPORTED') AND s.files + s.rows > 0)
         ORDER BY started_at DESC OFFSET ${RUNS_KEPT_WITHOUT_REMOVALS})`,
      [tableId],
    );
  }

  /** Newest first. */
  async list(tableId: string, request?: PageRequest): Promise<Page<RetentionRun>> {
    const { limit, after } = pageBounds(request);
    const rows = await this.database.query<RetentionRun>(
      `SELECT id, action, principal, dry_run AS "dryRun", started_at AS "startedAt", finished_at AS "finishedAt", steps
       FROM retention_runs WHERE table_id = $1 AND ($2::text IS NULL OR (started_at, id) <
         (SELECT started_at, id FROM retention_runs WHERE table_id = $1 AND id::text = $2))
       ORDER BY started_at DESC, id DESC LIMIT $3`,
      [tableId, after ?? null, limit + 1],
    );
    return toPage(rows, limit, ({ id }) => id);
  }

  private get runs(): Repository<RetentionRunEntity> {
    return this.database.repository(RetentionRunEntity);
  }
}
