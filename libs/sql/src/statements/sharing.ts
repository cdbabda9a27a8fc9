import { expression } from '../expressions/operators.js';
import { clauses } from '../reading/clauses.js';
import type { Choices, Cursor } from '../reading/cursor.js';
import { dottedName, pairs, principal } from '../reading/terms.js';
import type { Name, OnExisting } from '../statement.js';
import { EXPIRES, fromNow } from './expiry.js';
import { COMMENT, type Grammar, type Parsed, type Rule } from './grammar.js';
import { nameOf } from './targets.js';

/** What may follow ALTER SHARE and its name. */
export function shareChanges(share: Name): Choices<Rule> {
  const remove: Rule = (cursor) => ({ kind: 'unshareTable', share, table: nameOf(cursor, 'TABLE') });
  const add: Rule = (cursor) => ({
    kind: 'shareTable',
    share,
    table: nameOf(cursor, 'TABLE'),
    history: false,
    ...clauses(cursor, {
      as: { AS: () => dottedName(cursor, 'a schema and a table name') },
      history: { 'WITH HISTORY': () => true, 'WITHOUT HISTORY': () => false },
    }),
  });
  return {
    'ADD TABLE': add,
    'ADD VIEW': add,
    'REMOVE TABLE': remove,
    'REMOVE VIEW': remove,
    'DROP TABLE': remove,
    'DROP VIEW': remove,
  };
}

export function createRecipient(cursor: Cursor, onExisting: OnExisting): Parsed {
  return {
    kind: 'createRecipient',
    name: principal(cursor),
    onExisting,
    ...clauses(cursor, { attributes: { 'WITH ATTRIBUTES': pairs }, ...EXPIRES }),
  };
}

export function rotateToken(cursor: Cursor, recipient: string): Parsed {
  return {
    kind: 'rotateToken',
    recipient,
    ...clauses(cursor, { ...EXPIRES, oldExpire: { 'KEEP OLD FOR': fromNow, 'KEEP OLD UNTIL': expression } }),
  };
}

export const SHARING: Grammar = {
  creates: {
    SHARE: (cursor, onExisting) => ({
      kind: 'createShare',
      name: nameOf(cursor, 'SHARE'),
      onExisting,
      ...clauses(cursor, COMMENT),
    }),
  },
  statements: {
    'SHOW ALL IN SHARE': (cursor) => ({ kind: 'showSharedTables', share: nameOf(cursor, 'SHARE') }),
    'CREATE PROFILE': (cursor) => ({
      kind: 'createProfile',
      ...clauses(cursor, { principal: { FOR: principal }, ...EXPIRES }),
    }),
  },
};
