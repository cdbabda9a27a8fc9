import type { Expr } from '../expr.js';
import { EXPRESSION_LIMITS } from '../limits.js';
import { atLeastZero, once } from '../print/idioms.js';
import type { Dialect } from '../print/quoting.js';
import { Types } from '../type-rules.js';
import { integerOf, textOf, type Arguments } from './arguments.js';
import {
  constantAt,
  type CallSql,
  type FunctionTable,
  type Signature,
  type SqlFunction,
} from './sql-function.js';

const LONGEST = EXPRESSION_LIMITS.generatedText;
const ALL_THE_REST = 2 ** 31 - 1;

const textAndCount = (args: Arguments): Signature => [Types.string, args.text(0), args.integer(1)];
const isAtLeast = (expr: Expr | undefined, least: bigint): boolean =>
  expr?.kind === 'literal' && typeof expr.value === 'bigint' && expr.value >= least;
const slice = (text: string, from: number, to: number): string =>
  Array.from(text).slice(Math.max(from, 0), Math.max(to, 0)).join('');

/** Generated text is counted as if the inputs had 1,000 characters. */
const generatedGrowth = (): number => LONGEST / 1000;

function repeated(dialect: Dialect, text: string, count: string): string {
  return dialect === 'trino' ? `array_join(repeat(${text}, ${count}), '')` : `repeat(${text}, ${count})`;
}

function lastCharacters(dialect: Dialect, text: string, count: string): string {
  if (dialect !== 'trino') return `right(${text}, ${count})`;
  return `substr(${text}, greatest(length(${text}) - ${count} + 1, 1))`;
}

const substringSql: CallSql = ([text, position, count], { args }, dialect) => {
  if (isAtLeast(args[1], 1n) && isAtLeast(args[2], 0n)) return `substr(${text}, ${position}, ${count})`;
  return once(dialect, [text, position, count], (t, p, n) => {
    const start = `CASE WHEN ${p} < 0 THEN length(${t}) + ${p} + 1 WHEN ${p} = 0 THEN 1 ELSE ${p} END`;
    const taken = `greatest(CAST(${n} AS BIGINT) + least(${start}, 1) - 1, 0)`;
    return `CASE WHEN ${p} IS NOT NULL AND ${n} IS NOT NULL THEN substr(${t}, greatest(${start}, 1), ${taken}) END`;
  });
};

function padding(name: 'lpad' | 'rpad'): SqlFunction {
  const sql: CallSql = (args, _, dialect) =>
    once(dialect, args, (text, length, pad) => {
      const size = `greatest(least(${length}, ${LONGEST}), 0)`;
      const filler = `CASE WHEN ${pad} = '' THEN ' ' ELSE ${pad} END`;
      return `CASE WHEN ${length} <= ${LONGEST} THEN CASE WHEN ${pad} = '' THEN substr(${text}, 1, ${size}) ELSE ${name}(${text}, ${size}, ${filler}) END END`;
    });
  return {
    arity: [2, 3],
    check: (args) => [...textAndCount(args), args.has(2) ? args.text(2) : textOf(' ')],
    evaluate([text, length, pad]: [string, bigint, string]) {
      if (length > LONGEST) return null;
      const kept = slice(text, 0, Number(length));
      const characters = Array.from(pad);
      const missing = pad === '' ? 0 : Number(length) - Array.from(kept).length;
      const filler = Array.from({ length: missing }, (_, i) => characters[i % characters.length]).join('');
      return name === 'lpad' ? filler + kept : kept + filler;
    },
    growth: generatedGrowth,
    sql: { portable: sql, spark: sql },
  };
}

const repeatSql: CallSql = (args, _, dialect) =>
  once(dialect, args, (text, n) => {
    const fits = `CAST(length(${text}) AS BIGINT) * ${n} <= ${LONGEST}`;
    return `CASE WHEN ${fits} THEN ${repeated(dialect, text, `greatest(least(${n}, ${LONGEST}), 0)`)} END`;
  });

const maskLastSql: CallSql = (args, _, dialect) =>
  once(dialect, args, (text, n) => {
    const stars = (count: string): string =>
      dialect === 'trino' ? `rpad('', ${count}, '*')` : repeated(dialect, "'*'", count);
    const partly = `${stars(`length(${text}) - ${n}`)} || ${lastCharacters(dialect, text, n)}`;
    return `CASE WHEN length(${text}) > ${n} THEN ${partly} ELSE ${stars(`length(${text})`)} END`;
  });

export const SLICE_FUNCTIONS: FunctionTable = {
  substring: {
    arity: [2, 3],
    check: (args) => [...textAndCount(args), args.has(2) ? args.integer(2) : integerOf(ALL_THE_REST)],
    evaluate([text, position, count]: [string, bigint, bigint]) {
      const start =
        position < 0n ? Array.from(text).length + Number(position) : Math.max(Number(position) - 1, 0);
      return slice(text, start, start + Number(count));
    },
    sql: { portable: substringSql },
  },
  left: {
    arity: [2, 2],
    check: textAndCount,
    evaluate: ([text, count]: [string, bigint]) => slice(text, 0, Number(count)),
    sql: { portable: ([text, count], _, dialect) => `substr(${text}, 1, ${atLeastZero(dialect, count)})` },
  },
  right: {
    arity: [2, 2],
    check: textAndCount,
    evaluate: ([text, count]: [string, bigint]) =>
      slice(text, Array.from(text).length - Number(count), Infinity),
    sql: {
      duckdb: ([text, count], _, dialect) => `right(${text}, ${atLeastZero(dialect, count)})`,
      trino: (args, _, dialect) => once(dialect, args, (text, count) => lastCharacters(dialect, text, count)),
    },
  },
  lpad: padding('lpad'),
  rpad: padding('rpad'),
  repeat: {
    arity: [2, 2],
    check: textAndCount,
    evaluate: ([text, count]: [string, bigint]) =>
      Array.from(text).length * Number(count) > LONGEST ? null : text.repeat(Math.max(Number(count), 0)),
    growth: generatedGrowth,
    sql: { portable: repeatSql, spark: repeatSql },
  },
  split_part: {
    arity: [3, 3],
    check(args) {
      if (args.constantText(1) === '') throw args.invalid(1, 'a delimiter that is not empty');
      if (args.constantInteger(2, -LONGEST, LONGEST) === 0)
        throw args.invalid(2, 'a position other than 0', 'The first part is 1.');
      return [Types.string, args.text(0), args.text(1), args.integer(2)];
    },
    evaluate: ([text, delimiter, n]: [string, string, bigint]) =>
      text.split(delimiter).at(Number(n > 0n ? n - 1n : n)) ?? '',
    sql: {
      portable: (args, call, dialect) =>
        once(dialect, args, (text, delimiter) => {
          const n = constantAt(call, 2);
          const part =
            dialect === 'duckdb'
              ? `string_split(${text}, ${delimiter})[${n}]`
              : `element_at(split(${text}, ${delimiter}), ${n})`;
          return `CASE WHEN ${text} IS NOT NULL THEN coalesce(${part}, '') END`;
        }),
    },
  },
  mask_last: {
    arity: [2, 2],
    check: (args) => [Types.string, args.text(0), integerOf(args.constantInteger(1, 0, ALL_THE_REST))],
    evaluate([text, count]: [string, bigint]) {
      const { length } = Array.from(text);
      const hidden = length > count ? length - Number(count) : length;
      return '*'.repeat(hidden) + slice(text, hidden, length);
    },
    sql: { portable: maskLastSql, spark: maskLastSql },
  },
};
