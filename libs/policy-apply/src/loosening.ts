import {
  actsAs,
  EVERYONE_ID,
  hasTag,
  tagsExemptingFrom,
  tagsMentionedBy,
  type TagCondition,
} from '#lib/policy';
import { isRedefinition, type Edit, type PolicyRow, type Resolution } from '#lib/policy-files';

/**
 * Whether an edit loosens a rule. Many do whoever is affected today, as on an empty schema or for an empty group.
 * `maybe` leaves it to the effect on today's principals.
 */
export type Loosening = 'yes' | 'no' | 'maybe';

export function looseningBy(edit: Edit, resolution: Resolution): Loosening {
  const { current, target } = resolution;
  switch (edit.list) {
    case 'principals':
    case 'shares':
      return 'no';
    case 'grants':
      return edit.after?.row.effect === 'ALLOW' || edit.before?.row.effect === 'DENY' ? 'yes' : 'no';
    case 'sharedTables':
      return edit.after && (!edit.before || (edit.after.row.history && !edit.before.row.history))
        ? 'yes'
        : 'no';
    case 'functions':
      return isRedefinition(edit) ? 'maybe' : 'no';
    case 'floors':
      return edit.before ? 'yes' : 'no';
    case 'members': {
      const group = current.roster.get(edit.objectId);
      if (edit.after || !group) return 'yes';
      const member = current.roster.subject(group);
      const { grants, filters, masks } = target.state;
      const boundIds = [
        ...grants.flatMap(({ effect, principalId }) => (effect === 'DENY' ? principalId : [])),
        ...[...filters, ...masks].flatMap(({ toIds }) => toIds ?? []),
      ];
      return boundIds.some((id) => id !== EVERYONE_ID && actsAs(member, id)) ? 'yes' : 'maybe';
    }
    case 'tags': {
      const [before, after] = [edit.before?.row, edit.after?.row];
      const reach = ['never', false, true];
      const shrinks = before && reach.indexOf(after?.propagates ?? false) < reach.indexOf(before.propagates);
      return shrinks && isUsed(before.name, resolution) ? 'yes' : 'no';
    }
    case 'assignments':
      if (!isUsed((edit.before ?? edit.after)!.row.key, resolution)) return 'no';
      if (edit.after) return isExempting(edit.after.row, resolution) ? 'yes' : 'maybe';
      return 'yes';
    case 'filters':
    case 'masks': {
      const [before, after] = [edit.before?.row, edit.after?.row];
      if (!before) return 'maybe';
      if (after) return freesSomeone(before, after) ? 'yes' : 'maybe';
      const leavesAlternative =
        isAlternative(before, resolution) &&
        target.state.filters.some(
          (row) => row.securableId === before.securableId && isAlternative(row, resolution),
        );
      return leavesAlternative ? 'maybe' : 'yes';
    }
  }
}

function freesSomeone(before: PolicyRow, { toIds, exceptIds }: PolicyRow): boolean {
  return (
    exceptIds.some((id) => !before.exceptIds.includes(id)) ||
    (!!toIds && !(before.toIds ?? [EVERYONE_ID]).every((id) => toIds.includes(id)))
  );
}

function isExempting({ key, value }: TagCondition, { target: { state } }: Resolution): boolean {
  const tags = new Map([[key, value]]);
  return [...state.filters, ...state.masks].flatMap(tagsExemptingFrom).some((each) => hasTag(tags, each));
}

function isAlternative(
  { kind, restrictive, withTags, when, toIds, securableId }: PolicyRow,
  { current }: Resolution,
): boolean {
  return (
    kind === 'ROW FILTER' &&
    !restrictive &&
    withTags.length === 0 &&
    !when &&
    !toIds &&
    current.object(securableId).kind === 'TABLE'
  );
}

/** Whether a filter, mask or floor goes by the tag, before or after. */
function isUsed(key: string, { current, target }: Resolution): boolean {
  return [current.state, target.state].some(({ filters, masks, floors }) => {
    const policies = [...filters, ...masks];
    const texts = policies.map(({ expression }) => expression?.toLowerCase() ?? '');
    return (
      [...policies, ...floors].flatMap(tagsMentionedBy).some((tag) => tag.key === key) ||
      texts.some((text) => /column_(tagged|matching)/.test(text) && text.includes(key.toLowerCase()))
    );
  });
}
