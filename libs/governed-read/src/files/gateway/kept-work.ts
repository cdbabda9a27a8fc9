import { LRUCache } from 'lru-cache';
import type { Caller } from '#lib/audit';
import type { CatalogOptions } from '#lib/catalog';
import type { Database } from '#lib/store/internal';
import { BackgroundWork, type WorkLimit, type WorkRequest } from './background-work.js';

export interface Keeping<T> {
  readonly limit: WorkLimit;
  readonly cacheBytes: number;
  bytesOf(result: T): number;
  readonly keptMs: number;
  /** Each use starts the time anew. */
  readonly isRenewed: boolean;
}

/** Background work whose results are cached. One that the cache has no room for lasts while its client keeps asking. */
export class KeptWork<T> {
  private readonly ready: LRUCache<string, { readonly result: T }>;
  private readonly building: BackgroundWork<T>;

  constructor(options: CatalogOptions, database: Database, keeping: Keeping<T>) {
    this.ready = new LRUCache({
      maxSize: keeping.cacheBytes,
      sizeCalculation: ({ result }) => keeping.bytesOf(result),
      ttl: keeping.keptMs,
      ttlAutopurge: true,
      updateAgeOnGet: keeping.isRenewed,
    });
    this.building = new BackgroundWork(keeping.limit, options.gatewayWaitSeconds);
    database.beforeClose(() => this.building.stop().then(() => this.ready.clear()));
  }

  /** Callers share a result but not the work, which ends with its caller's access. */
  async of({ principalId, tokenId }: Caller, request: Omit<WorkRequest<T>, 'principalId'>): Promise<T> {
    const { key } = request;
    const known = this.ready.get(key);
    if (known) return known.result;
    const work = async (signal: AbortSignal): Promise<T> => this.keep(key, await request.work(signal));
    return this.building.join({ ...request, key: `${tokenId} ${key}`, principalId, work });
  }

  keep(key: string, result: T): T {
    this.ready.set(key, { result });
    return result;
  }

  /** Drops the results whose key ends so. */
  forget(keyEnd: string): void {
    for (const key of [...this.ready.keys()].filter((each) => each.endsWith(keyEnd))) this.ready.delete(key);
    this.building.forget(keyEnd);
  }
}
