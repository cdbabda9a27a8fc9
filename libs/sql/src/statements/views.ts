import { clauses } from '../reading/clauses.js';
import { identifier } from '../reading/terms.js';
import { COMMENT, type Grammar } from './grammar.js';
import { nameOf } from './targets.js';

export const VIEWS: Grammar = {
  creates: {
    /** The query is kept as text, since it may be in an engine's dialect. */
    VIEW(cursor, onExisting) {
      const name = nameOf(cursor, 'VIEW');
      const columns = cursor.sees('(')
        ? cursor.parenthesized(() => cursor.list(() => identifier(cursor)))
        : undefined;
      const rest = clauses(cursor, COMMENT);
      cursor.expect('AS');
      if (cursor.atEnd) cursor.fail('a query');
      const first = cursor.peek();
      let last = first;
      while (!cursor.atEnd) last = cursor.next();
      return {
        kind: 'createView',
        name,
        onExisting,
        sql: cursor.textOf(first, last),
        ...(columns && { columns }),
        ...rest,
      };
    },
  },
  statements: {},
};
