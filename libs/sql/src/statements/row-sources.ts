import type { QuerySyntax, Syntax } from '#lib/expr';
import { expression, query } from '../expressions/operators.js';
import { seesQuery } from '../queries/lookahead.js';
import type { Cursor } from '../reading/cursor.js';
import { dottedName, identifier } from '../reading/terms.js';
import type { Assignment, RowSource } from '../write-statement.js';

/** A bare VALUES is kept apart, because its values take their types from the columns that they fill. */
export function rowSource(cursor: Cursor): RowSource {
  return rowSourceOf(query(cursor));
}

function rowSourceOf(written: QuerySyntax): RowSource {
  const { body } = written;
  if (isBare(written) && body.kind === 'query') return rowSourceOf(body);
  return isBare(written) && body.kind === 'values' ? body : { kind: 'select', query: written };
}

const isBare = ({ with: common, orderBy, limit, offset }: QuerySyntax): boolean =>
  common.length + orderBy.length === 0 && (limit ?? offset) === undefined;

export function valueList(cursor: Cursor): Syntax[] {
  return cursor.parenthesized(() => cursor.list(() => expression(cursor)));
}

/** Parentheses around names, and not around a query. */
export function seesColumnList(cursor: Cursor): boolean {
  return cursor.sees('(') && !cursor.sees('( (') && !seesQuery(cursor, 1);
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
