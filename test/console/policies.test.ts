import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { overwrite } from '../moving-in/steward-renames.cases.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import { expectText, launchBrowser, Tab } from './browser.fixture.js';

let weir: TestWeir;
let browser: Browser;
let steward: Tab;

beforeAll(async () => {
  [weir, browser] = await Promise.all([startWeir(), launchBrowser()]);
  await weir.sql(
    `CREATE USER ana WITH ATTRIBUTES (dept = 'CARDIO'); CREATE USER ben WITH ATTRIBUTES (dept = 'ONCO')`,
  );
  steward = await Tab.signedIn(browser, weir);
});

afterAll(async () => {
  await browser?.close();
  await weir?.stop();
});

/** 30 rows of CARDIO and 2 of ONCO, which ana and ben may read. */
async function createPatients(catalog: string): Promise<string> {
  const rows = Array.from({ length: 32 }, (_, n) => [n < 30 ? 'CARDIO' : 'ONCO', `p${n}@example.org`]);
  const path = await weir.createTable(`${catalog}.s.t`, {
    columns: { dept: 'string', email: 'string' },
    rows,
  });
  await weir.sql(`GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG ${catalog} TO ana, ben`);
  return path;
}

const rowsOfAna = async (sql: string) => (await weir.as('ana')).rows(sql);
const changes = (label: string) => steward.dialog.getByRole('table', { name: label });

async function policiesOn(table: string) {
  const rows = await weir.rows(`SHOW POLICIES ON ${table}`);
  return rows.map((policy): typeof policy => ({ ...policy, created_at: null }));
}

async function reviewAndSave(): Promise<void> {
  await steward.press('Review');
  await steward.finish('Save');
}

test("a preview names the steward's own policies that narrow it, and offers the remedy", async () => {
  await createPatients('c');
  await weir.sql(`
    CREATE ROW FILTER own ON c.s.t AS (dept = current_user_attribute('dept')) COMMENT 'Own ward';
    ALTER TABLE c.s.t ALTER COLUMN email SET TAGS (pii_type = 'email');
    CREATE COLUMN MASK emails ON CATALOG c USING HASH WITH TAGS (pii_type = 'email') EXCEPT ben`);
  await steward.visitTable('c.s.t', 'preview', { as: 'ana', beside: 'ben' });
  const [ana, ben] = [steward.section('As ana'), steward.section('As ben')];
  await expectText(ana, 'you yourself are under the row filter own', 'hidden from you');
  await expectText(ben, 'row filter own', 'column mask emails');

  await steward.press('Except me from own', ana);
  await reviewAndSave();
  await expectText(ben, 'ONCO', 'Masked for you', 'You do not see email as ben does', '2 rows in all');
  expect(await ben.innerText()).not.toMatch(/[\da-f]{32}|@example/);
  await steward.expectAccessible('preview-masked');

  await steward.press('Except me from emails', ben);
  await reviewAndSave();
  await expectText(ben, 'p30@example.org');
  expect(await policiesOn('c.s.t')).toMatchObject([
    { name: 'emails', except: ['ben', 'admin'] },
    { name: 'own', except: ['admin'], comment: 'Own ward' },
  ]);
});

test('a preview says when it is cut, and is fresh when pressed again', async () => {
  await createPatients('fresh');
  await weir.sql(
    `CREATE ROW FILTER own ON fresh.s.t AS (dept = current_user_attribute('dept')) EXCEPT admins`,
  );
  await steward.visitTable('fresh.s.t', 'preview', { as: 'ben' });
  await expectText(steward.section('As ben'), '2 rows in all');
  await weir.sql(`ALTER USER ben SET ATTRIBUTES (dept = 'CARDIO')`);
  await steward.press('Preview');
  await expectText(steward.section('As ben'), "dept = 'CARDIO'", 'The first 20 rows. There are more');
  expect(await steward.row('Rows of ben', 'CARDIO').count()).toBe(20);
});

test('a new comment changes nothing else', async () => {
  await createPatients('same');
  await weir.sql(`
    CREATE GROUP \`Legal, EU\`; CREATE GROUP \`Wards, all\`; ALTER GROUP \`Wards, all\` ADD ana; CREATE USER leaver;
    CREATE FUNCTION same.s.anyone(d STRING) RETURN d IS NOT NULL;
    ALTER TABLE same.s.t ALTER COLUMN email SET TAGS (law = 'GDPR, HIPAA');
    CREATE ROW FILTER called ON same.s.t AS (same.s.anyone(dept)) TO leaver;
    CREATE COLUMN MASK laws ON same.s.t USING REDACT('it''s, hidden') WITH TAGS (law = 'GDPR, HIPAA')
      MATCH COLUMNS has_tag_value('law', 'GDPR, HIPAA') WHEN NOT has_tag('open') TO \`Wards, all\` EXCEPT \`Legal, EU\`;
    DROP USER leaver`);
  const before = await policiesOn('same.s.t');
  await steward.visitTable('same.s.t', 'policies');
  for (const [kind, name] of [
    ['Row filters', 'called'],
    ['Column masks', 'laws'],
  ] as const) {
    await steward.press('Edit', steward.row(kind, name));
    await steward.fill({ Comment: 'Checked' });
    await expectText(changes('Your changes'), 'Checked');
    expect(await changes('Your changes').getByRole('row').count()).toBe(2);
    if (name === 'laws') await steward.expectAccessible('mask-editor');
    await reviewAndSave();
  }
  expect(await policiesOn('same.s.t')).toEqual(before.map((policy) => ({ ...policy, comment: 'Checked' })));
  expect(
    await weir.graphql(
      '{ table(name: "same.s.t") { policies(kind: ROW_FILTER) { nodes { restrictive } } } }',
    ),
  ).toEqual({
    table: { policies: { nodes: [{ restrictive: false }] } },
  });
  expect(await rowsOfAna('SELECT DISTINCT email FROM same.s.t')).toEqual([{ email: "it's, hidden" }]);

  await steward.press('Edit', steward.row('Column masks', 'laws'));
  await steward.press('Review');
  await steward.section('Who gains and loses').waitFor();
  await steward.dialog.getByLabel('Keep Legal, EU').click();
  await reviewAndSave();
  expect((await policiesOn('same.s.t'))[1]).toMatchObject({ except: [], to: before[1]!['to'] });
});

test('the later of two editors gets a conflict, and can carry their change over', async () => {
  await createPatients('two');
  await weir.sql(`CREATE ROW FILTER f ON two.s.t AS (dept = 'CARDIO')`);
  await steward.visitTable('two.s.t', 'policies');
  await steward.press('Edit');
  await steward.fill({ Expression: "dept = 'ONCO'" });
  await expectText(steward.dialog, 'The policy is valid');
  await steward.press('Review');
  await steward.section('Who gains and loses').waitFor();
  await expectText(changes('Your changes'), "dept = 'CARDIO'", "dept = 'ONCO'");

  await weir.sql(`CREATE OR REPLACE ROW FILTER f ON two.s.t AS (dept = 'CARDIO') EXCEPT ben`);
  await steward.press('Save');
  await expectText(changes('Their changes'), 'Except', 'ben');
  await steward.expectAccessible('conflict');
  expect(await policiesOn('two.s.t')).toMatchObject([{ definition: "dept = 'CARDIO'", except: ['ben'] }]);
  await steward.press('Carry my changes over');
  await reviewAndSave();
  expect(await policiesOn('two.s.t')).toMatchObject([{ definition: "dept = 'ONCO'", except: ['ben'] }]);
});

test('a broken policy is marked with its reason, and mended by rebinding', async () => {
  const path = await createPatients('lost');
  await weir.sql(`
    CREATE ROW FILTER emails ON lost.s.t AS (dept = 'ONCO');
    CREATE COLUMN MASK emails ON lost.s.t COLUMN email USING REDACT`);
  await overwrite(path, { email: 'mail' }, [['ONCO', 'a@example.org']]);
  await steward.visitTable('lost.s.t', 'preview', { as: 'ana' });
  await expectText(steward.section('As ana').getByRole('link'), 'Mend the policy');
  expect(await steward.section('As ana').innerText()).not.toContain('ALTER TABLE');
  await steward.visitTable('lost.s.t', 'policies', { policy: 'emails' });
  await expectText(steward.row('Column masks', 'emails'), 'Broken');
  await expectText(steward.row('Column masks', 'emails').locator('[aria-current]'), 'emails');
  await expectText(steward.section('Column masks'), 'email, was replaced or removed');
  expect(await steward.section('Row filters').innerText()).not.toContain('Broken');
  await steward.expectAccessible('broken');

  await steward.press('Rebind column');
  expect(await steward.dialog.getByLabel('New name').inputValue()).toBe('mail');
  await steward.fill({ 'Type email to confirm': 'email' });
  await steward.finish('Rebind');
  await expect.poll(() => steward.section('Column masks').innerText()).not.toContain('Broken');
  expect(await rowsOfAna('SELECT mail FROM lost.s.t')).toEqual([{ mail: '[REDACTED]' }]);
});

test('the editor takes a column and a constant without quotes, and keeps them on Escape', async () => {
  await weir.createTable('plain.s.t', {
    columns: { 'First Name': 'string', ssn: 'string' },
    rows: [['Ada', '123']],
  });
  await weir.sql(`
    GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG plain TO ana;
    ALTER TABLE plain.s.t ALTER COLUMN ssn SET TAGS ('ssn');
    CREATE FUNCTION plain.s.initial(v STRING) RETURN left(v, 1)`);
  await steward.visitTable('plain.s.t', 'policies');
  await steward.press('New column mask');
  await steward.fill({ Name: 'names', Column: 'First Name', Constant: '***' });
  await steward.page.keyboard.press('Escape');
  await steward.press('Keep editing');
  await reviewAndSave();

  await steward.press('New column mask');
  await steward.dialog.getByLabel('Mask', { exact: true }).selectOption('EXPRESSION');
  await steward.fill({
    Name: 'numbers',
    Expression: 'plain.s.initial(masked_column())',
    'Match columns': "has_tag('ssn')",
    When: "NOT has_tag('open')",
    To: 'ben',
  });
  await steward.page.keyboard.press('Enter');
  await steward.page.keyboard.type('ana');
  await reviewAndSave();
  expect((await policiesOn('plain.s.t'))[1]).toMatchObject({
    to: ['ben', 'ana'],
    when: "NOT has_tag('open')",
  });
  expect(await rowsOfAna('SELECT * FROM plain.s.t')).toEqual([{ 'First Name': '***', ssn: '1' }]);
});
