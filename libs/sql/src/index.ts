export type * from './statement.js';
