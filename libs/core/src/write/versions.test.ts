import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { parquetMetadata, parquetReadObjects } from 'hyparquet';
import { describe, expect, it } from 'vitest';
import { Types } from '#lib/expr';
import { inlineVector, storedVectors } from '../deletion-vectors/vectors.fixture.js';
import type { DeltaTable } from '../index.js';
import { array, failureOf, field, ID, map, struct } from '../read/tables.fixture.js';
import { actionsAt, dataFiles, filesOf, idsOf, read, useWriting } from './writing.fixture.js';

const { create, handMade, lakehouse, newPath } = useWriting();
const N = field('n', Types.long);
const bytesOf = (url: string) => new Uint8Array(readFileSync(new URL(url))).buffer;
const set = (table: DeltaTable, properties: Record<string, string>) =>
  table.alter([{ kind: 'setProperties', properties }]);

describe('restore', () => {
  it('brings back an earlier deletion vector', async () => {
    const t = handMade([ID]);
    const first = await t.add('a.parquet', 'FROM range(3) r(id)', { deletionVector: inlineVector([0]) });
    t.commit({ remove: first }, { add: { ...first, deletionVector: inlineVector([0, 1]) } });
    await t.table.restore({ version: 1 });
    expect(await t.ids()).toEqual([1, 2]);
  });

  it('never lowers the protocol or reuses a column id', async () => {
    const table = await create([ID], { properties: { 'delta.columnMapping.mode': 'id' } });
    await table.alter([{ kind: 'addColumn', field: field('at', Types.timestampNtz) }]);
    await table.restore({ version: 0 });
    await table.alter([{ kind: 'addColumn', field: N }]);
    const { fields, protocol } = await table.snapshot();
    expect(fields.map(({ metadata }) => metadata!['delta.columnMapping.id'])).toEqual([1, 3]);
    expect(protocol.readerFeatures).toContain('timestampNtz');
  });

  it('refuses a version whose files were vacuumed', async () => {
    const table = await create([ID], { rows: [{ id: 1 }] });
    const [file] = await filesOf(table);
    await table.delete();
    rmSync(new URL(file!.url));
    expect((await failureOf(table.restore({ version: 0 }))).code).toBe('VERSION_UNAVAILABLE');
  });
});

it('repair removes only missing data files, and never brings deleted rows back', async () => {
  const t = handMade([ID]);
  for (const id of [1, 2]) await t.add(`${id}.parquet`, `SELECT ${id} AS id`);
  rmSync(join(t.path, '1.parquet'));
  const missingFiles = [`${t.table.location}/1.parquet`];
  expect(await t.table.repair({ dryRun: true })).toMatchObject({ committed: false, missingFiles });
  expect(await t.table.repair()).toMatchObject({ version: 3, missingFiles });
  expect(await t.ids()).toEqual([2]);

  await t.add('3.parquet', 'FROM range(2) r(id)', {
    deletionVector: storedVectors(join(t.path, 'v.bin'), [0])[0],
  });
  rmSync(join(t.path, 'v.bin'));
  expect(await t.table.repair()).toMatchObject({
    committed: false,
    warnings: [expect.stringContaining('v.bin')],
  });
});

it("a shallow clone shares its source's files, and changes only its own", async () => {
  const t = handMade([ID]);
  await t.add('a b%.parquet', 'FROM range(4) r(id)', {
    deletionVector: storedVectors(join(t.path, 'v.bin'), [0])[0],
  });
  const [before, outsideRoots] = [dataFiles(t.table), [t.path]];
  const clone = await lakehouse.cloneTable(await t.table.snapshot(), newPath(), { properties: { own: 'x' } });
  expect([dataFiles(clone), await read(clone, 0, outsideRoots)]).toEqual([[], await read(t.table)]);
  expect((await clone.snapshot()).id).not.toBe((await t.table.snapshot()).id);
  for (const write of [() => clone.delete({ where: 'id = 1' }), () => clone.repair()]) {
    expect((await failureOf(write())).code).toBe('FILE_OUTSIDE_TABLE');
  }
  await clone.delete({ where: 'id = 1', outsideRoots });
  expect([await idsOf(clone), await t.ids(), dataFiles(t.table)]).toEqual([[2, 3], [1, 2, 3], before]);
});

it('in-commit timestamps only rise, and remember since when they hold', async () => {
  const table = await create([ID]);
  await set(table, { 'delta.enableInCommitTimestamps': 'true' });
  await set(table, { own: 'x' });
  await table.restore({ version: 1 });
  const times = (await table.history())
    .map(({ commitInfo }) => commitInfo!.inCommitTimestamp as number)
    .reverse();
  expect(times[0]).toBeUndefined();
  expect([times[1]! < times[2]!, times[2]! < times[3]!]).toEqual([true, true]);
  expect(Object.keys((await actionsAt(table, 3))[0]!)).toEqual(['commitInfo']);
  expect(Object.fromEntries((await table.snapshot()).properties)).toEqual({
    'delta.enableInCommitTimestamps': 'true',
    'delta.inCommitTimestampEnablementVersion': '1',
    'delta.inCommitTimestampEnablementTimestamp': String(times[1]),
  });
});

it('a row keeps its id when it is updated or moved, and its version only when it is moved', async () => {
  const table = await create([ID, N], {
    properties: { 'delta.enableRowTracking': 'true' },
    rows: [1, 2, 3].map((id) => ({ id })),
  });
  await table.update({ set: { n: '1' }, where: 'id = 2' });
  await table.merge({
    source: [{ id: 1 }, { id: 4 }],
    on: 'target.id = source.id',
    matched: [{ action: 'delete' }],
    notMatched: [{ values: '*' }],
  });
  await table.optimize({ zorderBy: ['id'] });
  const { properties } = await table.snapshot();
  const [id, version] = ['Id', 'CommitVersion'].map((kind) =>
    properties.get(`delta.rowTracking.materializedRow${kind}ColumnName`)!,
  );
  const rows = await parquetReadObjects({ file: bytesOf((await filesOf(table))[0]!.url) });
  expect(rows.map((row) => [row.id, row[id!], row[version!]].join()).sort()).toEqual([
    '2,1,1',
    '3,2,0',
    '4,8,2',
  ]);
});

it('a mapped table stores physical names and field ids at every depth', async () => {
  const fields = [field('m', map(Types.string, array(struct(N))))];
  const table = await create(fields, {
    properties: { 'delta.columnMapping.mode': 'id' },
    rows: [{ m: { k: [{ n: 1 }] } }],
  });
  const { schema } = parquetMetadata(bytesOf((await filesOf(table))[0]!.url));
  expect(schema.filter(({ name }) => name.startsWith('col-')).map((node) => node.field_id)).toEqual([1, 2]);
  expect(await read(table)).toEqual([{ m: new Map([['k', [{ n: 1 }]]]) }]);
});
