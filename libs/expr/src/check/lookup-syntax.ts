import { WeirError } from '#lib/errors';
import type { SubquerySyntax, Syntax } from '../syntax.js';
import { walkOperands, walkSyntax } from '../tree/syntax-traversal.js';

const AGGREGATES = new Set(
  'any_value approx_count_distinct array_agg avg collect_list collect_set count count_if first last max mean median min stddev sum variance'.split(
    ' ',
  ),
);

/** Outside a query's own clauses, an expression sees one row at a time. */
export function refuseAggregate(syntax: Syntax): void {
  if (syntax.kind !== 'call') return;
  const { name, distinct, filter, over, withinGroup, ignoreNulls, position } = syntax;
  if (
    !AGGREGATES.has(name.toLowerCase()) &&
    (distinct ?? filter ?? over ?? withinGroup ?? ignoreNulls) === undefined
  )
    return;
  throw new WeirError('NOT_SUPPORTED', 'An aggregate or a window function is not allowed here', { position });
}

/** A subquery in the one form that policies, UPDATE and DELETE allow. Any other is refused. */
export function lookupSyntaxOf(syntax: Syntax & { kind: 'inSubquery' | 'exists' }): SubquerySyntax {
  const refuse = (problem: string, suggestion?: string): never => {
    throw new WeirError('NOT_SUPPORTED', problem, { position: syntax.position, suggestion });
  };
  const { body, orderBy, limit, offset, with: common } = syntax.query;
  // EXISTS needs only one row.
  const isLimited = limit !== undefined && (syntax.kind !== 'exists' || limit === 0);
  if (orderBy.length > 0 || isLimited || offset !== undefined)
    refuse('A subquery here cannot have ORDER BY or LIMIT');
  if (
    body.kind !== 'select' ||
    common.length > 0 ||
    (body.groupBy ?? body.having ?? body.qualify ?? body.windows)
  )
    return refuse('A subquery here can have only SELECT, FROM and WHERE');
  const { from, items, where } = body;
  if (from?.kind === 'join') return refuse('Joins are not supported in a subquery here');
  if (from?.kind !== 'table' || from.asOf || from.columns)
    return refuse('A subquery here must read one table, by its name alone');
  const values = items.flatMap((item) => (item.kind === 'expression' ? item.expression.syntax : []));
  // EXISTS does not look at what is selected, but an aggregate there would change its meaning.
  for (const value of values) walkOperands(value, refuseAggregate);
  const isIn = syntax.kind === 'inSubquery';
  if (isIn && (items.length !== 1 || values.length !== 1))
    refuse('The subquery of IN must select exactly one value', 'Use EXISTS to match several columns.');
  return { table: from.name, alias: from.alias, select: isIn ? values[0] : undefined, where };
}

/** The subqueries of a policy's expression, or of the WHERE of a write. */
export function subqueriesOf(syntax: Syntax): SubquerySyntax[] {
  const found: SubquerySyntax[] = [];
  walkSyntax(syntax, (current) => {
    if (current.kind === 'inSubquery' || current.kind === 'exists') found.push(lookupSyntaxOf(current));
  });
  return found;
}
