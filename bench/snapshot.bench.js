// Opens big logs and plans on them, beside the deltalake Python package. Neither side's time includes loading
// its library.
import assert from 'node:assert';
import { join } from 'node:path';
import { pythonProgram } from '../test/engines/tools/python.js';
import { inProcess, medianOf, SCALE, takingTurns } from './measuring.js';
import { dayOf, snapshotTable } from './snapshot-table.js';

const ROUNDS = 3;
const SELECTED_DAY = dayOf(500);

const weir = (...args) =>
  inProcess(process.execPath, [join(import.meta.dirname, 'snapshot-weir.js'), ...args]);
const peer = (...args) =>
  inProcess(pythonProgram(), [join(import.meta.dirname, 'snapshot_peer.py'), ...args]);

function coldOpen(files) {
  const table = snapshotTable(files, (path) => peer('checkpoint', path));
  const runs = takingTurns(
    ROUNDS,
    () => weir('open', table),
    () => peer('open', table),
  );
  for (const run of [...runs.weir, ...runs.peer]) assert.equal(run.files, files);
  const count = files.toLocaleString('en-US');
  const rows = [
    {
      work: `Open ${count} files with statistics, against deltalake`,
      ...runs.compared('seconds', 's'),
      target: 0.5,
    },
    { work: 'Its CPU time', ...runs.compared('cpuSeconds', 's') },
    { work: 'Its peak memory', ...runs.compared('megabytes', 'MiB'), target: 1.5 },
  ];
  return { table, count, rows, seconds: medianOf(runs.weir, 'seconds') };
}

/** Shows how much of a cold open is the start of threads and the compiling of code. */
function secondOpen({ table, count }) {
  const runs = takingTurns(
    ROUNDS,
    () => weir('reopen', table),
    () => peer('reopen', table),
  );
  return {
    work: `Open ${count} files a second time in one process, uncached`,
    ...runs.compared('seconds', 's'),
  };
}

function warmPlan({ table, count }) {
  const { byPartition, byStatistics } = weir('plan', table, SELECTED_DAY);
  const pruned = peer('prune', table, SELECTED_DAY);
  for (const { files } of [byPartition, byStatistics]) assert.equal(files, pruned.files);
  const against = ({ seconds }) => ({ weir: seconds, peer: pruned.seconds, unit: 's' });
  const target = 1 / 20;
  return [
    {
      work: `Plan one day of ${count} warm files after a commit, against deltalake's open and prune`,
      ...against(byPartition.first),
      target,
    },
    { work: 'The same files by statistics alone', ...against(byStatistics), target },
    { work: "The first plan by a column's statistics, which decodes them", ...against(byStatistics.first) },
  ];
}

export default async function run() {
  const files = Math.ceil(100 * SCALE) * 1000;
  const [small, large] = [coldOpen(files), coldOpen(files * 10)];
  return [
    ...small.rows,
    secondOpen(small),
    ...large.rows,
    {
      work: `Open ${large.count} files, against Weir's own time for ${small.count}`,
      weir: large.seconds,
      peer: small.seconds,
      unit: 's',
      target: 10,
    },
    ...warmPlan(large),
  ];
}
