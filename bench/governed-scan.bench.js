// Reads 10 M rows through a row filter and a hash mask, beside the same work in one bare DuckDB statement.
import assert from 'node:assert/strict';
import { createWriteStream, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { Authenticator } from '#lib/identity';
import { StatementRunner } from '#lib/statements';
import { connect, ensureTables, FOLDER, quoted } from './rows-tables.js';
import { median, scaled } from './measuring.js';
import { withServer } from './server.js';

const ROUNDS = Math.max(3, scaled(5));
const DEPARTMENTS = "('D1', 'D3', 'D4', 'D6', 'D8')";
const SELECT = 'SELECT * FROM c.s.t';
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
  const caller = await weir.service(Authenticator).authenticate(reader.token, 'bench');
  const duckdb = await connect();
  const bare = `SELECT id, dept, sha256('${'0'.repeat(64)}' || email) AS email, reading, taken
    FROM read_parquet(${quoted(join(table, '*.parquet'))}) WHERE dept IN ${DEPARTMENTS}`;
  const writers = [
    (file) => duckdb.run(`COPY (${bare}) TO ${quoted(file)}`),
    async (file) => (await weir.service(StatementRunner).run(caller, SELECT)).rows.writeParquet(file),
    async (file) =>
      pipeline((await reader.send('/api/sql', { sql: SELECT }, PARQUET)).body, createWriteStream(file)),
  ];
  const times = writers.map(() => []);
  const summaries = new Set();
  const file = join(weir.lake, 'rows.parquet');
  for (let round = 0; round < ROUNDS; round++) {
    for (const [side, write] of writers.entries()) {
      const started = performance.now();
      await write(file);
      times[side].push((performance.now() - started) / 1000);
      const summary = `SELECT count(*), sum(id), length(max(email)) FROM ${quoted(file)}`;
      if (round === 0) summaries.add(String((await duckdb.runAndReadAll(summary)).getRows()));
      rmSync(file);
    }
  }
  duckdb.closeSync();
  assert.equal(summaries.size, 1);
  const [peer, scanned, downloaded] = times.map(median);
  return [
    { work: 'Filter and hash 10 M rows into Parquet, against bare DuckDB', weir: scanned, target: 1.25 },
    { work: 'The same, then downloaded over HTTP by a client on the same cores', weir: downloaded },
  ].map((row) => ({ ...row, peer, unit: 's' }));
}

export default async function run() {
  const { small } = await ensureTables();
  return withServer((weir) => measure(weir, small), { allowedPaths: [FOLDER] });
}
