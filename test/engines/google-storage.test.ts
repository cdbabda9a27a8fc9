import { createHash, createVerify, generateKeyPairSync, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { gzipSync } from 'node:zlib';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { childUrl, collect, type KeyScope, parseCredential, providerOfKind } from '#lib/storage';
import { temporaryFolder } from '../../libs/core/src/log/test-table.fixture.js';
import { GoogleStorage } from '../../libs/storage/src/google/google-storage.js';
import { conformsAsStore, storageOf } from '../stores/conformance.fixture.js';
import { everythingWorksOn, optionsSql } from '../stores/everything.fixture.js';
import { startFaultProxy } from '../stores/fault-proxy.fixture.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import { keyFile, privateKey, publicKey, refusal } from './google-mock.fixture.js';
import { type Google, startGoogle } from './google-store.fixture.js';

const DAY_MS = 86_400_000;
const BYTES = Buffer.from('bytes');
const provider = providerOfKind('gcs');
const credentialOf = (options: Record<string, string>) => parseCredential(Object.entries(options)).credential;
const withKey = (key: string) =>
  credentialOf({ gcp_service_account_key: key, endpoint: google.mock.endpoint });

let google: Google;
let storage: ReturnType<typeof storageOf>;

beforeAll(async () => {
  google = await startGoogle();
  storage = storageOf(google.store);
  await storage.put('gs://lake/file', BYTES);
});
afterEach(() => void vi.unstubAllEnvs());
afterAll(() => google?.stop());

async function behindProxy() {
  const proxy = await startFaultProxy(google.mock.endpoint);
  onTestFinished(() => proxy.close());
  return { proxy, proxied: storageOf(google.store, proxy.endpoint) };
}

conformsAsStore(() => google.store);
everythingWorksOn(() => google.store);

describe('credentials', () => {
  test.each([
    ['indented', `\uFEFF\n${JSON.stringify(JSON.parse(keyFile()), null, 2)}\r\n`],
    ['with real line breaks', keyFile().replaceAll('\\n', '\r\n')],
    ['with doubled backslashes', keyFile().replaceAll('\\n', '\\\\n')],
    ['in base64', Buffer.from(keyFile()).toString('base64')],
  ])('a key can be pasted %s', async (_, key) => {
    expect(await provider.storageFor(withKey(key)).head('gs://lake/file')).toMatchObject({ size: 5 });
  });

  test.each([
    [keyFile({ type: 'external_account' }), 'not of the type service_account'],
    [keyFile({ universe_domain: 'localhost' }), 'another universe'],
    [keyFile({ client_email: '' }), 'no client_email'],
    [keyFile({ private_key: privateKey.replace(/\n.*\n/, '\n') }), 'no valid private_key'],
    [keyFile().slice(0, -1), 'not JSON'],
    ['key.json', 'not JSON'],
  ])('a bad key is refused without being quoted (%#)', (key, problem) => {
    expect(() => withKey(key)).toThrow(
      new RegExp(`^gcp_service_account_key [a-z ]*${problem}[a-z. ]* Give the whole [\\w ']+\\.$`),
    );
  });

  test('no address in a key is used', async () => {
    const { proxy } = await behindProxy();
    const key = keyFile({ token_uri: `${proxy.endpoint}/token`, auth_uri: proxy.endpoint });
    const scopes = [{ url: 'gs://lake/t', writable: false }] as const;
    expect(await provider.vend!(withKey(key), { scopes, holder: 'ana', seconds: 60 })).toHaveProperty(
      'oauthToken',
    );
    expect(proxy.requests).toEqual([]);
  });

  test("the server's identity must be asked for, and goes only to Google", async () => {
    const { endpoint } = google.mock;
    expect(() => credentialOf({ gcp_server_identity: 'false' })).toThrow('either');
    expect(() => credentialOf({ gcp_server_identity: 'true', gcp_service_account_key: keyFile() })).toThrow(
      'either',
    );
    expect(() => credentialOf({ gcp_server_identity: 'true', endpoint })).toThrow("only to Google's");

    vi.stubEnv('STORAGE_EMULATOR_HOST', endpoint);
    const own = provider.storageFor(credentialOf({ gcp_server_identity: 'true' }));
    await expect(own.head('gs://lake/file')).rejects.toThrow(
      'access denied; the metadata server answered 403',
    );
    vi.stubEnv('GCE_METADATA_IP', endpoint);
    google.mock.paths.length = 0;
    for (let reads = 0; reads < 2; reads++) expect(await own.read('gs://lake/file')).toEqual(BYTES);
    expect(google.mock.paths.filter((path) => path.includes('/token'))).toHaveLength(1);
    expect(own.signedUrl).toBeUndefined();

    google.mock.tokens.clear();
    await expect(own.read('gs://lake/file')).rejects.toMatchObject({ code: 'STORAGE_DENIED' });
    expect(await own.read('gs://lake/file')).toEqual(BYTES);
  });

  test('default credentials are looked for in order, and their lack is named', async () => {
    const home = temporaryFolder();
    const read = () =>
      new GoogleStorage({ identity: 'default', endpoint: google.mock.endpoint }).read('gs://lake/file');
    vi.stubEnv('HOME', home).stubEnv('METADATA_SERVER_DETECTION', 'none');
    await expect(read()).rejects.toThrow('no Google credentials were found');
    vi.stubEnv('METADATA_SERVER_DETECTION', 'assume-present').stubEnv(
      'GCE_METADATA_IP',
      google.mock.endpoint,
    );
    expect(await read()).toEqual(BYTES);
    vi.stubEnv('GOOGLE_APPLICATION_CREDENTIALS', join(home, 'missing.json'));
    await expect(read()).rejects.toThrow('no Google credentials were found');
  });
});

describe('objects', () => {
  test('one that Google would unzip is refused', async () => {
    await google.upload('zipped', gzipSync(BYTES), '&contentEncoding=gzip');
    await expect(storage.read('gs://lake/zipped')).rejects.toThrow('Content-Encoding: gzip');
    await expect(storage.read('gs://lake/zipped', { start: 1, end: 2 })).rejects.toThrow('gzip');
  });

  test('bytes are asked for as they are stored, since Google may ignore the range of a zipped answer', async () => {
    const { proxy, proxied } = await behindProxy();
    expect(await proxied.read('gs://lake/file', { start: 1, end: 3 })).toEqual(BYTES.subarray(1, 3));
    expect(proxy.requests.at(-1)?.headers['accept-encoding']).toBe('identity');
  });

  test('an upload that is refused halfway lets go of its connection', async () => {
    const closings: Promise<unknown>[] = [];
    const server = createServer((socket) => {
      closings.push(new Promise((closed) => socket.on('close', closed)));
      socket
        .on('error', () => {})
        .once('data', () => socket.write('HTTP/1.1 403 No\r\ncontent-length: 0\r\n\r\n'));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const file = join(temporaryFolder(), 'large');
    writeFileSync(file, Buffer.alloc(32 * 2 ** 20));
    await expect(
      new GoogleStorage({ identity: 'anonymous', endpoint }).upload(file, 'gs://lake/refused'),
    ).rejects.toMatchObject({ code: 'STORAGE_DENIED' });
    expect(await Promise.all(closings)).toHaveLength(1);
  }, 10_000);

  test('a name that was written too often is written again a second later', async () => {
    const { proxy, proxied } = await behindProxy();
    proxy.faults.push({ outcome: refusal(429, 'rateLimitExceeded') });
    const started = Date.now();
    await proxied.put('gs://lake/t/_last_checkpoint', BYTES);
    expect(Date.now() - started).toBeGreaterThanOrEqual(1000);
    expect(await storage.read('gs://lake/t/_last_checkpoint')).toEqual(BYTES);
  });

  test('a large upload is one request, which is repeated whole', async () => {
    const { proxy, proxied } = await behindProxy();
    const [file, bytes] = [join(temporaryFolder(), 'large'), randomBytes(17 * 2 ** 20)];
    writeFileSync(file, bytes);
    proxy.faults.push({ outcome: refusal(503, 'backendError') });
    await proxied.upload(file, 'gs://lake/large');
    expect(bytes.equals(await storage.read('gs://lake/large'))).toBe(true);
    expect(proxy.requests.map(({ url }) => url)).toEqual(
      Array(2).fill('/upload/storage/v1/b/lake/o?uploadType=multipart'),
    );
  });

  test('no redirect or proxy is followed, and no name is changed or reaches the bucket', async () => {
    const [{ proxy, proxied }, other] = [await behindProxy(), (await behindProxy()).proxy];
    vi.stubEnv('HTTPS_PROXY', other.endpoint);
    await proxied.put('gs://lake/{{projectId}}', BYTES);
    expect(await proxied.read('gs://lake/{{projectId}}')).toEqual(BYTES);
    proxy.faults.push({ outcome: { status: 302, headers: { location: other.endpoint } } });
    await expect(proxied.read('gs://lake/file')).rejects.toThrow('answered 302');
    await expect(proxied.delete(['gs://lake/..'])).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' });
    expect([proxy.requests.length, other.requests.length]).toEqual([3, 0]);
  });

  test("a placeholder, and a hierarchical bucket's empty folder, are listed and deleted", async () => {
    (await google.makeBucket('tree')).folders = new Set(['t/who=ana/']);
    await google.store.makeFolder('gs://lake/folders/who=ana');
    for (const table of ['gs://tree/t', 'gs://lake/folders']) {
      expect(await collect(storage.list(table))).toMatchObject([{ url: `${table}/who=ana`, isFolder: true }]);
      await storage.delete([`${table}/who=ana/`]);
      expect(await collect(storage.list(table))).toEqual([]);
    }
  });

  test('a signed URL has the signature that Google documents', async () => {
    const url = childUrl('gs://lake/signed', "a b+%2F'é");
    await storage.put(url, BYTES);
    const signed = await storage.signedUrl!(url, 90);
    expect(await (await fetch(signed.url)).text()).toBe('bytes');
    const { pathname, search, hostname, searchParams: query } = new URL(signed.url);
    const unsigned = search.slice(1).replace(/&X-Goog-Signature=.*/, '');
    const request = ['GET', pathname, unsigned, `host:${hostname}\n`, 'host', 'UNSIGNED-PAYLOAD'].join('\n');
    const scope = query.get('X-Goog-Credential')!.replace(/^[^/]+\//, '');
    const digest = createHash('sha256').update(request).digest('hex');
    const text = ['GOOG4-RSA-SHA256', query.get('X-Goog-Date'), scope, digest].join('\n');
    expect(
      createVerify('RSA-SHA256').update(text).verify(publicKey, query.get('X-Goog-Signature')!, 'hex'),
    ).toBe(true);
    expect(pathname).toBe('/lake/signed/a%20b%2B%252F%27%C3%A9');
    expect(query.get('X-Goog-Expires')).toBe('90');
  });
});

describe('versions', () => {
  const kept = async (url: string) =>
    (await collect(storage.versions!.list(url))).filter(({ isLatest }) => !isLatest);

  test('noncurrent generations are read and deleted', async () => {
    await google.makeBucket('versioned', true);
    const versions = storage.versions!;
    for (const text of ['old', 'new']) await storage.put('gs://versioned/t/f', Buffer.from(text));
    expect([await versions.isEnabled('gs://versioned/t'), await versions.isEnabled('gs://lake/t')]).toEqual([
      true,
      false,
    ]);
    await google.send('PATCH', '/storage/v1/b/versioned', { versioning: { enabled: false } });
    expect(await versions.isEnabled('gs://versioned/t')).toBe(true);
    const old = await kept('gs://versioned/t');
    expect(await Promise.all(old.map((one) => versions.read(one)))).toEqual([Buffer.from('old')]);
    await versions.delete(old);
    expect(await kept('gs://versioned/t')).toEqual([]);
    expect(await storage.read('gs://versioned/t/f')).toEqual(Buffer.from('new'));
  });

  test('what is soft-deleted is held, and is a blind spot once soft delete is off', async () => {
    const bucket = Object.assign(await google.makeBucket('soft'), { softDelete: 7 * DAY_MS });
    const blindSpots = () => storage.versions!.blindSpots!('gs://soft/t');
    await storage.put('gs://soft/t/f', BYTES);
    await storage.delete(['gs://soft/t/f']);
    const held = { by: 'soft delete', isReadable: false, until: expect.closeTo(Date.now() + 7 * DAY_MS, -5) };
    expect(await kept('gs://soft/t')).toMatchObject([{ url: 'gs://soft/t/f', held }]);
    expect(await blindSpots()).toEqual([]);

    Object.assign(bucket, { softDelete: 0, changedAt: Date.now() - 89 * DAY_MS });
    expect(await storage.versions!.isEnabled('gs://soft/t')).toBe(true);
    expect(await blindSpots()).toEqual([expect.stringContaining('may keep it until')]);
    bucket.changedAt = Date.now() - 91 * DAY_MS;
    expect(await blindSpots()).toEqual([]);
    bucket.hidesSettings = true;
    expect(await storage.versions!.isEnabled('gs://soft/t')).toBeUndefined();
    expect(await blindSpots()).toEqual([expect.stringContaining('without storage.buckets.get')]);
  });

  test('a hold is named', async () => {
    google.mock.bucketNamed('lake').held.add('file');
    await expect(storage.delete(['gs://lake/file'])).rejects.toThrow(
      'a hold or a retention policy protects it',
    );
  });
});

describe('a downscoped token', () => {
  const vend = (scope: KeyScope, key = keyFile()) =>
    provider.vend!(withKey(key), { scopes: [scope], holder: 'ana', seconds: 3600 });

  async function reachOf(folder: string, writable: boolean) {
    const keys = await vend({ url: childUrl('gs://lake', folder), writable });
    const headers = { authorization: `Bearer ${keys.kind === 'gcs' && keys.oauthToken}` };
    const may = async (method: string, path: string) =>
      ![400, 401, 403].includes(
        (await fetch(`${google.mock.endpoint}/storage/v1/b/${path}`, { method, headers })).status,
      );
    const object = (name: string) => `lake/o/${encodeURIComponent(name)}`;
    const listing = (prefix: string) => `lake/o?prefix=${encodeURIComponent(prefix)}`;
    const outside = [
      object(`${folder}2/f`),
      object('file'),
      listing(folder),
      listing(''),
      `soft/o/${encodeURIComponent(`${folder}/f`)}`,
    ];
    return {
      reads: (await may('GET', object(`${folder}/f`))) && (await may('GET', listing(`${folder}/`))),
      writes: await may('DELETE', object(`${folder}/f`)),
      strays: (await Promise.all(outside.map((path) => may('GET', path)))).includes(true),
    };
  }

  test.each(['sales/t', `a") || true || ("`, "it's a\\", '*?$ é😀'])('reaches only %s', async (folder) => {
    expect(await reachOf(folder, false)).toEqual({ reads: true, writes: false, strays: false });
    expect(await reachOf(folder, true)).toEqual({ reads: true, writes: true, strays: false });
  });

  test('is refused for a path that no condition holds, and for a revoked key', async () => {
    await expect(vend({ url: `gs://lake/${'a'.repeat(600)}`, writable: false })).rejects.toThrow('too long');
    const other = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({
      type: 'pkcs8',
      format: 'pem',
    });
    const error = await vend({ url: 'gs://lake/t', writable: false }, keyFile({ private_key: other })).catch(
      inspect,
    );
    expect(error).toContain("access denied; Google's token service answered 400 (invalid_grant)");
    expect(error).not.toContain('eyJ');
  });
});

describe('an erasure', () => {
  let weir: TestWeir;
  beforeAll(async () => {
    weir = await startWeir();
    await weir.sql(`CREATE STORAGE CREDENTIAL keys WITH ${optionsSql(google.store.options(google.mock.endpoint))};
      CREATE CATALOG c; CREATE SCHEMA c.s`);
  });
  afterAll(() => weir?.stop());

  const makeTable = (name: string) =>
    weir.sql(`CREATE EXTERNAL LOCATION ${name} URL 'gs://${name}' WITH (STORAGE CREDENTIAL keys);
      CREATE TABLE c.s.${name} (who STRING) LOCATION 'gs://${name}/t';
      INSERT INTO c.s.${name} VALUES ('m_subject'), ('z');
      ALTER TABLE c.s.${name} ALTER COLUMN who SET TAGS ('person' = 'id')`);
  const erase = async (name: string) =>
    (await weir.rows(`ERASE 'm_subject' BY TAG person IN TABLE c.s.${name}`))[0]!;
  const resume = async (row: Record<string, unknown>) =>
    (await weir.rows(`RESUME ERASURE '${String(row['erasure_id'])}'`))[0];
  const blockedBy = (reason: string) => ({
    outcome: 'BLOCKED',
    blocked_by: expect.arrayContaining([expect.stringContaining(reason)]),
  });

  test('waits for a hold on a generation, and then leaves none with the value', async () => {
    const [bucket, versions] = [await google.makeBucket('generations', true), storage.versions!];
    await makeTable('generations');
    const [file] = (await collect(storage.list('gs://generations/t'))).filter(({ isFolder }) => !isFolder);
    await storage.put('gs://generations/t/copy.parquet', await storage.read(file!.url));
    await storage.delete(['gs://generations/t/copy.parquet']);
    bucket.held.add('t/copy.parquet');
    const first = await erase('generations');
    expect(first).toMatchObject(blockedBy('a hold or a retention policy'));
    bucket.held.clear();
    expect(await resume(first)).toMatchObject({ outcome: 'ERASED' });
    for (const version of await collect(versions.list('gs://generations/t')))
      expect(Buffer.from(await versions.read(version)).includes('m_subject'), version.url).toBe(false);
  });

  test('a table that is vacuumed daily waits only for the copies that no run has read', async () => {
    const bucket = Object.assign(await google.makeBucket('busy'), { softDelete: 7 * DAY_MS });
    const vacuum = () =>
      weir.sql('OPTIMIZE c.s.busy; CHECKPOINT c.s.busy; VACUUM c.s.busy RETAIN 0 HOURS FORCE');
    const expire = (gone: readonly unknown[]) =>
      (bucket.softDeleted = bucket.softDeleted.filter((one) => !gone.includes(one)));
    await makeTable('busy');
    await weir.sql("INSERT INTO c.s.busy VALUES ('y'); INSERT INTO c.s.busy VALUES ('x')");
    const first = await erase('busy');
    const erased = [...bucket.softDeleted];
    await vacuum();
    expect(await resume(first)).toMatchObject(blockedBy('kept by soft delete, until'));

    // The value comes back and goes again between two runs, in a file whose statistics do not show it.
    const before = new Set((await collect(storage.list('gs://busy/t'))).map(({ url }) => url));
    await weir.sql(`INSERT INTO c.s.busy VALUES ('a'), ('m_subject'), ('zz')`);
    const [unseen] = (await collect(storage.list('gs://busy/t'))).filter(({ url }) => !before.has(url));
    await weir.sql("DELETE FROM c.s.busy WHERE who LIKE 'm%'");
    await vacuum();
    expire(erased);
    expect(await resume(first)).toMatchObject(blockedBy('kept by soft delete, until'));

    const wasRead = ({ name }: { name: string }) =>
      before.has(`gs://busy/${name}`) || name.includes('_delta_log');
    expect(bucket.softDeleted.map(({ name }) => `gs://busy/${name}`)).toContain(unseen!.url);
    expire(bucket.softDeleted.filter((one) => !wasRead(one)));
    expect(bucket.softDeleted.filter(({ name }) => name.endsWith('.parquet'))).not.toEqual([]);
    expect(await resume(first)).toMatchObject({ outcome: 'ERASED' });
    expect(await erase('busy'), 'another request has read none').toMatchObject(blockedBy('soft delete'));
  });

  test('waits for soft-deleted objects, also when soft delete is turned off', async () => {
    const bucket = Object.assign(await google.makeBucket('undeletable'), { softDelete: 7 * DAY_MS });
    await makeTable('undeletable');
    const first = await erase('undeletable');
    expect(first).toMatchObject(blockedBy('kept by soft delete, until'));
    Object.assign(bucket, { softDelete: 0, changedAt: Date.now() });
    expect(await resume(first)).toMatchObject(blockedBy('soft delete was turned off'));
    bucket.hidesSettings = true;
    expect(await resume(first)).toMatchObject(blockedBy('without storage.buckets.get'));
    Object.assign(bucket, { softDelete: 7 * DAY_MS, softDeleted: [] });
    expect(await resume(first)).toMatchObject({ outcome: 'ERASED' });
  });
});
