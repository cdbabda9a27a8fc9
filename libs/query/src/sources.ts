import type { Bindings, DataType, Field, QuerySyntax, TableSyntax } from '#lib/expr';
import { groupNamesOf, type Decision, type Subject } from '#lib/policy';

/** A table as one reader sees it. Anything that can give rows under these columns will do. */
export interface QueryTable {
  readonly fields: readonly Field[];
  /** Its rows or values are kept from the reader in part, so nothing that can fail may be moved into its scan. */
  readonly restricted: boolean;
  /** Set where a column or a nested field is hidden: the names of all columns, in order. */
  readonly allColumns?: readonly string[] | undefined;
  /** The structs in `fields`, at any depth, that lack a hidden field. */
  readonly partialStructs?: readonly DataType[] | undefined;
}

export interface SourceAsWritten {
  /** The full name, any end of which may qualify a column. */
  readonly name?: readonly string[] | undefined;
  /** In a view: the columns that the source had when the view was made. Later ones do not change what it means. */
  readonly columns?: readonly string[] | undefined;
}

/** What a name in FROM stands for. */
export type Source = SourceAsWritten &
  ({ readonly kind: 'table'; readonly table: number } | { readonly kind: 'view'; readonly view: BoundView });

/** A query with a source for each of `tablesIn(query)`. Tables are numbered across the query and its views. */
export interface BoundQuery {
  readonly query: QuerySyntax;
  readonly sources: ReadonlyMap<TableSyntax, Source>;
}

export interface ViewQuery {
  readonly query: QuerySyntax;
  readonly fields: readonly Pick<Field, 'name'>[];
  /** What the query calls each of `fields`. */
  readonly selected: readonly string[] | null;
}

export type BoundView = BoundQuery & ViewQuery;

export function bindingsOf({ userName, attributes, groups }: Subject, now: Date): Bindings {
  return {
    user: userName,
    attributes,
    groups: new Set(groupNamesOf({ groups })),
    now,
  };
}

/** `stored` are the table's own columns, before any is hidden. */
export function queryTableOf({ view, masks, restricted }: Decision, stored: readonly Field[]): QueryTable {
  const fields = view.map(({ field }) => field);
  const hides = masks.some(({ outcome }) => outcome === 'hidden');
  const allColumns = hides ? [...new Set([...stored, ...fields].map(({ name }) => name))] : undefined;
  return {
    fields,
    restricted,
    allColumns,
    partialStructs: hides ? partialFields(fields, stored) : undefined,
  };
}

function partialFields(seen: readonly Field[], stored: readonly Field[]): DataType[] {
  const types = new Map(stored.map(({ name, type }) => [name, type]));
  return seen.flatMap(({ name, type }) => partialStructsOf(type, types.get(name)));
}

function partialStructsOf(seen: DataType, stored: DataType | undefined): DataType[] {
  if (seen.kind === 'array' && stored?.kind === 'array')
    return partialStructsOf(seen.element, stored.element);
  if (seen.kind === 'map' && stored?.kind === 'map') return partialStructsOf(seen.value, stored.value);
  if (seen.kind !== 'struct' || stored?.kind !== 'struct') return [];
  return [
    ...(seen.fields.length < stored.fields.length ? [seen] : []),
    ...partialFields(seen.fields, stored.fields),
  ];
}
