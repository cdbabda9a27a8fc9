import type { Grammar } from './grammar.js';
import { nameOf } from './targets.js';

export const KEYS: Grammar = {
  statements: {
    'ROTATE KEYS': () => ({ kind: 'rotateKeys' }),
    'ROTATE KEYS FOR CATALOG': (cursor) => ({ kind: 'rotateKeys', catalog: nameOf(cursor, 'CATALOG') }),
  },
};
