import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { CommitTime } from '#lib/core';
import type { ServedTable } from '../served-table.js';

const COMMITS_PER_PAGE = 600;

/** The versions that a table's log still has. */
@Injectable()
export class CommitTimes {
  private readonly pages = new LRUCache<string, CommitTime[]>({ max: 500, ttl: 10_000 });

  /** From `first` up to the table's own. */
  async *from(top: ServedTable, first: number): AsyncIterable<CommitTime> {
    for (let next = first; next <= top.version;) {
      const page = (await this.page(top, next)).filter(({ version }) => version <= top.version);
      // A log may end in a checkpoint without its commit.
      if (page.length === 0) return yield top;
      yield* page;
      next = page.at(-1)!.version + 1;
    }
  }

  async of(top: ServedTable, version: number): Promise<Date | undefined> {
    const [first] = await this.page(top, version);
    return first?.version === version ? first.timestamp : undefined;
  }

  private async page(top: ServedTable, from: number): Promise<CommitTime[]> {
    const key = `${top.fingerprint} ${from}`;
    const known = this.pages.get(key);
    if (known) return known;
    const page = await top.history!.times(from, COMMITS_PER_PAGE);
    this.pages.set(key, page);
    return page;
  }
}
