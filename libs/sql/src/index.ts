export type * from './statement.js';
export type { ParameterSyntax } from './function-statement.js';
export { withFullParent, type KeyChoice, type KeyDefinition } from './key-statement.js';
export type { LineageEndpoint } from './lineage-statement.js';
export type * from './function-policy-statement.js';
export type * from './write-statement.js';
export { formatName } from '#lib/expr';
export { selectAll } from './queries/select-all.js';
export { withCurrentNames } from './current-names.js';
export { SQL_LIMITS } from './limits.js';
export {
  parseDataType,
  parseExpression,
  parseFunctionCall,
  parseName,
  parseParameters,
  parseStatements,
} from './parse.js';
export { MASKED_COLUMN } from './statements/policy-calls.js';
export { parseDataFlow, type ForeignStatement } from './statements/foreign-script.js';
export type { Origin, TableReference } from './data-flow/relation.js';
export { traceDataFlow, type DataFlow } from './data-flow/trace-statement.js';
export { type DriverListing, type DriverStatement, parseDriverStatement } from './driver-statement.js';
export { type ParameterText, parameterValue } from './expressions/parameter-value.js';
export type { Parameters } from './reading/parameters.js';
export {
  revealsValues,
  usageOfArgument,
  USAGES,
  usedAs,
  type ColumnUse,
  type Usage,
} from './data-flow/uses.js';
