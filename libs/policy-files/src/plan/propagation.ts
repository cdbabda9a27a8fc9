import type { Edit } from '../state/declarations.js';
import { grouped } from '../state/grouped.js';
import type { AssignmentRow, State } from '../state/state.js';

/** The keys of the tags that the edits may carry along lineage, or take back. */
export function travellingTags(edits: readonly Edit[], { tags }: State): string[] {
  const propagating = new Set(tags.filter(({ propagates }) => propagates).map(({ name }) => name));
  const keys = edits.flatMap((edit) => {
    if (edit.list === 'tags')
      return edit.after?.row.propagates && !propagating.has(edit.after.row.name) ? edit.after.row.name : [];
    const row = edit.list === 'assignments' ? (edit.before ?? edit.after)?.row : undefined;
    return row?.columnId && propagating.has(row.key) ? row.key : [];
  });
  return [...new Set(keys)];
}

/** The assignments once the copies of removed and changed tags have followed them. Where new tags will go, only lineage knows. */
export function withCopiesFollowing(
  edits: readonly Edit[],
  current: State,
  target: State,
): readonly AssignmentRow[] {
  const propagating = new Set(current.tags.filter(({ propagates }) => propagates).map(({ name }) => name));
  const copies = grouped(
    target.assignments.filter(({ source, key }) => source && propagating.has(key)),
    ({ source, key }) => `${source} ${key}`,
  );
  const fates = new Map<AssignmentRow, AssignmentRow[]>();
  for (const edit of edits) {
    if (edit.list !== 'assignments' || !edit.before) continue;
    const origins = [edit.before.row];
    for (const { securableId, columnId, key } of origins) {
      for (const copy of copies.get(`${securableId} ${columnId} ${key}`) ?? []) {
        if (!fates.has(copy)) origins.push(copy);
        fates.set(copy, edit.after ? [{ ...copy, value: edit.after.row.value }] : []);
      }
    }
  }
  return fates.size > 0 ? target.assignments.flatMap((row) => fates.get(row) ?? row) : target.assignments;
}
