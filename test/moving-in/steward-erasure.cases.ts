import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test, vi } from 'vitest';
import { WeirError } from '#lib/errors';
import { Types } from '#lib/expr';
import { FileSteps } from '../../libs/erasure/src/erasing/file-steps.js';
import { ErasureStore } from '../../libs/erasure/src/requests/erasure-store.js';
import { anyTraceIn, tracesInStore } from '../erasure/traces.fixture.js';
import { appendRows, type TableSpec } from '../support/tables.js';
import type { TestWeir } from '../support/weir.js';

export function followTagCases(server: () => TestWeir): void {
  /** Customers with an address and a key, and orders with the key alone. */
  async function shop(
    c: string,
    customers: TableSpec['rows'],
    orders: TableSpec['rows'],
    more: Partial<TableSpec> = {},
  ) {
    const weir = server();
    const paths = [
      await weir.createTable(`${c}.s.customers`, {
        columns: { email: 'string', id: 'string' },
        rows: customers,
        ...more,
      }),
      await weir.createTable(`${c}.s.orders`, { columns: { n: 'long', customer: 'string' }, rows: orders }),
    ] as const;
    await weir.sql(`
      ALTER TABLE ${c}.s.customers ALTER COLUMN email SET TAGS ('email');
      ALTER TABLE ${c}.s.customers ALTER COLUMN id SET TAGS ('customer_id');
      ALTER TABLE ${c}.s.orders ALTER COLUMN customer SET TAGS ('customer_id')`);
    return {
      weir,
      paths,
      erase: `ERASE 'a@${c}.org' BY TAG email IN CATALOG ${c} FOLLOW TAG customer_id`,
      ordersLeft: async () => (await weir.rows(`SELECT n FROM ${c}.s.orders ORDER BY n`)).map(({ n }) => n),
    };
  }

  test('shows each key with its rows, and erases by the keys of every version', async () => {
    const { weir, paths, erase, ordersLeft } = await shop(
      'keys',
      [
        ['a@keys.org', 'key-former'],
        ['A@keys.org', 'key-shared'],
        ['b@keys.org', 'key-shared'],
        ['a@keys.org', null],
        ['a@keys.org', ' '],
        ['c@keys.org', 'key-other'],
        ['key-shared', 'key-third'],
      ],
      [
        [1, 'key-former'],
        [2, 'key-shared'],
        [3, 'key-shared'],
        [4, 'key-other'],
        [5, null],
        [6, ' '],
        [7, 'a@keys.org'],
      ],
    );
    await weir.sql(
      `DELETE FROM keys.s.customers WHERE id = 'key-former'; SELECT n FROM keys.s.orders WHERE customer = 'key-shared'`,
    );

    const planned = await weir.sql(`${erase} DRY RUN`);
    expect(planned.rows).toMatchObject([
      {
        outcome: 'WOULD_ERASE',
        rows_removed: 4,
        followed_columns: ['id'],
        followed_keys: [
          { number: 1, key: 'key-former', found_here: true, rows: 0, other_rows: 0 },
          { number: 2, key: 'key-shared', found_here: true, rows: 2, other_rows: 1 },
        ],
      },
      {
        outcome: 'WOULD_ERASE',
        rows_removed: 3,
        followed_keys: [
          { key: 'key-former', rows: 1 },
          { key: 'key-shared', rows: 2 },
        ],
      },
    ]);
    expect(planned.warnings).toEqual([expect.stringContaining("'key-shared' in keys.s.customers (rows: 1)")]);
    expect(JSON.stringify(await weir.sql(`SHOW ERASURE '${planned.rows[0]?.['erasure_id']}'`))).not.toContain(
      'key-',
    );

    const { erase: done } = await weir.graphql<{ erase: object }>(`mutation {
      erase(values: ["a@keys.org"], tag: "email", followTag: "customer_id", in: { kind: CATALOG, name: "keys" }) {
        erasure { state followTag certificates { outcome followedColumns followedKeys { key rows } } } } }`);
    expect(done).toMatchObject({
      erasure: {
        state: 'DONE',
        followTag: 'customer_id',
        certificates: [
          { outcome: 'ERASED' },
          {
            outcome: 'ERASED',
            followedColumns: ['customer'],
            followedKeys: [
              { key: null, rows: 1 },
              { key: null, rows: 2 },
            ],
          },
        ],
      },
    });
    // A value counts only in its own columns.
    expect(await ordersLeft()).toEqual([4, 5, 6, 7]);
    expect(await weir.rows('SELECT id FROM keys.s.customers ORDER BY id')).toEqual([
      { id: 'key-other' },
      { id: 'key-third' },
    ]);
    expect([
      ...(await anyTraceIn(paths[0], 'key-former')),
      ...(await anyTraceIn(paths[1], 'key-shared')),
    ]).toEqual([]);
    expect([
      ...(await tracesInStore(weir, 'key-former')),
      ...(await tracesInStore(weir, 'key-shared')),
    ]).toEqual([]);
  });

  test.each(['email', 'id'])('finds keys in a table partitioned by %s', async (column) => {
    const c = `by_${column}`;
    const customers = [
      [`a@${c}.org`, '7'],
      [`a@${c}.org`, null],
      [`b@${c}.org`, '8'],
    ];
    const { weir, erase, ordersLeft } = await shop(
      c,
      customers,
      [
        [7, '8'],
        [8, '7'],
        [9, null],
      ],
      { partitionBy: [column] },
    );
    expect(await weir.rows(erase)).toMatchObject([
      { outcome: 'ERASED', rows_removed: 2 },
      { outcome: 'ERASED' },
    ]);
    expect(await ordersLeft()).toEqual([7, 9]);
  });

  test('follows the numbers in an array', async () => {
    const columns = {
      email: 'string',
      id: { kind: 'array', element: Types.double, containsNull: true },
    } as const;
    const { weir, erase } = await shop(
      'lists',
      [
        ['a@lists.org', [1, null, 2]],
        ['b@lists.org', [3]],
      ],
      [
        [1, '1'],
        [2, '2'],
        [3, '3'],
      ],
      { columns },
    );
    expect((await weir.rows(`${erase} DRY RUN`))[1]).toMatchObject({
      followed_keys: [
        { key: '1', rows: 1 },
        { key: '2', rows: 1 },
      ],
    });
  });

  test('keeps its keys through a block and a rotation, when the rows that held them are gone', async () => {
    const { weir, erase, ordersLeft } = await shop(
      'held',
      [['a@held.org', 'key-held']],
      [
        [1, 'key-held'],
        [2, 'x'],
      ],
    );
    await weir.sql('CREATE LEGAL HOLD h ON TABLE held.s.orders');
    const first = await weir.rows(erase);
    expect(first).toMatchObject([{ outcome: 'ERASED' }, { outcome: 'BLOCKED' }]);
    expect(await tracesInStore(weir, 'key-held')).toEqual([]);
    await weir.sql('ROTATE KEYS; DROP LEGAL HOLD h ON TABLE held.s.orders');
    expect(await weir.rows(`RESUME ERASURE '${first[0]?.['erasure_id']}'`)).toMatchObject([
      { outcome: 'ERASED' },
      { outcome: 'ERASED' },
    ]);
    expect(await ordersLeft()).toEqual([2]);
  });

  test('a row that arrives with a new key stays until its key is followed, in finished tables too', async () => {
    const { weir, paths, erase, ordersLeft } = await shop(
      'late',
      [['a@late.org', 'k1']],
      [
        [1, 'k1'],
        [2, 'k2'],
        [3, 'k3'],
      ],
    );
    vi.spyOn(weir.service(FileSteps), 'rewrite').mockImplementationOnce(async (run, work) => {
      await appendRows(paths[0], [['a@late.org', 'k2']]);
      return weir.service(FileSteps).rewrite(run, work);
    });
    const first = await weir.rows(erase);
    expect(first).toMatchObject([{ outcome: 'FAILED' }, { outcome: 'BLOCKED' }]);
    await weir.sql(`RESUME ERASURE '${first[0]?.['erasure_id']}'`);
    expect(await ordersLeft()).toEqual([3]);

    const again = await shop(
      'anew',
      [['a@anew.org', 'k1']],
      [
        [1, 'k1'],
        [2, 'k2'],
        [3, 'k3'],
      ],
    );
    await weir.sql('CREATE LEGAL HOLD h ON TABLE anew.s.customers');
    const held = await weir.rows(again.erase);
    expect(held).toMatchObject([{ outcome: 'BLOCKED' }, { outcome: 'ERASED' }]);
    await appendRows(again.paths[0], [['a@anew.org', 'k2']]);
    await weir.sql(
      `DROP LEGAL HOLD h ON TABLE anew.s.customers; RESUME ERASURE '${held[0]?.['erasure_id']}'`,
    );
    expect(await again.ordersLeft()).toEqual([3]);
  });

  test('a table that cannot be searched for keys finishes nothing, and gives no key away', async () => {
    const { weir, paths, erase, ordersLeft } = await shop(
      'shut',
      [['a@shut.org', 'key-secret']],
      [[1, 'key-secret']],
    );
    await weir.sql(`
      CREATE USER clerk; GRANT USE CATALOG, USE SCHEMA, SELECT, MANAGE ON CATALOG shut TO clerk;
      CREATE COLUMN MASK m ON shut.s.customers COLUMN id USING NULL EXCEPT admins`);
    const clerk = await weir.as('clerk');
    const refused = await clerk.sql(`${erase} DRY RUN`);
    expect(refused.rows).toMatchObject([{ outcome: 'UNREACHED' }, { outcome: 'BLOCKED', followed_keys: [] }]);
    expect(JSON.stringify(refused)).not.toContain('key-secret');

    const stray = join(paths[0], 'export.gz');
    writeFileSync(stray, gzipSync('a@shut.org,key-unknown'));
    const partly = await weir.rows(erase);
    expect(partly).toMatchObject([{ outcome: 'BLOCKED' }, { outcome: 'BLOCKED', rows_removed: 1 }]);
    expect(await ordersLeft()).toEqual([]);
    rmSync(stray);
    expect(await weir.rows(`RESUME ERASURE '${partly[0]?.['erasure_id']}'`)).toMatchObject([
      { outcome: 'ERASED' },
      { outcome: 'ERASED' },
    ]);
    expect((await weir.refusal(erase.replace('customer_id', 'custmer_id'))).message).toContain(
      'no key to follow',
    );
  });

  test('loses no key to a run that dies, before the keys are stored or between two tables', async () => {
    const { weir, erase, ordersLeft } = await shop(
      'dies',
      [['a@dies.org', 'key-dies']],
      [
        [1, 'key-dies'],
        [2, 'x'],
      ],
    );
    const death = new WeirError('CANCELLED', 'The run died');
    vi.spyOn(weir.service(ErasureStore), 'keepKeys').mockRejectedValueOnce(death);
    await weir.refusal(erase);
    expect(await weir.rows('SELECT id FROM dies.s.customers')).toEqual([{ id: 'key-dies' }]);

    const [{ erasure_id: id } = {}] = await weir.rows("SHOW ERASURES OF 'a@dies.org'");
    const files = weir.service(FileSteps);
    const rewrite = files.rewrite.bind(files);
    const spy = vi.spyOn(files, 'rewrite').mockImplementationOnce(rewrite).mockRejectedValueOnce(death);
    expect(await weir.rows(`RESUME ERASURE '${id}'`)).toMatchObject([
      { outcome: 'ERASED' },
      { outcome: 'FAILED' },
    ]);
    spy.mockRestore();
    await weir.sql(`RESUME ERASURE '${id}'`);
    expect(await ordersLeft()).toEqual([2]);
    expect(await tracesInStore(weir, 'key-dies')).toEqual([]);
  });

  test('removes nothing where there are too many keys', async () => {
    const customers = Array.from({ length: 1001 }, (_, index) => ['a@many.org', `k${index}`]);
    const { weir, erase, ordersLeft } = await shop('many', customers, [[1, 'k1']]);
    expect(await weir.rows(erase)).toMatchObject([
      { outcome: 'FAILED', rows_removed: 0, reason: expect.stringContaining('at most 1000 keys') },
      { outcome: 'BLOCKED' },
    ]);
    expect(await ordersLeft()).toEqual([1]);
  });

  test.each(['0', '-1', ' N/A', 'Unknown', '-', '00000000-0000-0000-0000-000000000000'])(
    'does not follow the placeholder %j to the orders of strangers',
    async (key) => {
      const c = `ph${Buffer.from(key).toString('hex')}`.slice(0, 20);
      const { weir, erase, ordersLeft } = await shop(c, [[`a@${c}.org`, key]], [[1, key]]);
      for (const statement of [`${erase} DRY RUN`, erase])
        expect(await weir.rows(statement)).toMatchObject([
          { outcome: 'FAILED', rows_removed: 0, reason: expect.stringContaining('placeholder') },
          { outcome: 'BLOCKED', rows_removed: 0 },
        ]);
      expect(await ordersLeft()).toEqual([1]);
    },
  );
}
