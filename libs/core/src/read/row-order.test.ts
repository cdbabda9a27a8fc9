import { beforeAll, describe, expect, it, vi } from 'vitest';
import { column, Types } from '#lib/expr';
import { collect } from '#lib/storage';
import { Session } from '../engine/session.js';
import { parseFilter, type Query } from '../index.js';
import { field, ID, useTables } from './tables.fixture.js';

const { handMade } = useTables();
const FIELDS = [ID, field('text', Types.string)];
const [FILES, ROWS] = [4, 20_000];
const EVERY_TENTH = Array.from({ length: (FILES * ROWS) / 10 }, (_, at) => at * 10);

describe('the rows of a large table', () => {
  let table: ReturnType<typeof handMade>;
  beforeAll(async () => {
    table = handMade(FIELDS);
    for (let at = 0; at < FILES; at++) {
      const rows = `SELECT id, repeat(md5(id::VARCHAR), 8) AS text FROM range(${at * ROWS}, ${(at + 1) * ROWS}) r(id)`;
      await table.add(`${at}.parquet`, rows, {}, ', COMPRESSION uncompressed');
    }
  });

  async function read(query: Query) {
    const allowed = vi.spyOn(Session.prototype, 'allowAnyOrder');
    const select = [{ name: 'id', expr: column(['id'], Types.long) }];
    const rows = await table.rows({ select, where: parseFilter('id % 10 = 0', FIELDS), ...query });
    const ids = (await collect(rows.values())).flat(2).map(Number);
    const inAnyOrder = allowed.mock.calls.length > 0;
    allowed.mockRestore();
    return { ids, inAnyOrder };
  }

  it('all come, in any order', async () => {
    const { ids, inAnyOrder } = await read({});
    expect([ids.sort((a, b) => a - b), inAnyOrder]).toEqual([EVERY_TENTH, true]);
  });

  it.each<[string, Query, number[]]>([
    ['make served files', { sortsFiles: true }, EVERY_TENTH],
    ['have a limit', { limit: 7000 }, EVERY_TENTH.slice(0, 7000)],
    ['have an offset', { offset: 5 }, EVERY_TENTH.slice(5)],
    [
      'are sorted',
      { orderBy: [{ expr: column(['id'], Types.long), descending: true, nullsFirst: false }] },
      EVERY_TENTH.toReversed(),
    ],
  ])('keep their order where they %s', async (_, query, ids) => {
    expect(await read(query)).toEqual({ ids, inAnyOrder: false });
  });

  it('leave the order of other sessions alone', async () => {
    const { engine } = table.table.lakehouse;
    const sql = "SELECT current_setting('preserve_insertion_order') AS c0";
    await engine.withSession(undefined, async (session) => {
      await session.allowAnyOrder();
      expect(await engine.withSession(undefined, (other) => other.allRows(sql, [Types.boolean]))).toEqual([
        [true],
      ]);
    });
  });
});
