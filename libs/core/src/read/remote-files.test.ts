import { once } from 'node:events';
import fs from 'node:fs';
import type { ServerResponse } from 'node:http';
import { join } from 'node:path';
import { parquetMetadata } from 'hyparquet';
import { describe, expect, it, onTestFinished } from 'vitest';
import { column, type Field, TRUE, Types } from '#lib/expr';
import { collect } from '#lib/storage';
import { type Fault, mockS3 } from '../../../storage/src/s3/s3-mock.fixture.js';
import { Lakehouse, type LakehouseOptions, parseFilter, type Query, readRows, toObjects } from '../index.js';
import { buildFile } from '../rewrite/build-file.js';
import { sliceOf } from '../rewrite/file-slice.js';
import { specOf } from '../rewrite/served.fixture.js';
import { sourceFinder } from '../rewrite/source-file.js';
import { columnRanges } from './column-ranges.js';
import { storedRowsSql } from './file-layout.js';
import { footerOf, footerRange } from './footer.js';
import { LocalBatch } from './local-batch.js';
import { TableFiles } from './table-files.js';
import { array, failureOf, field, ID, map, mapped, struct, useTables } from './tables.fixture.js';

const { handMade, newPath, lakehouse: localLakehouse } = useTables();
type Table = ReturnType<typeof handMade>;

const ROWS = 12_000;
const WIDE = Array.from({ length: 30 }, (_, at) => field(`c${at}`, Types.long));
const noise = (seed: number) => `CAST(hash(range, ${seed}) >> 1 AS BIGINT)`;
const wideRows = (count = ROWS) =>
  `SELECT ${WIDE.map(({ name }, at) => `${noise(at)} AS ${name}`).join(', ')} FROM range(${count})`;
const selecting = (...fields: Field[]): Query => ({
  select: fields.map(({ name, type }) => ({ name, expr: column([name], type) })),
});

async function wideTable(files: number, rows = ROWS, copyOptions = '') {
  const table = handMade(WIDE);
  for (let at = 0; at < files; at++) await table.add(`${at}.parquet`, wideRows(rows), {}, copyOptions);
  return table;
}

/** The table on the S3 mock, with a cache of its own. */
async function onS3(table: Table, options: LakehouseOptions = {}) {
  const s3 = await mockS3();
  for (const name of fs.readdirSync(table.path, { recursive: true, encoding: 'utf8' })) {
    if (name.includes('.')) s3.objects.set(`t/${name}`, fs.readFileSync(join(table.path, name)));
  }
  const cacheDirectory = newPath();
  const lakehouse = new Lakehouse({ ...options, cacheDirectory, storageFor: () => s3.storage });
  onTestFinished(() => lakehouse.close());
  const snapshot = await lakehouse.table('s3://lake/t').snapshot();
  const read = (query?: Query) => toObjects(readRows(snapshot, query));
  /** What the storage was asked for since the last call. */
  function taken() {
    const requests = s3.requests.splice(0).filter(({ url }) => url!.includes('.parquet'));
    const ranges = requests.flatMap(({ headers }) => (headers.range ? [headers.range.match(/\d+/g)!] : []));
    const bytes = ranges.reduce((sum, [first, last]) => sum + Number(last) + 1 - Number(first), 0);
    return {
      methods: requests.map(({ method }) => method).sort(),
      bytes,
      share: bytes / snapshot.sizeInBytes,
    };
  }
  /** Checks the rows against those of the local table. */
  async function compare(query: Query) {
    expect(JSON.stringify(await read(query), bigints)).toBe(JSON.stringify(await table.read(query), bigints));
    return taken();
  }
  const url = 's3://lake/t/0.parquet';
  const firstFile = async () => ({ url, storage: s3.storage, entry: (await s3.storage.head(url))! });
  return {
    ...s3,
    lakehouse,
    snapshot,
    folder: join(cacheDirectory, 'files'),
    read,
    taken,
    compare,
    firstFile,
  };
}
const bigints = (_: string, value: unknown) => (typeof value === 'bigint' ? String(value) : value);

describe('a read of a table on S3', () => {
  it('takes one column of thirty, then nothing, and then only the rest', async () => {
    const { compare, snapshot } = await onS3(await wideTable(2, ROWS, ', ROW_GROUP_SIZE 4096'));
    const counted = await compare({ countAs: 'n' });
    expect(counted.share).toBeLessThan(0.01);
    const first = await compare(selecting(WIDE[7]!));
    expect(first.share).toBeLessThan(0.05);
    expect(await compare(selecting(WIDE[7]!))).toMatchObject({ bytes: 0, methods: ['HEAD', 'HEAD'] });
    const rest = await compare({ where: parseFilter('c0 % 1000 = 0', WIDE) });
    expect(counted.bytes + first.bytes + rest.bytes).toBe(snapshot.sizeInBytes);
  });

  it('takes one GET for a file that is small, or that is read whole', async () => {
    const oneGet = { share: 1, methods: ['GET', 'HEAD'] };
    expect(await (await onS3(await wideTable(1, 200))).compare(selecting(WIDE[7]!))).toMatchObject(oneGet);
    expect(await (await onS3(await wideTable(1, 2000))).compare({})).toMatchObject(oneGet);
  });

  it('finds many files by listing their folder, and still misses none that is gone', async () => {
    const table = handMade([ID]);
    for (let at = 0; at < 100; at++) await table.add(`${at}.parquet`, `SELECT ${at}::BIGINT AS id`);
    const { compare, read, objects } = await onS3(table);
    const { methods } = await compare({ where: parseFilter('id % 100 = 57', [ID]) });
    expect(methods.filter((method) => method === 'HEAD')).toHaveLength(2);
    objects.delete('t/57.parquet');
    expect((await failureOf(read())).message).toContain('57.parquet');
  });

  it('builds a served file from no other version than the one that was counted', async () => {
    const { snapshot, objects } = await onS3(await wideTable(1, 2000));
    const [file] = snapshot.plan(TRUE).files();
    const serving = { view: selecting(WIDE[15]!).select!, rowFilter: parseFilter('c0 % 2 = 0', WIDE) };
    const spec = await specOf(snapshot, file!, serving);
    objects.set('t/0.parquet', Buffer.from(objects.get('t/0.parquet')!).fill(1, 100_000, 100_100));
    expect((await failureOf(buildFile(spec, newPath()))).message).toContain('was replaced while it was read');
  });

  it('finds nested and mapped columns, whatever their order in the file', async () => {
    const fields = [
      mapped('id', Types.long, 1, 'p1'),
      mapped('point', struct(mapped('x', Types.long, 3, 'p3'), mapped('y', Types.long, 4, 'p4')), 2, 'p2'),
      mapped('list', array(Types.long), 5, 'p5'),
      mapped('pairs', map(Types.long, Types.long), 6, 'p6'),
      mapped('added', Types.long, 7, 'p7'),
    ];
    const table = handMade(fields, { configuration: { 'delta.columnMapping.mode': 'name' } });
    await table.add(
      '0.parquet',
      `SELECT MAP {${noise(0)}: ${noise(1)}} AS p6, {p4: ${noise(2)}, p3: ${noise(3)}} AS p2,
        ${noise(4)} AS p1, [${noise(5)}, NULL] AS p5 FROM range(${ROWS})`,
    );
    for (const one of fields) {
      expect((await (await onS3(table)).compare(selecting(one))).share).toBeLessThan(0.4);
    }
  });

  it('still finds the values of a column that it would misread', async () => {
    const table = handMade([mapped('id', Types.long, 1, 'p1'), mapped('a', Types.long, 2, 'p2')], {
      configuration: { 'delta.columnMapping.mode': 'name' },
    });
    await table.add('0.parquet', `SELECT ${noise(0)} AS a, ${noise(1)} AS p1 FROM range(${ROWS})`);
    const { read } = await onS3(table);
    expect((await failureOf(read(selecting(ID)))).message).toContain('stores values in the column a');
  });

  it('stays within a cache that is smaller than the table', async () => {
    const table = await wideTable(6, 2000);
    const fileCacheBytes = (await table.table.snapshot()).sizeInBytes / 3;
    const { snapshot, folder } = await onS3(table, { fileCacheBytes });
    let rows = 0;
    for await (const batch of readRows(snapshot, selecting(...WIDE.slice(5))).values()) {
      rows += batch.length;
      const blocks = fs.readdirSync(folder).map((name) => fs.statSync(join(folder, name)).blocks);
      expect(blocks.reduce((a, b) => a + b) * 512).toBeLessThanOrEqual(fileCacheBytes);
    }
    expect(rows).toBe(12_000);
  });

  it('fails where the object is replaced between its footer and its columns', async () => {
    const { read, faults, objects } = await onS3(await wideTable(1, 2000));
    const replace: Fault = (response) => {
      const [key, object] = ['t/0.parquet', objects.get('t/0.parquet')!];
      objects.set(key, Buffer.from(object).fill(1, 100, 200));
      response.destroy();
    };
    faults.push(undefined, undefined, replace);
    expect((await failureOf(read(selecting(WIDE[0]!)))).message).toContain('was replaced while it was read');
  });

  it.each([
    ['footer', 1],
    ['columns', 2],
  ])('stops fetching the %s when it is cancelled', async (_, answered) => {
    const { read, faults } = await onS3(await wideTable(1, 2000));
    const stalled = new Promise<ServerResponse>((resolve) => faults.push(...Array(answered), resolve));
    const controller = new AbortController();
    const failure = failureOf(read({ ...selecting(WIDE[0]!), signal: controller.signal }));
    const closed = once(await stalled, 'close');
    controller.abort();
    await closed;
    expect((await failure).code).toBe('CANCELLED');
  });

  it('names a file whose footer is damaged', async () => {
    const { read, objects } = await onS3(await wideTable(1, 2000));
    const object = objects.get('t/0.parquet')!;
    object.fill(0, object.length - 2000, object.length - 8);
    expect((await failureOf(read(selecting(WIDE[0]!)))).message).toMatch(/0\.parquet.*footer cannot be read/);
  });
});

describe('a range that was not fetched', () => {
  /** Uncompressed, so that zeros would be valid values. `few` has a dictionary, and so a bloom filter. */
  async function withBloomFilter() {
    const fields = [field('few', Types.long), ...WIDE.slice(0, 2)];
    const table = handMade(fields);
    const rows = `SELECT range % 100 * 2 AS few, ${noise(0)} AS c0, ${noise(1)} AS c1 FROM range(${ROWS})`;
    await table.add('0.parquet', rows, {}, ', COMPRESSION uncompressed');
    const bytes = fs.readFileSync(join(table.path, '0.parquet'));
    return { table, fields, bytes, footer: parquetMetadata(new Uint8Array(bytes).buffer) };
  }

  it('fails DuckDB, be it a column chunk or a bloom filter', async () => {
    const { bytes, footer } = await withBloomFilter();
    const [few, other] = footer.row_groups[0]!.columns.map(({ meta_data }) => meta_data!);
    const holes = [
      [few!.dictionary_page_offset, few!.total_compressed_size, 'few = 4'],
      [few!.bloom_filter_offset, few!.bloom_filter_length, 'few = 4'],
      [other!.data_page_offset, other!.total_compressed_size, 'c0 % 2 = 0'],
    ] as const;
    await localLakehouse.engine.withSession(undefined, async (session) => {
      for (const [offset, length, filter] of holes) {
        const path = newPath();
        const sql = `SELECT count(*) FROM read_parquet('${path}') WHERE ${filter}`;
        fs.writeFileSync(path, bytes);
        expect(await session.probe(sql)).toBeUndefined();
        fs.writeFileSync(path, Buffer.from(bytes).fill(0, Number(offset), Number(offset) + Number(length)));
        expect(await session.probe(sql), `a hole at ${offset}`).toBeDefined();
      }
    });
  });

  it('is never a bloom filter of a column that is read', async () => {
    const { table, fields } = await withBloomFilter();
    // Other columns' filters then lie between this one and the tail that is fetched with the footer.
    const others = [0, 1].map((at) => `hash(range % 20000, ${at}) >> 1 AS c${at}`);
    const rows = `SELECT range % 100 * 2 AS few, ${others.join(', ')} FROM range(100000)`;
    await table.add('1.parquet', rows, {}, ', DICTIONARY_SIZE_LIMIT 100000');
    const { compare } = await onS3(table);
    const query = { ...selecting(fields[0]!), where: parseFilter('few = 4', fields) };
    expect((await compare(query)).share).toBeLessThan(0.3);
  });

  it('cannot be named in a statement, even where the start of its column is there', async () => {
    const { table, footer } = await withBloomFilter();
    const { lakehouse, snapshot, firstFile } = await onS3(table);
    const data = await firstFile();
    const start = Number(footer.row_groups[0]!.columns[2]!.meta_data!.data_page_offset);
    await collect(lakehouse.byteRanges.read(data, { start, end: start + 1000 }));
    const explainMissing = () => Promise.reject(new Error('missing'));
    const tableFiles = await TableFiles.open(
      { snapshot, fields: [], given: [], files: () => [], explainMissing },
      [],
    );
    await lakehouse.engine.withSession(undefined, async (session) => {
      const located = [{ data, given: [], except: undefined, only: undefined }];
      const files = await new LocalBatch(session, lakehouse, tableFiles, located).fetch(
        async () => new Set([0]),
      );
      expect(await session.probe(`SELECT max(s0) FROM ${storedRowsSql(files)}`)).toBeUndefined();
      expect(await session.probe(`SELECT max(s2) FROM ${storedRowsSql(files)}`)).toMatchObject({
        kind: 'Binder',
      });
    });
  });

  it('is never the end of a chunk whose length the footer understates', async () => {
    const { bytes, footer } = await withBloomFilter();
    const rangesOf = () => columnRanges(footer, bytes.length, new Set([1]), 3);
    const [honest, chunk] = [rangesOf(), footer.row_groups[0]!.columns[1]!.meta_data!];
    chunk.total_compressed_size = 100n;
    expect(rangesOf()).toEqual(honest);
    chunk.data_page_offset = 0n;
    expect(rangesOf()).toEqual([{ start: 0, end: bytes.length }]);
  });
});

describe('the bytes of a remote file', () => {
  it('are not fetched with its footer, unless the file is small', async () => {
    for (const rows of [2001, 201]) {
      const { lakehouse, taken, firstFile } = await onS3(await wideTable(1, rows));
      const file = await firstFile();
      const { start, end } = footerRange(await footerOf(file, lakehouse.byteRanges), file.entry.size);
      expect(taken()).toMatchObject(
        rows > 1000 ? { bytes: end - start } : { share: 1, methods: ['GET', 'HEAD'] },
      );
    }
  });

  it('share the cache with queries', async () => {
    const { lakehouse, objects, firstFile, taken, compare } = await onS3(await wideTable(1, 20_000));
    const file = await firstFile();
    await compare(selecting(WIDE[3]!));
    const bytes = Buffer.concat(
      await collect(lakehouse.byteRanges.read(file, { start: 0, end: file.entry.size })),
    );
    expect(bytes.equals(objects.get('t/0.parquet')!)).toBe(true);
    expect(taken().share).toBeLessThan(0.97);
    expect((await compare(selecting(WIDE[9]!))).bytes).toBe(0);
  });
});

it("a listing's lookup of a served file stands in for the next one, once", async () => {
  const { snapshot, taken } = await onS3(await wideTable(1, 10));
  const slice = sliceOf(snapshot, [...snapshot.files()][0]!);
  const requests = [];
  for (const expected of [[slice], [], []]) {
    await (
      await sourceFinder(snapshot, [], expected)
    )(slice);
    requests.push(taken().methods);
  }
  expect(requests).toEqual([['HEAD'], [], ['HEAD']]);
});
