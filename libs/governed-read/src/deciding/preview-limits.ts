import { digest, formatName, isFalse } from '#lib/expr';
import {
  labelOf,
  maskedValueOf,
  pathKey,
  policyLabelOf,
  rowRestrictionsIn,
  type Decision,
  type Policy,
  type ResolvedMask,
} from '#lib/policy';

export interface PreviewSide {
  readonly name: string;
  readonly decision: Decision;
}

/** A mask of the steward's own, or filters that are alternatives of each other. */
export interface PreviewLimit {
  readonly policies: readonly Policy[];
  readonly effect: 'NO_ROWS' | 'FEWER_ROWS' | 'MASKED_COLUMNS';
  readonly columns: readonly string[];
  readonly warning: string;
}

/** Which of the steward's own policies make a preview show less than the other principal gets. It reads no rows. */
export function previewLimits(steward: PreviewSide, other: PreviewSide): PreviewLimit[] {
  const shared = new Set(rowRestrictionsIn(other.decision).map((each) => each.digest));
  const filters = isFalse(other.decision.predicate)
    ? []
    : rowRestrictionsIn(steward.decision).filter((each) => !shared.has(each.digest));
  const masks = steward.decision.masks.filter(
    (mask) => !other.decision.masks.some((theirs) => covers(theirs, mask)),
  );
  const maskPolicies = new Map(masks.flatMap(({ policies }) => policies).map((each) => [each.id, each]));
  const advice = (policies: readonly Policy[]): string =>
    `To be excepted, have ${policies.length > 1 ? 'one of them' : 'it'} replaced with ${steward.name}, or a group of yours, ` +
    `in EXCEPT. CREATE OR REPLACE ${policies[0]!.kind} needs MANAGE on ${labelOf(policies[0]!.on)}.`;
  return [
    ...filters.map(({ policies, predicate }): PreviewLimit => {
      const effect = isFalse(predicate) ? 'shows no rows' : 'may leave out rows';
      const labels = policies.map(policyLabelOf).join(' and the ');
      const warning = `The preview ${effect} that ${other.name} gets, because you are under the ${labels}. ${advice(policies)}`;
      return { policies, effect: isFalse(predicate) ? 'NO_ROWS' : 'FEWER_ROWS', columns: [], warning };
    }),
    ...[...maskPolicies.values()].map((policy): PreviewLimit => {
      const columns = masks
        .filter(({ policies }) => policies.some(({ id }) => id === policy.id))
        .map(({ column }) => formatName(column.path));
      const warning = `The preview does not show ${columns.join(', ')} as ${other.name} sees it, because you are under the ${policyLabelOf(policy)}. ${advice([policy])}`;
      return { policies: [policy], effect: 'MASKED_COLUMNS', columns, warning };
    }),
  ];
}

/** Whether the steward's mask hides no more than the other principal's. */
function covers(theirs: ResolvedMask, own: ResolvedMask): boolean {
  if (pathKey(theirs.column.path) !== pathKey(own.column.path)) return false;
  if (theirs.outcome === 'hidden' || own.outcome === 'hidden') return theirs.outcome === 'hidden';
  const [their, ours] = [maskedValueOf(theirs), maskedValueOf(own)];
  return !their || (ours !== undefined && digest(their) === digest(ours));
}
