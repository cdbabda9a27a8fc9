import type { ColumnFieldsFragment, PolicyFieldsFragment } from '../api/generated';

export function masksOn(
  column: ColumnFieldsFragment,
  policies: readonly PolicyFieldsFragment[],
): PolicyFieldsFragment[] {
  return policies.filter(({ maskedColumns }) => maskedColumns.includes(column.path));
}
