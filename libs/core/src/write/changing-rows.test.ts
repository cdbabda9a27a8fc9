import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, it } from 'vitest';
import { WeirError } from '#lib/errors';
import { Types } from '#lib/expr';
import { inlineVector } from '../deletion-vectors/vectors.fixture.js';
import { type DeltaTable, type MergeOptions, type NewTable, rowsOf } from '../index.js';
import { failureOf, field, ID, struct } from '../read/tables.fixture.js';
import {
  actionsAt,
  changesAt,
  dataFiles,
  FEED,
  filesOf,
  idsOf,
  read,
  useWriting,
} from './writing.fixture.js';

const { create, handMade, newPath } = useWriting();
const [N, P] = [field('n', Types.integer), field('p', Types.string)];

/** Ids 1 to 3 in partition a, and 4 to 6 in b. */
const sixRows = (more: Partial<NewTable> = {}) =>
  create([ID, N, P], {
    partitionColumns: ['p'],
    rows: [1, 2, 3, 4, 5, 6].map((id) => ({ id, n: id === 3 ? null : id * 10, p: id < 4 ? 'a' : 'b' })),
    ...more,
  });

describe('delete', () => {
  it('keeps rows for which the condition is NULL, and rewrites only the file with a match', async () => {
    const table = await sixRows();
    expect((await table.delete({ where: 'n % 50 = 20' })).metrics).toMatchObject({
      numDeletedRows: 1,
      numCopiedRows: 2,
      numRemovedFiles: 1,
    });
    expect(await idsOf(table)).toEqual([1, 3, 4, 5, 6]);
    expect(await table.delete({ where: 'n % 50 = 21' })).toMatchObject({ version: 1, committed: false });
  });

  it('drops a file unread where its statistics prove that every row goes', async () => {
    const table = await sixRows({ properties: FEED });
    rmSync(new URL((await filesOf(table)).find((file) => file.partitionValues.p === 'b')!.url));
    expect((await table.delete({ where: 'id >= 4' })).rowCount).toBe(3);
    expect(await idsOf(table)).toEqual([1, 2, 3]);
  });

  it('puts whole files into the change files once there are any', async () => {
    const table = await sixRows({ properties: FEED });
    await table.delete({ where: 'id >= 3' });
    expect(await changesAt(table, 1)).toEqual([
      'delete 3  a',
      'delete 4 40 b',
      'delete 5 50 b',
      'delete 6 60 b',
    ]);
  });

  it('can leave no trace of the value in its commit or its files', async () => {
    const table = await create([ID, P], { properties: FEED, rows: ['secret', 'x'].map((p) => ({ p })) });
    await table.delete({
      where: "p = 'secret'",
      changeData: false,
      operationParameters: { predicate: 'hidden' },
    });
    const actions = await actionsAt(table, 1);
    expect(JSON.stringify(actions)).not.toMatch(/secret|cdc/);
    expect(actions[0]!.commitInfo!.operationParameters).toEqual({ predicate: 'hidden' });
  });

  it('applies a deletion vector, and names it in the remove', async () => {
    const t = handMade([ID]);
    const deletionVector = inlineVector([0, 2]);
    await t.add('a.parquet', 'FROM range(5) r(id)', { deletionVector });
    expect((await t.table.delete({ where: 'id IN (2, 3)' })).rowCount).toBe(1);
    expect(await t.ids()).toEqual([1, 4]);
    expect((await actionsAt(t.table, 2))[1]!.remove).toMatchObject({ deletionVector });
    await t.add('b.parquet', 'FROM range(5) r(id)', { deletionVector });
    expect((await t.table.delete()).rowCount).toBe(5);
  });
});

describe('update', () => {
  it('computes from the old row, moves rows between partitions and writes both images', async () => {
    const table = await sixRows({ properties: FEED });
    await table.update({ set: { id: 'n', n: 'id', p: "'c'" }, where: 'id = 2' });
    expect((await read(table)).at(-1)).toEqual({ id: 20, n: 2, p: 'c' });
    expect(await changesAt(table, 1)).toEqual(['update_postimage 20 2 c', 'update_preimage 2 20 a']);
  });

  it('sets a field of a struct, and generates columns anew', async () => {
    const twice = field('twice', Types.long, { metadata: { 'delta.generationExpression': 'id * 2' } });
    const rows = [{ id: 1, s: { n: 1, p: 'kept' } }, { id: 2 }];
    const table = await create([ID, field('s', struct(N, P)), twice], { partitionColumns: ['twice'], rows });
    await table.update({ set: { 's.n': '7', id: 'id + 10' } });
    expect(await read(table)).toEqual([
      { id: 11, s: { n: 7, p: 'kept' }, twice: 22 },
      { id: 12, s: { n: 7, p: null }, twice: 24 },
    ]);
    expect((await failureOf(table.append([{ id: 1, twice: 3 }]))).message).toMatch(/twice differs/);
  });

  it('does not judge the rows that it only copies', async () => {
    const table = await create([ID, N], { rows: [{ id: 1 }, { id: 2 ** 40 }] });
    expect((await table.update({ set: { n: 'id' }, where: 'id % 2 = 1' })).rowCount).toBe(1);
  });
});

describe('merge', () => {
  const on = 'target.id = source.id';
  const upsert = { on, matched: [{ action: 'update', set: '*' }], notMatched: [{ values: '*' }] } as const;

  it('applies the first clause that fits, of each kind', async () => {
    const table = await sixRows({ properties: FEED });
    const { metrics } = await table.merge({
      source: [
        { id: 1, n: 0 },
        { id: 2, n: 5 },
        { id: 3, n: -1 },
        { id: 7, n: 7 },
        { id: 8, n: 0 },
        { n: 9 },
      ],
      on,
      matched: [
        { when: 'source.n = 0', action: 'delete' },
        { when: 'source.n >= 0', action: 'update', set: { n: 'target.n + source.n' } },
      ],
      notMatched: [{ when: 'n > 0', values: { id: 'id', p: "'new'" } }],
      notMatchedBySource: [
        { when: 'id = 4', action: 'delete' },
        { when: 'id < 6', action: 'update', set: { n: 'NULL' } },
      ],
    });
    expect(await changesAt(table, 1)).toEqual([
      'delete 1 10 a',
      'delete 4 40 b',
      'insert   new',
      'insert 7  new',
      'update_postimage 2 25 a',
      'update_postimage 5  b',
      'update_preimage 2 20 a',
      'update_preimage 5 50 b',
    ]);
    expect(await idsOf(table)).toEqual([null, 2, 3, 5, 6, 7]);
    expect(metrics).toMatchObject({
      numSourceRows: 6,
      numTargetRowsInserted: 2,
      numTargetRowsUpdated: 2,
      numTargetRowsDeleted: 2,
      numTargetRowsCopied: 2,
    });
  });

  it("opens no file outside the source's keys, and rewrites none only to insert", async () => {
    const table = await sixRows();
    rmSync(new URL((await filesOf(table)).find((file) => file.partitionValues.p === 'b')!.url));
    const { metrics } = await table.merge({
      source: [{ id: 0 }, { id: 2 }, { id: 2 }],
      on,
      notMatched: [{ values: '*' }],
    });
    expect(metrics).toMatchObject({ numTargetRowsInserted: 1, numTargetFilesRemoved: 0 });
  });

  it('deletes a row once, however many source rows match it', async () => {
    const table = await sixRows({ properties: FEED });
    expect(
      (await table.merge({ source: [{ id: 2 }, { id: 2 }], on, matched: [{ action: 'delete' }] })).rowCount,
    ).toBe(1);
    expect(await changesAt(table, 1)).toEqual(['delete 2 20 a']);
  });

  it('evolves the schema on request', async () => {
    const table = await create([ID, N], { rows: [1, 2].map((id) => ({ id, n: id })) });
    const source = rowsOf(
      [ID, P],
      [
        [2n, 'x'],
        [3n, 'y'],
      ],
    );
    expect((await failureOf(table.merge({ ...upsert, source }))).message).toMatch(/source has no column n/);
    await table.merge({ ...upsert, source, evolveSchema: true });
    expect(await read(table)).toEqual([
      { id: 1, n: 1, p: null },
      { id: 2, n: 2, p: 'x' },
      { id: 3, n: null, p: 'y' },
    ]);
  });

  it.for<[Partial<MergeOptions>, RegExp]>([
    [{ source: [{ id: 2 }, { id: 2 }] }, /Several source rows match one row/],
    [{ on: 'id = 1' }, /target or of the source/],
    [{ notMatched: [{ values: { n: 'target.n' } }] }, /no column target\.n/],
    [{ matched: [{ action: 'delete' }, { action: 'delete' }] }, /only the last/],
    [{ matched: [], notMatched: [] }, /at least one clause/],
  ])('refuses %j', async ([more, message]) => {
    const table = await sixRows();
    expect((await failureOf(table.merge({ ...upsert, source: [], ...more }))).message).toMatch(message);
  });
});

it('overwrites the rows of a condition, and feeds both halves', async () => {
  const table = await sixRows({ properties: FEED });
  await table.overwrite([{ id: 2, n: 1, p: 'b' }], { where: 'id = 2' });
  expect(await changesAt(table, 1)).toEqual(['delete 2 20 a', 'insert 2 1 b']);
  await table.overwrite([]);
  expect(await read(table)).toEqual([]);
});

describe('a refused write names its cause, and leaves the version and the folder as they were', () => {
  const properties = { ...FEED, 'delta.constraints.small': 'id < 100' };
  const merge = {
    on: 'target.id = source.id',
    matched: [{ action: 'delete' }],
    notMatched: [{ values: '*' }],
  } as const;
  type Case = [RegExp, (table: DeltaTable) => Promise<unknown>, Record<string, string>?];
  it.for<Case>([
    [/CHECK constraint small \(id < 100\)/, (t) => t.append([{ id: 100 }])],
    [/CHECK constraint small/, (t) => t.append([{ id: null }])],
    [/CHECK constraint small/, (t) => t.update({ set: { id: 'id * 20' } })],
    [/CHECK constraint small/, (t) => t.merge({ ...merge, source: [{ id: 1 }, { id: 100 }] })],
    [/condition of the overwrite \(id = 2\)/, (t) => t.overwrite([{ id: 3 }], { where: 'id = 2' })],
    [/A value of n does not fit INT/, (t) => t.update({ set: { n: 'id * 1000000000' } })],
    [/n is INT and cannot take STRING/, (t) => t.update({ set: { n: 'p' }, where: 'false' })],
    [/n is INT and cannot take this STRING/, (t) => t.update({ set: { n: "'ten'" } })],
    [/no column nn.*Did you mean n/, (t) => t.update({ set: { nn: '1' } })],
    [/n is assigned twice/, (t) => t.update({ set: { n: '1', N: '2' } })],
    [/no column nope/, (t) => t.delete({ where: 'nope = 1' })],
    [
      /held/,
      (t) =>
        t.delete({
          where: 'id = 1',
          beforeCommit: () => Promise.reject(new WeirError('IN_USE', 'It is held')),
        }),
    ],
    [/cancelled/, (t) => t.delete({ where: 'id = 1', signal: AbortSignal.abort() })],
    [/append-only/, (t) => t.delete({ where: 'id = 1' }), { 'delta.appendOnly': 'true' }],
    [/append-only/, (t) => t.update({ set: { n: '1' } }), { 'delta.appendOnly': 'true' }],
    [/append-only/, (t) => t.overwrite([]), { 'delta.appendOnly': 'true' }],
    [/append-only/, (t) => t.merge({ ...merge, source: [] }), { 'delta.appendOnly': 'true' }],
  ])('%s (%#)', async ([message, write, more]) => {
    const table = await sixRows({ properties: { ...properties, ...more } });
    const before = dataFiles(table);
    expect((await failureOf(write(table))).message).toMatch(message);
    expect([(await table.snapshot()).version, dataFiles(table)]).toEqual([0, before]);
  });

  it('a partition folder that is a link out of the table', async () => {
    const [table, elsewhere] = [await sixRows(), newPath()];
    mkdirSync(elsewhere);
    symlinkSync(elsewhere, join(fileURLToPath(table.location), 'p=c'));
    expect((await failureOf(table.append([{ id: 1, p: 'c' }]))).code).toBe('FILE_OUTSIDE_TABLE');
  });
});
