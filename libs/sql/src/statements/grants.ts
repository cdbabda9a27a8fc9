import { expression } from '../expressions/operators.js';
import { clauses } from '../reading/clauses.js';
import type { Cursor } from '../reading/cursor.js';
import { dottedName, principal } from '../reading/terms.js';
import type { Name } from '../statement.js';
import { showTagAccess } from './audit.js';
import type { Grammar, Parsed } from './grammar.js';
import { onTarget, tableAndColumn, tableName } from './targets.js';

function privilege(cursor: Cursor): string {
  const words: string[] = [];
  while (
    words.length < 4 &&
    cursor.peek().kind === 'word' &&
    !['ON', 'TO', 'FROM', ''].includes(cursor.peek().key)
  ) {
    words.push(cursor.next().key.replaceAll('_', ' '));
  }
  if (words.length === 0) cursor.fail('a privilege');
  if (cursor.sees('('))
    throw cursor.error(
      'NOT_SUPPORTED',
      'Privileges are not granted on columns',
      'Hide a column with CREATE COLUMN MASK.',
    );
  const name = words.join(' ');
  return name === 'ALL' ? 'ALL PRIVILEGES' : name;
}

function changeGrants(
  cursor: Cursor,
  change: 'GRANT' | 'DENY' | 'REVOKE',
): Extract<Parsed, { kind: 'changeGrants' }> {
  const privileges = cursor.list(() => privilege(cursor));
  const on = onTarget(cursor);
  cursor.expect(change === 'REVOKE' ? 'FROM' : 'TO');
  const grantees = cursor.list(() => {
    cursor.acceptBeforeName('RECIPIENT');
    return principal(cursor);
  });
  if (cursor.sees('WITH GRANT OPTION'))
    throw cursor.error('NOT_SUPPORTED', 'WITH GRANT OPTION is not supported', 'Grant MANAGE instead.');
  return { kind: 'changeGrants', change, privileges, on, principals: grantees };
}

function showGrantsTo(cursor: Cursor): Parsed {
  const isRecipient = cursor.acceptBeforeName('RECIPIENT');
  const name = principal(cursor);
  if (cursor.sees('ON')) return { kind: 'showGrants', principal: name, on: onTarget(cursor) };
  return { kind: 'showGrantsTo', principal: name, ...(isRecipient && { of: 'RECIPIENT' }) };
}

function showGrants(cursor: Cursor): Parsed {
  if (!cursor.sees('TO ON') && cursor.accept('TO')) return showGrantsTo(cursor);
  if (!cursor.sees('ON') && !cursor.atEnd)
    return { kind: 'showGrants', principal: principal(cursor), on: onTarget(cursor) };
  return {
    kind: 'showGrants',
    on: onTarget(cursor),
    ...clauses(cursor, { principal: { TO: principal, FOR: principal } }),
  };
}

function tableOrView(cursor: Cursor): Name {
  cursor.acceptBeforeName('VIEW');
  return tableName(cursor);
}

function showAccess(cursor: Cursor): Parsed {
  if (cursor.acceptBeforeName('TAG')) return showTagAccess(cursor);
  const asOf = { asOf: { 'AS OF': expression } };
  if (cursor.acceptBeforeName('COLUMN'))
    return { kind: 'showAccess', ...tableAndColumn(cursor), ...clauses(cursor, asOf) };
  return {
    kind: 'showAccess',
    table: tableOrView(cursor),
    ...clauses(cursor, { column: { COLUMN: dottedName }, ...asOf }),
  };
}

export const GRANTS: Grammar = {
  statements: {
    GRANT: (cursor) => changeGrants(cursor, 'GRANT'),
    DENY: (cursor) => changeGrants(cursor, 'DENY'),
    REVOKE: (cursor) => changeGrants(cursor, 'REVOKE'),
    'REVOKE DENY': (cursor) => ({ ...changeGrants(cursor, 'REVOKE'), effect: 'DENY' }),
    'SHOW GRANTS': showGrants,
    'SHOW GRANT': showGrants,
    'SHOW ACCESS TO': showAccess,
    'EXPLAIN ACCESS TO': (cursor) => ({
      kind: 'explainAccess',
      table: tableOrView(cursor),
      ...clauses(cursor, { principal: { FOR: principal } }),
    }),
  },
};
