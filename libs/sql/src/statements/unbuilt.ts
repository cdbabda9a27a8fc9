import type { WeirError } from '#lib/errors';
import type { Cursor } from '../reading/cursor.js';

export function unbuilt(cursor: Cursor, what: string, instead: string): WeirError {
  return cursor.error('NOT_SUPPORTED', `${what} is not supported in this version of Weir`, instead);
}
