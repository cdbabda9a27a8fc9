import { clauses } from '../reading/clauses.js';
import type { Cursor } from '../reading/cursor.js';
import { dottedName, storedString, wholeNumber } from '../reading/terms.js';
import type { Name } from '../statement.js';
import { LIMIT, type Grammar, type Parsed } from './grammar.js';
import { nameOf } from './targets.js';

const SOURCE = { from: { FROM: storedString }, dryRun: { 'DRY RUN': () => true } };
const AS_JOB = { ASYNC: () => ({ async: true }) };
const MINUTES = {
  MINUTE: 1,
  MINUTES: 1,
  HOUR: 60,
  HOURS: 60,
  DAY: 1440,
  DAYS: 1440,
  WEEK: 10080,
  WEEKS: 10080,
};

const catalogName = (cursor: Cursor): Name => nameOf(cursor, 'CATALOG');

function minutes(cursor: Cursor): number {
  return wholeNumber(cursor, 'an interval, such as 1 HOUR') * (cursor.choose(MINUTES) ?? cursor.fail());
}

function syncCatalog(cursor: Cursor): Parsed {
  const catalog = catalogName(cursor);
  const {
    from = cursor.fail(),
    dryRun = false,
    when,
  } = clauses(cursor, {
    ...SOURCE,
    when: { ...AS_JOB, 'SCHEDULE EVERY': () => ({ everyMinutes: minutes(cursor) }) },
  });
  return { kind: 'syncCatalog', catalog, from, dryRun, ...when };
}

function showReport(cursor: Cursor): Parsed {
  const { of = cursor.fail(), limit } = clauses(cursor, {
    of: {
      'FOR CATALOG': () => ({ catalog: catalogName(cursor) }),
      'FOR JOB': () => ({ jobId: storedString(cursor, "the job's id") }),
    },
    ...LIMIT,
  });
  return { kind: 'showSyncReport', of, limit };
}

export const SYNC: Grammar = {
  statements: {
    'SYNC SCHEMA'(cursor) {
      const schema = dottedName(cursor);
      const { from = cursor.fail(), dryRun = false, when } = clauses(cursor, { ...SOURCE, when: AS_JOB });
      return { kind: 'syncSchema', schema, from, dryRun, ...when };
    },
    'SYNC CATALOG': syncCatalog,
    'SHOW SYNC SCHEDULES': (cursor) => ({
      kind: 'showSyncSchedules',
      ...clauses(cursor, { catalog: { 'IN CATALOG': catalogName, 'FOR CATALOG': catalogName } }),
    }),
    'DROP SYNC SCHEDULE': (cursor) => ({
      kind: 'dropSyncSchedule',
      ifExists: cursor.accept('IF EXISTS'),
      id: storedString(cursor, "the schedule's id"),
    }),
    'SHOW SYNC REPORT': showReport,
  },
};
