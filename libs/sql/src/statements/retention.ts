import { clauses } from '../reading/clauses.js';
import type { Cursor } from '../reading/cursor.js';
import { identifier, storedString, tagPairs, wholeNumber } from '../reading/terms.js';
import type { Name, Target } from '../statement.js';
import { COMMENT, LIMIT, type Grammar } from './grammar.js';
import { onTarget, tableName, target } from './targets.js';

const UNITS = Object.fromEntries(
  ['second', 'minute', 'hour', 'day', 'week', 'month', 'year']
    .flatMap((unit) => [unit, `${unit}s`])
    .map((unit) => [unit.toUpperCase(), unit]),
);
const RUN = { dryRun: { 'DRY RUN': () => true }, async: { ASYNC: () => true } };
const SCOPE = { on: { ON: target, FOR: target, IN: target } };

function duration(cursor: Cursor): string {
  if (cursor.peek().kind === 'string') return storedString(cursor, 'a duration');
  const count = wholeNumber(cursor, 'a duration, such as 720 HOURS');
  return `${count} ${cursor.choose(UNITS) ?? cursor.fail('a unit, such as HOURS or DAYS')}`;
}

function attached(cursor: Cursor): { name: string; on: Target } {
  if (cursor.sees('ON') && cursor.peek(1).key !== 'ON') cursor.fail('a name');
  return { name: identifier(cursor), on: onTarget(cursor) };
}

function onTable(cursor: Cursor): Name {
  if (!cursor.accept('FOR')) cursor.expect('ON');
  return tableName(cursor);
}

export const RETENTION: Grammar = {
  creates: {
    'LEGAL HOLD': (cursor, onExisting) => ({
      kind: 'createLegalHold',
      onExisting,
      ...attached(cursor),
      ...clauses(cursor, COMMENT),
    }),
    'RETENTION FLOOR'(cursor, onExisting) {
      const head = attached(cursor);
      const { keep = cursor.fail(), ...rest } = clauses(cursor, {
        keep: { KEEP: duration },
        withTags: { 'WITH TAGS': tagPairs },
        ...COMMENT,
      });
      return { kind: 'createRetentionFloor', onExisting, ...head, keep, ...rest };
    },
  },
  statements: {
    VACUUM: (cursor) => ({
      kind: 'vacuum',
      table: tableName(cursor),
      ...clauses(cursor, { retain: { RETAIN: duration }, force: { FORCE: () => true }, ...RUN }),
    }),
    'ENFORCE RETENTION': (cursor) => ({
      kind: 'enforceRetention',
      table: onTable(cursor),
      ...clauses(cursor, RUN),
    }),
    'SHOW RETENTION': (cursor) => ({ kind: 'showRetention', table: onTable(cursor) }),
    'SHOW RETENTION RUNS': (cursor) => ({
      kind: 'showRetentionRuns',
      table: onTable(cursor),
      ...clauses(cursor, LIMIT),
    }),
    'DROP LEGAL HOLD': (cursor) => ({
      kind: 'dropLegalHold',
      ifExists: cursor.accept('IF EXISTS'),
      ...attached(cursor),
    }),
    'DROP RETENTION FLOOR': (cursor) => ({
      kind: 'dropRetentionFloor',
      ifExists: cursor.accept('IF EXISTS'),
      ...attached(cursor),
    }),
    'SHOW LEGAL HOLDS': (cursor) => ({ kind: 'showLegalHolds', ...clauses(cursor, SCOPE) }),
    'SHOW RETENTION FLOORS': (cursor) => ({ kind: 'showRetentionFloors', ...clauses(cursor, SCOPE) }),
  },
};
