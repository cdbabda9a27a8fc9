import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readRows, toObjects } from '#lib/core';
import { hasCode } from '#lib/errors';
import { canEvaluate, checkPredicate, column, evaluate, printLiteral, simplifyPredicate } from '#lib/expr';
import { parseExpression } from '#lib/sql';
import { ID, useTables } from '../../libs/core/src/read/tables.fixture.js';
import { FIELDS } from '../language/nasty-table.fixture.js';
import { expressionOf } from '../language/random-expressions.fixture.js';
import type { Pick } from './loose-statistics.fixture.js';
import { randomCondition, randomTable } from './random-table.fixture.js';

const SEED = Number(process.env.WEIR_TEST_SEED ?? 1);
const EFFORT = process.env.WEIR_TEST_THOROUGH ? 25 : 1;
const TIME = EFFORT > 1 ? { timeout: 900_000 } : {};
const { handMade } = useTables();

/** Draws on a seeded stream, since a failure names one file and one condition and so needs no shrinking. */
function picker(seed: number): Pick {
  const numbers = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 10_007 });
  let drawn = 0;
  return (choices) =>
    choices[(numbers[drawn % numbers.length]! + Math.floor(drawn++ / numbers.length)) % choices.length]!;
}

/** Both as written and simplified, since callers plan with either. */
function* conditions(count: number, seed: number, pick: Pick) {
  const texts = [
    ...Array.from({ length: count }, () => randomCondition(pick([0, 1, 2, 3]), pick)),
    ...fc.sample(expressionOf('B', 2), { seed, numRuns: count / 5 }),
  ];
  for (const text of texts) {
    try {
      const written = checkPredicate(parseExpression(text), { fields: FIELDS });
      yield { text, written, planned: pick([written, simplifyPredicate(written)]) };
    } catch (error) {
      if (!hasCode(error, 'TYPE_MISMATCH', 'LIMIT_EXCEEDED')) throw error;
    }
  }
}

test('no skipped file has a passing row, and no always file a failing one', TIME, async () => {
  const seen = { never: 0, always: 0, maybe: 0 };
  for (let seed = SEED; seed < SEED + 8 * EFFORT; seed++) {
    const pick = picker(seed);
    const { files, ...definition } = randomTable(60, pick);
    const t = handMade(FIELDS, definition);
    t.commit(
      ...files.map(({ stats, partitionValues }, index) => ({
        add: { path: String(index), size: 1, modificationTime: 0, partitionValues, stats },
      })),
    );
    const snapshot = await t.table.snapshot();
    for (const { text, written, planned } of conditions(250, seed, pick)) {
      if (!canEvaluate(written)) continue;
      const verdicts = new Map([...snapshot.plan(planned).files()].map((file) => [file.path, file.verdict]));
      const wrong = files.find(({ rows }, index) => {
        const verdict = verdicts.get(String(index)) ?? 'never';
        seen[verdict]++;
        const passes = (row: (typeof rows)[number]) => evaluate(written, ([name]) => row[name!]!) === true;
        return verdict === 'never' ? rows.some(passes) : verdict === 'always' && !rows.every(passes);
      });
      expect(wrong, `seed ${seed}: ${text}`).toBeUndefined();
    }
  }
  // Calling every file a maybe would be sound too.
  expect(Math.min(seen.never, seen.always) / (seen.never + seen.always + seen.maybe)).toBeGreaterThan(0.1);
});

test('a read that skips files gives the rows of one that skips none', TIME, async () => {
  let skipped = 0;
  for (let seed = SEED; seed < SEED + EFFORT; seed++) {
    const pick = picker(seed);
    const { files, ...definition } = randomTable(12, pick);
    const t = handMade([ID, ...FIELDS], definition);
    let id = 0;
    for (const [index, { rows, stats, partitionValues }] of files.entries()) {
      const selects = rows.map((row) => {
        const cells = FIELDS.map(
          ({ name, type }) => `${printLiteral(type, row[name]!, 'duckdb')} AS "${name}"`,
        );
        return `SELECT ${id++}::BIGINT AS id, ${cells.join(', ')}`;
      });
      await t.add(`${index}.parquet`, selects.join(' UNION ALL '), { stats, partitionValues });
    }
    const snapshot = await t.table.snapshot();
    const ids = { name: 'id', expr: column(['id'], ID.type) };
    for (const { text, written, planned } of conditions(40, seed, pick)) {
      const everyRow = await toObjects(
        readRows(snapshot, { select: [ids, { name: 'passes', expr: written }] }),
      );
      const expected = everyRow.filter(({ passes }) => passes).map((row) => Number(row.id));
      expect(await t.ids({ where: planned, select: [ids] }), `seed ${seed}: ${text}`).toEqual(
        expected.sort((a, b) => a - b),
      );
      skipped += snapshot.plan(planned).never;
    }
  }
  expect(skipped).toBeGreaterThan(40);
});
