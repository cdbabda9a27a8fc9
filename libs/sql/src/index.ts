export type * from './statement.js';
export type { LineageEndpoint } from './lineage-statement.js';
export { formatName } from '#lib/expr';
export { SQL_LIMITS } from './limits.js';
export { parseDataType, parseExpression, parseName, parseStatements } from './parse.js';
export type { FlowStatement, TableReference } from './data-flow/flow-syntax.js';
export { parseDataFlow, type FlowScript } from './data-flow/read-script.js';
export type { ColumnUse, Origin } from './data-flow/relation.js';
export { traceDataFlow, type DataFlow } from './data-flow/trace-statement.js';
