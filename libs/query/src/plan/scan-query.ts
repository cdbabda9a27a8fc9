import { and, column, isBounded, isTrue, or, termsOf, Types, type Expr, type Field } from '#lib/expr';
import { QUERY_LIMITS } from '../limits.js';
import { idOf, idsIn, substituted, weightOf } from '../tree/expressions.js';
import type { CheckedQuery, Relation, RelationOf, SortKey } from '../tree/relation.js';

export interface NamedExpr {
  readonly name: string;
  readonly expr: Expr;
  /** A row on which this is TRUE fails a write. */
  readonly failure?: Expr | undefined;
}

/** What one scan is asked for, over the names of the table's governed columns. It can stream, and stop early. */
export interface ScanQuery {
  readonly where?: Expr | undefined;
  readonly select: readonly NamedExpr[];
  readonly countAs?: string | undefined;
  readonly orderBy?: readonly SortKey[] | undefined;
  readonly offset?: number | undefined;
  readonly limit?: number | undefined;
}

export function fieldsOfScan({ select, countAs }: ScanQuery): Field[] {
  if (countAs !== undefined) return [{ name: countAs, type: Types.long, nullable: false }];
  return select.map(({ name, expr }) => ({ name, type: expr.type, nullable: true }));
}

/** The expression with each column replaced by the output of that name. */
export function inlined(expr: Expr, outputs: readonly NamedExpr[]): Expr {
  return substituted(expr, (name) => outputs.find((output) => output.name === name)?.expr);
}

/** The scan's columns, in order and named by their ids. */
export function queryOfScan({ columns, where }: RelationOf<'scan'>): ScanQuery {
  const select = columns.map(({ id, field, type }) => ({ name: id, expr: column([field], type) }));
  return { select, where: isTrue(where) ? undefined : inlined(where, select) };
}

/** The whole query as one scan, if it only selects, filters, sorts, cuts or counts the rows of one table. */
export function asOneScan({
  relation,
  columns,
}: CheckedQuery): { table: number; query: ScanQuery } | undefined {
  const found = folded(relation);
  if (!found) return undefined;
  const { table, ...query } = found;
  if (query.countAs !== undefined)
    return columns.length === 1 ? { table, query: { ...query, countAs: columns[0]!.name } } : undefined;
  const values = new Map(query.select.map((value) => [value.name, value]));
  return {
    table,
    query: { ...query, select: columns.map(({ id, name }) => ({ ...values.get(id)!, name })) },
  };
}

type Folded = ScanQuery & { readonly table: number };

/** Writing a projection into what reads it repeats its expressions. Terms are known at once, so they go before weights. */
function fit(exprs: readonly Expr[]): boolean {
  const total = (measure: (expr: Expr) => number): number =>
    exprs.reduce((sum, expr) => sum + measure(expr), 0);
  return (
    exprs.every(isBounded) && total(termsOf) <= QUERY_LIMITS.terms && total(weightOf) <= QUERY_LIMITS.terms
  );
}

function folded(relation: Relation): Folded | undefined {
  if (relation.kind === 'scan') return { table: relation.table, ...queryOfScan(relation) };
  const inner = 'input' in relation ? folded(relation.input) : undefined;
  if (!inner) return undefined;
  const values = new Map(inner.select.map((value) => [value.name, value]));
  const over = (expr: Expr): Expr => substituted(expr, (id) => values.get(id)?.expr);
  const isWhole = inner.countAs === undefined && inner.limit === undefined && !inner.offset;
  switch (relation.kind) {
    case 'view':
      return inner;
    case 'limit': {
      const left = Math.min(
        Math.max(0, (inner.limit ?? Infinity) - relation.offset),
        relation.limit ?? Infinity,
      );
      const offset = Math.min((inner.offset ?? 0) + relation.offset, Number.MAX_SAFE_INTEGER);
      return { ...inner, offset, limit: Number.isFinite(left) ? left : undefined };
    }
    case 'project': {
      if (inner.countAs !== undefined) {
        const [only, second] = relation.values;
        return only && !second && idOf(only.expr) === inner.countAs
          ? { ...inner, countAs: only.column.id }
          : undefined;
      }
      const select = relation.values.map(({ column: { id }, expr, failure }) => {
        const failures = [
          ...idsIn(expr).map((used) => values.get(used)?.failure),
          failure && over(failure.when),
        ];
        const present = failures.filter((each) => each !== undefined);
        return { name: id, expr: over(expr), failure: present.length > 0 ? or(...present) : undefined };
      });
      const fits = fit(select.flatMap(({ expr, failure }) => (failure ? [expr, failure] : [expr])));
      return fits ? { ...inner, select } : undefined;
    }
    case 'filter': {
      const where = inner.where ? and(inner.where, over(relation.condition)) : over(relation.condition);
      return isWhole && fit([where]) ? { ...inner, where } : undefined;
    }
    case 'sort': {
      const keys = relation.keys.map((key) => ({ ...key, expr: over(key.expr) }));
      // A scan would put NULL last inside a struct or an array.
      const fits =
        isWhole &&
        fit(keys.map(({ expr }) => expr)) &&
        keys.every(({ expr }) => !['struct', 'array'].includes(expr.type.kind));
      return fits ? { ...inner, orderBy: [...keys, ...(inner.orderBy ?? [])] } : undefined;
    }
    case 'aggregate': {
      const [call, second] = relation.calls;
      const counts = call?.name === 'count' && call.args.length === 0 && !call.filter && !second;
      if (!isWhole || !counts || relation.keys.length > 0 || relation.sets) return undefined;
      return { table: inner.table, where: inner.where, select: [], countAs: call.column.id };
    }
    default:
      return undefined;
  }
}
