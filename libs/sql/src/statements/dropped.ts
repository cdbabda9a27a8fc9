import type { Cursor } from '../reading/cursor.js';
import { dottedName, storedString } from '../reading/terms.js';
import type { Grammar, Parsed } from './grammar.js';
import { nameOf } from './targets.js';

function showDropped(cursor: Cursor): Parsed {
  if (!cursor.accept('IN') && !cursor.accept('FROM')) return { kind: 'showDroppedTables' };
  cursor.acceptBeforeName('SCHEMA');
  return { kind: 'showDroppedTables', schema: dottedName(cursor, 'the name of a schema') };
}

export const DROPPED: Grammar = {
  statements: {
    'SHOW TABLES DROPPED': showDropped,
    'UNDROP TABLE': (cursor) => ({
      kind: 'undropTable',
      table: cursor.accept('WITH ID')
        ? { id: storedString(cursor, "the table's id") }
        : { name: nameOf(cursor, 'TABLE') },
    }),
  },
};
