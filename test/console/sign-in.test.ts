import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { exportJWK, generateKeyPair } from 'jose';
import Provider from 'oidc-provider';
import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { oidcOptionsFrom } from '#lib/identity';
import { startWeir, type TestWeir } from '../support/weir.js';
import { expectText, launchBrowser, Tab } from './browser.fixture.js';

const API = 'https://weir.example';
const providerServer = createServer();
let issuer: string;
let weir: TestWeir;
let browser: Browser;
let person: 'dana' | 'refuses' = 'dana';

const oidcFor = (audience: string) =>
  oidcOptionsFrom({
    WEIR_OIDC_ISSUER: issuer,
    WEIR_OIDC_AUDIENCE: audience,
    WEIR_OIDC_CONSOLE_CLIENT_ID: 'console',
  });

/** A real provider that insists on PKCE. Its login page answers at once for `person`. */
async function serveProvider(servers: TestWeir[]) {
  const { privateKey } = await generateKeyPair('RS256', { extractable: true });
  const provider = new Provider(issuer, {
    jwks: { keys: [await exportJWK(privateKey)] },
    ttl: { Interaction: 600, Grant: 600, Session: 600, AccessToken: 600, IdToken: 600 },
    cookies: { keys: ['test'] },
    clients: [
      {
        client_id: 'console',
        token_endpoint_auth_method: 'none',
        redirect_uris: servers.map(({ url }) => `${url}/console/callback`),
      },
    ],
    clientBasedCORS: () => true,
    pkce: { required: () => true },
    findAccount: (_: unknown, sub: string) => ({ accountId: sub, claims: () => ({ sub }) }),
    features: {
      devInteractions: { enabled: false },
      resourceIndicators: {
        defaultResource: () => API,
        useGrantedResource: () => true,
        getResourceServerInfo: () => ({ audience: API, scope: '', accessTokenFormat: 'jwt' }),
      },
    },
  });
  const handle = provider.callback();
  providerServer.on('request', async (request, response) => {
    if (!request.url?.startsWith('/interaction/')) return handle(request, response);
    const grant = new provider.Grant({ accountId: person, clientId: 'console' });
    grant.addOIDCScope('openid profile email');
    const result =
      person === 'refuses'
        ? { error: 'access_denied', error_description: 'no consent' }
        : { login: { accountId: person }, consent: { grantId: await grant.save() } };
    return provider.interactionFinished(request, response, result);
  });
}

let byIdToken: TestWeir;

beforeAll(async () => {
  await once(providerServer.listen(0, '127.0.0.1'), 'listening');
  issuer = `http://127.0.0.1:${(providerServer.address() as AddressInfo).port}`;
  [weir, byIdToken, browser] = await Promise.all([
    startWeir({ oidc: oidcFor(API) }),
    startWeir({ oidc: oidcFor('console') }),
    launchBrowser(),
  ]);
  await serveProvider([weir, byIdToken]);
});

afterAll(async () => {
  await browser?.close();
  await Promise.all([weir?.stop(), byIdToken?.stop()]);
  providerServer.close().closeAllConnections();
});

test.each(['access token', 'ID token'])(
  'single sign-on with an %s returns to the page that was asked for',
  async (kind) => {
    person = 'dana';
    const { url } = kind === 'ID token' ? byIdToken : weir;
    const tab = await Tab.open(browser, url, [issuer]);
    await tab.visit('requests', { tab: 'all' });
    await tab.press('Continue with single sign-on');
    await expectText(tab.page.locator('header'), 'dana');
    expect(tab.page.url()).toBe(`${url}/console/requests?tab=all`);
    expect(tab.faults).toEqual([]);
  },
);

test("the provider's refusal is shown, and an answer that this tab did not ask for is refused", async () => {
  person = 'refuses';
  const tab = await Tab.open(browser, weir.url, [issuer]);
  await tab.visit('explore');
  await tab.press('Continue with single sign-on');
  await expectText(tab.page.getByRole('alert'), 'no consent');
  await tab.visit('callback', { code: 'other', state: 'other' });
  await expectText(tab.page.getByRole('alert'), 'not started in this tab');
});

test('only the callback may talk to the provider', async () => {
  const policyOf = async (path: string) =>
    (await fetch(weir.url + path)).headers.get('content-security-policy');
  expect(await policyOf('/')).toMatch(
    /^default-src 'none'; script-src 'self'; style-src 'self';.*connect-src 'self'$/,
  );
  expect(await policyOf('/console/callback')).toBe(`${await policyOf('/')} ${issuer}`);
});

test("a link's token only fills the field, and a wrong or revoked one ends the session", async () => {
  await weir.sql('CREATE USER ana');
  const ana = await weir.as('ana');
  const tab = await Tab.open(browser, weir.url);
  await tab.page.goto(`${weir.url}/#token=wrong`);
  expect(await tab.page.getByLabel('Token').inputValue()).toBe('wrong');
  expect([tab.page.url(), tab.operations]).toEqual([`${weir.url}/`, []]);
  await tab.press('Sign in');
  await expectText(tab.page.getByRole('alert'), 'does not accept this token');
  await tab.expectAccessible('sign-in');

  await tab.fill({ Token: ana.token });
  await tab.press('Sign in');
  await expectText(tab.page.getByRole('main'), 'No catalog yet');
  await weir.graphql('mutation { setActive(principal: "ana", active: false) { warnings } }');
  await tab.follow('Findings', 'Main');
  await expectText(tab.page.getByRole('alert'), 'does not accept this token');
  expect(await tab.page.evaluate('sessionStorage.length')).toBe(0);
});

test('signing out leaves nothing for the next person', async () => {
  await weir.sql('CREATE CATALOG secret; CREATE USER bo');
  const tab = await Tab.signedIn(browser, weir);
  await expectText(tab.page.getByRole('main'), 'secret');
  await tab.press('Sign out');
  await tab.fill({ Token: (await weir.as('bo')).token });
  await tab.press('Sign in');
  await expectText(tab.page.getByRole('main'), 'No catalog yet');
  expect(await tab.page.locator('body').innerText()).not.toContain('secret');
});

test('assets are served by their plain names only', async () => {
  const statusOf = async (name: string) => (await fetch(`${weir.url}/console/assets/${name}`)).status;
  expect(
    await Promise.all(['licenses.txt', 'missing.js', '..%2F..%2Fmigrations%2Findex.js'].map(statusOf)),
  ).toEqual([200, 404, 404]);
});
