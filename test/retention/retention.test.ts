import { renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { Lake, Purger } from '#lib/catalog/internal';
import { WeirError } from '#lib/errors';
import { ScheduledRuns } from '#lib/retention/internal';
import { Database, Jobs } from '#lib/store/internal';
import { DAY, filesIn, HOUR, useClock } from '../../libs/core/src/retention/clock.fixture.js';
import { Random, seeds } from '../properties/random.fixture.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import { tableKeys } from '../unity/unity.fixture.js';
import { pathOf } from '../writing/writing.fixture.js';
import { playRandomly } from './model.fixture.js';
import { setOutside } from './outside.fixture.js';

const FILES = 'delta.deletedFileRetentionDuration';
const LOG = 'delta.logRetentionDuration';
const EXPIRING = "TBLPROPERTIES ('weir.retention.column' = 'day', 'weir.retention.duration' = '7 years')";
const pass = useClock();
let weir: TestWeir;
let catalogs = 0;

beforeAll(async () => {
  weir = await startWeir({ followSeconds: 0 });
  // The tests start each daily run. When the clock jumps, the scheduler would add one at any moment.
  await weir.service(Jobs)['startedQueue']();
  await weir.service(Database).query('DELETE FROM pgboss.schedule');
});
afterAll(() => weir?.stop());

const codeOf = async (sql: string) => (await weir.refusal(sql)).code;
const dataIn = (path: string) => filesIn(path).filter((file) => !file.includes('_delta_log'));
const enforce = async (t: string) =>
  (await weir.rows(`ENFORCE RETENTION ON TABLE ${t}`)).map((row) => `${row['kind']} ${row['outcome']}`);
const findings = async (t: string) =>
  (await weir.rows(`SHOW FINDINGS ON TABLE ${t}`)).map((row) => row['kind']);

async function catalog() {
  const c = `c${++catalogs}`;
  await weir.sql(`CREATE CATALOG ${c}; CREATE SCHEMA ${c}.s`);
  return c;
}

/** Its first file was replaced by its second. */
async function table(clauses = '') {
  const c = await catalog();
  const t = `${c}.s.t`;
  const { warnings } = await weir.sql(`CREATE TABLE ${t} (id INT, day DATE) ${clauses}`);
  await weir.sql(
    `INSERT INTO ${t} VALUES (1, NULL); INSERT OVERWRITE ${t} VALUES (2, DATE '2001-01-01'), (3, NULL)`,
  );
  return { c, t, warnings, path: await pathOf(weir, t) };
}

test('the schedule enforces defaults on managed tables, and on external ones what is set, after the grace period', async () => {
  const external = (name: string, properties: string) =>
    table(`LOCATION '${weir.lake}/${name}' TBLPROPERTIES (${properties})`);
  const all = [
    await table(),
    await external('set', `'${FILES}' = '1 day'`),
    await external('other', "'delta.logRetentionDuration' = '1 day'"),
    await table("TBLPROPERTIES ('weir.retention.mode' = 'report')"),
  ];
  expect(all[1]!.warnings).toEqual([expect.stringContaining(`${FILES} (1 day)`)]);
  const after = async (days: number) => {
    pass(days * DAY, ...all.map(({ path }) => path));
    await weir.service(ScheduledRuns).queueAll();
    for (;;) {
      const { items } = await weir.service(Jobs).list({ kind: 'SCHEDULED RETENTION' });
      if (items.every(({ state }) => state === 'SUCCEEDED'))
        return all.map(({ path }) => dataIn(path).length);
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
  };
  expect(await after(3)).toEqual([2, 2, 2, 2]);
  expect(await after(5)).toEqual([1, 1, 2, 2]);
  expect(await weir.rows(`SHOW RETENTION RUNS ON ${all[0]!.t} LIMIT 1`)).toContainEqual(
    expect.objectContaining({ principal: 'weir', kind: 'FILES', outcome: 'REMOVED', num_files: 1 }),
  );
}, 90_000);

test('RETAIN below the property needs FORCE and MANAGE, and is never below a floor', async () => {
  const { c, t, path } = await table();
  pass(HOUR, path);
  await weir.sql(`CREATE USER etl; GRANT USE CATALOG, USE SCHEMA, SELECT, MODIFY ON CATALOG ${c} TO etl`);
  const etl = await weir.as('etl');
  expect(await codeOf(`VACUUM ${t} RETAIN 0 HOURS`)).toBe('INVALID_ARGUMENT');
  expect((await etl.refusal(`VACUUM ${t} RETAIN 0 HOURS FORCE`)).code).toBe('PERMISSION_DENIED');
  expect((await etl.refusal(`CREATE LEGAL HOLD h ON ${t}`)).code).toBe('PERMISSION_DENIED');
  expect(await weir.rows(`VACUUM ${t} RETAIN 720 HOURS DRY RUN`)).toEqual([]);
  expect(await weir.rows(`VACUUM ${t} RETAIN 2 DAYS FORCE`)).toMatchObject([{ num_files: 0 }]);
  await weir.sql(`CREATE RETENTION FLOOR f ON CATALOG ${c} KEEP '30 days' WITH TAGS (domain = 'finance')`);
  expect(await weir.rows(`VACUUM ${t} RETAIN 0 HOURS FORCE DRY RUN`)).toHaveLength(1);
  await weir.sql(`ALTER TABLE ${t} SET TAGS ('domain' = 'finance'); ALTER TABLE ${t} OWNER TO etl`);
  expect((await etl.refusal(`VACUUM ${t} RETAIN 0 HOURS FORCE`)).code).toBe('BELOW_RETENTION_FLOOR');
  expect((await etl.refusal(`ALTER TABLE ${t} SET TBLPROPERTIES ('${FILES}' = '2 days')`)).code).toBe(
    'BELOW_RETENTION_FLOOR',
  );
  for (const sql of [`ALTER TABLE ${t} UNSET TAGS ('domain')`, `DROP TABLE ${t}`])
    expect((await etl.refusal(sql)).message).toContain('retention floor f');
  expect(await codeOf('DROP TAG domain')).toBe('IN_USE');
  expect(dataIn(path)).toHaveLength(2);
});

test('a floor raises unset properties, puts a lowered one back, and outlasts a drop', async () => {
  const { c, t, path } = await table();
  await weir.sql(`CREATE RETENTION FLOOR f ON SCHEMA ${c}.s KEEP '30 days'`);
  pass(10 * DAY, path);
  expect(await weir.rows(`VACUUM ${t}`)).toMatchObject([{ num_files: 0 }]);
  expect(await weir.rows(`DESCRIBE DETAIL ${t}`)).toMatchObject([
    { oldest_readable_version: 0, reclaimable_bytes: 0 },
  ]);
  await setOutside(weir, path, { [FILES]: '1 hour' });
  expect(await findings(t)).toEqual(['RETENTION_BELOW_FLOOR']);
  expect(await enforce(t)).toContain('FILES RESTORED');
  expect(await findings(t)).toEqual([]);
  await weir.sql(`DROP CATALOG ${c} CASCADE`);
  pass(10 * DAY, path);
  expect(await weir.service(Purger).purgeDue(new Date())).toMatchObject({ kept: 1, purged: 0 });
  pass(21 * DAY, path);
  expect(await weir.service(Purger).purgeDue(new Date())).toMatchObject({ kept: 0, purged: 1 });
});

const propertiesAt = async (path: string) =>
  Object.fromEntries((await weir.service(Lake).table(path).snapshot()).properties);

test('properties are written as every engine reads them, also by CLONE and RESTORE', async () => {
  const given = `LOCATION '${weir.lake}/spelled' TBLPROPERTIES ('DELTA.deletedfileretentionduration' = '1 Week 2 days',
    'delta.targetFileSize' = '2mb', 'delta.checkpointPolicy' = 'Classic', 'delta.autooptimize.optimizewrite' = 'TRUE')`;
  const { c, t, path } = await table(given);
  const portable = {
    [FILES]: 'interval 9 days',
    'delta.targetFileSize': '2097152',
    'delta.checkpointPolicy': 'classic',
    'delta.autoOptimize.optimizeWrite': 'true',
  };
  expect(await propertiesAt(path)).toEqual(portable);
  await weir.sql(`DROP TABLE ${t}; CREATE TABLE ${t} ${given}`);
  await setOutside(weir, path, { [FILES]: '9 days' });
  await weir.sql(`CREATE TABLE ${c}.s.clone SHALLOW CLONE ${t};
    ALTER TABLE ${t} SET TBLPROPERTIES ('${FILES}' = '1 day'); RESTORE ${t} TO VERSION AS OF 3`);
  expect(await propertiesAt(await pathOf(weir, `${c}.s.clone`))).toEqual(portable);
  expect(await propertiesAt(path)).toEqual(portable);
});

test('a spelling that engines ignore is mended, unless that lets them delete under a hold or breaks the table', async () => {
  const { t, path } = await table(`LOCATION '${weir.lake}/misspelled'`);
  const unsupported = { 'delta.enabledeletionvectors': 'true' };
  const stored = {
    [FILES]: '365 days',
    [LOG]: '1 day',
    'delta.enableexpiredlogcleanup': 'FALSE',
    ...unsupported,
  };
  await setOutside(weir, path, { ...stored, 'weir.retention.mode': 'report' });
  expect(await findings(t)).toEqual(Array(4).fill('PROPERTY_SPELLING'));
  await enforce(t);
  await setOutside(weir, path, { 'weir.retention.mode': undefined });
  await weir.sql(`CREATE LEGAL HOLD h ON ${t}; ENFORCE RETENTION ON TABLE ${t} DRY RUN`);
  expect(await propertiesAt(path)).toEqual(stored);

  expect((await enforce(t)).slice(0, 3)).toEqual(['FILES RESTORED', 'LOG REPORTED', 'PROPERTIES RESTORED']);
  const mended = { [FILES]: 'interval 365 days', 'delta.enableExpiredLogCleanup': 'false', ...unsupported };
  expect(await propertiesAt(path)).toEqual({ ...mended, [LOG]: '1 day' });
  await weir.sql(`DROP LEGAL HOLD h ON ${t}; ENFORCE RETENTION ON TABLE ${t}`);
  expect(await propertiesAt(path)).toEqual({ ...mended, [LOG]: 'interval 1 day' });
  expect(await findings(t)).toEqual(['PROPERTY_SPELLING']);
  expect((await weir.service(Lake).table(path).snapshot()).protocol.minReaderVersion).toBe(1);
});

test('a floor is written to unset properties, turns on no clean-up, and takes them along when it goes', async () => {
  const { c, t, path } = await table(`LOCATION '${weir.lake}/floored'`);
  const floored = { [FILES]: 'interval 40 days', [LOG]: 'interval 40 days' };
  await weir.sql(
    `CREATE RETENTION FLOOR f ON SCHEMA ${c}.s KEEP '40 days'; CREATE TABLE ${c}.s.later (id INT)`,
  );
  expect(await propertiesAt(await pathOf(weir, `${c}.s.later`))).toMatchObject(floored);
  expect(await propertiesAt(path)).toMatchObject(floored);
  for (const sql of [
    `ALTER TABLE ${t} UNSET TBLPROPERTIES ('${FILES}')`,
    `RESTORE ${t} TO VERSION AS OF 2`,
  ]) {
    await weir.sql(sql);
    expect(await propertiesAt(path)).toMatchObject(floored);
  }
  await setOutside(weir, path, { [FILES]: undefined, 'weir.retention.mode': 'report' });
  expect(await findings(t)).toEqual(['RETENTION_BELOW_FLOOR']);
  expect(await enforce(t)).toContain('FILES RESTORED');
  await weir.sql(`ALTER TABLE ${t} UNSET TBLPROPERTIES ('weir.retention.mode')`);
  pass(50 * DAY, path);
  expect(await enforce(t)).toContain('FILES REPORTED');
  expect(dataIn(path)).toHaveLength(2);
  await weir.sql(
    `ALTER TABLE ${t} SET TBLPROPERTIES ('${LOG}' = '40 days'); DROP RETENTION FLOOR f ON SCHEMA ${c}.s`,
  );
  expect(await propertiesAt(path)).toEqual({ [LOG]: 'interval 40 days' });
});

test('a tag or a move that brings a table under a floor writes the floor at once', async () => {
  const [tagged, moved] = [await table(), await table()];
  await weir.sql(`CREATE RETENTION FLOOR f ON CATALOG ${tagged.c} KEEP '40 days' WITH TAGS (kept);
    CREATE SCHEMA ${moved.c}.kept; CREATE RETENTION FLOOR f ON SCHEMA ${moved.c}.kept KEEP '40 days'`);
  expect(await propertiesAt(tagged.path)).toEqual({});
  await weir.sql(`ALTER TABLE ${tagged.t} ALTER COLUMN id SET TAGS ('kept');
    ALTER TABLE ${moved.t} RENAME TO ${moved.c}.kept.t`);
  for (const { path } of [tagged, moved])
    expect(await propertiesAt(path)).toMatchObject({
      [FILES]: 'interval 40 days',
      [LOG]: 'interval 40 days',
    });
});

test('a floor mends a longer retention that engines would ignore, in any mode', async () => {
  const { t, path } = await table();
  await setOutside(weir, path, { [FILES]: '400 days', 'weir.retention.mode': 'report' });
  await weir.sql(`REFRESH TABLE ${t}; CREATE RETENTION FLOOR f ON TABLE ${t} KEEP '20 days'`);
  expect(await propertiesAt(path)).toMatchObject({ [FILES]: 'interval 400 days' });
});

test('a hold stops vacuum, expiry, dropping, moving and write credentials', async () => {
  const { c, t, path } = await table(EXPIRING);
  await weir.sql(`CREATE SCHEMA ${c}.other; CREATE LEGAL HOLD h ON SCHEMA ${c}.s COMMENT 'case 7'`);
  pass(40 * DAY, path);
  for (const sql of [
    `VACUUM ${t}`,
    `DROP TABLE ${t}`,
    `DROP CATALOG ${c} CASCADE`,
    `ALTER TABLE ${t} RENAME TO ${c}.other.t`,
  ])
    expect(await codeOf(sql)).toBe('LEGAL_HOLD');
  expect(await enforce(t)).toEqual(['ROWS BLOCKED', 'FILES BLOCKED', 'TRANSACTIONS REPORTED', 'LOG BLOCKED']);
  expect((await tableKeys(weir, weir, t, 'READ_WRITE')).status).toBe(409);
  await weir.sql(`DROP LEGAL HOLD h ON SCHEMA ${c}.s`);
  await enforce(t);
  expect(await weir.rows(`SELECT id FROM ${t}`)).toEqual([{ id: 3 }]);
});

test('a hold that is placed during a run stops it before its next batch', async () => {
  const { t, path } = await table();
  for (let index = 0; index < 1499; index++) writeFileSync(join(path, `stray-${index}`), '');
  pass(8 * DAY, path);
  const storage = await weir.service(Lake).table(path).storage();
  const deleteFiles = storage.delete.bind(storage);
  vi.spyOn(storage, 'delete').mockImplementationOnce(async (urls) => {
    await weir.sql(`CREATE LEGAL HOLD h ON ${t}`);
    await deleteFiles(urls);
  });
  expect(await codeOf(`VACUUM ${t}`)).toBe('LEGAL_HOLD');
  expect(dataIn(path)).toHaveLength(501);
  expect(await weir.rows(`SHOW RETENTION RUNS ON ${t}`)).toMatchObject([
    { outcome: 'BLOCKED', num_files: 1000 },
  ]);
});

test('a floor on a clone keeps files of its source, also while the clone is dropped', async () => {
  const { c, t, path } = await table();
  const clone = `${c}.s.clone`;
  await weir.sql(`CREATE TABLE ${clone} SHALLOW CLONE ${t} VERSION AS OF 1;
    CREATE RETENTION FLOOR f ON TABLE ${clone} KEEP '30 days'; DELETE FROM ${clone}`);
  const folders = [path, await pathOf(weir, clone)];
  const vacuumedAfter = async (days: number) => {
    pass(days * DAY, ...folders);
    return (await weir.rows(`VACUUM ${t}`))[0]?.['num_files'];
  };
  expect(await vacuumedAfter(10)).toBe(0);
  await weir.sql(`DROP TABLE ${clone}`);
  expect(await vacuumedAfter(5)).toBe(0);
  await weir.sql(`UNDROP TABLE ${clone}`);
  expect(await weir.rows(`SELECT id FROM ${clone} VERSION AS OF 0`)).toEqual([{ id: 1 }]);
  expect(await vacuumedAfter(16)).toBe(1);
});

test('clones keep their files when the source is dropped and registered again', async () => {
  const { c, t, path } = await table(`LOCATION '${weir.lake}/again'`);
  const clone = `${c}.s.clone`;
  await weir.sql(`CREATE TABLE ${clone} SHALLOW CLONE ${t} VERSION AS OF 1;
    DROP TABLE ${t}; CREATE TABLE ${t} LOCATION '${path}'`);
  pass(8 * DAY, path);
  expect(await weir.rows(`VACUUM ${t}`)).toMatchObject([{ num_files: 0 }]);
  await weir.sql(`DROP TABLE ${clone}`);
  expect(await weir.rows(`VACUUM ${t}`)).toMatchObject([{ num_files: 0 }]);
  pass(8 * DAY, path);
  await weir.service(Purger).purgeDue(new Date());
  expect(await weir.rows(`VACUUM ${t}`)).toMatchObject([{ num_files: 1 }]);
});

test('rows do not expire through a link that has replaced the folder', async () => {
  const held = await table(EXPIRING);
  const { t, path } = await table(`LOCATION '${weir.lake}/swapped'`);
  await weir.sql(`CREATE LEGAL HOLD h ON ${held.t}`);
  renameSync(path, `${path}-moved`);
  symlinkSync(held.path, path);
  expect(await codeOf(`ENFORCE RETENTION ON TABLE ${t}`)).toBe('LOCATION_NOT_ALLOWED');
  expect(await weir.rows(`SELECT id FROM ${held.t} ORDER BY id`)).toEqual([{ id: 2 }, { id: 3 }]);
});

test('a fault during row expiry loses nothing, and a run with ASYNC finishes it', async () => {
  const { t, path } = await table(EXPIRING);
  const ids = () => weir.rows(`SELECT id FROM ${t} ORDER BY id`);
  const storage = await weir.service(Lake).table(path).storage();
  const fault = vi
    .spyOn(storage, 'putIfAbsent')
    .mockRejectedValue(new WeirError('STORAGE_UNAVAILABLE', 'No disk'));
  expect(await codeOf(`ENFORCE RETENTION ON TABLE ${t}`)).toBe('STORAGE_UNAVAILABLE');
  fault.mockRestore();
  expect(await weir.rows(`SHOW RETENTION RUNS ON ${t}`)).toMatchObject([{ kind: 'ROWS', outcome: 'FAILED' }]);
  expect(await ids()).toEqual([{ id: 2 }, { id: 3 }]);

  const [queued] = await weir.rows(`ENFORCE RETENTION ON TABLE ${t} ASYNC`);
  const jobs = weir.service(Jobs);
  const id = String(queued?.['job_id']);
  while (!(await jobs.get(id))!.finishedAt) await new Promise((resolve) => setTimeout(resolve, 100));
  expect(await jobs.get(id)).toMatchObject({ state: 'SUCCEEDED' });
  expect(await ids()).toEqual([{ id: 3 }]);
}, 60_000);

test('faulty properties are refused through Weir, and are findings that stop all deleting otherwise', async () => {
  const { t, path } = await table();
  for (const pair of [
    "column' = 'id",
    "column' = 'gone",
    "duration' = '-3 days",
    "mode' = 'off",
    "mod' = 'report",
  ])
    expect(await codeOf(`ALTER TABLE ${t} SET TBLPROPERTIES ('weir.retention.${pair}')`)).toBe(
      'INVALID_ARGUMENT',
    );
  await setOutside(weir, path, { [FILES]: '1 month' });
  pass(90 * DAY, path);
  expect(await enforce(t)).toEqual(['ROWS', 'FILES', 'TRANSACTIONS', 'LOG'].map((kind) => `${kind} BLOCKED`));
  expect(dataIn(path)).toHaveLength(2);
  for (const file of dataIn(path)) rmSync(file);
  expect(await findings(t)).toEqual(['RETENTION_PROPERTY_INVALID', 'MISSING_FILE']);
});

test('GraphQL shows what goes next, and commits are harvested before the log is cleaned', async () => {
  const { t, path } = await table("TBLPROPERTIES ('delta.setTransactionRetentionDuration' = '1 day')");
  await weir.sql(
    `CHECKPOINT ${t}; SET txnAppId = 'a'; SET txnVersion = 1; INSERT INTO ${t} VALUES (4, NULL)`,
  );
  pass(40 * DAY, path);
  const look = () =>
    weir.graphql(`{ table(name: "${t}") { retention { rules { source } } legalHolds { name } retentionFloors { name }
      retentionOutlook { oldestReadableVersion reclaimableFiles versions { keptUntil } } commits { nodes { version } } } }`);
  expect(await look()).toHaveProperty('table.retentionOutlook.reclaimableFiles', '1');
  const enforced = await weir.graphql(
    `mutation { enforceRetention(name: "${t}") { run { steps { files rows } } } }`,
  );
  expect(enforced).toHaveProperty('enforceRetention.run.steps', [
    { files: '0', rows: '0' },
    { files: '1', rows: '0' },
    { files: '0', rows: '1' },
    { files: '2', rows: '0' },
  ]);
  // The checkpoint that dropped the transaction id counts from the next run on.
  expect(await weir.rows(`ENFORCE RETENTION ON TABLE ${t}`)).toMatchObject([{}, {}, {}, { num_files: 2 }]);
  const later = await look();
  expect(later).toHaveProperty('table.retentionOutlook.oldestReadableVersion', '3');
  expect(later).toHaveProperty('table.commits.nodes.length', 4);
});

test('under random work every version in its window reads, and no expired file remains', async () => {
  let removed = 0;
  for (const seed of seeds(2, 40))
    removed += await playRandomly(weir, await catalog(), new Random(seed), pass);
  expect(removed).toBeGreaterThan(0);
}, 600_000);
