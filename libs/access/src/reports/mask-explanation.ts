import { describe } from '#lib/expr';
import {
  describeMask,
  describeMaskProblem,
  letsValuesThrough,
  maskedValueOf,
  type ResolvedMask,
} from '#lib/policy';
import { formatName } from '#lib/sql';

export interface MaskExplanation {
  readonly column: string;
  /** HIDDEN, NULL, or the expression that stands in the column's place. */
  readonly result: string;
  readonly policies: readonly string[];
  /** Says so where masks conflict, do not fit the column, or read another masked column. */
  readonly problem: string | null;
}

export function explainMask(mask: ResolvedMask): MaskExplanation {
  const value = maskedValueOf(mask);
  return {
    column: formatName(mask.column.path),
    result: value ? describe(value) : mask.outcome === 'hidden' ? 'HIDDEN' : 'NULL',
    policies: mask.policies.map(({ name }) => name),
    problem: describeMaskProblem(mask) ?? null,
  };
}

/** An expression that gives some rows their stored value. */
export const CONDITIONAL = 'CONDITIONAL';

/** What a mask does, in a word that quotes no value. */
export function maskKindOf(resolved: ResolvedMask): string {
  const { outcome, policies } = resolved;
  if (typeof outcome !== 'object') return outcome === 'hidden' ? 'HIDDEN' : 'NULL';
  if (letsValuesThrough(resolved)) return CONDITIONAL;
  const { mask } = policies[0]!;
  return mask.kind === 'LAST' ? describeMask(mask) : mask.kind;
}
