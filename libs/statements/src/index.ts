export { plainRows } from './plain-rows.js';
export { type Context, Session } from './session.js';
export { type StatementResult, StatementRunner } from './statement-runner.js';
export { StatementsModule } from './statements.module.js';
