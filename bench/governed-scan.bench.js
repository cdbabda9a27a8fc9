// Reads 10 M rows through a row filter and a hash mask, beside the same work in one bare DuckDB statement.
import assert from 'node:assert/strict';
import { createWriteStream, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { connect, ensureTables, FOLDER, quoted } from './rows-tables.js';
import { inTurns, scaled, withServer } from './server.js';

const ROUNDS = Math.max(3, scaled(5));
const DEPARTMENTS = "('D1', 'D3', 'D4', 'D6', 'D8')";
const PARQUET = { accept: 'application/vnd.apache.parquet' };

async function governedReader(weir, table) {
  await weir.sql(`
    CREATE CATALOG c; CREATE SCHEMA c.s; CREATE TABLE c.s.t LOCATION ${quoted(table)};
    CREATE USER reader; CREATE GROUP doctors; ALTER GROUP doctors ADD reader;
    GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG c TO doctors;
    CREATE ROW FILTER own ON c.s.t AS (is_member('doctors') AND dept IN ${DEPARTMENTS});
    CREATE COLUMN MASK emails ON c.s.t COLUMN email USING HASH`);
  return weir.as('reader');
}

async function measure(weir, table) {
  const reader = await governedReader(weir, table);
  const duckdb = await connect();
  const files = { weir: join(weir.lake, 'weir.parquet'), bare: join(weir.lake, 'bare.parquet') };
  const bare = `SELECT id, dept, sha256('${'0'.repeat(64)}' || email) AS email, reading, taken
    FROM read_parquet(${quoted(join(table, '*.parquet'))}) WHERE dept IN ${DEPARTMENTS}`;
  const [governed, peer] = await inTurns(ROUNDS, [
    async () => {
      const { body } = await reader.send('/api/sql', { sql: 'SELECT * FROM c.s.t' }, PARQUET);
      rmSync(files.weir, { force: true });
      await pipeline(body, createWriteStream(files.weir));
    },
    async () => {
      rmSync(files.bare, { force: true });
      await duckdb.run(`COPY (${bare}) TO ${quoted(files.bare)}`);
    },
  ]);
  const summaryOf = async (file) =>
    (
      await duckdb.runAndReadAll(`SELECT count(*), sum(id), min(length(email)) FROM ${quoted(file)}`)
    ).getRows();
  assert.deepEqual(await summaryOf(files.weir), await summaryOf(files.bare));
  duckdb.closeSync();
  const work = 'Filter and hash 10 M rows into Parquet over HTTP, against bare DuckDB';
  return [{ work, weir: governed / 1000, peer: peer / 1000, unit: 's', target: 1.25 }];
}

export default async function run() {
  const { small } = await ensureTables();
  return withServer((weir) => measure(weir, small), { allowedPaths: [FOLDER] });
}
