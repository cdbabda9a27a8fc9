import { tablesIn, type Bindings, type QuerySyntax } from '#lib/expr';
import { selectAll } from '#lib/sql';
import { checkQuery } from '../check/query.js';
import { asOneScan, type ScanQuery } from '../plan/scan-query.js';
import type { BoundQuery, QueryTable, Source, ViewQuery } from '../sources.js';
import type { CheckedQuery } from '../tree/relation.js';

const THE_TABLE: Source = { kind: 'table', table: 0 };

/** The query with every name in its FROM standing for the same source. */
function boundTo(query: QuerySyntax, source = THE_TABLE): BoundQuery {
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
