import { Injectable } from '@nestjs/common';
import { LessThan } from 'typeorm';
import type { Caller } from '#lib/audit';
import { WeirError } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import type { Name } from '#lib/sql';
import { pageBounds, toPage, type Page, type PageRequest } from '#lib/store';
import { Database } from '#lib/store/internal';
import { Authorizer } from '../access/authorizer.js';
import { JobBoard } from '../jobs/job-board.js';
import { SchemaSync, type SyncRequest } from '../tables/schema-sync.js';
import { SyncJobs } from './sync-jobs.js';
import type { SyncOutcome } from './sync-outcome.js';
import { SyncEntryEntity } from './sync.entities.js';

export interface SyncReportEntry extends Omit<SyncOutcome, 'progress'> {
  readonly jobId: string;
  readonly time: Date;
}

const ACTION = 'SHOW SYNC REPORT';

/** Starts a sync as a job, and shows what such jobs found. */
@Injectable()
export class SyncRuns {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly authorizer: Authorizer,
    private readonly board: JobBoard,
    private readonly sync: SchemaSync,
    private readonly jobs: SyncJobs,
  ) {}

  /** Resolves to the job's id. */
  async enqueue(caller: Caller, request: SyncRequest): Promise<string> {
    const { container, prefix } = await this.sync.admit(caller, request);
    return this.jobs.enqueue({
      ...('schema' in request
        ? { catalogId: container.parent!.id, schemaId: container.id }
        : { catalogId: container.id }),
      location: prefix,
      dryRun: request.dryRun ?? false,
      authorId: caller.principalId,
      authorName: caller.principalName,
    });
  }

  /** Newest first: of the caller's own jobs, and of all jobs in a catalog that it manages. */
  async report(
    caller: Caller,
    of: { readonly catalog: Name } | { readonly jobId: string },
    page?: PageRequest,
  ): Promise<Page<SyncReportEntry>> {
    const { limit, after } = pageBounds(page);
    if (after !== undefined && !/^\d{1,18}$/.test(after))
      throw new WeirError('INVALID_ARGUMENT', 'The cursor is not one that Weir gave out');
    if ('jobId' in of && !(await this.board.get(caller, of.jobId)).kind.includes('SYNC'))
      throw new WeirError('INVALID_ARGUMENT', 'The job is no sync');
    return this.gatekeeper.read(caller, ACTION, async (subject) => {
      const access =
        'catalog' in of && (await this.authorizer.see(subject, { kind: 'CATALOG', name: of.catalog }));
      const rows = await this.database.repository(SyncEntryEntity).find({
        where: {
          ...('jobId' in of && { jobId: of.jobId }),
          ...(access && {
            catalogId: access.securable.id,
            ...(!access.manages && { principalId: subject.id }),
          }),
          ...(after !== undefined && { position: LessThan(after) }),
        },
        order: { position: 'DESC' },
        take: limit + 1,
      });
      const { items, ...rest } = toPage(rows, limit, ({ position }) => position);
      return {
        ...rest,
        items: items.map(({ jobId, time, tableName, status, principalId, location, message }) => ({
          jobId,
          time,
          table: tableName,
          status,
          // They were worded for the job's principal. A steward may be restricted, and must then not learn a location.
          ...(principalId === subject.id ? { location, message } : { location: null, message: null }),
        })),
      };
    });
  }
}
