import { WeirError } from '#lib/errors';
import { formatName, typeName, type Bindings, type Field, type TableSyntax } from '#lib/expr';
import { ColumnTree } from '#lib/policy';
import { selectAll } from '#lib/sql';
import { checkQuery } from '../check/query.js';
import { ColumnFlow } from '../plan/column-flow.js';
import type { BoundView, QueryTable } from '../sources.js';
import type { CheckedQuery } from '../tree/relation.js';
import { fieldsOfQuery } from './stored-view.js';

/** A table or a view with all its columns, and with those that one principal may know. */
export interface PartlyKnown {
  readonly all: readonly Field[];
  readonly known: readonly Field[];
}

/** `SELECT *` of the view. */
export function checkWholeView(
  view: BoundView,
  tables: readonly QueryTable[],
  bindings: Bindings,
): CheckedQuery {
  const from: TableSyntax = { kind: 'table', name: ['view'] };
  return checkQuery(
    { query: selectAll(from), sources: new Map([[from, { kind: 'view', view }]]) },
    tables,
    bindings,
  );
}

/** The columns that are made from no hidden one, whether or not the view's conditions can run without those. */
export function knownFieldsOfView(
  view: BoundView,
  sources: readonly PartlyKnown[],
  bindings: Bindings,
): Field[] {
  const attempt = (tableOf: (source: PartlyKnown) => QueryTable): CheckedQuery | undefined => {
    try {
      return checkWholeView(view, sources.map(tableOf), bindings);
    } catch (error) {
      if (error instanceof WeirError) return undefined;
      throw error;
    }
  };
  const asRead = attempt(({ all, known }) => ({
    fields: known,
    restricted: true,
    allColumns: all.map(({ name }) => name),
  }));
  if (asRead) return fieldsOfQuery(asRead);

  const whole = attempt(({ all }) => ({ fields: all, restricted: false }));
  if (!whole) return [];
  const flow = new ColumnFlow(whole.relation);
  const intact = sources.map(intactColumnsOf);
  const columns = whole.columns.filter(({ id }) =>
    flow.originsOf(id).every(({ table, path }) => intact[table]!.has(formatName(path))),
  );
  return fieldsOfQuery({ ...whole, columns });
}

/** The dotted names of the columns that are known with all their fields. */
function intactColumnsOf({ all, known }: PartlyKnown): Set<string> {
  const whole = new ColumnTree(all);
  return new Set(
    new ColumnTree(known).all.flatMap(({ path, field }) => {
      const stored = whole.byPath(path)?.field;
      return stored && typeName(stored.type) === typeName(field.type) ? formatName(path) : [];
    }),
  );
}
