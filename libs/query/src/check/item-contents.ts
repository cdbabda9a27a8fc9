import { walkOperands, type Syntax } from '#lib/expr';
import { AGGREGATES } from './aggregate-functions.js';
import { isExplode } from './explode.js';

/** What a selected expression holds outside its subqueries. It is read from the text, so it needs no column. */
export function contentsOf(syntax: Syntax): {
  aggregate: boolean;
  subquery: boolean;
  windowOrExplode: boolean;
} {
  const found = { aggregate: false, subquery: false, windowOrExplode: false };
  walkOperands(syntax, (node) => {
    found.subquery ||= 'query' in node;
    if (node.kind !== 'call') return;
    if (node.over ?? isExplode(node)) found.windowOrExplode = true;
    else found.aggregate ||= AGGREGATES.has(node.name.toLowerCase());
  });
  return found;
}
