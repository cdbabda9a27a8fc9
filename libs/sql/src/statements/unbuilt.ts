import type { WeirError } from '#lib/errors';
import type { Cursor } from '../reading/cursor.js';

/** Statements that a user may expect, and that Weir does not run. */
const STATEMENTS = ['WITH'];

export function unbuilt(cursor: Cursor, what: string): WeirError {
  return cursor.error('NOT_SUPPORTED', `${what} is not supported in this version of Weir`);
}

/** Refuses by name whichever of the phrases stands here. */
export function refuse(cursor: Cursor, phrases: readonly string[], prefix = ''): void {
  const phrase = phrases.find((candidate) => cursor.sees(candidate));
  if (phrase) throw unbuilt(cursor, prefix + phrase);
}

export const refuseUnbuiltStatement = (cursor: Cursor): void => refuse(cursor, STATEMENTS);
