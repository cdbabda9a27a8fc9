import { storedString } from '../reading/terms.js';
import type { Grammar } from './grammar.js';

export const RUNNING_QUERIES: Grammar = {
  statements: {
    'SHOW QUERIES': () => ({ kind: 'showQueries' }),
    'CANCEL QUERY': (cursor) => ({ kind: 'cancelQuery', id: storedString(cursor, "the query's id") }),
  },
};
