import { hasCode } from '#lib/errors';
import { tablesIn, type Bindings, type Field, type QuerySyntax } from '#lib/expr';
import { parseStatements, selectAll } from '#lib/sql';
import { checkQuery } from '../check/query.js';
import { asOneScan, type ScanQuery } from '../plan/scan-query.js';
import type { BoundQuery, QueryTable, Source, ViewQuery } from '../sources.js';
import type { CheckedQuery } from '../tree/relation.js';

const THE_TABLE: Source = { kind: 'table', table: 0 };

export function queryOfView(sql: string): QuerySyntax | undefined {
  const [statement] = parseStatements(sql);
  return statement?.kind === 'select' ? statement.query : undefined;
}

/** The query with every name in its FROM standing for the same source. */
export function boundTo(query: QuerySyntax, source = THE_TABLE): BoundQuery {
  return { query, sources: new Map(tablesIn(query).map((table) => [table, source])) };
}

/** All the columns of the last of some views, each of which reads the one before it, and the first the table. */
function checkChain(views: readonly ViewQuery[], table: QueryTable, bindings: Bindings): CheckedQuery {
  let source = THE_TABLE;
  for (const view of views) source = { kind: 'view', view: { ...view, ...boundTo(view.query, source) } };
  return checkQuery(boundTo(selectAll({ kind: 'table', name: ['view'] }), source), [table], bindings);
}

/** Views, innermost first, as one scan of their table. Undefined where they do more than a scan can. */
export function scanOfViews(
  views: readonly ViewQuery[],
  table: QueryTable,
  bindings: Bindings,
): ScanQuery | undefined {
  return asOneScan(checkChain(views, table, bindings))?.query;
}

export const fieldsOfQuery = ({ columns }: CheckedQuery): Field[] =>
  columns.map(({ name, type }) => ({ name, type, nullable: true }));

/** The columns that a view has over a table from which some are hidden, whether or not its conditions can run. */
export function fieldsOfView(view: ViewQuery, table: QueryTable, bindings: Bindings): Field[] {
  const { body } = view.query;
  const query = {
    ...view.query,
    orderBy: [],
    body: body.kind === 'select' ? { ...body, where: undefined } : body,
  };
  try {
    return fieldsOfQuery(checkChain([{ ...view, query }], table, bindings));
  } catch (error) {
    if (hasCode(error, 'UNKNOWN_COLUMN')) return [];
    throw error;
  }
}
