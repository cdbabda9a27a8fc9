import { setTimeout as sleep } from 'node:timers/promises';
import { Logger } from '@nestjs/common';
import { messageOf, WeirError } from '#lib/errors';
import { Periodic } from '../periodic.js';
import { LEASE_SECONDS, type Ending, type JobLedger, type Lease } from './job-ledger.js';
import type { JobProgress, JobWork } from './job.js';

const HEARTBEAT_MS = 2000;

/** One attempt at a job. It keeps the lease alive, and stops the work once it cannot. */
export class JobRun {
  private readonly controller = new AbortController();
  private progress: JobProgress | undefined;
  private renewedAt = Date.now();
  /** Stopped through no fault or wish of its own, so worth running again. */
  private interrupted = false;

  constructor(
    private readonly ledger: JobLedger,
    private readonly lease: Lease,
  ) {}

  cancel(): void {
    this.controller.abort(new WeirError('CANCELLED', 'The job was cancelled'));
  }

  interrupt(): void {
    this.interrupted ||= !this.controller.signal.aborted;
    this.controller.abort(new WeirError('CANCELLED', 'The job was interrupted'));
  }

  /** With `retries`, the job is one that the queue can deliver again. */
  async perform<Result>(work: JobWork<Result>, retries?: number): Promise<Result> {
    const heartbeat = new Periodic(`The heartbeat of ${this.lease.kind}`, HEARTBEAT_MS, () => this.renew());
    const end = async (ending: Ending): Promise<void> => {
      await heartbeat.stop();
      await this.ledger.end(this.lease, ending, this.progress).catch((error: unknown) => {
        new Logger('Store').warn(
          `The end of ${this.lease.kind} could not be recorded yet: ${messageOf(error)}`,
        );
        void this.endLater(ending);
      });
    };
    try {
      const { signal } = this.controller;
      const result = await work({ id: this.lease.id, signal, progress: (now) => (this.progress = now) });
      await end({ state: 'SUCCEEDED', result });
      return result;
    } catch (error) {
      await end({ state: this.stateAfterFailure(retries), ...this.describe(error) });
      throw error;
    }
  }

  /** Otherwise a short outage would keep the key taken for a whole lease, and then repeat the finished work. */
  private async endLater(ending: Ending): Promise<void> {
    for (let waited = 0; waited < LEASE_SECONDS * 1000; waited += HEARTBEAT_MS) {
      await sleep(HEARTBEAT_MS, undefined, { ref: false });
      try {
        return await this.ledger.end(this.lease, ending, this.progress);
      } catch {
        // The lease runs out if no try gets through.
      }
    }
  }

  private stateAfterFailure(retries: number | undefined): Ending['state'] {
    if (this.interrupted && retries !== undefined) return 'QUEUED';
    if (this.controller.signal.aborted) return 'CANCELLED';
    return this.lease.attempts <= (retries ?? 0) ? 'QUEUED' : 'FAILED';
  }

  private describe(thrown: unknown): Pick<Ending, 'errorCode' | 'error'> {
    const error: unknown = this.controller.signal.aborted ? this.controller.signal.reason : thrown;
    if (error instanceof WeirError) return { errorCode: error.code, error: error.message };
    new Logger('Store').error(`The job ${this.lease.id} (${this.lease.kind}) failed: ${messageOf(error)}`);
    return { errorCode: 'INTERNAL', error: "An internal error. The server's log has the details." };
  }

  private async renew(): Promise<void> {
    // Also while the database hangs: the work must stop before another server may take the key.
    const lapse = this.renewedAt + (LEASE_SECONDS * 1000) / 2 - Date.now();
    const deadline = setTimeout(() => this.interrupt(), Math.max(lapse, HEARTBEAT_MS));
    try {
      const asked = Date.now();
      if (!(await this.ledger.renew(this.lease, this.progress))) this.cancel();
      this.renewedAt = asked;
    } catch (error) {
      if (lapse <= 0) this.interrupt();
      throw error;
    } finally {
      clearTimeout(deadline);
    }
  }
}
