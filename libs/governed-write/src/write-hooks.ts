import { Injectable, Logger } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import type { RegisteredTable, StoredSecurable } from '#lib/catalog';
import type { Snapshot } from '#lib/core';
import { messageOf } from '#lib/errors';
import type { Provenance } from './sources/provenance.js';

export interface WriteAttempt {
  readonly caller: Caller;
  /** As the audit trail names it, such as 'INSERT', 'RESTORE' or 'CREATE TABLE'. */
  readonly action: string;
  /** The schema that holds the table, or will. */
  readonly schema: StoredSecurable;
  /** Absent for a table that is being created. */
  readonly existing?: { readonly table: RegisteredTable; readonly snapshot: Snapshot } | undefined;
  /** The table's properties as the write would leave them, as far as they are known yet. */
  readonly properties: ReadonlyMap<string, string>;
  /** For RESTORE, the version that it goes back to. */
  readonly restoring?: Snapshot | undefined;
}

export interface IncomingData {
  readonly caller: Caller;
  readonly action: string;
  /** Its `columns` and its `shape` include those that the write adds. */
  readonly table: RegisteredTable;
  readonly provenance: Provenance;
  /** The same in every call about one write. */
  readonly writeId: string;
  /** Before the commit, the version that it expects to be. */
  readonly version: number;
}

export interface WriteHook {
  /** Throws to refuse. Called before any file is written, and for an existing table again just before the commit. */
  guard?(attempt: WriteAttempt): Promise<void>;
  /**
   * Called before anyone can read what was copied from other tables; a failure stops the write. For a new table
   * it runs inside the change that gives it its name, so it may not touch storage.
   */
  beforeReadable?(incoming: IncomingData): Promise<void>;
  /** The commit stands whatever happens here, and a crash can skip this call. */
  afterCommit?(committed: IncomingData): Promise<void>;
  /** Called after `beforeReadable` where it is certain that nothing was committed. */
  abandoned?(incoming: IncomingData): Promise<void>;
}

/** Where other libraries take part in every write that Weir makes for a principal. */
@Injectable()
export class WriteHooks {
  private readonly hooks = new Set<WriteHook>();

  /** Gives the function that removes the hook. */
  register(hook: WriteHook): () => void {
    this.hooks.add(hook);
    return () => this.hooks.delete(hook);
  }

  async guard(attempt: WriteAttempt): Promise<void> {
    for (const hook of this.hooks) await hook.guard?.(attempt);
  }

  async beforeReadable(incoming: IncomingData): Promise<void> {
    for (const hook of this.hooks) await hook.beforeReadable?.(incoming);
  }

  async abandoned(incoming: IncomingData): Promise<void> {
    for (const hook of this.hooks) await hook.abandoned?.(incoming);
  }

  async afterCommit(committed: IncomingData): Promise<void> {
    for (const hook of this.hooks) {
      await hook.afterCommit?.(committed).catch((error: unknown) => {
        new Logger('Writing').warn(
          `A step after a commit to ${committed.table.securable.fullName} failed: ${messageOf(error)}`,
        );
      });
    }
  }
}
