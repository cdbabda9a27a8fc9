// What information_schema costs in a large catalog.
import assert from 'node:assert/strict';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { seedCatalog, tableName } from './large-catalog.js';
import { inTurns, scaled, timed } from './measuring.js';
import { STORE, withServer } from './server.js';

const ROUNDS = 80;

const CONDITIONS = {
  'its full name': ([catalog, schema, table]) =>
    `table_catalog = '${catalog}' AND table_schema = '${schema}' AND table_name = '${table}'`,
  'its own name alone': ([, , table]) => `lower(table_name) = '${table}'`,
};

/** Group g0 reads every hundredth table, each by a grant of its own. */
async function seeded(weir, tables) {
  await seedCatalog(weir, { tables, principals: tables / 10, grants: tables });
  await weir.sql('CREATE USER reader; ALTER GROUP g0 ADD reader');
  return { weir, tables, reader: await weir.as('reader') };
}

async function columnsOfOne({ reader, tables }, conditionOn, round) {
  const name = tableName(((round * 7919) % (tables / 100)) * 100).split('.');
  const rows = await reader.sql(`SELECT * FROM system.information_schema.columns WHERE ${conditionOn(name)}`);
  assert.equal(rows.length, 3);
}

async function fullScan({ weir, tables }) {
  const delays = monitorEventLoopDelay();
  delays.enable();
  const { seconds } = await timed(async () => {
    const [{ n }] = await weir.sql('SELECT count(data_type) AS n FROM system.information_schema.columns');
    assert.equal(n, 3 * tables);
  });
  delays.disable();
  const work = `Scan all columns of ${tables.toLocaleString('en-US')} tables (${STORE})`;
  return [
    { work, weir: seconds, unit: 's' },
    { work: `${work}: longest delay of the event loop`, weir: delays.max / 1e6, unit: 'ms' },
  ];
}

async function measure(sides) {
  const among = `${sides[0].tables.toLocaleString('en-US')} tables, against 1,000 (${STORE})`;
  const rows = [];
  for (const [by, conditionOn] of Object.entries(CONDITIONS)) {
    const [weir, peer] = await inTurns(
      ROUNDS,
      sides.map((side) => (round) => columnsOfOne(side, conditionOn, round)),
    );
    rows.push({ work: `One table's columns by ${by} among ${among}`, weir, peer, unit: 'ms', target: 2 });
  }
  return [...rows, ...(await fullScan(sides[0]))];
}

export default function run() {
  return withServer((large) =>
    withServer(async (small) =>
      measure([await seeded(large, scaled(100) * 1000), await seeded(small, 1000)]),
    ),
  );
}
