import { WeirError } from '#lib/errors';

const GRAPHQL_LIMITS = {
  /** Characters in a document. Long values belong in variables. */
  size: 200_000,
  /** Brackets open at once, which the parser follows by recursion. */
  nesting: 64,
  depth: 20,
  /** Fields and fragment spreads, counted each time that a fragment is used. */
  selections: 5000,
  /** Validation compares every pair of fragments, and every pair of fields that share a place in the result. */
  fragments: 200,
  repeats: 50,
  cost: 500_000,
} as const;

type Limit = keyof typeof GRAPHQL_LIMITS;

const UNITS: Record<Limit, string> = {
  size: 'characters',
  nesting: 'open brackets',
  depth: 'levels of fields',
  selections: 'fields and spreads, with fragments expanded',
  fragments: 'fragments',
  repeats: 'requests for one field',
  cost: 'points',
};

export function requireWithin(limit: Limit, amount: number): void {
  if (amount <= GRAPHQL_LIMITS[limit]) return;
  throw new WeirError(
    'LIMIT_EXCEEDED',
    `The query exceeds the ${limit} limit of ${GRAPHQL_LIMITS[limit]} ${UNITS[limit]}`,
    {
      suggestion: limit === 'cost' ? 'Ask for smaller pages with `first`, or for fewer fields.' : undefined,
    },
  );
}
