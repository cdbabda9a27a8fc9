export type * from './statement.js';
export { formatName } from '#lib/expr';
export { SQL_LIMITS } from './limits.js';
export { parseExpression, parseName, parseStatements } from './parse.js';
