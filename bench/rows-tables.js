import { existsSync, linkSync, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { SCALE } from './measuring.js';
import { metaDataOf } from './table-metadata.js';

const FILE_COUNT = 10;
const FILE_ROWS = Math.ceil(1_000_000 * SCALE);
export const ROWS = FILE_COUNT * FILE_ROWS;
export const FOLDER = join(import.meta.dirname, `../.cache/bench/rows-${ROWS}`);
export const COLUMNS = { id: 'long', dept: 'string', email: 'string', reading: 'double', taken: 'timestamp' };

export async function connect() {
  const settings = { autoinstall_known_extensions: 'false', autoload_known_extensions: 'false' };
  return (await DuckDBInstance.create(':memory:', settings)).connect();
}

export const quoted = (text) => `'${text.replaceAll("'", "''")}'`;

/** A table of ROWS rows and one of ten times as many. The larger links each file ten times, which takes no space. */
export async function ensureTables() {
  if (!existsSync(FOLDER)) {
    const draft = `${FOLDER}.draft`;
    rmSync(draft, { recursive: true, force: true });
    mkdirSync(draft, { recursive: true });
    const files = await writeFiles(draft);
    writeTable(join(draft, 'small'), files);
    writeTable(join(draft, 'large'), Array(10).fill(files).flat());
    renameSync(draft, FOLDER);
  }
  return { small: join(FOLDER, 'small'), large: join(FOLDER, 'large') };
}

async function writeFiles(folder) {
  const connection = await connect();
  const files = Array.from({ length: FILE_COUNT }, (_, index) => join(folder, `${index}.parquet`));
  for (const [index, file] of files.entries()) {
    await connection.run(`COPY (
      SELECT id, 'D' || hash(id) % 10 AS dept, 'user' || hash(id) % 5000000 || '@example.org' AS email,
        hash(id + 1) % 100000 / 100 AS reading, make_timestamptz(1700000000000000 + id * 1000000) AS taken
      FROM range(${index * FILE_ROWS}, ${(index + 1) * FILE_ROWS}) numbers(id)) TO ${quoted(file)}`);
  }
  connection.closeSync();
  return files;
}

export function writeTable(folder, files) {
  mkdirSync(join(folder, '_delta_log'), { recursive: true });
  const metaData = metaDataOf(COLUMNS);
  const adds = files.map((file, index) => {
    const path = `part-${index}.parquet`;
    linkSync(file, join(folder, path));
    return {
      add: { path, size: statSync(file).size, partitionValues: {}, modificationTime: 0, dataChange: true },
    };
  });
  const actions = [{ protocol: { minReaderVersion: 1, minWriterVersion: 2 } }, { metaData }, ...adds];
  const commit = join(folder, '_delta_log', `${'0'.repeat(20)}.json`);
  writeFileSync(commit, actions.map((action) => `${JSON.stringify(action)}\n`).join(''));
}
