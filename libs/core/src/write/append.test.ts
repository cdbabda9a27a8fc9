import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { Types } from '#lib/expr';
import { type DeltaTable, fieldsFor, type NewTable, readRows, renamed, rowsOf } from '../index.js';
import { array, decimal, failureOf, field, ID, map, struct } from '../read/tables.fixture.js';
import { dataFiles, read, useWriting } from './writing.fixture.js';

const { lakehouse, newPath, handMade, create } = useWriting();
const statsOf = async (table: DeltaTable) => [...(await table.snapshot()).files()][0]!.stats!;

describe('creating a table', () => {
  it('has one winner, and needs an empty folder', async () => {
    const path = newPath();
    const outcomes = await Promise.allSettled(
      [1, 2, 3].map(() => lakehouse.createTable(path, { fields: [ID] })),
    );
    expect(outcomes.filter(({ status }) => status === 'fulfilled')).toHaveLength(1);
    expect((await failureOf(lakehouse.createTable(path, { fields: [ID] }))).message).toMatch(
      /already a Delta table/,
    );

    const used = newPath();
    mkdirSync(used);
    writeFileSync(join(used, 'notes.txt'), '');
    expect((await failureOf(lakehouse.createTable(used, { fields: [ID] }))).message).toMatch(/not empty/);
  });

  it.for<[Partial<NewTable>, RegExp]>([
    [{ fields: [] }, /at least one column/],
    [{ fields: [field('s', struct(ID, field('ID', Types.long)))] }, /two columns named ID/],
    [{ fields: [field('x', Types.void)] }, /column x has no type/],
    [{ partitionColumns: ['idd'] }, /Did you mean id/],
    [{ partitionColumns: ['id'] }, /At least one column/],
    [{ properties: { 'delta.apendOnly': 'true' } }, /Did you mean delta.appendOnly/],
    [{ properties: { 'delta.logRetentionDuration': '1 month' } }, /without months/],
    [{ properties: { 'delta.enableIcebergCompatV2': 'true' } }, /icebergCompatV2/],
    [{ properties: { 'delta.feature.teleport': 'supported' } }, /feature teleport/],
    [{ properties: { 'delta.constraints.c': 'nope > 1' } }, /no column nope/],
  ])('refuses %j', async ([more, message]) => {
    expect((await failureOf(create([ID], more))).message).toMatch(message);
  });

  it('takes its first rows, and can be tried again after they were refused', async () => {
    const [location, fields] = [newPath(), [{ ...ID, nullable: false }, field('p', Types.string)]];
    const attempt = (rows: object[]) =>
      lakehouse.createTable(location, { fields, partitionColumns: ['p'], rows });
    expect((await failureOf(attempt([{ p: 'a' }]))).code).toBe('CONSTRAINT_VIOLATED');
    const table = await attempt([{ id: 1, p: 'a' }]);
    expect([(await table.snapshot()).version, await read(table)]).toEqual([0, [{ id: 1, p: 'a' }]]);
  });

  it('replaces a table from its own rows, and keeps its history and its column ids', async () => {
    const properties = { 'delta.columnMapping.mode': 'id' };
    const table = await create([ID], { properties, rows: [{ id: 1 }] });
    const rows = renamed(readRows(await table.snapshot()), ['n']);
    await lakehouse.createTable(table.location, {
      fields: fieldsFor(rows.columns),
      rows,
      properties,
      replace: true,
    });
    expect([await read(table), await read(table, 0)]).toEqual([[{ n: 1 }], [{ id: 1 }]]);
    expect((await table.snapshot()).fields[0]!.metadata).toMatchObject({ 'delta.columnMapping.id': 2 });
  });
});

describe('appending', () => {
  it('takes objects, and says who wrote what', async () => {
    const table = await create([ID, field('at', Types.timestamp), field('price', decimal(5, 2))]);
    const rows = [{ ID: 2n ** 60n, at: new Date(1), price: 1.5 }, {}];
    expect(await table.append(rows, { commitInfo: { userName: 'ana' } })).toMatchObject({
      version: 1,
      rowCount: 2,
    });
    expect(await table.append([])).toMatchObject({ version: 1, committed: false });
    expect(await read(table)).toEqual([
      { id: null, at: null, price: null },
      { id: 2n ** 60n, at: '1970-01-01T00:00:00.001Z', price: '1.50' },
    ]);
    expect((await table.history())[0]!.commitInfo).toMatchObject({
      operation: 'WRITE',
      userName: 'ana',
      operationMetrics: { numOutputRows: '2' },
    });
  });

  it('writes one file for each partition, whatever its value', async () => {
    const values = [null, 'a/../b', '%2F', '*', 'é'.repeat(300), '__HIVE_DEFAULT_PARTITION__', 'NULL'];
    values.push(...Array.from({ length: 120 }, (_, n) => `p${n}`));
    const table = await create([field('p', Types.string), ID], { partitionColumns: ['P'] });
    const rows = [...values, ...values].map((p, id) => ({ p, id }));
    await table.append(rows);
    expect(dataFiles(table)).toHaveLength(values.length);
    expect(await read(table)).toEqual(rows);
    expect(await table.append([])).toMatchObject({ version: 1, committed: false });
  });

  it("copies another table's rows", async () => {
    const [source, target] = [
      await create([field('id', Types.integer)]),
      await create([field('x', Types.date), ID]),
    ];
    await source.append([{ id: 7 }]);
    await target.append(readRows(await source.snapshot()));
    expect(await read(target)).toEqual([{ x: null, id: 7 }]);
  });

  it('records bounds that hold, with every digit', async () => {
    const fields = [
      ID,
      field('s', struct(field('t', Types.string))),
      field('at', Types.timestamp),
      field('x', Types.double),
    ];
    const table = await create(fields);
    await table.append([
      { id: 2n ** 63n - 1n, s: { t: '😀'.repeat(40) }, at: '1969-12-31 23:59:59.9995', x: NaN },
      { id: -1, s: null, at: '2024-01-01 00:00:00.0001', x: 1 },
    ]);
    const prefix = '😀'.repeat(32);
    expect(await statsOf(table)).toBe(
      `{"numRecords":2,"minValues":{"id":-1,"s":{"t":"${prefix}"},"at":"1969-12-31T23:59:59.999Z"},` +
        `"maxValues":{"id":9223372036854775807,"s":{"t":"${prefix}\u{10FFFF}"},"at":"2024-01-01T00:00:00.001Z"},` +
        '"nullCount":{"id":0,"s":{"t":1},"at":0,"x":0}}',
    );
  });

  it.for([
    { 'delta.dataSkippingNumIndexedCols': '1' },
    { 'delta.dataSkippingStatsColumns': '`ID`, other.x' },
  ])('keeps other columns out of the statistics under %j', async (properties) => {
    const table = await create([ID, field('ssn', Types.string)], { properties });
    await table.append([{ id: 1, ssn: '123' }]);
    expect(JSON.parse(await statsOf(table)).maxValues).toEqual({ id: 1 });
  });

  const required = field('n', Types.byte, { nullable: false });
  const strict = [
    required,
    field('s', struct(required)),
    field('m', map(Types.long, array(decimal(3, 1), false))),
  ];
  it.for<[Parameters<DeltaTable['append']>[0], RegExp]>([
    [[{ n: 1 }, {}], /column n is NOT NULL/],
    [[{ n: 1, s: {} }], /column s\.n is NOT NULL/],
    [[{ n: 1, m: new Map([[1, [null]]]) }], /m\.value\.element is NOT NULL/],
    [
      [
        {
          n: 1,
          m: new Map<unknown, unknown>([
            [1, []],
            [1n, []],
          ]),
        },
      ],
      /key twice/,
    ],
    [[{ n: 1, m: new Map([[1, [0.25]]]) }], /m in row 1 does not fit DECIMAL\(3,1\)/],
    [[{ n: 1 }, { n: 128 }], /n in row 2 does not fit TINYINT/],
    [[{ n: '1' }], /does not fit TINYINT/],
    [[{ n: 1, nn: 1 }], /Row 1 has nn/],
    [[[1]], /not a plain object/],
    [rowsOf([field('n', Types.long)], [[300n]]), /A value of n does not fit TINYINT/],
    [rowsOf([field('n', Types.string)], [['1']]), /cannot take STRING/],
    [rowsOf([field('z', Types.long)], [[1n]]), /no column z/],
  ])('refuses bad rows and leaves nothing behind (%#)', async ([rows, message]) => {
    const table = await create(strict);
    expect((await failureOf(table.append(rows))).message).toMatch(message);
    expect([(await table.snapshot()).version, dataFiles(table)]).toEqual([0, []]);
  });

  it('has exact bounds where only one row group holds a very long text', async () => {
    const table = await create([ID, field('t', Types.string), field('x', Types.float)]);
    const text = "CASE id WHEN 200000 THEN repeat('😀', 200) WHEN 200001 THEN repeat('a', 900) ELSE 'm' END";
    const source = handMade([ID, field('t', Types.string), field('x', Types.float)]);
    await source.add(
      'a.parquet',
      `SELECT id, ${text} AS t, CAST(id / 10 AS FLOAT) AS x FROM range(400000) r(id)`,
    );
    await table.append(await source.rows());
    expect(JSON.parse(await statsOf(table))).toEqual({
      numRecords: 400_000,
      minValues: { id: 0, t: 'a'.repeat(32), x: -0 },
      maxValues: { id: 399_999, t: `${'😀'.repeat(32)}\u{10FFFF}`, x: Math.fround(39_999.9) },
      nullCount: { id: 0, t: 0, x: 0 },
    });
  });

  it('refuses a feature that it would not honour by name, before any file is made', async () => {
    const t = handMade([ID]);
    const configuration = { 'delta.constraints.c': 'luhn(id)' };
    t.commit({ protocol: { minReaderVersion: 1, minWriterVersion: 3 } }, t.metadata([ID], { configuration }));
    expect((await failureOf(t.table.append([{ id: 1 }]))).message).toMatch(/checkConstraints for c.*luhn/);
    t.commit({ protocol: { minReaderVersion: 1, minWriterVersion: 7, writerFeatures: ['teleport'] } });
    for (const write of [t.table.append([{ id: 1 }]), t.table.delete(), t.table.checkpoint()].map(
      failureOf,
    )) {
      expect((await write).message).toMatch(/writer feature teleport/);
    }
    expect(dataFiles(t.table)).toEqual([]);
  });
});

describe('schema evolution', () => {
  const wider = [
    field('ID', Types.long),
    field('s', array(struct(field('b', Types.string), field('a', Types.long)))),
  ];
  const rows = () => rowsOf([...wider, field('at', Types.timestampNtz)], [[2n ** 40n, [['x', 2n]], 0n]]);
  const narrow = [field('id', Types.integer), field('s', array(struct(field('a', Types.integer))))];

  it('happens only on request', async () => {
    const table = await create(narrow);
    expect((await failureOf(table.append(rows()))).message).toMatch(/no column at/);
    expect((await failureOf(table.append(rows(), { evolveSchema: true }))).message).toMatch(
      /id does not fit INT/,
    );
    expect((await table.snapshot()).version).toBe(0);
  });

  it.for(['none', 'id'])('adds and widens at any depth, with column mapping %s', async (mode) => {
    const properties = { 'delta.enableTypeWidening': 'true', 'delta.columnMapping.mode': mode };
    const table = await create(narrow, { properties, rows: [{ id: 1, s: [{ a: 1 }] }] });
    await table.append(rows(), { evolveSchema: true });
    expect(await read(table)).toEqual([
      { id: 1, s: [{ a: 1, b: null }], at: null },
      { id: 2 ** 40, s: [{ a: 2, b: 'x' }], at: '1970-01-01T00:00:00' },
    ]);
    const { fields, protocol } = await table.snapshot();
    expect(fields[0]!.metadata!['delta.typeChanges']).toEqual([{ fromType: 'integer', toType: 'long' }]);
    expect(protocol.readerFeatures).toContain('timestampNtz');
  });
});
