// TPC-H's tables as Delta tables, made by tpchgen-cli and kept under .cache/bench.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Lakehouse } from '#lib/core';
import { installOnce, REPOSITORY, runInstaller } from '../test/engines/tools/install-once.js';
import { SCALE } from './measuring.js';

const GENERATOR = 'tpchgen-cli==4.0.0';
export const TPCH_FOLDER = join(REPOSITORY, `.cache/bench/tpch-${SCALE}`);
export const TPCH_TABLES = 'region nation supplier customer part partsupp orders lineitem'.split(' ');

function generator() {
  const folder = installOnce('tpchgen', GENERATOR, (target) => {
    const advice = 'Install Python 3.10 or later.';
    runInstaller('python3', ['-m', 'venv', target], advice);
    runInstaller(join(target, 'bin/python'), ['-m', 'pip', 'install', '--quiet', GENERATOR], advice);
  });
  return join(folder, 'bin/tpchgen-cli');
}

export async function ensureTpchTables() {
  if (existsSync(TPCH_FOLDER)) return;
  const draft = `${TPCH_FOLDER}.draft`;
  rmSync(draft, { recursive: true, force: true });
  mkdirSync(draft, { recursive: true });
  execFileSync(generator(), ['parquet', '--scale-factor', String(SCALE), '--output-dir', draft]);
  const lakehouse = new Lakehouse();
  for (const table of TPCH_TABLES) {
    mkdirSync(join(draft, table));
    renameSync(join(draft, `${table}.parquet`), join(draft, table, '0.parquet'));
    await lakehouse.convertToDelta(join(draft, table));
  }
  await lakehouse.close();
  renameSync(draft, TPCH_FOLDER);
}
