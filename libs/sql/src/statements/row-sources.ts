import type { Syntax } from '#lib/expr';
import { expression } from '../expressions/operators.js';
import type { Cursor } from '../reading/cursor.js';
import { dottedName, identifier } from '../reading/terms.js';
import type { Assignment, RowSource } from '../write-statement.js';
import { select } from './queries.js';
import { refuse } from './unbuilt.js';

export function rowSource(cursor: Cursor): RowSource {
  if (cursor.sees('(')) return cursor.nested(() => cursor.parenthesized(() => rowSource(cursor)));
  refuse(cursor, ['WITH']);
  if (!cursor.accept('VALUES')) return { kind: 'select', select: select(cursor) };
  let width: number | undefined;
  const rows = cursor.list(() => {
    const { position } = cursor;
    const row = valueList(cursor);
    if (row.length === (width ??= row.length)) return row;
    const problem = `This row has ${row.length} values, and the first has ${width}`;
    throw cursor.error('INVALID_ARGUMENT', problem, undefined, position);
  });
  return { kind: 'values', rows };
}

export function valueList(cursor: Cursor): Syntax[] {
  return cursor.parenthesized(() => cursor.list(() => expression(cursor)));
}

/** Parentheses around names, and not around a query. */
export function seesColumnList(cursor: Cursor): boolean {
  return cursor.sees('(') && !['( SELECT', '( VALUES (', '( ('].some((phrase) => cursor.sees(phrase));
}

/** A name may carry the table's alias, as in `INSERT (t.id)`. */
export function columnList(cursor: Cursor, alias?: string): string[] {
  return cursor.parenthesized(() =>
    cursor.list(() => {
      const first = identifier(cursor, 'the name of a column');
      return first.toLowerCase() === alias?.toLowerCase() && cursor.skip('.') ? identifier(cursor) : first;
    }),
  );
}

export function assignments(cursor: Cursor): Assignment[] {
  return cursor.list(() => {
    const column = dottedName(cursor, 'the name of a column');
    cursor.expect('=');
    return { column, value: expression(cursor) };
  });
}

/** Without AS, the words that go on with a write are not an alias. */
export function writeAlias(cursor: Cursor): string | undefined {
  const goesOn = ['SET', 'WHERE', 'USING', 'ON', 'WHEN', 'JOIN'].includes(cursor.peek().key);
  return cursor.skip('AS') || (cursor.isName() && !goesOn) ? identifier(cursor, 'an alias') : undefined;
}
