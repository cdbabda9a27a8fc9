import { readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import type { SqlResult } from '../support/client.js';
import { startWeir, type TestWeir } from '../support/weir.js';

const GUIDE = readFileSync(join(import.meta.dirname, '../../docs/moving-in.md'), 'utf8');
const CUSTOMERS = [
  { id: 1, region: 'EU', email: 'Eva@example.org', phone: '555-0100' },
  { id: 2, region: 'US', email: 'Sam@example.org', phone: '555-0101' },
];

let weir: TestWeir;

/** The cells of the guide's table whose first heading this is, below the headings. */
function tableUnder(heading: string): string[][] {
  const table = GUIDE.split('\n\n').find((block) => block.startsWith(`| ${heading} `))!;
  const rows = table.trim().split('\n').slice(2);
  return rows.map((row) =>
    row
      .split('|')
      .slice(1, -1)
      .map((cell) => cell.trim().replaceAll('`', '')),
  );
}

const cells = (rows: SqlResult['rows'] = [], ...columns: string[]): string[] =>
  rows.map((row) => columns.map((column) => String(row[column])).join(' ')).sort();

beforeAll(async () => {
  weir = await startWeir();
});
afterAll(() => weir?.stop());

test('the steps of the guide do what it says', async () => {
  await weir.writeTable('data/crm/customers', {
    columns: { id: 'integer', region: 'string', email: 'string', phone: 'string' },
    rows: CUSTOMERS.map((row) => Object.values(row)),
  });
  await weir.writeTable('data/shop/customers', { columns: { email: 'string' }, rows: [['Kim@example.org']] });
  await writeFile(join(weir.lake, 'data/regions.csv'), 'Login;Region\r\nana@example.org;EU\r\n');

  const results: SqlResult['rows'][] = [];
  for (const [, sql] of GUIDE.matchAll(/```sql\n(.*?)```/gs))
    results.push(await weir.rows(sql!.replaceAll("'/data", `'${weir.lake}/data`)));
  const [synced, groups, loaded, policies, grants, preview, readers, untagged, findings, ...unchecked] =
    results;

  expect(cells(synced, 'table')).toEqual(['lake.crm.customers', 'lake.shop.customers']);
  expect(cells(groups, 'name')).toEqual(['everyone', 'privacy']);
  expect(cells(grants, 'principal', 'privilege', 'object')).toEqual([
    'everyone SELECT lake.crm',
    'everyone USE CATALOG lake',
    'everyone USE SCHEMA lake.crm',
  ]);
  expect(loaded).toMatchObject([{ num_inserted_rows: 1 }]);
  expect(cells(policies, 'name')).toEqual(['column_mask_phone', 'emails', 'table_row_filter']);
  expect(preview?.map((row) => Object.values(row).map(String))).toEqual(tableUnder('id'));
  expect(cells(readers, 'principal', 'column', 'mask')).toEqual([
    'admin email null',
    'ana@example.org email EXPRESSION',
    'bo@example.org email null',
  ]);
  expect(cells(untagged, 'table_schema', 'table_name', 'column_name')).toEqual(['shop customers email']);
  expect([findings, unchecked]).toEqual([[], []]);

  const read = async (name: string) =>
    (await weir.as(name)).rows('SELECT * FROM lake.crm.customers ORDER BY id');
  expect(await read('ana@example.org')).toEqual(preview);
  expect(await read('bo@example.org')).toEqual(CUSTOMERS);
});

test.each(tableUnder('Statement'))('%s stops its script, and names %s', async (sql, instead) => {
  expect(await weir.refusal(`CREATE CATALOG never; ${sql}`)).toMatchObject({
    code: 'NOT_SUPPORTED',
    message: expect.stringContaining(instead!),
  });
  expect(await weir.rows("SHOW CATALOGS LIKE 'never'")).toEqual([]);
});
