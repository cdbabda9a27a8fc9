import { afterAll, beforeAll, expect, test } from 'vitest';
import { RESULTS, SETUP } from '../queries/results.cases.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import { answerOfWeir, answersOfSpark, comparable, type Answer } from './query-answers.fixture.js';
import { expectedOutcome, type Outcome } from './query-differences.fixture.js';
import { QUERIES, REWRITTEN, TABLES } from './query-texts.fixture.js';

const ALL = [...new Set([...QUERIES, ...RESULTS.map(([query]) => query), ...Object.keys(REWRITTEN)])];
const forSpark = (query: string): string => REWRITTEN[query] ?? query;
let weir: TestWeir;
let ofSpark: Map<string, Answer>;

beforeAll(async () => {
  weir = await startWeir();
  await weir.sql(`CREATE CATALOG q; ${SETUP}; ${TABLES}`);
  const locations = new Map<string, string>();
  for (const [, name] of `${SETUP}${TABLES}`.matchAll(/CREATE TABLE (\w+)/g)) {
    const [detail] = await weir.rows(`DESCRIBE DETAIL q.r.${name}`);
    locations.set(name!, String(detail!['location']));
  }
  ofSpark = await answersOfSpark(ALL.map(forSpark), locations);
});
afterAll(() => weir?.stop());

function outcomeOf(query: string, answers: readonly [Answer, Answer]): Outcome {
  const [weirs, sparks] = answers.map((answer) => comparable(query, answer));
  if (!weirs) return sparks ? 'only Spark runs it' : 'both refuse it';
  if (!sparks) return 'only Weir runs it';
  return (['types', 'rows', 'names'] as const).find((part) => weirs[part] !== sparks[part]) ?? 'same';
}

test.each(ALL)('%s', async (query) => {
  const answers = [await answerOfWeir(weir, query), ofSpark.get(forSpark(query))!] as const;
  const [weirs, sparks] = answers.map((answer) => JSON.stringify(comparable(query, answer) ?? answer));
  expect(outcomeOf(query, answers), `Weir:  ${weirs}\nSpark: ${sparks}\n`).toBe(expectedOutcome(query));
});
