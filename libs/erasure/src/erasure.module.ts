import { Global, Module } from '@nestjs/common';
import { Eraser } from './erasing/eraser.js';
import { ErasureJobs } from './erasing/erasure-jobs.js';
import { RemovalPlans } from './erasing/removal-plans.js';
import { RestoreBarriers } from './erasing/restore-barriers.js';
import { SideCopies } from './erasing/side-copies.js';
import { TableSteps } from './erasing/table-steps.js';
import { TaggedColumns } from './erasing/tagged-columns.js';
import { ErasureStore } from './requests/erasure-store.js';
import { ErasureViews } from './requests/erasure-views.js';
import { Erasures } from './requests/erasures.js';

@Global()
@Module({
  providers: [
    Eraser,
    ErasureJobs,
    Erasures,
    ErasureStore,
    ErasureViews,
    RemovalPlans,
    RestoreBarriers,
    SideCopies,
    TableSteps,
    TaggedColumns,
  ],
  exports: [Erasures],
})
export class ErasureModule {}
