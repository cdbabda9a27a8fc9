import type { QuerySyntax, Syntax, WrittenExpression } from '#lib/expr';
import type { Cursor } from '../reading/cursor.js';

/** The rules that the parts of expressions and queries call back into. */
export interface Operands {
  expression(): Syntax;
  /** An expression without comparisons or logic. */
  value(): Syntax;
  query(): QuerySyntax;
}

/** The text leaves out parentheses that enclose all of it. */
export function written(cursor: Cursor, read: () => Syntax): WrittenExpression {
  const start = cursor.index;
  const closed = cursor.sees('(') ? start + cursor.pastBracket(0) : undefined;
  const syntax = read();
  const all = cursor.tokensSince(start);
  const tokens = closed === cursor.index && all.length > 2 ? all.slice(1, -1) : all;
  return { text: cursor.textOf(tokens[0]!, tokens.at(-1)), syntax };
}
