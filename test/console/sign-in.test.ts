import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { exportJWK, generateKeyPair } from 'jose';
import Provider from 'oidc-provider';
import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { oidcOptionsFrom } from '#lib/identity';
import { authorizationUrlOf } from '../../apps/server/src/console/sign-in-methods.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import { expectText, launchBrowser, Tab } from './browser.fixture.js';

const API = 'https://weir.example';
const SECRET = 'kept: on+the server';
let fieldsBesideSecret: string[] = [];
const providerServer = createServer();
let issuer: string;
let weir: TestWeir;
let browser: Browser;
let person: 'dana' | 'eli' | 'refuses' = 'dana';
let refreshing: 'works' | 'is refused' | 'is down' | 'is not offered' = 'works';
let refreshes = 0;

const oidcFor = (audience: string, more: Record<string, string> = {}) =>
  oidcOptionsFrom({
    WEIR_OIDC_ISSUER: issuer,
    WEIR_OIDC_AUDIENCE: audience,
    WEIR_OIDC_CONSOLE_CLIENT_ID: 'console',
    ...more,
  });

/** A real provider that insists on PKCE. Its login page answers at once for `person`. */
async function serveProvider(servers: TestWeir[]) {
  const { privateKey } = await generateKeyPair('RS256', { extractable: true });
  const provider = new Provider(issuer, {
    jwks: { keys: [await exportJWK(privateKey)] },
    ttl: { Interaction: 600, Grant: 600, Session: 600, AccessToken: 600, IdToken: 600, RefreshToken: 600 },
    cookies: { keys: ['test'] },
    clients: [
      {
        client_id: 'console',
        token_endpoint_auth_method: 'none',
        redirect_uris: servers.map(({ url }) => `${url}/console/callback`),
        grant_types: ['authorization_code', 'refresh_token'],
      },
      {
        client_id: 'confidential',
        client_secret: SECRET,
        redirect_uris: servers.map(({ url }) => `${url}/console/callback`),
        grant_types: ['authorization_code', 'refresh_token'],
      },
    ],
    issueRefreshToken: () => refreshing !== 'is not offered',
    clientBasedCORS: () => true,
    pkce: { required: () => true },
    findAccount: (_: unknown, sub: string, token?: { kind: string }) => {
      if (token?.kind === 'RefreshToken') refreshes++;
      if (token?.kind === 'RefreshToken' && refreshing === 'is refused') return undefined;
      return { accountId: sub, claims: () => ({ sub }) };
    },
    features: {
      devInteractions: { enabled: false },
      resourceIndicators: {
        defaultResource: () => API,
        useGrantedResource: () => true,
        getResourceServerInfo: () => ({ audience: API, scope: '', accessTokenFormat: 'jwt' }),
      },
    },
  });
  provider.use(
    async (context: { oidc?: { body?: object }; get(name: string): string }, next: () => unknown) => {
      await next();
      if (context.get('authorization')) fieldsBesideSecret = Object.keys(context.oidc?.body ?? {});
    },
  );
  const handle = provider.callback();
  providerServer.on('request', async (request, response) => {
    if (request.url === '/token' && refreshing === 'is down') return void response.writeHead(503).end();
    if (!request.url?.startsWith('/interaction/')) return handle(request, response);
    const { params } = await provider.interactionDetails(request, response);
    const grant = new provider.Grant({ accountId: person, clientId: params['client_id'] });
    grant.addOIDCScope('openid profile email');
    const result =
      person === 'refuses'
        ? { error: 'access_denied', error_description: 'no consent' }
        : { login: { accountId: person }, consent: { grantId: await grant.save() } };
    return provider.interactionFinished(request, response, result);
  });
}

let byIdToken: TestWeir;
let withSecret: TestWeir;

beforeAll(async () => {
  await once(providerServer.listen(0, '127.0.0.1'), 'listening');
  issuer = `http://127.0.0.1:${(providerServer.address() as AddressInfo).port}`;
  [weir, byIdToken, withSecret, browser] = await Promise.all([
    startWeir({ oidc: oidcFor(API) }),
    startWeir({ oidc: oidcFor('console') }),
    startWeir({
      oidc: oidcFor('confidential', {
        WEIR_OIDC_CONSOLE_CLIENT_ID: 'confidential',
        WEIR_OIDC_CONSOLE_CLIENT_SECRET: SECRET,
      }),
    }),
    launchBrowser(),
  ]);
  await serveProvider([weir, byIdToken, withSecret]);
});

afterAll(async () => {
  await browser?.close();
  await Promise.all([weir?.stop(), byIdToken?.stop(), withSecret?.stop()]);
  providerServer.close().closeAllConnections();
});

beforeEach(() => {
  [person, refreshing, refreshes] = ['dana', 'works', 0];
});

/** Signs in and fills in a form. Then the token's time is up, by the browser's clock. */
async function expiredAtForm({ url }: TestWeir, comment: string): Promise<Tab> {
  const tab = await Tab.open(browser, url, [issuer]);
  await tab.visit('access', { tab: 'tokens' });
  await tab.press('Continue with single sign-on');
  await tab.press('New token', tab.section('Tokens'));
  await tab.fill({ Comment: comment });
  await tab.page.clock.setSystemTime(Date.now() + 601_000);
  return tab;
}

const tokensWith = async (server: TestWeir, comment: string) =>
  (await server.rows('SHOW TOKENS')).filter((token) => token['comment'] === comment).length;

test.each(['public', 'confidential'])('a %s client refreshes its token, and the form stays', async (kind) => {
  const server = kind === 'public' ? weir : withSecret;
  const tab = await expiredAtForm(server, 'refreshed');
  refreshing = 'is down';
  await tab.press('Create');
  await expectText(tab.dialog, 'The identity provider gives no token');
  refreshing = 'works';
  await tab.press('Create');
  await expectText(tab.dialog, 'It is a secret');
  await tab.finish('Done');

  await tab.page.clock.setSystemTime(Date.now() + 1_300_000);
  await tab.page.reload();
  await expectText(tab.section('Tokens'), 'refreshed');
  expect([refreshes, await tokensWith(server, 'refreshed'), tab.faults]).toEqual([2, 1, []]);
});

test.each(['is refused', 'is not offered'] as const)(
  'where a refresh %s, signing in in another tab lets the change go on',
  async (how) => {
    refreshing = how;
    const tab = await expiredAtForm(weir, how);
    await tab.press('Create');
    const prompt = tab.page.getByRole('dialog', { name: 'Your sign-in has expired' });
    await prompt.waitFor();
    if (how === 'is refused') await tab.expectAccessible('sign-in-again');
    await tab.press('Sign in again', prompt);
    await expectText(tab.dialog, 'It is a secret');
    expect(await tokensWith(weir, how)).toBe(1);
  },
);

test('a waiting change is not sent as someone else', async () => {
  refreshing = 'is not offered';
  const tab = await expiredAtForm(weir, 'as another');
  await tab.press('Create');
  person = 'eli';
  await tab.page.context().clearCookies();
  await tab.press('Sign in again');
  await expectText(tab.page.getByRole('alert'), 'Someone else signed in');
  expect(await tokensWith(weir, 'as another')).toBe(0);
});

test("the client's secret stays on the server, which refuses a malformed or unknown grant", async () => {
  const redirectUri = `${withSecret.url}/console/callback`;
  const replies = await Promise.all([
    withSecret.fetch('/console/sign-in/oidc'),
    withSecret.post('/console/sign-in/token', { redirectUri, refreshToken: 'unknown' }),
    withSecret.post('/console/sign-in/token', { redirectUri, code: 'without a verifier' }),
    withSecret.post('/console/sign-in/token', { redirectUri: withSecret.url, refreshToken: 'unknown' }),
  ]);
  expect(replies.map(({ status }) => status)).toEqual([200, 401, 400, 400]);
  for (const reply of replies) expect(await reply.text()).not.toContain('kept');
  expect(fieldsBesideSecret).toEqual(['grant_type', 'refresh_token']);
});

test('only Google is asked for offline access in its own way', () => {
  const urlFor = (name: string) => authorizationUrlOf(name, `${issuer}/auth`, { id: 'c', scope: 'openid' });
  expect(urlFor('https://accounts.google.com')).toBe(`${urlFor(issuer)}&access_type=offline&prompt=consent`);
});

test.each(['access token', 'ID token'])(
  'single sign-on with an %s returns to the page that was asked for',
  async (kind) => {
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

test('no page may talk to another server', async () => {
  const policyOf = async (path: string) =>
    (await fetch(weir.url + path)).headers.get('content-security-policy');
  expect(await policyOf('/')).toMatch(
    /^default-src 'none'; script-src 'self'; style-src 'self';.*connect-src 'self'$/,
  );
  expect(await policyOf('/console/callback')).toBe(await policyOf('/'));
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
