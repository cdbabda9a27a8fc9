import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hasCode } from '#lib/errors';
import {
  canEvaluate,
  check,
  evaluate,
  print,
  printType,
  sameType,
  simplify,
  simplifyPredicate,
  type Expr,
  type Value,
} from '#lib/expr';
import { parseExpression } from '#lib/sql';
import { useDuckDb } from './duckdb.fixture.js';
import { CREATE_NASTY, FIELDS, ROWS } from './nasty-table.fixture.js';
import { anyExpression, eachForm } from './random-expressions.fixture.js';

const seed = Number(process.env.WEIR_TEST_SEED ?? 1);
const effort = Number(process.env.WEIR_TEST_EFFORT ?? 1);
const duckdb = useDuckDb(...CREATE_NASTY);

// The one documented exception: a date that no timestamp can hold still compares with a constant timestamp.
const isComparable = (row: (typeof ROWS)[number]) => ((row(['day']) as bigint | null) ?? 0n) < 100_000_000n;

function checked(text: string): Expr | undefined {
  try {
    return check(parseExpression(text), { fields: FIELDS });
  } catch (error) {
    if (hasCode(error, 'TYPE_MISMATCH', 'LIMIT_EXCEEDED')) return undefined;
    throw error;
  }
}

function expectSame(
  what: string,
  text: string,
  actual: readonly Value[],
  expected: readonly Value[],
  counts: typeof isComparable = () => true,
) {
  const at = ROWS.findIndex(
    (row, i) => counts(row) && actual[i] !== expected[i] && !Object.is(actual[i], expected[i]),
  );
  if (at < 0) return;
  const row = FIELDS.filter(({ name }) => new RegExp(`\\b${name}\\b`).test(text)).map(
    ({ name }) => `${name}=${String(ROWS[at]!([name]))}`,
  );
  expect(actual[at], `${what} of ${text} on ${JSON.stringify(row)}`).toEqual(expected[at]);
}

async function expectAgreement(text: string) {
  const expr = checked(text);
  if (!expr) return;
  const { type, values } = await duckdb.values(expr, 'FROM nasty');
  const printedType = expr.type.kind === 'void' ? type : printType(expr.type, 'duckdb');
  expect(type).toBe(printedType.replace('TIMESTAMPTZ', 'TIMESTAMP WITH TIME ZONE'));
  if (canEvaluate(expr))
    expectSame(
      'evaluate',
      text,
      ROWS.map((row) => evaluate(expr, row)),
      values,
    );

  const simple = simplify(expr);
  expect(sameType(simple.type, expr.type)).toBe(true);
  if (simple !== expr)
    expectSame('simplify', text, (await duckdb.values(simple, 'FROM nasty')).values, values, isComparable);

  if (expr.type.kind === 'boolean') {
    const kept = (
      await duckdb.rows(`SELECT rowid FROM nasty WHERE ${print(simplifyPredicate(expr), 'duckdb')}`)
    ).map(([id]) => Number(id));
    expectSame(
      'simplifyPredicate',
      text,
      ROWS.map((_, i) => kept.includes(i)),
      values.map((value) => value === true),
      isComparable,
    );
  }
  for (const dialect of ['spark', 'trino'] as const) expect(print(expr, dialect)).not.toMatch(/undefined/);
}

test('every operator and function agrees with DuckDB on nasty values, and never fails there', async () => {
  for (const form of eachForm())
    await fc.assert(fc.asyncProperty(form, expectAgreement), { seed, numRuns: 8 * effort });
});

test('evaluate, simplify, simplifyPredicate and DuckDB agree on nested expressions', async () => {
  await fc.assert(fc.asyncProperty(anyExpression(3), expectAgreement), { seed, numRuns: 300 * effort });
});
