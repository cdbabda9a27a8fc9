import { Inject, Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { Caller } from '#lib/audit';
import { CATALOG_OPTIONS, type CatalogOptions } from '#lib/catalog';
import { Database } from '#lib/store/internal';
import type { ServedFile } from '../served-file.js';
import type { ServedTable } from '../served-table.js';
import { BackgroundWork } from './background-work.js';
import { virtualLogOf, type VirtualLog } from './virtual-log.js';

const CACHE_BYTES = 256 * 2 ** 20;
const LISTED_FILE_BYTES = 500;
const IDLE_MS = 600_000;
const LIMIT = { perPrincipal: 8, noun: 'tables' };

const keyOf = ({ view, fingerprint }: ServedTable): string => `${view} ${fingerprint}`;

/** Makes virtual logs in the background, and keeps them. */
@Injectable()
export class VirtualLogs {
  private readonly ready = new LRUCache<string, VirtualLog>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ checkpoint, commit, data }) =>
      checkpoint.size + commit.size + (data.length + 4) * LISTED_FILE_BYTES,
    ttl: IDLE_MS,
    ttlAutopurge: true,
    updateAgeOnGet: true,
  });
  /** It also holds a log that the cache has no room for, while its client keeps asking. */
  private readonly building: BackgroundWork<VirtualLog>;

  constructor(@Inject(CATALOG_OPTIONS) options: CatalogOptions, database: Database) {
    this.building = new BackgroundWork(LIMIT, options.gatewayWaitSeconds);
    database.beforeClose(() => this.building.stop().then(() => this.ready.clear()));
  }

  /** `confirm` throws once the caller may no longer see the table so. */
  async of(
    { principalId, tokenId }: Caller,
    table: ServedTable,
    confirm: () => Promise<void>,
  ): Promise<VirtualLog> {
    const known = this.ready.get(keyOf(table));
    if (known) return known;
    const key = `${tokenId} ${keyOf(table)}`;
    const work = async (signal: AbortSignal): Promise<VirtualLog> =>
      this.add(table, await table.prepare({ signal }));
    return this.building.join({ key, principalId, confirm, work });
  }

  /** For a log that names a file which is no longer served, as when its source was replaced without a commit. */
  forget(table: ServedTable): void {
    this.ready.delete(keyOf(table));
    this.building.forget(keyOf(table));
  }

  async add(table: ServedTable, files: readonly ServedFile[]): Promise<VirtualLog> {
    const log = await virtualLogOf(table, files);
    this.ready.set(keyOf(table), log);
    return log;
  }
}
