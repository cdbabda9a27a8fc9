import { mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parquetMetadata } from 'hyparquet';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import {
  Lakehouse,
  type LakehouseOptions,
  parseFilter,
  type Query,
  readChanges,
  readRows,
  type Rows,
  toObjects,
  Types,
} from '#lib/core';
import { column } from '#lib/expr';
import { collect, LocalStorage, S3Storage } from '#lib/storage';
import { type ParquetJudge, startParquetJudge } from '../support/parquet-judge.js';
import { type Minio, startMinio } from './minio.fixture.js';
import { runPython } from './tools/python.js';

const ID = { name: 'id', type: Types.long, nullable: true };
const root = mkdtempSync(join(tmpdir(), 'weir-engines-'));
const newFolder = () => mkdtempSync(join(root, 'folder-'));
const python = (command: string, input: object) =>
  runPython(join(import.meta.dirname, 'delta_rs_rows.py'), { command, ...input });

let minio: Minio;
let s3: S3Storage;
let judge: ParquetJudge;
let lakehouse: Lakehouse;

const openLakehouse = (options: LakehouseOptions = {}) =>
  new Lakehouse({ ...options, storageFor: (url) => (url.startsWith('s3:') ? s3 : new LocalStorage()) });

beforeAll(async () => {
  [minio, judge] = await Promise.all([startMinio(), startParquetJudge()]);
  s3 = new S3Storage(minio.options);
  lakehouse = openLakehouse();
});

afterAll(async () => {
  await lakehouse.close();
  s3.close();
  judge.stop();
  await minio.stop();
  rmSync(root, { recursive: true });
});

/** Takes the columns in the order of the expected file, since engines move partition columns. */
async function expectRows(read: (query: Query) => Rows, expected: string) {
  const { columns } = read({});
  const names = (await judge.columnsOf(expected)).map(({ name }) => name);
  expect(names.toSorted()).toEqual(columns.map(({ name }) => name).sort());
  const select = names.map((name) => ({
    name,
    expr: column([name], columns.find((c) => c.name === name)!.type),
  }));
  const actual = join(newFolder(), 'weir.parquet');
  expect(await read({ select }).writeParquet(actual)).toBeGreaterThan(0);
  expect(await judge.difference(actual, expected)).toEqual([]);
}

describe.for(['disk', 'MinIO'])('on %s', (store) => {
  const place = (name: string) =>
    store === 'disk'
      ? { location: join(root, name), storage: {} }
      : { location: `${minio.url}/${name}`, storage: minio.environment };

  it('Weir reads every version and change that delta-rs wrote', async () => {
    const [written, output] = [place('history'), newFolder()];
    const latest = await python('write_history', { ...written, output });
    const table = lakehouse.table(written.location);
    expect((await table.snapshot()).version).toBe(latest);
    for (let version = 0; version <= latest; version++) {
      const snapshot = await table.snapshot({ version });
      await expectRows((query) => readRows(snapshot, query), join(output, `${version}.parquet`));
    }
    const feed = await readChanges(table, { from: 0 });
    const view = feed.fields.slice(0, -1).map(({ name, type }) => ({ name, expr: column([name], type) }));
    await expectRows((query) => feed.read({ ...query, view }), join(output, 'changes.parquet'));
  });

  it.for([[[]], [['part', 'day']], [['flag', 'at']]])(
    'delta-rs and Polars read what Weir wrote, partitioned by %j',
    async ([partitionColumns]) => {
      const [sample, copy, output] = [newFolder(), place(`copy-${partitionColumns!.join('-')}`), newFolder()];
      await python('write_sample', { location: sample });
      const source = await lakehouse.table(sample).snapshot();
      const { fields } = source;
      const table = await lakehouse.createTable(copy.location, { fields, partitionColumns });
      for (const half of ['id < 20', 'id >= 20 AND id < 40']) {
        await table.append(readRows(source, { where: parseFilter(half, fields) }));
      }

      // Each condition lies on a bound of a file, where wrong statistics would lose a row.
      const conditions = [
        'id = 19',
        "wall = arrow_cast('9999-12-31 23:59:59.000039', 'Timestamp(Microsecond, None)')",
        'tiny <= -128',
        'ratio > 5.5',
        "who.name >= '😀9'",
        'price IS NULL',
      ];
      expect(await python('read', { ...copy, output, conditions })).toEqual([1, 1, 1, 1, 1, 3]);
      const rowFilter = parseFilter('id < 40', fields);
      for (const engine of ['delta-rs', 'polars']) {
        await expectRows(
          (query) => readRows(source, { ...query, rowFilter }),
          join(output, `${engine}.parquet`),
        );
      }
    },
  );

  it('both append to one table at once', async () => {
    const shared = place('shared');
    const table = await lakehouse.createTable(shared.location, { fields: [ID] });
    const ids = Array.from({ length: 30 }, (_, n) => n);
    const theirs = python('append_ids', { ...shared, ids: ids.slice(15) });
    await expect.poll(async () => (await table.snapshot()).version, { timeout: 60_000 }).toBeGreaterThan(0);
    for (const id of ids.slice(0, 15)) await table.append([{ id }]);
    await theirs;
    const rows = await toObjects(readRows(await table.snapshot()));
    expect(rows.map(({ id }) => Number(id)).sort((a, b) => a - b)).toEqual(ids);
  });
});

it('reads INT96 times exactly, from year 1 to year 9999', async () => {
  const location = newFolder();
  const times = ['0001-01-01T00:00:00', '1969-12-31T23:59:59.999999', '9999-12-31T23:59:59.999999'];
  expect(await python('write_int96', { location, times })).toBe('INT96');
  expect(await toObjects(readRows(await lakehouse.table(location).snapshot()))).toEqual(
    times.map((time) => ({ at: `${time}Z`, all: [`${time}Z`] })),
  );
});

describe('a table on MinIO', () => {
  it('gives one column of thirty for a fraction of its bytes, and again for none', async () => {
    const location = `${minio.url}/wide`;
    const { value } = await python('write_wide', { location, storage: minio.environment });
    const snapshot = await lakehouse.table(location).snapshot();
    const streamed = vi.spyOn(s3, 'streamRange');
    onTestFinished(() => streamed.mockRestore());
    async function read(name: string, where: string) {
      streamed.mockClear();
      const { type } = snapshot.fields.find((one) => one.name === name)!;
      const query = {
        select: [{ name, expr: column([name], type) }],
        where: parseFilter(where, snapshot.fields),
      };
      const rows = await toObjects(readRows(snapshot, query));
      const bytes = streamed.mock.calls.reduce((sum, [, { start, end }]) => sum + end - start, 0);
      return { rows, share: bytes / snapshot.sizeInBytes };
    }

    const first = await read('c7', `c7 = ${value}`);
    expect(first.rows).toHaveLength(2);
    expect(first.share).toBeGreaterThan(0.02);
    expect(first.share).toBeLessThan(0.15);
    expect(await read('c7', `c7 = ${value}`)).toEqual({ rows: first.rows, share: 0 });
    const point = { x: 12_345, tags: ['12345'] };
    expect((await read('point', `c7 = ${value}`)).rows).toEqual([{ point }, { point }]);

    const [file] = streamed.mock.calls[0]!;
    const bytes = await s3.read(file.url);
    expect(parquetMetadata(new Uint8Array(bytes).buffer).row_groups[0]!.columns[7]).toMatchObject({
      column_index_offset: expect.any(BigInt),
      meta_data: { bloom_filter_offset: expect.any(BigInt) },
    });
    await s3.put(file.url, Buffer.from(bytes).fill(1, 100, 200));
    await expect(read('c8', 'true')).resolves.toMatchObject({ rows: { length: 80_000 } });
    await expect(s3.streamRange(file, { start: 0, end: 10 }, collect)).rejects.toThrow('was replaced');
  });

  it('reads whole, sorted and counted through a cache a fifth of its size', async () => {
    const fields = [ID, { ...ID, name: 'part' }];
    const location = `${minio.url}/big`;
    const written = await lakehouse.createTable(location, { fields, partitionColumns: ['part'] });
    await written.append(Array.from({ length: 20_000 }, (_, id) => ({ id, part: id % 20 })));

    const [cacheDirectory, fileCacheBytes] = [newFolder(), (await written.snapshot()).sizeInBytes / 5];
    const small = openLakehouse({ cacheDirectory, fileCacheBytes });
    const snapshot = await small.table(location).snapshot();
    const files = join(cacheDirectory, 'files');
    const ids = new Set();
    for await (const batch of readRows(snapshot).values()) {
      for (const [id] of batch) ids.add(id);
      const cached = readdirSync(files).reduce((sum, name) => sum + statSync(join(files, name)).size, 0);
      expect(cached).toBeLessThanOrEqual(fileCacheBytes);
    }
    expect(ids.size).toBe(20_000);

    const orderBy = [{ expr: column(['id'], Types.long), descending: true, nullsFirst: false }];
    const select = [{ name: 'even', expr: parseFilter('id % 2 = 0', fields) }];
    const results = await Promise.all([
      toObjects(readRows(snapshot, { orderBy, offset: 1, limit: 1 })),
      toObjects(readRows(snapshot, { countAs: 'n' })),
      toObjects(readRows(snapshot, { countAs: 'n', distinct: true, select })),
      readRows(snapshot).writeParquet(join(newFolder(), 'all.parquet')),
    ]);
    expect(results).toEqual([[{ id: 19_998, part: 18 }], [{ n: 20_000 }], [{ n: 2 }], 20_000]);
    await small.close();
  });

  it('is not served from the cache once an object is replaced or gone', async () => {
    const table = await lakehouse.createTable(`${minio.url}/replaced`, { fields: [ID] });
    for (const id of [1, 2]) await table.append([{ id }]);
    const snapshot = await table.snapshot();
    const sum = async () =>
      (await toObjects(readRows(snapshot))).reduce((total, { id }) => total + Number(id), 0);
    expect(await sum()).toBe(3);
    const [first, second] = [...snapshot.files()].map(({ url }) => url);
    await s3.put(first!, await s3.read(second!));
    expect(await sum()).toBe(4);
    await s3.delete([first!]);
    await expect(sum()).rejects.toMatchObject({
      code: 'TABLE_DAMAGED',
      message: expect.stringContaining(first!),
    });
  });
});
