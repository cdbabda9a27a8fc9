import { cpSync, existsSync, mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect, test, vi } from 'vitest';
import {
  Types,
  WeirError,
  type DeltaTable,
  LocalStorage,
  localPathOf,
  oldestReadableVersion,
} from '../index.js';
import { failureOf, field, ID } from '../read/tables.fixture.js';
import { idsOf, read, useWriting } from '../write/writing.fixture.js';
import { DAY, filesIn, HOUR, useClock } from './clock.fixture.js';
import { parseDuration, timeBefore } from './duration.js';

let callsUntilFault = Infinity;
const storage = new Proxy(new LocalStorage(), {
  get(target, name: keyof LocalStorage) {
    const method = target[name] as ((...given: unknown[]) => unknown) | undefined;
    if (typeof method !== 'function') return method;
    return (...given: unknown[]) => {
      if (--callsUntilFault !== 0) return method.apply(target, given);
      const fault = new WeirError('STORAGE_UNAVAILABLE', 'Injected');
      if (name === 'list') throw fault;
      // A batch that fails has often deleted some of its files.
      const some = name === 'delete' ? (given[0] as string[]).filter((_, index) => index % 2 === 1) : [];
      return target.delete(some).then(() => Promise.reject(fault));
    };
  },
});
const { create, handMade, lakehouse, newPath } = useWriting({ storageFor: () => storage });
const pass = useClock();
const pathOf = (table: DeltaTable) => localPathOf(table.location)!;
const namesIn = (folder: string) => filesIn(folder).map((file) => file.slice(folder.length + 1));
const logFile = (version: number, kind = 'json') => `_delta_log/${String(version).padStart(20, '0')}.${kind}`;
const add = (path: string, more = {}) => ({
  add: { path, size: 1, partitionValues: {}, modificationTime: 0, dataChange: true, ...more },
});
const remove = (path: string, more = {}) => ({
  remove: { path, deletionTimestamp: Date.now(), dataChange: true, ...more },
});

function put(folder: string, ...names: string[]) {
  for (const name of names) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), 'x');
  }
}

/** Each version from 1 on replaces the one file of the version before. */
function replaced(versions: number, configuration = {}) {
  const made = handMade([ID], { configuration });
  for (let version = 1; version <= versions; version++) {
    put(made.path, `${version}.parquet`);
    made.commit(add(`${version}.parquet`), ...(version > 1 ? [remove(`${version - 1}.parquet`)] : []));
  }
  return made;
}

test("the tombstone's time counts, and a dry run deletes nothing", async () => {
  const { path, table, commit } = replaced(1);
  pass(30 * DAY, path);
  commit(remove('1.parquet'));
  pass(6 * DAY, path);
  expect((await table.vacuum()).files).toBe(0);
  expect((await failureOf(table.vacuum({ retainMillis: HOUR }))).suggestion).toContain('FORCE');
  pass(2 * DAY, path);
  expect(await table.vacuum({ dryRun: true })).toMatchObject({ files: 1, bytes: 1 });
  expect(await oldestReadableVersion(await table.snapshot())).toBe(0);
  await table.vacuum();
  expect(await oldestReadableVersion(await table.snapshot())).toBe(2);
});

test('a second run reads no commit again, unless it was replaced', async () => {
  const { path, table } = replaced(3);
  const snapshot = await table.snapshot();
  const reads = vi.spyOn(LocalStorage.prototype, 'read');
  async function commitsRead() {
    reads.mockClear();
    expect([(await table.vacuum()).files, await oldestReadableVersion(snapshot)]).toEqual([0, 0]);
    return reads.mock.calls.filter(([url]) => url.endsWith('.json')).length;
  }
  expect(await commitsRead()).toBeGreaterThan(0);
  expect(await commitsRead()).toBe(0);
  writeFileSync(join(path, logFile(2)), JSON.stringify(remove('never-there.parquet')));
  expect(await oldestReadableVersion(snapshot)).toBe(2);
});

test('hidden names, other tables, links, shared vectors and young files stay', async () => {
  const { path, table, commit } = handMade([ID, field('_p', Types.string)], { partitionColumns: ['_p'] });
  const outside = newPath();
  const vector = {
    deletionVector: { storageType: 'p', pathOrInlineDv: `${path}/v.bin`, sizeInBytes: 1, cardinality: 1 },
  };
  const kept = [
    '_own/a',
    '.a',
    '_SUCCESS',
    'metadata/v1.json',
    'in/_delta_log/0.json',
    'in/a',
    'x=A%2FA/live',
    'v.bin',
    'real/b',
  ];
  const expired = ['_change_data/c', '_delta_index/i', '_p=1/d', 'x=A/A/stray', 'gone'];
  put(path, ...kept, ...expired);
  put(outside, 'precious');
  symlinkSync(outside, join(path, 'out'));
  symlinkSync(join(path, 'real/b'), join(path, 'linked'));
  commit(add('x=A%252FA/live', vector), add('gone', vector), add('linked'));
  commit(remove('gone', vector), remove('out/precious'), remove(`${outside}/precious`));
  pass(8 * DAY, path, outside);
  put(path, 'young');
  pass(HOUR, path);
  await table.vacuum({ retainMillis: 0, force: true });
  expect([...kept, 'young'].filter((name) => !existsSync(join(path, name)))).toEqual([]);
  expect(expired.filter((name) => existsSync(join(path, name)))).toEqual([]);
  expect(namesIn(outside)).toEqual(['precious']);
});

test('a long window is found from the commits, and keeps untracked files where the log is too short', async () => {
  const { path, table, commit } = replaced(1);
  pass(60 * DAY, path);
  commit(remove('1.parquet'));
  pass(10 * DAY, path);
  await table.alter([{ kind: 'setDescription', description: 'later' }]);
  await table.checkpoint();
  pass(HOUR, path);
  expect((await table.vacuum({ floorMillis: 30 * DAY })).files).toBe(0);
  for (const version of [0, 1, 2]) rmSync(join(path, logFile(version)));
  const longer = await table.vacuum({ retainMillis: 30 * DAY });
  expect(longer).toMatchObject({ files: 0, notes: [expect.stringContaining('does not reach back')] });
  await table.alter([
    { kind: 'setProperties', properties: { 'delta.deletedFileRetentionDuration': '3 days' } },
  ]);
  expect((await table.vacuum({ floorMillis: 3 * DAY })).files).toBe(0);
  expect((await table.vacuum()).files).toBe(1);
});

test('the log is cleaned only up to a checkpoint among the expired commits', async () => {
  const { path, table, commit } = replaced(4);
  pass(40 * DAY, path);
  for (let version = 5; version <= 9; version++) commit({ commitInfo: {} });
  await table.checkpoint();
  pass(DAY, path);
  expect((await table.cleanLog()).files).toBe(0);
  pass(40 * DAY, path);
  expect((await table.cleanLog({ upTo: 8 })).files).toBe(0);
  await table.cleanLog();
  expect(namesIn(path).filter((name) => name.startsWith('_'))).toEqual([
    logFile(9, 'checkpoint.parquet'),
    logFile(9),
    '_delta_log/_last_checkpoint',
  ]);
});

test('the newest checkpoint keeps its sidecars, and expired checksums and compactions go', async () => {
  const { path, table } = replaced(2);
  await table.checkpoint();
  const { protocol, metadata } = await table.snapshot();
  const v2 = logFile(2, 'checkpoint.80a083e8-7026-4e79-81be-64bd76c43a11.json');
  const [used, young] = ['_delta_log/_sidecars/used.parquet', '_delta_log/_sidecars/young.parquet'];
  put(
    path,
    '_delta_log/_sidecars/old.parquet',
    logFile(1, 'crc'),
    logFile(0, `${'1'.padStart(20, '0')}.compacted.json`),
  );
  renameSync(join(path, logFile(2, 'checkpoint.parquet')), join(path, used));
  const sidecar = { path: 'used.parquet', sizeInBytes: 1, modificationTime: 0 };
  const actions = [{ checkpointMetadata: { version: 2 } }, { protocol }, { metaData: metadata }, { sidecar }];
  writeFileSync(join(path, v2), actions.map((action) => JSON.stringify(action)).join('\n'));
  pass(40 * DAY, path);
  put(path, young);
  pass(HOUR, path);
  await table.cleanLog();
  expect(namesIn(path).filter((name) => name.startsWith('_'))).toEqual([
    v2,
    logFile(2),
    '_delta_log/_last_checkpoint',
    used,
    young,
  ]);
});

test('a gap, an unknown feature, a faulty property or protected checkpoints stop the deleting', async () => {
  const protocol = (name: string) => ({
    protocol: { minReaderVersion: 1, minWriterVersion: 7, writerFeatures: [name] },
  });
  const [gapped, unknown] = [replaced(3), replaced(3)];
  const faulty = replaced(3, { 'delta.logRetentionDuration': '-1 days' });
  const guarded = replaced(3, { 'delta.requireCheckpointProtectionBeforeVersion': '9' });
  unknown.commit(protocol('future'));
  guarded.commit(protocol('checkpointProtection'));
  for (const { table } of [gapped, guarded]) await table.checkpoint();
  rmSync(join(gapped.path, logFile(1)));
  pass(60 * DAY, gapped.path, unknown.path, faulty.path, guarded.path);
  const codes = [];
  for (const { table } of [gapped, unknown, faulty])
    codes.push((await failureOf(table.vacuum())).code, (await failureOf(table.cleanLog())).code);
  expect(codes).toEqual(
    ['TABLE_DAMAGED', 'UNSUPPORTED_FEATURE', 'INVALID_ARGUMENT'].flatMap((code) => [code, code]),
  );
  expect(await guarded.table.cleanLog()).toMatchObject({
    files: 0,
    notes: [expect.stringContaining('protects')],
  });
});

test('after a failure at any storage call nothing live is lost, and the next run finishes', async () => {
  const clean = async (table: DeltaTable) => [await table.vacuum(), await table.cleanLog()];
  const original = replaced(4);
  await original.table.checkpoint();
  let faults = 0;
  for (let wasReached = true; wasReached; faults++) {
    const path = newPath();
    cpSync(original.path, path, { recursive: true });
    const table = lakehouse.table(path);
    pass(60 * DAY, path);
    callsUntilFault = faults + 1;
    await clean(table).catch((error: unknown) => {
      if (!(error instanceof WeirError)) throw error;
    });
    wasReached = callsUntilFault <= 0;
    callsUntilFault = Infinity;
    expect([...(await table.snapshot()).files()].map(({ url }) => existsSync(localPathOf(url)!))).toEqual([
      true,
    ]);
    await clean(table);
    expect(namesIn(path)).toEqual([
      '4.parquet',
      logFile(4, 'checkpoint.parquet'),
      logFile(4),
      '_delta_log/_last_checkpoint',
    ]);
  }
  expect(faults).toBeGreaterThan(20);
});

test('a writer that races the vacuum loses nothing, and a folder that becomes a link is left', async () => {
  const { path, table, commit } = handMade([ID]);
  const names = Array.from({ length: 1200 }, (_, index) => `d/${index}`);
  put(path, ...names);
  pass(8 * DAY, path);
  let revived: string | undefined;
  const onBatch = () => {
    if (!revived) commit(add((revived = names.find((name) => existsSync(join(path, name)))!)));
  };
  expect((await table.vacuum({ onBatch })).files).toBe(1199);
  expect(filesIn(join(path, 'd')).map((file) => `d/${basename(file)}`)).toEqual([revived]);

  put(path, ...names);
  pass(9000 * DAY, path);
  const moved = newPath();
  const swap = () => {
    renameSync(join(path, 'd'), moved);
    symlinkSync(moved, join(path, 'd'));
  };
  expect((await failureOf(table.vacuum({ onBatch: swap }))).code).toBe('FILE_OUTSIDE_TABLE');
  expect(filesIn(moved)).toHaveLength(200);
});

test.each([Types.date, Types.timestamp, Types.timestampNtz])(
  'rows expire by a $kind, whole files unread',
  async (type) => {
    const properties = { 'weir.retention.column': 'a b', 'weir.retention.duration': '1 year' };
    const table = await create([ID, field('a b', type)], {
      properties: { ...properties, 'delta.columnMapping.mode': 'name' },
    });
    const row = (id: number, day: string | null) => ({ id, 'a b': day && new Date(`${day}T00:00:00Z`) });
    await table.append([row(1, '2020-01-01')]);
    writeFileSync(
      filesIn(pathOf(table)).find((file) => file.endsWith('.parquet'))!,
      'unreadable',
    );
    await table.append([row(2, '2023-05-31'), row(3, '2023-06-01'), row(4, null)]);
    const now = new Date('2024-06-01T00:00:00Z');
    expect(await table.expireRows({ now, dryRun: true })).toMatchObject({
      committed: false,
      metrics: { numDeletedRows: 2 },
    });
    expect((await table.expireRows({ now })).rowCount).toBe(2);
    expect((await idsOf(table)).map(Number)).toEqual([3, 4]);
    expect((await failureOf(table.alter([{ kind: 'dropColumn', column: ['a b'] }]))).message).toContain(
      'weir.retention.column',
    );
    expect(await read(table)).toHaveLength(2);
  },
);

test('durations follow the calendar, and faulty ones are refused', () => {
  expect(timeBefore(new Date('2023-03-31'), parseDuration('INTERVAL 1 Month')!)).toEqual(
    new Date('2023-02-28'),
  );
  for (const text of ['', '0 days', '-1 year', '1.5 years', '2000 years', 'soon'])
    expect(parseDuration(text)).toBeUndefined();
});
