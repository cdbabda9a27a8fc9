import { expect, test } from 'vitest';
import { endsStatement } from './statement-end.js';

test.each(['SELECT 1;', 'SELECT 1; -- done\n', "SELECT 'it\\'s', `a;`; /* ' */"])(
  '%s is finished',
  (typed) => {
    expect(endsStatement(typed)).toBe(true);
  },
);

test.each(['', 'SELECT 1', "SELECT 'a;", 'SELECT `a;', 'SELECT 1 -- ;', 'SELECT 1; /* ;', "SELECT '\\';"])(
  '%s goes on',
  (typed) => {
    expect(endsStatement(typed)).toBe(false);
  },
);
