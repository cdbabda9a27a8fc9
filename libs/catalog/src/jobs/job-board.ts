import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { WeirError } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import { isAdmin, type Subject } from '#lib/policy';
import type { Target } from '#lib/sql';
import type { JobRecord, Page, PageRequest } from '#lib/store';
import { Jobs } from '#lib/store/internal';
import { Authorizer, type StoredAccess } from '../access/authorizer.js';
import { SecurableStore } from '../namespace/securable-store.js';
import { mayKnowStorage } from '../tables/redaction.js';
import { TableStore } from '../tables/table-store.js';

/** Shows a job to whoever started it, to the stewards of its object, and to admins. */
@Injectable()
export class JobBoard {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly authorizer: Authorizer,
    private readonly securables: SecurableStore,
    private readonly tables: TableStore,
    private readonly jobs: Jobs,
    private readonly audit: AuditTrail,
  ) {}

  /** Newest first. Without `on`, the caller's own jobs, or all for an admin. */
  list(caller: Caller, on: Target | undefined, request?: PageRequest): Promise<Page<JobRecord>> {
    return this.gatekeeper.read(caller, 'SHOW JOBS', async (subject) => {
      const access = on && (await this.authorizer.see(subject, on));
      const seesAll = isAdmin(subject) || access?.manages;
      const filter = { objectId: access?.securable.id, principalId: seesAll ? undefined : subject.id };
      const page = await this.jobs.list(filter, request);
      return { ...page, items: await Promise.all(page.items.map((job) => this.shownTo(subject, job))) };
    });
  }

  get(caller: Caller, id: string): Promise<JobRecord> {
    return this.find(caller, 'SHOW JOB', id);
  }

  async cancel(caller: Caller, id: string): Promise<void> {
    const job = await this.find(caller, 'CANCEL JOB', id);
    if (job.finishedAt) throw new WeirError('INVALID_ARGUMENT', `The job has already ended: ${job.state}`);
    const object = { id: job.id, kind: 'JOB', name: job.kind };
    await this.audit.record(caller, { action: 'CANCEL JOB', object, outcome: 'ALLOWED' });
    await this.jobs.cancel(job.id);
  }

  private find(caller: Caller, action: string, id: string): Promise<JobRecord> {
    return this.gatekeeper.read(caller, action, async (subject) => {
      const job = await this.jobs.get(id);
      if (
        job &&
        (job.principalId === subject.id || isAdmin(subject) || (await this.accessTo(subject, job))?.manages)
      )
        return this.shownTo(subject, job);
      throw new WeirError('NOT_FOUND', 'The job does not exist, or you may not see it', {
        refusal: job && { reason: `The job ${job.id} is another principal's` },
      });
    });
  }

  /** An error's text may name files or quote values, so others get it only if they may read all of the table. */
  private async shownTo(subject: Subject, job: JobRecord): Promise<JobRecord> {
    if (job.error === null || job.objectId === null || job.principalId === subject.id) return job;
    const access = await this.accessTo(subject, job);
    const open =
      access?.securable.kind === 'TABLE' &&
      access.can('SELECT') &&
      mayKnowStorage(access, await this.tables.get(access.securable));
    return open ? job : { ...job, error: null };
  }

  private async accessTo(subject: Subject, { objectId }: JobRecord): Promise<StoredAccess | undefined> {
    const securable = objectId === null ? undefined : await this.securables.byId(objectId);
    return securable && this.authorizer.accessTo(subject, securable);
  }
}
