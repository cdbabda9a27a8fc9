import { createHash } from 'node:crypto';
import { isText } from '../check/coercion.js';
import { once } from '../print/idioms.js';
import { Types } from '../type-rules.js';
import { textOf, type Arguments } from './arguments.js';
import {
  constantAt,
  sum,
  type Call,
  type FunctionTable,
  type Signature,
  type SqlFunction,
} from './sql-function.js';

const textToText = (args: Arguments): Signature => [Types.string, ...args.texts()];
const textToBoolean = (args: Arguments): Signature => [Types.boolean, ...args.texts()];
const lengthOf = (text: string): bigint => BigInt(Array.from(text).length);

/** Outside ASCII, engines differ in their Unicode version and in letters such as ß and İ. */
const isAsciiLiteral = ({ args: [text] }: Call): boolean => isText(text!) && /^\p{ASCII}*$/u.test(text.value);

/** A balanced tree, because engines limit the depth of an expression. */
function joined(texts: readonly string[]): string {
  if (texts.length <= 4) return `(${texts.join(' || ')})`;
  const half = Math.ceil(texts.length / 2);
  return `(${joined(texts.slice(0, half))} || ${joined(texts.slice(half))})`;
}

function trimming(name: string, start: boolean, end: boolean): SqlFunction {
  return {
    arity: [1, 1],
    check: textToText,
    evaluate([text]: [string]) {
      let [from, to] = [0, text.length];
      if (start) while (from < to && text[from] === ' ') from++;
      if (end) while (to > from && text[to - 1] === ' ') to--;
      return text.slice(from, to);
    },
    sql: { portable: ([text]) => `${name}(${text}, ' ')` },
  };
}

function hashing(algorithm: string, sql: SqlFunction['sql']): SqlFunction {
  return {
    arity: [1, 1],
    check: (args) => [Types.string, args.any(0).type.kind === 'binary' ? args.any(0) : args.text(0)],
    evaluate: ([value]: [string | Uint8Array]) => createHash(algorithm).update(value).digest('hex'),
    sql: {
      trino: ([value], { args }) =>
        `lower(to_hex(${algorithm}(${args[0]!.type.kind === 'binary' ? value : `to_utf8(${value})`})))`,
      ...sql,
    },
  };
}

export const TEXT_FUNCTIONS: FunctionTable = {
  length: {
    arity: [1, 1],
    check: (args) => [Types.integer, args.any(0).type.kind === 'binary' ? args.any(0) : args.text(0)],
    evaluate: ([value]: [string | Uint8Array]) =>
      typeof value === 'string' ? lengthOf(value) : BigInt(value.length),
    sql: {
      portable: ([value], { args }, dialect) =>
        `TRY_CAST(${dialect === 'duckdb' && args[0]!.type.kind === 'binary' ? 'octet_length' : 'length'}(${value}) AS INTEGER)`,
    },
  },
  lower: {
    arity: [1, 1],
    check: textToText,
    evaluate: ([text]: [string]) => text.toLowerCase(),
    isCertain: isAsciiLiteral,
  },
  upper: {
    arity: [1, 1],
    check: textToText,
    evaluate: ([text]: [string]) => text.toUpperCase(),
    isCertain: isAsciiLiteral,
  },
  trim: trimming('trim', true, true),
  ltrim: trimming('ltrim', true, false),
  rtrim: trimming('rtrim', false, true),
  concat: {
    arity: [1, 1000],
    check: textToText,
    evaluate: (texts: string[]) => texts.join(''),
    growth: sum,
    // DuckDB's concat skips NULLs, and Trino's needs two arguments.
    sql: { portable: joined },
  },
  concat_ws: {
    arity: [2, 100],
    acceptsNull: true,
    check: textToText,
    evaluate: ([separator, ...texts]: (string | null)[]) =>
      separator === null ? null : texts.filter((text) => text !== null).join(separator),
    growth: ([separator, ...texts]) => sum(texts) + separator! * texts.length,
  },
  replace: {
    arity: [2, 3],
    check: (args) => [
      Types.string,
      args.text(0),
      args.text(1),
      textOf(args.has(2) ? args.constantText(2) : ''),
    ],
    evaluate: ([text, search, replacement]: [string, string, string]) =>
      search === '' ? text : text.split(search).join(replacement),
    growth([text], call) {
      const search = call.args[1]!;
      return (
        text! *
        Math.max(1, constantAt<string>(call, 2).length / ((isText(search) && search.value.length) || 1))
      );
    },
    sql: {
      trino: (args, _, dialect) =>
        once(
          dialect,
          args,
          (text, search, by) =>
            `CASE WHEN ${search} = '' THEN ${text} ELSE replace(${text}, ${search}, ${by}) END`,
        ),
    },
  },
  startswith: {
    arity: [2, 2],
    check: textToBoolean,
    evaluate: ([text, prefix]: [string, string]) => text.startsWith(prefix),
    sql: { portable: 'starts_with' },
  },
  endswith: {
    arity: [2, 2],
    check: textToBoolean,
    evaluate: ([text, suffix]: [string, string]) => text.endsWith(suffix),
    sql: { duckdb: 'suffix', trino: ([text, suffix]) => `starts_with(reverse(${text}), reverse(${suffix}))` },
  },
  contains: {
    arity: [2, 2],
    check: textToBoolean,
    evaluate: ([text, part]: [string, string]) => text.includes(part),
    sql: { trino: ([text, part]) => `(strpos(${text}, ${part}) > 0)` },
  },
  instr: {
    arity: [2, 2],
    check: (args) => [Types.integer, ...args.texts()],
    evaluate: ([text, part]: [string, string]) =>
      text.includes(part) ? lengthOf(text.slice(0, text.indexOf(part))) + 1n : 0n,
    sql: { portable: ([text, part]) => `TRY_CAST(strpos(${text}, ${part}) AS INTEGER)` },
  },
  md5: hashing('md5', {}),
  sha1: hashing('sha1', {}),
  sha256: hashing('sha256', { spark: ([value]) => `sha2(${value}, 256)` }),
};
