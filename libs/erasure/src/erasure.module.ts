import { Module } from '@nestjs/common';
import { AuditModule } from '#lib/audit';
import { CatalogModule } from '#lib/catalog';
import { GovernedReadModule } from '#lib/governed-read';
import { GovernedWriteModule } from '#lib/governed-write';
import { IdentityModule } from '#lib/identity';
import { LineageModule } from '#lib/lineage';
import { RetentionModule } from '#lib/retention';
import { StoreModule } from '#lib/store';
import { Eraser } from './erasing/eraser.js';
import { ErasureJobs } from './erasing/erasure-jobs.js';
import { ErasureTargets } from './erasing/erasure-targets.js';
import { FileSteps } from './erasing/file-steps.js';
import { KeySteps } from './erasing/key-steps.js';
import { LogStep } from './erasing/log-step.js';
import { OutOfReach } from './erasing/out-of-reach.js';
import { RemovalPlans } from './erasing/removal-plans.js';
import { RestoreBarriers } from './erasing/restore-barriers.js';
import { SideCopies } from './erasing/side-copies.js';
import { TableOperations } from './erasing/table-operations.js';
import { TaggedColumns } from './erasing/tagged-columns.js';
import { Verification } from './erasing/verification.js';
import { ErasureStore } from './requests/erasure-store.js';
import { ErasureViews } from './requests/erasure-views.js';
import { Erasures } from './requests/erasures.js';
import { OwnedErasures } from './requests/owned-erasures.js';

@Module({
  imports: [
    AuditModule,
    CatalogModule,
    GovernedReadModule,
    GovernedWriteModule,
    IdentityModule,
    LineageModule,
    RetentionModule,
    StoreModule,
  ],
  providers: [
    Eraser,
    ErasureJobs,
    Erasures,
    ErasureStore,
    ErasureTargets,
    ErasureViews,
    FileSteps,
    KeySteps,
    LogStep,
    OutOfReach,
    OwnedErasures,
    RemovalPlans,
    RestoreBarriers,
    SideCopies,
    TableOperations,
    TaggedColumns,
    Verification,
  ],
  exports: [Erasures],
})
export class ErasureModule {}
