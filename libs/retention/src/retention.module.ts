import { Module } from '@nestjs/common';
import { AuditModule } from '#lib/audit';
import { CatalogModule } from '#lib/catalog';
import { GovernedReadModule } from '#lib/governed-read';
import { GovernedWriteModule } from '#lib/governed-write';
import { IdentityModule } from '#lib/identity';
import { LineageModule } from '#lib/lineage';
import { SETTINGS, StoreModule } from '#lib/store';
import { Enforcement } from './enforcing/enforcement.js';
import { Mender } from './enforcing/mender.js';
import { Plans } from './enforcing/plans.js';
import { RunRecords } from './enforcing/run-records.js';
import { Runner } from './enforcing/runner.js';
import { ScheduledRuns } from './enforcing/scheduled-runs.js';
import { Steps } from './enforcing/steps.js';
import { Floors } from './protection/floors.js';
import { ProtectionGuards } from './protection/guards.js';
import { LegalHolds } from './protection/legal-holds.js';
import { Protections } from './protection/protections.js';
import { CloneNeeds } from './removal/clone-needs.js';
import { FailedWrites } from './removal/failed-writes.js';
import { Remover } from './removal/remover.js';
import { Forecasts } from './reporting/forecasts.js';
import { WriteWatch } from './removal/write-watch.js';
import { RetentionFindings } from './reporting/retention-findings.js';
import { RetentionPreviews } from './reporting/retention-previews.js';
import { RetentionReports } from './reporting/retention-reports.js';
import { Surveys } from './reporting/surveys.js';
import { RETENTION_OPTIONS } from './retention-options.js';

const EXPORTED = [
  CloneNeeds,
  Enforcement,
  Floors,
  LegalHolds,
  Mender,
  Protections,
  Remover,
  RetentionPreviews,
  RetentionReports,
];
const INTERNAL = [
  Forecasts,
  Plans,
  ProtectionGuards,
  RetentionFindings,
  Runner,
  RunRecords,
  ScheduledRuns,
  Steps,
  Surveys,
  FailedWrites,
  WriteWatch,
];

@Module({
  imports: [
    AuditModule,
    CatalogModule,
    GovernedReadModule,
    GovernedWriteModule,
    IdentityModule,
    LineageModule,
    StoreModule,
  ],
  providers: [{ provide: RETENTION_OPTIONS, useExisting: SETTINGS }, ...EXPORTED, ...INTERNAL],
  exports: EXPORTED,
})
export class RetentionModule {}
