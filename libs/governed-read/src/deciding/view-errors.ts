import { auditObjectOf, type StoredSecurable } from '#lib/catalog';
import { hasCode, WeirError } from '#lib/errors';

/** An error of a table that the asker reaches through a view and may not know of. The audit trail keeps its text. */
export function behindView(error: unknown, view: StoredSecurable, table: StoredSecurable): unknown {
  if (!(error instanceof WeirError) || hasCode(error as unknown, 'CANCELLED', 'TOO_MANY_REQUESTS'))
    return error;
  const what = error.publicText ?? 'something that it rests on cannot be read';
  return new WeirError(error.code, `Weir cannot read ${view.fullName}: ${what}`, {
    public: true,
    suggestion: 'The audit trail has the details.',
    refusal: { reason: error.refusal?.reason ?? error.message, object: auditObjectOf(table) },
  });
}
