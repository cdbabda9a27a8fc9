import { afterAll, beforeAll, expect, test } from 'vitest';
import type { WeirClient } from '../support/client.js';
import { startWeir, type TestWeir } from '../support/weir.js';

const T = 'c.s.t';
const EXPIRY = { 'weir.retention.column': 'day', 'weir.retention.duration': '2 years' };
const FILES = 'delta.deletedFileRetentionDuration';
let weir: TestWeir;

beforeAll(async () => {
  weir = await startWeir();
  await weir.sql(`CREATE CATALOG c; CREATE SCHEMA c.s; CREATE TABLE ${T} (day DATE);
    INSERT INTO ${T} VALUES (DATE '2000-01-01');
    INSERT OVERWRITE ${T} VALUES (DATE '2001-01-01'), (current_date());
    CREATE USER ana; GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG c TO ana`);
});
afterAll(() => weir?.stop());

async function preview(properties: Record<string, string>, client: WeirClient = weir) {
  const set = Object.entries(properties).map(([key, value]) => `{ key: "${key}", value: "${value}" }`);
  const answer = await client.graphql(
    `{ table(name: "${T}") { retentionPreview(set: [${set.join()}]) { steps { kind outcome rows files } } } }`,
  );
  const { steps } = (answer as { table: { retentionPreview: { steps: Record<string, string>[] } } }).table
    .retentionPreview;
  return Object.fromEntries(steps.map(({ kind, outcome, rows, files }) => [kind, [outcome, rows, files]]));
}

test('counts what other properties would delete, and changes nothing', async () => {
  const history = await weir.rows(`DESCRIBE HISTORY ${T}`);
  expect(await preview({})).toMatchObject({ FILES: ['WOULD_REMOVE', '0', '0'] });
  expect(await preview({ ...EXPIRY, [FILES]: '0 seconds' })).toMatchObject({
    ROWS: ['WOULD_REMOVE', '1', '0'],
    FILES: ['WOULD_REMOVE', '0', '1'],
  });
  expect(await preview({ ...EXPIRY, 'weir.retention.mode': 'report' })).toMatchObject({
    ROWS: ['REPORTED', '1', '0'],
  });
  expect(await weir.rows(`DESCRIBE HISTORY ${T}`)).toEqual(history);
  expect(await weir.rows(`SELECT * FROM ${T} VERSION AS OF 1`)).toHaveLength(1);
});

test('refuses faulty values, other properties, a value below a floor, and mere readers', async () => {
  await weir.sql("CREATE RETENTION FLOOR f ON CATALOG c KEEP '30 days'");
  await expect(preview({ [FILES]: '1 year' })).rejects.toThrow('without months or years');
  await expect(preview({ 'delta.appendOnly': 'true' })).rejects.toThrow('not a retention property');
  await expect(preview({ [FILES]: '2 days' })).rejects.toThrow('below the retention floor');
  await expect(preview(EXPIRY, await weir.as('ana'))).rejects.toThrow('MODIFY');
});

test('counts what a hold keeps, and lists the hold only to its stewards', async () => {
  await weir.sql(`CREATE LEGAL HOLD h ON TABLE ${T}`);
  expect(await preview(EXPIRY)).toMatchObject({ ROWS: ['BLOCKED', '1', '0'] });
  const query = '{ all: legalHolds { name } inside: legalHolds(on: { kind: CATALOG, name: "c" }) { name } }';
  expect(await weir.graphql(query)).toEqual({ all: [{ name: 'h' }], inside: [{ name: 'h' }] });
  expect(await (await weir.as('ana')).graphql(query)).toEqual({ all: [], inside: [] });
});
