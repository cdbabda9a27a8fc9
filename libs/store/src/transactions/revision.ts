import { setImmediate as endOfTurn } from 'node:timers/promises';
import type { Backend } from '../connection/pool.js';

/** One state of everything that `Database.change` changes. */
export interface Revision {
  readonly number: number;
  /** Never repeats, as a number does after a restore from backup. */
  readonly id: string;
}

export const SELECT_REVISION = 'SELECT number::float8, id FROM revision';

/** Waits for the change before it. Only then is the time taken that stamps all of this change's history. */
export const RAISE_REVISION = 'SELECT number::float8, id FROM raise_revision()';

/** Finds the current revision for many requests with few queries. */
export class RevisionCheck {
  private running: Promise<unknown> = Promise.resolve();
  private next: Promise<Revision> | undefined;
  private known: Promise<Revision> | undefined;

  constructor(private readonly backend: Backend) {}

  /** No older than any change acknowledged before this call, on any replica. */
  current(): Promise<Revision> {
    if (!this.backend.exclusive) return this.joinNextQuery();
    this.known ??= this.joinNextQuery().catch((error: unknown) => {
      this.known = undefined;
      throw error;
    });
    return this.known;
  }

  /** To be called before a change of this process is acknowledged. */
  forget(): void {
    this.known = undefined;
  }

  /** A query that is under way may predate the caller's request, so callers share the one after it. */
  private joinNextQuery(): Promise<Revision> {
    this.next ??= this.running.then(async () => {
      // Requests that have already arrived are read first, and so share it too.
      await endOfTurn();
      this.next = undefined;
      const query = this.backend.pool.rows<Revision>(SELECT_REVISION);
      this.running = query.catch(() => undefined);
      return onlyRevision(await query);
    });
    return this.next;
  }
}

export function onlyRevision([revision]: Revision[]): Revision {
  if (!revision) throw new Error('The revision table is empty');
  return revision;
}
