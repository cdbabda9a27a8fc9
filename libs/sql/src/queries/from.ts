import type { Aliased, FromSyntax, JoinSyntax, JoinType, QuerySyntax } from '#lib/expr';
import { callOf } from '../expressions/call-forms.js';
import type { Operands } from '../expressions/operands.js';
import type { Choices, Cursor } from '../reading/cursor.js';
import { dottedName, identifier } from '../reading/terms.js';
import { nameList, seesAlias, seesQuery, seesValues, tableAlias } from './lookahead.js';
import { queryOfBody, selectAll } from './select-all.js';
import { seesTableFunction, tableSource } from './table-source.js';
import { valuesBody } from './values.js';

const JOINS: Choices<JoinType> = {
  JOIN: 'inner',
  'INNER JOIN': 'inner',
  'CROSS JOIN': 'inner',
  'LEFT JOIN': 'left',
  'LEFT OUTER JOIN': 'left',
  'RIGHT JOIN': 'right',
  'RIGHT OUTER JOIN': 'right',
  'FULL JOIN': 'full',
  'FULL OUTER JOIN': 'full',
  'SEMI JOIN': 'semi',
  'LEFT SEMI JOIN': 'semi',
  'ANTI JOIN': 'anti',
  'LEFT ANTI JOIN': 'anti',
};
const FOREIGN_JOINS: Choices<JoinType> = {
  ...JOINS,
  'OUTER JOIN': 'inner',
  'RIGHT SEMI JOIN': 'semi',
  'RIGHT ANTI JOIN': 'anti',
};
const JOIN_WORDS = new Set(Object.keys(JOINS).map((phrase) => phrase.split(' ')[0]));

/** As in Spark, a comma binds as tightly as JOIN does. */
export function fromClause(cursor: Cursor, operands: Operands): FromSyntax {
  let left = fromItem(cursor, operands);
  for (;;) {
    const joined = join(cursor, operands, left);
    if (!joined) return left;
    cursor.countJoin();
    left = joined;
  }
}

function join(cursor: Cursor, operands: Operands, left: FromSyntax): JoinSyntax | undefined {
  const head = { kind: 'join', type: 'inner', left, position: cursor.position } as const;
  if (cursor.skip(',')) return { ...head, right: fromItem(cursor, operands) };
  if (cursor.skip('LATERAL VIEW')) return { ...head, right: lateralView(cursor, operands) };
  const natural = cursor.skip('NATURAL');
  if (!natural && !JOIN_WORDS.has(cursor.peek().key) && !cursor.sees('OUTER JOIN')) return undefined;
  const type = cursor.choose(cursor.foreign ? FOREIGN_JOINS : JOINS) ?? cursor.fail();
  const joined = { ...head, type, right: fromItem(cursor, operands, ['ON', 'USING']) };
  if (natural) return { ...joined, using: 'natural' };
  if (cursor.accept('ON')) return { ...joined, on: operands.expression() };
  return cursor.accept('USING') ? { ...joined, using: nameList(cursor) } : joined;
}

export function fromItem(cursor: Cursor, operands: Operands, alsoEnding: readonly string[] = []): FromSyntax {
  cursor.countRelation();
  const { position } = cursor;
  const aliased = (): Aliased => ({ position, ...tableAlias(cursor, alsoEnding) });
  const lateral =
    cursor.sees('LATERAL') && [1, 2].some((at) => cursor.peek(at).key === '(') && cursor.skip('LATERAL');
  const subquery = (query: QuerySyntax): FromSyntax => ({ kind: 'subquery', query, lateral, ...aliased() });
  const isValues = cursor.foreign ? cursor.sees('VALUES') && !cursor.sees('VALUES .') : seesValues(cursor);
  if (isValues && cursor.next()) return subquery(queryOfBody(valuesBody(cursor, operands)));
  if (cursor.sees('(')) {
    if (seesQuery(cursor, 1)) return subquery(cursor.parenthesized(() => operands.query()));
    const inside = cursor.nested(() => cursor.parenthesized(() => fromClause(cursor, operands)));
    const names = aliased();
    return names.alias === undefined ? inside : { kind: 'subquery', query: selectAll(inside), ...names };
  }
  if (cursor.isName() && cursor.peek(1).key === '(' && !seesTableFunction(cursor)) {
    const call = callOf(cursor, operands, identifier(cursor), position);
    cursor.skipForeign('WITH ORDINALITY');
    return { kind: 'function', call, ...aliased() };
  }
  return { ...tableSource(cursor, operands), ...aliased() };
}

function lateralView(cursor: Cursor, operands: Operands): FromSyntax {
  cursor.countRelation();
  const outer = cursor.skip('OUTER');
  const { position } = cursor;
  const call = callOf(cursor, operands, dottedName(cursor, 'a function').join('.'), position);
  const name = seesAlias(cursor) ? identifier(cursor) : undefined;
  const columns = cursor.skip('AS') || seesAlias(cursor) ? cursor.list(() => identifier(cursor)) : undefined;
  return { kind: 'function', call, outer, alias: name, columns, position };
}
