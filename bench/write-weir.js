// One write in a process of its own, so that its peak memory is its own. Takes what write_peer.py takes.
import { Lakehouse, readRows } from '#lib/core';

const { work, table: location, source, fileBytes, memoryLimitBytes } = JSON.parse(process.argv[2]);
// The peer's libraries are loaded before its clock starts too.
await import('@duckdb/node-api');
const lakehouse = new Lakehouse({ cacheDirectory: `${location}.cache`, memoryLimitBytes });
const table = lakehouse.table(location);
const sourceRows = async () => readRows(await lakehouse.table(source).snapshot());

const WORK = {
  append: async () => (await table.append(await sourceRows())).rowCount,
  async merge() {
    const clauses = { matched: [{ action: 'update', set: '*' }], notMatched: [{ values: '*' }] };
    return (await table.merge({ source: await sourceRows(), on: 'target.id = source.id', ...clauses }))
      .rowCount;
  },
  compact: async () => (await table.optimize({ targetFileBytes: fileBytes })).metrics.numRemovedFiles,
  zorder: async () =>
    (await table.optimize({ targetFileBytes: fileBytes, zorderBy: ['id', 'reading'] })).metrics
      .numRemovedFiles,
};

const [started, cpuBefore] = [performance.now(), process.cpuUsage()];
const count = await WORK[work]();
const seconds = (performance.now() - started) / 1000;
const { user, system } = process.cpuUsage(cpuBefore);
await lakehouse.close();
const megabytes = process.resourceUsage().maxRSS / 1024;
console.log(JSON.stringify({ count, seconds, megabytes, cpu: (user + system) / 1e6 }));
