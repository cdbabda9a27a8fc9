import { clauses } from '../reading/clauses.js';
import type { Cursor } from '../reading/cursor.js';
import { seesGivenParameter } from '../reading/parameters.js';
import { identifier } from '../reading/terms.js';
import { COMMENT, type Grammar } from './grammar.js';
import { nameOf } from './targets.js';

/** The query is kept as text, since it may be in an engine's dialect. */
export function viewText(cursor: Cursor): string {
  if (cursor.atEnd) cursor.fail('a query');
  const first = cursor.peek();
  let last = first;
  while (!cursor.atEnd) {
    if (seesGivenParameter(cursor)) cursor.parameterAt = cursor.position;
    last = cursor.next();
  }
  return cursor.textOf(first, last);
}

export const VIEWS: Grammar = {
  creates: {
    VIEW(cursor, onExisting) {
      const name = nameOf(cursor, 'VIEW');
      const columns = cursor.sees('(')
        ? cursor.parenthesized(() => cursor.list(() => identifier(cursor)))
        : undefined;
      const rest = clauses(cursor, COMMENT);
      cursor.expect('AS');
      return {
        kind: 'createView',
        name,
        onExisting,
        sql: viewText(cursor),
        ...(columns && { columns }),
        ...rest,
      };
    },
  },
  statements: {},
};
