import { PUBLIC_TEXTS, WeirError } from '#lib/errors';
import { isExcepted, maskedColumns, type Access, type Securable } from '#lib/policy';
import { auditObjectOf } from '../namespace/target.js';
import { isRestricted, type RegisteredTable } from './registered-table.js';

export function isAboutFiles(error: unknown): error is WeirError {
  return error instanceof WeirError && error.code in PUBLIC_TEXTS;
}

/** A location lets some clients go around Weir, and file names hold partition values. */
export function mayKnowStorage(access: Access, table: RegisteredTable): boolean {
  return (
    (access.manages || access.can('SELECT')) &&
    !isRestricted(access.subject, table) &&
    ![table, ...table.sources].some((governed) => masksDroppedColumn(access, governed))
  );
}

/** The latest version is then free of the mask, while the table's files still hold the values. */
function masksDroppedColumn({ subject }: Access, table: RegisteredTable): boolean {
  return table.policies.some(
    (policy) =>
      policy.kind === 'COLUMN MASK' &&
      !isExcepted(subject, policy) &&
      maskedColumns(policy, table).some(({ dropped }) => dropped),
  );
}

/** The error with its public text. The audit trail keeps the private one. */
export function redactPaths(
  error: unknown,
  { securable }: { readonly securable: Pick<Securable, 'id' | 'kind' | 'fullName'> },
  what = securable.fullName,
): unknown {
  if (!(error instanceof WeirError) || error.publicText === undefined) return error;
  return new WeirError(error.code, `Weir cannot read ${what}: ${error.publicText}`, {
    public: true,
    suggestion: error.code === 'VERSION_UNAVAILABLE' ? error.suggestion : 'The audit trail has the details.',
    refusal: { reason: error.message, object: auditObjectOf(securable) },
    cause: error,
  });
}

export async function withRedactedPaths<T>(
  access: Access,
  table: RegisteredTable,
  work: () => Promise<T>,
): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw mayKnowStorage(access, table) ? error : redactPaths(error, table);
  }
}
