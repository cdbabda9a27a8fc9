import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Gatekeeper, type KeyCaller } from '#lib/identity';
import type { ByteRange } from '#lib/storage';
import { IcebergObjects } from '../iceberg/iceberg-objects.js';
import { ICEBERG_FOLDER } from '../iceberg/keys.js';
import type { ServedTable } from '../served-table.js';
import { BucketFiles } from './bucket-files.js';
import { BucketTables } from './bucket-tables.js';
import { FilePlaces } from './file-places.js';
import { type FileKey, type LogKey, parseTableKey, splitKey, type TableKey, type TableRoot } from './keys.js';
import { type FoundInLog, LogFolder } from './log-folder.js';
import { ReadRecords } from './read-records.js';
import { StaleSessions } from './stale-sessions.js';
import type { Reading } from './virtual-commits.js';
import { dataInfoOf, feedInfoOf, loggedInfoOf, type ObjectInfo } from './virtual-log.js';

const HINT_KEPT_MS = 5000;
const INFO_OF = { data: dataInfoOf, feed: feedInfoOf, lasting: loggedInfoOf };

export interface BucketObject extends Omit<ObjectInfo, 'key'> {
  read(range: ByteRange): AsyncIterable<Uint8Array>;
}

const readerOf = ({ principalId, tokenId }: KeyCaller, tableId: string): string =>
  `${principalId} ${tokenId} ${tableId}`;

/** The objects of the gateway's bucket, as the caller may see them at this moment. */
@Injectable()
export class BucketObjects {
  /** Trino follows the hint by trying the next commits. A view's version that lands in between must wait for its next query. */
  private readonly hinted = new LRUCache<string, number>({ max: 10_000, ttl: HINT_KEPT_MS });

  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly tables: BucketTables,
    private readonly files: BucketFiles,
    private readonly log: LogFolder,
    private readonly sessions: StaleSessions,
    private readonly places: FilePlaces,
    private readonly records: ReadRecords,
    private readonly iceberg: IcebergObjects,
  ) {}

  async find(caller: KeyCaller, key: string): Promise<BucketObject | undefined> {
    const place = splitKey(key);
    if (place?.rest.startsWith(ICEBERG_FOLDER)) return this.iceberg.find(caller, place.root, place.rest);
    const wanted = place && parseTableKey(place.rest);
    if (!place || !wanted) return undefined;
    return this.gatekeeper.attempt(caller, 'SELECT', () => this.findIn(caller, place, wanted));
  }

  /** A listing has told the caller of this version. */
  announce(caller: KeyCaller, { tableId, version }: ServedTable): void {
    const reader = readerOf(caller, tableId);
    if (version > (this.hinted.get(reader) ?? Infinity)) this.hinted.delete(reader);
  }

  private async findIn(
    caller: KeyCaller,
    { root, rest }: { root: TableRoot; rest: string },
    wanted: TableKey,
  ): Promise<BucketObject | undefined> {
    const reading = { caller, root, servable: await this.tables.admit(caller, root) };
    if ('id' in wanted) {
      return this.file(reading, wanted, rest).catch(async (error: unknown) => {
        await this.sessions.noteFailure(reading, error);
        throw error;
      });
    }
    const found = await this.inLog(reading, wanted);
    if (!found) return undefined;
    const { chunks, ...info } = found.object;
    return { ...info, read: (range) => this.records.audited(caller, found.table, () => chunks(range)) };
  }

  private async inLog(reading: Reading, wanted: LogKey | { kind: 'hint' }): Promise<FoundInLog | undefined> {
    const { caller, root, servable } = reading;
    const reader = readerOf(caller, servable.securable.id);
    if (wanted.kind === 'hint') {
      const top = await this.tables.open(caller, servable, root.version);
      if (servable.kind === 'view') this.hinted.set(reader, top.version);
      return this.log.hint(reading, top);
    }
    const hinted = wanted.kind === 'commit' ? this.hinted.get(reader) : undefined;
    return wanted.version > (root.version ?? hinted ?? Infinity) ? undefined : this.log.find(reading, wanted);
  }

  private async file(reading: Reading, wanted: FileKey, key: string): Promise<BucketObject | undefined> {
    const { caller, root, servable } = reading;
    const table =
      wanted.kind === 'lasting'
        ? await this.places.tableOf(caller, root, servable, wanted)
        : await this.tables.openFor(caller, servable, wanted);
    const holder = wanted.kind === 'feed' ? table.history?.feed : table;
    if (!holder) return undefined;
    const found = await this.files.findIn(caller, servable, holder, wanted.id);
    const info = INFO_OF[wanted.kind](found.table, found.file);
    return info.key === key
      ? { ...info, read: (range) => this.files.read(caller, root, found, range) }
      : undefined;
  }
}
