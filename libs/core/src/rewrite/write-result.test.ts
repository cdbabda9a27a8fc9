import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { parquetReadObjects } from 'hyparquet';
import { afterAll, expect, test } from 'vitest';
import { Types } from '#lib/expr';
import type { ByteRange } from '#lib/storage';
import { Lakehouse } from '../lakehouse.js';
import { EngineRows } from '../rows/engine-rows.js';
import { readBuilt } from './built-layout.js';
import { writeResult } from './write-result.js';

const ROWS = 10_000;
const COLUMNS = [
  { name: 'id', type: Types.long },
  { name: 'a "text"', type: Types.string },
];

const lakehouse = new Lakehouse();
afterAll(() => lakehouse.close());

async function filesOf(order: string) {
  const rows = new EngineRows(lakehouse.serialEngine, COLUMNS, async function* () {
    yield {
      sql: `SELECT range AS c0, md5(range::VARCHAR) AS c1 FROM range(${ROWS}) ORDER BY ${order}`,
      isLast: true,
    };
  });
  const files: { checksum: string; stats: string; bytes: Buffer }[] = [];
  await writeResult(rows, 100_000, async ({ draft, layout, checksum, stats }) => {
    const read = ({ start, end }: ByteRange) => createReadStream(draft, { start, end: end - 1 });
    const whole = readBuilt(
      layout,
      layout.size,
      { start: 0, end: layout.size },
      { source: read, built: read },
    );
    files.push({ checksum, stats, bytes: await buffer(whole) });
  });
  return files;
}

test('cuts rows into files of bounded size, which do not depend on the order of the rows', async () => {
  const files = await filesOf('c1');
  expect(files.length).toBeGreaterThan(3);
  expect((await filesOf('c0 DESC')).map(({ checksum }) => checksum)).toEqual(
    files.map(({ checksum }) => checksum),
  );
  const ids: bigint[] = [];
  for (const { bytes, stats } of files) {
    const rows = await parquetReadObjects({ file: new Uint8Array(bytes).buffer });
    expect(bytes.length).toBeLessThan(101_000);
    expect(Object.keys(rows[0]!)).toEqual(['id', 'a "text"']);
    expect(JSON.parse(stats)).toMatchObject({
      numRecords: rows.length,
      minValues: { id: ids.length },
      maxValues: { id: ids.length + rows.length - 1 },
    });
    ids.push(...rows.map(({ id }) => id as bigint));
  }
  expect(ids.join()).toBe(Array.from({ length: ROWS }, (_, id) => id).join());
});
