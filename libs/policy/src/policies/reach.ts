import { walkSyntax } from '#lib/expr';
import { actsAs, type Subject } from '../subject.js';
import { effectiveTagSetOf, hasTag, type TagCondition } from '../tags/tag-set.js';
import type { GovernedTable, KnownColumn } from './governed-table.js';
import { expressionOf, type ColumnMask, type Policy, type RowFilter } from './policy.js';

type Tagged = Pick<GovernedTable, 'securable' | 'columns'>;

/** Dropped columns count, so that dropping a tagged column does not lift a filter. */
function filterApplies(filter: RowFilter, { securable, columns }: Tagged): boolean {
  const tagSets = [effectiveTagSetOf(securable), ...columns.map((column) => column.tags)];
  return filter.withTags.every((condition) => tagSets.some((tags) => hasTag(tags, condition)));
}

export function maskedColumns(mask: ColumnMask, { columns }: Tagged): KnownColumn[] {
  return columns.filter(
    (column) =>
      (mask.columnId === undefined || mask.columnId === column.id) &&
      mask.withTags.every((condition) => hasTag(column.tags, condition)),
  );
}

export function policyApplies(policy: Policy, table: Tagged): boolean {
  return policy.kind === 'ROW FILTER'
    ? filterApplies(policy, table)
    : maskedColumns(policy, table).length > 0;
}

export function isExcepted(subject: Subject, policy: Policy): boolean {
  return policy.exceptIds.some((id) => actsAs(subject, id));
}

/** The tags that the policy's expression passes to `column_tagged()`. */
export function columnTagsNamedBy(policy: Policy): TagCondition[] {
  const conditions: TagCondition[] = [];
  const syntax = expressionOf(policy)?.syntax;
  if (!syntax) return conditions;
  walkSyntax(syntax, (node) => {
    if (node.kind !== 'call' || node.name.toLowerCase() !== 'column_tagged') return;
    const [key, value] = node.args.map((arg) => (arg.kind === 'literal' ? String(arg.value) : undefined));
    if (key !== undefined) conditions.push({ key: key.toLowerCase(), value: value ?? null });
  });
  return conditions;
}

export function tagKeysUsedBy(policy: Policy): string[] {
  return [...new Set([...policy.withTags, ...columnTagsNamedBy(policy)].map(({ key }) => key))];
}

/**
 * Names each way in which the policy takes hold of the table. A change to tags or names after which one
 * is missing has loosened the policy.
 */
export function holdsOn(policy: Policy, table: Tagged): string[] {
  if (!policyApplies(policy, table)) return [];
  const masked = policy.kind === 'ROW FILTER' ? undefined : maskedColumns(policy, table);
  const inputs = columnTagsNamedBy(policy).flatMap((condition) => {
    const ids = table.columns.filter(({ tags }) => hasTag(tags, condition)).map(({ id }) => id);
    // One more column with the tag would stand in for a filter's own in versions that lack it.
    if (!masked) return ids.length > 0 ? [`${condition.key} is only ${ids.join()}`] : [];
    // In a mask the tag means the masked column as soon as that has it.
    const untagged = masked.filter(({ id }) => !ids.includes(id));
    return [
      ...ids.map((id) => `${condition.key} is ${id}`),
      ...untagged.map(({ id }) => `${condition.key} is not ${id}`),
    ];
  });
  return [...(masked?.map(({ id }) => id) ?? ['rows']), ...inputs];
}
