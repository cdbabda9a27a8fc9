import { readFile } from 'node:fs/promises';
import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startWeir, type TestWeir } from '../support/weir.js';
import { expectText, launchBrowser, Tab } from './browser.fixture.js';

const EVENTS = 'shop.sales.events';
let weir: TestWeir;
let browser: Browser;
let tab: Tab;

beforeAll(async () => {
  [weir, browser] = await Promise.all([startWeir(), launchBrowser()]);
  await weir.sql(`CREATE CATALOG shop; CREATE SCHEMA shop.sales;
    CREATE TABLE ${EVENTS} (id INT, day DATE) TBLPROPERTIES ('delta.logRetentionDuration' = '60 days');
    INSERT INTO ${EVENTS} VALUES (1, DATE '2001-01-01'), (2, DATE '2002-01-01'), (3, current_date());
    CREATE TABLE shop.sales.clients AS SELECT 'two@example.org' AS email, 'k7' AS client, 'Two' AS name;
    CREATE TABLE shop.sales.purchases (client STRING);  INSERT INTO shop.sales.purchases VALUES ('k7'), ('k7'), ('k8');
    ALTER TABLE shop.sales.clients ALTER COLUMN email SET TAGS ('subject');
    ALTER TABLE shop.sales.clients ALTER COLUMN client SET TAGS ('client_id');
    ALTER TABLE shop.sales.purchases ALTER COLUMN client SET TAGS ('client_id')`);
  tab = await Tab.signedIn(browser, weir);
});

afterAll(async () => {
  await browser?.close();
  await weir?.stop();
});

const main = () => tab.page.getByRole('main');
const ids = async () => (await weir.rows(`SELECT id FROM ${EVENTS} ORDER BY id`)).map(({ id }) => id);
const properties = async () =>
  Object.fromEntries((await weir.rows(`SHOW TBLPROPERTIES ${EVENTS}`)).map(({ key, value }) => [key, value]));

test('shows what a rule would delete before it is saved, and changes only what was touched', async () => {
  const before = await properties();
  await tab.visitTable(EVENTS, 'retention');
  await tab.press('Edit retention');
  await tab.dialog.getByLabel('Expire rows by').selectOption('day');
  await tab.press('Dry run');
  await expectText(tab.dialog, 'both a column and a time');
  await tab.fill({ 'Keep rows for': 'a while' });
  await tab.press('Dry run');
  await expectText(tab.dialog, 'must be a positive duration');
  await tab.fill({ 'Keep rows for': '2 years' });
  await tab.press('Dry run');
  await expectText(tab.section('Dry run'), 'Would remove', '2 rows');
  await tab.expectAccessible('edit-retention');
  expect(await properties()).toEqual(before);
  await tab.fill({ 'Type events to confirm': 'events' });
  await tab.finish('Save');
  await expectText(tab.row('Rules', 'by day'), '2 years', 'Enforced');
  expect(await properties()).toEqual({
    ...before,
    'weir.retention.column': 'day',
    'weir.retention.duration': '2 years',
  });
  expect(await ids()).toEqual([1, 2, 3]);
});

test('offers Force, and a link to the holds, in place of SQL', async () => {
  await tab.press('Vacuum');
  await tab.fill({ Retain: '1 hour' });
  await tab.press('Dry run');
  await expectText(tab.dialog.getByRole('alert'), 'tick Force');
  await tab.dialog.getByRole('checkbox').check();
  await tab.press('Dry run');
  await expectText(tab.section('Dry run'), 'Nothing due');
  await weir.sql(`CREATE LEGAL HOLD case_7 ON TABLE ${EVENTS}`);
  await tab.fill({ Retain: '2 hours' });
  await tab.press('Dry run');
  await tab.dialog.getByRole('link', { name: 'See the legal holds' }).click();
  await expectText(tab.row('Legal holds', 'case_7'), EVENTS);
});

test('marks held rules, dry runs and blocked runs, and a double click makes one job', async () => {
  await tab.visitTable(EVENTS, 'retention');
  await expectText(tab.row('Rules', 'by day'), 'On hold', 'From when the hold is lifted');
  expect(await tab.section('Rules').innerText()).not.toContain('Enforced');
  await tab.press('Enforce now');
  await tab.press('Dry run');
  await tab.fill({ 'Type events to confirm': 'events' });
  await tab.dialog.getByRole('button', { name: 'Enforce now' }).dblclick();
  const jobs = tab.row('Jobs', 'Enforce retention');
  await expectText(jobs, 'Blocked', 'A legal hold covers the table', 'Dry run');
  expect(await jobs.count()).toBe(2);
  expect(await tab.section('Jobs').innerText()).not.toContain('Succeeded');
  await tab.page.setViewportSize({ width: 1360, height: 1700 });
  await tab.expectAccessible('held-table');
  await tab.page.setViewportSize({ width: 1360, height: 860 });

  await tab.visit('explore', { kind: 'catalog', name: 'shop', tab: 'retention' });
  await expectText(tab.row('Legal holds', 'case_7'), EVENTS, 'Inside');
});

test('a rule in its grace period says from when', async () => {
  await weir.sql(`CREATE TABLE shop.sales.outside (id INT) LOCATION '${weir.lake}/outside'
    TBLPROPERTIES ('delta.deletedFileRetentionDuration' = '9 days')`);
  await tab.visitTable('shop.sales.outside', 'retention');
  await expectText(tab.row('Rules', 'Files of old versions'), 'In grace period', 'From ', '02:43');
});

test('follows keys, finds the erasure by its subject, and resumes it', async () => {
  await weir.sql(`ERASE 'nobody@example.org' BY TAG subject IN CATALOG shop;
    CREATE LEGAL HOLD case_8 ON TABLE shop.sales.purchases`);
  await tab.visit('retention');
  await expectText(tab.row('Erasures', 'subject'), 'Nothing found');
  await tab.press('Erase');
  await tab.fill({ Values: 'two@example.org', 'By tag': 'subject', In: 'shop', 'Follow tag': 'client_id' });
  await tab.press('Dry run');
  await expectText(tab.row('Followed keys', 'purchases'), 'k7', '2 rows');
  await tab.fill({ 'Type shop to confirm': 'shop' });
  await tab.expectAccessible('follow-tag');
  await tab.finish('Erase');
  await expectText(tab.row('Certificates', 'purchases'), 'Blocked');

  await tab.follow('Retention', 'Main');
  await expectText(tab.row('Jobs', 'Erase'), 'Incomplete', 'Dry run', 'Nothing found');
  expect(await tab.section('Jobs').innerText()).not.toContain('Succeeded');
  await tab.fill({ 'Find by subject': 'two@example.org' });
  await tab.press('Find');
  await expect.poll(() => tab.row('Erasures', 'subject').count()).toBe(2);
  await tab.expectAccessible('retention-page');
  expect(tab.page.url()).not.toContain('example');
  expect(JSON.stringify(await weir.rows('SHOW AUDIT LIMIT 30'))).not.toContain('two@example.org');
  await tab.press('Lift', tab.row('Legal holds', 'case_8'));
  await tab.fill({ 'Type case_8 to confirm': 'case_8' });
  await tab.finish('Lift');
  await tab.row('Erasures', 'Blocked').getByRole('link').click();
  await tab.press('Resume');
  await tab.fill({ 'Type shop to confirm': 'shop' });
  await tab.finish('Resume');
  await expectText(main(), 'Done');
  expect(await weir.rows('SELECT * FROM shop.sales.purchases')).toEqual([{ client: 'k8' }]);
});

test('an erasure that reached no table is not done', async () => {
  await weir.sql(`CREATE TABLE shop.sales.flags AS SELECT true AS flag;
    ALTER TABLE shop.sales.flags ALTER COLUMN flag SET TAGS ('unsearchable');
    ERASE 'somebody' BY TAG unsearchable IN CATALOG shop`);
  await tab.visit('retention');
  await expectText(tab.row('Erasures', 'unsearchable'), 'Incomplete');
});

test("a catalog's audit finds the reads inside it, and exports what is typed", async () => {
  await weir.sql(`CREATE USER ana;  GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG shop TO ana;
    CREATE COLUMN MASK hide ON shop.sales.clients COLUMN email USING HASH EXCEPT admins`);
  await (await weir.as('ana')).rows('SELECT email, name FROM shop.sales.clients');
  await tab.visit('explore', {
    kind: 'catalog',
    name: 'shop',
    tab: 'audit',
    tag: 'subject',
    served: 'masked',
  });
  await expectText(tab.row('Audit entries', 'ana'), 'shop.sales.clients', 'Masked email', 'Clear name');
  await tab.expectAccessible('audit-served');

  await tab.visit('audit');
  await tab.fill({ Principal: 'ana', Action: 'select' });
  const saved = tab.page.waitForEvent('download');
  await tab.press('Export CSV');
  const lines = (await readFile(await (await saved).path(), 'utf8')).trimEnd().split('\r\n');
  expect(lines.slice(1)).toEqual([expect.stringContaining('email (masked; subject)')]);
  expect(tab.page.url()).toContain('principal=ana');
});

test('an auditor is told what is out of scope, and can verify once the whole trail is theirs', async () => {
  await weir.sql('CREATE USER eva;  GRANT READ AUDIT ON CATALOG shop TO eva');
  const eva = await Tab.signedIn(browser, await weir.as('eva'));
  await eva.visit('audit');
  await expectText(eva.page.getByRole('main'), 'Only the records of objects on which you hold READ AUDIT');
  expect(await eva.page.getByRole('button', { name: 'Verify the chain' }).count()).toBe(0);
  await weir.sql('GRANT READ AUDIT ON METASTORE TO eva');
  await eva.visit('audit');
  await eva.press('Verify the chain');
  await expectText(eva.page.getByRole('main'), 'The chain is whole');
});

test('the pages fit a phone', async () => {
  await tab.page.setViewportSize({ width: 390, height: 800 });
  for (const [view, params, text] of [
    ['retention', {}, 'case_7'],
    ['explore', { kind: 'table', name: EVENTS, tab: 'retention' }, 'On hold'],
    ['audit', {}, 'Allowed'],
  ] as const) {
    await tab.visit(view, params);
    await expectText(main(), text);
    expect(await tab.page.evaluate('document.documentElement.scrollWidth'), view).toBeLessThanOrEqual(390);
  }
});
