// The Unity API's table lookup, which engines make on every query, beside a route that does nothing.
import { fork } from 'node:child_process';
import { devNull } from 'node:os';
import { destination, pino } from 'pino';
import { seedCatalog, tableName } from './large-catalog.js';
import { median, scaled } from './measuring.js';
import { STORE, withServer } from './server.js';

const CONNECTIONS = 32;
const ROUNDS = 5;
const ROUND_MS = 2000;
const IN_USE = 1000;

const count = (number) => number.toLocaleString('en-US');

function answerOf(child) {
  return new Promise((resolve, reject) => {
    const fail = () => reject(new Error(`${child.spawnargs[1]} ended early`));
    child.once('exit', fail).once('message', (message) => {
      child.off('exit', fail);
      resolve(message);
    });
  });
}

/** The median requests per second of each server. They take turns, after two rounds to warm up. */
async function rates(client, urls, load) {
  const measured = urls.map(() => []);
  for (let round = -2; round < ROUNDS; round++) {
    for (const [side, url] of urls.entries()) {
      client.send({ ...load, url, connections: CONNECTIONS, ms: ROUND_MS });
      const rate = await answerOf(client);
      if (round >= 0) measured[side].push(rate);
    }
  }
  return measured.map(median);
}

async function measure(server) {
  const tables = Math.max(1, scaled(100)) * 1000;
  await seedCatalog(server, { tables, principals: tables / 10, grants: tables });
  const joins = Array.from({ length: 100 }, (_, group) => `ALTER GROUP g${group} ADD reader`);
  await server.sql(`CREATE USER reader; ${joins.join('; ')}`);
  const { token, send } = await server.as('reader');
  const spread = (length) =>
    Array.from(
      { length },
      (_, index) => `/api/2.1/unity-catalog/tables/${tableName((index * 7919) % tables)}`,
    );

  for (const path of spread(IN_USE)) await (await send(path)).text();
  const body = await (await send(spread(2)[1])).text();
  const bare = fork(new URL('unity-peer.js', import.meta.url), [body], { execArgv: [] });
  const client = fork(new URL('http-load.js', import.meta.url), { execArgv: [] });
  try {
    const urls = [server.url, await answerOf(bare)];
    const rows = [];
    for (const [which, length, target] of [
      [`${count(IN_USE)} in use`, IN_USE, { atLeast: 0.4 }],
      ['each once', tables, undefined],
    ]) {
      const [weir, peer] = await rates(client, urls, { token, paths: spread(length) });
      const work = `Unity GET of a table among ${count(tables)}, ${which}, against bare Fastify (${STORE})`;
      rows.push({ work, weir, peer, unit: 'req/s', target });
    }
    return rows;
  } finally {
    bare.kill();
    client.kill();
  }
}

// A line is logged for each request, as it is by default.
export default () => withServer(measure, { logger: pino(destination({ dest: devNull, sync: true })) });
