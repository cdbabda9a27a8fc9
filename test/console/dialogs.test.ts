import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startWeir, type TestWeir } from '../support/weir.js';
import { expectText, launchBrowser, Tab } from './browser.fixture.js';

let weir: TestWeir;
let browser: Browser;
let tab: Tab;

beforeAll(async () => {
  [weir, browser] = await Promise.all([startWeir(), launchBrowser()]);
  await weir.sql('CREATE CATALOG shop; CREATE USER ana; CREATE GROUP clerks');
  tab = await Tab.signedIn(browser, weir);
});

afterAll(async () => {
  await browser?.close();
  await weir?.stop();
});

const sent = (operation: string) => tab.operations.filter((name) => name === operation).length;

/** Holds back the requests of one operation, until the returned function is called. */
async function holdBack(operation: string): Promise<() => void> {
  let release!: () => void;
  const released = new Promise<void>((resolve) => (release = resolve));
  await tab.page.route('**/graphql', async (route) => {
    if (route.request().postData()?.includes(`mutation ${operation}(`)) await released;
    await route.fallback();
  });
  return release;
}

test('neither a second Enter nor a second click saves what was only just reviewed', async () => {
  await tab.visit('explore', { kind: 'catalog', name: 'shop', tab: 'access' });
  await tab.press('Grant');
  await tab.dialog.getByRole('checkbox').first().check();
  await tab.fill({ Principals: 'ana' });
  // The first Enter ends the name, and the second asks for the review.
  await tab.page.keyboard.press('Enter');
  await tab.page.keyboard.press('Enter');
  const save = tab.dialog.getByRole('button', { name: 'Save' });
  await save.waitFor();
  const before = tab.operations.length;
  await tab.page.keyboard.press('Enter');
  await tab.dialog.getByLabel('Principals', { exact: true }).press('Enter');
  await save.dispatchEvent('click', { detail: 2 });
  await tab.page.keyboard.press('Escape');
  await tab.press('Keep editing');
  expect(tab.operations.slice(before)).toEqual([]);
  await tab.finish('Save');
  await expectText(tab.page.getByRole('main'), 'ana');
});

test('Escape asks before it discards what was typed, however often it is pressed', async () => {
  await tab.visit('access', { tab: 'tokens' });
  await tab.press('New token');
  await tab.page.keyboard.press('Escape');
  await tab.dialog.waitFor({ state: 'detached' });

  await tab.press('New token');
  await tab.fill({ Comment: 'for the nightly job' });
  await tab.page.mouse.click(5, 500);
  for (let times = 0; times < 5; times++) await tab.page.keyboard.press('Escape');
  expect(await tab.dialog.getByLabel('Comment').inputValue()).toBe('for the nightly job');
  await expectText(tab.dialog, 'Discard what you entered?');
  await tab.expectAccessible('discard');
  await tab.finish('Discard');
});

test('a slow change is made once, and its secret is not lost to Cancel or Escape', async () => {
  const release = await holdBack('CreateToken');
  await tab.press('New token');
  await tab.dialog
    .getByRole('button', { name: 'Create' })
    .evaluate((button: { click(): void }) => [button.click(), button.click()]);
  await tab.press('Cancel');
  await expectText(tab.dialog, 'The change is under way');
  await tab.page.keyboard.press('Escape');
  release();
  await expectText(tab.dialog, 'It is a secret');
  await tab.page.keyboard.press('Escape');
  await tab.press('Keep it open');
  expect(sent('CreateToken')).toBe(1);
  await tab.finish('Done');
});

test('a secret is shown even if its page was left before it came', async () => {
  const release = await holdBack('CreateToken');
  await tab.follow('Findings', 'Main');
  await tab.page.goBack();
  await tab.press('New token');
  await tab.press('Create');
  await tab.page.goForward();
  await tab.dialog.waitFor({ state: 'detached' });
  release();
  await expectText(tab.dialog, 'It is a secret');
  await tab.finish('Done');
});

test("an error's suggestion comes apart from its problem", async () => {
  const { errors } = await weir.graphqlReply('{ catalog(name: "shop.one.two") { name } }');
  const [{ message, extensions } = { message: '', extensions: {} }] = errors ?? [];
  expect(extensions).toMatchObject({ suggestion: 'Write it as catalog.' });
  expect(message).toMatch(/\. Write it as catalog\.$/);
});

test('long names stay within their page, its tables and its dialogs', async () => {
  const long = 'w'.repeat(80);
  const table = `${long}.${long}.${long}`;
  await weir.createTable(table, { columns: { [long]: 'string', id: 'long' }, rows: [['a', '1']] });
  await weir.sql(`
    CREATE USER ${long}; ALTER TABLE ${table} OWNER TO ${long}; GRANT SELECT ON TABLE ${table} TO ${long};
    ALTER TABLE ${table} SET TAGS (${long} = '${long}');
    ALTER TABLE ${table} ALTER COLUMN ${long} SET TAGS (${long} = '${long}')`);
  const spilling = () =>
    tab.page.evaluate<string[]>(`[...document.querySelectorAll('td, dd, .heading, .card')]
      .filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.outerHTML.slice(0, 200))`);
  await tab.visitTable(table, 'columns');
  await expectText(tab.row('Columns', 'STRING'), long);
  await tab.expectAccessible('long-names');
  expect(await spilling()).toEqual([]);
  await tab.follow('Access');
  await tab.press('Grant');
  await tab.expectAccessible('long-names-dialog');
  expect(await spilling()).toEqual([]);
});
