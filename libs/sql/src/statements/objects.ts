import { clauses } from '../reading/clauses.js';
import type { Choices, Cursor } from '../reading/cursor.js';
import { dottedName, principal, storedString } from '../reading/terms.js';
import type { Name, Target } from '../statement.js';
import { columnAlterations, tableAlterations } from './alterations.js';
import { credentialOptions } from './creation.js';
import { forEach, like, LIMIT, type Grammar, type Parsed, type Rule } from './grammar.js';
import { describePolicy } from './policies.js';
import { maskChanges, rowFilterChanges } from './policy-calls.js';
import { describePrincipal } from './principals.js';
import { describeLog } from './queries.js';
import { shareChanges } from './sharing.js';
import { tagChanges, tagValueChanges } from './tags.js';
import { KINDS, nameOf, tableAndColumn, tableName, target, targetOf, type NamedKind } from './targets.js';
import { viewText } from './views.js';

function alter(cursor: Cursor, kind: NamedKind): Parsed {
  if (kind === 'STORAGE CREDENTIAL') cursor.holdsSecrets = true;
  const altered = targetOf(cursor, kind);
  const setOwner: Rule = () => ({ kind: 'setOwner', target: altered, owner: principal(cursor) });
  const changes: Choices<Rule> = {
    'RENAME TO': () => ({ kind: 'rename', target: altered, to: nameOf(cursor, kind) }),
    'OWNER TO': setOwner,
    'SET OWNER TO': setOwner,
    ...tagChanges(altered),
    ...(kind === 'TAG' && tagValueChanges(altered.name)),
    ...(kind === 'SHARE' && shareChanges(altered.name)),
    ...(kind === 'VIEW' && {
      AS: (): Parsed => ({ kind: 'alterView', name: altered.name, sql: viewText(cursor) }),
    }),
    ...(kind === 'TABLE' && {
      ...tableAlterations(altered.name),
      ...rowFilterChanges(altered.name),
      'REBIND COLUMN': () => rebindColumn(cursor, altered.name),
      ALTER: () => alterColumn(cursor, altered),
      CHANGE: () => alterColumn(cursor, altered),
    }),
    ...(kind === 'STORAGE CREDENTIAL' && {
      WITH: (): Parsed => ({
        kind: 'alterStorageCredential',
        name: altered.name,
        options: credentialOptions(cursor),
      }),
    }),
  };
  return (cursor.choose(changes) ?? cursor.fail())(cursor);
}

function alterColumn(cursor: Cursor, table: Target): Parsed {
  cursor.accept('COLUMN');
  const column = dottedName(cursor, 'the name of a column');
  const changes: Choices<Rule> = {
    ...tagChanges(table, column),
    ...columnAlterations(table.name, column),
    ...maskChanges(table.name, column),
    COMMENT: () => ({ kind: 'comment', target: table, column, comment: storedString(cursor) }),
  };
  return (cursor.choose(changes) ?? cursor.fail())(cursor);
}

function rebindColumn(cursor: Cursor, table: Name): Parsed {
  const column = dottedName(cursor, 'the old name of a column');
  cursor.expect('TO');
  return { kind: 'rebindColumn', table, column, to: dottedName(cursor, 'the new name of the column') };
}

function drop(cursor: Cursor, kind: NamedKind): Parsed {
  const ifExists = cursor.accept('IF EXISTS');
  const dropped = targetOf(cursor, kind);
  return {
    kind: 'drop',
    target: dropped,
    ifExists,
    cascade: cursor.choose({ CASCADE: true, RESTRICT: false }) ?? false,
  };
}

function comment(cursor: Cursor): Parsed {
  const ofColumn = cursor.acceptBeforeName('COLUMN') ? tableAndColumn(cursor) : undefined;
  const subject: { target: Target; column?: Name } = ofColumn
    ? { target: { kind: 'TABLE', name: ofColumn.table }, column: ofColumn.column }
    : { target: target(cursor) };
  cursor.expect('IS');
  return { kind: 'comment', ...subject, comment: cursor.accept('NULL') ? null : storedString(cursor) };
}

function show(cursor: Cursor, of: NamedKind): Parsed {
  const hasParent =
    ['SCHEMA', 'TABLE', 'VIEW', 'VOLUME', 'FUNCTION'].includes(of) &&
    (cursor.accept('IN') || cursor.accept('FROM'));
  if (hasParent && !cursor.sees(`${of === 'SCHEMA' ? 'CATALOG' : 'SCHEMA'} LIKE`))
    cursor.acceptBeforeName(of === 'SCHEMA' ? 'CATALOG' : 'SCHEMA');
  return { kind: 'showSecurables', of, ...(hasParent && { parent: dottedName(cursor) }), ...like(cursor) };
}

function describe(cursor: Cursor): Parsed {
  const special = describeLog(cursor) ?? describePrincipal(cursor) ?? describePolicy(cursor);
  if (special) return special;
  // Everything is always shown, so EXTENDED changes nothing.
  if (cursor.sees('TABLE EXTENDED') && cursor.isName(2)) cursor.next();
  if (cursor.isName(2) && cursor.skip('FUNCTION EXTENDED'))
    return { kind: 'describe', target: targetOf(cursor, 'FUNCTION') };
  if (cursor.isName(1)) cursor.skip('EXTENDED');
  return { kind: 'describe', target: target(cursor) };
}

function use(cursor: Cursor): Parsed {
  if (cursor.acceptBeforeName('CATALOG')) return { kind: 'use', target: targetOf(cursor, 'CATALOG') };
  if (!cursor.acceptBeforeName('SCHEMA')) cursor.acceptBeforeName('DATABASE');
  return { kind: 'use', target: targetOf(cursor, 'SCHEMA') };
}

const showColumns: Rule = (cursor) => ({ kind: 'showColumns', table: tableName(cursor) });
const PLURALS = Object.fromEntries(Object.entries(KINDS).map(([phrase, kind]) => [`${phrase}S`, kind]));

export const OBJECTS: Grammar = {
  statements: {
    ...forEach(
      'ALTER',
      KINDS,
      (kind): Rule =>
        (cursor) =>
          alter(cursor, kind),
    ),
    ...forEach(
      'DROP',
      KINDS,
      (kind): Rule =>
        (cursor) =>
          drop(cursor, kind),
    ),
    ...forEach(
      'SHOW',
      PLURALS,
      (kind): Rule =>
        (cursor) =>
          show(cursor, kind),
    ),
    'ALTER METASTORE OWNER TO': (cursor) => ({
      kind: 'setOwner',
      target: { kind: 'METASTORE', name: [] },
      owner: principal(cursor),
    }),
    'SHOW USER FUNCTIONS': (cursor) => show(cursor, 'FUNCTION'),
    'SHOW CREATE TABLE': (cursor) => ({ kind: 'showCreateTable', table: tableName(cursor) }),
    'SHOW COLUMNS IN': showColumns,
    'SHOW COLUMNS FROM': showColumns,
    'COMMENT ON': comment,
    DESCRIBE: describe,
    DESC: describe,
    USE: use,
    'SET CATALOG': (cursor) => ({ kind: 'use', target: targetOf(cursor, 'CATALOG') }),
    SEARCH: (cursor) => ({ kind: 'search', query: storedString(cursor), ...clauses(cursor, LIMIT) }),
  },
};
