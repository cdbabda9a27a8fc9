// Weir's side of the snapshot benchmark, in a process of its own. Prints its measurements as JSON.
import { Lakehouse } from '#lib/core';
import { and, column, compare, literal, parseScalar, Types } from '#lib/expr';
import { commitAfter } from './snapshot-table.js';

const lakehouse = new Lakehouse();

function test(name, type, operator, text) {
  return compare(operator, column([name], type), literal(type, parseScalar(type, text)));
}

async function timed(work) {
  const [started, cpuBefore] = [performance.now(), process.cpuUsage()];
  const result = await work();
  const { user, system } = process.cpuUsage(cpuBefore);
  return { ...result, seconds: (performance.now() - started) / 1e3, cpuSeconds: (user + system) / 1e6 };
}

/** Makes an object of every file, with its statistics. */
function open(table) {
  return timed(async () => {
    let [files, records] = [0, 0];
    for (const file of (await lakehouse.table(table).snapshot()).files()) {
      if (file.url && file.stats) files++;
      records += file.numRecords;
    }
    return { files, records };
  });
}

/** Each round sees one new commit. The first also decodes the bounds that its predicate needs. */
async function plan(table, day) {
  const predicate = and(test('day', Types.date, '=', day), test('id', Types.long, '>=', '0'));
  let snapshot = await lakehouse.table(table).snapshot();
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

const result = await { open, plan }[process.argv[2]](...process.argv.slice(3));
console.log(JSON.stringify({ ...result, megabytes: process.resourceUsage().maxRSS / 1024 }));
await lakehouse.close();
