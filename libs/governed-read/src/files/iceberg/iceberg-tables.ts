import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { hasCode, WeirError } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import type { Name } from '#lib/sql';
import { GatewayVending } from '../../credentials/gateway-vending.js';
import type { StorageAccess } from '../../credentials/storage-access.js';
import { ScanSlots } from '../../open/scan-slots.js';
import { BucketTables } from '../gateway/bucket-tables.js';
import type { Servable } from '../servable.js';
import type { ServedTable } from '../served-table.js';
import { boundsIn } from './file-bounds.js';
import { icebergSchemaOf } from './iceberg-schema.js';
import { IcebergVersions } from './iceberg-versions.js';
import { icebergDataKey } from './keys.js';
import { PlanListings } from './plan-listings.js';
import { projected } from './projection.js';
import { mayPass } from './scan-filter.js';
import { type IcebergScan, resolveScan } from './scan-request.js';
import { locationOf, metadataOf, versionOf } from './table-metadata.js';

/** Where a plan goes on. It grants nothing: every page is admitted anew. */
export interface PlanPosition {
  readonly version: number;
  readonly view: string;
  readonly after: string;
}

export interface PlannedPage {
  readonly files: readonly { readonly url: string; readonly size: number; readonly rowCount: number }[];
  readonly next: PlanPosition | undefined;
}

/** Tables and views as Iceberg tables whose files are the gateway's. */
@Injectable()
export class IcebergTables {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly slots: ScanSlots,
    private readonly tables: BucketTables,
    private readonly versions: IcebergVersions,
    private readonly vending: GatewayVending,
    private readonly listings: PlanListings,
  ) {}

  /** It reads only the log, and vends keys for the gateway meanwhile. */
  load(
    caller: Caller,
    name: Name,
  ): Promise<{ metadataLocation: string; metadata: object; access: StorageAccess }> {
    return this.gatekeeper.attempt(caller, 'SELECT', async () => {
      const servable = await this.tables.admit(caller, { name });
      const location = locationOf(servable);
      const [runs, access] = await Promise.all([
        this.tables
          .openLatest(caller, servable)
          .then((latest) => this.versions.upTo(caller, servable, latest)),
        this.vending.recentAccessTo(caller, servable),
      ]);
      const { key, metadata } = metadataOf(servable, runs);
      return { metadataLocation: `${location}/${key}`, metadata, access };
    });
  }

  /** Counts the files that the filter leaves, and is audited as a read of the columns that they will hold. */
  plan(
    caller: Caller,
    name: Name,
    scan: IcebergScan,
    { from, maxFiles }: { from?: PlanPosition | undefined; maxFiles: number },
  ): Promise<PlannedPage> {
    const run = async (): Promise<PlannedPage> => {
      const servable = await this.tables.admit(caller, { name });
      const latest = await this.tables.openLatest(caller, servable);
      const table = from
        ? await this.tables.openFor(caller, servable, from, { isOwn: true })
        : await this.snapshot(caller, servable, latest, scan);
      const runs = scan.useSnapshotSchema ? [] : await this.versions.upTo(caller, servable, latest);
      const schemas = runs.map((each) => icebergSchemaOf(each.table));
      const { columns, where } = resolveScan(scan, table, schemas);
      const request = { where, maxFiles, after: from?.after ?? '' };
      const { files, hasMore } = await this.listings.of(
        caller,
        servable,
        projected(table, columns)!,
        request,
      );
      const { version, view } = table;
      const location = locationOf(servable);
      return {
        next: hasMore ? { version, view, after: files.at(-1)!.position } : undefined,
        // Only now are the bounds of a partly visible file known.
        files: files
          .filter((file) => mayPass(where, boundsIn(file)))
          .map((file) => ({
            url: `${location}/${icebergDataKey(table, columns, file)}`,
            size: file.size,
            rowCount: file.rowCount,
          })),
      };
    };
    return this.gatekeeper.attempt(caller, 'SELECT', () => this.slots.hold(caller, run));
  }

  private async snapshot(
    caller: Caller,
    servable: Servable,
    latest: ServedTable,
    { snapshotId }: IcebergScan,
  ): Promise<ServedTable> {
    if (snapshotId === undefined || versionOf(snapshotId) === latest.version) return latest;
    return this.tables.open(caller, servable, versionOf(snapshotId)).catch((error: unknown) => {
      if (!hasCode(error, 'VERSION_UNAVAILABLE')) throw error;
      throw new WeirError('VERSION_UNAVAILABLE', `The table has no snapshot ${snapshotId}`, { public: true });
    });
  }
}
