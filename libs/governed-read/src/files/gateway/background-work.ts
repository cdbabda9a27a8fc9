import { WeirError } from '#lib/errors';
import { Periodic } from '#lib/store';
import { whileAllowed } from '../../running/while-allowed.js';

const DEFAULT_WAIT_SECONDS = 20;
/** Longer than the pause that S3 clients make before a retry. */
const IDLE_MS = 30_000;
const SWEEP_MS = 1000;

export interface WorkLimit {
  readonly perPrincipal: number;
  readonly noun: string;
}

export interface WorkRequest<T> {
  readonly key: string;
  readonly principalId: string;
  /** PREPARE TABLE does not do this work. */
  readonly isOnlyOnRead?: boolean;
  /** Throws once the client may no longer have the result. */
  confirm(): Promise<void>;
  work(signal: AbortSignal): Promise<T>;
}

interface Task<T> {
  readonly result: Promise<T>;
  readonly ending: AbortController;
  /** The latest, whose credential is the freshest. */
  request: WorkRequest<T>;
  waiters: number;
  askedAt: number;
}

/**
 * Work that outlasts a request, for a client that is told to retry. It stops when the client's access ends, or
 * when the client stays away. Its outcome is kept for as long, or a client could only ever start it again.
 */
export class BackgroundWork<T> {
  private readonly tasks = new Map<string, Task<T>>();
  private readonly running = new Set<Task<T>>();
  private readonly sweeping = new Periodic('Ending unwanted work', SWEEP_MS, async () => this.sweep());

  constructor(
    private readonly limit: WorkLimit,
    private readonly waitSeconds = DEFAULT_WAIT_SECONDS,
  ) {}

  /** Starts the work unless it is known. Waits for it, but answers before a client's time-out does. */
  async join(request: WorkRequest<T>): Promise<T> {
    const task = this.tasks.get(request.key) ?? this.start(request);
    task.request = request;
    task.waiters++;
    let timer: NodeJS.Timeout | undefined;
    try {
      return await new Promise<T>((resolve, reject) => {
        timer = setTimeout(() => {
          timer = undefined;
          reject(stillPreparing(request));
        }, this.waitSeconds * 1000);
        task.result.then(resolve, reject);
      });
    } catch (error) {
      // A failure is reported once, and the next request tries again.
      if (timer && this.tasks.get(request.key) === task) this.tasks.delete(request.key);
      throw error;
    } finally {
      clearTimeout(timer);
      task.waiters--;
      task.askedAt = performance.now();
    }
  }

  /** Drops the outcomes of ended work whose key ends so. */
  forget(keyEnd: string): void {
    for (const [key, task] of this.tasks)
      if (key.endsWith(keyEnd) && !this.running.has(task)) this.tasks.delete(key);
  }

  async stop(): Promise<void> {
    await this.sweeping.stop();
    const tasks = [...this.running];
    this.tasks.clear();
    for (const { ending } of tasks)
      ending.abort(new WeirError('STORAGE_UNAVAILABLE', 'The server is stopping', { public: true }));
    await Promise.allSettled(tasks.map(({ result }) => result));
  }

  private start(request: WorkRequest<T>): Task<T> {
    const { perPrincipal, noun } = this.limit;
    if (
      [...this.running].filter((each) => each.request.principalId === request.principalId).length >=
      perPrincipal
    ) {
      const problem = `Weir prepares at most ${perPrincipal} ${noun} at once for a principal`;
      throw new WeirError('TOO_MANY_REQUESTS', problem, { suggestion: 'Try again shortly.' });
    }
    const ending = new AbortController();
    const confirm = (): Promise<void> =>
      task.request.confirm().catch((error: unknown) => {
        // Not kept for the next request, which has passed a check of its own.
        if (this.tasks.get(request.key) === task) this.tasks.delete(request.key);
        throw error;
      });
    const result = whileAllowed(confirm, ending.signal, request.work).finally(() =>
      this.running.delete(task),
    );
    const task: Task<T> = { result, ending, request, waiters: 0, askedAt: 0 };
    this.tasks.set(request.key, task);
    this.running.add(task);
    return task;
  }

  private sweep(): void {
    for (const [key, task] of this.tasks) {
      if (task.waiters > 0 || performance.now() - task.askedAt < IDLE_MS) continue;
      this.tasks.delete(key);
      if (this.running.has(task))
        task.ending.abort(new WeirError('CANCELLED', 'No client has come back for the result'));
    }
  }
}

function stillPreparing({ isOnlyOnRead }: WorkRequest<unknown>): WeirError {
  return new WeirError('TOO_MANY_REQUESTS', 'Weir is still preparing the table', {
    suggestion: isOnlyOnRead
      ? 'Try again shortly.'
      : 'Try again shortly, or run PREPARE TABLE ahead of the read.',
  });
}
