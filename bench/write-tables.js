import { linkSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Lakehouse } from '#lib/core';
import { connect, quoted } from './rows-tables.js';

const rowsSql = (ids) => `
  SELECT id, 'D' || hash(id) % 10 AS dept, 'user' || hash(id) % 5000000 || '@example.org' AS email,
    hash(id + 1) % 100000 / 100 AS reading, make_timestamptz(1700000000000000 + id * 1000000) AS taken
  FROM (${ids}) numbers(id)`;

/** Three tables: the rows in ten files, the same in a thousand, and 1% of changes, half of them new rows. */
export async function writeTables(folder, rowCount) {
  const [connection, lakehouse] = [await connect(), new Lakehouse()];
  async function write(name, fileCount, idsOf) {
    mkdirSync(join(folder, name));
    for (let file = 0; file < fileCount; file++) {
      await connection.run(
        `COPY (${rowsSql(idsOf(file))}) TO ${quoted(join(folder, name, `${file}.parquet`))}`,
      );
    }
    await lakehouse.convertToDelta(join(folder, name));
  }
  const slices = (count) => (file) =>
    `FROM range(${(file * rowCount) / count}, ${((file + 1) * rowCount) / count})`;
  await write('rows', 10, slices(10));
  await write('fragments', 1000, slices(1000));
  await write('changes', 1, () => `FROM range(0, ${2 * rowCount}, 200)`);
  connection.closeSync();
  await lakehouse.close();
}

/** A copy that takes no space, since no writer changes a file. */
export function linkTable(from, to) {
  mkdirSync(join(to, '_delta_log'), { recursive: true });
  for (const name of readdirSync(from, { recursive: true })) {
    if (name !== '_delta_log') linkSync(join(from, name), join(to, name));
  }
}
