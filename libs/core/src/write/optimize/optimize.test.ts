import { describe, expect, it } from 'vitest';
import { Types } from '#lib/expr';
import { inlineVector } from '../../deletion-vectors/vectors.fixture.js';
import { type OptimizeOptions, parseFilter, readRows, toObjects } from '../../index.js';
import { failureOf, field, ID } from '../../read/tables.fixture.js';
import { actionsAt, filesOf, idsOf, useWriting } from '../writing.fixture.js';

const { create, handMade } = useWriting();
const [A, B, P] = [field('a', Types.long), field('b', Types.string), field('p', Types.string)];

it('compacts the chosen partitions of an append-only table, once', async () => {
  const table = await create([ID, P], {
    partitionColumns: ['p'],
    properties: { 'delta.appendOnly': 'true' },
  });
  for (const id of [0, 3]) await table.append(['a', 'b', 'c'].map((p, n) => ({ id: id + n, p })));
  expect((await table.optimize({ where: "p <> 'c'" })).metrics).toMatchObject({
    numRemovedFiles: 4,
    numAddedFiles: 2,
  });
  expect((await actionsAt(table, 3)).slice(1).map(({ add, remove }) => (add ?? remove)!.dataChange)).toEqual(
    Array(6).fill(false),
  );
  expect(await idsOf(table)).toEqual([0, 1, 2, 3, 4, 5]);
  expect((await table.optimize({ where: "p <> 'c'" })).committed).toBe(false);
});

it('purges the rows behind deletion vectors, and doubles none', async () => {
  const t = handMade([ID]);
  await t.add('a.parquet', 'FROM range(3) r(id)', { deletionVector: inlineVector([1]) });
  await t.add('b.parquet', 'FROM range(3, 5) r(id)');
  expect((await t.table.optimize({ purge: true })).metrics).toMatchObject({ numRemovedFiles: 1 });
  expect(await t.ids()).toEqual([0, 2, 3, 4]);
  expect((await filesOf(t.table)).filter((file) => file.deletionVector)).toEqual([]);
});

it('lets a point filter on either ZORDER column skip three quarters of 64 files', async () => {
  const t = handMade([A, B]);
  const { size } = await t.add(
    'all.parquet',
    "SELECT CAST(pow(hash(n) % 1000, 3) AS BIGINT) AS a, 'k' || hash(n + 1e6) % 500 AS b FROM range(20000) r(n)",
  );
  await t.table.optimize({ zorderBy: ['a', 'b'], targetFileBytes: Math.ceil(size / 64) });
  const snapshot = await t.table.snapshot();
  expect([snapshot.numFiles, await toObjects(readRows(snapshot, { countAs: 'n' }))]).toEqual([
    64,
    [{ n: 20_000 }],
  ]);
  for (let n = 0; n < 500; n += 7) {
    for (const filter of [`a = ${(2 * n) ** 3}`, `b = 'k${n}'`]) {
      expect(snapshot.plan(parseFilter(filter, snapshot.fields)).never, filter).toBeGreaterThanOrEqual(48);
    }
  }
});

it("clusters a clustered table by its own columns, and leaves another provider's files", async () => {
  const t = handMade([ID, A], { configuration: { 'delta.dataSkippingNumIndexedCols': '0' } });
  t.commit(
    {
      protocol: {
        minReaderVersion: 1,
        minWriterVersion: 7,
        writerFeatures: ['clustering', 'domainMetadata'],
      },
    },
    {
      domainMetadata: {
        domain: 'delta.clustering',
        configuration: '{"clusteringColumns":[["a"]]}',
        removed: false,
      },
    },
  );
  await t.add('theirs.parquet', 'SELECT 9::BIGINT AS id', { clusteringProvider: 'liquid' });
  const { size } = await t.add('new.parquet', 'SELECT id, id % 2 AS a FROM range(4) r(id)');
  await t.table.optimize({ targetFileBytes: Math.ceil(size / 2) });
  const stats = (a: number) =>
    `{"numRecords":2,"minValues":{"a":${a}},"maxValues":{"a":${a}},"nullCount":{"a":0}}`;
  expect((await filesOf(t.table)).map((file) => [file.clusteringProvider, file.stats])).toEqual([
    ['liquid', undefined],
    ['weir', stats(0)],
    ['weir', stats(1)],
  ]);
  expect((await t.table.optimize()).committed).toBe(false);
  expect((await failureOf(t.table.optimize({ zorderBy: ['a'] }))).message).toMatch(/clustering columns/);
});

describe('refuses', () => {
  it.for<[OptimizeOptions, RegExp]>([
    [{ where: 'id = 1' }, /partition columns, and id is none/],
    [{ zorderBy: ['p'] }, /p, which is a partition column/],
    [{ zorderBy: ['a'] }, /a, for which the table keeps no statistics/],
    [{ zorderBy: ['idd'] }, /Did you mean id/],
  ])('%j', async ([options, message]) => {
    const { table } = handMade([ID, A, P], {
      partitionColumns: ['p'],
      configuration: { 'delta.dataSkippingNumIndexedCols': '1' },
    });
    expect((await failureOf(table.optimize(options))).message).toMatch(message);
  });
});
