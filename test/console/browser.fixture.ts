import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import axe from 'axe-core';
import { chromium, type Browser, type Locator, type Page } from 'playwright-core';
import { expect } from 'vitest';
import type { WeirClient } from '../support/client.js';

const SCREENSHOTS = process.env['WEIR_SCREENSHOTS'];
const DESKTOP = { width: 1360, height: 860 };
const PHONE = { width: 390, height: 844 };

export function launchBrowser(): Promise<Browser> {
  const executablePath = (process.env['PATH'] ?? '')
    .split(delimiter)
    .flatMap((folder) => ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(folder, name)))
    .find(existsSync);
  if (!executablePath) throw new Error('The console tests need Chromium on the PATH');
  return chromium.launch({
    executablePath,
    args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  });
}

/** One person's browser tab. */
export class Tab {
  /** Uncaught errors, breaches of the content security policy, and requests to other servers. */
  readonly faults: string[] = [];
  /** Every GraphQL request, by the operation's name. */
  readonly operations: string[] = [];

  private constructor(
    readonly page: Page,
    readonly url: string,
  ) {}

  static async open(browser: Browser, url: string, others: string[] = []): Promise<Tab> {
    const context = await browser.newContext({
      viewport: DESKTOP,
      locale: 'en-GB',
      timezoneId: 'UTC',
    });
    const tab = new Tab(await context.newPage(), url);
    tab.page.setDefaultTimeout(20_000);
    tab.page.on('pageerror', (error) => tab.faults.push(error.message));
    tab.page.on('console', (message) => {
      if (/content security policy/i.test(message.text())) tab.faults.push(message.text());
    });
    tab.page.on('request', (request) => {
      const { origin, pathname, protocol } = new URL(request.url());
      if (protocol !== 'data:' && ![url, ...others].includes(origin))
        tab.faults.push(`Asked ${request.url()}`);
      if (pathname === '/graphql')
        tab.operations.push(/(?:query|mutation) (\w+)/.exec(request.postData() ?? '')?.[1] ?? '');
    });
    return tab;
  }

  static async signedIn(browser: Browser, { url, token }: WeirClient): Promise<Tab> {
    const tab = await Tab.open(browser, url);
    await tab.page.goto(url);
    await tab.fill({ Token: token });
    await tab.press('Sign in');
    await tab.page.getByRole('heading', { name: 'Explore' }).waitFor();
    return tab;
  }

  get dialog(): Locator {
    return this.page.getByRole('dialog');
  }

  async visit(view: string, params: Record<string, string> = {}): Promise<void> {
    await this.page.goto(`${this.url}/console/${view}?${new URLSearchParams(params)}`);
  }

  visitTable(name: string, tab: string, params: Record<string, string> = {}): Promise<void> {
    return this.visit('explore', { kind: 'table', name, tab, ...params });
  }

  /** Within the open dialog, if there is one. */
  async press(name: string, within?: Locator): Promise<void> {
    await (within ?? (await this.front())).getByRole('button', { name, exact: true }).click();
  }

  async fill(fields: Record<string, string>): Promise<void> {
    const front = await this.front();
    for (const [label, value] of Object.entries(fields))
      await front.getByLabel(label, { exact: true }).fill(value);
  }

  /** Presses the dialog's last button, and waits until the change is made. */
  async finish(name: string): Promise<void> {
    await this.press(name);
    await this.dialog.waitFor({ state: 'detached' });
  }

  follow(name: string, navigation = 'Aspects'): Promise<void> {
    return this.page
      .getByRole('navigation', { name: navigation })
      .getByRole('link', { name, exact: true })
      .click();
  }

  section(name: string): Locator {
    return this.page.getByRole('region', { name, exact: true });
  }

  row(table: string, text: string | RegExp): Locator {
    return this.page
      .getByRole('table', { name: table, exact: true })
      .getByRole('row')
      .filter({ hasText: text });
  }

  expectAccessible(name: string): Promise<void> {
    return expectAccessible(this, name);
  }

  private async front(): Promise<Locator> {
    return (await this.dialog.count()) > 0 ? this.dialog : this.page.locator('body');
  }
}

export async function expectText(locator: Locator, ...texts: string[]): Promise<void> {
  for (const text of texts)
    await expect.poll(async () => (await locator.allInnerTexts()).join('\n')).toContain(text);
}

/** The page, once it has loaded, has no serious violation in either theme, and fits a phone. */
async function expectAccessible({ page, faults }: Tab, name: string): Promise<void> {
  await expect.poll(() => page.getByRole('progressbar', { name: 'Loading' }).count()).toBe(0);
  await page.evaluate(`globalThis.axe ?? void (() => { ${axe.source} })()`);
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme });
    await page.locator(`html[data-theme=${colorScheme}]`).waitFor();
    if (SCREENSHOTS) await page.screenshot({ path: join(SCREENSHOTS, `${name}-${colorScheme}.png`) });
    // Only the colours differ between the themes.
    const rules = colorScheme === 'dark' ? "runOnly: ['color-contrast', 'link-in-text-block']" : '';
    const { violations } = await page.evaluate<axe.AxeResults>(
      `axe.run({ preload: false, resultTypes: ['violations'], ${rules} })`,
    );
    const serious = violations
      .filter(({ impact }) => impact === 'serious' || impact === 'critical')
      .flatMap(({ id, nodes }) =>
        nodes.map(({ html, failureSummary }) => `${id}: ${html.slice(0, 160)} ${failureSummary}`),
      );
    expect.soft(serious, `${name} in ${colorScheme}`).toEqual([]);
  }
  await expectToFitPhone(page, name);
  expect(faults).toEqual([]);
}

/** Tables may scroll sideways. The page and its dialogs may not, and no heading runs into the next. */
async function expectToFitPhone(page: Page, name: string): Promise<void> {
  const wide = page.viewportSize() ?? DESKTOP;
  await page.setViewportSize(PHONE);
  // Graphs and editors take a frame to find their new size.
  await page.evaluate('new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))');
  const tooWide = await page.evaluate<
    string[]
  >(`[document.documentElement, ...document.querySelectorAll('dialog[open], th')]
    .filter((box) => box.scrollWidth > box.clientWidth)
    .map((box) => box.tagName + ' is ' + box.scrollWidth + ' px wide')`);
  expect.soft(tooWide, `${name} on a phone`).toEqual([]);
  if (SCREENSHOTS) {
    const fullPage = (await page.getByRole('dialog').count()) === 0;
    await page.screenshot({ path: join(SCREENSHOTS, `${name}-narrow.png`), fullPage });
  }
  await page.setViewportSize(wide);
}
