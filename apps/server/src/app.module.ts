import { Module, type DynamicModule } from '@nestjs/common';
import { APP_FILTER, APP_GUARD } from '@nestjs/core';
import { SettingsModule } from '#lib/store';
import { migrations } from '#migrations';
import type { ServerOptions } from './configuration/server-options.js';
import { ConsoleModule } from './console/console.module.js';
import { GatewayModule } from './doors/gateway/gateway.module.js';
import { GraphqlModule } from './doors/graphql/graphql.module.js';
import { IcebergModule } from './doors/iceberg/iceberg.module.js';
import { AuthenticationGuard } from './http/authentication.js';
import { ErrorFilter } from './http/error.filter.js';
import { RateLimitModule } from './http/rate-limit.module.js';
import { OperationsModule } from './operations/operations.module.js';
import { OpenLineageModule } from './doors/open-lineage/open-lineage.module.js';
import { ScimModule } from './doors/scim/scim.module.js';
import { SharingDoorModule } from './doors/sharing/sharing-door.module.js';
import { SqlModule } from './doors/sql/sql.module.js';
import { TrinoModule } from './doors/trino/trino.module.js';
import { UnityModule } from './doors/unity/unity.module.js';
import { WarehouseModule } from './doors/warehouse/warehouse.module.js';

@Module({
  imports: [
    RateLimitModule,
    OperationsModule,
    ConsoleModule,
    SqlModule,
    WarehouseModule,
    GraphqlModule,
    OpenLineageModule,
    SharingDoorModule,
    ScimModule,
    TrinoModule,
    UnityModule,
    GatewayModule,
    IcebergModule,
  ],
  providers: [
    { provide: APP_GUARD, useClass: AuthenticationGuard },
    { provide: APP_FILTER, useClass: ErrorFilter },
  ],
})
export class AppModule {
  static forRoot(options: ServerOptions): DynamicModule {
    return { module: AppModule, imports: [SettingsModule.forRoot({ ...options, migrations })] };
  }
}
