import { overLimit, SQL_LIMITS } from '../limits.js';
import type { Name, Pairs, TagPair } from '../statement.js';
import type { Cursor } from './cursor.js';
import { parameter } from './parameters.js';

export function identifier(cursor: Cursor, what = 'a name'): string {
  const { kind, value } = cursor.peek();
  if (!cursor.isName()) cursor.fail(what, kind === 'string' ? 'Quote a name with backticks.' : undefined);
  // Another engine's names are only recorded, so they need not be possible here.
  if (cursor.foreign && !value.includes('\0')) return cursor.next().value;
  if (value === '' || value.includes('\0'))
    throw cursor.error('SYNTAX_ERROR', 'A name cannot be empty or hold a NUL character');
  if (value.length > SQL_LIMITS.nameLength)
    throw overLimit('A name', SQL_LIMITS.nameLength, 'characters', cursor.position);
  return cursor.next().value;
}

/** Stops before `.*`. */
export function dottedName(cursor: Cursor, what?: string): Name {
  const parts = [identifier(cursor, what)];
  while (!cursor.sees('. *') && cursor.skip('.')) {
    if (parts.length === SQL_LIMITS.nameParts)
      throw overLimit('A name', SQL_LIMITS.nameParts, 'parts', cursor.position);
    parts.push(identifier(cursor));
  }
  return parts;
}

export function string(cursor: Cursor, what = 'a string'): string {
  if (cursor.peek().kind !== 'string')
    cursor.fail(what, cursor.atEnd ? undefined : 'Put it in single quotes.');
  return cursor.next().value;
}

/** A string that the store will keep. PostgreSQL has no place for NUL or half a surrogate pair. */
export function storedString(cursor: Cursor, what?: string): string {
  const { position } = cursor;
  const value = string(cursor, what);
  if (value.includes('\0') || /\p{Surrogate}/u.test(value)) {
    throw cursor.error(
      'INVALID_ARGUMENT',
      'This string cannot hold a NUL character or an unpaired surrogate',
      undefined,
      position,
    );
  }
  return value;
}

export function wholeNumber(cursor: Cursor, what = 'a whole number'): number {
  const given = parameter(cursor);
  if (given) {
    const isInteger =
      given.kind === 'literal' && ['byte', 'short', 'integer', 'long'].includes(given.type.kind);
    const number = isInteger && typeof given.value === 'bigint' ? Number(given.value) : -1;
    if (number >= 0 && Number.isSafeInteger(number)) return number;
    throw cursor.error('INVALID_ARGUMENT', `This parameter must be ${what}`, undefined, given.position);
  }
  const { kind, value } = cursor.peek();
  if (kind !== 'number' || !/^\d+$/.test(value)) cursor.fail(what);
  if (!Number.isSafeInteger(Number(value)))
    throw cursor.error('INVALID_ARGUMENT', 'This number is too large');
  return Number(cursor.next().value);
}

export function principal(cursor: Cursor): string {
  return cursor.peek().kind === 'string'
    ? storedString(cursor)
    : identifier(cursor, 'the name of a principal');
}

export const principals = (cursor: Cursor): string[] => cursor.list(() => principal(cursor));

/** The key of a tag, an attribute or a property: quoted, or bare with dots. */
export function key(cursor: Cursor): string {
  return cursor.peek().kind === 'string' ? storedString(cursor) : dottedName(cursor, 'a key').join('.');
}

export const keys = (cursor: Cursor): string[] => cursor.parenthesized(() => cursor.list(() => key(cursor)));

/** A string, or a number or a Boolean as its text. */
export function value(cursor: Cursor): string {
  if (cursor.sees('TRUE') || cursor.sees('FALSE')) return cursor.next().value.toLowerCase();
  const sign = cursor.peek(1).kind === 'number' && cursor.skip('-') ? '-' : '';
  return cursor.peek().kind === 'number' ? sign + cursor.next().value : storedString(cursor, 'a value');
}

export const values = (cursor: Cursor): string[] =>
  cursor.parenthesized(() => cursor.list(() => value(cursor)));

export function pairs(cursor: Cursor, read: (key: string) => string = () => value(cursor)): Pairs {
  const seen = new Set<string>();
  const pair = (): [string, string] => {
    const { position } = cursor;
    const name = key(cursor);
    if (seen.has(name.toLowerCase()))
      throw cursor.error('SYNTAX_ERROR', 'This key is given twice', undefined, position);
    seen.add(name.toLowerCase());
    cursor.expect('=');
    return [name, read(name)];
  };
  return new Map(cursor.parenthesized(() => (cursor.sees(')') ? [] : cursor.list(pair))));
}

export function tagPair(cursor: Cursor): TagPair {
  return { key: key(cursor), value: cursor.accept('=') ? value(cursor) : null };
}

export const tagPairs = (cursor: Cursor): TagPair[] =>
  cursor.parenthesized(() => cursor.list(() => tagPair(cursor)));
