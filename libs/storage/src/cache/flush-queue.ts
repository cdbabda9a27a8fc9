import PQueue from 'p-queue';

/** Each holds a file open. */
const MOST_WAITING = 128;

/** Flushes that no reader waits for. They run one at a time, and leave the other threads to the readers. */
export class FlushQueue {
  private readonly queue = new PQueue({ concurrency: 1 });

  get isFull(): boolean {
    return this.queue.size + this.queue.pending >= MOST_WAITING;
  }

  /** `flush` deals with its own failure. */
  add(flush: () => Promise<void>): Promise<void> {
    return this.queue.add(flush);
  }

  /** Waits for those that have been added so far. */
  ended(): Promise<void> {
    return this.queue.add(() => undefined);
  }
}
