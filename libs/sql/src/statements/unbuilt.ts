import type { WeirError } from '#lib/errors';
import type { Cursor } from '../reading/cursor.js';

const KINDS = ['ACCESS KEY'];

/** Statements that a user may expect, and that Weir does not run. */
const STATEMENTS = [
  ...'ERASE WITH'.split(' '),
  'SHOW CREATE TABLE',
  ...KINDS.flatMap((kind) => [
    `CREATE ${kind}`,
    `CREATE OR REPLACE ${kind}`,
    `ALTER ${kind}`,
    `DROP ${kind}`,
    `SHOW ${kind}S`,
  ]),
];

export function unbuilt(cursor: Cursor, what: string): WeirError {
  return cursor.error('NOT_SUPPORTED', `${what} is not supported in this version of Weir`);
}

/** Refuses by name whichever of the phrases stands here. */
export function refuse(cursor: Cursor, phrases: readonly string[], prefix = ''): void {
  const phrase = phrases.find((candidate) => cursor.sees(candidate));
  if (phrase) throw unbuilt(cursor, prefix + phrase);
}

export const refuseUnbuiltStatement = (cursor: Cursor): void => refuse(cursor, STATEMENTS);

/** Such a word is a kind only where a name follows it; otherwise it is itself the name. */
export function refuseUnbuiltKind(cursor: Cursor): void {
  const followers = ['TO', 'FROM', 'AS', 'IS', 'COLUMN', 'USING', 'WITH', 'EXCEPT', 'RENAME', 'COMMENT'];
  if (cursor.isName(1) && !followers.includes(cursor.peek(1).key)) refuse(cursor, KINDS);
}
