import { lstatSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parseScalar, Types, type Value } from '#lib/expr';
import type { Column } from '../engine/layer.js';
import {
  array,
  decimal,
  failureOf,
  field,
  ID,
  map,
  struct,
  textOf,
  useTables,
} from '../read/tables.fixture.js';
import { EngineRows } from './engine-rows.js';
import { loadedParts, rowsOf } from './memory-rows.js';

const { lakehouse, newPath } = useTables();

const inEngine = (columns: Column[], values: Value[][]) =>
  new EngineRows(lakehouse.engine, columns, (session) => loadedParts(session, rowsOf(columns, values)));
const time = (text: string) => parseScalar(Types.timestamp, text)!;
const day = (text: string) => parseScalar(Types.date, text)!;

describe.for([
  ['in memory', rowsOf],
  ['in the engine', inEngine],
] as const)('text formats %s', ([, rows]) => {
  const cells = async (type: Column['type'], ...values: Value[]) => {
    const text = await textOf(
      rows(
        [{ name: 'v', type }],
        values.map((value) => [value]),
      ),
      'jsonl',
    );
    return text
      .split('\n')
      .slice(0, -1)
      .map((line) => line.slice('{"v":'.length, -1))
      .join(' ');
  };

  it('keep every digit', async () => {
    expect(await cells(Types.long, -(2n ** 63n), 2n ** 63n - 1n)).toBe(
      '-9223372036854775808 9223372036854775807',
    );
    expect(await cells(decimal(38, 2), 10n ** 38n - 1n, -5n)).toBe(`${'9'.repeat(36)}.99 -0.05`);
    expect(await cells(decimal(2, 2), 50n, -5n, 0n)).toBe('0.50 -0.05 0.00');
    expect(await cells(Types.float, Math.fround(1.1))).toBe('1.1');
  });

  it('quote what JSON has no number for', async () => {
    expect(await cells(Types.double, NaN, Infinity, -Infinity, -0, null)).toBe(
      '"NaN" "Infinity" "-Infinity" -0.0 null',
    );
    expect(await cells(Types.binary, new Uint8Array([0, 255]), new Uint8Array())).toBe('"AP8=" ""');
  });

  it('give times in ISO 8601, in any year', async () => {
    const times = [
      '1969-12-31T23:59:59.999999Z',
      '9999-12-31T23:59:59Z',
      '-0001-02-03T04:05:06.5Z',
      '+12345-01-01T00:00:00Z',
    ];
    expect(await cells(Types.timestamp, ...times.map(time))).toBe(times.map((text) => `"${text}"`).join(' '));
    expect(await cells(Types.timestampNtz, 0n)).toBe('"1970-01-01T00:00:00"');
    expect(await cells(Types.date, day('0001-01-01'), day('0000-12-31'))).toBe('"0001-01-01" "0000-12-31"');
  });

  it('nest', async () => {
    const type = struct(field('a"b', array(Types.double)), field('m', map(Types.date, array(Types.string))));
    expect(await cells(type, [[NaN, null], [[0n, ['x']]]], [[], []], [null, null], null)).toBe(
      '{"a\\"b":["NaN",null],"m":{"1970-01-01":["x"]}} {"a\\"b":[],"m":{}} {"a\\"b":null,"m":null} null',
    );
  });

  it('keep text and names as they are', async () => {
    const columns = ['__proto__', 'a,"b"\n'].map((name) => field(name, Types.string));
    const values = [
      ['\uFEFFa\0\\', 'x,"y"\r\n😀'],
      ['', null],
    ];
    const parsed = JSON.parse(await textOf(rows(columns, values), 'json')) as object[];
    expect(parsed.map(Object.entries)).toEqual(
      values.map((row) => columns.map(({ name }, i) => [name, row[i]])),
    );
    expect(await textOf(rows(columns, values), 'csv')).toBe(
      '__proto__,"a,""b""\n"\n"\uFEFFa\0\\","x,""y""\r\n😀"\n"",\n',
    );
  });

  it('frame no rows and many rows', async () => {
    const empty = await Promise.all(
      (['json', 'jsonl', 'csv'] as const).map((format) => textOf(rows([ID], []), format)),
    );
    expect(empty).toEqual(['[]', '', 'id\n']);
    const ids = Array.from({ length: 5000 }, (_, n) => n ** 3);
    const many = rows(
      [ID],
      ids.map((n) => [BigInt(n)]),
    );
    expect(await textOf(many, 'json')).toBe(JSON.stringify(ids.map((id) => ({ id }))));
    expect(many.rowCount).toBe(5000);
  });
});

describe('rows in memory', () => {
  it('pass each batch on as it arrives', async () => {
    async function* batches() {
      yield [[1n]];
      throw new Error('asked too early');
    }
    const { value } = await rowsOf([ID], batches()).encode('jsonl')[Symbol.asyncIterator]().next();
    expect(String(value)).toBe('{"id":1}\n');
  });

  it('write Parquet as a stream, as a file and through a link', async () => {
    const [rows, path, link] = [rowsOf([ID], [[1n], [2n]]), newPath(), newPath()];
    writeFileSync(path, 'old');
    symlinkSync(path, link);
    expect(await rows.writeParquet(link)).toBe(2);
    expect(lstatSync(link).isSymbolicLink()).toBe(true);
    const chunks = [];
    for await (const chunk of rows.encode('parquet')) chunks.push(chunk);
    expect(Buffer.concat(chunks)).toEqual(readFileSync(path));
    expect(readFileSync(path, 'latin1')).toMatch(/^PAR1.*PAR1$/s);
    expect((await failureOf(rows.writeParquet(join(newPath(), 'a')))).message).toMatch(/no such folder/);
  });
});
