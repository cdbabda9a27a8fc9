import { printTagPredicate, tagTestsIn, type TagPredicate } from '#lib/expr';
import { hasTag, type TagCondition, type TagSet } from './tag-set.js';

/** The clauses by which a policy or a floor chooses tables and columns. All of them must hold. */
export interface TagClauses {
  readonly withTags: readonly TagCondition[];
  /** On the table's tags, inherited ones included. */
  readonly when?: TagPredicate | null | undefined;
  /** Only for a mask: on a column's tags. */
  readonly matchColumns?: TagPredicate | null | undefined;
}

export const NO_TAGS: TagSet = new Map();

/** Any version may have a column that the catalog has not seen, so `has_column()` counts on an untagged one. */
export function satisfies(
  tags: TagSet,
  predicate: TagPredicate | null | undefined,
  columns: readonly { readonly tags: TagSet }[] = [],
): boolean {
  if (!predicate) return true;
  if ('operand' in predicate) {
    const { operand } = predicate;
    return satisfies(NO_TAGS, operand) || columns.some((column) => satisfies(column.tags, operand));
  }
  if (!('operands' in predicate)) return hasTag(tags, predicate) === (predicate.op === 'has');
  const holds = (operand: TagPredicate): boolean => satisfies(tags, operand, columns);
  return predicate.op === 'and' ? predicate.operands.every(holds) : predicate.operands.some(holds);
}

export function tagsMentionedBy({ withTags, when, matchColumns }: TagClauses): TagCondition[] {
  return [...withTags, ...tagTestsIn(when), ...tagTestsIn(matchColumns)];
}

/** The tags that bring a column under a mask, and so follow it into copies. */
export function tagsMaskedBy({ withTags, matchColumns }: TagClauses): TagCondition[] {
  return [...withTags, ...tagTestsIn(matchColumns).filter(({ op }) => op === 'has')];
}

/** The tags under NOT, which can take a table or a column out of reach. */
export function tagsExemptingFrom({ when, matchColumns }: TagClauses): TagCondition[] {
  return [...tagTestsIn(when), ...tagTestsIn(matchColumns)].filter(({ op }) => op === 'lacks');
}

export function conditionTextsOf({
  when,
  matchColumns,
}: Omit<TagClauses, 'withTags'>): Record<'when' | 'matchColumns', string | null> {
  return {
    when: when ? printTagPredicate(when) : null,
    matchColumns: matchColumns ? printTagPredicate(matchColumns) : null,
  };
}
