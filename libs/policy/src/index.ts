export { ColumnTree, pathKey, pathsOverlap, type Column } from './columns/column.js';
export { generatedFrom } from './columns/generated.js';
export { latestIdOf } from './columns/succession.js';
export { decide, Decision } from './decision/decision.js';
export type { PolicyPart } from './decision/draft.js';
export type { ViewColumn } from './decision/governed-view.js';
export { lookupAnswer, lookupQuery } from './decision/lookup.js';
export {
  letsValuesThrough,
  maskedValueOf,
  otherInputsOf,
  type ResolvedMask,
} from './decision/mask-resolution.js';
export { restrictingPolicies, rowRestrictionsIn } from './decision/restrictions.js';
export { describeMaskProblem, findingsOn, type PolicyFinding } from './findings.js';
export * from './functions/definition.js';
export { checkMask, columnsReadBy } from './policies/checked-policy.js';
export type * from './policies/governed-table.js';
export {
  bindNewExpression,
  groupsNamedIn,
  groupsWithFunctions,
  onlyMappingTable,
  type ExpressionSetting,
  MappingRecord,
} from './policies/new-expression.js';
export * from './policies/policy.js';
export {
  columnTagsNamedBy,
  exemptionsFrom,
  holdsOn,
  isExcepted,
  maskedColumns,
  policyApplies,
  tagKeysUsedBy,
} from './policies/reach.js';
export { rebindStatement } from './policies/rebind-advice.js';
export { Access, type Need } from './privileges/access.js';
export {
  EXTERNAL_USE_NOTE,
  EXTERNAL_USE_SCHEMA,
  requireDeniable,
} from './privileges/databricks-privileges.js';
export * from './privileges/explain-privilege.js';
export {
  grantableOn,
  namesCovering,
  parsePrivilege,
  PRIVILEGES,
  privilegesOn,
  type Grant,
  type GrantedPrivilege,
  type Privilege,
} from './privileges/privilege.js';
export type { AccessFacts } from './privileges/rules.js';
export * from './privileges/rules-sql.js';
export * from './securable.js';
export * from './subject.js';
export * from './tags/conditions.js';
export * from './tags/tag-set.js';
export * from './limits.js';
export { vanishedColumns } from './tags/vanished-columns.js';
export { propagatedMask, type MaskDefinition } from './tags/propagated-mask.js';
export {
  misleadingKey,
  misleadingValue,
  refusedValue,
  tagSkeleton,
  type Likeness,
  type ValuesInUse,
} from './tags/look-alikes.js';
