import { cache } from '../api/cache';
import { request, type Operation } from '../api/client';
import {
  CatalogNamesQuery,
  SchemaNamesQuery,
  TableColumnNamesQuery,
  TableNamesQuery,
  ViewColumnNamesQuery,
} from '../api/generated';
import type { Connection } from '../api/hooks';
import { quoted } from '../shell/address';

export interface Name {
  readonly name: string;
  /** Its kind, or a column's type. */
  readonly detail: string;
  readonly isColumn?: boolean;
}

type Lists = Record<string, Connection<{ name: string }> | undefined>;

/** What lies directly in the metastore, a catalog, a schema, or a table or view. */
export async function namesIn(path: readonly string[], prefix: string): Promise<Name[]> {
  const name = path.map(quoted).join('.');
  if (path.length > 3) return [];
  if (path.length === 3) return columnsOf(name);
  let lists = await listsIn(path.length, name, null);
  // Too many to hold, so the server narrows them.
  if (Object.values(lists).some((list) => list?.pageInfo.hasNextPage))
    lists = await listsIn(path.length, name, `${prefix}*`);
  return Object.entries(lists).flatMap(
    ([detail, list]) => list?.nodes.map((node) => ({ ...node, detail })) ?? [],
  );
}

async function listsIn(depth: number, name: string, like: string | null): Promise<Lists> {
  if (depth === 0) return { catalog: (await ask(CatalogNamesQuery, { like }))?.catalogs };
  if (depth === 1) return { schema: (await ask(SchemaNamesQuery, { name, like }))?.catalog?.schemas };
  const schema = (await ask(TableNamesQuery, { name, like }))?.schema;
  return { table: schema?.tables, view: schema?.views };
}

async function columnsOf(name: string): Promise<Name[]> {
  const columns =
    (await ask(TableColumnNamesQuery, { name }))?.table?.columns ??
    (await ask(ViewColumnNamesQuery, { name }))?.view?.definition?.columns;
  return columns?.map((column) => ({ name: column.name, detail: column.type ?? '', isColumn: true })) ?? [];
}

/** A name that is half typed is often wrong, and then there is simply nothing to offer. */
function ask<Data, Variables>(
  operation: Operation<Data, Variables>,
  variables: NoInfer<Variables>,
): Promise<Data | null> {
  return cache.fetchQuery({
    queryKey: [operation, variables, 'completion'],
    queryFn: () => request(operation, variables).catch(() => null),
  });
}
