import { Injectable } from '@nestjs/common';
import type { Subject } from '#lib/policy';
import type { StoredSecurable } from '../namespace/securable-store.js';

/** Lets other libraries refuse a change to a view's query. */
@Injectable()
export class ViewGuards {
  /** Each runs inside the change, once the new query has been saved, and throws to undo it. */
  readonly afterReplace = new Set<(subject: Subject, view: StoredSecurable) => Promise<void>>();
}
