import { WeirError } from '#lib/errors';

/** A recipient knows a table by its shared name alone, and is told neither its own name nor what its policies are. */
export function forRecipient(error: unknown, sharedName: string): unknown {
  if (!(error instanceof WeirError)) return error;
  const { code, refusal, cause } = error;
  const instead = (problem: string, suggestion = 'Ask its provider.'): WeirError =>
    new WeirError(code, problem, { suggestion, refusal, public: true, cause: error });

  if (code === 'POLICY_UNBOUND')
    return instead(`A policy on ${sharedName} cannot be applied to this version`);
  if (code === 'PERMISSION_DENIED')
    return instead(`Your access does not cover this read of ${sharedName}`, error.suggestion);
  // An error that was redacted under the table's own name has the private one as its cause.
  const publicText =
    error.publicText ?? (refusal && cause instanceof WeirError ? cause.publicText : undefined);
  if (publicText === undefined) return error;
  return instead(
    `Weir cannot read ${sharedName}: ${publicText}`,
    code === 'VERSION_UNAVAILABLE' ? error.suggestion : undefined,
  );
}

/** A view's errors name none of its tables, but they do name the view. */
export function renamed(error: unknown, ownName: string, sharedName: string): unknown {
  if (!(error instanceof WeirError) || !error.problem.includes(ownName)) return error;
  const { code, problem, suggestion, refusal } = error;
  return new WeirError(
    code,
    problem.replaceAll(ownName, () => sharedName),
    { suggestion, refusal, public: true, cause: error },
  );
}
