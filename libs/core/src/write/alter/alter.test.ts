import { expect, it } from 'vitest';
import { Types } from '#lib/expr';
import type { TableChange } from '../../index.js';
import { array, failureOf, field, ID, map, struct } from '../../read/tables.fixture.js';
import { actionsAt, filesOf, read, useWriting } from '../writing.fixture.js';

const { create, handMade } = useWriting();
const [N, P] = [field('n', Types.integer), field('p', Types.string)];
const set = (properties: Record<string, string>): TableChange => ({ kind: 'setProperties', properties });
const MAPPED = set({ 'delta.columnMapping.mode': 'name' });
const POSITIVE: TableChange = { kind: 'addConstraint', name: 'Positive', check: 'id > 0' };
const sample = () =>
  create([ID, field('m', map(Types.string, array(struct(N)))), N, P], {
    partitionColumns: ['p'],
    rows: [{ id: 1, m: { k: [{ n: 2 }] }, p: 'a' }],
  });

it('renames, drops, adds and moves columns without touching a file', async () => {
  const table = await sample();
  await table.alter([
    MAPPED,
    set({ 'delta.dataSkippingStatsColumns': 'id, n' }),
    { kind: 'renameColumn', column: ['P'], to: 'the part' },
    { kind: 'renameColumn', column: ['m', 'value', 'element', 'n'], to: 'k' },
    { kind: 'renameColumn', column: ['n'], to: 'number' },
    { kind: 'dropColumn', column: ['id'] },
    { kind: 'addColumn', field: ID, position: 'first' },
    { kind: 'addColumn', parent: ['m', 'value', 'element'], field: P },
    { kind: 'moveColumn', column: ['m'], position: { after: 'number' } },
    { kind: 'setColumnComment', column: ['id'], comment: 'New' },
  ]);
  const row = { id: 5, number: 1, m: new Map([['k', [{ k: 3, p: 'x' }]]]), 'the part': 'b' };
  await table.append([row]);
  expect(await read(table)).toEqual([
    { id: null, number: null, m: new Map([['k', [{ k: 2, p: null }]]]), 'the part': 'a' },
    row,
  ]);
  const snapshot = await table.snapshot();
  expect(snapshot.fields.map(({ name }) => name)).toEqual(Object.keys(row));
  expect(snapshot.fields[0]!.metadata).toMatchObject({ comment: 'New', 'delta.columnMapping.id': 6 });
  expect(snapshot.protocol).toEqual({ minReaderVersion: 2, minWriterVersion: 5 });
  const added = (await actionsAt(table, 2))[1]!.add!;
  expect([added.partitionValues, JSON.parse(added.stats!).minValues]).toEqual([{ p: 'b' }, { n: 1 }]);
});

it('widens a type, and records the change', async () => {
  const table = await create([field('l', array(Types.integer))], { rows: [{ l: [1] }] });
  await table.alter([
    set({ 'delta.enableTypeWidening': 'true' }),
    { kind: 'setColumnType', column: ['l', 'element'], type: Types.long },
  ]);
  await table.append([{ l: [2 ** 40] }]);
  expect((await read(table)).flatMap(({ l }) => l).sort()).toEqual([1, 2 ** 40]);
  expect((await table.snapshot()).fields[0]!.metadata).toEqual({
    'delta.typeChanges': [{ fromType: 'integer', toType: 'long', fieldPath: 'element' }],
  });
});

it('enforces a constraint from when it is added until it is dropped', async () => {
  const table = await sample();
  await table.alter([POSITIVE, { kind: 'setNullable', column: ['p'], nullable: false }]);
  expect((await table.snapshot()).protocol.minWriterVersion).toBe(3);
  expect((await failureOf(table.append([{ id: 0, p: 'a' }]))).message).toMatch(/constraint positive/);
  expect((await failureOf(table.append([{ id: 1, p: '' }]))).message).toMatch(/p is NOT NULL/);
  await table.alter([{ kind: 'dropConstraint', name: 'POSITIVE' }]);
  expect((await table.append([{ id: 0, p: 'a' }])).version).toBe(3);
});

it('sets and unsets properties, and commits nothing that changes nothing', async () => {
  const table = await sample();
  const properties = { 'DELTA.APPENDONLY': 'TRUE', 'delta.autoOptimize.autoCompact': 'true', own: 'x' };
  expect((await table.alter([set(properties)])).warnings).toEqual([expect.stringContaining('autoCompact')]);
  expect((await table.alter([set(properties)])).committed).toBe(false);
  await table.alter([{ kind: 'unsetProperties', names: ['own', 'delta.autooptimize.autocompact'] }]);
  expect([...(await table.snapshot()).properties]).toEqual([['delta.appendOnly', 'true']]);
});

it("keeps another engine's spelling of a type that does not change", async () => {
  const t = handMade([ID]);
  const udt = { type: 'udt', class: 'org.example.Id', sqlType: 'long' };
  const schemaString = JSON.stringify({
    type: 'struct',
    fields: [{ name: 'id', type: udt, nullable: true }],
  });
  t.commit({ metaData: { ...t.metadata([ID]).metaData, schemaString } });
  await t.table.alter([{ kind: 'addColumn', field: N }]);
  expect(JSON.parse((await t.table.snapshot()).metadata.schemaString).fields[0].type).toEqual(udt);
});

it('gives existing files row ids when tracking is turned on', async () => {
  const table = await sample();
  await table.append([{ id: 2 }, { id: 3 }]);
  await table.alter([set({ 'delta.enableRowTracking': 'true' })]);
  expect((await filesOf(table)).map(({ baseRowId }) => baseRowId).sort()).toEqual([0, 1]);
  expect((await table.snapshot()).domains.get('delta.rowTracking')!.configuration).toBe(
    '{"rowIdHighWaterMark":2}',
  );
});

it.for<[RegExp, ...TableChange[]]>([
  [
    /rows that violate the new CHECK constraint c \(n > 0\)/,
    { kind: 'addConstraint', name: 'c', check: 'n > 0' },
  ],
  [/rows that violate NOT NULL on n/, { kind: 'setNullable', column: ['n'], nullable: false }],
  [/must be BOOLEAN/, { kind: 'addConstraint', name: 'c', check: 'id' }],
  [/already has a constraint/, POSITIVE, POSITIVE],
  [/no constraint c/, { kind: 'dropConstraint', name: 'c' }],
  [/ADD CONSTRAINT/, set({ 'delta.constraints.c': 'false' })],
  [/already has a column ID/, { kind: 'addColumn', field: field('ID', Types.long) }],
  [/cannot be added as NOT NULL/, { kind: 'addColumn', field: field('x', Types.long, { nullable: false }) }],
  [/feature variantType/, { kind: 'addColumn', field: field('x', Types.variant) }],
  [/delta\.columnMapping\.mode/, { kind: 'dropColumn', column: ['n'] }],
  [/partitioned or clustered by it/, MAPPED, { kind: 'dropColumn', column: ['p'] }],
  [/constraint positive .* uses it/, MAPPED, POSITIVE, { kind: 'renameColumn', column: ['id'], to: 'x' }],
  [/no other column/, MAPPED, { kind: 'dropColumn', column: ['m', 'value', 'element', 'n'] }],
  [/no column m\.valu/, MAPPED, { kind: 'dropColumn', column: ['m', 'valu', 'n'] }],
  [/from name to none/, MAPPED, { kind: 'unsetProperties', names: ['delta.columnMapping.mode'] }],
  [/cannot be removed/, MAPPED, { kind: 'unsetProperties', names: ['delta.columnMapping.maxColumnId'] }],
  [/enableTypeWidening/, { kind: 'setColumnType', column: ['n'], type: Types.long }],
  [/only be widened/, { kind: 'setColumnType', column: ['id'], type: Types.integer }],
  [
    /reserves/,
    { kind: 'addColumn', field: field('_change_type', Types.string) },
    set({ 'delta.feature.changeDataFeed': 'true' }),
  ],
])('refuses with %s', async ([message, ...changes]) => {
  const table = await sample();
  expect((await failureOf(table.alter(changes))).message).toMatch(message);
  expect((await table.snapshot()).version).toBe(0);
});
