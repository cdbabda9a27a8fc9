// The server's peak memory for a sort and a join under the default limits: over a little more data than a query may
// hold, and over ten times the rows. Rows are wide and repeat their text, so they cost little to make and to read.
import assert from 'node:assert/strict';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Lakehouse } from '#lib/core';
import { inProcess, SCALE, scaled } from './measuring.js';
import { connect, quoted } from './rows-tables.js';

const WORKER = join(import.meta.dirname, 'query-memory-worker.js');
const NOTE_BYTES = 1000;
const ROWS = scaled(1_200_000);
/** A quick run lowers the default cap with the rows. */
const queryMemoryBytes = SCALE === 1 ? undefined : scaled(2 ** 30);

/** Both must hold every note, and give little output. `id` has each number below the count of rows once. */
const QUERIES = {
  sort: {
    sql: 'SELECT id FROM c.s.t ORDER BY id, note',
    expected: (rows) => ({ rowCount: rows, first: 0, isAscending: true }),
  },
  join: {
    sql: 'SELECT sum(CASE WHEN a.note = b.note THEN 1 END) AS n FROM c.s.t a JOIN c.s.t b ON a.id = b.id',
    expected: (rows) => ({ rowCount: 1, first: rows, isAscending: true }),
  },
};

async function writeTable(folder, rows) {
  const connection = await connect();
  // The factor is a prime, so it shuffles the numbers.
  await connection.run(`COPY (
    SELECT n * 2147483647 % ${rows} AS id, note
    FROM range(${rows}) numbers(n)
    JOIN (SELECT k, rpad(k::VARCHAR, ${NOTE_BYTES}, md5(k::VARCHAR)) AS note FROM range(16) kinds(k)) ON k = n % 16
  ) TO ${quoted(folder)} (FORMAT parquet, ROW_GROUPS_PER_FILE 8)`);
  connection.closeSync();
  const lakehouse = new Lakehouse();
  await lakehouse.convertToDelta(folder).finally(() => lakehouse.close());
  return { folder, rows };
}

function peakOf(name, { folder, rows }) {
  const { sql, expected } = QUERIES[name];
  const run = inProcess(process.execPath, [WORKER, JSON.stringify({ folder, sql, queryMemoryBytes })]);
  const [peak, idle, spilled, seconds, cpu] = [
    run.megabytes,
    run.idleMegabytes,
    run.spilledMegabytes,
    run.seconds,
    run.cpuSeconds,
  ].map(Math.round);
  console.error(
    `${name} of ${rows} rows: ${peak} MB (${idle} MB idle), ${spilled} MB spilled, ${seconds} s, ${cpu} s of CPU`,
  );
  assert.deepEqual(run.result, expected(rows));
  assert.ok(run.spilledMegabytes > 0, 'The query did not reach its cap on memory');
  return run.megabytes;
}

export default async function run() {
  const lake = realpathSync(mkdtempSync(join(tmpdir(), 'weir-bench-')));
  try {
    const small = await writeTable(join(lake, 'small'), ROWS);
    const large = await writeTable(join(lake, 'large'), 10 * ROWS);
    return Object.keys(QUERIES).map((name) => ({
      work: `Peak memory of a ${name} at ten times the rows`,
      peer: peakOf(name, small),
      weir: peakOf(name, large),
      unit: 'MB',
      target: 1.5,
    }));
  } finally {
    rmSync(lake, { recursive: true, force: true });
  }
}
