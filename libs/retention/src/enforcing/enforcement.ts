import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { type RegisteredTable, requireManage } from '#lib/catalog';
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
import { Jobs } from '#lib/store/internal';
import { belowFloor } from '../protection/protection.js';
import { Protections } from '../protection/protections.js';
import { Surveys } from '../reporting/surveys.js';
import type { RetentionRun } from './run-records.js';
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

/** VACUUM and ENFORCE RETENTION. Each holds the table's key, and plans afresh when it is resumed. */
@Injectable()
export class Enforcement {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly admission: WriteAdmission,
    private readonly protections: Protections,
    private readonly runner: Runner,
    private readonly surveys: Surveys,
    private readonly jobs: Jobs,
  ) {
    for (const kind of ['VACUUM', 'ENFORCE RETENTION'])
      jobs.define<CleanupJob>(kind, { run: async (job, context) => (await this.perform(job, context)).run });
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
    const request = { table, actor: caller, action, dryRun, job };
    if (action === 'VACUUM') return this.runner.vacuum(request, retainMillis);
    return { run: await this.runner.enforce(request).finally(() => this.surveys.renew(table)), files: [] };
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
