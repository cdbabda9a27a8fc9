import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { WeirError } from '#lib/errors';
import type { DecodeReply } from './decode-worker.js';
import { decode, type DecodeJob } from './decode.js';
import type { LogChanges } from './log-changes.js';

/** About 10 ms of work. Less than this is not worth a thread. */
const MOST_INLINE_BYTES = 1024 * 1024;
const MOST_WORKERS = Math.min(4, availableParallelism());
const IDLE_MILLISECONDS = 2000;

/** Decodes log files, the big ones in worker threads that live only while there is work. */
export class Decoders {
  private readonly workers = new Set<Worker>();
  private readonly idle = new Map<Worker, NodeJS.Timeout>();
  private readonly waiting: (() => void)[] = [];
  private running = 0;

  /** The job's bytes may be handed over to another thread. */
  async decode(job: DecodeJob): Promise<LogChanges> {
    if (job.files.reduce((sum, file) => sum + file.bytes.length, 0) <= MOST_INLINE_BYTES) return decode(job);
    if (this.running < MOST_WORKERS) this.running++;
    else await new Promise<void>((resume) => this.waiting.push(resume));
    try {
      const worker = this.borrow();
      const reply = await ask(worker, job);
      this.giveBack(worker);
      if ('code' in reply) throw new WeirError(reply.code, reply.problem);
      return reply.changes;
    } finally {
      const next = this.waiting.shift();
      if (next) next();
      else this.running--;
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.workers].map((worker) => this.retire(worker)));
  }

  private borrow(): Worker {
    for (const [worker, timer] of this.idle) {
      clearTimeout(timer);
      this.idle.delete(worker);
      worker.ref();
      return worker;
    }
    const script = createRequire(import.meta.url).resolve('#built/libs/core/src/snapshot/decode-worker');
    // The process's own flags, such as --input-type or a loader, are not meant for this script.
    const worker = new Worker(script, { execArgv: [] });
    worker.on('error', () => void this.retire(worker));
    this.workers.add(worker);
    return worker;
  }

  private giveBack(worker: Worker): void {
    if (!this.workers.has(worker)) return;
    worker.unref();
    this.idle.set(worker, setTimeout(() => void this.retire(worker), IDLE_MILLISECONDS).unref());
  }

  private async retire(worker: Worker): Promise<void> {
    clearTimeout(this.idle.get(worker));
    this.idle.delete(worker);
    this.workers.delete(worker);
    await worker.terminate();
  }
}

function ask(worker: Worker, job: DecodeJob): Promise<DecodeReply> {
  // Only a buffer that holds one file and nothing else can be given away. Others are copied.
  const files = job.files.map((file) => {
    const { bytes } = file;
    return bytes.byteLength === bytes.buffer.byteLength ? file : { ...file, bytes: new Uint8Array(bytes) };
  });
  return new Promise<DecodeReply>((resolve, reject) => {
    const stopped = (): void => reject(new WeirError('CANCELLED', 'Reading the log was stopped'));
    worker.once('error', reject).once('exit', stopped);
    worker.once('message', (reply: DecodeReply) => {
      worker.off('error', reject).off('exit', stopped);
      resolve(reply);
    });
    worker.postMessage(
      { ...job, files },
      files.map((file) => file.bytes.buffer as ArrayBuffer),
    );
  });
}
