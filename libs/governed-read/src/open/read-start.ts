import type { ConstantView } from '#lib/access';
import type { ReadStart } from '#lib/audit';
import { auditObjectOf } from '#lib/catalog';
import { columnsOf, describe } from '#lib/expr';
import { ColumnTree, effectiveTagSetOf, pathsOverlap } from '#lib/policy';
import type { ScanQuery } from '#lib/query';
import { formatName } from '#lib/sql';
import type { GovernedScan } from '../deciding/decider.js';

/** What the audit trail is told of a read: the columns that the query uses in any clause, with their tags today. */
export function readStartOf(
  action: string,
  { table, snapshot, decision, revision }: GovernedScan,
  queries: readonly ScanQuery[],
): ReadStart {
  const used = queries
    .flatMap(({ select, orderBy = [], where }) => [
      ...select.flatMap(({ expr, failure }) => [expr, failure]),
      ...orderBy.map(({ expr }) => expr),
      where,
    ])
    .flatMap((expr) => (expr ? columnsOf(expr) : []));
  const known = [...table.sources, table].flatMap(({ columns }) => columns);
  const columns = new ColumnTree(decision.view.map(({ field }) => field)).all
    .filter(({ path }) => used.some((read) => pathsOverlap(read, path)))
    .map(({ id, path }) => ({
      path,
      tags: known.filter((column) => column.id === id).flatMap(({ tags }) => [...tags]),
    }))
    .filter(({ path, tags }) => path.length === 1 || tags.length > 0)
    .map(({ path, tags }) => ({ name: formatName(path), tags: Object.fromEntries(tags) }));
  return {
    action,
    object: auditObjectOf(table.securable),
    version: snapshot.version,
    revision,
    columns,
    tags: Object.fromEntries(effectiveTagSetOf(table.securable)),
    predicate: describe(decision.predicate),
  };
}

/** All its columns count as read. */
export function viewReadStartOf(
  action: string,
  { securable, columns, revision, onBehalfOf }: ConstantView,
): ReadStart {
  return {
    action,
    object: auditObjectOf(securable),
    revision,
    columns: columns.map((name) => ({ name: formatName([name]), tags: {} })),
    tags: Object.fromEntries(effectiveTagSetOf(securable)),
    onBehalfOf,
  };
}
