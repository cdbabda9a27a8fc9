import { truthOf, type Context } from './evaluate.js';
import { referencesOf, type Expression } from './expression.js';
import { applyMasking, masksFor, treatmentOf, type Treatment } from './masking.js';
import { groupsOf } from './privileges.js';
import { filtersOn, isAlternative, isExcepted, resolve } from './reach.js';
import { cellAt, flatten, lastPart } from './world.js';
import type { Column, Filter, Row, Scalar, Table, User, World } from './world.js';

/** A table as its policies leave it for one reader. Whether they may read it at all is `mayRead`'s concern. */
export interface View {
  /** The policies that name a column which the table lacks. With any, reads are refused and the rest means nothing. */
  readonly unbound: readonly string[];
  /** The names of the top-level columns that are left. */
  readonly columns: readonly string[];
  /** By column path. */
  readonly treatments: ReadonlyMap<string, Treatment>;
  shows(row: Row): boolean;
  mask(row: Row, hash: (text: string) => string): Row;
}

export function viewOf(world: World, user: User, table: Table): View {
  const groups = groupsOf(world, user);
  const contextOf = (row: Row, masked?: Column): Context => ({
    user,
    groups,
    mapping: world.mapping,
    read: (reference) => cellAt(row, resolve(table, reference, masked)?.path ?? '') as Scalar,
  });

  const treatments = new Map<string, Treatment>();
  for (const column of flatten(table.columns)) {
    const treatment = treatmentOf(world, table, column, contextOf({}));
    if (treatment) treatments.set(column.path, treatment);
  }
  const isLeft = (column: Column): boolean =>
    treatments.get(column.path)?.masking.kind !== 'HIDE' &&
    (column.type !== 'struct' || column.fields.some(isLeft));

  const filters = filtersOn(world, table);
  const alternatives = filters.filter((filter) => isAlternative(filter, table));
  const conditions = filters.filter((filter) => !isAlternative(filter, table));

  return {
    unbound: unboundPolicies(world, user, table),
    columns: table.columns.filter(isLeft).map(({ path }) => path),
    treatments,
    shows(row) {
      const passes = (filter: Filter) =>
        isExcepted(world, user, filter) || truthOf(filter.condition, contextOf(row)) === true;
      return (alternatives.length === 0 || alternatives.some(passes)) && conditions.every(passes);
    },
    mask(row, hash) {
      const masked = (columns: readonly Column[]): Row =>
        Object.fromEntries(
          columns.filter(isLeft).map((column) => {
            const [name, cell] = [lastPart(column.path), cellAt(row, column.path)];
            const masking = treatments.get(column.path)?.masking;
            if (masking) return [name, applyMasking(masking, cell, contextOf(row, column), hash)];
            return [name, column.type === 'struct' && cell !== null ? masked(column.fields) : cell];
          }),
        );
      return masked(table.columns);
    },
  };
}

function unboundPolicies(world: World, user: User, table: Table): string[] {
  const lacksColumn = (expression: Expression, masked?: Column) =>
    referencesOf(expression).some((reference) => resolve(table, reference, masked) === undefined);
  const filters = filtersOn(world, table).filter(
    (filter) => !isExcepted(world, user, filter) && lacksColumn(filter.condition),
  );
  const masks = flatten(table.columns).flatMap((column) =>
    masksFor(world, user, table, column).filter(
      ({ masking }) => masking.kind === 'EXPRESSION' && lacksColumn(masking.term, column),
    ),
  );
  return [...new Set([...filters, ...masks].map(({ name }) => name))];
}
