export { CATALOG_OPTIONS, type CatalogOptions } from './catalog-options.js';
export { CatalogModule } from './catalog.module.js';

// For doors: each method takes the caller and checks its access.
export { AuditReview, type AuditQuery } from './access/audit-review.js';
export { findEach } from './namespace/find-each.js';
export { Grants, type GrantChange, type GrantInfo } from './access/grants.js';
export type { MissingPrivilege } from './access/missing-privileges.js';
export { Prerequisites } from './access/prerequisites.js';
export type { FunctionUser } from './functions/function-users.js';
export {
  Functions,
  type FunctionChange,
  type FunctionCreation,
  type FunctionInfo,
} from './functions/functions.js';
export { JobBoard } from './jobs/job-board.js';
export { keyClause } from './keys/key-clause.js';
export type { KeyInfo } from './keys/key-reader.js';
export { TableKeys } from './keys/table-keys.js';
export { ExternalLocations, type ExternalLocationInfo } from './locations/external-locations.js';
export { StorageCredentials, type CredentialInfo } from './locations/storage-credentials.js';
export { storeOf, STORES } from './locations/stores.js';
export { Volumes } from './locations/volumes.js';
export { DroppedTables, type DroppedTableInfo } from './managed/dropped-tables.js';
export { Browser, type Listing } from './namespace/browser.js';
export { ContainerProperties } from './namespace/container-properties.js';
export type { Creation } from './namespace/creator.js';
export { Namespace } from './namespace/namespace.js';
export type { SecurableInfo, TagInfo } from './namespace/securable-info.js';
export {
  holdsSystemTables,
  SYSTEM_CATALOG,
  systemTableNamed,
  type SystemTableName,
} from './namespace/system-names.js';
export { auditObjectOf, METASTORE, pathNamedBy, tableNamed, targetOf } from './namespace/target.js';
export type { OwnedObject } from './owners/owned-sources.js';
export { keyOfOwned } from './owners/listed.js';
export { Ownership, type Owned } from './owners/ownership.js';
export type { Finding } from './policies/finding-sources.js';
export { Findings } from './policies/findings.js';
export { FunctionPolicies } from './policies/function-policies.js';
export { KeyRotation } from './policies/key-rotation.js';
export { Policies, type PolicyName } from './policies/policies.js';
export type { FilterCreation, MaskCreation } from './policies/policy-builder.js';
export { roleOf, type PolicyInfo } from './policies/policy-describer.js';
export { PolicyDescriptions, type ListedPolicy } from './policies/policy-descriptions.js';
export { Search, type SearchHit } from './search/search.js';
export { ColumnRebinding } from './tables/column-rebinding.js';
export { Registrar, type CreateTableHooks } from './tables/registrar.js';
export type { TableCreation } from './tables/table-creation.js';
export { SchemaSync, type CatalogSyncRequest, type SyncRequest } from './tables/schema-sync.js';
export type { SyncOutcome, SyncStatus } from './sync/sync-outcome.js';
export { SyncRuns, type SyncReportEntry } from './sync/sync-runs.js';
export { SyncSchedules, type SyncScheduleInfo } from './sync/sync-schedules.js';
export {
  TableDescriptions,
  type ColumnInfo,
  type TableDescription,
  type TableOverview,
} from './tables/table-descriptions.js';
export { TAG_FOLLOWS, TagDefinitions } from './tags/tag-definitions.js';
export { Tags, type TagChange } from './tags/tags.js';
export { TagUses, type TagAssignment, type TagRule } from './tags/tag-uses.js';
export { VanishedTags, type TagOnLostColumn } from './tags/vanished-tags.js';

// Types and helpers for other libraries.
export type { StoredAccess } from './access/authorizer.js';
export { denied, lacking, notFound, requireManage, requirePrivilege } from './access/refusals.js';
export type { LogListener, LogUpdate } from './following/log-listener.js';
export { TableRefresh } from './following/table-refresh.js';
export type { Place } from './locations/location-guard.js';
export type { StoredSecurable } from './namespace/securable-store.js';
export type { DropGuard } from './managed/drop-guards.js';
export type { DroppedContents, DroppedTable } from './managed/dropped-store.js';
export { isManaged } from './managed/managed-location.js';
export { sentence, storedComment, storedName } from './namespace/target.js';
export type { StoredPolicy } from './policies/policy-store.js';
export { withRedactedPaths, isAboutFiles, mayKnowStorage, redactPaths } from './tables/redaction.js';
export { decideFromCatalog, isRestricted, type RegisteredTable } from './tables/registered-table.js';
export { redactedProperties } from './tables/table-descriptions.js';
export type { ColumnTagChange } from './tags/tag-hooks.js';
export type { ViewDefinition } from './views/view-store.js';
