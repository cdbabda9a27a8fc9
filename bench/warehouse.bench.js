// Databricks' Python driver reads a filtered, masked table, beside the same rows as Parquet from /api/sql.
import assert from 'node:assert';
import { join } from 'node:path';
import { runPython } from '../test/engines/tools/python.js';
import { median } from './measuring.js';
import { ensureTables, FOLDER, quoted, ROWS, writeTable } from './rows-tables.js';
import { withServer } from './server.js';

const ROUNDS = 7;
const VISIBLE = ROWS / 10;
const CLIENT = join(import.meta.dirname, 'warehouse_client.py');

export default async function run() {
  await ensureTables();
  return withServer(async ({ sql, as, lake }) => {
    writeTable(join(lake, 't'), [join(FOLDER, '0.parquet')]);
    await sql(`
        CREATE CATALOG c; CREATE SCHEMA c.s; CREATE TABLE c.s.t LOCATION ${quoted(join(lake, 't'))};
        CREATE USER ana; GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG c TO ana;
        CREATE ROW FILTER f ON c.s.t AS (dept <> 'none');
        CREATE COLUMN MASK m ON c.s.t COLUMN email AS (concat('***', substring(email, 5)))`);
    const { url, token } = await as('ana');
    const read = await runPython(CLIENT, { url, token, rounds: ROUNDS, sql: 'SELECT * FROM c.s.t' });
    assert.equal(read.rows, VISIBLE);
    const work = `Warehouse door: ${VISIBLE.toLocaleString('en-US')} rows through the Python driver`;
    return [{ work, weir: median(read.driver), peer: median(read.parquet), unit: 's', target: 2 }];
  });
}
