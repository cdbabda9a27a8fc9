import { and, column, isBounded, simplifyPredicate, TRUE } from '#lib/expr';
import { Decision, type ViewColumn } from '#lib/policy';
import { asOneScan, type CheckedQuery, inlined, planQuery, type ScanQuery } from '#lib/query';
import type { SelectSource } from '#lib/sql';
import { ServedSchema } from '../served-schema.js';

export interface Folded {
  readonly table: number;
  /** What the view asks of the table's governed columns. */
  readonly query: ScanQuery;
  readonly decision: Decision;
}

/**
 * A view that only selects and filters one table, as a narrower decision on that table. Its expressions take the
 * masks' results in place of the columns, and none can fail, so it does not matter that they meet hidden rows.
 */
export function fold(
  checked: CheckedQuery,
  tables: readonly { readonly source: SelectSource; readonly decision: Decision }[],
): Folded | undefined {
  const whole = asOneScan(planQuery(checked));
  if (!whole) return undefined;
  const { table, query } = whole;
  const { source, decision } = tables[table]!;
  const isCut = query.countAs !== undefined || query.limit !== undefined || Boolean(query.offset);
  if (isCut || source.kind !== 'table') return undefined;

  // A table has no order, so ORDER BY is left out.
  const governed = decision.view.map(({ field, expr }) => ({ name: field.name, expr }));
  const view = query.select.map(({ name, expr: written }): ViewColumn => {
    const expr = inlined(written, governed);
    const isRaw = expr.kind === 'column' && expr.path.length === 1 && expr.path[0] === name;
    return { field: { name, type: expr.type, nullable: true }, expr, masked: !isRaw };
  });
  const condition = inlined(query.where ?? TRUE, governed);
  if (!isBounded(condition) || !view.every(({ expr }) => isBounded(expr))) return undefined;
  const { predicate, masks, parts, revision, readsClock } = decision;
  const narrowed = simplifyPredicate(and(predicate, condition));
  return { table, query, decision: new Decision(narrowed, masks, view, parts, revision, readsClock) };
}

/** Of a view that cannot be folded. */
export function computedSchemaOf(fullName: string, { columns }: CheckedQuery): ServedSchema {
  const view = columns.map(({ name, type }) => ({
    field: { name, type, nullable: true },
    expr: column([name], type),
    masked: true,
  }));
  return new ServedSchema(fullName, view, { fields: [], partitionColumns: [] });
}
