import type { Syntax } from '#lib/expr';
import { interval } from '../expressions/intervals.js';
import { expression } from '../expressions/operators.js';
import type { Cursor } from '../reading/cursor.js';

export function fromNow(cursor: Cursor): Syntax {
  const { position } = cursor;
  cursor.skip('INTERVAL');
  const now: Syntax = { kind: 'call', name: 'current_timestamp', args: [], position };
  return { kind: 'arithmetic', operator: '+', left: now, right: interval(cursor), position };
}

export const EXPIRES = { expires: { 'EXPIRES IN': fromNow, 'EXPIRES AT': expression } };
