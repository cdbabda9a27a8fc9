export { checkQuery, type Purpose } from './check/query.js';
export { QUERY_LIMITS, requireWithin } from './limits.js';
export { ColumnFlow, columnsUsedBy, type ScannedColumn } from './plan/column-flow.js';
export { equatedIn } from './plan/equated-columns.js';
export { planQuery } from './plan/plan.js';
export { fittedTo, withDistinctNames } from './plan/reshape.js';
export { asOneScan, fieldsOfScan, inlined, queryOfScan, type ScanQuery } from './plan/scan-query.js';
export { SymbolicResult } from './plan/symbolic-result.js';
export { type PrintedQuery, printQuery } from './print/print-query.js';
export {
  bindingsOf,
  type BoundQuery,
  type BoundView,
  type QueryTable,
  queryTableOf,
  type Source,
  type ViewQuery,
} from './sources.js';
export * from './result-columns.js';
export type * from './tree/relation.js';
export { scansOf } from './tree/traversal.js';
export { bindFunction, shadowedParameters } from './functions/bind-function.js';
export { bodyOf, withFunctions } from './functions/with-functions.js';
export { catalogFunctionsIn, FUNCTION_NAMES } from './function-names.js';
export {
  boundInOrder,
  fieldsOfQuery,
  mentionKeyOf,
  mentionsIn,
  ownSourcesOf,
  queryOfView,
  sourcesByMention,
  type ViewSource,
} from './views/stored-view.js';
export { checkWholeView, knownFieldsOfView, type PartlyKnown } from './views/view-columns.js';
