import type { ColumnTree } from '../columns/column.js';
import { withRenamings } from '../columns/succession.js';
import type { GovernedTable, KnownColumn, TableShape } from './governed-table.js';

/**
 * Whether a masked column that a version lacks is simply not there. Otherwise its values may be in that
 * version under another id, as after an engine has rewritten or replaced the table, and reads must stop.
 */
export function isPlainlyAbsent(
  lost: KnownColumn,
  table: GovernedTable,
  shape: TableShape,
  tree: ColumnTree,
): boolean {
  // Its values are there, in a column that the same mask covers.
  if (withRenamings([lost], table.columns).some(({ id }) => tree.byId(id))) return true;
  if (tree.byPath(lost.path) || shape.deltaId !== lost.firstSeen.deltaId) return false;

  // With column mapping a rename keeps the id, so a missing id is a drop, unless nothing at all survived.
  const knownThen = table.columns.filter(({ firstSeen }) => firstSeen.version <= lost.firstSeen.version);
  if (shape.columnMapping) return knownThen.some(({ id }) => tree.byId(id));

  const live = new Set(table.columns.filter(({ dropped }) => !dropped).map(({ id }) => id));
  return shape.version < lost.firstSeen.version && tree.all.every(({ id }) => live.has(id));
}
