import { createHash } from 'node:crypto';
import { WeirError } from '#lib/errors';
import { expressionOf, policyLabelOf, type Policy, type PolicyExpression } from '#lib/policy';
import { formatName } from '#lib/sql';
import { sentence } from '../namespace/target.js';
import type { PolicyInfo } from './policy-describer.js';

/** Makes a creation the edit of a policy that the caller has read. */
export interface PolicyEdit {
  readonly version: string;
  /** Even names that are unchanged are looked up again. */
  readonly rebind?: boolean | undefined;
}

/** What the stored policy's names are bound to, for the parts that an edit leaves as they were. */
export interface Untouched {
  readonly toIds?: Policy['toIds'];
  readonly columnId?: string | undefined;
  /** It counts only where the edit has the same text. */
  readonly expression?: PolicyExpression | undefined;
}

interface Edited {
  readonly to?: readonly string[] | null | undefined;
  readonly column?: readonly string[] | undefined;
}

/** It covers the names as they are read, so renaming a principal or a column changes it too. */
export function versionOf({ id }: Policy, described: PolicyInfo): string {
  return createHash('sha256')
    .update(JSON.stringify([id, described]))
    .digest('base64url');
}

/** Refuses where the policy is no longer the one that was read. */
export function untouchedBy(
  { version, rebind }: PolicyEdit,
  { to, column }: Edited,
  stored: Policy,
  described: PolicyInfo,
): Untouched {
  if (version !== versionOf(stored, described))
    throw new WeirError('EDIT_CONFLICT', `${sentence(policyLabelOf(stored))} has changed since you read it`, {
      suggestion: 'Your edit was not saved. Make it again on the present version.',
    });
  const toIds = JSON.stringify(to) === JSON.stringify(described.to) ? stored.toIds : undefined;
  if (rebind) return { toIds };
  const sameColumn = stored.kind === 'COLUMN MASK' && column && formatName(column) === described.column;
  return { toIds, columnId: sameColumn ? stored.columnId : undefined, expression: expressionOf(stored) };
}
