import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { TestWeir } from '../support/weir.js';
import { expectText, launchBrowser, Tab } from './browser.fixture.js';
import { PATIENTS, startHospital } from './hospital.fixture.js';

let weir: TestWeir;
let browser: Browser;
let steward: Tab;

beforeAll(async () => {
  [weir, browser] = await Promise.all([startHospital(), launchBrowser()]);
  await weir.sql(`
    CREATE SERVICE PRINCIPAL nightly_load;  CREATE RECIPIENT university;
    CREATE ACCESS KEY FOR nightly_load COMMENT 'warehouse';
    GRANT CREATE SHARE ON METASTORE TO nightly_load;
    CREATE STORAGE CREDENTIAL archive_keys WITH (
      access_key_id = 'id', secret_access_key = 'hush', endpoint = '${weir.url}');
    CREATE EXTERNAL LOCATION archive URL 's3://bucket/archive' WITH (STORAGE CREDENTIAL archive_keys);
    CREATE VOLUME hospital.staff.scans`);
  steward = await Tab.signedIn(browser, weir);
});

afterAll(async () => {
  await browser?.close();
  await weir?.stop();
});

describe('the other pages', () => {
  test('show markup in a comment as text, and would not run it anyway', async () => {
    const markup = '<img src=x onerror="document.title=`run`">';
    await steward.visitTable('hospital.clinical.vitals', 'columns');
    await steward.press('Comment on vitals');
    await steward.fill({ Comment: markup });
    await steward.finish('Save');
    await expectText(steward.page.getByRole('main'), markup);
    expect(await steward.page.locator('main img').count()).toBe(0);

    const other = await Tab.signedIn(browser, weir);
    await other.page.evaluate(`document.body.insertAdjacentHTML('beforeend', ${JSON.stringify(markup)})`);
    await expect.poll(() => other.faults.join()).toContain('inline event handler');
    expect(await other.page.title()).toBe('Explore · Weir');
  });

  test("show a table's history, health and snippets", async () => {
    await steward.visitTable('hospital.silver.visits', 'history');
    await expectText(steward.row('Commits', 'job clean'), 'upper(dept)');
    await steward.page
      .getByRole('img', { name: 'Files went from 0 at version 0 to 2 at version 2' })
      .waitFor();
    await steward.expectAccessible('history');
    await steward.follow('Details');
    await steward.press('Check now');
    await expectText(steward.section('Health'), 'No damage');
    await steward.press('Polars');
    await steward.expectAccessible('details');
    await steward.page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
    await steward.press('Copy the snippet for Polars');
    await expect
      .poll(() => steward.page.evaluate('navigator.clipboard.readText()'))
      .toContain('"hospital", "silver", "visits"');
  });

  test('keep sizes from a restricted reader, and file names from a restricted steward', async () => {
    const query = `{ table(name: "${PATIENTS}") { growth { numFiles } health { ok problems { kind message } } } }`;
    expect(await (await weir.as('ana')).graphql(query)).toEqual({ table: { growth: null, health: null } });
    const partition = join(weir.lake, 'patients/dept_code=NEURO');
    for (const file of await readdir(partition)) await rm(join(partition, file));
    await weir.sql(`GRANT MANAGE ON TABLE ${PATIENTS} TO ben`);
    expect(await (await weir.as('ben')).graphql(query)).toEqual({
      table: {
        growth: [{ numFiles: '0' }, { numFiles: '3' }],
        health: { ok: false, problems: [{ kind: 'missing-file', message: null }] },
      },
    });
    await steward.visitTable(PATIENTS, 'details');
    await steward.press('Check now');
    await expectText(steward.section('Health'), 'Missing file', 'NEURO');
  });

  test('open a table with an odd name, and tag a nested field', async () => {
    const name = 'hospital.staff.`50% a&b#c`';
    await weir.sql(`CREATE TABLE ${name} (home STRUCT<post: STRUCT<zip: STRING>>)`);
    await steward.visit('explore', { kind: 'schema', name: 'hospital.staff' });
    await steward.row('Tables', '50%').getByRole('link').click();
    await steward.page.reload();
    await steward.press('Tag home.post.zip');
    await steward.fill({ Key: 'pii_type', Value: 'address' });
    await steward.press('Review');
    await steward.finish('Save');
    await expectText(steward.row('Columns', /^zip/), 'pii_type=address');
  });

  test('manage members, tokens and shares', async () => {
    await steward.follow('Access', 'Main');
    await expectText(steward.row('Users', 'ana'), 'dept=CARDIO');
    await steward.expectAccessible('users');
    await steward.visit('access', { principal: 'doctors' });
    await steward.press('Add');
    await steward.fill({ Principals: 'cleo' });
    await steward.press('Review');
    await expectText(steward.row('Changes in access', 'vitals'), 'cleo', 'Gains SELECT');
    await steward.finish('Save');

    await steward.row('Members', 'cleo').getByRole('link').click();
    await steward.press('New token');
    await steward.fill({ Comment: 'notebook' });
    await steward.press('Create');
    const token = await steward.dialog.locator('pre').innerText();
    await steward.finish('Done');
    expect((await weir.sql('SELECT current_user() AS me', token)).rows).toEqual([{ me: 'cleo' }]);
    await steward.expectAccessible('principal');
    await steward.press('Revoke', steward.row('Tokens', 'notebook'));
    expect(await steward.dialog.getByRole('button', { name: 'Revoke' }).isDisabled()).toBe(true);
    await steward.fill({ 'Type cleo to confirm': 'cleo' });
    await steward.finish('Revoke');
    await expect(weir.sql('SELECT 1', token)).rejects.toMatchObject({ status: 401 });

    await steward.visit('access', { tab: 'shares' });
    await steward.press('New share');
    await steward.fill({ Name: 'research' });
    await steward.finish('Create');
    await steward.row('Shares', 'research').getByRole('link').click();
    await weir.sql('CREATE RECIPIENT lab; GRANT SELECT ON SHARE research TO lab');
    await steward.press('Add table');
    await steward.fill({ Table: 'hospital.gold.daily_load' });
    await steward.press('Review');
    await expectText(steward.row('Changes in access', 'lab'), 'daily_load', 'Gains SELECT');
    await steward.finish('Save');
    await expectText(steward.row('Shared tables', 'daily_load'), 'Latest');
    await steward.expectAccessible('share');

    await steward.visitTable('hospital.gold.daily_load', 'access');
    await expectText(steward.row('Readers', 'research'), 'lab');
    await steward.press('Why lab');
    await expectText(steward.section('Why'), 'lab can read this table through research');
    await steward.press('Change owner');
    await steward.fill({ 'New owner': 'cleo' });
    await steward.press('Review');
    await expectText(steward.row('Changes in access', 'cleo'), 'Gains', 'MANAGE');
    await steward.finish('Cancel');

    await steward.visit('access', { principal: 'lab' });
    await steward.press('Drop');
    await steward.press('Review');
    await expectText(steward.row('Changes in access', 'lab'), 'Loses SELECT');
    await steward.fill({ 'Type lab to confirm': 'lab' });
    await steward.finish('Save');
    expect(await weir.rows("SHOW RECIPIENTS LIKE 'lab'")).toEqual([]);
  });

  test('list findings', async () => {
    await weir.sql(
      `CREATE COLUMN MASK ids ON CATALOG hospital USING NULL WITH TAGS (pii_type = 'national_id')`,
    );
    await steward.visit('findings');
    await expectText(steward.page.getByRole('table', { name: 'Findings' }), 'ids');
    await steward.expectAccessible('findings');
  });

  test('name the commit of the policy files that manage an object', async () => {
    await weir.sql('CREATE CATALOG finance');
    const { exportPolicies } = await weir.graphql<{ exportPolicies: { path: string }[] }>(
      '{ exportPolicies(name: "money", manages: ["finance"]) { path text } }',
    );
    const files = exportPolicies.filter(({ path }) => !path.endsWith('.json'));
    await weir.graphql(
      'mutation ($files: [PolicyFileInput!]!) { applyPolicies(files: $files, commit: "3f9c2ab71d04e5") { valid } }',
      { files },
    );
    await steward.visit('explore', { kind: 'catalog', name: 'finance' });
    await expectText(
      steward.page.getByRole('main'),
      'Managed by the policy files money at commit 3f9c2ab71d',
    );
    await steward.expectAccessible('managed');
  });

  test.each<[string, string, Record<string, string>, string]>([
    ['groups', 'access', { tab: 'groups' }, 'doctors'],
    ['group', 'access', { principal: 'doctors' }, 'ben'],
    ['tokens', 'access', { tab: 'tokens' }, 'notebook'],
    ['shares', 'access', { tab: 'shares' }, 'research'],
    ['view', 'explore', { kind: 'view', name: 'hospital.gold.busy_days' }, 'minutes > 300'],
    ['catalog-access', 'explore', { kind: 'catalog', name: 'hospital', tab: 'access' }, 'USE CATALOG'],
    ['catalog-retention', 'explore', { kind: 'catalog', name: 'hospital', tab: 'retention' }, 'No floor'],
    ['services', 'access', { tab: 'services' }, 'nightly_load'],
    ['recipients', 'access', { tab: 'recipients' }, 'university'],
    ['recipient', 'access', { principal: 'university' }, 'Rotate profile'],
    ['keys', 'access', { tab: 'keys' }, 'warehouse'],
    ['metastore', 'explore', { kind: 'metastore' }, 'CREATE SHARE'],
    ['location', 'explore', { kind: 'external_location', name: 'archive' }, 's3://bucket/archive'],
    ['credential', 'explore', { kind: 'storage_credential', name: 'archive_keys' }, '127.0.0.1'],
    ['volume', 'explore', { kind: 'volume', name: 'hospital.staff.scans' }, 'Grants'],
    [
      'catalog-policies',
      'explore',
      { kind: 'catalog', name: 'hospital', tab: 'policies' },
      'may have its own',
    ],
    ['table-audit', 'explore', { kind: 'table', name: PATIENTS, tab: 'audit' }, 'CREATE ROW FILTER'],
  ])('are accessible and fit a phone: %s', async (name, view, params, text) => {
    await steward.visit(view, params);
    await expectText(steward.page.getByRole('main'), text);
    await steward.expectAccessible(name);
  });

  test('lead from the last admin token to the page that makes another', async () => {
    await steward.visit('access', { principal: 'admin' });
    await steward.press('Revoke', steward.section('Tokens'));
    await steward.fill({ 'Type admin to confirm': 'admin' });
    await steward.press('Revoke');
    await expectText(steward.dialog, 'lock every admin out. Another active admin must first have a token');
    await steward.finish('Cancel');
  });

  test('refit the lineage graph to a narrower window', async () => {
    const tab = await Tab.signedIn(browser, weir);
    await tab.visitTable('hospital.silver.visits', 'lineage');
    await tab.page.locator('.dataset').nth(1).waitFor();
    await tab.page.setViewportSize({ width: 390, height: 844 });
    const outside = `[...document.querySelectorAll('.dataset')]
      .map((box) => box.getBoundingClientRect())
      .filter(({ left, right }) => left < 0 || right > innerWidth).length`;
    await expect.poll(() => tab.page.evaluate(outside)).toBe(0);
  });

  test('run a query in GraphiQL', async () => {
    await steward.follow('GraphiQL', 'Main');
    await steward.page.locator('.graphiql-query-editor .CodeMirror').waitFor();
    await steward.page.getByRole('button', { name: /^Execute query/ }).click();
    await expectText(steward.section('Result Window'), '"hospital"');
    await steward.expectAccessible('graphiql');
  });

  test('say when something is missing, and recover from an outage', async () => {
    await steward.visitTable('hospital.clinical.nothing', 'columns');
    await expectText(steward.page.getByRole('main'), 'Not found', 'does not exist, or you may not see it');
    await steward.page.context().setOffline(true);
    await steward.follow('Findings', 'Main');
    await expectText(steward.page.getByRole('alert'), 'The server cannot be reached');
    await steward.expectAccessible('failed');
    await steward.page.context().setOffline(false);
    await steward.press('Try again');
    await expectText(steward.page.getByRole('table', { name: 'Findings' }), 'ids');
  });
});
