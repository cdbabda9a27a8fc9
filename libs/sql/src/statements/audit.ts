import { expression } from '../expressions/operators.js';
import { clauses } from '../reading/clauses.js';
import { principal, storedString, tagPair } from '../reading/terms.js';
import { LIMIT, type Grammar } from './grammar.js';
import { target } from './targets.js';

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
    'SHOW AUDIT HEAD': () => ({ kind: 'showAuditHead' }),
    'VERIFY AUDIT': (cursor) => ({
      kind: 'verifyAudit',
      ...clauses(cursor, { head: { HEAD: storedString } }),
    }),
  },
};
