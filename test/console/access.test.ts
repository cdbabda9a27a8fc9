import { readFile } from 'node:fs/promises';
import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startWeir, type TestWeir } from '../support/weir.js';
import { expectText, launchBrowser, Tab } from './browser.fixture.js';

const PHONE = { width: 390, height: 800 };
const DESK = { width: 1360, height: 860 };

let weir: TestWeir;
let browser: Browser;
let admin: Tab;
let keeper: Tab;

beforeAll(async () => {
  [weir, browser] = await Promise.all([startWeir(), launchBrowser()]);
  await weir.createTable('shop.sales.orders', {
    columns: { id: 'long', email: 'string' },
    rows: [[1, 'a@example.org']],
  });
  await weir.sql(`
    CREATE USER ana; CREATE USER bo; CREATE USER cy; CREATE USER keeper; CREATE USER auditor; CREATE USER \`=sum\`;
    GRANT BROWSE ON CATALOG shop TO bo, cy; ALTER SCHEMA shop.sales OWNER TO keeper;
    GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG shop TO \`=sum\`;
    CREATE TAG pii; ALTER TABLE shop.sales.orders ALTER COLUMN email SET TAGS (pii = 'email')`);
  admin = await Tab.signedIn(browser, weir);
  keeper = await Tab.signedIn(browser, await weir.as('keeper'));
});

afterAll(async () => {
  await browser?.close();
  await weir?.stop();
});

async function review(tab: Tab, verb: string, principal: string, privilege: string): Promise<void> {
  await tab.press(verb);
  await tab.fill({ Principals: principal });
  await tab.dialog.getByLabel(privilege, { exact: true }).check();
  await tab.press('Review');
}

async function downloaded(tab: Tab, button: string): Promise<[name: string, text: string]> {
  const [file] = await Promise.all([tab.page.waitForEvent('download'), tab.press(button)]);
  return [file.suggestedFilename(), await readFile(await file.path(), 'utf8')];
}

const sent = (operation: string) => admin.operations.filter((name) => name === operation).length;

test('an admin grants and denies on the metastore, and a revoke takes one row', async () => {
  const effects = async () =>
    (
      await weir.graphql<{ metastore: { grants: { nodes: { effect: string }[] } } }>(
        '{ metastore { grants(principal: "ana") { nodes { effect } } } }',
      )
    ).metastore.grants.nodes.map(({ effect }) => effect);
  await admin.visit('explore', { kind: 'metastore' });
  await review(admin, 'Grant', 'ana', 'CREATE CATALOG');
  await expectText(admin.dialog, 'This changes who holds CREATE CATALOG');
  expect(await admin.dialog.innerText()).not.toContain("Nobody's access");
  await admin.finish('Save');
  await review(admin, 'Deny', 'ana', 'CREATE CATALOG');
  await admin.finish('Save');
  const revoke = async (row: RegExp) => {
    await admin.press('Revoke', admin.row('Grants', row));
    await admin.press('Review');
    await admin.finish('Save');
  };
  await revoke(/Denied/);
  expect(await effects()).toEqual(['ALLOW']);
  await review(admin, 'Deny', 'ana', 'CREATE CATALOG');
  await admin.finish('Save');
  await revoke(/^ana\s*CREATE/);
  expect(await effects()).toEqual(['DENY']);
});

test('a grant without USE says what is missing, and offers it to whoever may grant it', async () => {
  for (const tab of [keeper, admin]) {
    await tab.visit('explore', { kind: 'schema', name: 'shop.sales', tab: 'access' });
    await review(tab, 'Grant', 'ana', 'SELECT');
    await expectText(tab.dialog, 'ana lacks USE CATALOG on shop.', 'ana lacks USE SCHEMA on shop.sales.');
    expect(await tab.dialog.innerText()).not.toContain("Nobody's access");
  }
  await expectText(keeper.dialog, 'or an admin can grant that');
  await admin.expectAccessible('grant-missing');
  await admin.press('Grant what is missing too');
  await expectText(admin.row('Changes in access', 'shop.sales.orders'), 'Gains SELECT');
  await admin.finish('Save');
  expect(await (await weir.as('ana')).rows('SELECT id FROM shop.sales.orders')).toHaveLength(1);
});

test('a request is incomplete, approved and then revoked, and a declined one has its tab', async () => {
  const [bo, cy] = [await weir.as('bo'), await weir.as('cy')];
  for (const client of [bo, cy])
    await client.graphql(
      'mutation { requestAccess(on: { kind: SCHEMA, name: "shop.sales" }, reason: "The yearly figures") { warnings } }',
    );
  await keeper.visit('requests');
  await keeper.press('Decline', keeper.row('Requests', /^cy/));
  await keeper.finish('Decline');
  await keeper.press('Approve', keeper.row('Requests', /^bo/));
  await keeper.fill({ Until: '2999-01-31' });
  await expectText(keeper.dialog, 'bo still lacks USE CATALOG');
  await keeper.finish('Approve');
  await keeper.follow('Declined', 'States');
  await expectText(keeper.row('Requests', /^cy/), 'Declined');

  await admin.page.setViewportSize(PHONE);
  await admin.visit('requests');
  await admin.page.getByRole('link', { name: 'See what is missing' }).click();
  await expectText(admin.row('Requests', /^bo/), 'Incomplete', 'bo lacks USE CATALOG');
  const box = await admin.page.getByRole('button', { name: 'Grant the rest' }).boundingBox();
  expect(box!.x + box!.width).toBeLessThan(PHONE.width);
  await admin.expectAccessible('requests-phone');
  await admin.page.setViewportSize(DESK);
  await admin.press('Grant the rest');
  await expectText(admin.dialog, 'Gains SELECT');
  await admin.finish('Grant');
  await admin.follow('Approved', 'States');
  await expectText(admin.row('Requests', /^bo/), 'Approved', 'until 31 Jan 2999');
  expect(await bo.rows('SELECT id FROM shop.sales.orders')).toHaveLength(1);

  await weir.sql('REVOKE SELECT ON SCHEMA shop.sales FROM bo');
  await admin.follow('All', 'States');
  await expectText(admin.row('Requests', /^bo/), 'Revoked');
  expect(await admin.row('Requests', /^bo/).innerText()).not.toMatch(/Approved|until/);
});

test('a double click makes one access key, which can be revoked', async () => {
  await admin.visit('access', { tab: 'keys' });
  await admin.press('New access key');
  await admin.fill({ Principal: 'ana', Comment: 'notebook' });
  await admin.dialog.getByRole('button', { name: 'Create' }).dblclick();
  await expectText(admin.dialog, 'Secret access key');
  const keys = await weir.rows('SHOW ACCESS KEYS FOR ana');
  expect(keys).toHaveLength(1);
  await expectText(admin.dialog, String(keys[0]?.['access_key_id']));
  await admin.expectAccessible('new-key');
  await admin.finish('Done');
  await admin.press('Revoke', admin.row('Access keys', 'notebook'));
  await admin.fill({ 'Type ana to confirm': 'ana' });
  await admin.finish('Revoke');
  await expectText(admin.row('Access keys', 'notebook'), 'Revoked');
});

test("a slow recipient's profile survives Cancel, and rotating ends it", async () => {
  const statusWith = async (profile: string) => {
    const { endpoint, bearerToken } = JSON.parse(profile) as Record<string, string>;
    return (await fetch(`${endpoint}/shares`, { headers: { authorization: `Bearer ${bearerToken}` } }))
      .status;
  };
  await admin.visit('access', { tab: 'recipients' });
  await admin.press('New recipient');
  await admin.fill({ Name: 'lab' });
  await admin.page.route('**/graphql', (route) => admin.press('Cancel').then(() => route.fallback()), {
    times: 1,
  });
  await admin.press('Create');
  const [name, first] = await downloaded(admin, 'Download profile');
  expect([name, await statusWith(first)]).toEqual(['lab.share', 200]);

  await admin.finish('Done');
  await admin.visit('access', { principal: 'lab' });
  await admin.press('Rotate profile');
  await admin.fill({ 'Type lab to confirm': 'lab' });
  await admin.press('Rotate');
  const [, second] = await downloaded(admin, 'Download profile');
  expect([await statusWith(first), await statusWith(second)]).toEqual([401, 200]);
  await admin.expectAccessible('profile');
  await admin.finish('Done');
});

test("a leaver's objects are reassigned after a review, and then it is dropped", async () => {
  await admin.visit('access', { principal: 'keeper' });
  await expectText(admin.row('Owned objects', 'shop.sales'), 'Schema');
  await admin.expectAccessible('leaver');
  await admin.press('Drop');
  await admin.press('Review');
  await expectText(admin.dialog, 'choose Reassign');
  expect(await admin.dialog.innerText()).not.toContain('REASSIGN OWNED');
  await admin.finish('Cancel');
  await admin.press('Reassign');
  await admin.fill({ 'New owner': 'cy' });
  await admin.page.keyboard.press('Enter');
  await expectText(admin.row('Changes in access', /^cy/), 'MANAGE');
  await admin.page.keyboard.press('Enter');
  expect(sent('ReassignOwned')).toBe(0);
  await admin.finish('Save');
  await expectText(admin.section('Owns'), 'Nothing');
  await admin.press('Drop');
  await admin.press('Review');
  await admin.fill({ 'Type keeper to confirm': 'keeper' });
  await admin.finish('Save');
  expect(await weir.rows('SHOW OBJECTS OWNED BY cy')).toHaveLength(1);
});

test('an auditor with only READ AUDIT reports by tag and by person, now and earlier', async () => {
  await weir.sql('GRANT READ AUDIT ON CATALOG shop TO auditor');
  const auditor = await Tab.signedIn(browser, await weir.as('auditor'));
  await auditor.follow('Access', 'Main');
  await auditor.follow('Reports', 'Kinds');
  await auditor.fill({ 'Tag or principal': 'pii=email' });
  await auditor.press('Show');
  await expectText(auditor.row('Report', '=sum'), 'shop.sales.orders', 'email', 'Clear');
  const { warnings } = await (await weir.as('auditor')).sql('SHOW ACCESS TO TAG pii');
  expect(warnings).not.toEqual([]);
  await expectText(auditor.section('Who can read pii=email'), ...warnings);
  await auditor.expectAccessible('report');
  const [, csv] = await downloaded(auditor, 'Export CSV');
  expect(csv).toContain(`"'=sum","USER","shop.sales.orders","TABLE","email","email",,"ALL"`);

  const asOf = new Date().toISOString();
  await weir.sql('REVOKE SELECT ON CATALOG shop FROM `=sum`');
  await auditor.visit('access', { tab: 'reports', principal: '=sum' });
  await expectText(auditor.section('What =sum can read'), 'No access found');
  await auditor.visit('access', { tab: 'reports', principal: '=sum', asOf });
  await expectText(auditor.row('Report', 'shop.sales.orders'), 'All', 'Directly');
  await auditor.page.setViewportSize(PHONE);
  await auditor.expectAccessible('report-phone');
  await auditor.visit('access', { tab: 'reports', principal: '=sum', asOf: 'soon' });
  await expectText(auditor.page.getByRole('alert'), 'not valid');
});
