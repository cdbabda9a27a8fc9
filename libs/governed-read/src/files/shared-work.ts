import type { Caller } from '#lib/audit';
import type { FairQueue, Job } from './fair-queue.js';

/** Who waits for work, and until when. */
export type Waiter = Pick<Caller, 'principalId' | 'signal'>;

interface Flight<T> extends Job {
  readonly result: Promise<T>;
  readonly ending: AbortController;
  waiters: number;
  hasStarted: boolean;
}

/** Work that runs once however many ask for it at a time, and stops when the last of them leaves. */
export class SharedWork<T> {
  private readonly flights = new Map<string, Flight<T>>();

  constructor(private readonly queue: FairQueue) {}

  async join(
    key: string,
    { principalId, signal }: Waiter,
    work: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    // Work that was given up has to end before the same begins again, as both would write one file.
    for (let last = this.flights.get(key); last?.ending.signal.aborted; last = this.flights.get(key)) {
      await last.result.catch(() => undefined);
    }
    signal?.throwIfAborted();
    const flight = this.flights.get(key) ?? this.create(key, work);
    flight.waiters++;
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        if (--flight.waiters === 0) flight.ending.abort(signal?.reason);
        reject(signal?.reason);
      };
      signal?.addEventListener('abort', leave, { once: true });
      void flight.result.finally(() => signal?.removeEventListener('abort', leave)).then(resolve, reject);
      if (!flight.hasStarted) this.queue.add(principalId, flight);
    });
  }

  /** Ends the work whose key begins so, and waits until it has. */
  async cancel(prefix: string, reason: Error): Promise<void> {
    const flights = [...this.flights].filter(([key]) => key.startsWith(prefix)).map(([, flight]) => flight);
    for (const { ending } of flights) ending.abort(reason);
    await Promise.allSettled(flights.map(({ result }) => result));
  }

  private create(key: string, work: (signal: AbortSignal) => Promise<T>): Flight<T> {
    const ending = new AbortController();
    let start: () => void;
    const turn = new Promise<void>((resolve, reject) => {
      start = resolve;
      ending.signal.addEventListener('abort', () => {
        this.queue.remove(flight);
        reject(ending.signal.reason);
      });
    });
    const flight: Flight<T> = {
      ending,
      waiters: 0,
      hasStarted: false,
      result: turn
        .then(() => work(ending.signal))
        // Waiters should learn why the work was ended, not only that a query was cancelled.
        .catch((error: unknown) => Promise.reject(ending.signal.aborted ? ending.signal.reason : error))
        .finally(() => this.flights.delete(key)),
      run: () => {
        flight.hasStarted = true;
        start();
        return flight.result.catch(() => undefined);
      },
    };
    this.flights.set(key, flight);
    return flight;
  }
}
