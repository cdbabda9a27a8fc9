import { rmSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { Types } from '#lib/expr';
import type { DeltaTable, WriteOptions, WriteResult } from '../../index.js';
import { failureOf, field, ID } from '../../read/tables.fixture.js';
import { dataFiles, idsOf, useWriting } from '../writing.fixture.js';

const { create, lakehouse } = useWriting();

type Write = (table: DeltaTable, options: WriteOptions) => Promise<WriteResult>;

const append =
  (id: number, more: WriteOptions = {}): Write =>
  (t, o) =>
    t.append([{ id }], { ...o, ...more });
const remove =
  (where: string): Write =>
  (t, o) =>
    t.delete({ ...o, where });
const set =
  (properties: Record<string, string>): Write =>
  (t, o) =>
    t.alter([{ kind: 'setProperties', properties }], o);
const insertIfNew =
  (id: number): Write =>
  (t, o) =>
    t.merge({
      ...o,
      source: [{ id }, { id: 1 }],
      on: 'target.id = source.id',
      notMatched: [{ values: '*' }],
    });
const optimize: Write = (t, o) => t.optimize(o);
const constrain: Write = (t, o) => t.alter([{ kind: 'addConstraint', name: 'c', check: 'id > 0' }], o);
const job = (appId: string) => ({ txn: { appId, version: 1 } });
const LENIENT = { 'delta.isolationLevel': 'WriteSerializable' };

/** Both writes start from a table with the files (1, 2) and (11, 12). The first commits first. */
async function race(first: Write, second: Write, properties = {}) {
  const table = await create([ID], { properties, rows: [{ id: 1 }, { id: 2 }] });
  await table.append([{ id: 11 }, { id: 12 }]);
  const snapshot = await table.snapshot();
  await first(table, {});
  return { table, before: dataFiles(table), finish: () => second(table, { snapshot }) };
}

describe('two writes from one version', () => {
  it.for<[string, Write, Write, number[], object?]>([
    ['an append after a delete', remove('true'), append(5), [5]],
    ['a delete after an append of other rows', append(20), remove('id = 1'), [2, 11, 12, 20]],
    ['deletes in different files', remove('id = 11'), remove('id = 1'), [2, 12]],
    ['a compaction after an append', append(1), optimize, [1, 1, 2, 11, 12]],
    ['two applications', append(3, job('a')), append(4, job('b')), [1, 2, 3, 4, 11, 12]],
    [
      'a delete after a blind append, if the table allows it',
      append(1),
      remove('id = 1'),
      [1, 2, 11, 12],
      LENIENT,
    ],
  ])('both commit: %s', async ([, first, second, ids, properties]) => {
    const { table, finish } = await race(first, second, properties);
    expect((await finish()).version).toBe(3);
    expect(await idsOf(table)).toEqual(ids);
  });

  it.for<[string, Write, Write, object?]>([
    ['ConcurrentAppend', append(1), remove('id = 1')],
    ['ConcurrentAppend', insertIfNew(5), insertIfNew(5), LENIENT],
    ['ConcurrentAppend', append(-1), constrain, LENIENT],
    ['ConcurrentDeleteRead', remove('id < 5'), insertIfNew(5)],
    ['ConcurrentDeleteDelete', remove('id = 1'), optimize],
    ['ConcurrentDeleteDelete', optimize, remove('id = 1')],
    ['MetadataChanged', set({ own: 'x' }), append(5)],
    ['ProtocolChanged', set({ 'delta.feature.deletionVectors': 'supported' }), append(5)],
    ['ConcurrentTransaction', append(3, job('a')), append(3, job('a'))],
  ])('the second is refused as %s, and removes its files (%#)', async ([name, first, second, properties]) => {
    const { table, before, finish } = await race(first, second, properties);
    expect(await failureOf(finish())).toMatchObject({
      code: 'COMMIT_CONFLICT',
      problem: expect.stringMatching(`^${name}:`),
    });
    expect([(await table.snapshot()).version, dataFiles(table)]).toEqual([2, before]);
  });
});

it('does not commit to a table that has taken the place of the one it read', async () => {
  const table = await create([ID]);
  const snapshot = await table.snapshot();
  rmSync(new URL(table.location), { recursive: true });
  await lakehouse.createTable(table.location, { fields: [field('id', Types.string)] });
  expect((await failureOf(table.append([{ id: 1 }], { snapshot }))).message).toMatch(/was replaced/);
});

it('loses and doubles nothing among racing writers, nor any row id', async () => {
  const table = await create([ID], { properties: { 'delta.enableRowTracking': 'true' } });
  const ids = Array.from({ length: 8 }, (_, n) => n + 1);
  const results = await Promise.all(ids.map((id) => table.append([{ id }])));
  expect(results.map(({ version }) => version).sort()).toEqual(ids);
  expect(await idsOf(table)).toEqual(ids);
  const files = [...(await table.snapshot()).files()];
  expect(files.map(({ baseRowId }) => baseRowId! + 1).sort()).toEqual(ids);
  expect(files.map((file) => file.defaultRowCommitVersion).sort()).toEqual(ids);
});

it("applies each of an application's versions once", async () => {
  const table = await create([ID]);
  const outcomes = [];
  for (const version of [5n, 5n, 4n, 2n ** 62n + 1n, 2n ** 62n]) {
    outcomes.push((await table.append([{ id: version }], { txn: { appId: 'job', version } })).committed);
  }
  expect(outcomes).toEqual([true, false, false, true, false]);
  expect(await idsOf(table)).toEqual([5, 2n ** 62n + 1n]);
});
