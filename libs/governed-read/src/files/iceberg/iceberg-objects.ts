import { Injectable } from '@nestjs/common';
import { hasCode } from '#lib/errors';
import { Gatekeeper, type KeyCaller } from '#lib/identity';
import type { ByteRange } from '#lib/storage';
import { BucketFiles } from '../gateway/bucket-files.js';
import { BucketTables } from '../gateway/bucket-tables.js';
import type { TableRoot } from '../gateway/keys.js';
import { ReadRecords } from '../gateway/read-records.js';
import { viewEnded } from '../gateway/snapshots.js';
import type { ObjectInfo } from '../gateway/virtual-log.js';
import type { Servable } from '../servable.js';
import type { ServedTable } from '../served-table.js';
import { IcebergVersions } from './iceberg-versions.js';
import { icebergDataKey, type IcebergKey, parseIcebergKey } from './keys.js';
import { ManifestStore } from './manifest-store.js';
import { type MetadataFile, metadataFileOf } from './manifests.js';
import { PlanListings } from './plan-listings.js';
import { projected } from './projection.js';
import { locationOf, metadataOf, stateOf } from './table-metadata.js';

type Found = Omit<ObjectInfo, 'key'> & { read(range: ByteRange): AsyncIterable<Uint8Array> };

interface Opened {
  readonly caller: KeyCaller;
  readonly root: TableRoot;
  readonly key: string;
  readonly servable: Servable;
  readonly table: ServedTable;
}

/** The gateway's objects that make a table an Iceberg table. Each request is admitted anew. */
@Injectable()
export class IcebergObjects {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly tables: BucketTables,
    private readonly files: BucketFiles,
    private readonly records: ReadRecords,
    private readonly versions: IcebergVersions,
    private readonly manifests: ManifestStore,
    private readonly plans: PlanListings,
  ) {}

  async find(caller: KeyCaller, root: TableRoot, key: string): Promise<Found | undefined> {
    const wanted = parseIcebergKey(key);
    if (!wanted || root.version !== undefined) return undefined;
    return this.gatekeeper.attempt(caller, 'SELECT', async () => {
      const servable = await this.tables.admit(caller, root);
      const table = await this.tables.openFor(caller, servable, wanted);
      const opened = { caller, root, key, servable, table };
      if (wanted.kind === 'data') return this.dataFile(opened, wanted);
      const file = await (wanted.kind === 'metadata' ? this.metadata(opened) : this.manifest(opened, wanted));
      if (!file) throw viewEnded(servable, 'The table has changed since this file was named');
      const { bytes, etag } = file;
      const read: Found['read'] = ({ start, end }) =>
        this.records.audited(caller, table, () => [bytes.subarray(start, end)]);
      return { size: bytes.length, etag, modifiedAt: table.timestamp, read };
    });
  }

  private async metadata({ caller, key, servable, table }: Opened): Promise<MetadataFile | undefined> {
    const found = metadataOf(servable, await this.versions.upTo(caller, servable, table));
    return found.key === key ? metadataFileOf(Buffer.from(JSON.stringify(found.metadata))) : undefined;
  }

  private async manifest(
    { caller, root, key, servable, table }: Opened,
    { detail }: IcebergKey & { kind: 'manifest' },
  ): Promise<MetadataFile | undefined> {
    const terms = { table, detail, location: locationOf(servable), state: stateOf(servable, table) };
    return (await this.manifests.of(caller, terms, () => this.tables.confirm(caller, root, table))).get(key);
  }

  private async dataFile(
    { caller, root, key, servable, table }: Opened,
    { columns, id }: IcebergKey & { kind: 'data' },
  ): Promise<Found | undefined> {
    const projection = projected(table, columns);
    if (!projection) return undefined;
    const found = await this.files.findIn(caller, servable, projection, id).catch((error: unknown) => {
      // Otherwise a refresh would get the same name again.
      if (hasCode(error, 'PERMISSION_DENIED'))
        for (const kept of [this.manifests, this.plans]) kept.forget(table);
      throw error;
    });
    if (icebergDataKey(table, columns, found.file) !== key) return undefined;
    const { size, time } = found.file;
    return {
      size,
      etag: id,
      modifiedAt: new Date(time),
      read: (range) => this.files.read(caller, root, found, range),
    };
  }
}
