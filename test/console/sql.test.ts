import { readFile } from 'node:fs/promises';
import type { Browser, Locator } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startWeir, type TestWeir } from '../support/weir.js';
import { expectText, launchBrowser, Tab } from './browser.fixture.js';

let weir: TestWeir;
let browser: Browser;
let tab: Tab;
let main: Locator;

beforeAll(async () => {
  [weir, browser] = await Promise.all([startWeir(), launchBrowser()]);
  await weir.createTable('shop.sales.orders', {
    columns: { id: 'long', amount: { kind: 'decimal', precision: 29, scale: 9 }, 'buyer-note': 'string' },
    rows: [
      ['9223372036854775807', '12345678901234567890.123456789', '=1+1, "<b>"'],
      ['-5', null, ''],
    ],
  });
  await weir.createTable('shop.sales.numbers', {
    columns: { n: 'long' },
    rows: Array.from({ length: 1000 }, (_, n) => [String(n)]),
  });
  tab = await Tab.signedIn(browser, weir);
  main = tab.page.getByRole('main');
});

afterAll(async () => {
  await browser?.close();
  await weir?.stop();
});

const editor = () => tab.page.getByRole('textbox', { name: 'Statements' });

async function write(text: string): Promise<void> {
  await editor().press('ControlOrMeta+a');
  await tab.page.keyboard.insertText(text);
}

async function run(sql: string): Promise<void> {
  await write(sql);
  await editor().press('ControlOrMeta+Enter');
}

async function downloaded(button: string): Promise<{ name: string; text: string }> {
  const [file] = await Promise.all([tab.page.waitForEvent('download'), tab.press(button)]);
  return { name: file.suggestedFilename(), text: await readFile(await file.path(), 'utf8') };
}

/** Types, and takes the completion that is offered. */
async function complete(typed: string, offered: string): Promise<void> {
  await tab.page.keyboard.type(typed);
  await tab.page.getByRole('option').filter({ hasText: offered }).first().click();
}

describe('the SQL page', () => {
  test('completes catalogs, schemas, tables and columns', async () => {
    await tab.follow('SQL', 'Main');
    await write('SELECT * FROM ');
    await complete('sho', 'shopcatalog');
    await complete('.', 'sales');
    await complete('.or', 'orders');
    await complete(' o WHERE o.bu', 'buyer-note');
    await complete(' = 1/am', 'amount');
    expect(await editor().innerText()).toBe(
      'SELECT * FROM shop.sales.orders o WHERE o.`buyer-note` = 1/amount',
    );
  });

  test('shows and downloads every digit, and text as text', async () => {
    await run('SELECT * FROM shop.sales.orders ORDER BY id');
    await expectText(tab.section('Result'), '9223372036854775807', '12345678901234567890.123456789', '"<b>"');
    await tab.expectAccessible('sql');
    expect((await downloaded('Download CSV')).text).toBe(
      '\uFEFF"id","amount","buyer-note"\r\n-5,,""\r\n' +
        `9223372036854775807,12345678901234567890.123456789,"'=1+1, ""<b>"""\r\n`,
    );
    expect((await downloaded('Download JSON lines')).text).toContain(
      '{"id":9223372036854775807,"amount":12345678901234567890.123456789,',
    );
  });

  test('marks an error at its place, also when only a selection runs', async () => {
    await write("DROP CATALOG shop CASCADE;\nSELECT '😀', amuont FROM shop.sales.orders");
    await editor().press('Shift+Home');
    await tab.press('Run selection');
    await expectText(main.getByRole('alert'), 'line 2, column 14', 'amount');
    expect(await main.locator('.cm-lintRange-error').innerText()).toBe('amuont');
    await tab.expectAccessible('sql-error');
  });

  test('keeps USE, shows warnings, and refreshes the other pages', async () => {
    await run(
      'CREATE CATALOG fresh; CREATE USER ana; USE shop.sales; GRANT EXTERNAL USE SCHEMA ON SCHEMA sales TO ana',
    );
    await expectText(main, 'Using shop.sales');
    await expectText(main.locator('.callout.warning'), 'EXTERNAL USE SCHEMA');
    await tab.follow('Explore', 'Main');
    await expectText(main, 'fresh');
    await tab.follow('SQL', 'Main');
    await expectText(editor(), 'CREATE CATALOG fresh');
    await write('SELECT * FROM ');
    await complete('nu', 'numbers');
  });

  test('says when a result is cut, and so does its file', async () => {
    await run('SELECT a.n FROM numbers a CROSS JOIN numbers b');
    await expectText(main, 'The result is cut after 100,000 rows', 'Showing 200 of 100,000');
    const { name, text } = await downloaded('Download JSON lines');
    expect([name, text.trimEnd().split('\n').length]).toEqual(['weir-result-cut.jsonl', 100_000]);
  });

  test('stops the query on the server when it is cancelled', async () => {
    await run('SELECT max(a.n * b.n + c.n * d.n) FROM numbers a, numbers b, numbers c, numbers d');
    await expect.poll(() => weir.rows('SHOW QUERIES')).toHaveLength(1);
    await tab.press('Cancel');
    await expectText(main, 'Cancelled');
    await expect.poll(() => weir.rows('SHOW QUERIES')).toEqual([]);
  });
});

describe('GraphiQL', () => {
  test('refreshes the other pages after a mutation', async () => {
    await tab.follow('Explore', 'Main');
    await expectText(main, 'fresh');
    await tab.follow('GraphiQL', 'Main');
    await main.locator('.graphiql-query-editor .CodeMirror').click();
    await tab.page.keyboard.press('ControlOrMeta+a');
    await tab.page.keyboard.insertText(
      'mutation { setComment(on: { kind: CATALOG, name: "fresh" }, comment: "From GraphiQL") { warnings } }',
    );
    await tab.page.getByRole('button', { name: /^Execute query/ }).click();
    await expectText(tab.section('Result Window'), '"warnings"');
    await tab.expectAccessible('graphiql');
    await tab.follow('Explore', 'Main');
    await expectText(main, 'From GraphiQL');
  });

  test('clears its own data, and not the session', async () => {
    const keys = () => tab.page.evaluate<string[]>('Object.keys(sessionStorage)');
    await tab.follow('GraphiQL', 'Main');
    await tab.press('Open settings dialog');
    expect(await keys()).toContain('graphiql:queries');
    await tab.press('Clear data');
    expect(await keys()).not.toContain('graphiql:queries');
    await tab.visit('explore');
    await expectText(main, 'fresh');
  });
});
