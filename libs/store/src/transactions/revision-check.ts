import { setImmediate as endOfTurn } from 'node:timers/promises';
import { andThen, type Eventually } from '../snapshot/eventually.js';
import type { Confirmed } from '../snapshot/snapshot-follower.js';

/** Confirms the current state for many requests with few queries. */
export class RevisionCheck {
  private running: Promise<unknown> = Promise.resolve();
  private next: Promise<Confirmed> | undefined;
  private known: Promise<Confirmed> | undefined;
  /** By request: what was confirmed for its authentication in this turn of the event loop. */
  private readonly justConfirmed = new Map<string, Confirmed>();

  constructor(
    private readonly confirm: () => Promise<Confirmed>,
    /** No other process can change the database. */
    private readonly exclusive: boolean,
  ) {}

  /** No older than any change that was acknowledged, on any replica, before this call or the request's check. */
  current(requestId?: string): Eventually<Confirmed> {
    if (!this.exclusive)
      return (
        (requestId === undefined ? undefined : this.justConfirmed.get(requestId)) ?? this.joinNextQuery()
      );
    this.known ??= this.joinNextQuery().catch((error: unknown) => {
      this.known = undefined;
      throw error;
    });
    return this.known;
  }

  /**
   * The answer serves the request's next reads too, but only for this turn of the event loop. A request that has
   * waited since, be it for its body, a slot or storage, checks again.
   */
  firstOf<T>(requestId: string | undefined, read: (confirmed: Confirmed) => Eventually<T>): Eventually<T> {
    return andThen(this.current(), (confirmed) => {
      if (requestId !== undefined && !this.exclusive) {
        if (this.justConfirmed.size === 0) void endOfTurn().then(() => this.justConfirmed.clear());
        this.justConfirmed.set(requestId, confirmed);
      }
      return read(confirmed);
    });
  }

  /** To be called before a change of this process is acknowledged. */
  forget(): void {
    this.known = undefined;
    this.justConfirmed.clear();
  }

  /** A query that is under way may predate the caller's request, so callers share the one after it. */
  private joinNextQuery(): Promise<Confirmed> {
    this.next ??= this.running.then(async () => {
      // Requests that have already arrived are read first, and so share it too.
      await endOfTurn();
      this.next = undefined;
      const query = this.confirm();
      this.running = query.catch(() => undefined);
      return query;
    });
    return this.next;
  }
}
