import { WeirError } from '#lib/errors';

/** They hold for a query with its views and WITH written out, so each use of one counts again. */
export const QUERY_LIMITS = Object.freeze({
  scans: 200,
  selects: 1_000,
  /** Levels of subqueries, WITH and views. */
  depth: 64,
  /** Levels of views. */
  views: 20,
  /** Subqueries in expressions, explodes, and SELECTs with windows. */
  subqueries: 100,
  joins: 100,
  /** Terms of expressions, and columns passed from one level to the next. */
  terms: 1_000_000,
  groupingSets: 4_096,
  /** Columns gone through to find what names and `*` mean. */
  searches: 10_000_000,
  /** Characters and bytes. */
  constants: 20_000_000,
});

const COUNTED = {
  scans: 'scans of tables',
  selects: 'SELECTs',
  depth: 'levels of subqueries, WITH and views',
  views: 'levels of views',
  subqueries: 'subqueries in expressions, explodes and SELECTs with windows',
  joins: 'joins',
  terms: 'terms and columns',
  groupingSets: 'grouping sets',
  searches: 'comparisons of names with columns',
  constants: 'characters in constants',
};

export type QueryLimit = keyof typeof QUERY_LIMITS;

export function requireWithin(limit: QueryLimit, count: number): void {
  if (count <= QUERY_LIMITS[limit]) return;
  const most = QUERY_LIMITS[limit].toLocaleString('en-US');
  throw new WeirError('LIMIT_EXCEEDED', `A query may have at most ${most} ${COUNTED[limit]}`, {
    suggestion: 'Each use of a view or of WITH counts again. Store a part in a table, or use Spark or Trino.',
  });
}
