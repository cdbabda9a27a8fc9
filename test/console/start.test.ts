import { cp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { snippetsFor } from '../../apps/console/src/explore/snippets.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import { expectText, launchBrowser, Tab } from './browser.fixture.js';

const TABLE = 'shop.eu.orders';

let weir: TestWeir;
let browser: Browser;
let tab: Tab;
let orders: string;

beforeAll(async () => {
  [weir, browser] = await Promise.all([startWeir(), launchBrowser()]);
  orders = await weir.writeTable('orders', {
    columns: { id: 'integer', dept: 'string' },
    rows: [
      [1, 'A'],
      [2, 'B'],
    ],
  });
  for (const folder of ['many/crm/people', 'many/crm/deals', 'flat/one'])
    await cp(orders, join(weir.lake, folder), { recursive: true });
  await weir.sql('CREATE USER ana');
  tab = await Tab.signedIn(browser, weir);
});
afterAll(async () => {
  await browser?.close();
  await weir?.stop();
});

const link = (name: string) => tab.page.getByRole('main').getByRole('link', { name, exact: true });
const heading = (name: string) => tab.page.getByRole('heading', { name, exact: true, level: 1 }).waitFor();

async function submit(opener: string, fields: Record<string, string>, button: string): Promise<void> {
  await tab.press(opener);
  await tab.fill(fields);
  await tab.finish(button);
}

test('a newcomer gets from an empty server to a governed table', async () => {
  await link('Set up your first governed table').click();
  await submit('New catalog', { Name: 'shop' }, 'Create');
  await submit('New schema', { Name: 'eu' }, 'Create');
  await tab.press('Register a table');
  await tab.fill({ Folder: join(weir.lake, 'nothing'), Name: 'orders' });
  await tab.press('Register');
  await expectText(tab.dialog.getByRole('alert'), 'nothing');
  await tab.fill({ Folder: orders });
  await tab.finish('Register');
  await link('Open the policies of orders').waitFor();
  await tab.expectAccessible('start-guide');

  await link('Open the policies of orders').click();
  await tab.section('Row filters').waitFor();
  await weir.sql(`CREATE ROW FILTER own ON ${TABLE} AS (dept = 'A') EXCEPT admins`);
  await tab.page.goBack();
  await tab.press('Grant reading');
  await tab.fill({ 'Users or groups': 'ana' });
  await tab.press('Review');
  await tab.finish('Save');
  await expect.poll(() => tab.page.getByRole('img', { name: 'Done' }).count()).toBe(6);
  expect(await (await weir.as('ana')).rows(`SELECT id FROM ${TABLE}`)).toEqual([{ id: 1 }]);
});

test('a credential and a location are created, renamed and dropped', async () => {
  await tab.visit('explore', { page: 'storage' });
  await tab.press('New credential');
  await tab.fill({
    Name: 'my.keys',
    'Access key ID': 'id',
    'Secret access key': 'hush-hush',
    Endpoint: weir.url,
  });
  await tab.expectAccessible('start-credential');
  await tab.finish('Create');
  await tab.press('New location');
  await tab.fill({ Name: 'landing', URL: 's3://bucket/landing' });
  await tab.dialog.getByLabel('Credential', { exact: true }).selectOption({ label: 'my.keys' });
  await tab.finish('Create');
  await expectText(tab.row('External locations', 'landing'), 's3://bucket/landing', 'my.keys');
  await tab.expectAccessible('start-storage');

  await link('landing').click();
  await submit('Rename', { 'New name': 'in coming' }, 'Rename');
  await heading('in coming');
  await submit('Drop external location', { 'Type in coming to confirm': 'in coming' }, 'Drop');
  await link('my.keys').click();
  await submit(
    'Replace keys',
    { 'Access key ID': 'id', 'Secret access key': 'other', Region: 'eu-west-1' },
    'Replace',
  );
  await expectText(tab.section('Settings'), weir.url, 'eu-west-1');
  expect(await weir.rows('SHOW EXTERNAL LOCATIONS')).toEqual([]);

  await tab.visit('explore', { page: 'storage' });
  await tab.press('New credential');
  await tab.dialog.getByLabel('Store', { exact: true }).selectOption({ label: 'Azure' });
  await tab.fill({ Name: 'blobs', 'Storage account': 'acme', 'Account key': 'aHVzaA==', Endpoint: weir.url });
  await tab.finish('Create');
  await expectText(tab.row('Storage credentials', 'blobs'), 'Azure', weir.url);
});

test('a catalog is synced after a dry run, and on a schedule that reports a vanished table', async () => {
  const from = join(weir.lake, 'many');
  await tab.visit('explore', { kind: 'catalog', name: 'shop', tab: 'sync' });
  await tab.fill({ Folder: from });
  await tab.press('Dry run');
  await expectText(tab.section('Sync a folder'), 'changed nothing', 'Would register: 2', 'shop.crm.deals');
  await expect(weir.sql('SHOW TABLES IN shop.crm')).rejects.toThrow(/does not exist/);
  await tab.press('Sync now');
  await expectText(tab.section('Sync a folder'), 'Registered: 2');
  await expectText(tab.page.getByRole('navigation', { name: 'Catalogs' }), 'crm');

  await rm(join(from, 'crm/deals'), { recursive: true });
  await submit('New schedule', { Folder: from, Every: '6' }, 'Schedule');
  await expectText(tab.row('Schedules', from), '6 hours', 'Vanished: 1');
  await expectText(tab.row('Found by syncs', 'Vanished'), 'shop.crm.deals');
  await tab.expectAccessible('start-sync');
  await submit('Remove', {}, 'Remove');
  expect(await weir.rows('SHOW SYNC SCHEDULES')).toEqual([]);
});

test('a sync of a schema says which tables failed', async () => {
  await cp(orders, join(weir.lake, 'flat/orders'), { recursive: true });
  await tab.visit('explore', { kind: 'schema', name: 'shop.eu', tab: 'sync' });
  await tab.fill({ Folder: join(weir.lake, 'flat') });
  await tab.press('Sync now');
  await expectText(tab.row('Tables found', 'shop.eu.one'), 'Registered');
  await expectText(tab.row('Tables found', 'Failed'), TABLE, 'already exists');
  expect(await tab.section('Sync a folder').innerText()).not.toContain('SHOW SYNC');
});

test('a dropped table is restored, and a schema goes with its contents only when told to', async () => {
  await weir.sql('CREATE SCHEMA shop.old; CREATE TABLE shop.old.t (id INT)');
  await tab.visitTable('shop.old.t', 'columns');
  await submit('Drop table', { 'Type t to confirm': 't' }, 'Drop');
  await submit('Restore', {}, 'Restore');
  await tab.section('Tables').getByRole('link', { name: 't', exact: true }).waitFor();
  await tab.press('Drop schema');
  await tab.fill({ 'Type old to confirm': 'old' });
  await tab.press('Drop');
  await expect.poll(() => tab.dialog.getByRole('alert').innerText()).toMatch(/is not empty\.?\s*$/);
  await tab.dialog.getByLabel('Also drop everything in it').check();
  await tab.finish('Drop');
  await heading('shop');
  await expect(weir.sql('SHOW TABLES IN shop.old')).rejects.toThrow(/does not exist/);
});

test('Details edits properties, and shows keys and the snippets that the engines have run', async () => {
  await weir.sql(`
    CREATE TABLE shop.eu.depts (dept STRING NOT NULL PRIMARY KEY);
    ALTER TABLE ${TABLE} ADD CONSTRAINT to_dept FOREIGN KEY (dept) REFERENCES shop.eu.depts`);
  await tab.visitTable(TABLE, 'details');
  await expectText(tab.row('Keys', 'to_dept'), 'Foreign key', 'shop.eu.depts');
  await tab.press('Set a property');
  await tab.fill({ Key: 'weir.retention.duration', Value: '1 day' });
  await tab.press('Save');
  await expectText(tab.dialog.getByRole('alert'), 'Retention tab');
  await tab.fill({ Key: 'team', Value: "a, b='c'" });
  await tab.finish('Save');
  await expectText(tab.row('Properties', 'team'), "a, b='c'");
  await tab.dialog.waitFor({ state: 'detached' });
  for (const { engine, text } of snippetsFor(TABLE, weir.url)) {
    await tab.press(engine);
    await expect
      .poll(() => tab.section('Read it from an engine').locator('pre').first().textContent())
      .toBe(text);
  }
  await tab.expectAccessible('start-details');
  await submit('Remove team', {}, 'Remove');
  expect(JSON.stringify(await weir.rows(`SHOW TBLPROPERTIES ${TABLE}`))).not.toContain('team');

  await tab.press('DuckDB');
  await tab.press('Get an access key');
  await tab.press('Create');
  await tab.dialog.locator('pre').waitFor();
  const [key] = await weir.rows('SHOW ACCESS KEYS');
  await expectText(tab.dialog, `export WEIR_ACCESS_KEY_ID='${key!['access_key_id']}'`);
  await tab.finish('Done');
});

test('a function is created, found, and replaced after a review of who gains', async () => {
  const parameters = "d STRING COMMENT 'Bo\\'s', n INT DEFAULT 4";
  await tab.visit('explore', { kind: 'schema', name: 'shop.eu' });
  await tab.press('New function');
  await tab.fill({ Name: 'allowed', Parameters: parameters, Body: "d = 'A'", Comment: 'Who may' });
  await tab.press('Review');
  await tab.finish('Save');
  await weir.sql(`CREATE OR REPLACE ROW FILTER own ON ${TABLE} AS (shop.eu.allowed(dept)) EXCEPT admins`);
  await tab.visit('explore', { search: 'allowed' });
  await link('shop.eu.allowed').click();
  await expectText(tab.row('Callers', 'Row filter'), 'own', TABLE);
  await expectText(tab.page.getByRole('navigation', { name: 'Catalogs' }), 'allowed');
  await tab.expectAccessible('start-function');

  await tab.press('Edit');
  await tab.fill({ Body: "d = 'B'" });
  await tab.press('Review');
  await expectText(tab.row('Changes in access', 'ana'), TABLE, 'filtered by own');
  await expectText(tab.dialog, "d = 'A'", 'may give someone more');
  await tab.finish('Save');
  expect(await (await weir.as('ana')).rows(`SELECT id FROM ${TABLE}`)).toEqual([{ id: 2 }]);
  await expectText(tab.page.getByRole('main'), "d = 'B'", 'Who may', "Bo's");
});

test('a reader is offered nothing that would be refused', async () => {
  const reader = await Tab.signedIn(browser, await weir.as('ana'));
  const refused = reader.page.getByRole('button', { name: /^(New |Register|Rename|Drop|Set a property)/ });
  for (const [params, section] of [
    [{}, 'Catalogs'],
    [{ page: 'storage' }, 'External locations'],
    [{ kind: 'schema', name: 'shop.eu', tab: 'sync' }, 'Tables'],
    [{ kind: 'table', name: TABLE, tab: 'details' }, 'Properties'],
  ] as const) {
    await reader.visit('explore', params);
    await reader.section(section).waitFor();
    expect(await refused.count(), section).toBe(0);
  }
});

test('the pages fit a phone', async () => {
  await tab.page.setViewportSize({ width: 390, height: 800 });
  for (const [params, section] of [
    [{ page: 'start' }, 'Add a table'],
    [{ kind: 'schema', name: 'shop.eu' }, 'Functions'],
    [{ kind: 'catalog', name: 'shop', tab: 'sync' }, 'Schedules'],
    [{ kind: 'table', name: TABLE, tab: 'details' }, 'Keys'],
  ] as const) {
    await tab.visit('explore', params);
    await tab.section(section).waitFor();
    expect(await tab.page.evaluate('document.documentElement.scrollWidth'), section).toBe(390);
  }
});
