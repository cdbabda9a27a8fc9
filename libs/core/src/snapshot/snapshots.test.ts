import fs from 'node:fs';
import { expect, test } from 'vitest';
import {
  add,
  creation,
  newLakehouse,
  pathsOf,
  recordingStorage,
  remove,
  TestTable,
} from '../log/test-table.fixture.js';

const many = (count: number, prefix = 'f') =>
  Array.from({ length: count }, (_, index) => add(`${prefix}${index}`, { stats: { numRecords: index } }));

test('an unchanged table costs one request, and a new commit one more', async () => {
  const { requests, storageFor } = recordingStorage();
  const built = TestTable.create({}, add('a')).commit(add('b'));
  const table = built.open({ storageFor });
  const first = await table.snapshot();
  requests.length = 0;
  expect(await table.snapshot()).toBe(first);
  expect(requests.splice(0)).toEqual(['list _delta_log']);

  built.commit(remove('a'));
  const second = await table.snapshot();
  expect(requests).toEqual(['list _delta_log', 'read 2.json']);
  expect([pathsOf(first), pathsOf(second)]).toEqual([['a', 'b'], ['b']]);
  expect(second.identity).not.toBe(first.identity);
  expect((await built.open().snapshot()).identity).toBe(second.identity);
});

test('concurrent loads read the log once', async () => {
  const { requests, storageFor } = recordingStorage();
  const table = TestTable.create({}, add('a')).open({ storageFor, snapshotCacheBytes: 0 });
  const snapshots = await Promise.all(Array.from({ length: 50 }, () => table.snapshot()));
  expect(new Set(snapshots).size).toBe(1);
  expect(requests).toEqual(['list _delta_log', 'read 0.json', 'list _delta_log']);
});

test('a caller never joins a load that began before a commit it knows of', async () => {
  const built = TestTable.create();
  const { storageFor } = recordingStorage();
  const storage = storageFor();
  const read = storage.read.bind(storage);
  const table = built.open({ storageFor });
  const late = new Promise<{ version: number }>((resolve) => {
    storage.read = (url, range) => {
      if (built.version === 0) {
        built.commit(add('a'));
        resolve(table.snapshot());
      }
      return read(url, range);
    };
  });
  expect([(await table.snapshot()).version, (await late).version]).toEqual([0, 1]);
});

test.each([0, 1, 3])(
  'a table that was replaced by one with %i more commits is read afresh',
  async (commits) => {
    const old = TestTable.create({}, add('old')).commit(add('x'));
    const table = old.open();
    const [before] = [await table.snapshot(), await table.snapshot({ version: 0 })];
    const { mtime } = fs.statSync(old.commitPath(1));
    fs.rmSync(old.folder, { recursive: true });

    const replacement = new TestTable(old.folder).commit(...creation(), add('new'));
    for (let count = 0; count < commits; count++) replacement.commit(add('x'));
    for (let version = 0; version <= commits; version++)
      fs.utimesSync(replacement.commitPath(version), mtime, mtime);
    expect(pathsOf(await table.snapshot({ version: 0 }))).toEqual(['new']);
    const after = await table.snapshot();
    expect(pathsOf(after)).toEqual(commits ? ['new', 'x'] : ['new']);
    expect(after.identity).not.toBe(before.identity);
  },
);

test('a cached table that is deleted, or gets a gap, is refused', async () => {
  const built = TestTable.create();
  const table = built.open();
  await table.snapshot();
  built.commit(add('a')).commit(add('b')).deleteCommits(1);
  await expect(table.snapshot()).rejects.toThrow(/Version 1 is missing/);
  fs.rmSync(built.folder, { recursive: true });
  await expect(table.snapshot()).rejects.toMatchObject({ code: 'PATH_NOT_FOUND' });
});

test('a cached table follows a log that was cleaned up past it', async () => {
  const built = TestTable.create({}, add('a'));
  const table = built.open();
  await table.snapshot();
  await built
    .commit(add('b'))
    .commit(remove('a'))
    .checkpoint([...creation(), add('b')]);
  built.deleteCommits(0, 1);
  expect(pathsOf(await table.snapshot())).toEqual(['b']);
});

test('the cache keeps the recently used tables that fit its budget', async () => {
  const [a, b, c] = Array.from({ length: 3 }, () => TestTable.create({}, ...many(1000)).folder);
  const tooBig = TestTable.create({}, ...many(3500)).folder;
  const lakehouse = newLakehouse({ snapshotCacheBytes: 380_000 });
  const open = (folder = '') => lakehouse.table(folder).snapshot();
  const [firstA, firstB] = [await open(a), await open(b)];
  await open(a);
  await open(c);
  expect(Object.is(await open(tooBig), await open(tooBig))).toBe(false);
  expect([Object.is(await open(a), firstA), Object.is(await open(b), firstB)]).toEqual([true, false]);
});

test('many small commits leave few batches', async () => {
  const built = TestTable.create();
  const table = built.open();
  for (let index = 0; index < 100; index++) {
    built.commit(
      add(`f${index}`, { tags: { n: `${index}` } }),
      ...(index % 10 === 9 ? [remove(`f${index - 5}`)] : []),
    );
    await table.snapshot();
  }
  const snapshot = await table.snapshot();
  expect(snapshot.state.files.batches.length).toBeLessThan(12);
  expect(pathsOf(snapshot)).toEqual(await built.paths());
  expect([...snapshot.files()].every((file) => file.path === `f${file.tags?.n}`)).toBe(true);
  expect([...snapshot.tombstones()]).toHaveLength(10);
});

test('big checkpoints and commits give the same files, and the same errors, from worker threads', async () => {
  const built = TestTable.create();
  await built.checkpoint([...creation(), ...many(20_000)], { options: 'COMPRESSION uncompressed' });
  built.commit(remove('f7'), ...many(6000, 'é'));
  expect(
    Math.min(fs.statSync(built.checkpointPath(0)).size, fs.statSync(built.commitPath(1)).size),
  ).toBeGreaterThan(2 ** 19);
  const table = built.open();
  const files = [...(await table.snapshot()).files()];
  expect(files).toHaveLength(25_999);
  expect(files.filter((file) => file.path.slice(1) !== `${file.numRecords}` || file.path === 'f7')).toEqual(
    [],
  );

  built.commit(...many(6000, 'g'));
  fs.appendFileSync(built.commitPath(2), '{"add');
  await expect(table.snapshot()).rejects.toMatchObject({
    code: 'TABLE_DAMAGED',
    problem: expect.stringContaining('line 6001'),
  });
});
