// For other libraries, and no part of `weir/core`.
export type { QueryLimit, QueryLimits } from './engine/query-engines.js';
export { limitedRows } from './read/limited-rows.js';
export { loadRows } from './read/load-rows.js';
