export { RetentionModule } from './retention.module.js';

// For doors: each method takes the caller and checks its access.
export { Enforcement, type Cleanup } from './enforcing/enforcement.js';
export { STEP_KINDS } from './enforcing/rules.js';
export { OUTCOMES, type RetentionRun, type RetentionStep } from './enforcing/run-records.js';
export { RetentionPreviews } from './reporting/retention-previews.js';
export { RetentionReports } from './reporting/retention-reports.js';
export { Floors } from './protection/floors.js';
export { LegalHolds } from './protection/legal-holds.js';

// Types and helpers for other libraries.
export { rulesOf } from './enforcing/rules.js';
export { describeFloor, describeHold } from './protection/protection.js';
export type { LegalHold, Protection, RetentionFloor } from './protection/protection.js';
export type { TableFolder } from './removal/clone-needs.js';
export type { Safeguards } from './removal/remover.js';
