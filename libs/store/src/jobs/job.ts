import type { JobEntity } from '../schema/store.entities.js';

export type JobState = 'QUEUED' | 'RUNNING' | 'SUCCEEDED' | 'FAILED' | 'CANCELLED';

export interface JobProgress {
  readonly step?: string | undefined;
  readonly done?: number | undefined;
  readonly total?: number | undefined;
}

export interface JobContext {
  readonly id: string;
  /** Aborted when the job is cancelled, the server stops, or another server has taken the job over. */
  readonly signal: AbortSignal;
  /** Costs nothing: the latest report is stored with the next heartbeat. */
  progress(progress: JobProgress): void;
}

/** Stewards see a job's progress and result, so neither may hold a column's values or a file's name. */
export type JobWork<Result = unknown> = (context: JobContext) => Promise<Result>;

export interface JobDefinition<Input> {
  /** May run again after a stop or a crash, so it must be able to resume. */
  run(input: Input, context: JobContext): Promise<unknown>;
  /** A cron expression in UTC. A scheduled run has no input, and its key is its kind. */
  readonly schedule?: string | undefined;
  /** Further attempts after a failure, with growing delays. */
  readonly retries?: number | undefined;
}

export interface JobRequest {
  readonly kind: string;
  /** Jobs with one key never run at the same time, on any server, whatever their kinds. */
  readonly key: string;
  /** The securable whose stewards may see the job. */
  readonly object?: { readonly id: string; readonly name: string } | undefined;
  readonly caller?: { readonly principalId: string; readonly principalName: string } | undefined;
}

export type JobRecord = Readonly<
  Omit<JobEntity, 'position' | 'key' | 'inQueue' | 'input' | 'cancelRequested' | 'heartbeatAt'>
>;

export interface JobFilter {
  readonly kind?: string | undefined;
  readonly objectId?: string | undefined;
  readonly principalId?: string | undefined;
}

export interface JobCount {
  readonly kind: string;
  readonly state: JobState;
  readonly count: number;
}
