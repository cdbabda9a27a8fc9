import type { Cursor } from '../reading/cursor.js';
import type { Name } from '../statement.js';

export const wordSet = (words: string): ReadonlySet<string> => new Set(words.split(' '));

/** Never an alias unless AS comes first. */
const CLAUSE_WORDS = wordSet(
  'FROM WHERE GROUP HAVING QUALIFY WINDOW ORDER SORT CLUSTER DISTRIBUTE LIMIT OFFSET FETCH UNION INTERSECT EXCEPT ' +
    'MINUS JOIN INNER LEFT RIGHT FULL CROSS NATURAL SEMI ANTI LATERAL ON USING WHEN THEN ELSE END SET SELECT ' +
    'PIVOT UNPIVOT TABLESAMPLE AND OR WITH',
);

/** Spark reads "x" as a string, and other engines as a name. Where only a name can stand, it is one. */
export function seesName(cursor: Cursor, ahead = 0): boolean {
  const token = cursor.peek(ahead);
  return cursor.isName(ahead) || (token.kind === 'string' && cursor.textOf(token).startsWith('"'));
}

export function word(cursor: Cursor): string {
  return seesName(cursor) ? cursor.next().value : cursor.fail('a name');
}

/** Stops before `.*`. */
export function qualifiedName(cursor: Cursor): Name {
  const parts = [word(cursor)];
  while (!cursor.sees('. *') && cursor.skip('.')) parts.push(word(cursor));
  return parts;
}

export const wordList = (cursor: Cursor): string[] =>
  cursor.parenthesized(() => cursor.list(() => word(cursor)));

export function optionalAlias(cursor: Cursor): string | undefined {
  return cursor.skip('AS') || (seesName(cursor) && !CLAUSE_WORDS.has(cursor.peek().key))
    ? word(cursor)
    : undefined;
}

export const skipAny = (cursor: Cursor, ...phrases: string[]): boolean =>
  phrases.some((phrase) => cursor.skip(phrase));

/** Passes over tokens, and whole brackets, up to a closing bracket or whatever `stops` finds. */
export function skipUntil(cursor: Cursor, stops: () => boolean = () => false): void {
  for (let depth = 0; !cursor.atEnd; cursor.next()) {
    if (depth === 0 && (cursor.sees(')') || stops())) return;
    if (cursor.sees('(')) depth++;
    else if (cursor.sees(')')) depth--;
  }
}

export const skipBrackets = (cursor: Cursor): void => cursor.parenthesized(() => skipUntil(cursor));

export function seesQuery(cursor: Cursor, ahead = 0): boolean {
  return ['SELECT', 'WITH', 'VALUES'].includes(cursor.peek(ahead).key);
}

/** A query in brackets, as opposed to an expression or a join that merely begins with one. */
export function seesSubquery(cursor: Cursor): boolean {
  if (!cursor.sees('(')) return false;
  if (seesQuery(cursor, 1)) return true;
  const start = cursor.index;
  cursor.next();
  let found = false;
  if (cursor.nested(() => seesSubquery(cursor))) {
    skipBrackets(cursor);
    found = [')', 'UNION', 'INTERSECT', 'EXCEPT', 'MINUS', 'ORDER', 'LIMIT'].includes(cursor.peek().key);
  }
  cursor.index = start;
  return found;
}
