import { pathOf, propagatedMask, tagsMaskedBy, type TagCondition } from '#lib/policy';
import type { Resolution } from '../reading/resolve.js';
import { grouped } from '../state/grouped.js';
import type { AssignmentRow, PolicyRow, State } from '../state/state.js';

/** The lists that lineage adds to. */
export type Propagated = Pick<State, 'assignments' | 'masks'>;

type Change = Pick<Resolution, 'edits' | 'current' | 'target'>;

/** Whether a tag on a column passes to derived columns in this state. */
function propagatesIn({ tags, masks }: State): (tag: TagCondition) => boolean {
  const settings = new Map(tags.map(({ name, propagates }) => [name, propagates]));
  const matched = grouped(masks.flatMap(tagsMaskedBy), ({ key }) => key);
  return ({ key, value }) => {
    const setting = settings.get(key);
    if (setting) return setting === true;
    return matched.get(key)?.some((pair) => pair.value === null || pair.value === value) ?? false;
  };
}

/** Names the tags and masks that the edits may send along lineage, such as "tag pii". Only lineage knows where to. */
export function travelling({ edits, current, target }: Change): string[] {
  const [did, does] = [propagatesIn(current.state), propagatesIn(target.state)];
  const hasCopies = (id: string): boolean => current.tableRow(id)?.hasCopies ?? false;
  const resent = new Set<string>();
  const names: string[] = [];
  for (const edit of edits) {
    if (edit.list === 'tags' && edit.after) resent.add(edit.after.row.name);
    if (edit.list === 'masks') {
      const { row } = (edit.after ?? edit.before)!;
      const { securableId, columnId, name } = row;
      for (const { key } of tagsMaskedBy(row)) resent.add(key);
      if (edit.after && columnId && hasCopies(securableId)) names.push(`mask ${name}`);
    }
    if (edit.list !== 'assignments' || !hasCopies(edit.objectId)) continue;
    for (const row of [edit.before?.row ?? [], edit.after?.row ?? []].flat())
      if (row.columnId && (did(row) || does(row))) names.push(`tag ${row.key}`);
  }
  for (const row of resent.size > 0 ? target.state.assignments : [])
    if (row.columnId && resent.has(row.key) && does(row) && hasCopies(row.securableId))
      names.push(`tag ${row.key}`);
  return [...new Set(names)];
}

/** The target once the known copies of removed and changed tags and masks have followed them. */
export function withCopiesFollowing(change: Change): Propagated {
  return { assignments: tagsFollowing(change), masks: masksFollowing(change) };
}

/** The target with what a rehearsal on the server has propagated. */
export function withRehearsed(
  { target }: Change,
  { assignments = [], masks = [] }: Partial<State>,
): Propagated {
  const own = target.state.masks.filter(({ source }) => !source);
  const sources = new Map(own.map((row) => [sourceKeyOf(row), row]));
  const copies = masks.flatMap((row) => {
    if (!row.source) return [];
    // A group that the files add has another id in the target than in the rehearsal.
    const { toIds, exceptIds, names } = sources.get(row.source) ?? row;
    return { ...row, toIds, exceptIds, names: row.names && { ...row.names, groups: names?.groups ?? [] } };
  });
  return { assignments, masks: [...own, ...copies] };
}

const sourceKeyOf = ({ securableId, name }: PolicyRow): string => `${securableId} ${name}`;

function masksFollowing({ edits, target }: Change): readonly PolicyRow[] {
  const edited = new Map(
    edits.flatMap((edit) =>
      edit.list === 'masks' && edit.before ? [[sourceKeyOf(edit.before.row), edit] as const] : [],
    ),
  );
  const { masks } = target.state;
  if (!masks.some(({ source }) => source && edited.has(source))) return masks;
  const catalogOf = ({ securableId }: PolicyRow): string | undefined =>
    pathOf(target.object(securableId))[0]?.id;
  return masks.flatMap((copy) => {
    const edit = edited.get(copy.source ?? '');
    if (!edit || !copy.columnId) return copy;
    const source = edit.after?.row;
    if (!source || source.columnId !== edit.before?.row.columnId) return [];
    const definition = propagatedMask(source, copy.columnId, catalogOf(source) === catalogOf(copy));
    return { ...copy, ...definition, toIds: source.toIds, exceptIds: source.exceptIds };
  });
}

function tagsFollowing({ edits, target }: Change): readonly AssignmentRow[] {
  const { assignments, tags } = target.state;
  const propagates = propagatesIn(target.state);
  const stopped = new Set(tags.filter((tag) => tag.propagates === 'never').map(({ name }) => name));
  const copies = grouped(
    assignments.filter(({ source, key }) => source && !stopped.has(key)),
    ({ source, key }) => `${source} ${key}`,
  );
  const fates = new Map<AssignmentRow, AssignmentRow[]>();
  for (const edit of edits) {
    if (edit.list !== 'assignments' || !edit.before) continue;
    const next = edit.after?.row;
    const origins = [edit.before.row];
    for (const { securableId, columnId, key } of origins) {
      for (const copy of copies.get(`${securableId} ${columnId} ${key}`) ?? []) {
        if (!fates.has(copy)) origins.push(copy);
        fates.set(copy, next && propagates(next) ? [{ ...copy, value: next.value }] : []);
      }
    }
  }
  return fates.size > 0 ? assignments.flatMap((row) => fates.get(row) ?? row) : assignments;
}
