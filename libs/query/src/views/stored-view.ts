import { formatName, tablesIn, type Field, type QuerySyntax, type TableSyntax } from '#lib/expr';
import type { FunctionBindings } from '#lib/policy';
import { parseStatements } from '#lib/sql';
import { withFunctions } from '../functions/with-functions.js';
import type { BoundQuery, Source, SourceAsWritten } from '../sources.js';
import type { CheckedQuery } from '../tree/relation.js';

/** What a name in a view's text was bound to when the view was made. */
export interface ViewSource extends SourceAsWritten {
  readonly id: string;
}

export function queryOfView(sql: string, functions?: FunctionBindings | null): QuerySyntax | undefined {
  const [statement, second] = parseStatements(sql);
  return statement?.kind === 'select' && !second ? withFunctions(statement.query, functions) : undefined;
}

/** Equal for the places in a view that have one source. */
export function mentionKeyOf({ kind, name, tableId }: TableSyntax): string {
  return tableId ? `mapping ${tableId}` : `${kind} ${formatName(name).toLowerCase()}`;
}

/**
 * The places that name a table or a view, grouped by name. A view stores one source for each group, so this order
 * must never change.
 */
export function mentionsIn(query: QuerySyntax): [TableSyntax, ...TableSyntax[]][] {
  const groups = new Map<string, [TableSyntax, ...TableSyntax[]]>();
  for (const table of tablesIn(query)) {
    const key = mentionKeyOf(table);
    if (!groups.get(key)?.push(table)) groups.set(key, [table]);
  }
  return [...groups.keys()].sort().map((key) => groups.get(key)!);
}

/** Each place that names a table or a view, with its stored source. */
export function sourcesByMention(
  query: QuerySyntax,
  stored: readonly ViewSource[],
): [TableSyntax, ViewSource][] {
  const groups = mentionsIn(query);
  if (groups.length !== stored.length) throw new Error("A view's text does not fit its stored sources");
  return groups.flatMap((tables, place) =>
    tables.map((table): [TableSyntax, ViewSource] => [table, stored[place]!]),
  );
}

/** The sources that the view's own text names, by `mentionKeyOf`. Replacing one of its functions leaves them as they are. */
export function ownSourcesOf(query: QuerySyntax, stored: readonly ViewSource[]): Map<string, ViewSource> {
  const own = sourcesByMention(query, stored).filter(([table]) => !table.tableId);
  return new Map(own.map(([table, source]) => [mentionKeyOf(table), source]));
}

/** A view's query over its sources, each of which stands for a table of that number. */
export function boundInOrder(query: QuerySyntax, stored: readonly ViewSource[]): BoundQuery {
  const sources = new Map<TableSyntax, Source>();
  for (const [table, source] of sourcesByMention(query, stored))
    sources.set(table, { ...source, kind: 'table', table: stored.indexOf(source) });
  return { query, sources };
}

export const fieldsOfQuery = ({ columns }: CheckedQuery): Field[] =>
  columns.map(({ name, type }) => ({ name, type, nullable: true }));
