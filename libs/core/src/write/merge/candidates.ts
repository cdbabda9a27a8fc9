import { and, columnsOf, conjunctsOf, compare, type Expr, FALSE, literal, type Scalar } from '#lib/expr';
import { Layer } from '../../engine/layer.js';
import type { Session } from '../../engine/session.js';
import { columnAt } from '../../engine/sql-text.js';
import { hasBounds } from '../files/bounds.js';
import { isOfSource, type MergePlan } from './merge-plan.js';

const readsOnlyTarget = (expr: Expr): boolean => !columnsOf(expr).some(isOfSource);
const readsOnlySource = (expr: Expr): boolean => columnsOf(expr).every(isOfSource);

/** What every target row with a match satisfies: ON's own limits, and the range of each key in the source. */
export async function matchablePredicate(session: Session, plan: MergePlan, source: string): Promise<Expr> {
  const conjuncts = conjunctsOf(plan.on);
  const limits = conjuncts.filter(readsOnlyTarget);
  const keys = conjuncts.flatMap((expr) => {
    if (expr.kind !== 'compare' || expr.operator !== '=' || !hasBounds(expr.left.type)) return [];
    return [
      { own: expr.left, given: expr.right },
      { own: expr.right, given: expr.left },
    ].filter(({ own, given }) => readsOnlyTarget(own) && readsOnlySource(given) && !readsOnlyTarget(given));
  });
  if (keys.length === 0) return and(...limits);

  const layer = new Layer(plan.columns);
  const list = keys
    .flatMap(({ given }) => ['min', 'max'].map((bound) => `${bound}(${layer.sql(given)})`))
    .map((sql, i) => `${sql} AS ${columnAt(i)}`);
  const [bounds = []] = (await session.allRows(
    `SELECT ${list.join(', ')} FROM ${await layer.from(session, `SELECT * FROM ${source}`)}`,
    keys.flatMap(({ own }) => [own.type, own.type]),
  )) as Scalar[][];
  if (bounds.includes(null)) return FALSE;
  const ranges = keys.flatMap(({ own }, i) => [
    compare('>=', own, literal(own.type, bounds[2 * i]!)),
    compare('<=', own, literal(own.type, bounds[2 * i + 1]!)),
  ]);
  return and(...limits, ...ranges);
}
