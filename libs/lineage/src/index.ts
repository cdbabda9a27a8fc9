export { LineageModule } from './lineage.module.js';

// For doors: each method takes the caller and checks its access.
export { nameAddress, parseAddress } from './datasets/address.js';
export { EVIDENCE, type Direction, type Evidence } from './edges/edge.js';
export { toDot, toMermaid } from './graph/diagrams.js';
export { type EndMatch, FlowListing } from './graph/flow-listing.js';
export type { LineageEdge } from './graph/lineage-edge.js';
export type { LineageGraph } from './graph/lineage-graph.js';
export { Lineage, type LineageGaps, type LineageQuery } from './graph/lineage.js';
export type { LineageNode } from './graph/visibility.js';
export type { Endpoint } from './graph/starting-points.js';
export { CommitHistory, type HarvestedCommit } from './harvest/commit-history.js';
export { SCHEMA_CHANGES, type SchemaChange } from './harvest/schema-changes.js';
export { Declarations } from './edges/declarations.js';
export { DEFINITION_KINDS } from './impact/definitions.js';
export { Impacts, type Impact } from './impact/impact.js';
export { PipelineJobs, type PipelineJob, type PipelineRun } from './jobs/pipeline-jobs.js';
export { UnsourcedTables, type UnsourcedTable } from './jobs/unsourced-tables.js';
export { Dismissals, type DismissedSource } from './observed/dismissals.js';
export { OpenLineage } from './open-lineage/open-lineage.js';
export { RUN_STATES } from './open-lineage/run-report.js';
export { TagFollowing, type PropagatedTag } from './tags/tag-following.js';
export { Views, type ViewInfo } from './views/views.js';

// Types and helpers for other libraries.
export type { TableColumn } from './erasure/column-copies.js';
