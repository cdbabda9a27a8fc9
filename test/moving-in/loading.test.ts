import { cp, mkdir, rm, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { SyncJobs } from '#lib/catalog/internal';
import { Database } from '#lib/store/internal';
import { CatalogSync1799000001600 } from '../../migrations/1799000001600-catalog-sync.js';
import type { WeirClient } from '../support/client.js';
import { startWeir, type TestWeir } from '../support/weir.js';

const SOON = { timeout: 20_000, interval: 50 };

let weir: TestWeir;
let ana: WeirClient;
let bo: WeirClient;
let template: string;

beforeAll(async () => {
  weir = await startWeir({ followSeconds: 0 });
  template = await weir.writeTable('template', { columns: { id: 'long' } });
  await weir.sql('CREATE USER ana; CREATE USER bo');
  [ana, bo] = [await weir.as('ana'), await weir.as('bo')];
});
afterAll(() => weir?.stop());

async function lay(root: string, ...folders: string[]): Promise<string> {
  for (const folder of folders) await cp(template, join(weir.lake, root, folder), { recursive: true });
  return join(weir.lake, root);
}

const lines = async (client: WeirClient, sql: string) =>
  (await client.rows(sql)).map(({ table, status }) => `${table} ${status}`);

const ended = (id: unknown) =>
  vi.waitFor(async () => {
    const [job] = await weir.rows(`SHOW JOB '${id}'`);
    expect(job!['finished_at']).not.toBeNull();
    return job!;
  }, SOON);

test('SYNC CATALOG names each table by its path, and has a row for whatever it leaves', async () => {
  const folders = [
    'crm/customers',
    'shop/customers',
    'shop/eu/Orders',
    'top',
    'Q1 100%/a.b',
    'hr /x',
    '.old/t',
  ];
  const root = await lay('named', ...folders, 'twins/T', 'twins/t');
  await symlink(template, join(root, 'link'));
  const sync = `SYNC CATALOG named FROM '${root}'`;
  const expected = (status: string) => [
    'null SKIPPED',
    `named.\`q1 100%\`.\`a.b\` ${status}`,
    `named.crm.customers ${status}`,
    'named.`hr `.x FAILED',
    'null SKIPPED',
    `named.shop.customers ${status}`,
    `named.shop.eu_orders ${status}`,
    `named.default.top ${status}`,
    'named.twins.t FAILED',
    'named.twins.t FAILED',
  ];
  await weir.sql('CREATE CATALOG named');
  const schemas = await weir.rows('SHOW SCHEMAS IN named');
  expect(await lines(weir, `${sync} DRY RUN`)).toEqual(expected('WOULD_REGISTER'));
  expect(await weir.rows('SHOW SCHEMAS IN named')).toEqual(schemas);
  expect(await lines(weir, sync)).toEqual(expected('REGISTERED'));
  expect(await lines(weir, sync)).toEqual(expected('ALREADY_REGISTERED'));

  await weir.sql(`DROP TABLE named.crm.customers; CREATE TABLE named.crm.twin LOCATION '${root}/twins/T'`);
  await rm(join(root, 'top'), { recursive: true });
  const { syncCatalog } = await weir.graphql<{ syncCatalog: { tables: object[] } }>(
    `mutation { syncCatalog(catalog: "named", from: "${root}") { tables { table status } } }`,
  );
  expect(syncCatalog.tables).toEqual(
    expect.arrayContaining([
      { table: 'named.crm.customers', status: 'DROPPED' },
      { table: 'named.default.top', status: 'VANISHED' },
      { table: 'named.twins.t', status: 'REGISTERED' },
    ]),
  );
  expect(await weir.rows('SHOW TABLES IN named.default')).toHaveLength(1);

  await weir.sql('DROP CATALOG named CASCADE; CREATE CATALOG named');
  expect(await weir.rows(`SYNC CATALOG named FROM '${root}/crm'`)).toMatchObject([
    { status: 'REGISTERED', message: null },
  ]);
});

test('the migration finds the tables that were dropped before it', async () => {
  const root = await lay('older', 'a/gone', 'b/gone', 'b/kept');
  const sync = `SYNC CATALOG older FROM '${root}'`;
  await weir.sql(`CREATE CATALOG older; ${sync}; DROP SCHEMA older.a CASCADE; DROP TABLE older.b.gone`);
  const database = weir.service(Database);
  const migration = new CatalogSync1799000001600();
  const runner = {
    query: (sql: string) => database.query(`DO $$ BEGIN ${sql.replace(/;?\s*$/, ';')} END $$`),
  };
  await migration.down(runner as never);
  await migration.up(runner as never);
  expect(await lines(weir, sync)).toEqual([
    'older.a.gone DROPPED',
    'older.b.gone DROPPED',
    'older.b.kept ALREADY_REGISTERED',
  ]);
});

test('a sync runs as a job, with progress and a report', async () => {
  const root = await lay('queued 100%', 'a/t', 'b/t');
  await weir.sql('CREATE CATALOG queued');
  const [{ job_id: id } = {}] = await weir.rows(`SYNC CATALOG queued FROM '${root}' ASYNC`);
  expect(await ended(id)).toMatchObject({
    state: 'SUCCEEDED',
    done: 2,
    total: 2,
    result: '{"REGISTERED":2}',
  });
  expect(await weir.graphql(`{ syncReport(job: "${id}", first: 1) { nodes { table location } } }`)).toEqual({
    syncReport: { nodes: [{ table: 'queued.b.t', location: `${root}/b/t` }] },
  });
  await expect(bo.sql(`SHOW SYNC REPORT FOR JOB '${id}'`)).rejects.toThrow(/does not exist/);
  await expect(bo.sql(`SYNC CATALOG queued FROM '${root}' ASYNC`)).rejects.toThrow(/does not exist/);
});

test('a sync of one schema runs as a job too, in SQL and in GraphQL', async () => {
  const root = await lay('flat', 'a/t', 'b/u');
  await weir.sql('CREATE CATALOG flat; CREATE SCHEMA flat.s');
  const [{ job_id: dry } = {}] = await weir.rows(`SYNC SCHEMA flat.s FROM '${root}' DRY RUN ASYNC`);
  expect(await ended(dry)).toMatchObject({ kind: 'SYNC SCHEMA', total: 2, result: '{"WOULD_REGISTER":2}' });
  const start = `mutation { startSchemaSync(schema: "flat.s", from: "${root}") { job { id } } }`;
  const { id } = (await weir.graphql<{ startSchemaSync: { job: { id: string } } }>(start)).startSchemaSync
    .job;
  await ended(id);
  expect(await lines(weir, `SHOW SYNC REPORT FOR JOB '${id}'`)).toEqual([
    'flat.s.u REGISTERED',
    'flat.s.t REGISTERED',
  ]);
  await expect(bo.sql(`SYNC SCHEMA flat.s FROM '${root}' ASYNC`)).rejects.toThrow(/does not exist/);
});

test("a schedule runs once, with its author's privileges of the day, and its failure shows", async () => {
  const root = await lay('timed', 'a/t', 'a/u');
  await weir.sql(`
    CREATE CATALOG timed; GRANT USE CATALOG, CREATE SCHEMA ON CATALOG timed TO ana, bo;
    CREATE EXTERNAL LOCATION timed URL '${root}'; GRANT CREATE EXTERNAL TABLE ON EXTERNAL LOCATION timed TO ana, bo`);
  const schedule = `SYNC CATALOG timed FROM '${root}' SCHEDULE EVERY`;
  await expect(ana.sql(`${schedule} 1 MINUTE`)).rejects.toThrow(/every 5 minutes/);
  const [{ schedule_id: id } = {}] = await ana.rows(`${schedule} 1 HOUR`);
  const shown = async (client = ana) => (await client.rows('SHOW SYNC SCHEDULES IN CATALOG timed'))[0];
  await ended(await vi.waitUntil(async () => (await shown())!['last_job_id'], SOON));
  expect(await shown()).toMatchObject({
    state: 'SUCCEEDED',
    every_minutes: 60,
    author: 'ana',
    location: root,
  });

  const jobs = weir.service(SyncJobs);
  const runAgain = async () => {
    expect(await jobs.queueDue()).toEqual([]);
    await weir.service(Database).query(`UPDATE sync_schedules SET next_run_at = now() - interval '5 hours'`);
    const ids = (await Promise.all([jobs.queueDue(), jobs.queueDue()])).flat();
    expect(ids).toHaveLength(1);
    return ended(ids[0]);
  };
  const findings = async () => (await weir.rows('SHOW FINDINGS ON CATALOG timed')).map(({ kind }) => kind);
  await lay('timed', 'b/t');
  await rm(join(root, 'a/u'), { recursive: true });
  await runAgain();
  expect(await lines(ana, 'SHOW SYNC REPORT FOR CATALOG timed LIMIT 2')).toEqual([
    'timed.b.t REGISTERED',
    'timed.a.u VANISHED',
  ]);
  expect(await findings()).toContain('TABLES_VANISHED');
  expect(await weir.rows('SHOW SYNC REPORT FOR CATALOG timed LIMIT 1')).toMatchObject([{ location: null }]);
  expect([await shown(bo), await bo.rows('SHOW SYNC REPORT FOR CATALOG timed')]).toEqual([undefined, []]);
  await expect(bo.sql(`${schedule} 1 DAY`)).rejects.toThrow(/MANAGE/);
  await expect(bo.sql(`DROP SYNC SCHEDULE '${id}'`)).rejects.toThrow(/does not exist/);

  await weir.sql('REVOKE CREATE SCHEMA ON CATALOG timed FROM ana');
  expect(await runAgain()).toMatchObject({ state: 'FAILED', error_code: 'PERMISSION_DENIED' });
  expect(await shown()).toMatchObject({ state: 'FAILED', error: expect.stringContaining('CREATE SCHEMA') });
  expect(await findings()).toContain('SYNC_FAILING');

  expect(await weir.graphql('{ syncSchedules { nodes { id state error } } }')).toEqual({
    syncSchedules: { nodes: [{ id, state: 'FAILED', error: null }] },
  });
  await weir.graphql(`mutation { dropSyncSchedule(id: "${id}") { warnings } }`);
  expect([await shown(), await findings()]).toEqual([
    undefined,
    expect.not.arrayContaining(['SYNC_FAILING']),
  ]);
});

test('a mapping table from a spreadsheet decides who sees which rows, and files need their privileges', async () => {
  const inbox = join(weir.lake, 'inbox');
  await mkdir(inbox);
  await writeFile(join(inbox, 'a.csv'), '\ufeffCode ;Who\r\n007;ana\r\n;\r\n7;bo\r\n');
  await writeFile(join(inbox, 'b.csv'), 'who,code\nana,7,extra\n');
  await weir.sql(`
    CREATE CATALOG m; CREATE SCHEMA m.s; CREATE TABLE m.s.template LOCATION '${template}';
    CREATE TABLE m.s.map (who STRING, code STRING);
    CREATE TABLE m.s.t (code STRING); INSERT INTO m.s.t VALUES ('007'), ('7');
    CREATE ROW FILTER own ON m.s.t AS (current_user() IN (SELECT who FROM m.s.map WHERE code = t.code));
    GRANT USE CATALOG, USE SCHEMA, SELECT, MODIFY ON CATALOG m TO ana`);
  const copy = (from: string) =>
    `COPY INTO m.s.map FROM '${from}' FILEFORMAT = CSV FORMAT_OPTIONS ('header' = 'true')`;
  await expect(ana.sql(copy(inbox))).rejects.toThrow(/not in an external location/);
  await expect(
    weir.sql(`COPY INTO m.s.map FROM '${weir.lake}/template/_delta_log' FILEFORMAT = JSON`),
  ).rejects.toThrow(/overlaps a table/);
  await weir.sql(
    `CREATE EXTERNAL LOCATION inbox URL '${inbox}'; GRANT READ FILES ON EXTERNAL LOCATION inbox TO ana`,
  );
  await expect(ana.sql(copy(inbox))).rejects.toThrow(/b\.csv, line 2, the row has more values/);
  expect(await ana.rows('SELECT * FROM m.s.map')).toEqual([]);

  await rm(join(inbox, 'b.csv'));
  expect(await ana.rows(copy(inbox))).toMatchObject([{ num_inserted_rows: 2 }]);
  expect(await ana.rows(copy(inbox))).toMatchObject([{ num_inserted_rows: 0, num_skipped_files: 1 }]);
  expect(await ana.rows('SELECT * FROM m.s.t')).toEqual([{ code: '007' }]);

  await writeFile(join(inbox, 'c.csv'), '7\tana\n');
  await ana.sql(`COPY INTO m.s.map (code, who) FROM '${inbox}/c.csv' FILEFORMAT = CSV`);
  expect(await ana.rows('SELECT * FROM m.s.t')).toHaveLength(2);
});

test('a schedule does not publish a table that was dropped from another catalog', async () => {
  const root = await lay('wide', 'hr/pay', 'law/cases', 'shop/items');
  await weir.sql(`
    CREATE CATALOG wide; CREATE CATALOG hr; CREATE CATALOG law; CREATE SCHEMA hr.s; CREATE SCHEMA law.s;
    CREATE TABLE hr.s.pay LOCATION '${root}/hr/pay'; CREATE TABLE law.s.cases LOCATION '${root}/law/cases';
    DROP TABLE hr.s.pay; DROP CATALOG law CASCADE`);
  const sync = `SYNC CATALOG wide FROM '${root}'`;
  await weir.sql(`${sync} SCHEDULE EVERY 1 DAY`);
  const lastJob = async () => (await weir.rows('SHOW SYNC SCHEDULES IN CATALOG wide'))[0]!['last_job_id'];
  await ended(await vi.waitUntil(lastJob, SOON));
  expect((await lines(weir, 'SHOW SYNC REPORT FOR CATALOG wide')).sort()).toEqual([
    'wide.hr.pay DROPPED',
    'wide.law.cases DROPPED',
    'wide.shop.items REGISTERED',
  ]);
  expect(await lines(weir, sync)).toContain('wide.hr.pay REGISTERED');
});

test('COPY INTO reads no file through a link or a pattern', async () => {
  const [open, shut] = [join(weir.lake, 'open'), join(weir.lake, 'shut')];
  for (const folder of ['linked', 'named', 'nested/volume'])
    await mkdir(join(open, folder), { recursive: true });
  await mkdir(shut);
  for (const folder of [shut, join(open, 'nested/volume')])
    await writeFile(join(folder, 's.csv'), 'v\nsecret\n');
  await symlink(join(shut, 's.csv'), join(open, 'linked/s.csv'));
  await symlink(shut, join(open, 'linked/folder'));
  await writeFile(join(open, 'named/*.csv'), 'v\nstar\n');
  await writeFile(join(open, 'named/other.csv'), 'v\nsecret\n');
  await weir.sql(`
    CREATE CATALOG links; CREATE SCHEMA links.s; CREATE TABLE links.s.t (v STRING);
    GRANT USE CATALOG, USE SCHEMA, SELECT, MODIFY ON CATALOG links TO bo;
    CREATE EXTERNAL LOCATION open URL '${open}'; GRANT READ FILES ON EXTERNAL LOCATION open TO bo;
    CREATE EXTERNAL VOLUME links.s.v LOCATION '${open}/nested/volume'`);
  const copy = (from: string) => `COPY INTO links.s.t FROM '${open}/${from}' FILEFORMAT = CSV`;
  for (const from of [
    'linked',
    'linked/s.csv',
    'linked/folder',
    '../shut',
    '../sh*/s.csv',
    'nested',
    'nested/volume',
  ])
    expect((await bo.refusal(copy(from))).message).not.toContain('secret');
  await bo.sql(copy('named/*.csv'));
  expect(await bo.rows('SELECT v FROM links.s.t')).toEqual([{ v: 'star' }]);
});
