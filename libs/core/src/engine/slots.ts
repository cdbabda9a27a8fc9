const DEFAULT_THREAD_POOL_SIZE = 4;

/** A limit on how much runs at once, served in order of arrival. */
export class Slots {
  private readonly waiting = new Set<() => void>();

  constructor(private free: number) {}

  /** A signal ends only the wait: work that has begun keeps its slot until it settles. */
  async use<T>(work: () => Promise<T>, signal: AbortSignal): Promise<T> {
    signal.throwIfAborted();
    if (this.free > 0) this.free--;
    else await this.turn(signal);
    try {
      return await work();
    } finally {
      const [next] = this.waiting;
      if (next) next();
      else this.free++;
    }
  }

  private turn(signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        this.waiting.delete(leave);
        signal.removeEventListener('abort', leave);
        if (signal.aborted) reject(signal.reason);
        else resolve();
      };
      this.waiting.add(leave);
      signal.addEventListener('abort', leave);
    });
  }
}

/** Each DuckDB call blocks a thread of libuv's pool, which file access and DNS need too. One stays free. */
export const NATIVE_CALLS = new Slots(
  Math.max(1, (Number(process.env['UV_THREADPOOL_SIZE']) || DEFAULT_THREAD_POOL_SIZE) - 1),
);

/** Maps with bounded parallelism. After a failure nothing new starts, and what has started is awaited. */
export async function mapInParallel<T, R>(
  items: readonly T[],
  width: number,
  work: (item: T, index: number) => Promise<R>,
): Promise<R[]> {
  const results: R[] = [];
  const failures: unknown[] = [];
  let next = 0;
  const worker = async (): Promise<void> => {
    while (next < items.length && failures.length === 0) {
      const index = next++;
      try {
        results[index] = await work(items[index]!, index);
      } catch (error) {
        failures.push(error);
      }
    }
  };
  await Promise.all(Array.from({ length: Math.min(width, items.length) }, worker));
  if (failures.length > 0) throw failures[0];
  return results;
}
