import type { KnownColumn } from '../policies/governed-table.js';
import type { Column, ColumnTree } from './column.js';

/** Equal for a column and all those that it has succeeded. */
export function latestIdOf({ id, successorId }: KnownColumn): string {
  return successorId ?? id;
}

/** These columns and their earlier and later selves, in the order of `all`. */
export function withRenamings<Known extends KnownColumn>(some: Known[], all: readonly Known[]): Known[] {
  if (some.length === 0) return some;
  const ids = new Set(some.map(latestIdOf));
  return all.filter((column) => ids.has(latestIdOf(column)));
}

/** The column in one version: itself, or else the only one that stands for it there. */
export function columnIn(tree: ColumnTree, id: string, all: readonly KnownColumn[]): Column | undefined {
  const own = tree.byId(id);
  if (own) return own;
  const known = all.filter((column) => column.id === id);
  const present = withRenamings(known, all).flatMap((column) => tree.byId(column.id) ?? []);
  return present.length === 1 ? present[0] : undefined;
}
