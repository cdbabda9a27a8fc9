import { ColumnTree, pathKey } from '../columns/column.js';
import type { KnownColumn, TableShape } from '../policies/governed-table.js';

/**
 * Of the marked columns, such as those with one tag, the ones that the schema has lost and whose values may live
 * on under another name. That is ruled out by a drop under column mapping with no newer column, and settled once
 * as many newer columns are marked and no other newer column could have the values.
 */
export function vanishedColumns<Known extends KnownColumn>(
  marked: readonly Known[],
  all: readonly KnownColumn[],
  { fields, deltaId, columnMapping }: TableShape,
): Known[] {
  const tree = new ColumnTree(fields);
  const isCarriedOn = ({ successorId }: Known): boolean => marked.some(({ id }) => id === successorId);
  const lost = marked.filter((column) => !tree.byId(column.id) && !isCarriedOn(column));
  if (lost.length === 0) return [];
  const seenAt = new Map(all.map(({ id, firstSeen }) => [id, firstSeen.version]));
  const markedIds = new Set(marked.map(({ id }) => id));
  // Replacing a mapped table gives every column a new id, also those that only carry on.
  const carriedOn = new Set(
    all.filter(({ id }) => !tree.byId(id) && !markedIds.has(id)).map(({ path }) => pathKey(path)),
  );
  return lost.filter(({ firstSeen }) => {
    if (firstSeen.deltaId !== deltaId) return true;
    const newer = tree.all.filter(({ id }) => (seenAt.get(id) ?? Infinity) > firstSeen.version);
    if (newer.length === 0) return !columnMapping;
    const unmarked = newer.filter(({ id }) => !markedIds.has(id));
    const hasSuccessors = newer.length - unmarked.length >= lost.length;
    return !hasSuccessors || unmarked.some(({ path }) => !carriedOn.has(pathKey(path)));
  });
}
