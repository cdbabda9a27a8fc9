import { setTimeout as sleep } from 'node:timers/promises';
import type { Caller } from '#lib/audit';
import { WeirError } from '#lib/errors';
import { type Page, Pages, type PageSize } from '../results/pages.js';
import type { Result } from '../results/result.js';
import type { OPERATION_STATE } from '../thrift/cli-types.js';

export type Work = (caller: Caller) => Promise<Result>;

/** The longest that a timer can run. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

/** One statement or listing. It outlives the request that starts it, and is finished once its first page is ready. */
export class Operation {
  state: keyof typeof OPERATION_STATE = 'running';
  /** Why it failed, was cancelled or timed out. */
  error: unknown;

  private readonly stopping = new AbortController();
  private readonly started: Promise<void>;
  private opened: { readonly result: Result; readonly pages: Pages } | undefined;
  /** Fetches and the reading ahead between them take turns. It never rejects. */
  private turn: Promise<unknown>;
  private warningsTaken = 0;
  private waiters = 0;

  constructor(caller: Caller, work: Work, timeoutSeconds = 0) {
    const expire = (): void => {
      const problem = `The statement ran longer than its timeout of ${timeoutSeconds} s`;
      void this.stop('timedOut', new WeirError('CANCELLED', problem));
    };
    const timer =
      timeoutSeconds > 0 ? setTimeout(expire, Math.min(timeoutSeconds * 1000, MAX_TIMEOUT_MS)) : undefined;
    this.turn = this.started = this.start({ ...caller, signal: this.stopping.signal }, work)
      .catch((error: unknown) => void this.stop('failed', error))
      .finally(() => clearTimeout(timer));
  }

  /** It has nothing more to give. */
  get isSpent(): boolean {
    return this.stopping.signal.aborted || (this.state === 'finished' && this.opened!.pages.isExhausted);
  }

  /** A client's call waits for its result or its next page. */
  get isAwaited(): boolean {
    return this.waiters > 0;
  }

  /** Until it no longer runs, or for at most that long. */
  async wait(milliseconds: number): Promise<void> {
    const timer = new AbortController();
    await Promise.race([this.started, sleep(milliseconds, undefined, { signal: timer.signal })]);
    timer.abort();
  }

  async result(): Promise<Result> {
    await this.awaited(this.started);
    return this.current().result;
  }

  /** `check` runs last before the rows leave. Where `from` is given, the page must start at that row. */
  fetch(size: PageSize, from?: number, check?: (result: Result) => Promise<void> | undefined): Promise<Page> {
    const page = this.turn.then(async () => {
      const { result, pages } = this.current();
      if (from !== undefined && from !== pages.offset)
        throw new WeirError('NOT_SUPPORTED', 'A result can be read only once, from its start to its end');
      if (!pages.isExhausted)
        await check?.(result)?.catch((error: unknown) => void this.stop('failed', error));
      return this.current().pages.take(size);
    });
    const readAhead = (): Promise<void> =>
      this.opened!.pages.fill(this.stopping.signal).catch(
        (error: unknown) => void this.stop('failed', error),
      );
    this.turn = page.then(readAhead, () => undefined);
    return this.awaited(page);
  }

  /** Those that no earlier call took. */
  takeWarnings(): readonly string[] {
    const warnings = this.opened?.result.warnings?.slice(this.warningsTaken) ?? [];
    this.warningsTaken += warnings.length;
    return warnings;
  }

  /** Resolves when the work has stopped. */
  cancel(): Promise<void> {
    return this.stop('cancelled', new WeirError('CANCELLED', 'The statement was cancelled'));
  }

  private async start(caller: Caller, work: Work): Promise<void> {
    const result = await work(caller);
    this.opened = { result, pages: new Pages(result.batches) };
    await this.opened.pages.fill(this.stopping.signal);
    if (this.state === 'running') this.state = 'finished';
  }

  private awaited<T>(outcome: Promise<T>): Promise<T> {
    this.waiters++;
    return outcome.finally(() => this.waiters--);
  }

  private current(): { result: Result; pages: Pages } {
    if (this.stopping.signal.aborted) throw this.error;
    return this.opened!;
  }

  private async stop(state: Operation['state'], error: unknown): Promise<void> {
    if (!this.stopping.signal.aborted) {
      this.state = state;
      this.error = error;
      this.stopping.abort(new WeirError('CANCELLED', 'The statement was cancelled'));
      // The client has its error already, and the audit trail has how the read ended.
      this.turn = this.turn.then(() => this.opened?.pages.close()).catch(() => undefined);
    }
    await this.turn;
  }
}
