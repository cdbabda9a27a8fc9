import { availableParallelism } from 'node:os';
import path from 'node:path';
import type { WeirError } from '#lib/errors';
import { localPathOf, type Workspace } from '#lib/storage';
import { ConfinedEngines } from './confined-engines.js';
import { Deadline } from './deadline.js';
import { type Engine, type EngineOptions, machineMemory, realFolders } from './engine.js';
import { cancelled } from './failure.js';
import { MemoryBudget, type MemoryShare } from './memory-budget.js';
import type { Session } from './session.js';

const MB = 2 ** 20;
const DEFAULTS = { seconds: 3600, memoryBytes: 1024 * MB, spillBytes: 100 * 1024 * MB };
/** Each thread of a sort that has spilled holds 122,880 rows at once. With less, rows of 1 KB cannot be sorted. */
const THREAD_BYTES = 256 * MB;
/** What DuckDB does not count: threads, and the buffer of a streamed result. */
const UNCOUNTED_BYTES = 16 * MB;
const LONGEST_WAIT_MS = 60_000;
const MEASURE_EVERY_MS = 250;
/** After this long, starting another engine costs little in comparison, and closing this one frees its memory. */
const KEEP_ENGINE_MS = 5000;

export interface QueryLimits {
  /** Without the time that the query waits for its consumer. 0 for no deadline. */
  readonly seconds: number;
  readonly memoryBytes: number;
  readonly spillBytes: number;
}

export interface QueryEngineOptions extends EngineOptions {
  /** @internal */
  readonly queryLimits?: { readonly [Name in keyof QueryLimits]?: number | undefined } | undefined;
}

/** `wait` is the wait for memory that other queries hold. */
export type QueryLimit = 'time' | 'memory' | 'spill' | 'wait';

export interface QueryRequest {
  /** Queries of one owner cannot take all the memory. */
  readonly owner: string;
  /** The tables whose files it reads. */
  readonly locations: readonly string[];
  /** Whether DuckDB chooses the order of joins. A single scan's joins are written in the best one. */
  readonly ordersJoins: boolean;
  /** Runs on one thread, so that ties and floating-point sums come out alike each time. */
  readonly isSerial?: boolean | undefined;
  refusal(limit: QueryLimit, limits: QueryLimits): WeirError;
  /** Is called as each pass over the rows begins, and gives what to call when that has ended. */
  watch(stop: (reason: unknown) => void): () => Promise<void>;
}

/** Runs each reader's query in an engine of its own, under the limits. */
export class QueryEngines {
  private readonly limits: QueryLimits;
  private readonly engines: ConfinedEngines;
  private readonly budget: MemoryBudget;
  private readonly threads: number;

  constructor(
    workspace: Workspace,
    private readonly options: QueryEngineOptions,
  ) {
    const { memoryLimitBytes: total = machineMemory() / 4, queryLimits: given } = options;
    const memoryBytes = given?.memoryBytes ?? Math.min(DEFAULTS.memoryBytes, Math.floor(total / 2));
    this.limits = {
      seconds: given?.seconds ?? DEFAULTS.seconds,
      memoryBytes,
      spillBytes: given?.spillBytes ?? DEFAULTS.spillBytes,
    };
    this.engines = new ConfinedEngines(workspace);
    // There is always room for one query beside some that wait for their consumers.
    this.budget = new MemoryBudget(Math.max(total, 1.5 * memoryBytes), memoryBytes);
    this.threads = Math.min(availableParallelism(), Math.ceil(memoryBytes / THREAD_BYTES));
  }

  /** The caller closes the session. */
  async open(request: QueryRequest, signal: AbortSignal | undefined): Promise<Session> {
    const stopping = new AbortController();
    const stop = (reason: unknown): void => stopping.abort(reason);
    const refuse = (limit: QueryLimit): void => stop(request.refusal(limit, this.limits));
    const deadline = new Deadline(this.limits.seconds * 1000 || Infinity, () => refuse('time'));
    const unwatch = request.watch(stop);
    const end = (): Promise<void> => {
      deadline.clear();
      return unwatch();
    };
    let share: MemoryShare | undefined;
    try {
      const patience = setTimeout(() => refuse('wait'), LONGEST_WAIT_MS);
      const waiting = AbortSignal.any([stopping.signal, ...(signal ? [signal] : [])]);
      try {
        share = await this.budget.take(request.owner, waiting);
      } finally {
        clearTimeout(patience);
      }
      const session = await this.start(request, signal, share, deadline);
      session.onClose(end);
      if (stopping.signal.aborted) session.stop(stopping.signal.reason);
      stopping.signal.addEventListener('abort', () => session.stop(stopping.signal.reason));
      return session;
    } catch (error) {
      share?.release();
      await end();
      throw stopping.signal.aborted || !signal?.aborted ? error : cancelled();
    }
  }

  /** Cancels whatever still runs. */
  close(): Promise<void> {
    return this.engines.close();
  }

  private async start(
    request: QueryRequest,
    signal: AbortSignal | undefined,
    share: MemoryShare,
    deadline: Deadline,
  ): Promise<Session> {
    const { limits, threads } = this;
    const folders = await this.foldersOf(request.locations);
    const { engine, giveBack } = this.engines.lend({
      memoryLimitBytes: limits.memoryBytes,
      ordersJoins: request.ordersJoins,
      isSerial: request.isSerial ?? false,
      confinement: { folders, threads: request.isSerial ? 1 : threads, spillBytes: limits.spillBytes },
    });
    const session = await engine.open(signal).catch((error: unknown) => {
      giveBack(false);
      throw error;
    });
    const startedAt = performance.now();
    let isWaiting = false;
    session.tooBig = (limit) => request.refusal(limit, limits);
    session.onWait = (waits) => {
      isWaiting = waits;
      if (waits) deadline.pause();
      else deadline.resume();
    };
    const measuring = setInterval(
      () => void this.resize(share, engine, () => isWaiting),
      MEASURE_EVERY_MS,
    ).unref();
    session.onClose(() => clearInterval(measuring));
    session.afterClose(() => {
      giveBack(performance.now() - startedAt < KEEP_ENGINE_MS);
      share.release();
    });
    return session;
  }

  /** A query that waits for its consumer holds only what it uses, so slow consumers keep nobody waiting. */
  private async resize(share: MemoryShare, engine: Engine, isWaiting: () => boolean): Promise<void> {
    const used = isWaiting() ? await engine.memoryInUse().catch(() => Infinity) : Infinity;
    share.resize(Math.min(this.limits.memoryBytes, used + UNCOUNTED_BYTES));
  }

  /** A table's folder may have been replaced by a link that leads out of the allowed ones. */
  private async foldersOf(locations: readonly string[]): Promise<string[]> {
    const [wanted, allowed] = await Promise.all([
      realFolders(locations.flatMap((location) => localPathOf(location) ?? [])),
      realFolders(this.options.allowedDirectories ?? ['/']),
    ]);
    const isAllowed = (folder: string): boolean =>
      allowed.some((root) => path.relative(root, folder).split(path.sep)[0] !== '..');
    return [...new Set(wanted)].filter(isAllowed).sort();
  }
}
