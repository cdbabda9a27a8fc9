import { formatName, walkSyntax, type Syntax } from '#lib/expr';
import { writtenExpression } from '../expressions/operators.js';
import type { PolicyCall } from '../function-policy-statement.js';
import type { Choices, Cursor } from '../reading/cursor.js';
import { dottedName } from '../reading/terms.js';
import type { Name } from '../statement.js';
import type { Rule } from './grammar.js';

export const MASKED_COLUMN = 'masked_column()';
const CONSTANTS: readonly Syntax['kind'][] = ['literal', 'negate', 'interval', 'cast'];

export function functionName(cursor: Cursor): Omit<PolicyCall, 'args'> {
  const { position } = cursor;
  return { position, name: dottedName(cursor, 'the name of a function') };
}

/** Columns and constants in parentheses, as SQL. */
export function callArguments(cursor: Cursor, columnOf: (name: Name) => string = formatName): string[] {
  const argument = (): string => {
    const { position } = cursor;
    const { text, syntax } = writtenExpression(cursor);
    if (syntax.kind === 'name') return columnOf(syntax.parts);
    walkSyntax(syntax, ({ kind }) => {
      if (CONSTANTS.includes(kind)) return;
      throw cursor.error(
        'NOT_SUPPORTED',
        'Only columns and constants can be passed to the function here',
        'CREATE ROW FILTER and CREATE COLUMN MASK take any expression after AS.',
        position,
      );
    });
    return text;
  };
  return cursor.parenthesized(() => (cursor.sees(')') ? [] : cursor.list(argument)));
}

/** What follows ROW FILTER. */
export function filterCall(cursor: Cursor): PolicyCall {
  const head = functionName(cursor);
  cursor.expect('ON');
  return { ...head, args: callArguments(cursor) };
}

/** What follows MASK. */
export function maskCall(cursor: Cursor): PolicyCall {
  const head = functionName(cursor);
  return { ...head, args: [MASKED_COLUMN, ...(cursor.accept('USING COLUMNS') ? callArguments(cursor) : [])] };
}

export const rowFilterChanges = (table: Name): Choices<Rule> => ({
  'SET ROW FILTER': (cursor) => ({ kind: 'setRowFilter', table, call: filterCall(cursor) }),
  'DROP ROW FILTER': () => ({ kind: 'setRowFilter', table }),
});

export const maskChanges = (table: Name, column: Name): Choices<Rule> => ({
  'SET MASK': (cursor) => ({ kind: 'setMask', table, column, call: maskCall(cursor) }),
  'DROP MASK': () => ({ kind: 'setMask', table, column }),
});
