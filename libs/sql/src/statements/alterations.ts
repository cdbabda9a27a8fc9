import { dataType, fieldNamed } from '../expressions/data-types.js';
import { writtenExpression } from '../expressions/operators.js';
import type { PolicyCall } from '../function-policy-statement.js';
import type { Choices, Cursor } from '../reading/cursor.js';
import { dottedName, identifier, keys, pairs } from '../reading/terms.js';
import type { Name } from '../statement.js';
import type { Alteration, ColumnPosition } from '../write-statement.js';
import type { Parsed, Rule } from './grammar.js';
import { addKey, keyChanges } from './table-keys.js';
import { maskCall } from './policy-calls.js';

type Changes = (cursor: Cursor) => Alteration | Alteration[];

const columnName = (cursor: Cursor): Name => dottedName(cursor, 'the name of a column');

function oneOrMore<T>(cursor: Cursor, item: () => T): T[] {
  return cursor.sees('(') ? cursor.parenthesized(() => cursor.list(item)) : cursor.list(item);
}

function positionOf(cursor: Cursor): ColumnPosition | undefined {
  if (cursor.accept('FIRST')) return 'first';
  return cursor.accept('AFTER') ? { after: identifier(cursor) } : undefined;
}

const addColumns: Changes = (cursor) =>
  oneOrMore(cursor, () => {
    const path = columnName(cursor);
    const found: { mask?: PolicyCall } = {};
    const masked = { MASK: () => (found.mask = maskCall(cursor)) };
    const field = fieldNamed(cursor, path.at(-1)!, () => ({ masked }));
    const position = positionOf(cursor);
    if (!found.mask) cursor.choose(masked)?.();
    return { kind: 'addColumn', parent: path.slice(0, -1), field, position, ...found };
  });

const dropColumns: Changes = (cursor) => {
  const ifExists = cursor.accept('IF EXISTS');
  return oneOrMore(cursor, () => ({ kind: 'dropColumn', column: columnName(cursor), ifExists }));
};

const OF_THE_TABLE: Choices<Changes> = {
  'ADD COLUMN': addColumns,
  'ADD COLUMNS': addColumns,
  'DROP COLUMN': dropColumns,
  'DROP COLUMNS': dropColumns,
  'RENAME COLUMN'(cursor) {
    const column = columnName(cursor);
    cursor.expect('TO');
    return { kind: 'renameColumn', column, to: identifier(cursor) };
  },
  'SET TBLPROPERTIES': (cursor) => ({ kind: 'setProperties', properties: pairs(cursor) }),
  'UNSET TBLPROPERTIES': (cursor) => ({
    kind: 'unsetProperties',
    ifExists: cursor.accept('IF EXISTS'),
    names: keys(cursor),
  }),
};

function rulesFor(table: Name, choices: Choices<Changes>): Choices<Rule> {
  return Object.fromEntries(
    Object.entries(choices).map(([phrase, read]): [string, Rule] => [
      phrase,
      (cursor) => ({ kind: 'alterTable', table, changes: [read(cursor)].flat() }),
    ]),
  );
}

function addConstraint(cursor: Cursor, table: Name): Parsed {
  const name = identifier(cursor);
  if (!cursor.accept('CHECK')) return addKey(cursor, table, 2);
  const check = cursor.parenthesized(() => writtenExpression(cursor)).text;
  cursor.skip('ENFORCED');
  return { kind: 'alterTable', table, changes: [{ kind: 'addConstraint', name, check }] };
}

/** What may follow ALTER TABLE and its name, about its columns, constraints and properties. */
export const tableAlterations = (table: Name): Choices<Rule> => ({
  ...rulesFor(table, OF_THE_TABLE),
  ...keyChanges(table),
  'ADD CONSTRAINT': (cursor) => addConstraint(cursor, table),
});

export function columnAlterations(table: Name, column: Name): Choices<Rule> {
  return rulesFor(table, {
    TYPE: (cursor) => ({ kind: 'setColumnType', column, type: dataType(cursor) }),
    'SET NOT NULL': () => ({ kind: 'setNullable', column, nullable: false }),
    'DROP NOT NULL': () => ({ kind: 'setNullable', column, nullable: true }),
    FIRST: () => ({ kind: 'moveColumn', column, position: 'first' }),
    AFTER: (cursor) => ({ kind: 'moveColumn', column, position: { after: identifier(cursor) } }),
  });
}
