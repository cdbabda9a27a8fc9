import { WeirError } from '#lib/errors';
import { formatName, typeName } from '#lib/expr';
import { ColumnTree } from './columns/column.js';
import { resolveMasks, type ResolvedMask } from './decision/mask-resolution.js';
import { checkFilter, checkMask, type CheckedMask } from './policies/checked-policy.js';
import type { GovernedTable } from './policies/governed-table.js';
import { policyLabelOf, type Policy } from './policies/policy.js';
import { policyApplies } from './policies/reach.js';
import { columnLostBy, rebindAdvice, type LostColumn } from './policies/rebind-advice.js';

/** Something about the policies on one table that a steward should know. */
export interface PolicyFinding {
  readonly kind: 'POLICY_UNBOUND' | 'MASK_CONFLICT' | 'MASK_UNFIT' | 'MASK_READS_MASKED_COLUMN';
  readonly policies: readonly Policy[];
  readonly column?: string;
  readonly message: string;
  /** The message without its advice, where it has any. */
  readonly problem?: string;
  /** For POLICY_UNBOUND. */
  readonly unbound?: { readonly reason: string; readonly lostColumn: LostColumn | undefined };
}

export function describeMaskProblem({
  column,
  policies,
  outcome,
  problem,
}: ResolvedMask): string | undefined {
  const name = formatName(column.path);
  const labels = policies.map(policyLabelOf).join(' and ');
  switch (problem) {
    case 'CONFLICT':
      return `Different masks meet on ${name} (${labels}), so it is ${outcome === 'hidden' ? 'hidden' : 'NULL'}.`;
    case 'UNFIT':
      return `The ${labels} does not fit ${name}, which is ${typeName(column.field.type)}, so it is NULL.`;
    case 'READS_MASKED_COLUMN':
      return `The ${labels} reads another masked column, so ${name} is NULL.`;
    case 'GENERATED':
      return `${name} is generated from a masked column, so it is NULL.`;
    case undefined:
      return undefined;
  }
}

/** Looks at the table's policies as they are for a principal whom none of them excepts. */
export function findingsOn(table: GovernedTable): PolicyFinding[] {
  const version = { table, shape: table.shape, tree: new ColumnTree(table.shape.fields) };
  const findings: PolicyFinding[] = [];
  const masks: CheckedMask[] = [];
  for (const policy of table.policies.filter((candidate) => policyApplies(candidate, table))) {
    try {
      if (policy.kind === 'ROW FILTER') checkFilter(policy, version);
      else masks.push(...checkMask(policy, version));
    } catch (error) {
      if (!(error instanceof WeirError)) throw error;
      const advice = rebindAdvice(policy, version, 'steward');
      const problem = `Reads of ${table.securable.fullName} are refused, because ${policyLabelOf(policy)} does not bind: ${error.problem}.`;
      const message = advice ? `${problem} ${advice}` : problem;
      const unbound = { reason: error.problem, lostColumn: columnLostBy(policy, version) };
      findings.push({ kind: 'POLICY_UNBOUND', policies: [policy], message, problem, unbound });
    }
  }
  for (const mask of resolveMasks(masks)) {
    const message = describeMaskProblem(mask);
    if (!mask.problem || mask.problem === 'GENERATED' || !message) continue;
    findings.push({
      kind: `MASK_${mask.problem}`,
      policies: mask.policies,
      column: formatName(mask.column.path),
      message,
    });
  }
  return findings;
}
