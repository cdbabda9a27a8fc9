import { SQL_LIMITS } from '../limits.js';
import type { Cursor } from '../reading/cursor.js';
import { dottedName, identifier } from '../reading/terms.js';

// Few words are reserved, so what follows a word decides whether it is a keyword or a name.

const SET_WORDS = ['UNION', 'INTERSECT', 'EXCEPT', 'MINUS'];

/** Stored policies and views may use any other word as an alias, so this list must not grow. */
const CLAUSE_WORDS: ReadonlySet<string> = new Set([
  ...'FROM WHERE GROUP ORDER LIMIT OFFSET SELECT AS HAVING QUALIFY WINDOW TABLESAMPLE'.split(' '),
  ...'JOIN INNER LEFT RIGHT FULL CROSS NATURAL LATERAL SEMI ANTI'.split(' '),
  ...SET_WORDS,
]);

export const UNBUILT_CLAUSES = [
  'SORT BY',
  'CLUSTER BY',
  'DISTRIBUTE BY',
  'PIVOT (',
  'UNPIVOT (',
  'TABLESAMPLE',
];

export function seesAlias(cursor: Cursor, ahead = 0): boolean {
  const { key } = cursor.peek(ahead);
  const phrase = `${key} ${cursor.peek(ahead + 1).key}`;
  if (cursor.foreign && /^(FETCH (FIRST|NEXT)|OUTER JOIN)$/.test(phrase)) return false;
  return cursor.isName(ahead) && !CLAUSE_WORDS.has(key) && !UNBUILT_CLAUSES.includes(phrase);
}

/** Without AS, a word that could begin a clause is not an alias. */
export function alias(cursor: Cursor, alsoEnding: readonly string[] = []): { alias?: string } {
  const named = cursor.skip('AS') || (seesAlias(cursor) && !alsoEnding.includes(cursor.peek().key));
  return named ? { alias: identifier(cursor, 'an alias') } : {};
}

export const nameList = (cursor: Cursor): string[] =>
  cursor.parenthesized(() => cursor.list(() => identifier(cursor, 'the name of a column')));

/** `AS t(a, b)`, or any less of it. */
export function tableAlias(
  cursor: Cursor,
  alsoEnding?: readonly string[],
): { alias?: string; columns?: string[] } {
  const named = alias(cursor, alsoEnding);
  return named.alias !== undefined && cursor.sees('(') ? { ...named, columns: nameList(cursor) } : named;
}

const seesConstant = (cursor: Cursor, ahead: number): boolean =>
  ['number', 'string'].includes(cursor.peek(ahead).kind);

/** Tells the opposite of DISTINCT from a column named `all`. */
export function seesAll(cursor: Cursor): boolean {
  if (!cursor.sees('ALL')) return false;
  const goesOn = [',', ')', '.', 'FROM'].includes(cursor.peek(2).key);
  if (cursor.sees('ALL *')) return goesOn;
  const isOperator = /^(AND|OR|NOT|IS|IN|BETWEEN|I?LIKE|RLIKE|REGEXP|DIV)$/.test(cursor.peek(1).key);
  return cursor.sees('ALL (') || seesConstant(cursor, 1) || (seesAlias(cursor, 1) && !isOperator);
}

export function seesValues(cursor: Cursor, ahead = 0): boolean {
  if (cursor.peek(ahead).key !== 'VALUES') return false;
  return (
    seesConstant(cursor, ahead + 1) || ['(', 'NULL', 'TRUE', 'FALSE'].includes(cursor.peek(ahead + 1).key)
  );
}

/** Whether a query begins here, and not an expression or a join that merely begins with one in brackets. */
export function seesQuery(cursor: Cursor, ahead = 0): boolean {
  let at = ahead;
  for (; cursor.peek(at).key === '(' && at - ahead <= SQL_LIMITS.depth; at++) {
    if (![')', 'ORDER', 'LIMIT', 'OFFSET', ...SET_WORDS].includes(cursor.peek(cursor.pastBracket(at)).key))
      return false;
  }
  if (cursor.peek(at).key !== 'WITH') return cursor.peek(at).key === 'SELECT' || seesValues(cursor, at);
  if (cursor.peek(at + 1).key === 'RECURSIVE') return true;
  const afterColumns = cursor.peek(at + 2).key === '(' ? cursor.pastBracket(at + 2) : at + 2;
  return cursor.isName(at + 1) && cursor.peek(afterColumns).key === 'AS';
}

/** Reads `*` or `t.*`, if that stands here. */
export function starQualifier(cursor: Cursor): { qualifier?: readonly string[] } | undefined {
  let ahead = 0;
  while (cursor.isName(ahead) && cursor.peek(ahead + 1).key === '.') ahead += 2;
  if (cursor.peek(ahead).key !== '*') return undefined;
  const found = ahead > 0 ? { qualifier: dottedName(cursor) } : {};
  cursor.expect(ahead > 0 ? '. *' : '*');
  return found;
}
