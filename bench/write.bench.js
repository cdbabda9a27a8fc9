// Appends, merges and compacts beside the deltalake package. Each write runs in a fresh process on a fresh copy
// of the table, reads the same Parquet files and writes Snappy. Weir's time includes starting its engine, and
// flushing its files to disk, which the peer does not do.
import assert from 'node:assert';
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Lakehouse, parseFilter } from '#lib/core';
import { pythonProgram } from '../test/engines/tools/python.js';
import { scaled, takingTurns } from './measuring.js';
import { linkTable, writeTables } from './write-tables.js';

const ROWS = scaled(10_000) * 1000;
const ROUNDS = 3;
const FILE_BYTES = 256 * 2 ** 20;
const SMALL_MEMORY = 384 * 2 ** 20;
const TILES = 64;
const PROBES = 200;
const MILLIONS = `${ROWS / 1e6} M`;

function measure(folder, side, work, from, more = {}) {
  const table = join(folder, 'written');
  rmSync(table, { recursive: true, force: true });
  linkTable(join(folder, from), table);
  const [program, script] =
    side === 'weir' ? [process.execPath, 'write-weir.js'] : [pythonProgram(), 'write_peer.py'];
  const input = JSON.stringify({ work, table, fileBytes: FILE_BYTES, ...more });
  return JSON.parse(execFileSync(program, [join(import.meta.dirname, script), input], { encoding: 'utf8' }));
}

function sideBySide(folder, title, expectedCount, ...task) {
  const sides = ['weir', 'peer'].map((side) => () => measure(folder, side, ...task));
  const { weir, peer, compared } = takingTurns(ROUNDS, ...sides);
  for (const { count } of [...weir, ...peer]) assert.equal(count, expectedCount);
  return [
    { work: `${title}, against deltalake`, ...compared('seconds', 's'), target: 1 },
    { work: 'Its CPU time', ...compared('cpu', 's') },
    { work: 'Its peak memory', ...compared('megabytes', 'MiB') },
  ];
}

/** The hardest case for memory, since it sorts the whole table twice. */
async function zorder(folder) {
  const lakehouse = new Lakehouse();
  const { sizeInBytes } = await lakehouse.table(join(folder, 'rows')).snapshot();
  const options = { fileBytes: Math.ceil(sizeInBytes / TILES), memoryLimitBytes: SMALL_MEMORY };
  const { megabytes } = measure(folder, 'weir', 'zorder', 'rows', options);
  const snapshot = await lakehouse.table(join(folder, 'written')).snapshot();
  assert.equal(snapshot.numFiles, TILES);
  const filters = Array.from({ length: PROBES }, (_, n) => [
    `id = ${(n * ROWS) / PROBES}`,
    `reading = ${n * 5}`,
  ]);
  const fewest = Math.min(
    ...filters.flat().map((filter) => snapshot.plan(parseFilter(filter, snapshot.fields)).never),
  );
  await lakehouse.close();
  return [
    {
      work: 'Files that the worst point filter skips after ZORDER BY two columns, of all',
      weir: fewest,
      peer: TILES,
      target: { atLeast: 0.75 },
    },
    {
      work: `Peak memory of that ZORDER with ${SMALL_MEMORY / 2 ** 20} MiB for the engine`,
      weir: megabytes,
      unit: 'MiB',
    },
  ];
}

export default async function run() {
  const parent = join(import.meta.dirname, '../.cache/bench');
  mkdirSync(parent, { recursive: true });
  const folder = mkdtempSync(join(parent, 'write-'));
  const source = (name) => ({ source: join(folder, name) });
  try {
    await writeTables(folder, ROWS);
    return [
      ...sideBySide(folder, `Append ${MILLIONS} rows`, ROWS, 'append', 'changes', source('rows')),
      ...sideBySide(folder, `MERGE 1% into ${MILLIONS} rows`, ROWS / 100, 'merge', 'rows', source('changes')),
      ...sideBySide(folder, `Compact 1,000 files of ${MILLIONS} rows in all`, 1000, 'compact', 'fragments'),
      ...(await zorder(folder)),
    ];
  } finally {
    rmSync(folder, { recursive: true });
  }
}
