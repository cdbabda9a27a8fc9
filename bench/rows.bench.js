// Filters a table and writes about half its rows, beside one bare DuckDB statement on the same files.
// Weir's time includes starting its engine and reading the log.
import assert from 'node:assert';
import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { inProcess, medianOf, takingTurns } from './measuring.js';
import { ensureTables, FOLDER, ROWS } from './rows-tables.js';

const ROUNDS = 3;

function measure(side, format, table) {
  const folder = mkdtempSync(join(FOLDER, 'output-'));
  try {
    const args = [join(import.meta.dirname, 'rows-worker.js'), side, format, table, join(folder, 'rows')];
    return inProcess(process.execPath, args);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function sideBySide(format, table, rounds, side = 'weir') {
  const runs = takingTurns(
    rounds,
    () => measure(side, format, table),
    () => measure('bare', format, table),
  );
  for (const { rowCount } of runs.weir) assert.equal(rowCount, runs.peer[0].rowCount);
  return runs;
}

export default async function run() {
  const { small, large } = await ensureTables();
  const parquet = sideBySide('parquet', small, ROUNDS);
  const tenfold = measure('weir', 'parquet', large);
  assert.equal(tenfold.rowCount, parquet.weir[0].rowCount * 10);
  const filter = `Filter ${ROWS / 1e6} M rows`;
  return [
    { work: `${filter} into Parquet, against bare DuckDB`, ...parquet.compared('seconds', 's'), target: 1.2 },
    { work: 'Its CPU time', ...parquet.compared('cpuSeconds', 's') },
    {
      work: 'Its peak memory at ten times the rows, against its own',
      weir: tenfold.megabytes,
      peer: medianOf(parquet.weir, 'megabytes'),
      unit: 'MiB',
      target: 1.2,
    },
    ...['jsonl', 'csv'].map((format) => ({
      work: `${filter} into a ${format} file, against bare DuckDB`,
      ...sideBySide(format, small, ROUNDS).compared('seconds', 's'),
      target: 1.2,
    })),
    {
      work: `${filter} into a jsonl stream, against DuckDB writing a file`,
      ...sideBySide('jsonl', small, 1, 'stream').compared('seconds', 's'),
    },
  ];
}
