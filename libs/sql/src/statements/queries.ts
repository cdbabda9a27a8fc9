import { query } from '../expressions/operators.js';
import { clauses } from '../reading/clauses.js';
import type { Cursor } from '../reading/cursor.js';
import { dottedName, principal } from '../reading/terms.js';
import { LIMIT, type Grammar, type Parsed } from './grammar.js';
import { tableName } from './targets.js';

export const queryStatement = (cursor: Cursor): Parsed => ({ kind: 'select', query: query(cursor) });

/** The word that chose the rule is part of the query. */
function fromFirstWord(cursor: Cursor): Parsed {
  cursor.index--;
  return queryStatement(cursor);
}

export const QUERIES: Grammar = {
  statements: {
    SELECT: fromFirstWord,
    WITH: fromFirstWord,
    VALUES: fromFirstWord,
    EXPLAIN: (cursor) => ({
      kind: 'explain',
      ...clauses(cursor, { principal: { FOR: principal } }),
      query: query(cursor),
    }),
    'PLAN SCAN OF TABLE': (cursor) => {
      const table = dottedName(cursor);
      cursor.expect('FOR');
      return { kind: 'planScan', table, principal: principal(cursor) };
    },
    'PREVIEW FOR': (cursor) => ({ kind: 'preview', principal: principal(cursor), query: query(cursor) }),
    'REFRESH TABLE': (cursor) => ({ kind: 'refreshTable', table: dottedName(cursor) }),
  },
};

/** What follows DESCRIBE, if it is HISTORY or DETAIL. */
export function describeLog(cursor: Cursor): Parsed | undefined {
  if (cursor.acceptBeforeName('HISTORY'))
    return { kind: 'describeHistory', table: tableName(cursor), ...clauses(cursor, LIMIT) };
  return cursor.acceptBeforeName('DETAIL') ? { kind: 'describeDetail', table: tableName(cursor) } : undefined;
}
