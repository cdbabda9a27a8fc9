import { Injectable } from '@nestjs/common';
import { SchemaSync, SyncRuns, SyncSchedules, type SyncRequest, type SyncScheduleInfo } from '#lib/catalog';
import type { Rows } from '#lib/core';
import { RetentionReports } from '#lib/retention';
import { parseName, type Statement } from '#lib/sql';
import type { Request } from '../handler.js';
import { count, counts, flag, listing, paged, text, time, type ResultColumn } from '../listing.js';
import { queuedJob } from './jobs.js';

const MAX_NAMED = 3;

/** Messages name tables, since a script shows only its last statement's rows. */
function someOf(tables: readonly string[]): string {
  const more = tables.length > MAX_NAMED ? ` and ${tables.length - MAX_NAMED} more` : '';
  return tables.slice(0, MAX_NAMED).join(', ') + more;
}

const SCHEDULE: Record<string, ResultColumn<SyncScheduleInfo>> = {
  schedule_id: text((row) => row.id),
  catalog: text((row) => row.catalog),
  location: text((row) => row.location),
  dry_run: flag((row) => row.dryRun),
  every_minutes: count((row) => row.everyMinutes),
  author: text((row) => row.author),
  next_run_at: time((row) => row.nextRunAt),
  state: text((row) => row.state),
  last_run_at: time((row) => row.lastRunAt),
  last_job_id: text((row) => row.lastJobId),
  counts: counts((row) => row.counts && Object.entries(row.counts)),
  error_code: text((row) => row.errorCode),
  error: text((row) => row.error),
};

@Injectable()
export class SyncStatements {
  constructor(
    private readonly sync: SchemaSync,
    private readonly runs: SyncRuns,
    private readonly schedules: SyncSchedules,
    private readonly retention: RetentionReports,
  ) {}

  async syncSchema(statement: Statement<'syncSchema'>, request: Request): Promise<Rows> {
    const { schema, from, dryRun } = statement;
    const wanted = { schema: request.session.name('SCHEMA', schema), from, dryRun };
    if (statement.async) return queuedJob(await this.runs.enqueue(request.caller, wanted));
    return this.syncNow(wanted, request);
  }

  async syncCatalog(statement: Statement<'syncCatalog'>, request: Request): Promise<Rows> {
    const { catalog, from, dryRun, everyMinutes } = statement;
    const wanted = { catalog, from, dryRun };
    if (everyMinutes !== undefined)
      return listing([await this.schedules.set(request.caller, wanted, everyMinutes)], SCHEDULE);
    if (statement.async) return queuedJob(await this.runs.enqueue(request.caller, wanted));
    return this.syncNow(wanted, request);
  }

  async showSyncSchedules({ catalog }: Statement<'showSyncSchedules'>, { caller }: Request): Promise<Rows> {
    return listing(await this.schedules.list(caller, catalog), SCHEDULE);
  }

  dropSyncSchedule({ id, ifExists }: Statement<'dropSyncSchedule'>, { caller }: Request): Promise<void> {
    return this.schedules.drop(caller, id, { ifExists });
  }

  async showSyncReport({ of, limit }: Statement<'showSyncReport'>, { caller }: Request): Promise<Rows> {
    return listing(await paged((page) => this.runs.report(caller, of, page), limit), {
      time: time((row) => row.time),
      job_id: text((row) => row.jobId),
      table: text((row) => row.table),
      status: text((row) => row.status),
      location: text((row) => row.location),
      message: text((row) => row.message),
    });
  }

  private async syncNow(wanted: SyncRequest, { caller, session }: Request): Promise<Rows> {
    const outcomes = await this.sync.start(caller, wanted);
    const { retention } = this;
    session.worksWhileRead = true;
    async function* withNotices(): typeof outcomes {
      const failed: string[] = [];
      const vanished: string[] = [];
      for await (const batch of outcomes) {
        const fresh = batch.filter(({ status }) => status === 'REGISTERED');
        const names = fresh.map(({ table }) => parseName(table!));
        const notices = names.length > 0 ? await retention.noticesOfEach(caller, names) : [];
        yield batch.map((outcome) => {
          const { status, table, message } = outcome;
          if (status === 'FAILED') failed.push(table!);
          if (status === 'VANISHED') vanished.push(table!);
          if (message && ['REGISTERED', 'WOULD_REGISTER'].includes(status)) session.warn([message]);
          const [notice] = notices[fresh.indexOf(outcome)] ?? [];
          return { ...outcome, message: [message, notice].filter(Boolean).join(' ') || null };
        });
      }
      if (vanished.length > 0) session.warn([`SYNC found no log for ${someOf(vanished)}.`]);
      if (failed.length > 0) session.fail(`SYNC cannot register ${someOf(failed)}. Its FAILED rows say why.`);
    }
    return listing(withNotices(), {
      progress: text((row) => row.progress),
      table: text((row) => row.table),
      status: text((row) => row.status),
      location: text((row) => row.location),
      message: text((row) => row.message),
    });
  }
}
