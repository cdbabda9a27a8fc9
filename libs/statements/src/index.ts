export type { Context } from './session.js';
export { StatementRunner, type StatementResult } from './statement-runner.js';
export { StatementsModule } from './statements.module.js';
