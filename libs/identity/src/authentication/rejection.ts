import { WeirError, type Refusal } from '#lib/errors';

/** Every bad credential gets the same answer. The reason is for the audit trail. */
export function rejection(reason: string, principal?: Refusal['object']): WeirError {
  const object = principal && { id: principal.id, kind: principal.kind, name: principal.name };
  return new WeirError('UNAUTHENTICATED', 'The token is not valid: it is unknown, expired or revoked', {
    refusal: { reason, object },
  });
}
