import { writeFileSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { parquetMetadata } from 'hyparquet';
import { expect, test } from 'vitest';
import { type DataType, type Scalar, Types } from '#lib/expr';
import type { ByteRange } from '#lib/storage';
import { columnAt } from '../engine/sql-text.js';
import { everyColumn } from '../read/query.js';
import { decimal, field, ID, useTables } from '../read/tables.fixture.js';
import { labelledLayoutOf, labelledSize, readLabelled } from './labelled-file.js';
import { hashed, served, specOf } from './served.fixture.js';

const { root, handMade, newPath } = useTables();

const ROWS = 5001;
const EMAIL = field('email', Types.string);
const VALUES: [DataType, Scalar][] = [
  [Types.boolean, true],
  [Types.boolean, false],
  [Types.byte, -128n],
  [Types.integer, -(2n ** 31n)],
  [Types.long, 2n ** 63n - 1n],
  [Types.float, -1.5],
  [Types.double, Number.NaN],
  [decimal(9, 2), -129n],
  [decimal(18, 0), 10n ** 18n - 1n],
  [decimal(38, 10), 1n - 10n ** 38n],
  [Types.string, 'é𝄞'.repeat(300)],
  [Types.binary, Uint8Array.of(0, 255)],
  [Types.date, -1n],
  [Types.timestamp, -1n],
  [{ kind: 'timestamp_ntz' }, 1n],
];

test('a labelled file has the rows of the built one, its ids, and each constant in every row group', async () => {
  const source = handMade([ID, EMAIL]);
  await source.add(
    'a.parquet',
    `SELECT id, 'u' || id AS email FROM range(${ROWS}) t(id)`,
    {},
    ', ROW_GROUP_SIZE 2048',
  );
  const snapshot = await source.table.snapshot();
  const spec = await specOf(snapshot, [...snapshot.files()][0]!, {
    view: [...everyColumn([ID]), hashed('email')],
  });
  const built = await served(spec, root);
  const constants = VALUES.flatMap(([type, value], at) => [
    { name: `c${at}`, type, value },
    { name: `n${at}`, type, value: null },
  ]);
  const fields = [...constants.map(({ name, type }) => field(name, type)), ID, EMAIL];
  const labels = { constants, fieldIds: new Map(fields.map(({ name }, at) => [name, [2 ** 30 + at]])) };
  const layout = labelledLayoutOf(built.layout, labels);
  // Even where the built file has no room to spare.
  const size = labelledSize(
    { size: built.layout.size, groupCount: 3, visible: { rowCount: ROWS, stats: '' } },
    labels,
  );
  const read = (range: ByteRange) =>
    buffer(readLabelled(layout, size, range, ({ start, end }) => [built.bytes.subarray(start, end)]));
  const bytes = await read({ start: 0, end: size });
  expect(bytes).toHaveLength(size);
  expect(await read({ start: 9, end: 30_000 })).toEqual(bytes.subarray(9, 30_000));

  const footer = parquetMetadata(new Uint8Array(bytes).buffer);
  expect(footer.schema.slice(1).map(({ field_id }) => [field_id])).toEqual([...labels.fieldIds.values()]);
  expect(footer.row_groups.map(({ columns }) => columns.at(-2)!.meta_data!.statistics!.max_value)).toEqual([
    2047n,
    4095n,
    5000n,
  ]);

  const file = `${newPath()}.parquet`;
  writeFileSync(file, bytes);
  const list = [...constants.map(({ name }) => name), 'count(DISTINCT email)', 'sum(id)::BIGINT'].map(
    (sql, at) => `${sql} AS ${columnAt(at)}`,
  );
  const got = await snapshot.table.lakehouse.engine.withSession(undefined, (session) =>
    session.allRows(`SELECT ${list.join()} FROM '${file}' GROUP BY ALL`, [
      ...constants.map(({ type }) => type),
      Types.long,
      Types.long,
    ]),
  );
  const plain = (value: unknown) => (value instanceof Uint8Array ? [...value] : value);
  expect(got.map((row) => row.map(plain))).toEqual([
    [...constants.map(({ value }) => plain(value)), BigInt(ROWS), BigInt((ROWS * (ROWS - 1)) / 2)],
  ]);
});
