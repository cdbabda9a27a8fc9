export { type CommitTime, DeltaTable, type TableVersion } from './delta-table.js';
export type { HealthFinding, HealthReport } from './health/report.js';
export { Lakehouse, type LakehouseOptions } from './lakehouse.js';
export type {
  Action,
  AddAction,
  Commit,
  CommitInfo,
  CommitSummary,
  DeletionVectorDescriptor,
  MetadataAction,
  ProtocolAction,
  RemoveAction,
} from './log/actions.js';
export type { CommitFacts } from './log/commit-facts.js';
export { compareLog, type LogPosition, positionOf } from './log/log-position.js';
export type { FilePlan, PlannedFile } from './skipping/file-plan.js';
export type { DataFile } from './snapshot/data-file.js';
export type { TableDetail } from './snapshot/detail.js';
export { parseType, typeJson } from './schema/schema-json.js';
export { Snapshot } from './snapshot/snapshot.js';
export { LocalStorage } from '#lib/storage';
export { childUrl, decodePath, displayUrl, isWithin, localPathOf, normalizeLocation } from '#lib/storage';
export type { S3Options } from '#lib/storage';
export { issueScopedKeys, type KeyRequest, type KeyScope, type ScopedKeys } from '#lib/storage';
export { S3Storage } from '#lib/storage';
export type {
  ByteRange,
  FileEntry,
  ListOptions,
  ObjectVersion,
  Storage,
  StorageResolver,
  VersionedStorage,
} from '#lib/storage';

export { onlyAddsColumns } from './change-feed/feed-rules.js';
export { CHANGE_FIELDS, type ChangeFeed, type ChangeRange, readChanges } from './change-feed/read-changes.js';
export type { Column } from './engine/layer.js';
export { type Composition, composeRows } from './read/compose-rows.js';
export type { NamedExpr, Query, SortKey } from './read/query.js';
export { planRead, readRows, selectConstants } from './read/read-rows.js';
export { selectOver } from './read/select-over.js';
export { rowsOf } from './rows/memory-rows.js';
export { withMappedErrors } from './rows/mapped-errors.js';
export type { Format, Rows } from './rows/rows.js';
export { writeRows } from './rows/write-rows.js';
export { toObjects } from './rows/to-objects.js';
export { textOf } from './rows/value-text.js';
export { mapInParallel, Slots } from './engine/slots.js';
export { buildFile, type BuildOptions, type BuildOutcome, writerVersion } from './rewrite/build-file.js';
export { type BuiltLayout, readBuilt } from './rewrite/built-layout.js';
export { newRowsOf } from './rewrite/new-rows.js';
export { storedWidthOf } from './rewrite/served-elements.js';
export { type ResultFile, writeResult } from './rewrite/write-result.js';
export { loggedStatistics } from './rewrite/logged-statistics.js';
export {
  isWhole,
  type CountedFile,
  sizeFiles,
  type Sizing,
  type UncountedFile,
} from './rewrite/size-files.js';
export { skippingColumns } from './rewrite/skipping-columns.js';
export { declaredSize } from './rewrite/declared-size.js';
export { aboveAllStartingWith, type SureBounds, sureBoundsOf } from './rewrite/sure-bounds.js';
export type { FileShape, FileSpec, VisibleRows } from './rewrite/file-spec.js';
export {
  type FieldIds,
  type FileLabels,
  type LabelledLayout,
  labelledLayoutOf,
  labelledSize,
  readLabelled,
} from './rewrite/labelled-file.js';
export { mayHoldForeignValues } from './rewrite/splice-plan.js';
export { changedSlices, extraFieldsOf, type FileSlice, sliceOf } from './rewrite/file-slice.js';
export { type SourceFile, sourceFinder } from './rewrite/source-file.js';
export { formatPartitionValue } from './schema/partition-value.js';
export { physicalNameOf, serializeSchema } from './schema/schema-json.js';
export { parseFilter } from './read/parse-filter.js';

export { mendProperties } from './write/alter/mend-properties.js';
export type { ColumnPosition, TableChange } from './write/alter/table-change.js';
export { encodeCheckpoint } from './write/checkpoint/encode-checkpoint.js';
export type { CheckpointResult } from './write/checkpoint/write-checkpoint.js';
export { fieldsFor } from './write/definition/evolution.js';
export { holdsProperty, respellingsOf } from './write/definition/property-spelling.js';
export { isOn, type Properties, propertyWarnings } from './write/definition/table-properties.js';
export type { ConvertOptions } from './write/import/convert.js';
export type { CopyOptions } from './write/import/copy-into.js';
export type { MergeOptions } from './write/merge/merge-options.js';
export { mergeScope, type MergeSide } from './write/merge/merge-scope.js';
export type { AppendOptions, OverwriteOptions } from './write/operations/append.js';
export type { CloneOptions } from './write/operations/clone.js';
export type { NewTable } from './write/operations/create-table.js';
export type { DeleteOptions } from './write/operations/delete.js';
export type { RepairOptions, RepairResult } from './write/operations/repair.js';
export type { UpdateOptions } from './write/operations/update.js';
export type { OptimizeOptions } from './write/optimize/optimize.js';
export { type AppendInput, renamed } from './write/rows/append-input.js';
export type { Assignment, Assignments } from './write/rows/assignments.js';
export type { Expression } from './write/rows/expressions.js';
export { RowMismatch } from './write/rows/row-mismatch.js';
export { UnknownOutcome } from './write/transaction/commit.js';
export {
  checkCommits,
  type CommitAttempt,
  type JournalEntry,
  type OwnCommit,
  writeIdOf,
  type WriteJournal,
} from './write/transaction/write-journal.js';
export type { CommitOptions, WriteOptions, WriteResult } from './write/transaction/write-options.js';

export { ago, intervalText, parseDuration } from './retention/duration.js';
export { supposingRetention, type RetentionChange } from './retention/supposing.js';
export { expiryCondition, type ExpiryOptions } from './retention/expire-rows.js';
export { countExpiredTransactions } from './retention/expired-transactions.js';
export {
  type LogCleanupOptions,
  logExpiryOf,
  type LogPlan,
  planLogCleanup,
  removeLogFiles,
} from './retention/log-cleanup.js';
export { neededFiles } from './retention/needed-files.js';
export { oldestReadableVersion, removalsAfter } from './retention/readable-versions.js';
export {
  type RemovalOptions,
  type Removed,
  removeFiles,
  type SizedFile,
  totalOf,
} from './retention/remove-files.js';
export {
  DEFAULT_WINDOWS,
  FLOOR_MARKS,
  RETENTION_PROPERTIES,
  type RetentionSettings,
  retentionSettingsOf,
} from './retention/settings.js';
export { versioningNotes } from './retention/versioning.js';
export { tableFiles } from './retention/table-files.js';
export {
  assertRetainAllowed,
  type CleanupResult,
  planVacuum,
  type VacuumOptions,
  type VacuumPlan,
} from './retention/vacuum.js';

export { commitNoChange, planLogCut } from './erasure/cut-log.js';
export type { FileTrace } from './erasure/file-traces.js';
export type { LogPlace } from './erasure/log-test.js';
export { Spellings } from './erasure/spellings.js';
export { type SubjectFile, SubjectSearch, type Survey } from './erasure/subject-search.js';
export {
  canonicalValue,
  type Matching,
  MATCHINGS,
  SubjectValues,
  VALUE_LIMITS,
} from './erasure/subject-values.js';
export { type KeyRows, requireFewKeys } from './erasure/subject-keys.js';
export type { DataSubject } from './erasure/subject.js';
export { mergeRanges, type VersionRange } from './erasure/version-ranges.js';

// What users of `weir/core` need from the libraries that the package does not export.
export { type ErrorCode, WeirError } from '#lib/errors';
export { type DataType, type Expr, type Field, notComputable, Types, type Value } from '#lib/expr';
