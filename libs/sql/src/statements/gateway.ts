import { clauses } from '../reading/clauses.js';
import type { Cursor } from '../reading/cursor.js';
import { principal, storedString, wholeNumber } from '../reading/terms.js';
import { EXPIRES } from './expiry.js';
import { COMMENT, type Grammar, type Parsed } from './grammar.js';
import { tableName } from './targets.js';

const FOR = { principal: { FOR: principal } };

/** Someone may paste the secret in place of the id. */
function revokeAccessKey(cursor: Cursor): Parsed {
  cursor.holdsSecrets = true;
  const token = cursor.peek();
  const accessKeyId = storedString(cursor, 'the id of an access key');
  if (!/^[\dA-Z]{1,24}$/.test(accessKeyId)) cursor.blanked.add(token);
  return { kind: 'revokeAccessKey', accessKeyId };
}

export const GATEWAY: Grammar = {
  statements: {
    'CREATE ACCESS KEY': (cursor) => ({
      kind: 'createAccessKey',
      ...clauses(cursor, { ...FOR, ...EXPIRES, ...COMMENT }),
    }),
    'DROP ACCESS KEY': revokeAccessKey,
    'REVOKE ACCESS KEY': revokeAccessKey,
    'SHOW ACCESS KEYS': (cursor) => ({ kind: 'showAccessKeys', ...clauses(cursor, FOR) }),
    PREPARE: (cursor) => ({
      kind: 'prepareTable',
      table: tableName(cursor),
      ...clauses(cursor, { ...FOR, version: { 'VERSION AS OF': wholeNumber } }),
    }),
  },
};
