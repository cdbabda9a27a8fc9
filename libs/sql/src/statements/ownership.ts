import { principal } from '../reading/terms.js';
import type { Grammar } from './grammar.js';

export const OWNERSHIP: Grammar = {
  statements: {
    'SHOW OBJECTS OWNED BY': (cursor) => ({ kind: 'showOwned', owner: principal(cursor) }),
    'REASSIGN OWNED BY'(cursor) {
      const owner = principal(cursor);
      cursor.expect('TO');
      return { kind: 'reassignOwned', owner, to: principal(cursor) };
    },
  },
};
