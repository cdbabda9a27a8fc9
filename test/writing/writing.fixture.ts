import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { WeirClient } from '../support/client.js';

export async function pathOf(client: WeirClient, table: string) {
  const [detail] = await client.rows(`DESCRIBE DETAIL ${table}`);
  return String(detail!['location']).replace('file://', '');
}

export async function versionOf(client: WeirClient, table: string) {
  return (await client.rows(`DESCRIBE DETAIL ${table}`))[0]!['version'];
}

export async function valuesOf(client: WeirClient, sql: string) {
  return (await client.rows(sql)).map((row) => Object.values(row));
}

export async function filesUnder(folder: string) {
  return (await readdir(folder, { recursive: true })).toSorted();
}

export async function writeParquet(client: WeirClient, sql: string, file: string) {
  const response = await client.post('/api/sql', { sql }, { accept: 'application/vnd.apache.parquet' });
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, Buffer.from(await response.arrayBuffer()));
}
