import type { Call, Relation } from '../tree/relation.js';
import { inputsOf } from '../tree/traversal.js';

export function hasAtMostOneRow(relation: Relation): boolean {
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

/** A key plus or minus the offset can overflow. */
const hasRangeOffset = ({ over }: Call): boolean =>
  over?.frame?.unit === 'range' && (over.frame.start.offset ?? over.frame.end.offset) !== undefined;

function failsItself(relation: Relation): boolean {
  switch (relation.kind) {
    case 'project':
      return relation.values.some(({ failure }) => failure);
    case 'subquery':
      return relation.test === 'scalar' && !hasAtMostOneRow(relation.query.relation);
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

/** Like `canFail`, but the last projections of a query do not count: the engine computes them after every filter and join. */
export function needsBarriers(relation: Relation): boolean {
  const { kind } = relation;
  return kind === 'project' || kind === 'sort' || kind === 'limit'
    ? needsBarriers(relation.input)
    : canFail(relation);
}
