// How quickly the command starts, and how much a heavy scan delays requests for metadata.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ensureTables, FOLDER } from './rows-tables.js';
import { inTurns } from './measuring.js';
import { withServer } from './server.js';

const WEIR = join(import.meta.dirname, '../bin/weir.js');
const LOOKUP = '{ table(name: "c.s.t") { name columns { name type } } }';
const ROUNDS = 5;
const REQUESTS_PER_ROUND = 300;
const PAUSE_MS = 2;

function startNode(args, { url, token }) {
  const env = { ...process.env, WEIR_URL: url, WEIR_TOKEN: token };
  return spawn(process.execPath, args, { env, stdio: ['ignore', 'ignore', 'inherit'] });
}

async function startUps(weir) {
  const commands = [
    ['-e', '0'],
    [WEIR, '--help'],
    [WEIR, 'sql', 'SHOW CATALOGS'],
  ];
  const sides = commands.map((args) => async () => {
    const [status] = await once(startNode(args, weir), 'exit');
    if (status !== 0) throw new Error(`${args.join(' ')} failed`);
  });
  const [peer, help, sql] = await inTurns(21, sides);
  return [
    { work: '`weir --help`, beside `node -e 0`', weir: help, peer, unit: 'ms', target: 4 },
    { work: '`weir sql`, with its reply, beside `node -e 0`', weir: sql, peer, unit: 'ms', target: 4 },
  ];
}

async function lookupTimes(client) {
  const times = [];
  while (times.length < REQUESTS_PER_ROUND) {
    const started = performance.now();
    await client.graphql(LOOKUP);
    times.push(performance.now() - started);
    await sleep(PAUSE_MS);
  }
  return times;
}

const p99 = (times) => times.toSorted((a, b) => a - b)[Math.floor(times.length * 0.99)];

async function underScan(weir) {
  const scanner = await weir.as('scanner');
  const [idle, loaded] = [[], []];
  for (let round = 0; round < ROUNDS; round++) await lookupTimes(weir);
  for (let round = 0; round < ROUNDS; round++) {
    idle.push(...(await lookupTimes(weir)));
    const scan = startNode([WEIR, 'sql', '--format', 'csv', 'SELECT * FROM c.s.t'], scanner);
    const ended = once(scan, 'exit');
    await sleep(500);
    loaded.push(...(await lookupTimes(weir)));
    if (scan.exitCode !== null) throw new Error('The scan ended before the lookups');
    scan.kill();
    await ended;
    await sleep(500);
  }
  const work = 'p99 of a table lookup under a masked scan, beside idle';
  return { work, weir: p99(loaded), peer: p99(idle), unit: 'ms', target: 5 };
}

export default async function run() {
  const { large } = await ensureTables();
  return withServer(
    async (weir) => {
      await weir.sql(`
        CREATE CATALOG c; CREATE SCHEMA c.s; CREATE TABLE c.s.t LOCATION '${large}';
        CREATE COLUMN MASK m ON c.s.t COLUMN email USING HASH;
        CREATE USER scanner; GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG c TO scanner`);
      return [...(await startUps(weir)), await underScan(weir)];
    },
    { allowedPaths: [FOLDER] },
  );
}
