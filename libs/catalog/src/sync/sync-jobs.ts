import { createHash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { WeirError } from '#lib/errors';
import { Directory } from '#lib/identity/internal';
import { parseName } from '#lib/sql';
import type { JobContext, JobRequest } from '#lib/store';
import { Database, Jobs } from '#lib/store/internal';
import type { Repository } from 'typeorm';
import { SecurableStore } from '../namespace/securable-store.js';
import { RegistrationListeners } from '../tables/registration-listeners.js';
import { SchemaSync } from '../tables/schema-sync.js';
import type { SyncCounts, SyncOutcome } from './sync-outcome.js';
import { SyncEntryEntity, SyncScheduleEntity } from './sync.entities.js';

/** What to sync, and with whose privileges. */
export type SyncOrder = Pick<
  SyncScheduleEntity,
  'catalogId' | 'location' | 'dryRun' | 'authorId' | 'authorName'
> & {
  /** The one schema that gets every table. */
  readonly schemaId?: string;
};

export const SYNC_JOB = 'SYNC CATALOG';
const SCHEMA_JOB = 'SYNC SCHEMA';
const SCHEDULED = 'SCHEDULED SYNC';
/** How often the schedules are looked at. */
export const TICK_MINUTES = 5;

/** Runs a sync as a job, on request or on a schedule, and stores its report. A run checks its author's access. */
@Injectable()
export class SyncJobs {
  constructor(
    private readonly database: Database,
    private readonly jobs: Jobs,
    private readonly directory: Directory,
    private readonly securables: SecurableStore,
    private readonly sync: SchemaSync,
    private readonly listeners: RegistrationListeners,
  ) {
    for (const kind of [SYNC_JOB, SCHEMA_JOB])
      jobs.define<SyncOrder>(kind, { run: (order, job) => this.run(order, job, {}) });
    jobs.define<string>(SCHEDULED, { run: (id, job) => this.runScheduled(id, job) });
    jobs.define('QUEUE SYNCS', { schedule: `*/${TICK_MINUTES} * * * *`, run: () => this.queueDue() });
  }

  async enqueue(order: SyncOrder): Promise<string> {
    return this.jobs.enqueue(await this.listingOf(order.schemaId ? SCHEMA_JOB : SYNC_JOB, order), order);
  }

  /** Queues one run of each schedule whose time has come, whichever servers ask. Resolves to the jobs' ids. */
  async queueDue(): Promise<string[]> {
    // The minute of slack keeps a run that falls due just after a tick from waiting for the next one.
    const due = await this.database.query<{ id: string }>(
      `UPDATE sync_schedules SET next_run_at = every_minutes * interval '1 minute'
         + date_bin(every_minutes * interval '1 minute', greatest(now(), next_run_at), next_run_at)
       WHERE next_run_at <= now() + interval '1 minute' RETURNING id`,
    );
    const ids: string[] = [];
    for (const { id } of due) {
      const schedule = await this.schedules.findOneBy({ id });
      if (!schedule) continue;
      ids.push(
        await this.jobs.enqueue(await this.listingOf(SCHEDULED, schedule), id, { unlessPending: true }),
      );
    }
    return ids;
  }

  private async listingOf(kind: string, order: SyncOrder): Promise<JobRequest> {
    const { location, authorId, authorName } = order;
    const id = order.schemaId ?? order.catalogId;
    const container = await this.database.read(() => this.securables.byId(id));
    return {
      kind,
      key: `sync ${id} ${authorId} ${createHash('sha256').update(location).digest('hex')}`,
      object: { id, name: container?.fullName ?? '' },
      caller: { principalId: authorId, principalName: authorName },
    };
  }

  private async runScheduled(id: string, job: JobContext): Promise<SyncCounts | undefined> {
    const schedule = await this.schedules.findOneBy({ id });
    // The job is shown to the author for whom it was queued, and so must not run for a later one.
    if (!schedule || (await this.jobs.get(job.id))?.principalId !== schedule.authorId) return undefined;
    const counts: SyncCounts = {};
    let failure: Pick<WeirError, 'code' | 'message'> | undefined;
    try {
      return await this.run(schedule, job, counts, true);
    } catch (error) {
      failure = error instanceof WeirError ? error : { code: 'INTERNAL', message: 'An internal error.' };
      throw error;
    } finally {
      const ending = { errorCode: failure?.code ?? null, error: failure?.message ?? null };
      const lastRun = { jobId: job.id, endedAt: new Date().toISOString(), counts, ...ending };
      await this.schedules.update({ id, authorId: schedule.authorId }, { lastRun });
    }
  }

  private async run(
    order: SyncOrder,
    job: JobContext,
    counts: SyncCounts,
    isScheduled = false,
  ): Promise<SyncCounts> {
    const { catalogId, schemaId, location, dryRun, authorId } = order;
    const [container, author] = await this.database.read(
      async () =>
        [
          await this.securables.byId(schemaId ?? catalogId),
          (await this.directory.byIds([authorId])).get(authorId),
        ] as const,
    );
    if (!container)
      throw new WeirError('NOT_FOUND', `The ${schemaId ? 'schema' : 'catalog'} has been dropped`);
    if (!author?.active)
      throw new WeirError(
        'PERMISSION_DENIED',
        `The sync runs as ${order.authorName}, who is disabled or dropped`,
      );
    const caller: Caller = {
      principalId: authorId,
      principalName: author.name,
      door: 'job',
      signal: job.signal,
    };

    const name = parseName(container.fullName);
    job.progress({ step: 'Finding tables' });
    for await (const batch of await this.sync.start(caller, {
      ...(schemaId ? { schema: name } : { catalog: name, isScheduled }),
      from: location,
      dryRun,
    })) {
      for (const { status } of batch) counts[status] = (counts[status] ?? 0) + 1;
      await this.report(caller, catalogId, job.id, batch);
      const [done, total] = batch.at(-1)!.progress.split('/').map(Number);
      job.progress({ step: dryRun ? 'Checking tables' : 'Registering tables', done, total });
    }
    if (!counts.FAILED) return counts;
    throw new WeirError('INCOMPLETE', `SYNC cannot register ${counts.FAILED} of the tables`, {
      suggestion: `SHOW SYNC REPORT FOR JOB '${job.id}' says why.`,
    });
  }

  private async report(
    caller: Caller,
    catalogId: string,
    jobId: string,
    batch: readonly SyncOutcome[],
  ): Promise<void> {
    const news = batch.filter(({ status }) => status !== 'ALREADY_REGISTERED');
    if (news.length === 0) return;
    const fresh = news.filter(({ status }) => status === 'REGISTERED');
    const names = fresh.map(({ table }) => parseName(table!));
    const notices =
      names.length > 0 ? await Promise.all(this.listeners.notices.map((of) => of(caller, names))) : [];
    const common = { jobId, catalogId, principalId: caller.principalId, time: new Date() };
    await this.database.repository(SyncEntryEntity).insert(
      news.map((outcome) => {
        const { table, status, location } = outcome;
        const texts = [outcome.message, ...notices.flatMap((each) => each[fresh.indexOf(outcome)] ?? [])];
        const message = texts.filter(Boolean).join(' ').replaceAll('\0', '') || null;
        return { ...common, tableName: table, status, location, message };
      }),
    );
  }

  private get schedules(): Repository<SyncScheduleEntity> {
    return this.database.repository(SyncScheduleEntity);
  }
}
