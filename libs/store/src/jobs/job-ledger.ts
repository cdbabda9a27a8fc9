import { randomUUID } from 'node:crypto';
import { IsNull, LessThan, type Repository } from 'typeorm';
import { violates } from '../connection/failures.js';
import { pageBounds, toPage, type Page, type PageRequest } from '../paging.js';
import { olderThan } from '../schema/older-than.js';
import { JobEntity } from '../schema/store.entities.js';
import { UUID } from '../schema/uuid.js';
import type { Database } from '../transactions/database.js';
import type { JobCount, JobFilter, JobProgress, JobRecord, JobRequest, JobState } from './job.js';

/** A run whose server has been silent for this long no longer holds its key. */
export const LEASE_SECONDS = 60;
const KEPT_DAYS = 30;

/** Not the input, which may quote values. */
const SHOWN = {
  id: true,
  kind: true,
  state: true,
  objectId: true,
  objectName: true,
  principalId: true,
  principalName: true,
  progress: true,
  result: true,
  errorCode: true,
  error: true,
  attempts: true,
  createdAt: true,
  startedAt: true,
  finishedAt: true,
} satisfies Record<keyof JobRecord, true>;

/** One attempt's hold on a job's key. */
export type Lease = Readonly<Pick<JobEntity, 'id' | 'kind' | 'input' | 'attempts'>>;

export interface Ending {
  readonly state: Exclude<JobState, 'RUNNING'>;
  readonly result?: unknown;
  readonly errorCode?: string;
  readonly error?: string;
}

const json = (value: unknown): string | null =>
  value === undefined
    ? null
    : JSON.stringify(value, (_, part: unknown) => (typeof part === 'bigint' ? part.toString() : part));

/** The table of jobs, which is the truth about their states. It checks no access. */
export class JobLedger {
  constructor(private readonly database: Database) {}

  async add({ kind, key, object, caller }: JobRequest, queued?: { input: unknown }): Promise<string> {
    const id = randomUUID();
    await this.jobs.insert({
      id,
      kind,
      key,
      objectId: object?.id ?? null,
      objectName: object?.name ?? null,
      principalId: caller?.principalId ?? null,
      principalName: caller?.principalName ?? null,
      inQueue: !!queued,
      input: JSON.parse(json(queued?.input) ?? 'null'),
      state: 'QUEUED',
      heartbeatAt: () => 'now()',
    });
    return id;
  }

  /** 'busy' while another run holds the key, and 'over' where the job has ended or is gone. */
  async claim(id: string): Promise<Lease | 'busy' | 'over'> {
    await this.releaseAbandoned();
    try {
      const [lease] = await this.database.query<Lease>(
        `UPDATE jobs SET state = 'RUNNING', attempts = attempts + 1, started_at = now(), heartbeat_at = now()
         WHERE id = $1 AND state = 'QUEUED' AND NOT EXISTS (SELECT FROM jobs o WHERE o.key = jobs.key AND o.state = 'RUNNING')
         RETURNING id, kind, input, attempts`,
        [id],
      );
      if (lease) return lease;
    } catch (error) {
      if (!violates(error, 'unique')) throw error;
    }
    await this.jobs.update({ id, state: 'QUEUED' }, { heartbeatAt: () => 'now()' });
    return (await this.get(id))?.finishedAt === null ? 'busy' : 'over';
  }

  /** Resolves to whether the run may go on. */
  async renew({ id, attempts }: Lease, progress: JobProgress | undefined): Promise<boolean> {
    const [row] = await this.database.query<{ goesOn: boolean }>(
      `UPDATE jobs SET heartbeat_at = now(), progress = coalesce($3, progress)
       WHERE id = $1 AND attempts = $2 AND state = 'RUNNING' RETURNING NOT cancel_requested AS "goesOn"`,
      [id, attempts, json(progress)],
    );
    return row?.goesOn ?? false;
  }

  /** An input may quote values, so it is kept no longer than it is needed. */
  async end({ id, attempts }: Lease, ending: Ending, progress: JobProgress | undefined): Promise<void> {
    await this.database.query(
      `UPDATE jobs SET state = $3, result = $4, error_code = $5, error = $6, progress = coalesce($7, progress),
         input = CASE WHEN $3 = 'QUEUED' THEN input END, finished_at = CASE WHEN $3 <> 'QUEUED' THEN now() END
       WHERE id = $1 AND attempts = $2 AND state = 'RUNNING'`,
      [
        id,
        attempts,
        ending.state,
        json(ending.result),
        ending.errorCode,
        ending.error?.replaceAll('\0', ''),
        json(progress),
      ],
    );
  }

  async cancel(id: string): Promise<void> {
    await this.jobs.update({ id, finishedAt: IsNull() }, { cancelRequested: true });
    await this.jobs.update(
      { id, state: 'QUEUED' },
      { state: 'CANCELLED', input: () => 'NULL', finishedAt: () => 'now()' },
    );
  }

  async get(id: string): Promise<JobRecord | undefined> {
    if (!UUID.test(id)) return undefined;
    return (await this.jobs.findOne({ select: SHOWN, where: { id } })) ?? undefined;
  }

  /** Newest first. */
  async list({ kind, objectId, principalId }: JobFilter, page?: PageRequest): Promise<Page<JobRecord>> {
    const { limit, after } = pageBounds(page);
    const rows = await this.jobs.find({
      select: { ...SHOWN, position: true },
      where: {
        ...(typeof kind === 'string' && { kind }),
        ...(typeof objectId === 'string' && { objectId }),
        ...(typeof principalId === 'string' && { principalId }),
        ...(after !== undefined && { position: LessThan(after) }),
      },
      order: { position: 'DESC' },
      take: limit + 1,
    });
    return toPage(rows, limit, ({ position }) => position);
  }

  /** The id of a job in the queue that has not ended, of that kind and key if they are given. */
  async pending(like?: Pick<JobRequest, 'kind' | 'key'>): Promise<string | undefined> {
    const row = await this.jobs.findOne({
      select: { id: true },
      where: { finishedAt: IsNull(), inQueue: true, ...(like && { kind: like.kind, key: like.key }) },
    });
    return row?.id;
  }

  counts(): Promise<JobCount[]> {
    return this.database.query<JobCount>(
      `SELECT kind, state, count(*)::int FROM jobs
       WHERE finished_at IS NULL OR finished_at > now() - interval '1 day' GROUP BY kind, state`,
    );
  }

  /** Forgets old jobs, and gives up on those that the queue has lost or stopped delivering. */
  async tidy(): Promise<void> {
    await this.releaseAbandoned();
    await this.jobs.update(
      { finishedAt: IsNull(), state: 'QUEUED', heartbeatAt: olderThan('1 day') },
      {
        state: 'FAILED',
        errorCode: 'INTERNAL',
        error: 'The job was not run within a day.',
        input: () => 'NULL',
        finishedAt: () => 'now()',
      },
    );
    await this.jobs.delete({ finishedAt: olderThan(`${KEPT_DAYS} days`) });
  }

  /**
   * Frees the keys of silent servers, or with `all` of every server. The queue delivers its own jobs again.
   * Any other ended with its server.
   */
  async releaseAbandoned({ all = false } = {}): Promise<void> {
    await this.database.query(
      `UPDATE jobs SET state = CASE WHEN in_queue THEN 'QUEUED' ELSE 'FAILED' END,
         finished_at = CASE WHEN NOT in_queue THEN now() END,
         error_code = 'CANCELLED', error = 'The server that ran the job stopped answering.'
       WHERE finished_at IS NULL AND (state = 'RUNNING' OR NOT in_queue)
         AND ($1 OR heartbeat_at < now() - interval '${LEASE_SECONDS} seconds')`,
      [all],
    );
  }

  private get jobs(): Repository<JobEntity> {
    return this.database.repository(JobEntity);
  }
}
