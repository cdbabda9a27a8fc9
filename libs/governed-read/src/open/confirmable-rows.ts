import { isDeepStrictEqual } from 'node:util';
import type { Caller } from '#lib/audit';
import type { Rows } from '#lib/core';
import { WeirError } from '#lib/errors';
import type { GovernedQuery } from './governed-query.js';

/** A query's rows, for a door that gives them out over several requests. */
export interface ConfirmableRows extends Rows {
  /** Fails unless the caller would still be shown the same part of the same tables. */
  confirm(caller: Caller): Promise<void>;
}

/** A name may have come to stand for another table or view text, so being admitted again is not enough. */
export function assertSameAccess(first: GovernedQuery, again: GovernedQuery): void {
  if (isDeepStrictEqual(accessOf(first), accessOf(again))) return;
  throw new WeirError('IN_USE', 'What you may see of the tables changed while the result was read', {
    suggestion: 'Run it again.',
  });
}

/** The checked query holds the views' text, with the reader's name, groups and attributes as constants. */
function accessOf(query: GovernedQuery): unknown {
  return [
    query.check(),
    query.warnings,
    query.scans.map(({ table, decision }) => [table.securable.id, decision.fingerprint]),
  ];
}
