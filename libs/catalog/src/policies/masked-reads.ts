import { WeirError } from '#lib/errors';
import { ColumnTree, columnsReadBy, policyApplies, type Policy, type Subject } from '#lib/policy';
import { decideFromCatalog, type RegisteredTable } from '../tables/registered-table.js';

/**
 * The columns that a policy reads on a table although `counts` masks hide their values from the subject.
 * Whoever controls such a policy could learn those values from which rows come back.
 */
export function maskedColumnsReadBy(
  policy: Policy,
  table: RegisteredTable,
  subject: Subject,
  counts: (mask: Policy) => boolean,
): string[][] {
  const masksOf = (governed: RegisteredTable): RegisteredTable => ({
    ...governed,
    policies: governed.policies.filter(
      (other) => other.kind === 'COLUMN MASK' && other.id !== policy.id && counts(other),
    ),
    sources: governed.sources.map(masksOf),
  });
  if (!policyApplies(policy, table)) return [];
  const decision = decideFromCatalog(subject, masksOf(table));
  try {
    const reads = columnsReadBy(policy, {
      table,
      shape: table.shape,
      tree: new ColumnTree(table.shape.fields),
    });
    return reads.filter((path) => decision?.alters(path) ?? true);
  } catch (error) {
    // A policy that does not bind reads nothing, because it stops every read.
    if (error instanceof WeirError) return [];
    throw error;
  }
}
