import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { Caller } from '#lib/audit';
import { digest, type Expr } from '#lib/expr';
import { RECENT } from '../gateway/bucket-tables.js';
import type { Servable } from '../servable.js';
import type { ServedFile } from '../served-file.js';
import { type ServedTable, totalsOf } from '../served-table.js';

const CACHE_BYTES = 32 * 2 ** 20;
const FILE_BYTES = 500;

interface Listing {
  readonly files: readonly ServedFile[];
  readonly hasMore: boolean;
}

/** Saves a repeated plan its calls to storage for the files. Each plan still has an audit record of its own. */
@Injectable()
export class PlanListings {
  private readonly recent = new LRUCache<string, Listing>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ files }) =>
      files.reduce((sum, { stats }) => sum + FILE_BYTES + stats.length, FILE_BYTES),
    ...RECENT,
  });

  async of(
    caller: Caller,
    { revision }: Servable,
    table: ServedTable,
    request: { where: Expr; maxFiles: number; after: string },
  ): Promise<Listing> {
    const { where, maxFiles, after } = request;
    // A later page is named by the client's own text.
    if (after) return table.list(request, caller);
    const key = `${table.view} ${table.fingerprint} ${revision} ${digest(where)} ${maxFiles}`;
    const known = this.recent.get(key);
    if (known) {
      await (await table.startRead(caller)).finish(totalsOf(known));
      return known;
    }
    const { files, hasMore } = await table.list(request, caller);
    // The function would keep the whole snapshot in memory.
    const listing = { files: files.map((file) => ({ ...file, storageUrl: undefined })), hasMore };
    this.recent.set(key, listing);
    return listing;
  }

  /** For listings that name a file which is no longer served. */
  forget({ view }: ServedTable): void {
    for (const key of [...this.recent.keys()].filter((each) => each.startsWith(view)))
      this.recent.delete(key);
  }
}
