import fc from 'fast-check';
import { hasCode } from '#lib/errors';
import {
  check,
  parseScalar,
  print,
  printLiteral,
  quoteName,
  simplify,
  type DataType,
  type Expr,
  type Scalar,
  type Value,
} from '#lib/expr';
import { parseExpression } from '#lib/sql';
import type { useDuckDb } from '../language/duckdb.fixture.js';
import { FIELDS, ROWS } from '../language/nasty-table.fixture.js';
import { anyExpression, eachForm } from '../language/random-expressions.fixture.js';
import { mayDiffer } from './differences.fixture.js';
import type { Row } from './engine.fixture.js';

type Engine = 'spark' | 'trino';

interface Case {
  readonly text: string;
  readonly expr: Expr;
}

const seed = Number(process.env.WEIR_TEST_SEED ?? 1);
const effort = Number(process.env.WEIR_TEST_EFFORT ?? 1);
/** Where an engine's own function is wrong in a way that few random expressions meet. */
const EDGES = [
  ...['huge', 'wide'].flatMap((name) => [`-${name}`, `abs(${name})`, `round(${name}, -1)`]),
  'CAST(real AS BIGINT)',
  'ceil(real)',
  'unix_timestamp(at)',
  "at - INTERVAL '30 days'",
  ...['s', "concat(s, 'Ab-1 éÉßǅ李٣²\\n😀𝐀$\\\\')"].flatMap((text) => [
    `mask(${text})`,
    `mask(${text}, 'x', '0', '*', 'X')`,
    `mask(${text}, NULL, '$', NULL, '\\\\')`,
    `mask(${text}, NULL, NULL, NULL, NULL)`,
    `mask(${text}, otherChar => '李')`,
  ]),
];
const CASES_IN_A_QUERY = 16;

/** The table of extreme values, numbered in `place`. */
export function nastyValues(engine: Engine): string {
  const rows = ROWS.map((row, place) => {
    const values = FIELDS.map(({ name, type }) => printLiteral(type, row([name]) as Scalar, engine));
    return `(${place}, ${values.join(', ')})`;
  });
  const names = FIELDS.map(({ name }) => quoteName(name, engine));
  return `SELECT * FROM (VALUES ${rows.join(', ')}) AS t (place, ${names.join(', ')})`;
}

/** Each operator and function a few times, then nested expressions. They are simplified, as in a decision. */
export function randomCases(): Case[] {
  const texts = [
    ...EDGES,
    ...eachForm().flatMap((form, i) =>
      fc.sample(form, { seed: seed + i, numRuns: 4 * effort, unbiased: true }),
    ),
    ...fc.sample(anyExpression(3), { seed, numRuns: 120 * effort, unbiased: true }),
  ];
  return [...new Set(texts)].flatMap((text) => {
    try {
      const expr = simplify(check(parseExpression(text), { fields: FIELDS }));
      return expr.type.kind === 'void' ? [] : [{ text, expr }];
    } catch (error) {
      if (hasCode(error, 'TYPE_MISMATCH', 'LIMIT_EXCEEDED')) return [];
      throw error;
    }
  });
}

/** One line for each case that fails in the engine, or has another value than in DuckDB on some row. */
export async function disagreements(
  engine: Engine,
  cases: readonly Case[],
  duckdb: ReturnType<typeof useDuckDb>,
  select: (list: string) => Promise<Row[]>,
): Promise<string[]> {
  const found: string[] = [];
  async function compare(batch: readonly Case[]): Promise<void> {
    const list = batch.map(({ expr }, i) => `${asText(expr, engine)} AS c${i}`);
    const rows = await select(`place, ${list.join(', ')}`).catch((error: Error) => error);
    if (rows instanceof Error) {
      if (batch.length === 1)
        return void found.push(`${batch[0]!.text} fails: ${rows.message.slice(0, 200)}`);
      await compare(batch.slice(0, batch.length >> 1));
      return compare(batch.slice(batch.length >> 1));
    }
    if (rows.length !== ROWS.length) throw new Error(`The table has ${rows.length} rows`);
    for (const [i, { text, expr }] of batch.entries()) {
      const { values } = await duckdb.values(expr, 'FROM nasty');
      const wrong = rows.filter(({ place, [`c${i}`]: value }) => {
        const at = place as number;
        return !isSame(expr.type, value, values[at]!) && !mayDiffer(expr, ROWS[at]!, engine);
      });
      const place = wrong[0]?.['place'] as number | undefined;
      if (place === undefined) continue;
      const inputs = FIELDS.filter(({ name }) => new RegExp(`\\b${name}\\b`).test(text)).map(
        ({ name }) => `${name}=${JSON.stringify(String(ROWS[place]!([name])))}`,
      );
      const outcome = `${String(wrong[0]![`c${i}`])}, not ${JSON.stringify(String(values[place]))}`;
      found.push(`${text} is ${outcome} for ${inputs.join(' ')} (${wrong.length} rows)`);
    }
  }
  for (let start = 0; start < cases.length; start += CASES_IN_A_QUERY)
    await compare(cases.slice(start, start + CASES_IN_A_QUERY));
  return found;
}

function asText(expr: Expr, engine: Engine): string {
  const sql = print(expr, engine);
  const { kind } = expr.type;
  if (kind === 'string' || kind === 'binary')
    return engine === 'spark' ? `hex(${sql})` : `to_hex(${kind === 'string' ? `to_utf8(${sql})` : sql})`;
  const exact = kind === 'float' ? `CAST(${sql} AS DOUBLE)` : sql;
  return `CAST(${exact} AS ${engine === 'spark' ? 'STRING' : 'VARCHAR'})`;
}

function isSame(type: DataType, text: unknown, expected: Value): boolean {
  if (typeof text !== 'string' || expected === null) return text === expected;
  if (typeof expected === 'string' || expected instanceof Uint8Array)
    return Buffer.from(text, 'hex').equals(Buffer.from(expected));
  const actual = parseScalar(type, text);
  if (type.kind !== 'float' && type.kind !== 'double') return actual === expected;
  // Libraries round exp, ln and power differently in the last bit.
  const error = Math.abs(Number(actual) / Number(expected) - 1);
  return actual === expected || Object.is(actual, expected) || error < 1e-15;
}
