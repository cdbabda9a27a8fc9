import { LRUCache } from 'lru-cache';
import type { Revision } from './revision.js';

const MAX_ENTRIES = 20_000;

/** Values that were loaded under one revision, for other reads under the same revision. */
export class RevisionCache {
  private readonly entries = new LRUCache<string, { value: unknown }>({ maxSize: MAX_ENTRIES });
  private revisionId: string | undefined;

  /** Drops everything if the revision has changed. */
  moveTo(revision: Revision): void {
    if (revision.id === this.revisionId) return;
    this.revisionId = revision.id;
    this.entries.clear();
  }

  get(revision: Revision, key: string): { value: unknown } | undefined {
    return revision.id === this.revisionId ? this.entries.get(key) : undefined;
  }

  /** A value that holds many counts as `size` entries. */
  set(revision: Revision, key: string, value: unknown, size = 1): void {
    if (revision.id === this.revisionId) this.entries.set(key, { value }, { size });
  }
}
