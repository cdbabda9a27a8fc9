import { formatName, isFalse, isTrue, type Expr } from '#lib/expr';
import { pathsOverlap, type ColumnTree, type Decision } from '#lib/policy';
import { treatmentsOf, type Treatments } from './treatments.js';

export interface RowChoice {
  readonly predicate: Expr;
  /** Where a view picks among the predicate's rows in a way that no predicate says: equal where it picks the same. */
  readonly pickedBy?: string | undefined;
}

/** What reaches a principal of one table. Its predicate is over the table's stored values. */
export interface TableReading extends RowChoice {
  /** That of the table's policies. */
  readonly decision: Decision;
  readonly tree: ColumnTree;
  /** Those of which a view gives nothing are HIDDEN. */
  readonly columns: Treatments;
}

/** What one principal gets of a table or a view, if it may read it. */
export interface Reading extends RowChoice {
  /**
   * A `scan` is a view that only selects, filters and cuts one table, so its predicate is over that table. That of any
   * other `query` is only for comparing. An `unknown` view cannot be analysed, and counts as giving all that it reads.
   */
  readonly form: 'table' | 'scan' | 'query' | 'unknown';
  /** The visible rows in words, which quote no value of any principal. */
  readonly rows: string;
  /** The object's own columns. */
  readonly columns: Treatments;
  /** In the order of `World.tablesBehind`. */
  readonly tables: readonly TableReading[];
}

export function tableReadingOf(tree: ColumnTree, decision: Decision): TableReading {
  return { decision, tree, predicate: decision.predicate, columns: treatmentsOf(tree, decision) };
}

export function readingOfTable(table: TableReading): Reading {
  const { predicate, columns } = table;
  return { form: 'table', predicate, rows: describeRows(predicate, [table]), columns, tables: [table] };
}

/** Names a column among those of all the tables behind an object. */
export const sourceKey = (place: number, dottedName: string): string => `${place} ${dottedName}`;

/** The columns at, above and under a path. */
export function sourceKeysAt(place: number, { tree }: TableReading, at: readonly string[]): string[] {
  return tree.all
    .filter(({ path }) => pathsOverlap(path, at))
    .map(({ path }) => sourceKey(place, formatName(path)));
}

/** FILTERED may still be all or none, depending on the data and on mapping tables. */
export function extentOf({ predicate, pickedBy }: RowChoice): 'ALL' | 'FILTERED' | 'NONE' {
  if (isFalse(predicate)) return 'NONE';
  return isTrue(predicate) && pickedBy === undefined ? 'ALL' : 'FILTERED';
}

export function describeRows(predicate: Expr, tables: readonly TableReading[], byView = false): string {
  if (isFalse(predicate)) return 'no rows';
  if (isTrue(predicate) && !byView) return 'all rows';
  const filters = tables.flatMap(({ decision }) =>
    isTrue(decision.predicate) ? [] : decision.parts.filter((part) => part.predicate),
  );
  const names = [...new Set(filters.map(({ policy }) => policy.name))].sort();
  return `rows filtered by ${[...names, ...(byView ? ['the view'] : [])].join(', ')}`;
}
