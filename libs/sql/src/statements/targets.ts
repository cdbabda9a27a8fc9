import type { Choices, Cursor } from '../reading/cursor.js';
import { dottedName, key } from '../reading/terms.js';
import type { Name, SecurableKind, Target } from '../statement.js';

export type NamedKind = Exclude<SecurableKind, 'METASTORE'>;

export const KINDS: Choices<NamedKind> = {
  CATALOG: 'CATALOG',
  SCHEMA: 'SCHEMA',
  DATABASE: 'SCHEMA',
  TABLE: 'TABLE',
  VIEW: 'VIEW',
  VOLUME: 'VOLUME',
  FUNCTION: 'FUNCTION',
  'STORAGE CREDENTIAL': 'STORAGE CREDENTIAL',
  'EXTERNAL LOCATION': 'EXTERNAL LOCATION',
  TAG: 'TAG',
  SHARE: 'SHARE',
};

export function nameOf(cursor: Cursor, kind: NamedKind): Name {
  return kind === 'TAG' ? [key(cursor)] : dottedName(cursor, `the name of the ${kind.toLowerCase()}`);
}

export const targetOf = (cursor: Cursor, kind: NamedKind): Target => ({ kind, name: nameOf(cursor, kind) });

/** A kind and a name. Without a kind it is a table. */
export function target(cursor: Cursor): Target {
  if (cursor.peek(1).key !== '.' && cursor.accept('METASTORE')) return { kind: 'METASTORE', name: [] };
  const phrase = Object.keys(KINDS).find((candidate) => cursor.acceptBeforeName(candidate));
  return targetOf(cursor, phrase ? KINDS[phrase]! : 'TABLE');
}

export function onTarget(cursor: Cursor): Target {
  cursor.expect('ON');
  return target(cursor);
}

export function tableName(cursor: Cursor): Name {
  cursor.acceptBeforeName('TABLE');
  return nameOf(cursor, 'TABLE');
}

/** In `t.column` and `s.t.column` the last part is the column. In a longer name the first three are the table. */
export function tableAndColumn(cursor: Cursor): { table: Name; column: Name } {
  const { position } = cursor;
  const parts = dottedName(cursor, 'the name of a column');
  if (parts.length < 2)
    throw cursor.error(
      'SYNTAX_ERROR',
      'A column needs the name of its table here',
      'Write table.column.',
      position,
    );
  const byPath = parts.length > 2 && parts[0]!.toLowerCase() === 'delta' && parts[1]!.includes('/');
  const split = byPath ? 2 : Math.min(parts.length - 1, 3);
  return { table: parts.slice(0, split), column: parts.slice(split) };
}
