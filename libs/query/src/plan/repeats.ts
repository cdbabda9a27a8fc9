import { isDeepStrictEqual } from 'node:util';
import type { Relation } from '../tree/relation.js';
import { nodesOf, outerIdsOf } from '../tree/traversal.js';
import { canFail } from './failures.js';

/**
 * The aggregates that a query holds more than once, as when it uses a WITH query twice, each with the first of its kind.
 * One that can fail is left out: computed whole, it could meet a row that the query would have passed over.
 */
export function repeatedAggregates(root: Relation): Map<Relation, Relation> {
  const firsts: Relation[] = [];
  const repeated = new Map<Relation, Relation>();
  for (const node of nodesOf(root)) {
    if (node.kind !== 'aggregate') continue;
    const first = firsts.find((each) => isAlike(each, node));
    if (!first) firsts.push(node);
    else if (!canFail(node) && [first, node].every((each) => outerIdsOf(each).length === 0))
      repeated.set(first, first).set(node, first);
  }
  return repeated;
}

const isPlain = (value: unknown): value is Record<string, unknown> =>
  Array.isArray(value) || (value instanceof Object && Object.getPrototypeOf(value) === Object.prototype);

/** Equal but for the ids of their columns. */
function isAlike(one: Relation, other: Relation): boolean {
  const [left, right] = [new Map<unknown, unknown>(), new Map<unknown, unknown>()];
  const pairs = (a: unknown, b: unknown): boolean => {
    if (!left.has(a) && !right.has(b)) {
      left.set(a, b);
      right.set(b, a);
    }
    return left.get(a) === b;
  };
  const same = (a: unknown, b: unknown): boolean => {
    if (!isPlain(a) || !isPlain(b) || a.kind === 'literal') return isDeepStrictEqual(a, b);
    return Object.keys({ ...a, ...b }).every((key) => {
      const [x, y] = [a[key], b[key]];
      if (key === 'id') return pairs(x, y);
      if (key === 'type') return isDeepStrictEqual(x, y);
      if (key === 'path' && a.kind === 'column' && Array.isArray(x) && Array.isArray(y))
        return pairs(x[0], y[0]) && isDeepStrictEqual(x.slice(1), y.slice(1));
      return same(x, y);
    });
  };
  return same(one, other);
}
