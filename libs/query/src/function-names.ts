import { functionNames, FUNCTIONS, TAG_TESTS } from '#lib/expr';
import { parseName, type Name } from '#lib/sql';
import { AGGREGATES } from './check/aggregate-functions.js';
import { WINDOW_FUNCTIONS } from './check/window-functions.js';
import { namesCalledIn } from './functions/with-functions.js';

/** The functions that a query can call, under their main names and in order. */
export const FUNCTION_NAMES: readonly string[] = [
  ...new Set([...FUNCTIONS.keys(), ...AGGREGATES.keys(), ...WINDOW_FUNCTIONS.keys()]),
].toSorted();

/** Also those that only some clauses know. A bare name that is among them never means a function of the catalog. */
const BUILT_IN = new Set([
  ...FUNCTION_NAMES,
  ...functionNames(),
  ...TAG_TESTS,
  ...'[] . array map struct named_struct grouping grouping_id'.split(' '),
  ...'explode explode_outer posexplode posexplode_outer'.split(' '),
]);

/** The calls in an expression, a query or a statement that could be of the catalog's functions, as written and in parts. */
export function catalogFunctionsIn(tree: unknown): [string, Name][] {
  return namesCalledIn(tree)
    .filter((name) => !BUILT_IN.has(name))
    .map((name) => [name, name.includes('.') ? parseName(name) : [name]]);
}
