import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { overwrite } from '../moving-in/steward-renames.cases.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import { expectText, launchBrowser, Tab } from './browser.fixture.js';

let weir: TestWeir;
let browser: Browser;
let steward: Tab;
let ana: Tab;
let people: string;

beforeAll(async () => {
  [weir, browser] = await Promise.all([startWeir(), launchBrowser()]);
  people = await weir.createTable('lab.s.people', { columns: { dept: 'string' }, rows: [['ONCO']] });
  await weir.sql(`
    CREATE USER ana;  CREATE USER \`Doe, Jo\`;  CREATE GROUP staff;
    GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG lab TO ana;
    CREATE ROW FILTER onco ON SCHEMA lab.s AS (dept = 'ONCO') EXCEPT admins`);
  steward = await Tab.signedIn(browser, weir);
  ana = await Tab.signedIn(browser, await weir.as('ana'));
});

afterAll(async () => {
  await browser?.close();
  await weir?.stop();
});

test('a comma is part of a name or of a value', async () => {
  await steward.visit('access', { principal: 'staff' });
  await steward.press('Add');
  await steward.fill({ Principals: 'Doe, Jo' });
  await steward.press('Review');
  await steward.finish('Save');
  await expectText(steward.section('Members'), 'Doe, Jo');

  await steward.visit('explore', { kind: 'catalog', name: 'lab', tab: 'access' });
  await steward.press('Grant');
  await steward.fill({ Principals: 'Doe, Jo' });
  await steward.dialog.getByLabel('BROWSE', { exact: true }).check();
  await steward.press('Review');
  await steward.finish('Save');
  await expectText(steward.row('Grants', 'BROWSE'), 'Doe, Jo');

  await steward.follow('Retention');
  await steward.press('New floor');
  await steward.fill({ Name: 'laws', Keep: '365 days', 'With tags': 'law=GDPR, HIPAA' });
  await steward.finish('Create');
  expect(
    await weir.graphql('{ catalog(name: "lab") { retentionFloors { withTags { key value } } } }'),
  ).toEqual({
    catalog: { retentionFloors: [{ withTags: [{ key: 'law', value: 'GDPR, HIPAA' }] }] },
  });
});

test('a file that is lost for good is taken out of the log, after a dry run', async () => {
  const name = 'lab.other.`lost; a``b`';
  const path = await weir.createTable('lab.other.lost', { columns: { id: 'long' }, rows: [[1]] });
  await weir.sql(`ALTER TABLE lab.other.lost RENAME TO ${name}`);
  const file = (await readdir(path)).find((each) => each.endsWith('.parquet'))!;
  await weir.sql(`INSERT INTO ${name} VALUES (2)`);
  await rm(join(path, file));
  await steward.visitTable(name, 'details');
  await steward.press('Check now');
  await steward.press('Repair');
  await steward.press('Dry run');
  await expectText(steward.dialog, '1 missing data file', file);
  await steward.expectAccessible('repair');
  await expect(weir.rows(`SELECT id FROM ${name}`)).rejects.toThrow(/missing/);
  await steward.fill({ 'Type lost; a`b to confirm': 'lost; a`b' });
  await steward.finish('Repair');
  await expectText(steward.section('Health'), 'No damage was found');
  expect(await weir.rows(`SELECT id FROM ${name}`)).toEqual([{ id: 2 }]);
});

test('what would be refused is not offered', async () => {
  await ana.visitTable('lab.s.people', 'details');
  await expectText(ana.section('Health'), 'Checking needs MANAGE');
  expect(await ana.section('Health').getByRole('button').count()).toBe(0);

  await weir.sql('GRANT MANAGE ON TABLE lab.s.people TO ana');
  await overwrite(people, { dept: 'unit' }, [['ONCO']]);
  await ana.visitTable('lab.s.people', 'policies');
  await expectText(ana.section('Row filters'), 'That needs MANAGE on lab.s');
  expect(await ana.page.getByRole('button', { name: 'Rebind column' }).count()).toBe(0);
  await steward.visitTable('lab.s.people', 'policies');
  await expectText(steward.section('Row filters'), 'Rebind column');
});

test('a function that someone else has replaced is not overwritten', async () => {
  const define = (body: string) =>
    weir.sql(`CREATE OR REPLACE FUNCTION lab.s.f(n INT) RETURNS INT RETURN ${body}`);
  const edit = async () => {
    await steward.fill({ Body: 'n + 3' });
    await steward.press('Review');
    await steward.press('Save');
  };
  await define('n + 1');
  await steward.visit('explore', { kind: 'function', name: 'lab.s.f' });
  await steward.press('Edit', steward.section('Definition'));
  await define('n + 2');
  await edit();
  await expectText(steward.dialog, 'has changed since you read it', 'n + 2');
  await steward.finish('Cancel');
  await steward.press('Edit', steward.section('Definition'));
  await edit();
  await expectText(steward.section('Definition'), 'n + 3');
});

test('advice that is a statement leads to the SQL page', async () => {
  for (const name of ['east.s.t', 'west.s.t'])
    await weir.createTable(name, { columns: { id: 'long' }, rows: [[1]] });
  await weir.sql('CREATE SHARE both; ALTER SHARE both ADD TABLE east.s.t');
  await steward.visit('explore', { kind: 'share', name: 'both', tab: 'tables' });
  await steward.press('Add table');
  await steward.fill({ Table: 'west.s.t' });
  await steward.press('Review');
  const link = steward.dialog.getByRole('link', { name: 'Open the SQL page' });
  await expectText(steward.dialog, 'with AS schema.table');
  await link.click();
  await expectText(steward.page.getByRole('heading'), 'SQL');
});
