// Weir's side of the snapshot benchmark, in a process of its own. Prints its measurements as JSON.
import { Lakehouse, parseFilter } from '#lib/core';
import { report, timed } from './measuring.js';
import { commitAfter } from './snapshot-table.js';

const lakehouse = new Lakehouse();

/** Makes an object of every file, with its statistics. */
function open(table, house = lakehouse) {
  return timed(async () => {
    let [files, records] = [0, 0];
    for (const file of (await house.table(table).snapshot()).files()) {
      if (file.url && file.stats) files++;
      records += file.numRecords;
    }
    return { files, records };
  });
}

/** With no snapshot cached, but with the threads running and the code compiled. */
async function reopen(table) {
  const uncached = new Lakehouse({ snapshotCacheBytes: 0 });
  await open(table, uncached);
  return open(table, uncached).finally(() => uncached.close());
}

/** Each round sees one new commit. The first also decodes the bounds that its predicate needs. */
async function planRounds(table, condition) {
  let snapshot = await lakehouse.table(table).snapshot();
  const predicate = parseFilter(condition, snapshot.fields);
  const rounds = [];
  while (rounds.length < 5) {
    commitAfter(snapshot, table);
    const round = await timed(async () => {
      snapshot = await lakehouse.table(table).snapshot();
      return { files: [...snapshot.plan(predicate).files()].length };
    });
    rounds.push(round);
  }
  return { first: rounds[0], ...rounds.toSorted((a, b) => a.seconds - b.seconds)[2] };
}

async function plan(table, day) {
  return {
    byPartition: await planRounds(table, `day = DATE '${day}' AND id >= 0`),
    byStatistics: await planRounds(
      table,
      `at BETWEEN TIMESTAMP '${day} 01:00:00' AND TIMESTAMP '${day} 02:00:00'`,
    ),
  };
}

report(await { open, reopen, plan }[process.argv[2]](...process.argv.slice(3)));
await lakehouse.close();
