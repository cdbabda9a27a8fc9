import type { ColumnFieldsFragment, PolicyFieldsFragment } from '../api/generated';

interface Nested extends ColumnFieldsFragment {
  readonly fields?: readonly Nested[];
}

export interface FlatColumn extends ColumnFieldsFragment {
  readonly depth: number;
}

/** Each column, followed by the fields nested in it. */
export function flatten(columns: readonly Nested[], depth = 0): FlatColumn[] {
  return columns.flatMap(({ fields = [], ...column }) => [
    { ...column, depth },
    ...flatten(fields, depth + 1),
  ]);
}

/** The masks that are attached to the column, or that match its tags. */
export function masksOn(
  column: FlatColumn,
  policies: readonly PolicyFieldsFragment[],
): PolicyFieldsFragment[] {
  return policies.filter(
    (policy) =>
      policy.kind === 'COLUMN_MASK' &&
      (policy.column === null ? policy.withTags.length > 0 : policy.column === column.path) &&
      policy.withTags.every(({ key, value }) =>
        column.tags.some((tag) => tag.key === key && (value === null || tag.value === value)),
      ),
  );
}
