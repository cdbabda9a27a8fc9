import { Module } from '@nestjs/common';
import { CatalogModule } from '#lib/catalog';
import { GovernedReadModule } from '#lib/governed-read';
import { IdentityModule } from '#lib/identity';
import { RateLimitModule } from '../../http/rate-limit.module.js';
import { NamespacesController } from './namespaces.controller.js';
import { OauthController } from './oauth.controller.js';
import { PlansController } from './plans.controller.js';
import { TablesController } from './tables.controller.js';
import { WritesController } from './writes.controller.js';

@Module({
  imports: [CatalogModule, GovernedReadModule, IdentityModule, RateLimitModule],
  controllers: [NamespacesController, OauthController, PlansController, TablesController, WritesController],
})
export class IcebergModule {}
