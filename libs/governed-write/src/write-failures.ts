import { mayKnowStorage, redactPaths } from '#lib/catalog';
import { RowMismatch, UnknownOutcome } from '#lib/core';
import { messageOf, WeirError } from '#lib/errors';
import { ColumnTree } from '#lib/policy';
import type { WriteTarget } from './write-admission.js';

const SEE_TRAIL = 'The audit trail has the details.';

/** An appender may be restricted, and is then told nothing of the location, hidden columns or constraints' texts. */
export function redactForWriter(error: unknown, target: WriteTarget): unknown {
  const { access, table } = target;
  if (!(error instanceof WeirError) || error.refusal || mayKnowStorage(access, table)) return error;
  const { fullName } = table.securable;
  const instead = (problem: string, suggestion = SEE_TRAIL): WeirError =>
    new WeirError(error.code, problem, { suggestion, public: true, cause: error });

  if (error instanceof RowMismatch) {
    const { kind, name } = error.discloses;
    if (kind === 'column' && !hidesPartOf(target, name)) return error;
    const rules = kind === 'rule' && name !== undefined ? `the constraint ${name} of` : 'the rules of';
    return instead(`The rows do not fit ${rules} ${fullName}`);
  }
  if (error instanceof UnknownOutcome)
    return instead(`The storage of ${fullName} failed during the write`, error.suggestion);
  if (error.code === 'TABLE_DAMAGED') return redactPaths(error, table);
  if (error.publicText === undefined) return error;
  return instead(`Weir cannot write to ${fullName}: ${error.publicText}`);
}

/** For a failure after the commit, which is a warning and has no audit record. */
export function describeForWriter(error: unknown, { access, table }: WriteTarget): string {
  if (mayKnowStorage(access, table)) return messageOf(error);
  if (!(error instanceof WeirError)) return 'an internal error.';
  return error.publicText === undefined ? error.message : `${error.publicText}.`;
}

/** Whether the column, or a field in it, is hidden from the writer. Without a name: whether any is. */
function hidesPartOf({ fields, snapshot }: WriteTarget, column: string | undefined): boolean {
  const known = new ColumnTree(fields);
  return new ColumnTree(snapshot.fields).all.some(
    ({ path }) => (column === undefined || path[0] === column) && !known.byPath(path),
  );
}
