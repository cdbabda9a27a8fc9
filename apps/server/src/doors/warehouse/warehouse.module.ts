import { Module } from '@nestjs/common';
import { CatalogModule } from '#lib/catalog';
import { LineageModule } from '#lib/lineage';
import { StatementsModule } from '#lib/statements';
import { CliService } from './cli-service.js';
import { CatalogWalker } from './metadata/catalog-walker.js';
import { KeyListings } from './metadata/key-listings.js';
import { ShowStatements } from './metadata/show-statements.js';
import { OperationCalls } from './operation-calls.js';
import { Sessions } from './sessions/sessions.js';
import { WarehouseStatements } from './statements.js';
import { WarehouseController } from './warehouse.controller.js';

@Module({
  imports: [CatalogModule, LineageModule, StatementsModule],
  controllers: [WarehouseController],
  providers: [
    CatalogWalker,
    CliService,
    KeyListings,
    OperationCalls,
    Sessions,
    ShowStatements,
    WarehouseStatements,
  ],
})
export class WarehouseModule {}
