import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import PQueue from 'p-queue';
import { WeirError } from '#lib/errors';
import type { DecodeReply, DecodeRequest } from './decode-worker.js';

const MOST_WORKERS = Math.min(4, availableParallelism());
const IDLE_MILLISECONDS = 2000;

/** Worker threads that live only while there is work, and never keep an idle process alive. */
export class DecodePool {
  private readonly workers = new Set<Worker>();
  private readonly idle = new Map<Worker, NodeJS.Timeout>();
  private readonly queue = new PQueue({ concurrency: MOST_WORKERS });

  warm(count: number): void {
    while (this.workers.size < Math.min(count, MOST_WORKERS)) this.giveBack(this.start());
  }

  ask(request: DecodeRequest): Promise<DecodeReply> {
    return this.queue.add(async () => {
      const worker = this.borrow();
      const reply = await replyOf(worker, request);
      this.giveBack(worker);
      return reply;
    });
  }

  async close(): Promise<void> {
    await Promise.all([...this.workers].map((worker) => this.retire(worker)));
  }

  private start(): Worker {
    const script = createRequire(import.meta.url).resolve('#built/libs/core/src/snapshot/decode-worker');
    // The process's own flags, such as --input-type or a loader, are not meant for this script.
    const worker = new Worker(script, { execArgv: [] });
    worker.on('error', () => void this.retire(worker));
    this.workers.add(worker);
    return worker;
  }

  private borrow(): Worker {
    const [worker = this.start()] = this.idle.keys();
    clearTimeout(this.idle.get(worker));
    this.idle.delete(worker);
    worker.ref();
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

function replyOf(worker: Worker, request: DecodeRequest): Promise<DecodeReply> {
  return new Promise((resolve, reject) => {
    const stopped = (): void => reject(new WeirError('CANCELLED', 'Reading the log was stopped'));
    worker.once('error', reject).once('exit', stopped);
    worker.once('message', (reply: DecodeReply) => {
      worker.off('error', reject).off('exit', stopped);
      resolve(reply);
    });
    worker.postMessage(request);
  });
}
