import {
  columnTagsNamedBy,
  effectiveTagSetOf,
  tagsExemptingFrom,
  type Policy,
  type Securable,
} from '#lib/policy';
import { runsOf } from '../batch.js';

/** One key at one place. Undefined stands for no tag, and null for a tag without a value. */
export interface TagDifference {
  readonly columnId: string;
  readonly key: string;
  readonly before: string | null | undefined;
  readonly after: string | null | undefined;
}

/** A change of tags that has been admitted, and is yet to be written. */
export interface TagEdit {
  /** Its place in the batch. */
  readonly index: number;
  readonly securable: Securable;
  /** For an edit of a column, its table's policies. */
  readonly policies: readonly Policy[];
  readonly differences: readonly TagDifference[];
}

export function undoing(edits: readonly TagEdit[]): TagEdit[] {
  return edits.toReversed().map((edit) => ({
    ...edit,
    differences: edit.differences
      .toReversed()
      .map((each) => ({ ...each, before: each.after, after: each.before })),
  }));
}

/**
 * Runs of edits for which one check at the end refuses what a check after each would. That holds unless one
 * edit could make up for another on the same table.
 */
export function checkableTogether(edits: readonly TagEdit[]): TagEdit[][] {
  return runsOf(edits, () => {
    const directions = new Map<string, Direction>();
    return (edit) => {
      const [earlier, direction] = [directions.get(edit.securable.id), directionOf(edit)];
      directions.set(edit.securable.id, direction);
      return earlier === undefined || (earlier === direction && direction !== 'either');
    };
  });
}

/** Whether policies can only come to apply through an edit, or only stop applying. */
type Direction = 'more' | 'fewer' | 'either';

function directionOf({ securable, policies, differences }: TagEdit): Direction {
  const named = [...policies.flatMap(columnTagsNamedBy), ...policies.flatMap(tagsExemptingFrom)].map(
    ({ key }) => key,
  );
  const inherited = securable.parent && effectiveTagSetOf(securable.parent);
  if (differences.some(({ columnId, key }) => (columnId ? named.includes(key) : inherited?.has(key))))
    return 'either';
  if (differences.every(({ before }) => before === undefined)) return 'more';
  return differences.every(({ after }) => after === undefined) ? 'fewer' : 'either';
}
