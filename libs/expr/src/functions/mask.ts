import { quoteText } from '../print/quoting.js';
import { nullOf } from '../tree/builders.js';
import { Types } from '../type-rules.js';
import { isText } from '../check/coercion.js';
import type { Expr, ExprOf } from '../expr.js';
import { textOf, type Arguments } from './arguments.js';
import type { CallSql, FunctionTable } from './sql-function.js';

/** Spark reads UTF-16 units, so each of these is two characters, and neither a letter nor a digit. */
const WIDE = '\u{10000}-\u{10FFFF}';

/** In the order of the arguments. `member` is one character of the class. NULL keeps a class as it is. */
const CLASSES = [
  { pattern: String.raw`[^\P{Lu}${WIDE}]`, member: 'X', byDefault: 'X' },
  { pattern: String.raw`[^\P{Ll}${WIDE}]`, member: 'x', byDefault: 'x' },
  { pattern: String.raw`[^\P{Nd}${WIDE}]`, member: '0', byDefault: 'n' },
  { pattern: String.raw`[^\p{Lu}\p{Ll}\p{Nd}]`, member: '*', byDefault: null },
] as const;

function replacement(args: Arguments, index: number, byDefault: string | null): Expr {
  if (!args.has(index)) return byDefault === null ? nullOf(Types.string) : textOf(byDefault);
  const given = args.any(index);
  if (given.kind === 'literal' && given.value === null) return nullOf(Types.string);
  if (!isText(given) || given.value.length !== 1)
    throw args.invalid(index, 'one constant character, or NULL');
  return given;
}

/** Each class first becomes one of its own members, so that no replacement is replaced again. */
const portable: CallSql = ([text], call, dialect) => {
  const quoted = (value: string): string => quoteText(value, dialect);
  const replaced = (sql: string, pattern: string, by: string): string =>
    `regexp_replace(${sql}, ${quoted(pattern)}, ${quoted(by)}${dialect === 'duckdb' ? ", 'g'" : ''})`;
  let [sql, from, to] = [text, '', ''];
  for (const [index, { pattern, member }] of CLASSES.entries()) {
    const { value } = call.args[index + 1] as ExprOf<'literal'>;
    if (typeof value !== 'string') continue;
    if (member === '*') sql = replaced(sql, `[${WIDE}]`, '**');
    [sql, from, to] = [replaced(sql, pattern, member), from + member, to + value];
  }
  return `translate(${sql}, ${quoted(from)}, ${quoted(to)})`;
};

export const MASK_FUNCTIONS: FunctionTable = {
  mask: {
    arity: [1, 5],
    acceptsNull: true,
    check: (args) => [
      Types.string,
      args.text(0),
      ...CLASSES.map(({ byDefault }, index) => replacement(args, index + 1, byDefault)),
    ],
    sql: { portable },
  },
};
