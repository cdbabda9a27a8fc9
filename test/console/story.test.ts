import { readFile } from 'node:fs/promises';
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
  steward = await Tab.signedIn(browser, weir);
});

afterAll(async () => {
  await browser?.close();
  await weir?.stop();
});

const firstRowOf = async (principal: string) =>
  (await (await weir.as(principal)).rows(`SELECT * FROM ${PATIENTS} ORDER BY patient_id LIMIT 1`))[0];

describe("a steward's story", () => {
  test('finds a table by keyboard, despite a typing error', async () => {
    const { page } = steward;
    await steward.expectAccessible('explore');
    await page.keyboard.press('/');
    await page.keyboard.type('patiens');
    await expectText(page.getByRole('table', { name: 'Results' }).getByRole('row').nth(1), PATIENTS);
    await steward.expectAccessible('search');
    await page.keyboard.press('Enter');
    await page.keyboard.press('Enter');
    await expectText(
      page.getByRole('main'),
      'One row for each registered patient.',
      'inherited from hospital',
    );
    await expectText(
      page.getByRole('navigation', { name: 'Catalogs' }).locator('[aria-current]'),
      'patients',
    );
  });

  test('tags one column by keyboard, and another from a suggestion', async () => {
    const { page } = steward;
    await page.getByRole('button', { name: 'Tag email' }).press('Enter');
    await steward.dialog.waitFor();
    await page.keyboard.type('pii_type');
    await page.keyboard.press('Tab');
    await page.keyboard.type('email');
    await page.keyboard.press('Enter');
    await expectText(steward.dialog, "Nobody's access changes");
    for (const key of ['Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
    await expectText(steward.row('Columns', 'email'), 'pii_type=email');
    await expect.poll(() => page.locator(':focus').getAttribute('aria-label')).toBe('Tag email');

    await steward.press('Suggest tags');
    await expectText(steward.row('Suggestions', 'phone'), '60 of 60');
    await steward.expectAccessible('suggestions');
    await steward.press('Accept', steward.row('Suggestions', 'phone'));
    await steward.finish('Accept');
    await expectText(steward.row('Columns', 'phone'), 'pii_type=phone');
  });

  test('sees errors while typing a filter, and saves nothing by it', async () => {
    await steward.follow('Policies');
    await steward.press('New row filter');
    await steward.fill({ Expression: 'age > 17 AND dept_cod IS NOT NULL', 'With tags': 'unheard_of' });
    await expectText(steward.dialog.getByRole('alert'), 'dept_code');
    await expectText(steward.dialog.locator('mark'), 'dept_cod');
    await steward.expectAccessible('editor');
    await steward.fill({ Expression: 'age > 17' });
    await expectText(steward.dialog, 'The policy is valid');
    await steward.page.keyboard.press('Escape');
    await steward.finish('Discard');
    expect(
      await weir.graphql(
        `{ tags(like: "unheard_of") { nodes { name } } table(name: "${PATIENTS}") { policies { nodes { name } } } }`,
      ),
    ).toEqual({
      tags: { nodes: [] },
      table: { policies: { nodes: [{ name: 'own_department' }] } },
    });
  });

  test('masks by tag, having seen who loses what', async () => {
    await steward.visit('explore', { kind: 'catalog', name: 'hospital', tab: 'policies' });
    await steward.press('New column mask');
    await steward.fill({ Name: 'emails', 'With tags': 'pii_type=email' });
    await steward.press('Review');
    await expectText(steward.section('Who gains and loses'), 'admin');
    await steward.fill({ Except: 'admins' });
    expect(await steward.dialog.getByRole('button', { name: 'Save' }).count()).toBe(0);
    await steward.press('Review');
    await expectText(steward.row('Changes in access', 'ana'), PATIENTS, 'email');
    await steward.expectAccessible('review');
    expect((await firstRowOf('ana'))?.['email']).toContain('@');
    await steward.finish('Save');
    expect((await firstRowOf('ana'))?.['email']).not.toContain('@');

    await steward.visitTable(PATIENTS, 'policies');
    await expectText(steward.row('Column masks', 'emails'), 'REDACT', 'hospital');
    await steward.expectAccessible('policies');
    await steward.follow('Columns');
    await expectText(steward.row('Columns', 'email'), 'REDACT', 'inherited from hospital');
    await steward.expectAccessible('columns');
    await steward.visitTable('hospital.silver.visits', 'columns');
    await expectText(
      steward.row('Columns', 'contact'),
      'propagated from hospital.bronze.admissions',
      'REDACT',
    );
  });

  test('previews as two doctors, side by side, at a URL of its own', async () => {
    await steward.visitTable(PATIENTS, 'preview');
    await steward.fill({ 'Preview as': 'ana', Beside: 'ben' });
    await steward.press('Preview');
    await steward.page.reload();
    await expectText(steward.section('As ana'), "dept_code = 'CARDIO'", '2 of 3 skipped', '202-555-0100');
    await expectText(steward.section('As ben'), "dept_code = 'ONCO'", '202-555-0101');
    expect(await steward.section('As ana').innerText()).not.toMatch(/ONCO|@example/);
    await steward.expectAccessible('preview');
    await steward.fill({ Where: 'true); CREATE USER smuggled; --' });
    await steward.press('Preview');
    await expectText(steward.section('As ana'), 'could not be loaded');
    expect(await weir.graphql('{ principals(like: "smuggled") { nodes { name } } }')).toEqual({
      principals: { nodes: [] },
    });
  });

  test("a preview says that the steward's own filter narrowed it", async () => {
    await weir.sql(`CREATE RESTRICTIVE ROW FILTER not_admins ON ${PATIENTS} AS (NOT is_member('admins'))`);
    await steward.visitTable(PATIENTS, 'preview');
    await steward.fill({ 'Preview as': 'ana' });
    await steward.press('Preview');
    await expectText(steward.section('As ana'), 'hidden from you', 'row filter not_admins', 'Except me');
    await weir.sql(`DROP ROW FILTER not_admins ON ${PATIENTS}`);
  });

  test('traces lineage by level and by column', async () => {
    const graph = steward.page.getByLabel('Lineage graph');
    await steward.visitTable('hospital.silver.visits', 'lineage');
    await expectText(graph, 'admissions', 'kafka://', 'busy_days');
    expect(await graph.innerText()).not.toContain('dashboard://');
    await steward.expectAccessible('lineage');
    await steward.press('More levels downstream');
    await expectText(graph, 'dashboard://capacity');
    await graph
      .locator('.react-flow__edge', { hasText: 'Declared' })
      .locator('.react-flow__edge-textwrapper')
      .click();
    await expect.poll(() => steward.row('Edges', /./).count()).toBe(2);
    await expectText(steward.section('Evidence'), 'Declared by a steward');

    await steward.page.getByLabel('Trace').selectOption('dept_code');
    await expectText(graph.locator('.dataset', { hasText: 'admissions' }), 'dept');
    await expectText(steward.section('Impact'), 'retyping dept_code', 'hospital.gold.daily_load');
    await graph.getByRole('link', { name: 'admissions' }).click();
    await expectText(steward.page.getByRole('heading', { level: 1 }), 'admissions');
  });

  test('approves a request until a date', async () => {
    const cleo = await weir.as('cleo');
    const analyst = await Tab.signedIn(browser, cleo);
    await analyst.visitTable('hospital.gold.daily_load', 'policies');
    await expectText(analyst.page.getByRole('main'), 'Not allowed');
    await analyst.expectAccessible('refused');
    await analyst.press('Request access');
    await analyst.fill({ Reason: 'Planning next winter’s beds' });
    await analyst.finish('Send');

    await steward.follow('Requests', 'Main');
    await expectText(steward.row('Requests', 'cleo'), 'Planning next winter’s beds');
    await steward.expectAccessible('requests');
    await steward.press('Approve');
    await steward.fill({ Until: '2999-01-31' });
    await expectText(steward.row('Changes in access', 'cleo'), 'Gains SELECT');
    expect((await cleo.refusal('SELECT * FROM hospital.gold.daily_load')).code).toBe('PERMISSION_DENIED');
    await steward.finish('Approve');
    expect(await cleo.rows('SELECT * FROM hospital.gold.daily_load')).toHaveLength(6);
    await steward.visitTable('hospital.gold.daily_load', 'access');
    await expectText(steward.row('Grants', 'SELECT'), 'cleo', 'until 31 Jan 2999');
  });

  test('denies, explains and revokes', async () => {
    await steward.visitTable(PATIENTS, 'access');
    await steward.press('Why ben');
    await expectText(steward.section('Why'), 'ben can read this table', 'doctors');
    await steward.expectAccessible('access');
    await steward.press('Deny');
    await steward.fill({ Principals: 'ben' });
    await steward.dialog.getByLabel('SELECT').check();
    await steward.press('Review');
    await expectText(steward.row('Changes in access', 'ben'), 'Loses SELECT');
    await steward.finish('Save');
    await expectText(steward.section('Why'), 'ben cannot read this table');
    await steward.press('Revoke', steward.row('Grants', 'Denied'));
    await steward.press('Review');
    await expectText(steward.row('Changes in access', 'ben'), 'Gains SELECT');
    await steward.finish('Save');
    expect(await firstRowOf('ben')).toMatchObject({ dept_code: 'ONCO' });
  });

  test('places a hold, which stops a vacuum until it is lifted by name', async () => {
    const name = 'hospital.clinical.referrals';
    await weir.sql(`
      CREATE TABLE ${name} (id BIGINT);  INSERT INTO ${name} VALUES (1);  INSERT OVERWRITE ${name} VALUES (2);
      ALTER TABLE ${name} SET TBLPROPERTIES ('delta.deletedFileRetentionDuration' = 'interval 0 seconds')`);
    const readOldVersion = () => weir.rows(`SELECT * FROM ${name} VERSION AS OF 1`);
    await steward.visitTable(name, 'retention');
    await expectText(steward.row('Versions', 'Latest'), 'v3');
    await steward.expectAccessible('retention');
    await steward.press('Place hold');
    await steward.fill({ Name: 'inquiry' });
    await steward.finish('Place hold');
    await expectText(
      steward.page.getByRole('main'),
      'This table is under a legal hold',
      'Not while the hold lasts',
    );
    expect((await weir.refusal(`VACUUM ${name} RETAIN 0 HOURS FORCE`)).code).toBe('LEGAL_HOLD');

    await steward.press('Lift');
    await steward.fill({ 'Type inquiry to confirm': 'inquiry' });
    await steward.finish('Lift');
    await steward.press('Vacuum');
    await steward.press('Dry run');
    await expectText(steward.section('Dry run'), 'Would remove', '1 file');
    await steward.fill({ 'Type referrals to confirm': 'referral' });
    expect(await steward.dialog.getByRole('button', { name: 'Vacuum' }).isDisabled()).toBe(true);
    await steward.expectAccessible('vacuum');
    expect(await readOldVersion()).toEqual([{ id: 1 }]);
    await steward.fill({ 'Type referrals to confirm': 'referrals' });
    await steward.finish('Vacuum');
    await expectText(steward.row('Jobs', 'Vacuum'), 'Succeeded');
    await expectText(steward.section('Timeline'), 'No longer readable');
    await expect(readOldVersion()).rejects.toMatchObject({ code: 'VERSION_UNAVAILABLE' });
  });

  test('erases a subject after a dry run, and saves the certificate', async () => {
    const name = 'hospital.staff.visitors';
    await weir.sql(`
      CREATE TABLE ${name} (badge STRING);  INSERT INTO ${name} VALUES ('visitor-17'), ('visitor-18');
      ALTER TABLE ${name} ALTER COLUMN badge SET TAGS (subject_id = 'badge')`);
    await steward.follow('Retention', 'Main');
    await expectText(steward.row('Jobs', 'Vacuum'), 'referrals');
    await steward.expectAccessible('jobs');
    await steward.press('Erase');
    await steward.fill({ Values: 'visitor-17', 'By tag': 'subject_id', In: 'hospital.staff' });
    await steward.press('Dry run');
    await expectText(steward.row('Certificates', name), 'Would erase', '1 row');
    await steward.expectAccessible('erase');
    expect(await weir.rows(`SELECT * FROM ${name}`)).toHaveLength(2);
    await steward.fill({ 'Type hospital.staff to confirm': 'hospital.staff' });
    await steward.finish('Erase');
    await expectText(steward.page.getByRole('main'), 'Done', 'Erased');
    await steward.expectAccessible('certificate');
    expect(await weir.rows(`SELECT * FROM ${name}`)).toEqual([{ badge: 'visitor-18' }]);

    const saved = steward.page.waitForEvent('download');
    await steward.press('Save certificate');
    const certificate = await readFile(await (await saved).path(), 'utf8');
    expect(JSON.parse(certificate).certificates).toMatchObject([
      { table: name, rowsRemoved: 1, filesLeft: 0 },
    ]);
    expect(certificate + steward.page.url()).not.toContain('visitor-17');
  });

  test('reads the audit trail, and exports names as text', async () => {
    await weir.sql('CREATE USER `=1+1`');
    await (await weir.as('=1+1')).refusal('CREATE CATALOG mine');
    await steward.follow('Audit', 'Main');
    await steward.press('Verify the chain');
    await expectText(steward.page.getByRole('main'), 'The chain is whole');
    await steward.expectAccessible('audit');
    await steward.fill({ Action: 'preview' });
    await steward.press('Filter');
    await expectText(steward.page.getByRole('table'), 'admin as ana', 'admin as ben');

    await steward.visit('audit', { principal: '=1+1' });
    const saved = steward.page.waitForEvent('download');
    await steward.press('Export CSV');
    const [header, ...lines] = (await readFile(await (await saved).path(), 'utf8')).trimEnd().split('\r\n');
    expect(header).toContain('"time","principal"');
    expect(lines).toEqual([expect.stringMatching(/^"[^"]+","'=1\+1",,"CREATE CATALOG",.*"DENIED"/)]);
  });
});
