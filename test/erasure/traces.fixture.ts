import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { Database } from '#lib/store/internal';
import type { TestWeir } from '../support/weir.js';

export function filesUnder(folder: string): string[] {
  return (existsSync(folder) ? readdirSync(folder, { recursive: true, withFileTypes: true }) : [])
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
}

export const cacheOf = (weir: TestWeir): string => join(weir.options.dataDirectory, 'cache');

/** The Parquet files, by any name, whose path or cells hold the text. A DuckDB of its own decodes them. */
export async function tracesIn(folder: string, text: string): Promise<string[]> {
  const settings = { autoinstall_known_extensions: 'false', autoload_known_extensions: 'false' };
  const instance = await DuckDBInstance.create(':memory:', settings);
  const connection = await instance.connect();
  const found: string[] = [];
  const scratch = mkdtempSync(join(tmpdir(), 'weir-traces-'));
  for (const file of filesUnder(folder)) {
    if (readFileSync(file).subarray(0, 4).toString() !== 'PAR1') continue;
    const sql = 'SELECT CAST(t AS VARCHAR) FROM read_parquet($1, hive_partitioning = false) t';
    const rows = (await connection.runAndReadAll(sql, [asParquet(file, scratch)])).getRows();
    if ([file, ...rows.flat()].some((cell) => String(cell).toLowerCase().includes(text.toLowerCase())))
      found.push(file);
  }
  connection.closeSync();
  instance.closeSync();
  rmSync(scratch, { recursive: true });
  return found;
}

/** In the rewrite cache, a layout and its length follow the Parquet file. */
function asParquet(file: string, scratch: string): string {
  if (!file.includes('/rewritten-')) return file;
  const [bytes, copy] = [readFileSync(file), join(scratch, basename(file))];
  writeFileSync(copy, bytes.subarray(0, -4 - bytes.readUInt32LE(bytes.length - 4)));
  return copy;
}

/** Every name, raw byte and Parquet cell under the folder, its log included, case aside. */
export async function anyTraceIn(folder: string, text: string): Promise<string[]> {
  const wanted = [text, encodeURIComponent(text)].map((one) => one.toLowerCase());
  const holds = (content: string) => wanted.some((one) => content.toLowerCase().includes(one));
  return [
    ...readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter(holds),
    ...filesUnder(folder).filter((file) => holds(readFileSync(file, 'utf8'))),
    ...(await tracesIn(folder, text)),
  ];
}

/** The tables of Weir's own database that hold the text anywhere. */
export async function tracesInStore(weir: TestWeir, text: string): Promise<string[]> {
  const database = weir.server.service(Database);
  const tables = await database.query<{ name: string }>(
    `SELECT oid::regclass::text AS name FROM pg_class WHERE relkind = 'r'
       AND relnamespace NOT IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)`,
  );
  const tests = tables.map(
    ({ name }) =>
      `(SELECT '${name}' AS name FROM ${name} r WHERE strpos(lower(r::text), lower($1)) > 0 LIMIT 1)`,
  );
  return (await database.query<{ name: string }>(tests.join(' UNION ALL '), [text])).map(({ name }) => name);
}
