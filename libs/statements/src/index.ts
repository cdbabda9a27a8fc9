export type { Context } from './session.js';
export { StatementRunner } from './statement-runner.js';
export { StatementsModule } from './statements.module.js';
