import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { parquetReadObjects } from 'hyparquet';
import { describe, expect, it } from 'vitest';
import { type Field, Types } from '#lib/expr';
import { inlineVector } from '../deletion-vectors/vectors.fixture.js';
import { SubjectSearch } from '../erasure/subject-search.js';
import { SubjectValues } from '../erasure/subject-values.js';
import { type DeltaTable, planRead, readChanges, readRows, toObjects } from '../index.js';
import { padded, refusal, withFeatures } from '../log/test-table.fixture.js';
import { sliceOf } from '../rewrite/file-slice.js';
import { served, specOf } from '../rewrite/served.fixture.js';
import { sourceFinder } from '../rewrite/source-file.js';
import { changesAt, FEED, read, useWriting } from '../write/writing.fixture.js';
import { parseFilter } from './parse-filter.js';
import { everyColumn } from './query.js';
import { array, field, ID, map, mapped, struct } from './tables.fixture.js';

const { handMade, lakehouse, newPath } = useWriting();

const damage = (message: RegExp) => refusal('TABLE_DAMAGED', message);
const mode = (value: string, lastId = 2) => ({
  configuration: { 'delta.columnMapping.mode': value, 'delta.columnMapping.maxColumnId': String(lastId) },
});
const MAPPED = [mapped('id', Types.long, 1, 'col-1'), mapped('email', Types.string, 2, 'col-2')];
const EMAIL = field('email', Types.string);
const stats = (json: object) => ({ stats: JSON.stringify(json) });
const rewriteAll = (table: DeltaTable) => table.update({ set: { id: 'id' } });
const kindsOf = async (table: DeltaTable) => (await table.check()).findings.map(({ kind }) => kind);
const survey = async (table: DeltaTable, column: string, value: string) =>
  new SubjectSearch({ columns: [[column]], values: new SubjectValues([value]) }).survey(
    await table.snapshot(),
  );

describe.for([
  ['only among the writer features', withFeatures([], ['columnMapping', 'changeDataFeed'])],
  ['in no part of the protocol', { minReaderVersion: 1, minWriterVersion: 4 }],
] as const)('a table with column mapping %s', ([, protocol]) => {
  const rows = [1, 2].map((id) => ({ id, email: `u${id}`, day: 'mon' }));
  async function written() {
    const t = handMade([...MAPPED, mapped('day', Types.string, 3, 'col-3')], {
      partitionColumns: ['day'],
      configuration: {
        ...mode('name', 3).configuration,
        ...FEED,
        'delta.checkpoint.writeStatsAsStruct': 'true',
      },
    });
    t.commit({ protocol });
    for (const id of [1, 2]) {
      await t.add(`${id}.parquet`, `SELECT ${id}::BIGINT AS "col-1", 'u${id}' AS "col-2"`, {
        partitionValues: { 'col-3': 'mon' },
        ...stats({ numRecords: 1, minValues: { 'col-1': id }, maxValues: { 'col-1': id } }),
      });
    }
    return t.table;
  }

  it('gives its values to reads, skipping, the feed, served files and the erasure search', async () => {
    const table = await written();
    const snapshot = await table.snapshot();
    expect(await read(table)).toEqual(rows);
    expect(planRead(snapshot, { where: parseFilter("id = 2 AND day = 'mon'", snapshot.fields) }).never).toBe(
      1,
    );
    expect(await changesAt(table, 3)).toEqual(['insert 2 u2 mon']);
    const spec = await specOf(snapshot, [...snapshot.files()][0]!, { view: everyColumn(snapshot.fields) });
    const file = new Uint8Array((await served(spec, newPath())).bytes).buffer;
    expect(await parquetReadObjects({ file })).toEqual([{ ...rows[0], id: 1n }]);
    expect(await (await survey(table, 'col-2', 'u2')).countRows()).toBe(1);
  });

  it('keeps them through OPTIMIZE and a checkpoint, and can be mended', async () => {
    const table = await written();
    await table.optimize();
    await table.checkpoint();
    const snapshot = await lakehouse.snapshots.uncached(table);
    expect([snapshot.numFiles, new Set(await toObjects(readRows(snapshot)))]).toEqual([1, new Set(rows)]);
    expect(JSON.parse([...snapshot.files()][0]!.stats!).maxValues).toEqual({ 'col-1': 2, 'col-2': 'u2' });
    expect(await kindsOf(table)).toEqual(['missing-feature']);
    await table.alter([
      { kind: 'setProperties', properties: { 'delta.feature.columnMapping': 'supported' } },
    ]);
    expect([await kindsOf(table), await read(table)]).toEqual([[], rows]);
  });
});

describe('a read', () => {
  const nested = [MAPPED[0]!, mapped('s', array(struct(mapped('x', Types.long, 3, 'col-3'))), 2, 'col-2')];
  const ids = `, FIELD_IDS {"col-1": 1, "col-2": 2}`;
  it.for<[string, Field[], object, string, string, RegExp]>([
    ['no mode, physical names', MAPPED, {}, `1 AS id, 'a' AS "col-2"`, '', /col-2.*like email.*none/],
    ['name mode, logical names', MAPPED, mode('name'), `1 AS "col-1", 'a' AS email`, '', /like email.*name/],
    [
      'name mode, only the id fits',
      MAPPED,
      mode('name'),
      `1 AS "col-1", 'a' AS e`,
      ', FIELD_IDS {e: 2}',
      /like email/,
    ],
    [
      'name mode, nested',
      nested,
      mode('name', 3),
      `1 AS "col-1", [{x: 1}] AS "col-2"`,
      '',
      /\.x, which looks/,
    ],
    [
      'id mode, no nested ids',
      nested,
      mode('id', 3),
      `1 AS "col-1", [{"col-3": 1}] AS "col-2"`,
      ids,
      /like x.*id/,
    ],
    ['no column in common', [ID], {}, '1 AS other', '', /other, which is not in the schema/],
    ['a BIGINT for a double', [field('x', Types.double)], {}, '9007199254740993 AS x', '', /x as BIGINT/],
  ])(
    'is refused where it would miss stored values: %s',
    async ([, fields, definition, select, options, cause]) => {
      const t = handMade(fields, definition);
      await t.add('a.parquet', `SELECT ${select}`, {}, options);
      await expect(t.read()).rejects.toMatchObject(damage(new RegExp(`a\\.parquet.*${cause.source}`)));
      expect(await kindsOf(t.table)).toEqual(['unreadable-file']);
    },
  );

  it('is refused once the mode is lost, though an earlier version knew the columns', async () => {
    const t = handMade(MAPPED, mode('name'));
    await t.add('a.parquet', `SELECT 1 AS "col-1", 'a' AS "col-2"`);
    for (const fields of [MAPPED, [ID, EMAIL]]) {
      t.commit(t.metadata(fields, {}));
      await expect(t.read()).rejects.toMatchObject(damage(/a\.parquet.*col-1/));
    }
  });

  it('never lets an erasure call a file clean that it cannot read', async () => {
    const t = handMade(MAPPED, mode('name'));
    const add = await t.add('a.parquet', `SELECT 1 AS "col-1", 'a' AS email`);
    expect(await survey(t.table, 'col-2', 'a')).toMatchObject({ undecodable: [{}] });
    t.commit({ remove: add });
    expect((await survey(t.table, 'col-2', 'a')).files).toHaveLength(1);
    expect(await survey(t.table, 'col-2', 'b')).toMatchObject({ files: [], undecodable: [] });
  });

  it('passes over physical names that an unmapped table only carries along', async () => {
    const t = handMade(MAPPED);
    await t.add('a.parquet', "SELECT 1 AS id, 'a' AS email");
    expect(await t.read()).toEqual([{ id: 1, email: 'a' }]);
  });

  it('is refused for a file of another size, which is not passed on either', async () => {
    const t = handMade([ID]);
    await t.add('a.parquet', 'SELECT 1::BIGINT AS id', stats({ numRecords: 1 }));
    await t.add('b.parquet', 'SELECT 2::BIGINT AS id', stats({ numRecords: 5 }));
    expect([await t.read({ countAs: 'n' }), await kindsOf(t.table)]).toEqual([
      [{ n: 2 }],
      ['wrong-row-count'],
    ]);
    await t.add('c.parquet', 'SELECT 3::BIGINT AS id', { size: 99 });
    await expect(t.read()).rejects.toMatchObject(damage(/c\.parquet has \d+ bytes, and the log expects 99/));

    const snapshot = await t.table.snapshot();
    const find = await sourceFinder(snapshot, []);
    const passed = [...snapshot.files()].map(async (file) =>
      (await find(sliceOf(snapshot, file))).rowsIfStoring([ID], []),
    );
    expect(await Promise.all(passed)).toEqual([1, undefined, undefined]);
  });

  it('takes a missing partition value for NULL only where the folder says so', async () => {
    const t = handMade([ID, EMAIL], { partitionColumns: ['email'] });
    await t.add('email=__HIVE_DEFAULT_PARTITION__/a.parquet', 'SELECT 1 AS id');
    await t.add('b.parquet', 'SELECT 2 AS id', { partitionValues: { EMAIL: 'b' } });
    expect(await read(t.table)).toEqual([
      { id: 1, email: null },
      { id: 2, email: 'b' },
    ]);
    await t.add('email=c/c.parquet', 'SELECT 3 AS id');
    const refused = damage(/c\.parquet no single value for the partition column email/);
    await expect(t.read({ where: parseFilter("email = 'c'", [EMAIL]) })).rejects.toMatchObject(refused);
    await expect(t.table.delete({ where: 'email IS NULL' })).rejects.toMatchObject(refused);
    expect(await kindsOf(t.table)).toEqual(['unreadable-file']);
  });

  it('is refused where only a partition value has a column that is no partition column', async () => {
    const t = handMade([ID, EMAIL]);
    await t.add('a.parquet', "SELECT 1 AS id, 'a' AS email", { partitionValues: { email: 'a' } });
    expect(await t.ids()).toEqual([1]);
    await t.add('b.parquet', 'SELECT 2 AS id', { partitionValues: { email: 'b' } });
    await expect(t.read()).rejects.toMatchObject(damage(/b\.parquet has a partition value for email/));
  });

  it('applies deletion vectors and types that the protocol does not name', async () => {
    const t = handMade([ID, field('at', Types.timestampNtz)]);
    t.commit({ protocol: { minReaderVersion: 1, minWriterVersion: 2 } });
    await t.add('a.parquet', `SELECT id, TIMESTAMP '2024-01-01' AS "at" FROM range(2) r(id)`, {
      deletionVector: inlineVector([0]),
    });
    expect(await t.read()).toEqual([{ id: 1, at: '2024-01-01T00:00:00' }]);
    expect(await kindsOf(t.table)).toEqual(['missing-feature', 'missing-feature']);
  });
});

describe('the change feed', () => {
  it('reads a repeated change file once, and is off where the spellings of its property differ', async () => {
    const t = handMade([ID], { configuration: FEED });
    const cdc = await t.file('c.parquet', "SELECT 1 AS id, 'insert' AS _change_type");
    t.commit({ cdc }, { cdc });
    expect(await changesAt(t.table, 1)).toEqual(['insert 1']);
    t.commit(t.metadata([ID], { configuration: { ...FEED, 'delta.enablechangedatafeed': 'false' } }));
    await expect(changesAt(t.table, 2)).rejects.toThrow('feed was off');
    expect(await kindsOf(t.table)).toContain('conflicting-property');
  });

  it('refuses a commit that lacks its in-commit timestamp', async () => {
    const t = handMade([ID], { configuration: { ...FEED, 'delta.enableInCommitTimestamps': 'true' } });
    t.commit({ protocol: withFeatures([], ['inCommitTimestamp', 'changeDataFeed']) });
    await expect(readChanges(t.table, { from: 1 })).rejects.toMatchObject(
      damage(/1 has no inCommitTimestamp/),
    );
    expect(await kindsOf(t.table)).toContain('wrong-commit-time');
  });
});

describe('a rewrite', () => {
  it.for<[string, (table: DeltaTable) => Promise<unknown>]>([
    ['OPTIMIZE', (table) => table.optimize()],
    ['ZORDER', (table) => table.optimize({ zorderBy: ['id'] })],
    ['UPDATE', rewriteAll],
    ['DELETE', (table) => table.delete({ where: 'id = 2' })],
    ['replaceWhere', (table) => table.overwrite([{ id: 2 }], { where: 'id = 2' })],
    [
      'MERGE',
      (table) =>
        table.merge({ source: [{ id: 2 }], on: 'target.id = source.id', matched: [{ action: 'delete' }] }),
    ],
    ['row expiry', (table) => table.expireRows()],
    ['ERASE', async (table) => (await survey(table, 'id', '2')).eraseRows()],
  ])('refuses values that the log does not explain: %s', async ([, rewrite]) => {
    const configuration = { 'weir.retention.column': 'day', 'weir.retention.duration': '1 day' };
    const t = handMade([ID, field('day', Types.date)], { configuration });
    const day = `DATE '2000-01-01' AS "day"`;
    await t.add('a.parquet', `SELECT 1::BIGINT AS id, ${day}, NULL::VARCHAR AS secret`);
    await t.add('b.parquet', `SELECT id, ${day}, 'x' AS secret FROM range(2, 4) r(id)`);
    await expect(rewrite(t.table)).rejects.toMatchObject(
      damage(/b\.parquet stores values in the column secret/),
    );
    expect([(await t.table.snapshot()).version, await t.ids()]).toEqual([2, [1, 2, 3]]);
    expect(await kindsOf(t.table)).toEqual(['unknown-column']);
  });

  const inner = struct(field('a', Types.long));
  it.for<[Field['type'], (value: string) => string]>([
    [inner, (value) => value],
    [array(array(inner)), (value) => `[[NULL, ${value}]]`],
    [map(Types.string, inner), (value) => `MAP {'k': ${value}}`],
    [map(inner, Types.long), (value) => `MAP {${value}: 1}`],
  ])('looks into nested fields, and drops those that are all NULL: %j', async ([type, around]) => {
    const t = handMade([ID, field('s', type)]);
    await t.add('a.parquet', `SELECT 1 AS id, ${around('{a: 1, b: NULL::INT}')} AS s`);
    expect(await rewriteAll(t.table)).toMatchObject({ rowCount: 1 });
    const other = handMade([ID, field('s', type)]);
    await other.add('b.parquet', `SELECT 2 AS id, ${around('{a: 1, b: 2}')} AS s`);
    await expect(rewriteAll(other.table)).rejects.toMatchObject(damage(/b\.parquet.*column s\.b,/));
  });

  it("drops partition columns, writers' bookkeeping, and what an earlier schema had", async () => {
    const fields = [ID, EMAIL];
    const t = handMade([...fields, field('old', Types.long)], { partitionColumns: ['email'] });
    const select = `SELECT 1 AS id, 'a' AS email, 2 AS old, 'insert' AS _change_type, 7 AS "_row-id-col-1"`;
    await t.add('a.parquet', select, { partitionValues: { email: 'a' } });
    t.commit(t.metadata(fields));
    await rewriteAll(t.table);
    expect(await t.read()).toEqual([{ id: 1, email: 'a' }]);
  });

  it.for(['', ', FIELD_IDS {id: 1, email: 2}'])(
    'drops a mapped column whose name was given again, also after log clean-up and in a clone: %s',
    async (ids) => {
      const before = [mapped('id', Types.long, 1, 'id'), mapped('email', Types.string, 2, 'email')];
      const t = handMade(before, mode('name'));
      await t.add('a.parquet', "SELECT 1 AS id, 'a' AS email", {}, ids);
      t.commit(t.metadata([before[0]!, mapped('email', Types.string, 3, 'col-3')], mode('name', 3)));
      const wanted = [{ id: 1, email: null }];
      expect(await t.read()).toEqual(wanted);
      await t.table.checkpoint();
      for (const version of [0, 1]) rmSync(join(t.path, '_delta_log', `${padded(version)}.json`));
      const snapshot = await lakehouse.snapshots.uncached(t.table);
      const clone = await lakehouse.cloneTable(snapshot, newPath());
      await clone.update({ set: { id: 'id' }, outsideRoots: [t.path] });
      await t.table.update({ set: { id: 'id' }, snapshot });
      expect([await read(clone), await t.read()]).toEqual([wanted, wanted]);
    },
  );

  it('does not take one dropped column as the explanation for another', async () => {
    const t = handMade(MAPPED, mode('name'));
    await t.add('a.parquet', `SELECT 1 AS "col-1", 'a' AS "col-2", 'x' AS secret`);
    t.commit(t.metadata([MAPPED[0]!]));
    await expect(rewriteAll(t.table)).rejects.toMatchObject(damage(/column secret/));
  });

  it('counts the rows of a file whose statistics are a placeholder', async () => {
    const t = handMade([ID]);
    await t.add('a.parquet', 'FROM range(3) r(id)', stats({ numRecords: 0 }));
    expect(await t.table.delete()).toMatchObject({ rowCount: 3 });
  });
});
