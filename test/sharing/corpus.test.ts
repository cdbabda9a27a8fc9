import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Lakehouse, readRows } from '#lib/core';
import { column } from '#lib/expr';
import { formatName } from '#lib/sql';
import { startParquetJudge, type ParquetJudge } from '../support/parquet-judge.js';
import type { TestWeir } from '../support/weir.js';
import { download, linesOf, tablePath } from './client.fixture.js';

interface DeltaLine {
  protocol?: { deltaProtocol: object };
  metaData?: { deltaMetadata: object };
  file?: { id: string; deltaSingleAction: { add: { path: string } } };
}

const given = process.env['WEIR_TEST_THOROUGH'] && process.env['WEIR_DELTA_CORPUS'];
const corpus = given ? realpathSync(given) : '';
const cases = (corpus ? readdirSync(corpus) : []).filter((name) =>
  existsSync(join(corpus, name, 'expected.parquet')),
);

describe.skipIf(!corpus)('each table of the conformance corpus, shared', () => {
  const lakehouse = new Lakehouse();
  let weir: TestWeir;
  let judge: ParquetJudge;

  beforeAll(async () => {
    // Loading the server takes seconds, which a skipped suite should not.
    const { startWeir } = await import('../support/weir.js');
    [weir, judge] = await Promise.all([startWeir({ allowedPaths: [corpus] }), startParquetJudge()]);
    await weir.sql('CREATE CATALOG c; CREATE SCHEMA c.s');
  });
  afterAll(async () => {
    judge?.stop();
    await Promise.all([lakehouse.close(), weir?.stop()]);
  });

  /** Makes a Delta table of the reply, as clients do, and gives a Parquet file of its rows. */
  async function received(table: string, folder: string): Promise<string> {
    const reply = weir.post(
      `${tablePath(table)}/query`,
      {},
      { 'delta-sharing-capabilities': 'responseformat=delta' },
    );
    const [first, second, ...files] = (await linesOf(reply)) as DeltaLine[];
    const actions: object[] = [
      { protocol: first?.protocol?.deltaProtocol },
      { metaData: second?.metaData?.deltaMetadata },
    ];
    await mkdir(join(folder, '_delta_log'), { recursive: true });
    for (const {
      id,
      deltaSingleAction: { add },
    } of files.map(({ file }) => file!)) {
      await writeFile(join(folder, id), new Uint8Array(await download({ url: add.path })));
      actions.push({ add: { ...add, path: id } });
    }
    await writeFile(
      join(folder, '_delta_log', `${'0'.repeat(20)}.json`),
      actions.map((action) => JSON.stringify(action)).join('\n'),
    );
    await readRows(await lakehouse.table(folder).snapshot()).writeParquet(`${folder}.parquet`);
    return `${folder}.parquet`;
  }

  test.for(cases)('%s has its rows, as it is and rewritten', { timeout: 120_000 }, async (name) => {
    const [table, path] = [`c.s.${name.replaceAll(/\W/g, '_')}`, join(corpus, name, 'table')];
    const snapshot = await lakehouse.table(path).snapshot();
    const fields = snapshot.fields.filter(({ type }) => type.kind !== 'void');
    let expected = join(corpus, name, 'expected.parquet');
    if (fields.length < snapshot.fields.length) {
      expected = join(weir.lake, `${name}-without-void.parquet`);
      const select = fields.map((field) => ({ name: field.name, expr: column([field.name], field.type) }));
      await readRows(snapshot, { select }).writeParquet(expected);
    }
    await weir.sql(`CREATE TABLE ${table} LOCATION '${path}'`);
    expect(await judge.difference(await received(table, join(weir.lake, name)), expected)).toEqual([]);

    const masked = formatName([(snapshot.partitionFields[0] ?? fields[0]!).name]);
    await weir.sql(`CREATE COLUMN MASK same ON ${table} COLUMN ${masked} AS (${masked})`);
    expect(
      await judge.difference(await received(table, join(weir.lake, `${name}-masked`)), expected),
    ).toEqual([]);
  });
});
