import { Injectable } from '@nestjs/common';
import { JOB_ACTOR } from '#lib/audit';
import { CommitChecks, TableStore } from '#lib/catalog/internal';
import { upkeepKeyOf } from '#lib/governed-write';
import type { JobContext } from '#lib/store';
import { Database, Jobs } from '#lib/store/internal';
import { Surveys } from '../reporting/surveys.js';
import { DAILY_AT } from './rules.js';
import { RunRecords, type RetentionRun } from './run-records.js';
import { Runner } from './runner.js';

const SCHEDULED = 'SCHEDULED RETENTION';
const REPEATED = 'REPEAT ROW EXPIRY';

/** The runs that nobody asks for: the daily one, and the repeat of an expiry whose commit was replaced. */
@Injectable()
export class ScheduledRuns {
  constructor(
    private readonly database: Database,
    private readonly tables: TableStore,
    private readonly runner: Runner,
    private readonly surveys: Surveys,
    private readonly records: RunRecords,
    private readonly jobs: Jobs,
    commits: CommitChecks,
  ) {
    commits.listeners.add(async ({ requestId }) => {
      if (requestId !== null) await this.repeatExpiry(requestId);
    });
    jobs.define<string>(REPEATED, { retries: 2, run: (runId, context) => this.onRepeat(runId, context) });
    jobs.define<string>(SCHEDULED, { retries: 2, run: (id, context) => this.onSchedule(id, context) });
    jobs.define('QUEUE RETENTION', {
      schedule: `${DAILY_AT.minute} ${DAILY_AT.hour} * * *`,
      run: (_, { signal }) => this.queueAll(signal),
    });
  }

  /** What the schedule does: one job for each table. */
  async queueAll(signal?: AbortSignal): Promise<{ jobs: number }> {
    const rows = await this.database.query<{ id: string; name: string }>(
      `SELECT t.id, concat_ws('.', c.name, s.name, t.name) AS name FROM securables t
       JOIN securables s ON s.id = t.parent_id JOIN securables c ON c.id = s.parent_id WHERE t.kind = 'TABLE'`,
    );
    for (const object of rows) {
      signal?.throwIfAborted();
      const request = { kind: SCHEDULED, key: upkeepKeyOf(object.id), object };
      await this.jobs.enqueue(request, object.id, { unlessPending: true });
    }
    return { jobs: rows.length };
  }

  private async onSchedule(id: string, job: JobContext): Promise<RetentionRun | undefined> {
    const [table] = await this.database.read(() => this.tables.byIds([id]));
    if (!table) return undefined;
    const request = { table, actor: JOB_ACTOR, action: SCHEDULED, dryRun: false, job };
    return this.runner.enforce(request, { scheduled: true }).finally(() => this.surveys.renew(table));
  }

  private async repeatExpiry(runId: string): Promise<void> {
    const id = await this.records.undoExpiry(runId);
    const [table] = id === undefined ? [] : await this.database.read(() => this.tables.byIds([id]));
    if (!table) return;
    const object = { id: table.securable.id, name: table.securable.fullName };
    await this.jobs.enqueue({ kind: REPEATED, key: upkeepKeyOf(object.id), object }, runId, {
      unlessPending: true,
    });
  }

  /** The run may have been under way when its commit was replaced, and have stored its record again since. */
  private async onRepeat(runId: string, job: JobContext): Promise<RetentionRun | undefined> {
    const id = await this.records.undoExpiry(runId);
    const [table] = id === undefined ? [] : await this.database.read(() => this.tables.byIds([id]));
    if (!table) return undefined;
    return this.runner.enforce(
      { table, actor: JOB_ACTOR, action: REPEATED, dryRun: false, job },
      { only: 'ROWS' },
    );
  }
}
