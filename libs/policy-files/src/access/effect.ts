import { FALSE } from '#lib/expr';
import type { AccessEffect, ColumnChange, Direction } from '../plan/plan.js';
import { compareRows } from './implication.js';
import { CLEAR, HIDDEN, NULL, type Treatment, type View } from './views.js';

/** What one principal has of one object in one state. */
export interface Holding {
  readonly powers: readonly string[];
  /** Absent where no table stands behind the object. Null where a policy does not bind. */
  readonly view: View | null | undefined;
}

/** The sensitive tags of a table, and of its columns by dotted name. */
export interface Sensitivity {
  readonly table: readonly string[];
  readonly columns: ReadonlyMap<string, readonly string[]>;
}

const opens = (direction: Direction): boolean => direction === 'WIDER' || direction === 'CHANGED';

/** Undefined where nothing changes. */
export function effectBetween(
  before: Holding,
  after: Holding,
  sensitivity: Sensitivity,
): AccessEffect | undefined {
  const [had, has] = [usable(before), usable(after)];
  const gained = has.filter((power) => !had.includes(power));
  const lost = had.filter((power) => !has.includes(power));
  const old = had.includes('SELECT') ? (before.view ?? undefined) : undefined;
  const next = has.includes('SELECT') ? (after.view ?? undefined) : undefined;
  const rows = compareRows(old?.decision.predicate ?? FALSE, next?.decision.predicate ?? FALSE);
  const columns = columnChanges(old, next, sensitivity);
  const restrictsWriter = writesRestricted(after) && !writesRestricted(before);
  if (gained.length + lost.length + columns.length === 0 && rows === 'SAME' && !restrictsWriter)
    return undefined;
  return {
    gained,
    lost,
    rows,
    rowsBefore: old?.rows ?? null,
    rowsAfter: next?.rows ?? null,
    columns,
    sensitiveTags: sensitivity.table,
    restrictsWriter,
    widens: gained.length > 0 || opens(rows) || columns.some(({ direction }) => opens(direction)),
  };
}

function usable({ powers, view }: Holding): readonly string[] {
  return view !== null ? powers : powers.filter((power) => power !== 'SELECT');
}

function writesRestricted({ powers, view }: Holding): boolean {
  return powers.includes('MODIFY') && (view?.decision.restricted ?? true);
}

function columnChanges(
  old: View | undefined,
  next: View | undefined,
  sensitivity: Sensitivity,
): ColumnChange[] {
  return [...((next ?? old)?.columns.keys() ?? [])].flatMap((name) => {
    const [before, after] = [old?.columns.get(name), next?.columns.get(name)];
    const sensitiveTags = sensitivity.columns.get(name) ?? [];
    const matters =
      before && after
        ? before.identity !== after.identity
        : sensitiveTags.length > 0 || (before ?? after) !== CLEAR;
    if (!matters) return [];
    const direction = directionOf(before ?? HIDDEN, after ?? HIDDEN);
    return [{ name, before: before?.label ?? null, after: after?.label ?? null, direction, sensitiveTags }];
  });
}

/** Nothing is proved about two masks that each give values. */
function directionOf(before: Treatment, after: Treatment): Direction {
  const rank = (treatment: Treatment): number =>
    [HIDDEN, NULL, undefined, CLEAR].indexOf(isPlain(treatment) ? treatment : undefined);
  if (before.identity === after.identity) return 'SAME';
  if (rank(before) === rank(after)) return 'CHANGED';
  return rank(after) > rank(before) ? 'WIDER' : 'NARROWER';
}

function isPlain(treatment: Treatment): boolean {
  return treatment === HIDDEN || treatment === NULL || treatment === CLEAR;
}
