import { clauses } from '../reading/clauses.js';
import { storedString } from '../reading/terms.js';
import { LIMIT, type Grammar } from './grammar.js';
import { target } from './targets.js';

export const JOBS: Grammar = {
  statements: {
    'SHOW JOBS': (cursor) => ({
      kind: 'showJobs',
      ...clauses(cursor, { on: { ON: target, FOR: target }, ...LIMIT }),
    }),
    'SHOW JOB': (cursor) => ({ kind: 'showJob', id: storedString(cursor, "the job's id") }),
    'CANCEL JOB': (cursor) => ({ kind: 'cancelJob', id: storedString(cursor, "the job's id") }),
  },
};
