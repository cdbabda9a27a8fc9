import { Module } from '@nestjs/common';
import { DiscoveryController } from './discovery.controller.js';
import { GROUPS } from './groups.js';
import { controllerFor } from './resources.controller.js';
import { USERS } from './users.js';

@Module({ controllers: [controllerFor(USERS), controllerFor(GROUPS), DiscoveryController] })
export class ScimModule {}
