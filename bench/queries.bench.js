// TPC-H's 22 queries through row filters and masks, beside bare DuckDB with the same policy written into views.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import { HashKeys } from '#lib/catalog/internal';
import { inTurns } from './measuring.js';
import { connect, quoted } from './rows-tables.js';
import { withServer } from './server.js';
import { ensureTpchTables, TPCH_FOLDER, TPCH_TABLES } from './tpch-tables.js';

const ROUNDS = Number(process.env.WEIR_BENCH_ROUNDS ?? 3);
const FILTERS = {
  customer: "c_mktsegment <> 'HOUSEHOLD'",
  orders: "o_orderpriority <> '4-NOT SPECIFIED'",
  lineitem: 'l_linenumber <> 7 OR l_quantity > 10',
};
/** Each as Weir is told it, and as DuckDB is. */
const masksWith = (key) => ({
  customer: {
    c_name: ['USING HASH', `sha256('${key}' || c_name)`],
    c_address: ['USING REDACT', "'[REDACTED]'"],
    c_phone: ['AS (substring(c_phone, 1, 6))', 'substring(c_phone, 1, 6)'],
  },
  supplier: {
    s_address: ['USING NULL', 'NULL::VARCHAR'],
    s_phone: ['USING LAST(4)', "repeat('*', length(s_phone) - 4) || right(s_phone, 4)"],
  },
});

/** The texts that the tests use. */
async function tpchQueries() {
  const source = readFileSync(join(import.meta.dirname, '../test/queries/tpch.fixture.ts'), 'utf8');
  const script = ts.transpile(source, { target: 'es2022', module: 'es2022' });
  return (await import(`data:text/javascript,${encodeURIComponent(script)}`)).TPCH_QUERIES;
}

async function hashKeyOf(weir) {
  const [{ id: hashKeyId }] = await weir.database.query(
    "SELECT id || '/' || hash_key_version AS id FROM securables WHERE kind = 'CATALOG' AND name = 'c'",
  );
  return (await weir.service(HashKeys).of([{ hashKeyId }]))(hashKeyId);
}

async function govern(weir, duckdb) {
  await weir.sql(`CREATE CATALOG c; CREATE SCHEMA c.s; CREATE USER reader;
    GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG c TO reader`);
  const allMasks = masksWith(await hashKeyOf(weir));
  for (const table of TPCH_TABLES) {
    const [folder, filter] = [join(TPCH_FOLDER, table), FILTERS[table]];
    const masks = Object.entries(allMasks[table] ?? {});
    await weir.sql(`CREATE TABLE c.s.${table} LOCATION ${quoted(folder)}`);
    if (filter) await weir.sql(`CREATE ROW FILTER f ON c.s.${table} AS (${filter})`);
    for (const [column, [mask]] of masks)
      await weir.sql(`CREATE COLUMN MASK ${column} ON c.s.${table} COLUMN ${column} ${mask}`);
    const replaced = masks.map(([column, [, sql]]) => `${sql} AS ${column}`).join(', ');
    await duckdb.run(`CREATE VIEW ${table} AS SELECT * ${replaced && `REPLACE (${replaced})`}
      FROM read_parquet(${quoted(join(folder, '0.parquet'))}) WHERE ${filter ?? true}`);
  }
  return weir.as('reader');
}

/** DuckDB averages and divides decimals as doubles, where Spark rounds to six places or more. */
function assertSame(name, { columns, types, rows }, expected) {
  assert.ok(expected.length > 0, `${name} finds no rows`);
  assert.equal(rows.length, expected.length, name);
  for (const [index, row] of rows.entries()) {
    for (const [place, column] of columns.entries()) {
      const [ours, theirs] = [row[column], expected[index][place]];
      const isSame = /INT|DECIMAL/.test(types[place])
        ? ours !== null && Math.abs(Number(ours) - Number(theirs)) <= 1e-6
        : ours === theirs;
      assert.ok(isSame, `${name}, row ${index}, ${column}: ${ours} is not ${theirs}`);
    }
  }
}

async function measure(weir) {
  const duckdb = await connect();
  const reader = await govern(weir, duckdb);
  const results = [];
  for (const [index, sql] of (await tpchQueries()).entries()) {
    const work = `TPC-H query ${index + 1}`;
    let ours, theirs;
    const sides = [
      async () => (ours = await (await reader.send('/api/sql', { sql, catalog: 'c', schema: 's' })).json()),
      async () => (theirs = (await duckdb.runAndReadAll(sql)).getRowsJson()),
    ];
    const [governed, peer] = await inTurns(ROUNDS, sides);
    assertSame(work, ours, theirs);
    results.push({ work, weir: governed, peer, unit: 'ms', target: 3 });
  }
  duckdb.closeSync();
  const total = (side) => results.reduce((sum, result) => sum + result[side], 0);
  const work = 'All 22 with row filters and masks, against bare DuckDB';
  return [...results, { work, weir: total('weir'), peer: total('peer'), unit: 'ms', target: 1.3 }];
}

export default async function run() {
  await ensureTpchTables();
  return withServer(measure, { allowedPaths: [TPCH_FOLDER] });
}
