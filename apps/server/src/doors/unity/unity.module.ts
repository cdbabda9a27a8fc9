import { Module } from '@nestjs/common';
import { CatalogModule } from '#lib/catalog';
import { GovernedReadModule } from '#lib/governed-read';
import { GovernedWriteModule } from '#lib/governed-write';
import { IdentityModule } from '#lib/identity';
import { DeltaController } from './delta/delta.controller.js';
import { containersController } from './namespace/containers.controller.js';
import { Edits } from './namespace/edits.js';
import { MetastoreController } from './namespace/metastore.controller.js';
import { PermissionsController } from './namespace/permissions.controller.js';
import { Listings } from './protocol/listings.js';
import { CredentialsController } from './storage/credentials.controller.js';
import { ExternalLocationsController } from './storage/external-locations.controller.js';
import { TemporaryCredentialsController } from './storage/temporary-credentials.controller.js';
import { VolumesController } from './storage/volumes.controller.js';
import { TableLookupRoute } from './tables/table-lookup.route.js';
import { TableReplies } from './tables/table-replies.js';
import { TablesController } from './tables/tables.controller.js';
import { UNSUPPORTED_CONTROLLERS } from './unsupported.controller.js';

@Module({
  imports: [CatalogModule, GovernedReadModule, GovernedWriteModule, IdentityModule],
  controllers: [
    MetastoreController,
    containersController('CATALOG'),
    containersController('SCHEMA'),
    TablesController,
    VolumesController,
    PermissionsController,
    CredentialsController,
    ExternalLocationsController,
    TemporaryCredentialsController,
    DeltaController,
    ...UNSUPPORTED_CONTROLLERS,
  ],
  providers: [Edits, Listings, TableLookupRoute, TableReplies],
})
export class UnityModule {}
