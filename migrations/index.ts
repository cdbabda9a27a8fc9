import { Store1798000000100 } from './1798000000100-store.js';
import { Audit1798000000200 } from './1798000000200-audit.js';
import { Identity1798000000300 } from './1798000000300-identity.js';
import { Catalog1798000000900 } from './1798000000900-catalog.js';
import { FollowedLogs1798000001000 } from './1798000001000-followed-logs.js';
import { ContainerProperties1798000001010 } from './1798000001010-container-properties.js';
import { Jobs1798000001200 } from './1798000001200-jobs.js';
import { Sharing1798000001100 } from './1798000001100-sharing.js';
import { DroppedTables1798000001210 } from './1798000001210-dropped-tables.js';
import { ExpectedColumns1798000001220 } from './1798000001220-expected-columns.js';
import { Lineage1798000001300 } from './1798000001300-lineage.js';
import { PolicyFiles1798000001400 } from './1798000001400-policy-files.js';
import { Stewardship1798000001800 } from './1798000001800-stewardship.js';
import { FormerSources1798000001510 } from './1798000001510-former-sources.js';
import { Retention1798000001500 } from './1798000001500-retention.js';
import { AccessKeys1798000001600 } from './1798000001600-access-keys.js';
import { FileCaches1798000001550 } from './1798000001550-file-caches.js';
import { Erasures1798000001560 } from './1798000001560-erasures.js';
import { WriteJournal1799000000400 } from './1799000000400-write-journal.js';
import { LostKeys1799000000850 } from './1799000000850-lost-keys.js';
import { EnginePlans1799000000900 } from './1799000000900-engine-plans.js';
import { MasksFollowData1799000000600 } from './1799000000600-masks-follow-data.js';
import { ViewHistory1799000000700 } from './1799000000700-view-history.js';
import { ProviderUserIds1799000000851 } from './1799000000851-provider-user-ids.js';
import { DroppedProtections1799000000500 } from './1799000000500-dropped-protections.js';
import { ChangeLog1799000001100 } from './1799000001100-change-log.js';
import { LogViewsAndShares1799000001210 } from './1799000001210-log-views-and-shares.js';
import { LastingRewrites1799000001320 } from './1799000001320-lasting-rewrites.js';
import { BulkChangeLog1799000001220 } from './1799000001220-bulk-change-log.js';
import { ViewSources1799000001420 } from './1799000001420-view-sources.js';
import { RunningQueries1799000001410 } from './1799000001410-running-queries.js';
import { ServedViews1799000001430 } from './1799000001430-served-views.js';
import { Functions1799000001500 } from './1799000001500-functions.js';
import { PolicyConditions1799000001520 } from './1799000001520-policy-conditions.js';
import { TableKeys1799000001540 } from './1799000001540-table-keys.js';
import { UntoldPlans1799000001580 } from './1799000001580-untold-plans.js';
import { CatalogSync1799000001600 } from './1799000001600-catalog-sync.js';
import { FollowedTags1799000001622 } from './1799000001622-followed-tags.js';
import { ColumnSuccessors1799000001623 } from './1799000001623-column-successors.js';
import { AccountUsers1799000001625 } from './1799000001625-account-users.js';
import { RevokedRequests1799000001740 } from './1799000001740-revoked-requests.js';
import { CredentialKinds1799000001800 } from './1799000001800-credential-kinds.js';
import { StreamFlows1799000001870 } from './1799000001870-stream-flows.js';
import { ObservedLineage1799000001871 } from './1799000001871-observed-lineage.js';
import { LogFences1799000001920 } from './1799000001920-log-fences.js';
import { GatewayCheckpoints1799000001850 } from './1799000001850-gateway-checkpoints.js';

/** Oldest first. A released migration is never edited. */
export const migrations = [
  Store1798000000100,
  Audit1798000000200,
  Identity1798000000300,
  Catalog1798000000900,
  Sharing1798000001100,
  FollowedLogs1798000001000,
  ContainerProperties1798000001010,
  Jobs1798000001200,
  DroppedTables1798000001210,
  ExpectedColumns1798000001220,
  Lineage1798000001300,
  PolicyFiles1798000001400,
  FileCaches1798000001550,
  Erasures1798000001560,
  Retention1798000001500,
  FormerSources1798000001510,
  Stewardship1798000001800,
  AccessKeys1798000001600,
  WriteJournal1799000000400,
  LostKeys1799000000850,
  EnginePlans1799000000900,
  MasksFollowData1799000000600,
  ViewHistory1799000000700,
  ProviderUserIds1799000000851,
  DroppedProtections1799000000500,
  ChangeLog1799000001100,
  LogViewsAndShares1799000001210,
  BulkChangeLog1799000001220,
  LastingRewrites1799000001320,
  ViewSources1799000001420,
  RunningQueries1799000001410,
  ServedViews1799000001430,
  Functions1799000001500,
  PolicyConditions1799000001520,
  TableKeys1799000001540,
  UntoldPlans1799000001580,
  CatalogSync1799000001600,
  FollowedTags1799000001622,
  ColumnSuccessors1799000001623,
  AccountUsers1799000001625,
  RevokedRequests1799000001740,
  CredentialKinds1799000001800,
  StreamFlows1799000001870,
  ObservedLineage1799000001871,
  LogFences1799000001920,
  GatewayCheckpoints1799000001850,
];
