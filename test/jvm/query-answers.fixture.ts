import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import type { TestWeir } from '../support/weir.js';
import { SparkRefusal, startSpark, type Result } from './spark.fixture.js';

export type Answer = Result | { readonly refusal: string };

/** Generating code takes far longer than running a query on a few rows. */
const INTERPRETED = {
  'spark.sql.codegen.wholeStage': 'false',
  'spark.sql.codegen.factoryMode': 'NO_CODEGEN',
};

/**
 * Spark's answers over the Delta tables at `locations`. If WEIR_SPARK_ANSWERS names a file, they are kept there,
 * and Spark starts only for queries that the file lacks.
 */
export async function answersOfSpark(queries: readonly string[], locations: ReadonlyMap<string, string>) {
  const file = process.env.WEIR_SPARK_ANSWERS;
  const kept = file && existsSync(file) ? (JSON.parse(readFileSync(file, 'utf8')) as [string, Answer][]) : [];
  const answers = new Map(kept);
  const missing = queries.filter((query) => !answers.has(query));
  if (missing.length === 0) return answers;
  const spark = await startSpark(INTERPRETED);
  try {
    for (const [name, path] of locations) await spark.load(name, path);
    for (const query of missing) {
      const answer = await spark.result(query).catch((error: unknown) => {
        if (error instanceof SparkRefusal) return { refusal: error.message.slice(0, 200) };
        throw error;
      });
      answers.set(query, answer);
    }
  } finally {
    if (file) writeFileSync(file, JSON.stringify([...answers]));
    await spark.stop();
  }
  return answers;
}

interface Reply extends Omit<Result, 'rows'> {
  readonly rows: Record<string, unknown>[];
  readonly message: string;
}

export async function answerOfWeir(weir: TestWeir, query: string): Promise<Answer> {
  const response = await weir.post('/api/sql', { sql: query, catalog: 'q', schema: 'r' });
  const numbersQuoted = (await response.text()).replaceAll(
    /"(?:[^"\\]|\\.)*"|(-?\d[\d.eE+-]*)/g,
    (token, number) => (number ? `"${token}"` : token),
  );
  const { columns, types, rows, message } = JSON.parse(numbersQuoted) as Reply;
  if (response.status >= 500) throw new Error(message);
  if (!response.ok) return { refusal: message };
  return { columns, types, rows: rows.map((row) => columns.map((name) => row[name])) };
}

function isSorted(query: string): boolean {
  const outside = query.replaceAll(/\([^()]*\)/g, '');
  return outside === query ? query.includes('ORDER BY') : isSorted(outside);
}

/** Floating-point sums depend on their order, and so agree only in their leading digits. */
function cellText(value: unknown, type: string): string {
  const digits = type.includes('float') ? 6 : type.includes('double') ? 12 : undefined;
  return JSON.stringify(value, (_, each: unknown) => {
    if (typeof each !== 'string') return each;
    if (/^(timestamp|decimal)/.test(type))
      return each
        .replace('T', ' ')
        .replace('Z', '')
        .replace(/\.0*$|(\.\d*[1-9])0*$/, '$1');
    if (!digits || Number.isNaN(Number(each))) return each;
    return Object.is(Number(each), -0) ? '-0' : String(Number(Number(each).toPrecision(digits)));
  }).replaceAll('"', '');
}

/** An answer as texts that are equal where two engines agree. */
export function comparable(query: string, answer: Answer) {
  if ('refusal' in answer) return undefined;
  const types = answer.types.map((type) => type.toLowerCase().replaceAll(/[ `]/g, ''));
  const rows = answer.rows.map((row) => row.map((value, i) => cellText(value, types[i]!)).join());
  // Weir numbers a name that repeats.
  const names = answer.columns.map(
    (name) => answer.columns.find((first) => name.replace(/_\d+$/, '') === first) ?? name,
  );
  return {
    names: names.join(' | '),
    types: types.join(' | '),
    rows: (isSorted(query) ? rows : rows.toSorted()).join(' | '),
  };
}
