// Vacuuming a table on disk, half of whose files have expired, against delta-rs's full vacuum.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Lakehouse } from '#lib/core';
import { runPython } from '../test/engines/tools/python.js';
import { median, SCALE } from './measuring.js';
import { metaDataOf } from './table-metadata.js';

const ROUNDS = 3;
const LONG_AGO = new Date(Date.now() - 20 * 86_400_000);
const NAMES = Array.from({ length: Math.ceil(50_000 * SCALE) * 2 }, () => `part-${randomUUID()}.parquet`);
const EXPIRED = NAMES.filter((_, index) => index % 2 === 1);

function writeOld(file, text) {
  writeFileSync(file, text);
  utimesSync(file, LONG_AGO, LONG_AGO);
}

async function withHouse(work) {
  const house = new Lakehouse();
  return work(house).finally(() => house.close());
}

/** Its checkpoint holds the tombstones, as it would have when they were new. */
async function writeTable(path) {
  mkdirSync(join(path, '_delta_log'));
  const commit = (version, actions) =>
    writeOld(
      join(path, '_delta_log', `${String(version).padStart(20, '0')}.json`),
      actions.map((action) => JSON.stringify(action)).join('\n'),
    );
  const metaData = {
    ...metaDataOf({ id: 'long' }),
    configuration: { 'delta.deletedFileRetentionDuration': 'interval 30 days' },
  };
  const file = { partitionValues: {}, size: 1, dataChange: true };
  commit(0, [
    { protocol: { minReaderVersion: 1, minWriterVersion: 2 } },
    { metaData },
    ...NAMES.map((name) => ({ add: { path: name, ...file, modificationTime: LONG_AGO.getTime() } })),
  ]);
  commit(
    1,
    EXPIRED.map((name) => ({ remove: { path: name, ...file, deletionTimestamp: LONG_AGO.getTime() } })),
  );
  await withHouse((house) => house.table(path).checkpoint());
  commit(2, [{ metaData: { ...metaData, configuration: {} } }]);
  for (const name of NAMES) writeOld(join(path, name), 'x');
}

const SIDES = {
  weir: (path, dryRun) =>
    withHouse(async (house) => {
      const started = performance.now();
      const { files } = await house.table(path).vacuum({ dryRun });
      return { files, ms: performance.now() - started };
    }),
  peer: (path, dryRun) => runPython(join(import.meta.dirname, 'vacuum_peer.py'), { path, dryRun }),
};

async function measure(path, dryRun) {
  const runs = { weir: [], peer: [] };
  for (let round = 0; round < ROUNDS; round++) {
    for (const [side, vacuum] of Object.entries(SIDES)) {
      const result = await vacuum(path, dryRun);
      assert.equal(result.files, EXPIRED.length);
      runs[side].push(result.ms);
      if (!dryRun) for (const name of EXPIRED) writeOld(join(path, name), 'x');
    }
  }
  const work = `${dryRun ? 'Dry run' : 'Vacuum'} of ${NAMES.length.toLocaleString('en-US')} files, against delta-rs's full vacuum`;
  return { work, weir: median(runs.weir), peer: median(runs.peer), unit: 'ms', target: 1 };
}

export default async function run() {
  const path = mkdtempSync(join(tmpdir(), 'weir-vacuum-'));
  try {
    await writeTable(path);
    return [await measure(path, true), await measure(path, false)];
  } finally {
    rmSync(path, { recursive: true });
  }
}
