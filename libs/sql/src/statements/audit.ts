import { expression } from '../expressions/operators.js';
import { clauses } from '../reading/clauses.js';
import type { Cursor } from '../reading/cursor.js';
import { principal, storedString, tagPair } from '../reading/terms.js';
import { LIMIT, type Grammar, type Parsed } from './grammar.js';
import { target, targetOf } from './targets.js';

const SURVEYED = {
  within: {
    'IN CATALOG': (cursor: Cursor) => targetOf(cursor, 'CATALOG'),
    'IN SCHEMA': (cursor: Cursor) => targetOf(cursor, 'SCHEMA'),
  },
  asOf: { 'AS OF': expression },
};

export function showTagAccess(cursor: Cursor): Parsed {
  return { kind: 'showTagAccess', tag: tagPair(cursor), ...clauses(cursor, SURVEYED) };
}

export const AUDIT: Grammar = {
  statements: {
    'SHOW AUDIT': (cursor) => ({
      kind: 'showAudit',
      ...clauses(cursor, {
        on: { FOR: target, ON: target },
        principal: { BY: principal },
        tag: {
          'WITH TAG': () =>
            cursor.sees('(') ? cursor.parenthesized(() => tagPair(cursor)) : tagPair(cursor),
        },
        served: { 'SERVED CLEAR': () => 'CLEAR' as const, 'SERVED MASKED': () => 'MASKED' as const },
        since: { SINCE: expression },
        until: { UNTIL: expression },
        ...LIMIT,
      }),
    }),
    'SHOW ACCESS FOR': (cursor) => ({
      kind: 'showPrincipalAccess',
      principal: principal(cursor),
      ...clauses(cursor, SURVEYED),
    }),
    'SHOW AUDIT HEAD': () => ({ kind: 'showAuditHead' }),
    'VERIFY AUDIT': (cursor) => ({
      kind: 'verifyAudit',
      ...clauses(cursor, { head: { HEAD: storedString } }),
    }),
  },
};
