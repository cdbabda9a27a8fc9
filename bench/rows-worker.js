// One measurement in a process of its own, so that its peak memory is its own: SIDE FORMAT TABLE OUTPUT.
import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { report, timed } from './measuring.js';
import { connect, quoted } from './rows-tables.js';

const CONDITION = "dept IN ('D1', 'D3', 'D4', 'D6', 'D8') AND reading > 10";
const [side, format, table, output] = process.argv.slice(2);
const core = side === 'bare' ? undefined : await import('#lib/core');

async function weir() {
  const lakehouse = new core.Lakehouse({ cacheDirectory: `${output}.cache` });
  const snapshot = await lakehouse.table(table).snapshot();
  const rows = core.readRows(snapshot, { rowFilter: core.parseFilter(CONDITION, snapshot.fields) });
  if (side === 'stream') await pipeline(rows.encode(format), createWriteStream(output));
  else await core.writeRows(rows, format, output);
  await lakehouse.close();
  return rows.rowCount;
}

async function bare() {
  const connection = await connect();
  const select = `SELECT * FROM read_parquet(${quoted(join(table, '*.parquet'))}) WHERE ${CONDITION}`;
  const result = await connection.run(
    `COPY (${select}) TO ${quoted(output)} (FORMAT ${format.replace('jsonl', 'json')})`,
  );
  return result.rowsChanged;
}

report(await timed(async () => ({ rowCount: await (core ? weir() : bare()) })));
