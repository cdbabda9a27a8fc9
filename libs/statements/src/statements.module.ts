import { Module } from '@nestjs/common';
import { AccessModule } from '#lib/access';
import { CatalogModule } from '#lib/catalog';
import { ErasureModule } from '#lib/erasure';
import { GovernedReadModule } from '#lib/governed-read';
import { GovernedWriteModule } from '#lib/governed-write';
import { IdentityModule } from '#lib/identity';
import { LineageModule } from '#lib/lineage';
import { RetentionModule } from '#lib/retention';
import { SharingModule } from '#lib/sharing';
import { SystemTablesModule } from '#lib/system-tables';
import { HANDLER_CLASSES, type AllHandlers } from './handlers/index.js';
import { StatementRunner } from './statement-runner.js';

@Module({
  imports: [
    AccessModule,
    CatalogModule,
    ErasureModule,
    GovernedReadModule,
    GovernedWriteModule,
    IdentityModule,
    LineageModule,
    RetentionModule,
    SharingModule,
    SystemTablesModule,
  ],
  providers: [
    ...HANDLER_CLASSES,
    {
      provide: StatementRunner,
      inject: [...HANDLER_CLASSES],
      useFactory: (...handlers: Partial<AllHandlers>[]) => new StatementRunner(handlers),
    },
  ],
  exports: [StatementRunner],
})
export class StatementsModule {}
