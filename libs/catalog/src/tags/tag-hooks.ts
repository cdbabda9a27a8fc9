import { Injectable } from '@nestjs/common';
import type { Securable, Subject } from '#lib/policy';

export interface ColumnTagChange {
  readonly subject: Subject;
  readonly table: Securable;
  readonly columnIds: readonly string[];
  readonly before: Readonly<Record<string, string | null>>;
  readonly after: Readonly<Record<string, string | null>>;
}

/** Both calls are made inside the change, once it has been applied. */
export interface TagHook {
  /** Resolves to warnings. */
  columnChanged(change: ColumnTagChange): Promise<string[]>;
  madePropagating(key: string): Promise<void>;
}

/** Lets lineage carry a change of tags downstream. */
@Injectable()
export class TagHooks {
  readonly registered: TagHook[] = [];
}
