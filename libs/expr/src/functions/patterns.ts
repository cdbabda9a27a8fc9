import { once } from '../print/idioms.js';
import { quoteText } from '../print/quoting.js';
import { Types } from '../type-rules.js';
import { withoutBlanks } from '../values/parse.js';
import { integerOf } from './arguments.js';
import { checkRegex, replacementParts } from './regex.js';
import { constantAt, type Call, type CallSql, type FunctionTable } from './sql-function.js';

const partsOf = (call: Call): (string | number)[] => replacementParts(constantAt(call, 2))!;

/** The text that a pattern without operators stands for. */
function plainText(pattern: string): string | undefined {
  const plain = /^(?:\\[^A-Za-z\d]|[^\\.[\]{}()*+?^$|])+$/u.test(pattern);
  return plain ? pattern.replace(/\\(.)/gsu, '$1') : undefined;
}

const withinScale = (scale: bigint): string =>
  String.raw`[\x00-\x20]*[+-]?\d*(?:\.\d{0,${scale}}0*)?[\x00-\x20]*`;

const digitsWithinSql: CallSql = ([text], call, dialect) =>
  `regexp_extract(${text}, ${quoteText(String.raw`\A${withinScale(constantAt(call, 1))}\z`, dialect)}, 0)`;

export const PATTERN_FUNCTIONS: FunctionTable = {
  regexp_like: {
    arity: [2, 2],
    check(args) {
      checkRegex(args.constantText(1));
      return [Types.boolean, ...args.texts()];
    },
    sql: { duckdb: 'regexp_matches' },
  },
  regexp_extract: {
    arity: [2, 3],
    check(args) {
      const groups = checkRegex(args.constantText(1));
      if (groups === 0 && !args.has(2))
        throw args.invalid(1, 'a pattern with a group', 'Group 0 is the whole match.');
      const group = args.has(2) ? args.constantInteger(2, 0, Math.min(groups, 9)) : 1;
      return [Types.string, args.text(0), args.text(1), integerOf(group)];
    },
    sql: {
      trino: (args, _, dialect) =>
        once(
          dialect,
          args,
          (text, pattern, group) =>
            `CASE WHEN ${text} IS NOT NULL THEN coalesce(regexp_extract(${text}, ${pattern}, ${group}), '') END`,
        ),
    },
  },
  regexp_replace: {
    arity: [3, 3],
    check(args) {
      const groups = checkRegex(args.constantText(1));
      const parts = replacementParts(args.constantText(2));
      if (!parts || parts.some((part) => typeof part === 'number' && part > groups)) {
        throw args.invalid(
          2,
          'a text in which $0 to $9 name groups of the pattern',
          'Escape a $ or a backslash with a backslash.',
        );
      }
      return [Types.string, ...args.texts()];
    },
    growth: ([text], call) => text! * (partsOf(call).length + 1),
    sql: {
      duckdb([text, pattern], call) {
        const parts = partsOf(call).map((part) =>
          typeof part === 'number' || part === '\\' ? `\\${part}` : part,
        );
        return `regexp_replace(${text}, ${pattern}, ${quoteText(parts.join(''), 'duckdb')}, 'g')`;
      },
    },
  },
  split: {
    arity: [2, 2],
    check(args) {
      if (args.constantText(1) === '') throw args.invalid(1, 'a pattern that is not empty');
      checkRegex(args.constantText(1));
      return [{ kind: 'array', element: Types.string, containsNull: false }, ...args.texts()];
    },
    evaluate: ([text, pattern]: [string, string]) => text.split(plainText(pattern)!),
    isCertain: (call) => plainText(constantAt(call, 1)) !== undefined,
    sql: { duckdb: 'string_split_regex', trino: 'regexp_split' },
  },

  /** LIKE with a pattern that depends on the principal. Once that is bound, `simplify` makes it a plain LIKE. */
  like: {
    arity: [2, 2],
    internal: true,
    check: (args) => [Types.boolean, ...args.texts()],
    sql: {
      portable: ([text, pattern]) => `TRY(${text} LIKE ${pattern} ESCAPE '\\')`,
      spark: (args, _, dialect) =>
        once(dialect, args, (text, pattern) => {
          const valid = quoteText(String.raw`\A(?:[^\\]|\\[%_\\])*+\z`, dialect);
          return `(${text} LIKE CASE WHEN ${pattern} RLIKE ${valid} THEN ${pattern} END)`;
        }),
    },
  },

  /** The text of a number that needs no more fractional digits than given, and otherwise an empty text. */
  digits_within: {
    arity: [2, 2],
    internal: true,
    check: (args) => [Types.string, args.text(0), args.integer(1)],
    evaluate([text, scale]: [string, bigint]) {
      const numeral = /^[+-]?\d*(?:\.(\d*))?$/.exec(withoutBlanks(text));
      return numeral && !/[1-9]/.test(numeral[1]?.slice(Number(scale)) ?? '') ? text : '';
    },
    sql: { portable: digitsWithinSql, spark: digitsWithinSql },
  },
};
