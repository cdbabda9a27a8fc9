import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { CommitChecks } from '#lib/catalog/internal';
import { hasCode, WeirError } from '#lib/errors';
import type { JobContext, JobRequest } from '#lib/store';
import { Jobs } from '#lib/store/internal';
import { ErasureStore } from '../requests/erasure-store.js';
import { ERASE, isSettled, type ReadableKeys, type StoredErasure } from '../requests/erasure.js';
import { Eraser } from './eraser.js';

/** No token: a request may wait for years. It runs with the privileges that its principal has by then. */
const callerOf = ({ principalId, principal }: StoredErasure): Caller => ({
  principalId,
  principalName: principal,
  door: 'job',
});

function listingOf({ id, scopeId, scope }: StoredErasure, caller: Caller): JobRequest {
  return { kind: ERASE, key: `erasure ${id}`, object: { id: scopeId, name: scope }, caller };
}

/** Runs erasures as jobs, which know a request only by its id. A job succeeds only if its request is done. */
@Injectable()
export class ErasureJobs {
  constructor(
    private readonly jobs: Jobs,
    private readonly store: ErasureStore,
    private readonly eraser: Eraser,
    commits: CommitChecks,
  ) {
    jobs.define<string>(ERASE, { run: (id, context) => this.runQueued(id, context) });
    jobs.define('RESUME ERASURES', { schedule: '*/5 * * * *', run: () => this.resumeDue() });
    commits.listeners.add(async ({ requestId, location }) => {
      if (requestId !== null) await store.reopen(requestId, location);
    });
  }

  /** The certificates say what is incomplete, so that is no error here. The keys stay out of the job's record. */
  async runNow(caller: Caller, erasure: StoredErasure): Promise<ReadableKeys | undefined> {
    let keys: ReadableKeys | undefined;
    const work = (context: JobContext): Promise<unknown> =>
      this.run(caller, erasure.id, context, (readable) => (keys = readable));
    await this.jobs.run(listingOf(erasure, caller), work, caller.signal).catch((error: unknown) => {
      if (!hasCode(error, 'INCOMPLETE')) throw error;
    });
    return keys;
  }

  enqueue(erasure: StoredErasure): Promise<string> {
    return this.jobs.enqueue(listingOf(erasure, callerOf(erasure)), erasure.id, { unlessPending: true });
  }

  /** Queues the pending requests whose time has come, or whose block may have ended. Gives the jobs' ids. */
  async resumeDue(): Promise<string[]> {
    await this.store.forgetFinishedValues();
    const ids: string[] = [];
    for (const erasure of await this.store.pending()) {
      if (erasure.isDue || (await this.mayBeFree(erasure))) ids.push(await this.enqueue(erasure));
    }
    return ids;
  }

  private async mayBeFree({ id }: StoredErasure): Promise<boolean> {
    for (const certificate of await this.store.certificatesOf(id)) {
      const { tableId, conditions } = certificate;
      if (!isSettled(certificate) && (await this.eraser.conditionsOf(tableId)) !== conditions) return true;
    }
    return false;
  }

  private async runQueued(id: string, context: JobContext): Promise<unknown> {
    const erasure = await this.store.get(id);
    return erasure && this.run(callerOf(erasure), id, context);
  }

  private async run(
    caller: Caller,
    id: string,
    context: JobContext,
    showKeys?: (keys: ReadableKeys) => void,
  ): Promise<{ erasure: string }> {
    if (!(await this.eraser.run(caller, id, context, showKeys))) return { erasure: id };
    throw new WeirError('INCOMPLETE', `The erasure ${id} is not complete`, {
      suggestion: `SHOW ERASURE '${id}' says why.`,
    });
  }
}
