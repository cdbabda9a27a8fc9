// Runs one query on a server of its own, and reads the whole result, which is one column of integers.
import { readdir, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Authenticator } from '#lib/identity';
import { StatementRunner } from '#lib/statements';
import { report, timed } from './measuring.js';
import { quoted } from './rows-tables.js';
import { withServer } from './server.js';

const { folder, sql, queryMemoryBytes } = JSON.parse(process.argv[2]);
const MB = 2 ** 20;

/** It can fail, since files come and go meanwhile. */
async function spilledBytes(root) {
  const files = (await readdir(root, { recursive: true })).filter((file) => /\/spill-[^/]+\/./.test(file));
  const found = await Promise.all(files.map((file) => stat(join(root, file))));
  return found.reduce((sum, { size }) => sum + size, 0);
}

async function summaryOf(rows) {
  let [first, last, isAscending] = [undefined, -1n, true];
  for await (const batch of rows.values()) {
    for (const [value] of batch) {
      first ??= Number(value);
      isAscending &&= value > last;
      last = value;
    }
  }
  return { rowCount: rows.rowCount, first, isAscending };
}

async function query(weir) {
  await weir.sql(`CREATE CATALOG c; CREATE SCHEMA c.s; CREATE TABLE c.s.t LOCATION ${quoted(folder)}`);
  const caller = await weir.service(Authenticator).authenticate(weir.token, 'bench');
  const idleMegabytes = process.memoryUsage.rss() / MB;
  let spilled = 0;
  const watching = setInterval(async () => {
    const bytes = await spilledBytes(dirname(weir.lake)).catch(() => 0);
    spilled = Math.max(spilled, bytes);
  }, 100);
  return timed(async () => {
    const result = await summaryOf((await weir.service(StatementRunner).run(caller, sql)).rows);
    return { result, idleMegabytes, spilledMegabytes: spilled / MB };
  }).finally(() => clearInterval(watching));
}

report(await withServer(query, { allowedPaths: [folder], queryMemoryBytes }));
