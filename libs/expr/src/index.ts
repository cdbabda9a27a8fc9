export type * from './data-type.js';
export type * from './expr.js';
export type * from './syntax.js';
