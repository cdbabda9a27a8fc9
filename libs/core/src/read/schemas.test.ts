import { describe, expect, it } from 'vitest';
import { Types } from '#lib/expr';
import { parseFilter } from './parse-filter.js';
import {
  array,
  decimal,
  failureOf,
  field,
  ID,
  map,
  mapped,
  struct,
  textOf,
  useTables,
} from './tables.fixture.js';

const { handMade } = useTables();

describe('reading files under the current schema', () => {
  it('matches names in any case and order, and fills what a file lacks', async () => {
    const person = struct(field('name', Types.string), field('age', Types.integer));
    const t = handMade([ID, field('who', person), field('all', array(person)), field('nothing', Types.void)]);
    await t.add('a.parquet', "SELECT {'NAME': 'Ana', 'gone': 1} AS WHO, 1 AS Id, 'x' AS extra");
    await t.add('b.parquet', `SELECT 2 AS id, [{'age': 3, 'name': 'Bo'}, NULL] AS "all"`);
    expect(await t.read()).toEqual([
      { id: 1, who: { name: 'Ana', age: null }, all: null, nothing: null },
      { id: 2, who: null, all: [{ name: 'Bo', age: 3 }, null], nothing: null },
    ]);
  });

  const inner = (id: number) =>
    struct(mapped('a', Types.integer, id, 'pa'), mapped('b', Types.integer, id + 1, 'pb'));
  const nested = [
    mapped('list', array(array(inner(11))), 1, 'p1'),
    mapped('dict', map(Types.string, struct(mapped('s', inner(21), 13, 'ps'))), 2, 'p2'),
  ];
  const wanted = [{ list: [[{ a: 1, b: 2 }, null], []], dict: new Map([['k', { s: { a: 3, b: null } }]]) }];

  it('maps nested fields by physical name, never by logical name', async () => {
    const t = handMade(nested, { configuration: { 'delta.columnMapping.mode': 'name' } });
    const dict = "MAP {'k': {'ps': {'pa': 3, 'b': 9}}}";
    await t.add('a.parquet', `SELECT [[{'pb': 2, 'pa': 1}, NULL], []] AS p1, ${dict} AS p2, 9 AS list`);
    expect(await t.read()).toEqual(wanted);
  });

  it('maps nested fields by id, whatever their names', async () => {
    const t = handMade(nested, { configuration: { 'delta.columnMapping.mode': 'id' } });
    const ids = `{p2: {__duckdb_field_id: 1, element: {element: {pa: 12, pb: 11}}},
      p1: {__duckdb_field_id: 2, value: {x: {__duckdb_field_id: 13, y: 21, pb: 99}}}}`;
    const select = "SELECT [[{'pa': 2, 'pb': 1}, NULL], []] AS p2, MAP {'k': {'x': {'y': 3, 'pb': 9}}} AS p1";
    await t.add('a.parquet', select, {}, `, FIELD_IDS ${ids}`);
    expect(await t.read()).toEqual(wanted);

    await t.add('bare.parquet', select);
    expect((await failureOf(t.read())).message).toMatch(/bare\.parquet has no field ids/);
  });

  it('widens old files, inside arrays and map keys too', async () => {
    const t = handMade([
      field('d', decimal(22, 2)),
      field('f', Types.double),
      field('t', Types.timestampNtz),
      field('m', map(Types.long, array(decimal(12, 3)))),
    ]);
    const m = 'MAP {1::TINYINT: [1.5::DECIMAL(3,1)]}';
    await t.add(
      'a.parquet',
      `SELECT 9223372036854775807 AS d, 0.1::FLOAT AS f, DATE '2024-02-29' AS t, ${m} AS m`,
    );
    expect(await t.read()).toEqual([
      {
        d: '9223372036854775807.00',
        f: Math.fround(0.1),
        t: '2024-02-29T00:00:00',
        m: new Map([[1, ['1.500']]]),
      },
    ]);
  });

  it('reads the narrower decimals that the preview of type widening allowed', async () => {
    const changed = (toType: string) => ({
      metadata: { 'delta.typeChanges': [{ fromType: 'byte', toType }] },
    });
    const t = handMade([field('n', decimal(4, 1), changed('decimal(4,1)'))]);
    await t.add('a.parquet', 'SELECT (-128)::TINYINT AS n');
    expect(await textOf(await t.rows(), 'jsonl')).toBe('{"n":-128.0}\n');
    t.commit(t.metadata([field('n', decimal(3, 1), changed('decimal(3,1)'))]));
    await expect(t.read()).rejects.toThrow('typeWidening does not allow');
  });

  it('takes times of any unit as UTC, and unmarked bytes as text', async () => {
    const t = handMade([
      field('ns', Types.timestamp),
      field('ms', Types.timestamp),
      field('s', Types.string),
    ]);
    const times =
      "'2024-01-01 10:00:00.123456789'::TIMESTAMP_NS AS ns, '9999-12-31 23:59:59.999'::TIMESTAMP_MS AS ms";
    await t.add('a.parquet', `SELECT ${times}, encode('é\\x') AS s`);
    expect(await t.read()).toEqual([
      { ns: '2024-01-01T10:00:00.123456Z', ms: '9999-12-31T23:59:59.999Z', s: 'é\\x' },
    ]);
  });

  it('gives a variant as bytes, whether or not the footer marks it', async () => {
    const t = handMade([field('v', Types.variant)]);
    await t.add('a.parquet', "SELECT {'value': '\\x05x'::BLOB, 'metadata': '\\x01\\x00\\x00'::BLOB} AS v");
    await t.add('b.parquet', "SELECT 'x'::VARIANT AS v UNION ALL SELECT NULL");
    const v = { metadata: new Uint8Array([1, 0, 0]), value: new Uint8Array([5, 120]) };
    expect(await t.read()).toEqual([{ v }, { v }, { v: null }]);
  });

  it('takes partition values from the log, not from folders or files', async () => {
    const t = handMade([ID, field('day', Types.date), field('at', Types.timestamp)], {
      partitionColumns: ['day', 'at'],
    });
    const partitionValues = { day: '2024-01-02', at: '2024-01-02 03:04:05' };
    await t.add('id=7/day=1999-01-01/a.parquet', "SELECT 1 AS id, 'wrong' AS day", { partitionValues });
    await t.add('b.parquet', 'SELECT 2 AS id', { partitionValues: { day: '', at: null } });
    expect(await t.read()).toEqual([
      { id: 1, day: '2024-01-02', at: '2024-01-02T03:04:05Z' },
      { id: 2, day: null, at: null },
    ]);
  });

  it("allows the engine's own names, and any other, for columns", async () => {
    const names = ['file_index', 'file_row_number', 'filename', 'c1', 's0', 'a"b.c', '__proto__', 'p'];
    const t = handMade(
      names.map((name) => field(name, Types.integer)),
      { partitionColumns: ['p'] },
    );
    const select = names.slice(0, -1).map((name, i) => `${i + 5} AS "${name.replace('"', '""')}"`);
    await t.add('a.parquet', `SELECT ${select.join()}`, { partitionValues: { p: '12' } });
    expect(Object.entries((await t.read())[0]!)).toEqual(names.map((name, i) => [name, i + 5]));
  });

  it('finds a NaN that the bounds in the footer leave out', async () => {
    const t = handMade([ID, field('x', Types.double)]);
    await t.add('a.parquet', "FROM (VALUES (1, 1.0::DOUBLE), (2, 'NaN'::DOUBLE)) v(id, x)");
    const { fields } = await t.table.snapshot();
    expect(await t.ids({ where: parseFilter('x > 5', fields) })).toEqual([2]);
    expect(await t.ids({ where: parseFilter('x < 5', fields) })).toEqual([1]);
  });

  it('refuses a file whose column has another type', async () => {
    const t = handMade([field('s', struct(ID))]);
    await t.add('a.parquet', "SELECT {'id': '12'} AS s");
    expect(await failureOf(t.read())).toMatchObject({
      code: 'TABLE_DAMAGED',
      message: expect.stringMatching(/a\.parquet stores s\.id as VARCHAR, not as BIGINT/),
    });
  });
});
