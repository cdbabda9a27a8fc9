import { afterAll, beforeAll, expect, test } from 'vitest';
import { startWeir, type TestWeir } from '../support/weir.js';
import { BIG_ROWS, ENDLESS, HTTP_PATH, installLakehouse } from '../warehouse/lakehouse.fixture.js';
import { runWarehouseClient } from './jdbc.fixture.js';

const SETTINGS = [
  `httpPath=${HTTP_PATH};ssl=0;AuthMech=3;ConnCatalog=c;ConnSchema=s`,
  'UseThriftClient=1;EnableTelemetry=0;EnableTokenFederation=0;EnableQueryResultDownload=0',
].join(';');
const DECIMAL = '-1234567890123456789012345678.0123456789';
const TYPED =
  `[1, true, -128, -32768, -9223372036854775808, 1.5, NaN, -99.99, -12345678901234.5678, ${DECIMAL}, ` +
  'né 🙂, more than twelve bytes, 00ff80, 1969-12-31, 2024-05-01 12:00:00.123456, 1969-12-31 23:59:59.999999]';
const METADATA = {
  catalogs: '[[c]]',
  schemas: '[[c, s]]',
  tables: '[[people, TABLE, Staff], [phones, VIEW, ]]',
  columns: '[[1, id, -5, BIGINT, NO], [2, dept, 12, STRING, YES], [3, phone, 12, STRING, YES]]',
  decimal: '[[38, 10]]',
  functions: '[[row_number]]',
  keys: '[][]',
};

let weir: TestWeir;
let got: Record<string, string>;

beforeAll(async () => {
  weir = await startWeir();
  await installLakehouse(weir);
  const { host, port } = new URL(weir.url);
  const args = [`jdbc:databricks://${host};${SETTINGS}`, port, (await weir.as('ana')).token, ENDLESS];
  got = await runWarehouseClient(...args);
});

afterAll(() => weir.stop());

test.each([
  ...Object.entries({
    people: '[[1, A, ******01], [3, A, ******03]]',
    empty: '[]',
    typed: `[${TYPED}, [2${', null'.repeat(14)}]]`,
    limited: `[${TYPED}]`,
    // The driver prints an empty map as the empty list of its entries.
    nested:
      '[[1, [9007199254740993,null], {"a":1,"b":null}, {"tags":["x",null]}], [2, null, null, null], [3, [], [], {"tags":null}]]',
    paged: String(BIG_ROWS),
    prepared: `[[3, ${DECIMAL}, 2024-05-01 12:00:00.123456, ' OR ''=']]`,
    insert: '2',
    context: '[c, s, true]',
    'hidden column': expect.stringMatching(/^42703 /),
    'hidden table': expect.stringMatching(/^42P01 /),
    cancelled: expect.stringMatching(/cancel/i),
    'refused connections': '[]',
  }),
  ...['calls', 'SHOW'].flatMap((by) =>
    Object.entries(METADATA).map(([name, rows]) => [`${name} by ${by}`, rows]),
  ),
])('%s', (name, expected) => {
  expect(got[name]).toEqual(expected);
});

test('the audit trail has the read, the refusal and the cancellation', async () => {
  const record = (fields: object) =>
    expect.objectContaining({ principal: 'ana', door: 'warehouse', ...fields });
  expect(await weir.rows('SHOW AUDIT FOR TABLE c.s.people')).toContainEqual(
    record({ outcome: 'ALLOWED', rows: 2 }),
  );
  expect(await weir.rows('SHOW AUDIT FOR TABLE c.private.plans')).toContainEqual(
    record({ outcome: 'DENIED' }),
  );
  expect(await weir.rows('SHOW AUDIT FOR TABLE c.s.big')).toContainEqual(
    record({ outcome: 'CANCELLED', statement: ENDLESS }),
  );
});
