import { idsOf } from '../tree/expressions.js';
import type { CheckedQuery } from '../tree/relation.js';
import { prune } from './prune.js';
import { pushDown } from './push-down.js';

/** The same query, whose scans ask only for the rows and columns that it needs. Join order is left to the engine. */
export function planQuery({ relation, columns }: CheckedQuery): CheckedQuery {
  return { columns, relation: prune(pushDown(relation), idsOf(columns)) };
}
