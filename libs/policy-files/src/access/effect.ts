import { and, column, FALSE, isFalse, Types, type Expr } from '#lib/expr';
import type { AccessEffect, ColumnChange, Direction } from '../plan/plan.js';
import { compareRows } from './implication.js';
import { sourceKey, type Reading } from './reading.js';
import { HIDDEN, LEVELS, type Treatment } from './treatments.js';

/** What one principal has of one object in one state. */
export interface Holding {
  readonly powers: readonly string[];
  /** Absent where the object gives nobody rows. Null where reads are refused. */
  readonly reading: Reading | null | undefined;
}

/** The sensitive tags of the tables behind an object, and of their columns by `sourceKey`. */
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
  const old = had.includes('SELECT') ? (before.reading ?? undefined) : undefined;
  const next = has.includes('SELECT') ? (after.reading ?? undefined) : undefined;
  const rows = compareRows(rowsOf(old), rowsOf(next));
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

/** Whatever picks among the rows stands as one more condition, of which nothing is known. */
function rowsOf(reading: Reading | undefined): Expr {
  if (!reading || isFalse(reading.predicate)) return FALSE;
  const { predicate, pickedBy } = reading;
  return pickedBy === undefined ? predicate : and(predicate, column([pickedBy], Types.boolean));
}

function usable({ powers, reading }: Holding): readonly string[] {
  return reading !== null ? powers : powers.filter((power) => power !== 'SELECT' && power !== 'HISTORY');
}

function writesRestricted({ powers, reading }: Holding): boolean {
  return powers.includes('MODIFY') && (reading?.tables[0]?.decision.restricted ?? true);
}

function columnChanges(
  old: Reading | undefined,
  next: Reading | undefined,
  sensitivity: Sensitivity,
): ColumnChange[] {
  const names = new Set([next, old].flatMap((reading) => [...(reading?.columns.keys() ?? [])]));
  return [...names].flatMap((name) => {
    const [before, after] = [old, next].map((reading) => reading && (reading.columns.get(name) ?? HIDDEN));
    const sources = [before, after].flatMap((treatment) => treatment?.sources ?? []);
    const isOfTable = [old, next].some((reading) => reading?.form === 'table');
    const tags = (isOfTable ? [sourceKey(0, name)] : sources).flatMap(
      (source) => sensitivity.columns.get(source) ?? [],
    );
    const sensitiveTags = [...new Set(tags)].sort();
    const matters =
      before && after
        ? before.identity !== after.identity
        : sensitiveTags.length > 0 || (before ?? after)?.level !== LEVELS.stored;
    if (!matters) return [];
    const direction = directionOf(before ?? HIDDEN, after ?? HIDDEN);
    return [{ name, before: before?.label ?? null, after: after?.label ?? null, direction, sensitiveTags }];
  });
}

/** Nothing is proved about two masks that each give values, or where a view turns to another column. */
function directionOf(before: Treatment, after: Treatment): Direction {
  if (before.identity === after.identity) return 'SAME';
  if (after.level > before.level) return 'WIDER';
  const readsMore =
    after.level > LEVELS.constant && after.sources?.some((each) => !before.sources?.includes(each));
  return after.level === before.level || readsMore ? 'CHANGED' : 'NARROWER';
}
