import { Module } from '@nestjs/common';
import { OpenLineageController } from './open-lineage.controller.js';

@Module({ controllers: [OpenLineageController] })
export class OpenLineageModule {}
