// A log of many files, without the files, for the snapshot benchmark. delta-rs writes its checkpoint.
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { metaDataOf } from './table-metadata.js';

const COMMITS = 10;
const DAYS = 1000;
const COLUMNS = { id: 'long', customer: 'string', amount: 'double', at: 'timestamp', day: 'date' };

export function dayOf(index) {
  return new Date(Date.UTC(2021, 0, 1 + index)).toISOString().slice(0, 10);
}

function addAction(file, day) {
  const stats = {
    numRecords: 1000,
    minValues: {
      id: file * 1000,
      customer: `c${(file * 7919) % 100_000}`,
      amount: (file % 977) / 4,
      at: `${day}T00:00:01.000Z`,
    },
    maxValues: {
      id: file * 1000 + 999,
      customer: `d${(file * 31) % 100_000}`,
      amount: 1000 + (file % 991) / 4,
      at: `${day}T23:59:00.000Z`,
    },
    nullCount: { id: 0, customer: file % 3, amount: 0, at: 0 },
  };
  return {
    add: {
      path: `day=${day}/part-00000-${randomUUID()}-c000.snappy.parquet`,
      partitionValues: { day },
      size: 1_000_000 + file,
      modificationTime: 1_700_000_000_000 + file,
      dataChange: true,
      stats: JSON.stringify(stats),
    },
  };
}

function writeCommit(table, version, actions) {
  const file = path.join(table, '_delta_log', `${String(version).padStart(20, '0')}.json`);
  writeFileSync(file, actions.map((action) => `${JSON.stringify(action)}\n`).join(''));
}

/** Builds the table once and keeps it under .cache. Commits that an earlier run added are removed. */
export function snapshotTable(files, writeCheckpoint) {
  const table = path.join(import.meta.dirname, '..', '.cache', 'bench', `snapshots-${files}`);
  const log = path.join(table, '_delta_log');
  if (!existsSync(path.join(log, '_last_checkpoint'))) {
    rmSync(table, { recursive: true, force: true });
    mkdirSync(log, { recursive: true });
    const metaData = metaDataOf(COLUMNS, ['day']);
    writeCommit(table, 0, [{ protocol: { minReaderVersion: 1, minWriterVersion: 2 } }, { metaData }]);
    const perCommit = files / COMMITS;
    for (let version = 1; version <= COMMITS; version++) {
      const numbers = Array.from({ length: perCommit }, (_, index) => (version - 1) * perCommit + index);
      writeCommit(
        table,
        version,
        numbers.map((file) => addAction(file, dayOf(Math.floor((file * DAYS) / files)))),
      );
    }
    writeCheckpoint(table);
  }
  for (const name of readdirSync(log)) if (Number.parseInt(name) > COMMITS) rmSync(path.join(log, name));
  return table;
}

/** Adds one file on the last day, and removes another. */
export function commitAfter(snapshot, table) {
  const [{ path: removed }] = snapshot.files();
  const add = addAction(snapshot.numFiles + snapshot.version, dayOf(DAYS - 1));
  writeCommit(table, snapshot.version + 1, [{ remove: { path: removed, dataChange: true } }, add]);
}
