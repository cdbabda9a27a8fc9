import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';

interface Waiter {
  resolve(reply: Uint8Array): void;
  reject(error: Error): void;
}

/** Runs the embedded database off the event loop. If its thread dies, the next request starts another. */
export class DatabaseThread {
  private worker: Worker | undefined;
  private readonly waiting: Waiter[] = [];
  private closed = false;

  constructor(private readonly directory: string) {}

  exchange(request: Uint8Array): Promise<Uint8Array> {
    return new Promise((resolve, reject) => {
      if (this.closed) throw new Error('The embedded database is closed');
      this.worker ??= this.start();
      this.waiting.push({ resolve, reject });
      this.worker.postMessage(request);
    });
  }

  /** The session that a connection is bound to. It changes when the thread is replaced. */
  get session(): object | undefined {
    return this.worker;
  }

  async close(): Promise<void> {
    this.closed = true;
    const { worker } = this;
    if (!worker) return;
    await new Promise((resolve) => worker.once('exit', resolve).postMessage('close'));
  }

  private start(): Worker {
    const script = createRequire(import.meta.url).resolve('#built/libs/store/src/embedded/database-worker');
    let failure = new Error('The embedded database stopped');
    return new Worker(script, { workerData: this.directory, execArgv: [] })
      .on('message', (reply: Uint8Array) => this.waiting.shift()?.resolve(reply))
      .on('error', (error) => (failure = error))
      .on('exit', () => {
        this.worker = undefined;
        for (const waiter of this.waiting.splice(0)) waiter.reject(failure);
      });
  }
}
