import { type ErrorCode, type Subcode, WeirError } from '#lib/errors';
import type { ReportedError } from '../../http/reported-error.js';
import { type Status, STATUS_CODE } from './thrift/cli-types.js';

const GENERAL_ERROR = 'HY000';

const SQL_STATES: Partial<Record<ErrorCode, string>> = {
  INVALID_ARGUMENT: '22023',
  SYNTAX_ERROR: '42601',
  UNKNOWN_COLUMN: '42703',
  UNKNOWN_FUNCTION: '42883',
  TYPE_MISMATCH: '42804',
  CONSTRAINT_VIOLATED: '23000',
  LIMIT_EXCEEDED: '54000',
  NOT_SUPPORTED: '0A000',
  UNSUPPORTED_FEATURE: '0A000',
  UNAUTHENTICATED: '28000',
  PERMISSION_DENIED: '42501',
  LOCATION_NOT_ALLOWED: '42501',
  POLICY_UNBOUND: '42501',
  TOO_MANY_REQUESTS: '53000',
  NOT_FOUND: '42704',
  ALREADY_EXISTS: '42710',
  IN_USE: '55006',
  COMMIT_CONFLICT: '40001',
  STORAGE_DENIED: '58030',
  STORAGE_UNAVAILABLE: '58030',
  CANCELLED: 'HY008',
};

/** Drivers look for these words to tell a missing object from a failure. */
const MISSING: Partial<Record<Subcode, string>> = {
  NO_CATALOG: 'NO_SUCH_CATALOG_EXCEPTION',
  NO_SCHEMA: 'SCHEMA_NOT_FOUND',
  NO_TABLE: 'TABLE_OR_VIEW_NOT_FOUND',
};

/** Also for a handle of another principal, which must look the same. */
export class UnknownHandle extends WeirError {
  constructor(kind: 'Session' | 'Operation') {
    // Hive's and Databricks' clients reconnect when they find "Invalid SessionHandle".
    super('NOT_FOUND', `Invalid ${kind}Handle: it was closed, has expired, or belongs to another replica`, {
      suggestion: kind === 'Session' ? 'Connect again.' : 'Run the statement again.',
    });
  }
}

export function errorStatus(error: unknown, { code, subcode, message }: ReportedError): Status {
  const sqlState = subcode === 'NO_TABLE' ? '42P01' : (SQL_STATES[code] ?? GENERAL_ERROR);
  // Some drivers pass on only the message.
  const errorMessage = `[${(subcode && MISSING[subcode]) ?? code}] ${message} SQLSTATE: ${sqlState}`;
  const statusCode = error instanceof UnknownHandle ? STATUS_CODE.invalidHandle : STATUS_CODE.error;
  return { statusCode, sqlState, errorMessage, displayMessage: errorMessage };
}
