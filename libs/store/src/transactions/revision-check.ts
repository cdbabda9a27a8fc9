import { andThen, type Eventually } from '../snapshot/eventually.js';
import type { Confirmed } from '../snapshot/snapshot-follower.js';
import { SharedChecks } from './shared-checks.js';

const RECENT_MS = 100;

/** Confirms the current state for many requests with few queries. */
export class RevisionCheck {
  private readonly queries: SharedChecks<Confirmed>;
  private known: Promise<Confirmed> | undefined;
  /** Replaced at each change of this process, so that an answer from before it is not kept. */
  private last: { confirmed?: Confirmed; askedAt: number } = { askedAt: 0 };
  /** By request: what was confirmed for its authentication in this turn of the event loop. */
  private justConfirmed = new Map<string, Confirmed>();

  /** `exclusive`: no other process can change the database, so an answer holds until this one does. */
  constructor(confirm: () => Promise<Confirmed>, exclusive: boolean) {
    const recall = (): Promise<Confirmed> =>
      (this.known ??= confirm().catch((error: unknown) => {
        this.known = undefined;
        throw error;
      }));
    const ask = async (): Promise<Confirmed> => {
      const [last, askedAt] = [this.last, performance.now()];
      const confirmed = await (exclusive ? recall() : confirm());
      Object.assign(last, { confirmed, askedAt });
      return confirmed;
    };
    // Requests wait for each other even then, since replies that leave together wake their clients less often.
    this.queries = new SharedChecks(ask, () => this.endTurn());
  }

  /** No older than any change that was acknowledged, on any replica, before this call or the request's check. */
  current(requestId?: string): Eventually<Confirmed> {
    return (requestId === undefined ? undefined : this.justConfirmed.get(requestId)) ?? this.queries.join();
  }

  /** No older than any answer that was given, or any change of this process. Another's may be 100 ms late. */
  recent(): Eventually<Confirmed> {
    const { confirmed, askedAt } = this.last;
    return confirmed && performance.now() - askedAt < RECENT_MS ? confirmed : this.current();
  }

  /**
   * The answer serves the request's next reads too, but only for this turn of the event loop. A request that has
   * waited since, be it for its body, a slot or storage, checks again.
   */
  firstOf<T>(requestId: string | undefined, read: (confirmed: Confirmed) => Eventually<T>): Eventually<T> {
    return andThen(this.current(), (confirmed) => {
      if (requestId !== undefined) this.justConfirmed.set(requestId, confirmed);
      return read(confirmed);
    });
  }

  /** To be called before a change of this process is acknowledged. */
  forget(): void {
    this.known = undefined;
    this.last = { askedAt: 0 };
    this.endTurn();
  }

  /** A cleared Map's old table points to its new one, so all of them would outlive minor collections. */
  private endTurn(): void {
    this.justConfirmed = new Map();
  }
}
