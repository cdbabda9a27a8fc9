import { decodeJwt, generateKeyPair, SignJWT, UnsecuredJWT, type JWTPayload } from 'jose';
import { afterAll, afterEach, beforeAll, describe, expect, it, vi } from 'vitest';
import type { Caller } from '#lib/audit';
import { oidcOptionsFrom } from '#lib/identity';
import type { Store } from '#lib/store';
import { openStore } from '#lib/store/internal';
import { migrations } from '#migrations';
import { createTestDatabase, type TestDatabase } from '../support/database.js';
import { ADMIN_TOKEN, startIdentity, type Identity } from './identity.fixture.js';
import { AUDIENCE, startProvider, type TestProvider } from './provider.fixture.js';

let store: TestDatabase & { open: Store };
let provider: TestProvider;
let weir: Identity;
let admin: Caller;

const start = (variables: Record<string, string> = {}) =>
  startIdentity(store, {
    adminToken: ADMIN_TOKEN,
    oidc: oidcOptionsFrom({
      WEIR_OIDC_ISSUER: provider.issuer,
      WEIR_OIDC_AUDIENCE: AUDIENCE,
      WEIR_OIDC_USER_CLAIM: 'email',
      WEIR_OIDC_ATTRIBUTES: 'dept=org.department, level',
      WEIR_OIDC_ADMIN_GROUP: 'weir-admins',
      ...variables,
    }),
  });

beforeAll(async () => {
  const created = await createTestDatabase();
  store = { ...created, open: await openStore({ ...created, migrations }) };
  provider = await startProvider();
  weir = await start();
  admin = await weir.signIn(ADMIN_TOKEN);
});
afterEach(() => void vi.useRealTimers());
afterAll(async () => {
  provider.stop();
  await store.open.database.close();
  await store.drop();
});

const refused = { code: 'UNAUTHENTICATED' };
const secondsFromNow = (seconds: number) => Math.floor(Date.now() / 1000) + seconds;
const tokenOf = (name: string, claims: JWTPayload = {}) =>
  provider.sign({ sub: `id-${name}`, email: name, email_verified: true, ...claims });
const revision = () => weir.database.read(async () => weir.database.revision);
const skip = (ms: number) => vi.setSystemTime(Date.now() + ms);

async function seenAs(token: string | Promise<string>, server = weir) {
  const subject = await server.gatekeeper.read(
    await server.signIn(await token),
    'TEST',
    async (found) => found,
  );
  return {
    ...subject,
    attributes: Object.fromEntries(subject.attributes),
    groups: [...subject.groups.values()].map(({ name }) => name).filter((name) => name !== 'everyone'),
  };
}

describe('a token from the provider', () => {
  it('is refused where it joins the parts of two that are in use', async () => {
    const tokens = [await tokenOf('mia'), await tokenOf('max')];
    for (const token of [...tokens, ...tokens]) await weir.signIn(token);
    const [[header, payload], [, , signature]] = tokens.map((token) => token.split('.'));
    for (const forged of [`${header}.${payload}.${signature}`, `${header}.${payload}.`, `eyJ.${signature}`])
      await expect(weir.signIn(forged)).rejects.toMatchObject(refused);
  });

  it('makes its user once, with groups and attributes, and then changes nothing', async () => {
    const claims = {
      email: 'etl@example.org',
      groups: ['Pipelines'],
      org: { department: "x' OR '1'='1" },
      level: 3,
    };
    const token = await provider.grant(claims);
    const [first, ...others] = await Promise.all([1, 2, 3].map(() => seenAs(token)));
    expect(first).toMatchObject({
      userName: 'etl@example.org',
      groups: ['Pipelines'],
      attributes: { dept: "x' OR '1'='1", level: '3' },
    });
    expect(others).toEqual([first, first]);

    const before = await revision();
    skip(2000);
    await seenAs(provider.grant(claims));
    expect(await revision()).toBe(before);
  });

  it('is refused unless it is meant for Weir, current and signed by the provider', async () => {
    const payload = decodeJwt(await tokenOf('mallory'));
    const { privateKey } = await generateKeyPair('RS256');
    const tokens = [
      await provider.grant({ email: 'etl@example.org' }, 'https://other.example'),
      await tokenOf('mallory', { iss: 'https://other.example' }),
      await tokenOf('mallory', { exp: secondsFromNow(-1) }),
      await tokenOf('mallory', { exp: undefined }),
      await tokenOf('mallory', { iat: secondsFromNow(600) }),
      await tokenOf('mallory', { nbf: secondsFromNow(600) }),
      await tokenOf('mallory', { email: undefined }),
      await tokenOf('mallory', { email_verified: false }),
      await tokenOf('mallory', { level: 2 ** 60 }),
      await tokenOf('mallory', { level: '\0' }),
      await tokenOf('mallory', { _claim_names: { groups: 'src1' } }),
      await new SignJWT(payload).setProtectedHeader({ alg: 'RS256' }).sign(privateKey),
      await new SignJWT(payload).setProtectedHeader({ alg: 'HS256' }).sign(Buffer.alloc(32)),
      new UnsecuredJWT(payload).encode(),
      'eyJ.not.json',
    ];
    for (const token of tokens) await expect(weir.signIn(token)).rejects.toMatchObject(refused);
    expect(await weir.directory.find('mallory')).toBeUndefined();
  });

  it('can name another claim for current_user()', async () => {
    const server = await start({ WEIR_OIDC_CURRENT_USER_CLAIM: 'https://example.org/badge' });
    const seen = await seenAs(tokenOf('badger', { 'https://example.org/badge': 'B-17' }), server);
    expect(seen).toMatchObject({ name: 'badger', userName: 'B-17' });
    await expect(server.signIn(await tokenOf('badger'))).rejects.toMatchObject(refused);
  });

  it('gives tokens that end with it', async () => {
    const caller = await weir.signIn(await tokenOf('tina'));
    expect((await weir.tokens.create(caller)).expiresAt).toEqual(caller.expiresAt);
  });
});

describe('claims', () => {
  it('replace earlier claims, and leave what an admin set', async () => {
    await seenAs(tokenOf('ana', { groups: ['a', 'b'], level: 1 }));
    await weir.principals.changeMembers(admin, 'b', { add: ['ana'] });
    await weir.principals.changeAttributes(admin, { name: 'ana' }, { set: [['site', 'north']] });
    const seen = await seenAs(tokenOf('ana', { groups: 'c', email: 'anna' }));
    expect([seen.name, seen.groups, seen.attributes]).toEqual(['anna', ['b', 'c'], { site: 'north' }]);
  });

  it('of an older token do not come back', async () => {
    const at = (seconds: number, group: string) => tokenOf('bo', { iat: issued + seconds, groups: [group] });
    const issued = secondsFromNow(-100);
    const groups = [];
    for (const [seconds, group] of [
      [0, 'a'],
      [10, 'b'],
      [0, 'a'],
      [30, 'b'],
      [20, 'a'],
      [30, 'c'],
      [30, 'b'],
    ] as const) {
      groups.push(...(await seenAs(at(seconds, group))).groups);
    }
    expect(groups.join('')).toBe('abbbbcc');
  });

  it("take over neither a local principal nor another subject's user", async () => {
    await seenAs(tokenOf('cy'));
    for (const token of [
      tokenOf('ADMIN'),
      tokenOf('admins'),
      tokenOf('cy', { sub: 'someone-else' }),
      tokenOf('cy', { email: 'admin' }),
    ]) {
      await expect(weir.signIn(await token)).rejects.toMatchObject(refused);
    }
    expect(
      (await seenAs(tokenOf('cy', { groups: ['Admins', 'everyone', 'Account Users', 'admin', ''] }))).groups,
    ).toEqual([]);
  });

  it('link to a user that SCIM provisioned, by external id or by name', async () => {
    const server = await start({ WEIR_OIDC_CREATE_USERS: 'false' });
    const provision = (name: string, externalId: string | null) =>
      weir.provisioning.create(admin, 'USER', { name, externalId, profile: {} });
    const [di, kit] = [await provision('Diana', 'id-di'), await provision('Kit', null)];
    await expect(server.signIn(await tokenOf('\u212Ait'))).rejects.toMatchObject(refused);
    expect(await seenAs(tokenOf('di'), server)).toMatchObject({ id: di.id, name: 'Diana' });
    expect(await seenAs(tokenOf('kit'), server)).toMatchObject({ id: kit.id });
    await expect(server.signIn(await tokenOf('kit', { sub: 'second' }))).rejects.toMatchObject(refused);
    await expect(server.signIn(await tokenOf('stranger'))).rejects.toMatchObject(refused);
  });

  it('make admins through the configured group only, and cannot remove the last', async () => {
    const root = await weir.signIn(await tokenOf('root', { groups: ['weir-admins'] }));
    await weir.principals.changeMembers(root, 'admins', { remove: ['admin'] });
    const demoted = await tokenOf('root');
    await expect(weir.signIn(demoted)).rejects.toMatchObject({
      refusal: { reason: expect.stringContaining('last active admin') },
    });
    await weir.principals.changeMembers(root, 'admins', { add: ['admin'] });
    expect((await seenAs(demoted)).groups).toEqual([]);
  });
});

describe('tokens issued before a user was', () => {
  it('disabled stay dead when the user is enabled again', async () => {
    const token = await tokenOf('ed');
    await weir.signIn(token);
    await weir.principals.setActive(admin, { name: 'ed' }, false);
    await expect(weir.signIn(await tokenOf('ed', { iat: secondsFromNow(5) }))).rejects.toMatchObject(refused);
    await weir.principals.setActive(admin, { name: 'ed' }, true);
    await expect(weir.signIn(token)).rejects.toMatchObject(refused);
    expect((await seenAs(tokenOf('ed', { iat: secondsFromNow(5) }))).active).toBe(true);
  });

  it('dropped do not work for the user that a later one makes', async () => {
    const token = await tokenOf('fay');
    const { principalId } = await weir.signIn(token);
    await weir.principals.drop(admin, { name: 'fay' });
    await expect(weir.signIn(token)).rejects.toMatchObject(refused);
    expect((await seenAs(tokenOf('fay', { iat: secondsFromNow(5) }))).id).not.toBe(principalId);
    await expect(weir.signIn(token)).rejects.toMatchObject(refused);
  });
});

describe("the provider's keys", () => {
  it('are fetched again after a rotation, and the withdrawn one is refused', async () => {
    const old = await provider.grant({ email: 'etl@example.org' });
    for (let use = 0; use < 3; use++) await weir.signIn(old);
    await provider.rotate();
    skip(10_000);
    expect((await seenAs(provider.grant({ email: 'etl@example.org' }))).name).toBe('etl@example.org');
    await expect(weir.signIn(old)).rejects.toMatchObject(refused);
  });

  it('vouch for a token in steady use for only five minutes after one is withdrawn', async () => {
    const server = await start();
    const token = await tokenOf('hal', { exp: secondsFromNow(3600) });
    for (let use = 0; use < 3; use++) await server.signIn(token);
    await provider.rotate();
    skip(290_000);
    await server.signIn(token);
    skip(11_000);
    await expect(server.signIn(token)).rejects.toMatchObject(refused);
  });

  it('being out of reach is an outage, which spares local tokens and passes', async () => {
    provider.up = false;
    const server = await start();
    await expect(server.signIn(await tokenOf('gus'))).rejects.toMatchObject({
      code: 'IDENTITY_PROVIDER_UNAVAILABLE',
    });
    expect((await server.signIn(ADMIN_TOKEN)).principalName).toBe('admin');
    provider.up = true;
    skip(10_000);
    expect((await seenAs(tokenOf('gus'), server)).name).toBe('gus');
  });
});

it('reads the variables, naming every fault', () => {
  expect(oidcOptionsFrom({})).toBeUndefined();
  expect(() =>
    oidcOptionsFrom({ WEIR_OIDC_ISSUER: 'http://idp.example', WEIR_OIDC_ATTRIBUTES: '=x' }),
  ).toThrow(/WEIR_OIDC_ISSUER.*WEIR_OIDC_AUDIENCE.*WEIR_OIDC_ATTRIBUTES/);
});
