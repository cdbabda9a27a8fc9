import { afterAll, beforeAll, expect, test } from 'vitest';
import { ScheduledRuns } from '#lib/retention/internal';
import { Database, Jobs } from '#lib/store/internal';
import { DAY, filesIn, HOUR, useClock } from '../../libs/core/src/retention/clock.fixture.js';
import { Coverage, Random, seeds } from '../properties/random.fixture.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import { pathOf } from '../writing/writing.fixture.js';

interface Looked {
  retention: { nextRun: string; nextDeletingRun: string | null };
  retentionOutlook: {
    reclaimableFiles: string;
    reclaimableBytes: string;
    versions: { version: string; readable: boolean; keptUntil: string | null }[];
  };
}

const FILES = 'delta.deletedFileRetentionDuration';
const pass = useClock();
let weir: TestWeir;

beforeAll(async () => {
  weir = await startWeir({ followSeconds: 0 });
  // The tests start each daily run. When the clock jumps, the scheduler would add one at any moment.
  await weir.service(Jobs)['startedQueue']();
  await weir.service(Database).query('DELETE FROM pgboss.schedule');
});
afterAll(() => weir?.stop());

async function look(t: string) {
  const answer = await weir.graphql(`{ table(name: "${t}") { retention { nextRun nextDeletingRun }
    retentionOutlook { reclaimableFiles reclaimableBytes versions { version readable keptUntil } } } }`);
  const { retention, retentionOutlook } = (answer as { table: Looked }).table;
  return { ...retention, ...retentionOutlook };
}

async function runSchedule() {
  await weir.service(ScheduledRuns).queueAll();
  const states = async () =>
    new Set((await weir.service(Jobs).list({ kind: 'SCHEDULED RETENTION' })).items.map(({ state }) => state));
  while ((await states()).has('QUEUED') || (await states()).has('RUNNING'))
    await new Promise((resolve) => setTimeout(resolve, 100));
}

const dataIn = (path: string) => filesIn(path).filter((file) => !file.includes('_delta_log'));
const removedBy = async (sql: string) =>
  (await weir.rows(sql))
    .filter(({ outcome }) => outcome === 'REMOVED' || outcome === 'WOULD_REMOVE')
    .map(({ kind, num_files, num_bytes, num_rows }) => ({ kind, num_files, num_bytes, num_rows }));

test("an external table's log, which nothing cleans, does not shorten the outlook", async () => {
  const [t, path] = ['e.s.t', `${weir.lake}/e`];
  await weir.sql(`CREATE CATALOG e; CREATE SCHEMA e.s;
    CREATE TABLE ${t} (id INT) LOCATION '${path}' TBLPROPERTIES ('${FILES}' = '90 days');
    INSERT INTO ${t} VALUES (1); INSERT OVERWRITE ${t} VALUES (2); CHECKPOINT ${t}`);
  const expiry = Date.now() + 90 * DAY;
  pass(60 * DAY, path);
  const { versions, reclaimableFiles } = await look(t);
  expect(reclaimableFiles).toBe('0');
  expect(
    versions.map(({ keptUntil }) => keptUntil && Math.floor((Date.parse(keptUntil) - expiry) / DAY)),
  ).toEqual([null, 0, 0]);
  await weir.sql('DROP CATALOG e CASCADE');
});

/** Writes a table of a kind that the seed picks: 21 seeds in a row meet every pair. */
async function randomTable(c: string, seed: number, folders: string[]) {
  const random = new Random(seed);
  const t = `${c}.s.t`;
  const kind = (['managed', 'external', 'grace'] as const)[seed % 3]!;
  const keeper = (['none', 'none', 'hold', 'floor', 'clone', 'former clone', 'report'] as const)[seed % 7]!;
  const settings = [
    `'${FILES}' = '${random.pick([1, 4, 12])} days'`,
    `'delta.logRetentionDuration' = '${random.pick([2, 9])} days'`,
    "'delta.setTransactionRetentionDuration' = '1 hour'",
    "'weir.retention.column' = 'day', 'weir.retention.duration' = '1 year'",
  ];
  const properties = [
    // The grace period shows only where something is set.
    ...random.some(settings, kind === 'grace' ? 1 : 0.6),
    `'weir.retention.mode' = '${keeper === 'report' ? 'report' : 'enforce'}'`,
  ];
  const location = kind === 'managed' ? '' : `LOCATION '${weir.lake}/${c}'`;
  await weir.sql(`CREATE CATALOG ${c}; CREATE SCHEMA ${c}.s;
    CREATE TABLE ${t} (id INT, day DATE) ${location} TBLPROPERTIES (${properties.join(', ')})`);
  const path = await pathOf(weir, t);
  folders.push(path);
  const write = async (step: number) => {
    await weir.sql(`INSERT ${step % 2 === 0 ? 'OVERWRITE' : 'INTO'} ${t} VALUES (${step}, NULL)`);
    if (random.chance(0.4)) await weir.sql(`CHECKPOINT ${t}`);
  };
  const protect = async () => {
    if (kind === 'grace') await weir.sql(`DROP TABLE ${t}; CREATE TABLE ${t} ${location}`);
    if (keeper === 'hold') await weir.sql(`CREATE LEGAL HOLD h ON ${t}`);
    if (keeper === 'floor') await weir.sql(`CREATE RETENTION FLOOR f ON TABLE ${t} KEEP '15 days'`);
    if (keeper.endsWith('clone')) {
      await weir.sql(`CREATE TABLE ${c}.s.clone SHALLOW CLONE ${t} VERSION AS OF 1`);
      folders.push(await pathOf(weir, `${c}.s.clone`));
    }
    if (keeper === 'former clone') await weir.sql(`DELETE FROM ${c}.s.clone`);
  };
  return { t, path, kind, keeper, write, protect };
}

async function randomTables(prefix: string, all: readonly number[]) {
  const [tables, folders] = [[], []] as [Awaited<ReturnType<typeof randomTable>>[], string[]];
  for (const seed of all) tables.push(await randomTable(`${prefix}${seed}`, seed, folders));
  for (let step = 1; step <= 4; step++) {
    for (const { write } of tables) await write(step);
    pass(2 * DAY + 5 * HOUR, ...folders);
  }
  for (const { protect } of tables) await protect();
  pass(HOUR, ...folders);
  return { tables, folders };
}

test('the schedule deletes what the outlook said, on the day that it said', async () => {
  const met = new Coverage([
    'hold',
    'floor',
    'clone',
    'former clone',
    'report',
    'grace',
    'freed',
    'went',
    'stayed',
  ]);
  const { tables, folders } = await randomTables('a', seeds(21, 63));
  const promised = await Promise.all(tables.map(({ t }) => look(t)));
  const firstRun = Date.parse(promised[0]!.nextRun);
  for (const day of [0, 1, 3, 6, 7, 8, 13, 25]) {
    pass(firstRun + day * DAY - 1 - Date.now(), ...folders);
    const before = [];
    for (const { t, path } of tables) {
      const [detail] = await weir.rows(`DESCRIBE DETAIL ${t}`);
      before.push({ ...(await look(t)), files: dataIn(path).length, bytes: detail?.['reclaimable_bytes'] });
    }
    pass(1);
    await runSchedule();
    for (const [index, { t, path, kind, keeper }] of tables.entries()) {
      const { nextDeletingRun, reclaimableFiles, reclaimableBytes, files, bytes } = before[index]!;
      const isDue = Date.parse(nextDeletingRun ?? '') === Date.now();
      const freed = files - dataIn(path).length;
      expect({ t, day, freed }).toEqual({ t, day, freed: isDue ? Number(reclaimableFiles) : 0 });
      expect([bytes, bytes]).toEqual([Number(reclaimableBytes), nextDeletingRun === null ? 0 : bytes]);

      const { versions } = promised[index]!;
      const kept = versions.filter(
        ({ keptUntil }) => keptUntil === null || Date.parse(keptUntil) > Date.now(),
      );
      const readable = (await look(t)).versions.filter((version) => version.readable);
      expect([t, day, readable.map(({ version }) => version)]).toEqual([
        t,
        day,
        kept.map(({ version }) => version),
      ]);
      met.note('freed', freed > 0);
      met.note(kept.length < versions.length ? 'went' : 'stayed', day === 25);
      met.note('grace', kind === 'grace' && !isDue && Number(reclaimableFiles) > 0);
      if (keeper !== 'none') met.note(keeper, true);
    }
  }
  expect(met.missed).toEqual([]);
}, 600_000);

test('ENFORCE RETENTION removes what its dry run counted, and says that it skips the grace period', async () => {
  const met = new Coverage(['FILES', 'LOG', 'TRANSACTIONS', 'ROWS', 'grace']);
  const { tables, folders } = await randomTables('b', seeds(21, 63));
  for (const [index, { t }] of tables.entries()) {
    const day = index % 2 === 0 ? "DATE '2001-01-01'" : 'NULL';
    await weir.sql(`SET txnAppId = 'a'; SET txnVersion = 1; INSERT INTO ${t} VALUES (9, ${day})`);
    if (index % 3 === 0) await weir.sql(`CHECKPOINT ${t}`);
  }
  pass(4 * DAY, ...folders);
  for (const { t, kind } of tables) {
    const sql = `ENFORCE RETENTION ON TABLE ${t}`;
    const { nextDeletingRun } = await look(t);
    const waits = kind === 'grace' && nextDeletingRun !== null;
    const said = /deletes nothing before (\S+Z)/.exec(JSON.stringify(await weir.rows(`${sql} DRY RUN`)))?.[1];
    expect(said).toBe(waits ? new Date(nextDeletingRun).toISOString() : undefined);
    met.note('grace', waits);
    const counted = await removedBy(`${sql} DRY RUN`);
    expect([t, await removedBy(sql)]).toEqual([t, counted]);
    for (const step of counted)
      met.note(step.kind as 'FILES', Number(step.num_files) + Number(step.num_rows) > 0);
  }
  expect(met.missed).toEqual([]);
}, 600_000);
