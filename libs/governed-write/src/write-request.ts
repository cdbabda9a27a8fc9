import type { Caller } from '#lib/audit';
import type { CommitInfo, WriteOptions } from '#lib/core';
import { type InlinePolicies, type Name, type PolicyCall } from '#lib/sql';
import { lineageKeyOf, type Provenance } from './sources/provenance.js';

/** Who writes, and what the statement's surroundings add to it. */
export interface WriteRequest {
  readonly caller: Caller;
  /** Completes a table's name as it was written. Without it, names are full. */
  readonly fullName?: (table: Name) => Name;
  readonly userMetadata?: string | undefined;
  readonly txn?: WriteOptions['txn'];
}

export function fullNameIn({ fullName }: WriteRequest, table: Name): Name {
  return fullName?.(table) ?? table;
}

/** Undefined where the statement has none. */
export function inlinePoliciesIn(
  request: WriteRequest,
  { rowFilter, masks = [] }: InlinePolicies,
): InlinePolicies | undefined {
  if (!rowFilter && masks.length === 0) return undefined;
  const inFull = (call: PolicyCall): PolicyCall => ({ ...call, name: fullNameIn(request, call.name) });
  return {
    rowFilter: rowFilter && inFull(rowFilter),
    masks: masks.map(({ column, call }) => ({ column, call: inFull(call) })),
  };
}

export function commitInfoOf({ caller, userMetadata }: WriteRequest, provenance: Provenance): CommitInfo {
  const lineage = lineageKeyOf(provenance);
  return {
    userId: caller.principalId,
    userName: caller.principalName,
    ...(userMetadata !== undefined && { userMetadata }),
    ...(lineage && { lineage }),
  };
}
