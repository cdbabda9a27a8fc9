import { clauses } from '../reading/clauses.js';
import type { Cursor } from '../reading/cursor.js';
import { storedString, tagPair, value } from '../reading/terms.js';
import { LIMIT, type Grammar, type Parsed } from './grammar.js';
import { target } from './targets.js';

/** Neither the statement's recorded text nor an error ever quotes it. */
function subjectValue(cursor: Cursor): string {
  cursor.holdsSecrets = true;
  const start = cursor.index;
  const text = value(cursor);
  for (const token of cursor.tokensSince(start)) cursor.blanked.add(token);
  return text;
}

const MATCHING = {
  matching: { EXACTLY: () => 'EXACTLY' as const, 'IGNORING CASE': () => 'IGNORING_CASE' as const },
};

function erase(cursor: Cursor): Parsed {
  cursor.holdsSecrets = true;
  const list = (): string[] => cursor.list(() => subjectValue(cursor));
  const values = cursor.sees('(') ? cursor.parenthesized(list) : list();
  cursor.expect('BY TAG');
  const tag = tagPair(cursor);
  cursor.expect('IN');
  return {
    kind: 'erase',
    values,
    tag,
    in: target(cursor),
    ...clauses(cursor, {
      ...MATCHING,
      follow: { 'FOLLOW TAG': tagPair },
      dryRun: { 'DRY RUN': () => true },
      async: { ASYNC: () => true },
    }),
  };
}

/** Someone may give the erased value in its place. */
function erasureId(cursor: Cursor): string {
  cursor.holdsSecrets = true;
  const token = cursor.peek();
  const id = storedString(cursor, "the erasure's id");
  cursor.blanked.add(token);
  return id;
}

export const ERASURE: Grammar = {
  statements: {
    ERASE: erase,
    'SHOW ERASURES': (cursor) => ({
      kind: 'showErasures',
      ...clauses(cursor, { value: { OF: subjectValue }, ...LIMIT }),
    }),
    'SHOW ERASURE': (cursor) => ({ kind: 'showErasure', id: erasureId(cursor) }),
    'RESUME ERASURE': (cursor) => ({
      kind: 'resumeErasure',
      id: erasureId(cursor),
      ...clauses(cursor, MATCHING),
    }),
    'CANCEL ERASURE': (cursor) => ({ kind: 'cancelErasure', id: erasureId(cursor) }),
  },
};
