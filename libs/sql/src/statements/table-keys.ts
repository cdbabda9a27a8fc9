import type { Field } from '#lib/expr';
import type { KeyChoice, KeyDefinition } from '../key-statement.js';
import { clauses } from '../reading/clauses.js';
import type { Choices, Cursor } from '../reading/cursor.js';
import { identifier } from '../reading/terms.js';
import type { Name } from '../statement.js';
import type { Parsed, Rule } from './grammar.js';
import { nameOf } from './targets.js';

const column = (cursor: Cursor): string => identifier(cursor, 'the name of a column');
const columnList = (cursor: Cursor): string[] =>
  cursor.parenthesized(() => cursor.list(() => column(cursor)));
const noted = (...phrases: string[]): Choices<() => true> =>
  Object.fromEntries(phrases.map((phrase) => [phrase, () => true]));

/** All but RELY only say that nothing is enforced. */
function options(cursor: Cursor, isForeign: boolean): Pick<KeyDefinition, 'rely'> {
  const { rely } = clauses(cursor, {
    rely: { RELY: () => true, NORELY: () => false },
    enforced: noted('NOT ENFORCED', 'ENABLE NOVALIDATE'),
    deferrable: noted('DEFERRABLE'),
    deferred: noted('INITIALLY DEFERRED'),
    match: isForeign ? noted('MATCH FULL') : {},
    update: isForeign ? noted('ON UPDATE NO ACTION') : {},
    delete: isForeign ? noted('ON DELETE NO ACTION') : {},
  });
  if (['ENFORCED', 'ON UPDATE', 'ON DELETE'].some((phrase) => cursor.sees(phrase)))
    throw cursor.error(
      'NOT_SUPPORTED',
      'Keys are informational, and no write enforces them',
      'Leave this out. NOT NULL and CHECK constraints are enforced.',
    );
  return { rely };
}

/** What follows REFERENCES. */
function foreignKey(cursor: Cursor, columns: readonly string[]): KeyDefinition {
  const table = nameOf(cursor, 'TABLE');
  return {
    columns,
    references: { table, columns: cursor.sees('(') ? columnList(cursor) : undefined },
    ...options(cursor, true),
  };
}

/** A key that lists its columns, from its first word on. */
function tableKey(cursor: Cursor): KeyDefinition {
  const name = cursor.skip('CONSTRAINT') ? identifier(cursor) : undefined;
  if (cursor.accept('FOREIGN KEY')) {
    const columns = columnList(cursor);
    cursor.expect('REFERENCES');
    return { name, ...foreignKey(cursor, columns) };
  }
  cursor.expect('PRIMARY KEY');
  const parts = cursor.parenthesized(() =>
    cursor.list(() => ({ name: column(cursor), isTimeseries: cursor.skip('TIMESERIES') })),
  );
  const timeseries = parts.filter((part) => part.isTimeseries).map((part) => part.name);
  return { name, columns: parts.map((part) => part.name), timeseries, ...options(cursor, false) };
}

/** Collects the keys in the column list of CREATE TABLE. */
export class KeyCollector {
  readonly keys: KeyDefinition[] = [];

  constructor(private readonly cursor: Cursor) {}

  /** Reads an entry of the list if it is a constraint, and not a column. */
  entry(): boolean {
    const { cursor } = this;
    const isNamed =
      cursor.sees('CONSTRAINT') && ['PRIMARY', 'FOREIGN', 'CHECK', 'UNIQUE'].includes(cursor.peek(2).key);
    const isKey = isNamed || cursor.sees('PRIMARY KEY') || cursor.sees('FOREIGN KEY');
    if (isKey) this.keys.push(tableKey(cursor));
    return isKey;
  }

  /** The columns of a primary key are NOT NULL. */
  applyTo(fields: readonly Field[]): Field[] {
    const required = new Set(
      this.keys.flatMap(({ columns, references }) =>
        references ? [] : columns.map((name) => name.toLowerCase()),
      ),
    );
    return fields.map((field) =>
      required.has(field.name.toLowerCase()) ? { ...field, nullable: false } : field,
    );
  }

  /** What may follow a column's type. */
  clausesOf(name: string): Record<string, Choices<() => unknown>> {
    const { cursor, keys } = this;
    const primary = (key?: string): number =>
      keys.push({ name: key, columns: [name], ...options(cursor, false) });
    const foreign = (key?: string): number => keys.push({ name: key, ...foreignKey(cursor, [name]) });
    const kinds = { 'PRIMARY KEY': primary, REFERENCES: foreign, 'FOREIGN KEY REFERENCES': foreign };
    const named = (): void => {
      do {
        const key = identifier(cursor);
        (cursor.choose(kinds) ?? cursor.fail())(key);
      } while (cursor.skip('CONSTRAINT'));
    };
    return {
      primaryKey: { 'PRIMARY KEY': () => primary() },
      foreignKey: { REFERENCES: () => foreign(), 'FOREIGN KEY REFERENCES': () => foreign() },
      namedKeys: { CONSTRAINT: named },
    };
  }
}

/** The key whose first words, `back` of them, have been read. */
export function addKey(cursor: Cursor, table: Name, back: number): Parsed {
  cursor.index -= back;
  return { kind: 'addKey', table, key: tableKey(cursor) };
}

/** What may follow ALTER TABLE and its name, apart from ADD CONSTRAINT. */
export function keyChanges(table: Name): Choices<Rule> {
  const drop =
    (choice: (cursor: Cursor) => KeyChoice): Rule =>
    (cursor) => ({
      kind: 'dropConstraint',
      table,
      ifExists: cursor.accept('IF EXISTS'),
      constraint: choice(cursor),
      cascade: cursor.choose({ CASCADE: true, RESTRICT: false }) ?? false,
    });
  return {
    'ADD PRIMARY KEY': (cursor) => addKey(cursor, table, 2),
    'ADD FOREIGN KEY': (cursor) => addKey(cursor, table, 2),
    'DROP PRIMARY KEY': drop(() => 'PRIMARY KEY'),
    'DROP FOREIGN KEY': drop((cursor) => ({ columns: columnList(cursor) })),
    'DROP CONSTRAINT': drop((cursor) => ({ name: identifier(cursor) })),
  };
}
