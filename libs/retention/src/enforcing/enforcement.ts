import { Injectable } from '@nestjs/common';
import { JOB_ACTOR, type Caller } from '#lib/audit';
import { type RegisteredTable, requireManage } from '#lib/catalog';
import { CommitChecks, TableStore } from '#lib/catalog/internal';
import {
  assertRetainAllowed,
  intervalText,
  parseDuration,
  retentionSettingsOf,
  type SizedFile,
} from '#lib/core';
import { WeirError } from '#lib/errors';
import { intervalMillis } from '#lib/expr';
import { upkeepKeyOf } from '#lib/governed-write';
import { WriteAdmission } from '#lib/governed-write/internal';
import { Gatekeeper } from '#lib/identity';
import type { Name } from '#lib/sql';
import type { JobContext, JobRequest } from '#lib/store';
import { Database, Jobs } from '#lib/store/internal';
import { belowFloor } from '../protection/protection.js';
import { Protections } from '../protection/protections.js';
import { Surveys } from '../reporting/surveys.js';
import { DAILY_AT } from './rules.js';
import { RunRecords, type RetentionRun } from './run-records.js';
import { Runner } from './runner.js';

export interface Cleanup {
  readonly action: 'VACUUM' | 'ENFORCE RETENTION';
  readonly table: Name;
  readonly dryRun?: boolean | undefined;
  /** For VACUUM, such as '30 days'. */
  readonly retain?: string | undefined;
  readonly force?: boolean | undefined;
}

export interface CleanupOutcome {
  readonly run: RetentionRun;
  /** For VACUUM, those that had expired. */
  readonly files: readonly SizedFile[];
}

/** Survives JSON. The job runs with the privileges that its principal has by then. */
interface CleanupJob extends Omit<Cleanup, 'table'> {
  readonly table: { readonly id: string };
  readonly caller: Omit<Caller, 'signal' | 'issuedAt' | 'expiresAt'>;
}

const SCHEDULED = 'SCHEDULED RETENTION';
const REPEATED = 'REPEAT ROW EXPIRY';

/** VACUUM, ENFORCE RETENTION and the daily run. Each holds the table's key, and plans afresh when it is resumed. */
@Injectable()
export class Enforcement {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly admission: WriteAdmission,
    private readonly tables: TableStore,
    private readonly protections: Protections,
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
    for (const kind of ['VACUUM', 'ENFORCE RETENTION'])
      jobs.define<CleanupJob>(kind, { run: async (job, context) => (await this.perform(job, context)).run });
    jobs.define<string>(SCHEDULED, { retries: 2, run: (id, context) => this.onSchedule(id, context) });
    jobs.define('QUEUE RETENTION', {
      schedule: `${DAILY_AT.minute} ${DAILY_AT.hour} * * *`,
      run: (_, { signal }) => this.queueAll(signal),
    });
  }

  async run(caller: Caller, cleanup: Cleanup): Promise<CleanupOutcome> {
    const [request, job] = await this.jobFor(caller, cleanup);
    let files: readonly SizedFile[] = [];
    // A job's result is shown to stewards, so the names of files stay out of it.
    const work = async (context: JobContext): Promise<RetentionRun> => {
      const outcome = await this.perform(job, context);
      ({ files } = outcome);
      return outcome.run;
    };
    return { run: await this.jobs.run(request, work, caller.signal), files };
  }

  /** Resolves to the job's id. */
  async runLater(caller: Caller, cleanup: Cleanup): Promise<string> {
    return this.jobs.enqueue(...(await this.jobFor(caller, cleanup)));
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
    const occasion = { table, actor: JOB_ACTOR, action: SCHEDULED, dryRun: false, job };
    return this.runner.enforce(occasion, { scheduled: true }).finally(() => this.surveys.renew(table));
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

  private async jobFor(caller: Caller, cleanup: Cleanup): Promise<[JobRequest, CleanupJob]> {
    const { id, fullName: name } = (await this.admit(caller, cleanup)).table.securable;
    const { principalId, principalName, door, tokenId, requestId, statement } = caller;
    const lasting = { principalId, principalName, door, tokenId, requestId, statement };
    const { action, dryRun, retain, force } = cleanup;
    return [
      { kind: action, key: upkeepKeyOf(id), object: { id, name }, caller: lasting },
      { action, dryRun, retain, force, table: { id }, caller: lasting },
    ];
  }

  private async perform(cleanup: CleanupJob, job: JobContext): Promise<CleanupOutcome> {
    const { caller, action, dryRun = false } = cleanup;
    const { table, retainMillis } = await this.admit(caller, cleanup);
    const occasion = { table, actor: caller, action, dryRun, job };
    if (action === 'VACUUM') return this.runner.vacuum(occasion, retainMillis);
    return { run: await this.runner.enforce(occasion).finally(() => this.surveys.renew(table)), files: [] };
  }

  private admit(
    caller: Caller,
    { action, table: which, retain, force }: Cleanup | CleanupJob,
  ): Promise<{ table: RegisteredTable; retainMillis?: number | undefined }> {
    return this.gatekeeper.attempt(caller, action, async () => {
      const { access, table, snapshot } = await this.admission.open(caller, { action, table: which });
      if (action !== 'VACUUM') return { table };
      await this.protections.requireNoHold(table.securable.id);
      if (retain === undefined) return { table };
      const retainMillis = intervalMillis(retain) ?? parseDuration(retain)?.millis;
      if (retainMillis === undefined)
        throw new WeirError(
          'INVALID_ARGUMENT',
          "The retention must be a time of 0 or more, such as '30 days'",
        );
      const { floor } = await this.protections.of(table);
      if (floor && retainMillis < floor.millis)
        throw belowFloor(floor, table.securable, `A retention of ${intervalText(retainMillis)}`);
      assertRetainAllowed(snapshot, retainMillis, force);
      if (retainMillis < retentionSettingsOf(snapshot).files.millis)
        requireManage(access, "to vacuum below the table's retention");
      return { table, retainMillis };
    });
  }
}
