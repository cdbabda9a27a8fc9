import { Module } from '@nestjs/common';
import { AccessModule } from '#lib/access';
import { AuditModule } from '#lib/audit';
import { CatalogModule } from '#lib/catalog';
import { IdentityModule } from '#lib/identity';
import { StoreModule } from '#lib/store';
import { FileVending } from './credentials/file-vending.js';
import { GatewayVending } from './credentials/gateway-vending.js';
import { KeyIssuer } from './credentials/key-issuer.js';
import { VendingHooks } from './credentials/storage-access.js';
import { TableVending } from './credentials/table-vending.js';
import { Decider } from './deciding/decider.js';
import { LateTags } from './deciding/late-tags.js';
import { MappingTables } from './deciding/mapping-tables.js';
import { AccessRuleExporter } from './engine-plans/access-rules.js';
import { PlanningLedger } from './engine-plans/planning-ledger.js';
import { SchemaHistory } from './engine-plans/schema-history.js';
import { StepwiseScans } from './engine-plans/stepwise-scans.js';
import { Trust } from './engine-plans/trust.js';
import { TrustedEngines } from './engine-plans/trusted-engines.js';
import { ScanPlanner } from './explain/scan-planner.js';
import { TableHistory } from './explain/table-history.js';
import { CountStore } from './files/count-store.js';
import { FileScanner } from './files/file-scanner.js';
import { FileServer } from './files/file-server.js';
import { BucketFiles } from './files/gateway/bucket-files.js';
import { BucketListing } from './files/gateway/bucket-listing.js';
import { BucketObjects } from './files/gateway/bucket-objects.js';
import { BucketTables } from './files/gateway/bucket-tables.js';
import { CheckpointMarks } from './files/gateway/checkpoint-marks.js';
import { CommitTimes } from './files/gateway/commit-times.js';
import { FollowedCommits } from './files/gateway/followed-commits.js';
import { StaleSessions } from './files/gateway/stale-sessions.js';
import { FilePlaces } from './files/gateway/file-places.js';
import { LogFolder } from './files/gateway/log-folder.js';
import { ReadRecords } from './files/gateway/read-records.js';
import { TablePreparer } from './files/gateway/table-preparer.js';
import { VirtualCommits } from './files/gateway/virtual-commits.js';
import { VirtualLogs } from './files/gateway/virtual-logs.js';
import { CommitHistory } from './files/iceberg/commit-history.js';
import { IcebergObjects } from './files/iceberg/iceberg-objects.js';
import { IcebergTables } from './files/iceberg/iceberg-tables.js';
import { IcebergVersions } from './files/iceberg/iceberg-versions.js';
import { ManifestStore } from './files/iceberg/manifest-store.js';
import { PlanListings } from './files/iceberg/plan-listings.js';
import { RewriteCache } from './files/rewrite-cache.js';
import { RewriteFolder } from './files/rewrite-folder.js';
import { RewriteHolders } from './files/rewrite-holders.js';
import { ViewDescriptions } from './files/views/view-descriptions.js';
import { ViewResults } from './files/views/view-results.js';
import { ViewServer } from './files/views/view-server.js';
import { ViewVersions } from './files/views/view-versions.js';
import { GovernedReads } from './open/governed-reads.js';
import { ScanSlots } from './open/scan-slots.js';
import { Reader } from './rows/reader.js';
import { QueryBoard } from './running/query-board.js';
import { QueryLedger } from './running/query-ledger.js';
import { RunningQueries } from './running/running-queries.js';

const EXPORTED = [
  AccessRuleExporter,
  BucketListing,
  BucketObjects,
  FileServer,
  FileVending,
  GovernedReads,
  IcebergTables,
  QueryBoard,
  Reader,
  RewriteCache,
  ScanPlanner,
  ScanSlots,
  StepwiseScans,
  TableHistory,
  TablePreparer,
  TableVending,
  TrustedEngines,
  VendingHooks,
];
const INTERNAL = [
  BucketFiles,
  BucketTables,
  CommitHistory,
  CheckpointMarks,
  CommitTimes,
  FollowedCommits,
  StaleSessions,
  CountStore,
  Decider,
  FilePlaces,
  FileScanner,
  GatewayVending,
  IcebergObjects,
  IcebergVersions,
  KeyIssuer,
  LateTags,
  ManifestStore,
  PlanListings,
  LogFolder,
  MappingTables,
  PlanningLedger,
  QueryLedger,
  ReadRecords,
  RewriteFolder,
  RewriteHolders,
  RunningQueries,
  SchemaHistory,
  Trust,
  ViewDescriptions,
  ViewResults,
  ViewServer,
  ViewVersions,
  VirtualCommits,
  VirtualLogs,
];

@Module({
  imports: [AccessModule, AuditModule, CatalogModule, IdentityModule, StoreModule],
  providers: [...EXPORTED, ...INTERNAL],
  exports: EXPORTED,
})
export class GovernedReadModule {}
