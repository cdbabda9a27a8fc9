import type { ColumnFieldsFragment, PolicyFieldsFragment } from '../api/generated';

/** The masks that are attached to the column, or that match its tags. */
export function masksOn(
  column: ColumnFieldsFragment,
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
