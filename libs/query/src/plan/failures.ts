import type { Call, Relation, RelationOf } from '../tree/relation.js';
import { inputsOf, nodesOf } from '../tree/traversal.js';

function hasAtMostOneRow(relation: Relation): boolean {
  switch (relation.kind) {
    case 'aggregate':
      return relation.keys.length === 0 && !relation.sets;
    case 'values':
      return relation.rows.length <= 1;
    case 'limit':
      return (relation.limit ?? Infinity) <= 1 || hasAtMostOneRow(relation.input);
    case 'explode':
      return false;
    default:
      return 'input' in relation && hasAtMostOneRow(relation.input);
  }
}

/** A subquery that stands for one value, and could give several. */
export const mayGiveTwoRows = ({ test, query }: RelationOf<'subquery'>): boolean =>
  test === 'scalar' && !hasAtMostOneRow(query.relation);

/** One that is not correlated is computed beforehand by a statement of its own, and so meets no row of the query. */
const failsByRow = (relation: Relation): boolean =>
  relation.kind === 'subquery' && relation.correlated && mayGiveTwoRows(relation);

/** A key plus or minus the offset can overflow. */
const hasRangeOffset = ({ over }: Call): boolean =>
  over?.frame?.unit === 'range' && (over.frame.start.offset ?? over.frame.end.offset) !== undefined;

function failsItself(relation: Relation): boolean {
  switch (relation.kind) {
    case 'project':
      return relation.values.some(({ failure }) => failure);
    case 'subquery':
      return failsByRow(relation);
    case 'window':
      return relation.calls.some(hasRangeOffset);
    default:
      return false;
  }
}

/** Whether some row could make the relation fail. An error would then tell of that row, so no hidden one may get there. */
export function canFail(relation: Relation): boolean {
  return failsItself(relation) || inputsOf(relation).some(canFail);
}

/** The last projections of a query do not count: the engine computes them after every filter and join. */
function canFailEarly(relation: Relation): boolean {
  const { kind } = relation;
  return kind === 'project' || kind === 'sort' || kind === 'limit'
    ? canFailEarly(relation.input)
    : canFail(relation);
}

/**
 * What must be stored before the query runs: nothing, the views and restricted scans, or every scan. Whether the engine
 * reaches a subquery's second row depends on its plan, which is the same with and without a policy only if all are stored.
 */
export function barriersFor(relation: Relation): 'none' | 'restricted' | 'all' {
  if (nodesOf(relation).some(failsByRow)) return 'all';
  return canFailEarly(relation) ? 'restricted' : 'none';
}
