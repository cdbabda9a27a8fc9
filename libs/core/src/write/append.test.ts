import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { WeirError } from '#lib/errors';
import { type Field, Types } from '#lib/expr';
import { type DeltaTable, LocalStorage, type NewTable, readRows, rowsOf, toObjects } from '../index.js';
import { array, decimal, failureOf, field, ID, map, struct, useTables } from '../read/tables.fixture.js';

/** Lets a test come between a writer and its next commit. */
class InterruptedStorage extends LocalStorage {
  next: ((put: () => Promise<boolean>) => Promise<boolean>) | undefined;

  override putIfAbsent(url: string, bytes: Uint8Array) {
    const { next = (put) => put() } = this;
    this.next = undefined;
    return next(() => super.putIfAbsent(url, bytes));
  }
}

const storage = new InterruptedStorage();
const { lakehouse, newPath, handMade } = useTables({ storageFor: () => storage });
const create = (fields: Field[], more: Partial<NewTable> = {}) =>
  lakehouse.createTable(newPath(), { fields, ...more });
const read = async (table: DeltaTable) => toObjects(readRows(await table.snapshot()));
const dataFiles = (table: DeltaTable) =>
  readdirSync(new URL(table.location), { recursive: true }).filter((name) =>
    String(name).endsWith('.parquet'),
  );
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
    [{ partitionColumns: ['idd'] }, /Did you mean id/],
    [{ partitionColumns: ['id'] }, /At least one column/],
    [{ properties: { 'delta.apendOnly': 'true' } }, /Did you mean delta.appendOnly/],
    [{ properties: { 'delta.logRetentionDuration': '1 month' } }, /without months/],
    [{ properties: { 'delta.enableRowTracking': 'true' } }, /rowTracking/],
  ])('refuses %j', async ([more, message]) => {
    expect((await failureOf(create([ID], more))).message).toMatch(message);
  });
});

describe('appending', () => {
  it('takes objects, and says who wrote what', async () => {
    const table = await create([ID, field('at', Types.timestamp), field('price', decimal(5, 2))]);
    const rows = [{ ID: 2n ** 60n, at: new Date(1), price: 1.5 }, {}];
    expect(await table.append(rows, { commitInfo: { userName: 'ana' } })).toEqual({
      version: 1,
      rowCount: 2,
    });
    expect(await table.append([])).toEqual({ version: 1, rowCount: 0 });
    expect(await read(table)).toEqual([
      { id: 2n ** 60n, at: '1970-01-01T00:00:00.001Z', price: '1.50' },
      { id: null, at: null, price: null },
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
    expect((await read(table)).sort((a, b) => Number(a.id) - Number(b.id))).toEqual(rows);
    expect(await table.append([])).toEqual({ version: 1, rowCount: 0 });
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

  it('refuses a feature that it would not honour, by name', async () => {
    const t = handMade([ID], { configuration: { 'delta.columnMapping.mode': 'none' } });
    t.commit(
      { protocol: { minReaderVersion: 1, minWriterVersion: 3 } },
      t.metadata([ID], { configuration: { 'delta.constraints.c': 'id > 0' } }),
    );
    expect((await failureOf(t.table.append([{ id: 1 }]))).message).toMatch(/checkConstraints/);
  });
});

describe('committing', () => {
  it('loses and doubles nothing among racing writers', async () => {
    const table = await create([ID]);
    const ids = Array.from({ length: 10 }, (_, n) => n + 1);
    const results = await Promise.all(ids.map((id) => table.append([{ id }])));
    expect(results.map(({ version }) => version).sort((a, b) => a - b)).toEqual(ids);
    expect((await read(table)).map(({ id }) => Number(id)).sort((a, b) => a - b)).toEqual(ids);
  });

  it('gives way to a change of schema, and removes its files', async () => {
    const t = handMade([ID]);
    storage.next = (put) => (t.commit(t.metadata([field('id', Types.string)])), put());
    expect((await failureOf(t.table.append([{ id: 1 }]))).code).toBe('COMMIT_CONFLICT');
    expect(dataFiles(t.table)).toEqual([]);
    expect(readFileSync(join(t.path, '_delta_log', `${'1'.padStart(20, '0')}.json`), 'utf8')).toContain(
      'metaData',
    );
  });

  it('recognises its own commit when the answer was lost', async () => {
    const table = await create([ID]);
    const lost = new WeirError('STORAGE_UNAVAILABLE', 'Timed out');
    storage.next = (put) => put().then(() => Promise.reject(lost));
    expect((await table.append([{ id: 1 }])).version).toBe(1);
    storage.next = (put) => put().then(() => false);
    expect((await table.append([{ id: 2 }])).version).toBe(2);

    storage.next = () => Promise.reject(lost);
    expect((await failureOf(table.append([{ id: 3 }]))).message).toMatch(/not known whether/);
    expect([await read(table), dataFiles(table).length]).toEqual([[{ id: 1 }, { id: 2 }], 3]);
  });
});
