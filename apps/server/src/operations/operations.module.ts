import { Module } from '@nestjs/common';
import { BackupController } from './backup.controller.js';
import { HealthController } from './health.controller.js';
import { MetricsController } from './metrics.controller.js';
import { Metrics } from './metrics.js';

@Module({ controllers: [BackupController, HealthController, MetricsController], providers: [Metrics] })
export class OperationsModule {}
