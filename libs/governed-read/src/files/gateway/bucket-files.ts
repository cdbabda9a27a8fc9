import { Inject, Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { CATALOG_OPTIONS, type CatalogOptions } from '#lib/catalog';
import type { KeyCaller } from '#lib/identity';
import type { ByteRange } from '#lib/storage';
import { Database } from '#lib/store/internal';
import { FileServer, type Servable } from '../file-server.js';
import type { RecordedFile, ServedTable } from '../served-table.js';
import { BackgroundWork } from './background-work.js';
import { BucketTables } from './bucket-tables.js';
import { FetchSlots } from './fetch-slots.js';
import type { DataKey, TableRoot } from './keys.js';
import { openSnapshot, policyTime, viewEnded } from './snapshots.js';

const LIMIT = { perPrincipal: 512, noun: 'files' };
const KEPT = { ttl: 60_000, ttlAutopurge: true };

export interface FoundFile {
  readonly table: ServedTable;
  readonly file: RecordedFile;
}

/** The data files behind the bucket's keys, for a caller that has just been admitted. */
@Injectable()
export class BucketFiles {
  // These save a decision and a call to storage for each range. The revision is part of their keys.
  private readonly recentTables = new LRUCache<string, ServedTable>({ max: 200, ...KEPT });
  private readonly recentFiles = new LRUCache<string, FoundFile>({ max: 5000, ...KEPT });
  private readonly slots = new FetchSlots();
  private readonly building: BackgroundWork<void>;

  constructor(
    @Inject(CATALOG_OPTIONS) options: CatalogOptions,
    database: Database,
    private readonly files: FileServer,
    private readonly tables: BucketTables,
  ) {
    this.building = new BackgroundWork(LIMIT, options.gatewayWaitSeconds);
    database.beforeClose(() => this.building.stop());
  }

  async find(caller: KeyCaller, servable: Servable, wanted: DataKey): Promise<FoundFile> {
    const table = await this.tableOf(caller, servable, wanted);
    const key = `${servable.admitted.revision} ${table.view} ${table.version} ${wanted.id}`;
    let found = this.recentFiles.get(key);
    if (!found) {
      const file = await this.slots.hold(caller.principalId, () => table.recordedFile(wanted.id));
      this.recentFiles.set(key, (found = { table, file }));
    }
    return found;
  }

  /** A build can take longer than a client waits, so it goes on between the client's tries. */
  async *read(
    caller: KeyCaller,
    root: TableRoot,
    { table, file }: FoundFile,
    range: ByteRange,
  ): AsyncIterable<Uint8Array> {
    const { principalId, tokenId } = caller;
    if (file.rewritten) {
      await this.building.join({
        key: `${principalId} ${tokenId} ${file.id}`,
        principalId,
        confirm: () => this.tables.confirm(caller, root, table),
        work: (signal) => file.build(signal),
      });
    }
    yield* this.slots.stream(principalId, file.readAs(caller, range));
  }

  /** Never "not found", which some engines take for a file to skip. */
  private async tableOf(
    caller: KeyCaller,
    servable: Servable,
    { version, view }: DataKey,
  ): Promise<ServedTable> {
    const { revision, table: stored } = servable.admitted;
    const key = `${revision} ${caller.principalId} ${stored.securable.id} ${version} ${view} ${policyTime().getTime()}`;
    const known = this.recentTables.get(key);
    if (known) return known;
    for (const stepsAgo of [0, 1]) {
      const table = await openSnapshot(this.files, caller, servable, version, policyTime(stepsAgo));
      if (table.view !== view) continue;
      if (!table.readsMappingTables) this.recentTables.set(key, table);
      return table;
    }
    throw viewEnded(servable, `The file is not part of the table as ${caller.principalName} may see it now`);
  }
}
