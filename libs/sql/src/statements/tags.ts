import { clauses } from '../reading/clauses.js';
import type { Choices, Cursor } from '../reading/cursor.js';
import { identifier, key, keys, tagPairs, value, values } from '../reading/terms.js';
import type { Name, Target } from '../statement.js';
import { COMMENT, type Grammar, type Rule } from './grammar.js';
import { nameOf, tableAndColumn, target } from './targets.js';

/** What may follow ALTER and an object or a column. */
export function tagChanges(tagged: Target, column?: Name): Choices<Rule> {
  const change = { kind: 'changeTags', target: tagged, ...(column && { column }) } as const;
  return {
    'SET TAGS': (cursor) => ({ ...change, set: tagPairs(cursor), unset: [] }),
    'UNSET TAGS': (cursor) => ({ ...change, set: [], unset: keys(cursor) }),
  };
}

export function tagValueChanges(name: Name): Choices<Rule> {
  return {
    'SET VALUES': (cursor) => ({ kind: 'setTagValues', name, allowedValues: values(cursor) }),
    'UNSET VALUES': () => ({ kind: 'setTagValues', name, allowedValues: null }),
    'SET PROPAGATE': () => ({ kind: 'setTagPropagation', name, propagates: true }),
    'SET NO PROPAGATE': () => ({ kind: 'setTagPropagation', name, propagates: false }),
    'UNSET PROPAGATE': () => ({ kind: 'setTagPropagation', name, propagates: null }),
  };
}

function taggedObject(cursor: Cursor): { target: Target; column?: Name } {
  if (!cursor.acceptBeforeName('COLUMN')) return { target: target(cursor) };
  const { table, column } = tableAndColumn(cursor);
  return { target: { kind: 'TABLE', name: table }, column };
}

/** Databricks writes the value as a name. */
const tagValue = (cursor: Cursor): string =>
  cursor.isName() ? identifier(cursor, 'a value') : value(cursor);

export const TAGS: Grammar = {
  creates: {
    TAG(cursor, onExisting) {
      const name = nameOf(cursor, 'TAG');
      const { type: _, ...rest } = clauses(cursor, {
        type: { 'TYPE STRING': () => true },
        allowedValues: { VALUES: values },
        propagates: { PROPAGATE: () => true, 'NO PROPAGATE': () => false },
        ...COMMENT,
      });
      return { kind: 'createTag', name, onExisting, ...rest };
    },
  },
  statements: {
    'SHOW TAGS ON': (cursor) => ({ kind: 'showTags', on: target(cursor) }),
    'SET TAG ON': (cursor) => ({
      kind: 'changeTags',
      ...taggedObject(cursor),
      set: [{ key: key(cursor), value: cursor.accept('=') ? tagValue(cursor) : null }],
      unset: [],
      keepValues: true,
    }),
    'UNSET TAG ON': (cursor) => ({
      kind: 'changeTags',
      ...taggedObject(cursor),
      set: [],
      unset: [key(cursor)],
    }),
  },
};
