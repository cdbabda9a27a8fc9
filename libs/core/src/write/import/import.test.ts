import { rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { Types } from '#lib/expr';
import { parseFilter } from '../../index.js';
import { failureOf, field, ID } from '../../read/tables.fixture.js';
import { dataFiles, idsOf, read, useWriting } from '../writing.fixture.js';

const { create, handMade, lakehouse } = useWriting();
const DAY = field('day', Types.date);

/** A folder of Parquet files, each from a DuckDB SELECT, and no log. */
async function folderOf(files: Record<string, string>) {
  const { path, file } = handMade([ID]);
  rmSync(join(path, '_delta_log'), { recursive: true });
  for (const [name, select] of Object.entries(files)) await file(name, select);
  writeFileSync(join(path, '_SUCCESS'), 'done');
  return path;
}

const HIVE = {
  'day=2024-01-31/a*.parquet': 'SELECT 1::BIGINT AS id',
  'day=__HIVE_DEFAULT_PARTITION__/b.parquet': "SELECT 2::BIGINT AS id, {'t': ['x']} AS s",
  '_temporary/c.parquet': 'SELECT 3::BIGINT AS id',
};
const ROWS = [
  { id: 1, s: null, day: '2024-01-31' },
  { id: 2, s: { t: ['x'] }, day: null },
];

describe('COPY INTO', () => {
  it('loads each file once, with the values of its folders', async () => {
    const [table, folder] = [await create([ID, DAY]), await folderOf(HIVE)];
    expect((await failureOf(table.copyInto(folder))).message).toMatch(/no column s/);
    expect(dataFiles(table)).toEqual([]);
    expect((await table.copyInto(folder, { evolveSchema: true })).rowCount).toBe(2);
    expect(await read(table)).toEqual(ROWS);

    const file = join(folder, Object.keys(HIVE)[0]!);
    utimesSync(file, 1, 1);
    expect(await table.copyInto(folder)).toMatchObject({
      committed: false,
      metrics: { numSkippedFiles: 2 },
      warnings: [expect.stringContaining('changed')],
    });
    await table.copyInto(file, { force: true });
    expect(await idsOf(table)).toEqual([1, 1, 2]);
  });

  it('refuses what is no plain Parquet', async () => {
    const [table, other] = [await create([ID]), await create([ID], { rows: [{ id: 1 }] })];
    const refusal = async (source: string) => (await failureOf(table.copyInto(source))).message;
    expect(await refusal(other.location)).toMatch(/holds a Delta table/);
    expect(await refusal(await folderOf({}))).toMatch(/no Parquet files/);
    expect(await refusal(await folderOf({ a: "SELECT TIME '12:00' AS id" }))).toMatch(/id is TIME/);
    const folder = await folderOf({ a: 'SELECT 1 AS id' });
    writeFileSync(join(folder, 'notes.txt'), 'This is no Parquet file.');
    expect(await refusal(folder)).toMatch(/notes\.txt/);
    symlinkSync(new URL(other.location), join(folder, 'link'));
    expect(await refusal(folder)).toMatch(/link is a symbolic link/);
    expect([(await table.snapshot()).version, dataFiles(table)]).toEqual([0, []]);
  });
});

describe('CONVERT TO DELTA', () => {
  it('describes the files in place, with statistics', async () => {
    const folder = await folderOf(HIVE);
    const table = await lakehouse.convertToDelta(folder, { partitionFields: [DAY] });
    expect(await read(table)).toEqual(ROWS);
    const snapshot = await table.snapshot();
    expect(snapshot.plan(parseFilter('id = 2', snapshot.fields))).toMatchObject({ never: 1, always: 1 });
    expect((await failureOf(lakehouse.convertToDelta(folder))).code).toBe('ALREADY_EXISTS');
  });

  it('reads escaped folder names as text by default', async () => {
    const table = await lakehouse.convertToDelta(
      await folderOf({ 'p=a%2Fb: c/a.parquet': 'SELECT 1 AS id' }),
    );
    expect(await read(table)).toEqual([{ id: 1, p: 'a/b: c' }]);
  });

  it.for<[Record<string, string>, RegExp]>([
    [{ 'day=x/a': 'SELECT 1 AS id' }, /day a value that is no DATE/],
    [{ 'p=1/a': 'SELECT 1 AS id' }, /partitioned by \(p\), not by \(day\)/],
    [{ 'day=/a': 'SELECT 1 AS id', b: 'SELECT 1 AS id' }, /folders of different columns/],
    [
      { 'day=/a': 'SELECT 1 AS id', 'day=/b': "SELECT 'x' AS id" },
      /id as STRING, where other files have INT/,
    ],
    [{ 'day=/a': 'SELECT 1 AS id', 'day=/b': 'SELECT [1] AS id' }, /id as ARRAY<INT>/],
  ])('refuses %j', async ([files, message]) => {
    const folder = await folderOf(files);
    expect((await failureOf(lakehouse.convertToDelta(folder, { partitionFields: [DAY] }))).message).toMatch(
      message,
    );
    expect((await failureOf(lakehouse.table(folder).snapshot())).code).toBe('NOT_A_DELTA_TABLE');
  });
});
