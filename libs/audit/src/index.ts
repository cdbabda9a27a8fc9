export { AuditModule } from './audit.module.js';
export type { Verification } from './chain/verify.js';
export type {
  Actor,
  AuditChange,
  AuditColumn,
  AuditEntry,
  AuditEvent,
  AuditFilter,
  AuditObject,
  Caller,
  OpenRead,
  Outcome,
  ReadEnd,
  ReadStart,
} from './events.js';
export { JOB_ACTOR } from './job-actor.js';
