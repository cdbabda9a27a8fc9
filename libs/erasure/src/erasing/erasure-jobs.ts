import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { Jobs, type JobContext, type JobRequest } from '#lib/store';
import { ErasureStore } from '../requests/erasure-store.js';
import { ERASE, isWaiting, type StoredErasure } from '../requests/erasure.js';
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

/** Runs erasures as jobs, which know a request only by its id. */
@Injectable()
export class ErasureJobs {
  constructor(
    private readonly jobs: Jobs,
    private readonly store: ErasureStore,
    private readonly eraser: Eraser,
  ) {
    jobs.define<string>(ERASE, { run: (id, context) => this.runQueued(id, context) });
    jobs.define('RESUME ERASURES', { schedule: '*/5 * * * *', run: () => this.resumeDue() });
  }

  async runNow(caller: Caller, erasure: StoredErasure): Promise<void> {
    const work = (context: JobContext): Promise<void> => this.eraser.run(caller, erasure, context);
    await this.jobs.run(listingOf(erasure, caller), work, caller.signal);
  }

  enqueue(erasure: StoredErasure): Promise<string> {
    return this.jobs.enqueue(listingOf(erasure, callerOf(erasure)), erasure.id, { unlessPending: true });
  }

  /** Queues the pending requests whose time has come, or whose block may have ended. Gives the jobs' ids. */
  async resumeDue(): Promise<string[]> {
    const ids: string[] = [];
    for (const erasure of await this.store.pending()) {
      if (erasure.isDue || (await this.mayBeFree(erasure))) ids.push(await this.enqueue(erasure));
    }
    return ids;
  }

  private async mayBeFree({ id }: StoredErasure): Promise<boolean> {
    for (const { tableId, conditions } of (await this.store.certificatesOf(id)).filter(isWaiting)) {
      if ((await this.eraser.conditionsOf(tableId)) !== conditions) return true;
    }
    return false;
  }

  private async runQueued(id: string, context: JobContext): Promise<{ erasure: string }> {
    const erasure = await this.store.get(id);
    if (erasure) await this.eraser.run(callerOf(erasure), erasure, context);
    return { erasure: id };
  }
}
