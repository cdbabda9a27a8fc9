import { andThen, type Eventually } from '../snapshot/eventually.js';
import type { Confirmed } from '../snapshot/snapshot-follower.js';
import { SharedChecks } from './shared-checks.js';

/** Confirms the current state for many requests with few queries. */
export class RevisionCheck {
  private readonly queries: SharedChecks<Confirmed>;
  private known: Promise<Confirmed> | undefined;
  /** By request: what was confirmed for its authentication in this turn of the event loop. */
  private justConfirmed = new Map<string, Confirmed>();

  /** `exclusive`: no other process can change the database, so an answer holds until this one does. */
  constructor(confirm: () => Promise<Confirmed>, exclusive: boolean) {
    const recall = (): Promise<Confirmed> =>
      (this.known ??= confirm().catch((error: unknown) => {
        this.known = undefined;
        throw error;
      }));
    // Requests wait for each other even then, since replies that leave together wake their clients less often.
    this.queries = new SharedChecks(exclusive ? recall : confirm, () => this.endTurn());
  }

  /** No older than any change that was acknowledged, on any replica, before this call or the request's check. */
  current(requestId?: string): Eventually<Confirmed> {
    return (requestId === undefined ? undefined : this.justConfirmed.get(requestId)) ?? this.queries.join();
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
    this.endTurn();
  }

  /** A cleared Map's old table points to its new one, so all of them would outlive minor collections. */
  private endTurn(): void {
    this.justConfirmed = new Map();
  }
}
