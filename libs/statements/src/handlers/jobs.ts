import { Injectable } from '@nestjs/common';
import { JobBoard } from '#lib/catalog';
import type { Rows } from '#lib/core';
import type { Statement } from '#lib/sql';
import type { JobRecord } from '#lib/store';
import type { Request } from '../handler.js';
import { count, json, listing, paged, text, time, type ResultColumn } from '../listing.js';

const JOB: Record<string, ResultColumn<JobRecord>> = {
  job_id: text((row) => row.id),
  kind: text((row) => row.kind),
  object: text((row) => row.objectName),
  principal: text((row) => row.principalName),
  state: text((row) => row.state),
  step: text((row) => row.progress?.step),
  done: count((row) => row.progress?.done),
  total: count((row) => row.progress?.total),
  result: json((row) => row.result),
  error_code: text((row) => row.errorCode),
  error: text((row) => row.error),
  created_at: time((row) => row.createdAt),
  started_at: time((row) => row.startedAt),
  finished_at: time((row) => row.finishedAt),
};

/** The reply to a statement with ASYNC. */
export function queuedJob(id: string): Rows {
  return listing([id], { job_id: text((row) => row) });
}

@Injectable()
export class JobStatements {
  constructor(private readonly board: JobBoard) {}

  async showJobs({ on, limit }: Statement<'showJobs'>, { caller, session }: Request): Promise<Rows> {
    const target = on && session.target(on);
    return listing(await paged((page) => this.board.list(caller, target, page), limit), JOB);
  }

  async showJob({ id }: Statement<'showJob'>, { caller }: Request): Promise<Rows> {
    return listing([await this.board.get(caller, id)], JOB);
  }

  cancelJob({ id }: Statement<'cancelJob'>, { caller }: Request): Promise<void> {
    return this.board.cancel(caller, id);
  }
}
