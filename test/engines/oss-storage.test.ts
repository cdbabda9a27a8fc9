import { writeFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { join } from 'node:path';
import {
  CreateBucketCommand,
  CreateMultipartUploadCommand,
  PutBucketVersioningCommand,
} from '@aws-sdk/client-s3';
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { collect, normalizeLocation, parseCredential, providerOfKind, type Storage } from '#lib/storage';
import { temporaryFolder } from '../../libs/core/src/log/test-table.fixture.js';
import { conformsAsStore, storageOf } from '../stores/conformance.fixture.js';
import { everythingWorksOn, optionsSql } from '../stores/everything.fixture.js';
import { startFaultProxy } from '../stores/fault-proxy.fixture.js';
import { startWeir } from '../support/weir.js';
import { type Oss, refusal, startOss } from './oss-store.fixture.js';

const BYTES = Buffer.from('bytes');
const HANGZHOU = 'oss-cn-hangzhou.aliyuncs.com';
const credentialOf = (options: Record<string, string>) => parseCredential(Object.entries(options)).credential;

let oss: Oss;
let storage: Storage;

beforeAll(async () => {
  oss = await startOss();
  storage = storageOf(oss.store);
});
afterEach(() => void vi.unstubAllEnvs());
afterAll(async () => {
  storage?.close?.();
  await oss?.stop();
});

async function versionedBucket(Bucket: string, Status: 'Enabled' | 'Suspended') {
  await oss.minio.client.send(new CreateBucketCommand({ Bucket }));
  await oss.minio.client.send(
    new PutBucketVersioningCommand({ Bucket, VersioningConfiguration: { Status } }),
  );
}

async function expectWritesRefused(writer: Storage, folder: string, reason: string) {
  const file = join(temporaryFolder(), 'file');
  writeFileSync(file, BYTES);
  const refused = { code: 'NOT_SUPPORTED', message: expect.stringContaining(reason) };
  await expect(writer.upload(file, `${folder}/data`)).rejects.toMatchObject(refused);
  await expect(writer.putIfAbsent(`${folder}/commit`, BYTES)).rejects.toMatchObject(refused);
  expect(await collect(storage.list(folder))).toEqual([]);
}

conformsAsStore(() => oss.store);
everythingWorksOn(() => oss.store);

test.each(['Enabled', 'Suspended'] as const)('nothing is written where versioning is %s', async (status) => {
  const bucket = status.toLowerCase();
  await versionedBucket(bucket, status);
  for (const scheme of ['oss', 's3'])
    await expectWritesRefused(storage, `${scheme}://${bucket}/t`, 'has or had versioning');
});

test.each([
  ['is denied', refusal(403, 'AccessDenied')],
  ['is not implemented', refusal(501, 'NotImplemented')],
  ['is taken for a listing', { status: 200, headers: { server: 'AliyunOSS' }, body: '<ListBucketResult/>' }],
])(
  'where the question about versions %s, the guard is tried, and nothing is declared gone',
  async (name, outcome) => {
    const proxy = await startFaultProxy(oss.store.endpoint);
    onTestFinished(() => proxy.close());
    const blind = storageOf(oss.store, proxy.endpoint);
    proxy.faults.push({
      outcome,
      times: Infinity,
      when: ({ url }: IncomingMessage) => /[?&]version/.test(url!),
    });
    const bucket = name.replaceAll(' ', '-');
    await versionedBucket(bucket, 'Enabled');
    await expectWritesRefused(blind, `oss://${bucket}/t`, 'overwrite each other');
    const commit = `oss://lake/${bucket}/commit`;
    expect([await blind.putIfAbsent(commit, BYTES), await blind.putIfAbsent(commit, BYTES)]).toEqual([
      true,
      false,
    ]);
    expect(await collect(storage.list(`oss://lake/${bucket}`))).toMatchObject([{ url: commit }]);
    expect(await blind.versions!.isEnabled('oss://lake/blind')).toBeUndefined();
    await expect(collect(blind.versions!.list('oss://lake/blind'))).rejects.toThrow(
      /oss:ListObjectVersions|does not tell/,
    );
  },
);

test('MinIO itself is read and deleted from, but not trusted with a commit', async () => {
  const direct = storageOf(oss.store, oss.minio.options.endpoint);
  onTestFinished(() => direct.close?.());
  await direct.put('oss://lake/plain/f', BYTES);
  expect(await collect(direct.list('oss://lake/plain'))).toMatchObject([{ url: 'oss://lake/plain/f' }]);
  expect(await direct.read('oss://lake/plain/f')).toEqual(BYTES);
  await direct.delete(['oss://lake/plain/f']);
  await expectWritesRefused(direct, 'oss://lake/plain', 'does not answer as OSS');
});

test('an unfinished upload is found', async () => {
  await oss.minio.client.send(new CreateMultipartUploadCommand({ Bucket: 'lake', Key: 'cut/f' }));
  expect(await storage.versions!.unfinishedUploads!('oss://lake/cut')).toContain('abort it');
  expect(await storage.versions!.unfinishedUploads!('oss://lake/cu')).toBeUndefined();
});

test('with an S3 credential behind another host name, no table is written or declared clear', async () => {
  const weir = await startWeir();
  onTestFinished(() => weir.stop());
  const { accessKeyId, secretAccessKey, endpoint } = oss.minio.options;
  const keys = (at: string) =>
    optionsSql({ access_key_id: accessKeyId, secret_access_key: secretAccessKey, endpoint: at });
  await weir.sql(`CREATE STORAGE CREDENTIAL keys WITH ${keys(endpoint)};
    CREATE EXTERNAL LOCATION hidden URL 's3://lake/hidden' WITH (STORAGE CREDENTIAL keys);
    CREATE CATALOG c; CREATE SCHEMA c.s; CREATE TABLE c.s.t (who STRING) LOCATION 's3://lake/hidden/t';
    ALTER TABLE c.s.t ALTER COLUMN who SET TAGS ('person' = 'id');
    ALTER STORAGE CREDENTIAL keys WITH ${keys(oss.store.endpoint)}`);
  expect(await weir.refusal("INSERT INTO c.s.t VALUES ('a')")).toMatchObject({ code: 'NOT_SUPPORTED' });
  expect(await weir.rows("ERASE 'm_subject' BY TAG person IN TABLE c.s.t")).toMatchObject([
    { outcome: 'BLOCKED', blocked_by: [expect.stringContaining('use an oss:// location')] },
  ]);
});

test('old versions are listed, read and deleted', async () => {
  await versionedBucket('kept', 'Enabled');
  const versions = storage.versions!;
  await storage.put('oss://kept/t/f', BYTES);
  await storage.delete(['oss://kept/t/f']);
  expect([await versions.isEnabled('oss://kept/t'), await versions.isEnabled('oss://lake/t')]).toEqual([
    true,
    false,
  ]);
  const all = await collect(versions.list('oss://kept/t'));
  expect(all).toMatchObject([{ url: 'oss://kept/t/f', isLatest: false }, { isDeleteMarker: true }]);
  expect(await versions.read(all[0]!, { start: 1, end: 99 })).toEqual(Buffer.from('ytes'));
  await versions.delete(all);
  expect(await collect(versions.list('oss://kept/t'))).toEqual([]);
});

// Signing a URL sends nothing, and shows where requests would go.
test("with Alibaba's endpoint, S3 and OSS credentials both speak OSS, and vend nothing", async () => {
  const s3 = credentialOf({ access_key_id: 'a', secret_access_key: 'b', endpoint: `https://${HANGZHOU}` });
  const own = credentialOf({ oss_access_key_id: 'a', oss_access_key_secret: 'b', endpoint: HANGZHOU });
  for (const credential of [s3, own]) {
    const made = providerOfKind(credential.kind).storageFor(credential);
    expect(made).toHaveProperty('dialect.name', 'OSS');
    const { url } = await made.signedUrl!(`${credential.kind}://lake/f`, 60);
    expect(url).toMatch(/^https:\/\/lake\.oss-cn-hangzhou\.aliyuncs\.com\/f\?.*%2Fcn-hangzhou%2F/);
  }
  expect(providerOfKind('oss').vend).toBeUndefined();
  // Already aborted, so that no request can be sent.
  const request = {
    scopes: [{ url: 's3://lake/t', writable: false }],
    holder: 'ana',
    seconds: 900,
    signal: AbortSignal.abort(),
  } as const;
  await expect(providerOfKind('s3').vend!(s3, request)).rejects.toThrow('none for OSS');
  vi.stubEnv('AWS_ENDPOINT_URL', `https://s3.${HANGZHOU}`);
  expect(providerOfKind('s3').storageFromEnvironment('s3://lake')).toHaveProperty('dialect.name', 'OSS');
});

test('bad locations and credentials are refused', () => {
  for (const host of ['key:secret@lake', 'lake.cn-hangzhou.oss-dls.aliyuncs.com', 'lake.example.com'])
    expect(() => normalizeLocation(`oss://${host}/t`)).toThrow('The OSS location is not valid');
  const keys = { oss_access_key_id: 'a', oss_access_key_secret: 'b' };
  expect(() => credentialOf(keys)).toThrow('and endpoint');
  expect(() => credentialOf({ ...keys, endpoint: `lake.${HANGZHOU}` })).toThrow('must not name a bucket');
  expect(() => providerOfKind('oss').storageFromEnvironment('oss://lake')).toThrow('OSS_ACCESS_KEY_ID');
});

test('once a bucket has versioning, its table is read, and neither written nor declared erased', async () => {
  const weir = await startWeir();
  onTestFinished(() => weir.stop());
  const Bucket = 'later';
  await oss.minio.client.send(new CreateBucketCommand({ Bucket }));
  await weir.sql(`CREATE STORAGE CREDENTIAL keys WITH ${optionsSql(oss.store.options(oss.store.endpoint))};
    CREATE EXTERNAL LOCATION later URL 'oss://later' WITH (STORAGE CREDENTIAL keys);
    CREATE CATALOG c; CREATE SCHEMA c.s; CREATE TABLE c.s.t (who STRING) LOCATION 'oss://later/t';
    INSERT INTO c.s.t VALUES ('m_subject'), ('z'); ALTER TABLE c.s.t ALTER COLUMN who SET TAGS ('person' = 'id')`);
  await oss.minio.client.send(
    new PutBucketVersioningCommand({ Bucket, VersioningConfiguration: { Status: 'Enabled' } }),
  );
  const stored = () => collect(storage.versions!.list('oss://later/t'));
  const before = await stored();
  for (const statement of ["INSERT INTO c.s.t VALUES ('a')", 'DELETE FROM c.s.t'])
    expect(await weir.refusal(statement)).toMatchObject({
      code: 'NOT_SUPPORTED',
      message: expect.stringContaining('versioning'),
    });
  expect(await weir.rows("ERASE 'm_subject' BY TAG person IN TABLE c.s.t")).toMatchObject([
    { outcome: 'FAILED', reason: expect.stringContaining('versioning') },
  ]);
  expect(await weir.rows('SELECT who FROM c.s.t')).toHaveLength(2);
  expect(await stored()).toEqual(before);
});
