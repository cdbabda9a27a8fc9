import { hash } from 'node:crypto';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { S3Client } from '@aws-sdk/client-s3';
import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest';
import { type Action, LocalStorage } from '#lib/core';
import { FileNames } from '../../libs/governed-read/src/files/file-names.js';
import { ReadRecords } from '../../libs/governed-read/src/files/gateway/read-records.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import { accessKeyFor, type Keys, s3ClientOf } from './client.fixture.js';
import { dateCommits, logName, ServedLog } from './history.fixture.js';

const FEED = `TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true')`;

let weir: TestWeir;
let keys: Keys;
let s3: S3Client;

beforeAll(async () => {
  weir = await startWeir();
  await weir.sql(`CREATE CATALOG c; CREATE SCHEMA c.s; CREATE GROUP wide;
    CREATE USER ana; GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG c TO ana`);
  keys = await accessKeyFor(weir, 'ana');
  s3 = s3ClientOf(weir, keys);
});
afterEach(() => {
  vi.restoreAllMocks();
  vi.useRealTimers();
});
afterAll(() => weir?.stop());

/** Of which ana sees department A. `$` stands for its name. */
async function create(name: string, statements: string, clauses = '') {
  const [table, path] = [`c.s.${name}`, join(weir.lake, name)];
  const sql = (text: string) => weir.sql(text.replaceAll('$', table));
  await sql(`CREATE TABLE $ (id INT, dept STRING, n INT) ${clauses} LOCATION '${path}';
    CREATE ROW FILTER f ON $ AS (dept = 'A' OR is_member('wide')) EXCEPT admins; ${statements}`);
  return { log: new ServedLog(s3, table), path, sql };
}

const addsIn = (actions: Action[]) => actions.flatMap(({ add }) => add ?? []);
const idIn = (actions: Action[]) => actions.find(({ metaData }) => metaData)!.metaData!.id;
const DENIED = { name: 'AccessDenied' };
const TWO = "INSERT INTO $ VALUES (1, 'A', 0), (2, 'B', 0)";

test('a listing has every version at its time, and reads no data file again', async () => {
  const { log, path } = await create('listed', `${TWO}; ${TWO}; DELETE FROM $ WHERE id = 2`);
  const first = Date.UTC(2024, 0, 1, 0, 0, 0, 250);
  await dateCommits(path, first);
  await log.hint();
  const head = vi.spyOn(LocalStorage.prototype, 'head');
  const listed = await log.list(0);
  expect(head.mock.calls.filter(([url]) => url.endsWith('.parquet'))).toEqual([]);
  const commits = listed.filter((each) => each.path.endsWith('.json'));
  expect(commits.map(({ time }) => time)).toEqual([0, 1, 2, 3].map((minute) => first + minute * 60_000));
  expect(new Set([...listed.slice(0, -3), ...commits].map(({ size }) => size)).size).toBe(2);

  const { path: padded, size } = listed.at(-6)!;
  const exact = await log.get(logName(2, 'checkpoint.parquet'));
  const footer = exact.readUInt32LE(exact.length - 8) + 8;
  expect(await log.get(padded, `bytes=${size - footer - 2}-`)).toEqual(
    Buffer.concat([Buffer.alloc(2), exact.subarray(-footer)]),
  );
  expect(await log.get(padded, `bytes=0-${exact.length - footer + 1}`)).toEqual(
    Buffer.concat([exact.subarray(0, -footer), Buffer.alloc(2)]),
  );
});

test('following a commit costs the same at two table sizes, and makes no checkpoint', async () => {
  const costs = [];
  for (const files of [3, 90]) {
    const rows = Array.from({ length: files }, (_, n) => `(1, 'A', ${n}), (2, 'B', ${n})`);
    const { log, sql } = await create(
      `sized${files}`,
      `INSERT INTO $ VALUES ${rows.join()}`,
      `PARTITIONED BY (n) ${FEED}`,
    );
    expect(addsIn(await log.checkpoint(await log.hint()))).toHaveLength(files);
    await sql(`${TWO}; UPDATE $ SET id = 7 WHERE n = 1`);
    const spies = [
      vi.spyOn(LocalStorage.prototype, 'head'),
      vi.spyOn(FileNames.prototype, 'locator'),
    ] as const;
    expect([await log.hint(), await log.checkpoints()]).toEqual([1, [0, 1]]);
    expect((await log.list(2)).map(({ path }) => path).slice(0, -1)).toEqual([
      logName(2, 'json'),
      logName(3, 'json'),
    ]);
    for (const version of [2, 3])
      expect(await log.changes(await log.commit(version))).toHaveLength(version - 1);
    costs.push([
      spies[0].mock.calls.filter(([url]) => url.endsWith('.parquet')).length,
      spies[1].mock.calls.length,
    ]);
    vi.restoreAllMocks();
  }
  expect(costs[0]![0]).toBeGreaterThan(0);
  expect(costs[1]).toEqual(costs[0]);
});

test('a vacuumed or cleaned version is refused, and the latest still reads', async () => {
  const { log, sql, path } = await create('vacuumed', TWO, FEED);
  await log.hint();
  await sql(`DELETE FROM $ WHERE id = 1; ${TWO}; VACUUM $ RETAIN 0 HOURS FORCE; CHECKPOINT $`);
  const latest = (await log.checkpoints()).at(-1)!;
  expect(await log.rows(addsIn(await log.checkpoint(latest)))).toEqual([{ id: 1, dept: 'A', n: 0 }]);
  await sql(`CREATE COLUMN MASK m ON $ COLUMN n USING NULL`);
  await expect(log.checkpoint(1)).rejects.toThrow(/was vacuumed.*oldest version that still reads is 2/);
  expect(await log.commit(1)).toMatchObject([
    { commitInfo: { operation: 'UNAVAILABLE' } },
    { protocol: { readerFeatures: ['weirVersionIsUnavailable'] } },
    { metaData: { configuration: { 'delta.enableChangeDataFeed': 'false' } } },
  ]);
  for (const version of [0, 1]) await rm(join(path, logName(version, 'json')));
  // Any change makes the gateway forget the versions that it has just opened.
  await sql(`${TWO}; CREATE GROUP later`);
  expect((await log.checkpoints())[0]).toBe(2);
  await expect(log.checkpoint(0)).rejects.toThrow(/cleaned up/);
  await expect(log.commit(0)).rejects.toMatchObject({ name: 'NoSuchKey' });
});

test("the table's id and its files' names follow what the reader sees, and nothing else", async () => {
  const { log, sql } = await create('named', TWO);
  const first = await log.commit(1);
  await sql(`CREATE USER bo; GRANT SELECT ON TABLE $ TO bo; CREATE TABLE c.s.other (id INT) LOCATION '${weir.lake}/other';
    CREATE COLUMN MASK m ON $ COLUMN n USING NULL EXCEPT ana, admins; ALTER TABLE $ ADD COLUMN more INT`);
  expect(await log.commit(1)).toEqual(first);
  expect(idIn(await log.commit(2))).toBe(idIn(first));
  await sql('ALTER GROUP wide ADD ana');
  try {
    expect(idIn(await log.commit(1))).not.toBe(idIn(first));
    await expect(log.rows(addsIn(first))).rejects.toMatchObject({ name: 'AccessDenied' });
  } finally {
    await sql('ALTER GROUP wide REMOVE ana');
  }
});

test.each([
  ['with', FEED],
  ['without', ''],
])('a commit that changes only hidden rows says nothing, %s a change feed', async (name, clauses) => {
  const { log } = await create(
    `quiet_${name}`,
    `${TWO}; UPDATE $ SET n = 5 WHERE dept = 'B'; DELETE FROM $ WHERE id = 2`,
    clauses,
  );
  for (const version of [2, 3]) {
    const actions = await log.commit(version);
    expect(Object.keys(actions[0]!.commitInfo!)).toEqual(['timestamp', 'operationParameters', 'engineInfo']);
    expect(actions.slice(2)).toMatchObject([
      { remove: { dataChange: false } },
      { add: { dataChange: false } },
    ]);
  }
});

test('rows that swap places across the filter are no pair, at the gateway and in SQL', async () => {
  const { log } = await create(
    'swapped',
    `INSERT INTO $ VALUES (1, 'A', 0), (2, 'B', 0), (3, 'A', 0), (4, 'B', 0);
     UPDATE $ SET n = 1, dept = CASE id WHEN 1 THEN 'B' WHEN 2 THEN 'A' ELSE dept END`,
    FEED,
  );
  const fed = await (await weir.as('ana')).rows("SELECT * FROM table_changes('c.s.swapped', 2)");
  for (const changes of [fed, await log.changes(await log.commit(2))]) {
    expect(changes.map((row) => `${row['id']} ${row['_change_type']}`).sort()).toEqual([
      '1 delete',
      '2 insert',
      '3 update_postimage',
      '3 update_preimage',
    ]);
  }
});

test.each([
  ['with', FEED],
  ['without', ''],
])('an update of a masked column says nothing, %s a change feed', async (name, clauses) => {
  const { log, sql } = await create(
    `masked_${name}`,
    `${TWO}; UPDATE $ SET n = 5; CREATE COLUMN MASK m ON $ COLUMN n USING NULL`,
    clauses,
  );
  for (const change of ['DESCRIBE $', 'DROP ROW FILTER f ON $']) {
    await sql(change);
    const actions = await log.commit(2);
    expect([actions[0]!.commitInfo!['operation'], await log.changes(actions)]).toEqual([undefined, []]);
  }
});

test('the change feed is the same whatever became of hidden rows and columns', async () => {
  const ana = await weir.as('ana');
  const visible = "dept = CASE id WHEN 1 THEN 'B' WHEN 2 THEN 'A' WHEN 3 THEN 'AA' ELSE dept END";
  const updates = [
    `${visible} WHERE id < 4`,
    `${visible}, n = n + 1`,
    `${visible}, n = IF(id = 3, 9, n), id = IF(id = 5, 6, id)`,
  ];
  for (const [index, update] of updates.entries()) {
    const { log } = await create(
      `unseen${index}`,
      `INSERT INTO $ VALUES (1, 'A', 0), (2, 'B', 0), (3, 'A', 0), (4, 'A', 0), (5, 'B', 0); UPDATE $ SET ${update};
       CREATE ROW FILTER g ON $ AS (dept = 'AA'); CREATE COLUMN MASK m ON $ COLUMN n USING HIDE`,
      FEED,
    );
    const fed = await ana.rows(`SELECT id, _change_type FROM table_changes('c.s.unseen${index}', 2)`);
    for (const changes of [fed, await log.changes(await log.commit(2))]) {
      expect(changes.map((row) => `${row['id']} ${row['_change_type']}`).sort()).toEqual([
        '1 delete',
        '2 insert',
        '3 update_postimage',
        '3 update_preimage',
      ]);
    }
  }
});

test.each([
  ['with', FEED],
  ['without', ''],
])(
  'a commit that changes hidden rows and adds visible ones is an append, %s a change feed',
  async (name, clauses) => {
    const { log } = await create(
      `merged_${name}`,
      `${TWO}; MERGE INTO $ t USING (SELECT 2 AS id UNION ALL SELECT 3) s ON t.id = s.id
     WHEN MATCHED THEN UPDATE SET n = 5 WHEN NOT MATCHED THEN INSERT VALUES (s.id, 'A', 0)`,
      clauses,
    );
    const actions = await log.commit(2);
    expect(actions[0]!.commitInfo!['operation']).toBe('WRITE');
    expect(actions.flatMap(({ remove }) => remove ?? [])).toMatchObject([{ dataChange: false }]);
    expect(await log.rows(addsIn(actions).filter(({ dataChange }) => dataChange))).toMatchObject([{ id: 3 }]);
    expect(await log.changes(actions)).toMatchObject([{ id: 3, _change_type: 'insert' }]);
  },
);

test("a view's commit is refused, so that no engine replays it", async () => {
  await create('viewed', `${TWO}; CREATE VIEW c.s.v AS SELECT id FROM $`);
  const log = new ServedLog(s3, 'c.s.v');
  await expect(log.commit(await log.hint())).rejects.toThrow(/is a view, which has no time travel/);
});

test('an erasure ends the old names and keeps the id', async () => {
  const { log, sql } = await create('erased', `${TWO}; INSERT INTO $ VALUES (987654, 'A', 0)`);
  const before = await log.checkpoint(await log.hint());
  await sql("ALTER TABLE $ ALTER COLUMN id SET TAGS ('subject'); ERASE '987654' BY TAG subject IN TABLE $");
  for (const file of addsIn(before))
    await expect(log.rows([file])).rejects.toMatchObject({ name: 'AccessDenied' });
  const after = await log.checkpoint(await log.hint());
  expect([idIn(after), await log.rows(addsIn(after))]).toEqual([idIn(before), [{ id: 1, dept: 'A', n: 0 }]]);
});

test("a shallow clone's history is under its source's policies", async () => {
  const { sql } = await create('original', `${TWO}, (3, 'A', 0)`);
  await sql(
    `CREATE TABLE c.s.clone SHALLOW CLONE $ LOCATION '${weir.lake}/clone'; DELETE FROM c.s.clone WHERE id = 3`,
  );
  const log = new ServedLog(s3, 'c.s.clone');
  const [cloned, deleted] = [await log.commit(0), await log.commit(1)];
  expect(await log.rows(addsIn(cloned))).toMatchObject([{ id: 1 }, { id: 3 }]);
  expect(deleted.flatMap(({ remove }) => remove?.path ?? [])).toEqual(addsIn(cloned).map(({ path }) => path));
  expect(await log.rows(addsIn(deleted))).toMatchObject([{ id: 1 }]);
});

test('a long log is listed in pages, with in-commit timestamps where the table has them', async () => {
  const { log, path } = await create('long', '', `TBLPROPERTIES ('delta.enableInCommitTimestamps' = 'true')`);
  const first = Date.now() + 60_000;
  for (let version = 1; version <= 1300; version++)
    await writeFile(
      join(path, logName(version, 'json')),
      JSON.stringify({ commitInfo: { inCommitTimestamp: first + version } }),
    );
  const commits = (await log.list()).filter((each) => each.path.endsWith('.json')).slice(1);
  expect(commits.map(({ time }) => time - first)).toEqual(
    Array.from({ length: 1300 }, (_, index) => index + 1),
  );
});

test.each([
  ['table', 'c.s.detour_table', ''],
  ['view', 'c.s.detour_of', 'CREATE VIEW c.s.detour_of AS SELECT id, n FROM $'],
  ['vacuumed', 'c.s.detour_vacuumed', 'OPTIMIZE $; VACUUM $ RETAIN 0 HOURS FORCE'],
])('a change of policy is a detour for a session that holds the %s version', async (kind, name, more) => {
  const { sql } = await create(`detour_${kind}`, `${TWO}; ${TWO}; ${more}`);
  const log = new ServedLog(s3, name);
  const latest = await log.hint();
  const newest = async () => (await log.checkpoints()).at(-1);
  const before = await log.checkpoint((await newest())!);
  await sql('CREATE COLUMN MASK m ON $ COLUMN n USING NULL');
  expect([await newest(), await newest()]).toEqual([latest + 1, latest + 1]);
  expect((await log.list(latest)).at(-2)!.path).toBe(logName(latest, 'json'));
  await expect(log.commit(latest + 1)).rejects.toMatchObject({ name: 'NoSuchKey' });
  expect(addsIn(await log.actions((await log.list()).at(-3)!))).toMatchObject([
    { path: expect.stringContaining('Run the query again') },
  ]);
  expect(await newest()).toBe(latest);

  await expect(log.rows(addsIn(before))).rejects.toMatchObject(DENIED);
  expect(await newest()).toBe(latest + 1);
  // An engine that opens the table gets none.
  expect([await log.hint(), await newest(), await newest()]).toEqual([latest, latest, latest]);
  expect(await log.latestRows()).toMatchObject([{ n: null }, { n: null }]);
});

test('what was listed to be joined is fenced under every later policy', async () => {
  const { log, sql } = await create('fenced', TWO, FEED);
  await log.hint();
  await sql('DELETE FROM $');
  expect(await log.checkpoints()).toEqual([0, 1]);
  const isFenced = async (version: number) =>
    addsIn(await log.commit(version)).some(({ path }) => path.includes('Run the query again'));
  expect(await isFenced(2)).toBe(false);
  for (const change of ['CREATE COLUMN MASK m ON $ COLUMN n USING NULL', TWO, 'DROP COLUMN MASK m ON $']) {
    await sql(change);
    for (const _ of ['before a listing', 'after it']) {
      await expect(log.checkpoint(1)).rejects.toMatchObject(DENIED);
      expect(await isFenced(2)).toBe(true);
      await log.list();
    }
  }
  await sql(`${TWO}; ${TWO}`);
  await log.list();
  // The first has the version of a detour.
  expect([await isFenced(4), await isFenced(5)]).toEqual([true, false]);
  expect(await log.changes(await log.commit(2))).toMatchObject([{ id: 1, _change_type: 'delete' }]);
  const travelled = (await log.list()).find(({ path }) => path.startsWith(logName(1, 'checkpoint')))!;
  expect(await log.rows(addsIn(await log.actions(travelled)))).toMatchObject([{ id: 1 }]);
});

test('a commit that was fetched and never listed is fenced too, also if the policy comes back', async () => {
  const mask = 'CREATE COLUMN MASK m ON $ COLUMN n USING NULL';
  const before = await create('fetched_before', TWO);
  await before.log.hint();
  await before.sql('DELETE FROM $');
  await before.log.commit(2);
  await before.sql(mask);
  await expect(before.log.checkpoint(1)).rejects.toMatchObject(DENIED);

  const during = await create('fetched_during', TWO, 'PARTITIONED BY (id)');
  await during.log.hint();
  await during.sql(`UPDATE $ SET id = 7; ${mask}`);
  const unreadable = addsIn(await during.log.commit(2)).filter(({ stats }) => !stats);
  expect(unreadable.map(({ partitionValues }) => partitionValues)).toEqual([{}, { id: '1' }, { id: '7' }]);
  await during.sql('DROP COLUMN MASK m ON $');
  await expect(during.log.checkpoint(1)).rejects.toMatchObject(DENIED);
  expect(await during.log.latestRows()).toMatchObject([{ id: '7' }]);
});

test('a new reader gets a new checkpoint after many commits, or where the marked one was vacuumed', async () => {
  const { log, sql } = await create('reopened', TWO);
  await log.hint();
  await sql(Array.from({ length: 11 }, () => TWO).join(';'));
  expect(await log.hint()).toBe(12);
  await sql('OPTIMIZE $');
  expect(await log.hint()).toBe(12);
  await sql('VACUUM $ RETAIN 0 HOURS FORCE; CREATE GROUP after_vacuum');
  expect(await log.latestRows()).toHaveLength(12);
});

test("a query reads its files to the end when a filter's clock steps", async () => {
  vi.useFakeTimers({ toFake: ['Date'], shouldAdvanceTime: true });
  const { log } = await create(
    'clocked',
    `${TWO}; ${TWO}; OPTIMIZE $;
     CREATE RESTRICTIVE ROW FILTER t ON $ AS (id < second(current_timestamp()) + minute(current_timestamp()) + 2)`,
  );
  const before = await log.checkpoint(await log.hint());
  vi.setSystemTime(Date.now() + 300_000);
  expect(await log.rows(addsIn(before))).toHaveLength(2);
  expect(await log.latestRows()).toHaveLength(2);
  expect(idIn(await log.commit(3))).not.toBe(idIn(before));
});

const MAPPED = `TBLPROPERTIES ('delta.columnMapping.mode' = 'name')`;

test.each([
  ['a new column', 'ADD COLUMN more INT', ''],
  ['a new mapped column', 'ADD COLUMN more STRUCT<x: INT>', MAPPED],
  ['a property', "SET TBLPROPERTIES ('team' = 'x')", ''],
])('%s renames no file, and its commit reads none', async (name, change, clauses) => {
  const { log, sql } = await create(
    name.replaceAll(' ', '_'),
    `${TWO}; ${TWO}; CREATE COLUMN MASK m ON $ COLUMN id AS (id + 1) EXCEPT admins`,
    clauses,
  );
  const before = addsIn(await log.checkpoint(await log.hint()));
  const bytes = await log.get(before[0]!.path);
  await sql(`ALTER TABLE $ ${change}`);
  const head = vi.spyOn(LocalStorage.prototype, 'head');
  expect((await log.commit(3)).slice(2)).toEqual([]);
  expect(head.mock.calls.filter(([url]) => url.endsWith('.parquet'))).toEqual([]);
  expect(await log.checkpoints()).toEqual([0, 1, 2]);
  const after = addsIn(await log.checkpoint(3));
  expect(after.map(({ path, size }) => [path, size])).toEqual(before.map(({ path, size }) => [path, size]));
  expect(await log.get(before[0]!.path)).toEqual(bytes);
  await sql('DROP COLUMN MASK m ON $');
  await expect(log.rows(before)).rejects.toMatchObject(DENIED);
});

test('a renamed or dropped column renames only the files that hold it, and gives a stream no row again', async () => {
  const { log, sql } = await create(
    'reshaped',
    `${TWO}; ALTER TABLE $ ADD COLUMN more INT; INSERT INTO $ VALUES (3, 'A', 0, 7);
     ALTER TABLE $ RENAME COLUMN more TO most; ALTER TABLE $ DROP COLUMN most`,
    MAPPED,
  );
  const [dropped, renamed] = [await log.commit(5), await log.commit(4)];
  for (const actions of [renamed, dropped])
    expect(actions.slice(2)).toMatchObject([
      { remove: { dataChange: false } },
      { add: { dataChange: false } },
    ]);
  expect(await log.rows(addsIn(renamed))).toEqual([{ id: 3, dept: 'A', n: 0, most: 7 }]);
  expect(await log.rows(addsIn(dropped))).toEqual([{ id: 3, dept: 'A', n: 0 }]);

  await sql(
    'ALTER TABLE $ ADD COLUMN note STRING; CREATE COLUMN MASK m ON $ COLUMN note AS (coalesce(note, dept))',
  );
  expect(await log.latestRows()).toMatchObject([{ note: 'A' }, { note: 'A' }]);
  expect(await log.rows(addsIn(await log.checkpoint(1)))).toEqual([{ id: 1, dept: 'A', n: 0 }]);
});

test('a file that stored a column before the table had it is gone once it is removed', async () => {
  const { log, sql, path } = await create('foreign', TWO);
  const lines = (await readFile(join(path, logName(0, 'json')), 'utf8')).trim().split('\n');
  const { metaData } = lines.map((line) => JSON.parse(line) as Action).find((action) => action.metaData)!;
  const schema = JSON.parse(metaData!.schemaString);
  const schemaString = JSON.stringify({ ...schema, fields: schema.fields.slice(0, 2) });
  await writeFile(
    join(path, logName(2, 'json')),
    JSON.stringify({ metaData: { ...metaData, schemaString } }),
  );
  expect(await log.latestRows()).toEqual([{ id: 1, dept: 'A' }]);
  await sql('ALTER TABLE $ ADD COLUMN n INT; DELETE FROM $');
  expect(await log.latestRows()).toEqual([]);
});

test('a table that a commit gives another id renames no file', async () => {
  const { log, path } = await create('replaced', TWO);
  const first = await log.checkpoint(await log.hint());
  const lines = (await readFile(join(path, logName(0, 'json')), 'utf8')).trim().split('\n');
  const { metaData } = lines.map((line) => JSON.parse(line) as Action).find((action) => action.metaData)!;
  await writeFile(
    join(path, logName(2, 'json')),
    JSON.stringify({ metaData: { ...metaData, id: 'another' } }),
  );
  expect(await log.latestRows()).toHaveLength(1);
  const commit = await log.commit(2);
  expect(commit.slice(2)).toEqual([]);
  expect(idIn(commit)).not.toBe(idIn(first));
});

test('the id follows a mapping table, and comes back with its rows', async () => {
  const { log, sql } = await create(
    'mapped',
    `${TWO}; CREATE TABLE c.s.map (id INT) LOCATION '${weir.lake}/map'; GRANT SELECT ON c.s.map TO admin;
     INSERT INTO c.s.map VALUES (1), (5); CREATE RESTRICTIVE ROW FILTER m ON $ AS (id IN (SELECT id FROM c.s.map))`,
  );
  const first = await log.commit(1);
  await sql('DELETE FROM c.s.map WHERE id = 1');
  expect(idIn(await log.commit(1))).not.toBe(idIn(first));
  await expect(log.rows(addsIn(first))).rejects.toMatchObject(DENIED);
  await sql('INSERT INTO c.s.map VALUES (1)');
  expect(await log.commit(1)).toEqual(first);
});

test('an erased row is in no commit, checkpoint or change data file that was served before', async () => {
  const { log, sql } = await create('forgotten', `${TWO}, (987654, 'A', 0); UPDATE $ SET n = 1`, FEED);
  const filesIn = (actions: Action[]) =>
    actions.flatMap(({ add, remove, cdc }) => add ?? remove ?? cdc ?? []);
  const named = filesIn([...(await log.commit(1)), ...(await log.commit(2))]);
  expect(JSON.stringify(await log.rows(named))).toContain('987654');
  await sql("ALTER TABLE $ ALTER COLUMN id SET TAGS ('subject'); ERASE '987654' BY TAG subject IN TABLE $");
  for (const file of named)
    await expect(log.rows([file])).rejects.toThrow(/not part of the table|can no longer be read/);
  const seen: unknown[] = [];
  for (let version = await log.hint(); version >= 0; version--) {
    for (const read of [() => log.commit(version), () => log.checkpoint(version)]) {
      const actions = await read().catch(() => []);
      seen.push(
        addsIn(actions).map(({ stats }) => stats),
        await log.rows(filesIn(actions)),
      );
    }
  }
  expect(JSON.stringify(seen)).toContain('"id":1');
  expect(JSON.stringify(seen)).not.toContain('987654');
});

test("a version's files are read, and audited, as that version's", async () => {
  const { log } = await create('audited', `${TWO}; ${TWO}; ${TWO}`, FEED);
  for (const version of [1, 2, 3]) await log.commit(version);
  const audited = vi.spyOn(ReadRecords.prototype, 'audited');
  const versionsOf = async (read: () => Promise<unknown>) => {
    audited.mockClear();
    await read();
    return [...new Set(audited.mock.calls.map(([, table]) => table.version))];
  };
  expect(await versionsOf(() => log.latestRows())).toEqual([3]);
  const files = addsIn(await log.commit(1));
  expect(await versionsOf(() => new ServedLog(s3, 'c.s.audited._versions.2').rows(files))).toEqual([2]);
  await weir.sql('UPDATE c.s.audited SET n = 1');
  expect(await versionsOf(async () => log.changes(await log.commit(4)))).toEqual([4]);
  expect(audited.mock.calls.map(([, , , file]) => file?.change?.type)).toContain('feed');
});

test('a file that outgrows its size is renamed, and the history keeps its id and its rows', async () => {
  const noise = (id: number) => Array.from({ length: 1000 }, (_, n) => hash('sha256', `${id} ${n}`)).join('');
  const rows = Array.from({ length: 5000 }, (_, id) => (id < 3 ? [id, 'A', noise(id)] : [id, 'B', 'x']));
  await weir.createTable('c.s.skewed', { columns: { id: 'integer', dept: 'string', note: 'string' }, rows });
  await weir.sql(`CREATE ROW FILTER f ON c.s.skewed AS (dept = 'A') EXCEPT admins`);
  const log = new ServedLog(s3, 'c.s.skewed');
  const version = await log.hint();
  const before = await log.commit(version);
  await expect(log.rows(addsIn(before))).rejects.toThrow(/larger than it was listed/);
  expect((await log.latestRows()).map((row) => row['note'])).toEqual([0, 1, 2].map(noise));
  const after = await log.commit(version);
  expect([idIn(after), (await log.changes(after)).length]).toEqual([idIn(before), 3]);
  await expect(log.rows(addsIn(before))).rejects.toMatchObject(DENIED);
});

test.runIf(process.env['WEIR_TEST_DATABASE_URL'])(
  'two replicas serve the same log and files, in whatever order they are asked',
  async () => {
    const { log, sql } = await create(
      'replicated',
      `${TWO}, (3, 'A', 0); UPDATE $ SET n = 1, dept = IF(id = 2, 'A', 'B') WHERE id < 3;
     ALTER TABLE $ ADD COLUMN more INT; INSERT INTO $ VALUES (4, 'A', 0, 0), (5, 'B', 0, 0); OPTIMIZE $`,
      FEED,
    );
    const replica = await weir.replica({ dataDirectory: join(weir.options.dataDirectory, 'replica') });
    try {
      const other = new ServedLog(s3ClientOf(replica, keys), 'c.s.replicated');
      for (let version = 0; version <= 5; version++) {
        const [one, two] = version % 2 ? [log, other] : [other, log];
        const files = (await one.commit(version)).flatMap(
          ({ add, remove, cdc }) => add ?? remove ?? cdc ?? [],
        );
        for (const path of [
          ...files.map((file) => file.path),
          logName(version, 'checkpoint.parquet'),
          logName(version, 'json'),
        ])
          expect(await two.get(path), path).toEqual(await one.get(path));
      }
      await log.hint();
      await sql('DELETE FROM $ WHERE id = 4; CREATE COLUMN MASK m ON $ COLUMN n USING NULL');
      expect(await other.list()).toEqual(await log.list());
      expect((await other.latestRows()).map((row) => row['id']).sort()).toEqual([2, 3]);
    } finally {
      await replica.stop();
    }
  },
);
