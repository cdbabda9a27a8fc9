import { Inject, Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { CATALOG_OPTIONS, type CatalogOptions } from '#lib/catalog';
import { hasCode } from '#lib/errors';
import type { KeyCaller } from '#lib/identity';
import type { ByteRange } from '#lib/storage';
import { Database } from '#lib/store/internal';
import type { Servable } from '../servable.js';
import type { RecordedFile, ServedTable } from '../served-table.js';
import { BackgroundWork } from './background-work.js';
import { BucketTables, RECENT } from './bucket-tables.js';
import { FetchSlots } from '../fetch-slots.js';
import type { TableRoot } from './keys.js';
import { VirtualLogs } from './virtual-logs.js';

const LIMIT = { perPrincipal: 512, noun: 'files' };

export interface FoundFile {
  readonly key: string;
  readonly table: ServedTable;
  readonly file: RecordedFile;
}

/** The data files behind the bucket's keys, for a caller that has just been admitted. */
@Injectable()
export class BucketFiles {
  /** Saves a call to storage for each range. The revision is part of the key. */
  private readonly recent = new LRUCache<string, FoundFile>({ max: 5000, ...RECENT });
  private readonly slots = new FetchSlots();
  private readonly building: BackgroundWork<void>;

  constructor(
    @Inject(CATALOG_OPTIONS) options: CatalogOptions,
    database: Database,
    private readonly tables: BucketTables,
    private readonly logs: VirtualLogs,
  ) {
    this.building = new BackgroundWork(LIMIT, options.gatewayWaitSeconds);
    database.beforeClose(() => this.building.stop());
  }

  async findIn(caller: KeyCaller, servable: Servable, table: ServedTable, id: string): Promise<FoundFile> {
    const key = `${servable.revision} ${table.view} ${table.fingerprint} ${id}`;
    let found = this.recent.get(key);
    if (!found) {
      const file = await this.slots
        .hold(caller.principalId, () => table.recordedFile(id))
        .catch((error: unknown) => {
          // Otherwise a refresh would get the same name again.
          if (hasCode(error, 'PERMISSION_DENIED')) this.logs.forget(table);
          throw error;
        });
      this.recent.set(key, (found = { key, table, file }));
    }
    return found;
  }

  /** A build can take longer than a client waits, so it goes on between the client's tries. */
  async *read(
    caller: KeyCaller,
    root: TableRoot,
    { key, table, file }: FoundFile,
    range: ByteRange,
  ): AsyncIterable<Uint8Array> {
    const { principalId, tokenId } = caller;
    try {
      if (file.rewritten) {
        await this.building.join({
          key: `${principalId} ${tokenId} ${file.id}`,
          principalId,
          isOnlyOnRead: table.schema.isNarrowed,
          confirm: () => this.tables.confirm(caller, root, table),
          work: (signal) => file.build(signal),
        });
      }
      yield* this.slots.stream(principalId, file.readAs(caller, range));
    } catch (error) {
      // The source may have been replaced, so the client's next try looks it up again.
      if (!hasCode(error, 'TOO_MANY_REQUESTS')) this.recent.delete(key);
      throw error;
    }
  }
}
