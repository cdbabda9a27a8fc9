import { Injectable } from '@nestjs/common';
import type { StoredSecurable } from '../namespace/securable-store.js';
import type { DroppedTable } from './dropped-store.js';

/** Both calls are made inside the change that they guard, so they may not touch storage. */
export interface DropGuard {
  /** Throws to refuse. Gets what is named and all that lies in it. */
  beforeDrop?(doomed: readonly StoredSecurable[]): Promise<void>;
  /** Resolves to why the files must stay, if they must. It is asked again at each run of the purge. */
  beforePurge?(table: DroppedTable): Promise<string | undefined>;
  /** Database tables whose rows for a dropped table come back with UNDROP, each with the column of its id. */
  readonly keeps?: Readonly<Record<string, string>>;
}

/** Lets other libraries stop a drop or a purge. */
@Injectable()
export class DropGuards {
  private readonly guards = new Set<DropGuard>();

  /** Gives the function that removes the guard. */
  register(guard: DropGuard): () => void {
    this.guards.add(guard);
    return () => this.guards.delete(guard);
  }

  get keeps(): [table: string, idColumn: string][] {
    return [...this.guards].flatMap(({ keeps = {} }) => Object.entries(keeps));
  }

  async beforeDrop(doomed: readonly StoredSecurable[]): Promise<void> {
    for (const guard of this.guards) await guard.beforeDrop?.(doomed);
  }

  async beforePurge(table: DroppedTable): Promise<string | undefined> {
    for (const guard of this.guards) {
      const reason = await guard.beforePurge?.(table);
      if (reason !== undefined) return reason;
    }
    return undefined;
  }
}
