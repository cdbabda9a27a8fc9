import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { Lakehouse, parseFilter, readRows, type Snapshot, toObjects } from '#lib/core';
import { hasCode } from '#lib/errors';
import { formatName } from '#lib/expr';
import { THOROUGH } from '../properties/random.fixture.js';
import { type ParquetJudge, startParquetJudge } from '../support/parquet-judge.js';
import { runPython } from './tools/python.js';

const corpus = process.env.WEIR_DELTA_CORPUS;
const REFUSED =
  /variant|collations|iceberg|identityColumns|allowColumnDefaults|materializePartitionColumns|nested VOID/i;

/** Every table that has rows to read, or for a quick run the first one with each feature. */
const covered = new Set<string>();
const names = (corpus ? readdirSync(corpus) : []).filter((name) => {
  const file = join(corpus!, name, 'expected.json');
  if (!existsSync(file)) return false;
  const { error, logOnly, features } = JSON.parse(readFileSync(file, 'utf8'));
  if (error || logOnly) return false;
  const before = covered.size;
  for (const feature of features) covered.add(feature);
  return THOROUGH || covered.size > before;
});

/** Selects the rows that share a value with the first one, in Spark's SQL and in DataFusion's. */
async function conditionFor(snapshot: Snapshot) {
  const [row = {}] = await toObjects(readRows(snapshot, { limit: 1 }));
  const field = snapshot.fields.find(({ name, type }) =>
    type.kind === 'string'
      ? /^[\w ]+$/.test(String(row[name] ?? ''))
      : /^(long|integer)$/.test(type.kind) && typeof row[name] === 'number',
  );
  const { name } = field ?? snapshot.fields[0]!;
  const test = field ? `= ${field.type.kind === 'string' ? `'${row[name]}'` : row[name]}` : 'IS NULL';
  return [formatName([name]), `"${name.replaceAll('"', '""')}"`].map((column) => `${column} ${test}`) as [
    string,
    string,
  ];
}

describe.skipIf(!corpus)(
  'a copy of a corpus table is appended to itself, deleted from, optimized and checkpointed',
  () => {
    const lakehouse = new Lakehouse();
    const root = mkdtempSync(join(tmpdir(), 'weir-corpus-writes-'));
    const written: Record<'name' | 'folder' | 'copy' | 'kept', string>[] = [];
    let judge: ParquetJudge;

    beforeAll(async () => {
      judge = await startParquetJudge();
    });

    afterAll(async () => {
      judge.stop();
      await lakehouse.close();
      rmSync(root, { recursive: true });
    });

    it.for(names)('%s', async (name, { skip }) => {
      const [original, copy] = [join(corpus!, name, 'table'), join(root, name)];
      cpSync(original, copy, { recursive: true, preserveTimestamps: true });
      const [before, table] = [await lakehouse.table(original).snapshot(), lakehouse.table(copy)];
      await table.append(readRows(before)).catch((error: unknown) => {
        if (hasCode(error, 'UNSUPPORTED_FEATURE', 'NOT_SUPPORTED') && REFUSED.test(error.message))
          skip(error.problem);
        // Its column is generated as today's date, which its own rows no longer have.
        if (name === 'dat-generated-columns' && hasCode(error, 'CONSTRAINT_VIOLATED')) skip(error.problem);
        throw error;
      });
      const isAppendOnly = before.properties.get('delta.appendOnly') === 'true';
      const [where, forDeltaRs] = isAppendOnly ? ['false', 'false'] : await conditionFor(before);
      if (!isAppendOnly) await table.delete({ where });
      await table.optimize();
      await table.checkpoint();

      const [expected, actual] = [`${copy}.expected.parquet`, `${copy}.actual.parquet`];
      const kept = readRows(before, { where: parseFilter(`NOT coalesce(${where}, false)`, before.fields) });
      await kept.writeParquet(expected);
      await readRows(await lakehouse.snapshots.uncached(table)).writeParquet(actual);
      expect(await judge.difference(actual, [expected, expected])).toEqual([]);
      written.push({ name, folder: join(corpus!, name), copy, kept: `(${forDeltaRs}) IS NOT TRUE` });
    });

    it(
      'and delta-rs reads the expected rows wherever it reads the original',
      { timeout: 600_000 },
      async ({ annotate }) => {
        const script = join(import.meta.dirname, 'delta_rs_writes.py');
        const unreadable: string[] = await runPython(script, {
          command: 'read_before_and_after',
          cases: written,
        });
        let compared = 0;
        for (const { name, folder, copy } of written.filter((one) => !unreadable.includes(one.name))) {
          // delta-rs misreads a few originals, such as those with INT96 times in the year 9999.
          if (
            (await judge.difference(`${copy}.original.parquet`, join(folder, 'expected.parquet'))).length > 0
          )
            continue;
          expect
            .soft(await judge.difference(`${copy}.actual.parquet`, `${copy}.expected.parquet`), name)
            .toEqual([]);
          compared++;
        }
        await annotate(
          `Of ${names.length} tables, Weir wrote ${written.length}, and delta-rs judged ${compared}.`,
        );
        expect(compared).toBeGreaterThan(names.length / 2);
      },
    );
  },
);
