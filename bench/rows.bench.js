// Filters a table and writes about half its rows, beside one bare DuckDB statement on the same files.
// Weir's time includes starting its engine and reading the log.
import assert from 'node:assert';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ensureTables, FOLDER } from './rows-tables.js';

const ROUNDS = 5;

function measure(side, format, table) {
  const folder = mkdtempSync(join(FOLDER, 'output-'));
  try {
    const args = [join(import.meta.dirname, 'rows-worker.js'), side, format, table, join(folder, 'rows')];
    return JSON.parse(execFileSync(process.execPath, args, { encoding: 'utf8' }));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const median = (runs, key) => runs.map((run) => run[key]).sort((a, b) => a - b)[runs.length >> 1];

/** The two sides take turns, so that other load on the machine falls on both. */
function sideBySide(format, table, rounds) {
  const pairs = Array.from({ length: rounds }, () =>
    ['weir', 'bare'].map((side) => measure(side, format, table)),
  );
  for (const [weir, bare] of pairs) assert.equal(weir.rowCount, bare.rowCount);
  const [weir, bare] = [0, 1].map((side) => pairs.map((pair) => pair[side]));
  const times = { weir: median(weir, 'seconds'), peer: median(bare, 'seconds'), unit: 's' };
  return { times, megabytes: median(weir, 'megabytes'), rowCount: weir[0].rowCount };
}

export default async function run() {
  const { small, large } = await ensureTables();
  const parquet = sideBySide('parquet', small, ROUNDS);
  const tenfold = measure('weir', 'parquet', large);
  assert.equal(tenfold.rowCount, parquet.rowCount * 10);
  return [
    { work: 'Filter 10 M rows into Parquet, against bare DuckDB', ...parquet.times, target: 1.2 },
    {
      work: 'Its peak memory at 100 M rows, against 10 M',
      weir: tenfold.megabytes,
      peer: parquet.megabytes,
      unit: 'MiB',
      target: 1.2,
    },
    ...['jsonl', 'csv'].map((format) => ({
      work: `Filter 10 M rows into a ${format} stream, against DuckDB writing a file`,
      ...sideBySide(format, small, 1).times,
    })),
  ];
}
