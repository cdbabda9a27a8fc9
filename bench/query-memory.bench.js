// The server's peak memory for a sort and a join under the default limits, at 10 M rows and at ten times as many.
import assert from 'node:assert/strict';
import { linkSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Lakehouse } from '#lib/core';
import { inProcess } from './measuring.js';
import { ensureTables, FOLDER, ROWS } from './rows-tables.js';

const WORKER = join(import.meta.dirname, 'query-memory-worker.js');
const QUERIES = {
  sort: 'SELECT id, dept, email, reading FROM c.s.t ORDER BY email',
  join: `SELECT count(*) AS n, max(greatest(a.email, b.email)), max(a.reading + b.reading), max(greatest(a.taken, b.taken))
    FROM c.s.t a JOIN c.s.t b ON a.id = b.id AND a.part = b.part`,
};

/** The same files in each partition, so that `part` and `id` together are a key. */
async function partitionedTable(source, partitions) {
  const folder = join(FOLDER, `partitions-${partitions}`);
  rmSync(folder, { recursive: true, force: true });
  for (let part = 0; part < partitions; part++) {
    mkdirSync(join(folder, `part=${part}`), { recursive: true });
    for (const file of readdirSync(source).filter((name) => name.endsWith('.parquet')))
      linkSync(join(source, file), join(folder, `part=${part}`, file));
  }
  const lakehouse = new Lakehouse();
  await lakehouse.convertToDelta(folder).finally(() => lakehouse.close());
  return { folder, rows: partitions * ROWS };
}

export default async function run() {
  const { small } = await ensureTables();
  const tables = [await partitionedTable(small, 1), await partitionedTable(small, 10)];
  return Object.entries(QUERIES).map(([name, sql]) => {
    const [peer, weir] = tables.map(({ folder, rows }) => {
      const result = inProcess(process.execPath, [WORKER, JSON.stringify({ folder, sql })]);
      assert.equal(name === 'sort' ? result.rowCount : result.firstValue, rows);
      console.error(
        `${name} of ${rows} rows: ${Math.round(result.megabytes)} MB, ${Math.round(result.seconds)} s`,
      );
      return result.megabytes;
    });
    return { work: `Peak memory of a ${name} at ten times the rows`, weir, peer, unit: 'MB', target: 1.5 };
  });
}
