import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { column, Types, type Value } from '#lib/expr';
import type { Column } from '../engine/layer.js';
import { parseFilter } from '../read/parse-filter.js';
import { array, field, ID, textOf, useTables } from '../read/tables.fixture.js';
import { EngineRows } from './engine-rows.js';
import { loadedParts, rowsOf } from './memory-rows.js';
import { writeRows } from './write-rows.js';

const { lakehouse, newPath, handMade } = useTables();
const texts = ['\uFEFFa\0\\', 'x,"y"\r\n😀', '#', ' ', '\r', '', null];

test.for<[string, Column[], Value[][]]>([
  [
    'odd text',
    [field('a,"b"\n', Types.string), field('#', array(Types.string))],
    texts.map((text) => [text, [text]]),
  ],
  ['lines that are empty', [ID], [[null], [1n], [null]]],
  ['no rows', [ID], []],
])('a file of %s has the bytes of the stream', async ([, columns, values]) => {
  const inMemory = rowsOf(columns, values);
  const inEngine = new EngineRows(lakehouse.engine, columns, (session) => loadedParts(session, inMemory));
  for (const format of ['csv', 'jsonl', 'json'] as const) {
    for (const rows of [inEngine, inMemory]) {
      const path = newPath();
      expect(await writeRows(rows, format, path)).toBe(values.length);
      expect(readFileSync(path, 'utf8')).toBe(await textOf(inMemory, format));
    }
  }
});

test('a file keeps the order asked for, though threads write it', async () => {
  const t = handMade([ID]);
  await t.add('a.parquet', 'SELECT range AS id FROM range(500000)');
  const where = parseFilter('id % 10 IN (0, 1, 2, 3, 4, 5, 6, 7)', [ID]);
  const orderBy = [{ expr: column(['id'], ID.type), descending: true, nullsFirst: false }];
  const path = newPath();
  await writeRows(await t.rows({ where, orderBy }), 'csv', path);
  const ids = readFileSync(path, 'utf8').split('\n').slice(1, -1).map(Number);
  expect([ids.length, ids.findIndex((id, at) => id >= ids[at - 1]!)]).toEqual([400_000, -1]);
});
