import { createHash } from 'node:crypto';
import { beforeAll, describe, expect, it } from 'vitest';
import { cast, column, compare, type Expr, inSet, literal, not, nullOf, Types } from '#lib/expr';
import {
  type DeltaTable,
  planRead,
  type Query,
  readRows,
  selectConstants,
  type Snapshot,
  toObjects,
} from '../index.js';
import { parseFilter } from './parse-filter.js';
import { field, ID, useTables } from './tables.fixture.js';

const { lakehouse, newPath, handMade } = useTables();
const fields = [ID, field('dept', Types.string), field('email', Types.string)];
const [id, dept, email] = fields.map(({ name, type }) => column([name], type)) as [Expr, Expr, Expr];
const filter = (text: string) => parseFilter(text, fields);
const descending = (expr: Expr) => [{ expr, descending: true, nullsFirst: false }];

let table: DeltaTable;
let snapshot: Snapshot;
const read = (query: Query) => toObjects(readRows(snapshot, query));
const ids = async (query: Query) => (await read(query)).map((row) => row.id);

beforeAll(async () => {
  table = await lakehouse.createTable(newPath(), { fields, partitionColumns: ['dept'] });
  const deptOf = (n: number) => (n % 10 === 9 ? null : `d${n % 10}`);
  await table.append(Array.from({ length: 100 }, (_, n) => ({ id: n, dept: deptOf(n), email: `u${n}@x` })));
  snapshot = await table.snapshot();
});

describe('a query', () => {
  it('filters on raw values, then masks, then lets the reader filter and sort', async () => {
    const view = [
      { name: 'id', expr: id },
      { name: 'email', expr: literal(Types.string, '***') },
    ];
    const rowFilter = filter("email IN ('u1@x', 'u2@x')");
    expect(await read({ rowFilter, view, where: filter("email = '***'"), orderBy: descending(id) })).toEqual([
      { id: 2, email: '***' },
      { id: 1, email: '***' },
    ]);
    expect(await read({ rowFilter, view, where: filter("email = 'u1@x'") })).toEqual([]);
    for (const query of [{ where: filter("dept = 'd1'") }, { orderBy: descending(dept) }]) {
      expect(() => readRows(snapshot, { view, ...query })).toThrow(/no column dept/);
    }
  });

  it("skips files by the reader's condition only where the column is not masked", async () => {
    const where = filter("dept = 'd1' AND id >= 0");
    const viewOf = (expr: Expr) => [
      { name: 'id', expr: id },
      { name: 'dept', expr },
    ];
    expect(planRead(snapshot, { where, view: viewOf(dept) }).never).toBe(9);
    expect(planRead(snapshot, { where, view: viewOf(nullOf(Types.string)) }).never).toBe(0);
    expect(await ids({ where, view: viewOf(literal(Types.string, 'd1')) })).toHaveLength(100);
    expect(await ids({ where: filter("dept = 'u5@x'"), view: viewOf(email) })).toEqual([5]);
  });

  it('does not trust statistics that say every row passes the row filter', async () => {
    const t = handMade([ID]);
    const stats = JSON.stringify({
      numRecords: 3,
      minValues: { id: 1 },
      maxValues: { id: 1 },
      nullCount: { id: 0 },
    });
    await t.add('a.parquet', 'FROM range(3) r(id)', { stats });
    const rowFilter = filter('id = 1');
    expect(planRead(await t.table.snapshot(), { rowFilter }).always).toBe(1);
    expect(await t.read({ rowFilter, countAs: 'n' })).toEqual([{ n: 1 }]);
  });

  it('hashes with the key that the caller gives, and not without one', async () => {
    const view = [
      { name: 'h', expr: { kind: 'keyedHash', type: Types.string, operand: email, keyId: 'k' } as const },
    ];
    const rowFilter = filter('id = 3');
    const h = createHash('sha256').update("it's secretu3@x").digest('hex');
    expect(await read({ rowFilter, view, hashKey: () => "it's secret" })).toEqual([{ h }]);
    expect(() => readRows(snapshot, { view })).toThrow(/no hash key/);
  });

  it('counts, removes duplicates and pages', async () => {
    const select = [{ name: 'dept', expr: dept }];
    expect(await read({ countAs: 'n', where: filter("dept <> 'd0'") })).toEqual([{ n: 80 }]);
    expect(await read({ countAs: 'n', where: filter('false') })).toEqual([{ n: 0 }]);
    expect(await read({ countAs: 'n', view: [] })).toEqual([{ n: 100 }]);
    expect(await read({ countAs: 'n', distinct: true, select })).toEqual([{ n: 10 }]);
    expect(await read({ countAs: 'n', offset: 1 })).toEqual([]);
    const orderBy = [{ expr: dept, descending: true, nullsFirst: true }];
    expect(await read({ select, distinct: true, orderBy, limit: 2 })).toEqual([
      { dept: null },
      { dept: 'd8' },
    ]);
    expect(await ids({ orderBy: descending(id), offset: 2, limit: 3 })).toEqual([97, 96, 95]);
    expect(await ids({ limit: 0 })).toEqual([]);
    const pages = await Promise.all([0, 30, 60, 90].map((offset) => ids({ offset, limit: 30 })));
    expect(pages.map((page) => new Set(page).size)).toEqual([30, 30, 30, 10]);
    expect(() => readRows(snapshot, { limit: -1 })).toThrow(/whole number/);
  });

  it('tests against a set of a million rows', async () => {
    const rows = Array.from({ length: 1_000_000 }, (_, n) => [BigInt(n * 50)]);
    expect(await ids({ rowFilter: inSet([id], rows), orderBy: descending(id) })).toEqual([50, 0]);
  });

  it('finds NULL in no set, and can use a big set anywhere in an expression', async () => {
    const rows = Array.from({ length: 200 }, (_, n) => [BigInt(n), n === 1 ? 'd1' : "x' OR '1'='1"]);
    const test = inSet([id, dept], rows);
    expect(await ids({ rowFilter: test })).toEqual([1]);
    expect(await ids({ where: not(test) })).toHaveLength(99);
    const asNumber = cast(cast(cast(test, Types.integer), Types.string), Types.long);
    expect(await ids({ where: compare('=', asNumber, id), orderBy: descending(id) })).toEqual([1, 0]);
  });

  it('selects constants without a table', async () => {
    const select = [{ name: 'one', expr: cast(literal(Types.string, '1'), Types.byte) }];
    expect(await toObjects(selectConstants(lakehouse, select))).toEqual([{ one: 1 }]);
  });

  it('refuses a filter about the reader where there is none', () => {
    expect(() => filter('email = current_user()')).toThrow(/needs a server/);
  });
});
