import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { inspect } from 'node:util';
import { expect, test } from 'vitest';
import {
  add,
  creation,
  newLakehouse,
  padded,
  refusal,
  temporaryFolder,
} from '../../../core/src/log/test-table.fixture.js';
import { collect } from '../read-ahead.js';
import { failWith, type Fault, mockS3, SECRET } from './s3-mock.fixture.js';
import { S3Storage } from './s3-storage.js';

const FILE = 's3://lake/t/a%20b';
const BYTES = Buffer.from('0123456789');
const text = (bytes: Uint8Array) => Buffer.from(bytes).toString();
const breakOff: Fault = (response) =>
  response.writeHead(200, { 'content-length': 10 }).write('01', () => response.destroy());
const stall: Fault = (response) => response.writeHead(200, { 'content-length': 10 }).write('01');
const loseAnswer: Fault = (response, serve) => {
  serve();
  response.destroy();
};

test('lists across pages, with odd keys, and reads and deletes', async () => {
  const { storage, objects } = await mockS3();
  for (const key of ['t/a b', 't/a+b', 't/x=A%2FA/f', 't/y', 't/z/', 't2/f']) objects.set(key, BYTES);
  const urls = async (options = {}) =>
    (await collect(storage.list('s3://lake/t', options))).map(({ url }) => url.slice(12));
  expect(await urls()).toEqual(['a%20b', 'a+b', 'x=A%252FA', 'y']);
  expect(await urls({ recursive: true, startAfter: FILE })).toEqual(['a+b', 'x=A%252FA/f', 'y']);
  expect(text(await storage.read('s3://lake/t/x=A%252FA/f', { start: 2, end: 4 }))).toBe('23');
  expect(await storage.head(FILE)).toMatchObject({ size: 10 });
  await storage.delete([FILE]);
  expect(await storage.head(FILE)).toBeUndefined();
});

test('opens and finds tables', async () => {
  const { storage, objects } = await mockS3();
  [creation(), [add('a')], [add('b')]].forEach((actions, version) => {
    objects.set(
      `in/t/_delta_log/${padded(version)}.json`,
      Buffer.from(actions.map((one) => JSON.stringify(one)).join('\n')),
    );
  });
  const lakehouse = newLakehouse({ storageFor: () => storage });
  expect(await collect(lakehouse.findTables('s3://lake'))).toEqual(['s3://lake/in/t']);
  expect(await lakehouse.table('s3a://lake/in/t/').snapshot()).toMatchObject({ version: 2, numFiles: 2 });
  await expect(lakehouse.table('s3://lake/in').snapshot()).rejects.toMatchObject({
    code: 'NOT_A_DELTA_TABLE',
  });
  await expect(lakehouse.table('s3://lake/no').snapshot()).rejects.toMatchObject({ code: 'PATH_NOT_FOUND' });
});

test.each([
  [403, 'AccessDenied', 'STORAGE_DENIED', 1],
  [400, 'ExpiredToken', 'STORAGE_DENIED', 1],
  [404, 'NoSuchBucket', 'PATH_NOT_FOUND', 1],
  [503, 'SlowDown', 'STORAGE_UNAVAILABLE', 5],
])('%i %s names the file and the cause, and no secret', async (status, name, code, attempts) => {
  const { storage, faults, requests } = await mockS3();
  faults.push(...Array<Fault>(9).fill(failWith(status, name)));
  const error = await storage.read(FILE).catch((thrown) => thrown);
  expect(error).toMatchObject(refusal(code, new RegExp(`s3://lake/t/a b.*${status} \\(${name}\\)`)));
  expect(inspect([error, storage], { depth: 9 })).not.toContain(SECRET);
  expect(requests).toHaveLength(attempts);
});

test('repeats a request that was throttled, broke off or stalled', async () => {
  const { storage, objects, faults } = await mockS3({ timeoutMs: 1000 });
  objects.set('t/a b', BYTES);
  faults.push(failWith(503, 'SlowDown'), breakOff, stall);
  expect(text(await storage.read(FILE))).toBe('0123456789');
  const copy = path.join(temporaryFolder(), 'copy');
  faults.push(breakOff);
  await storage.download(FILE, copy);
  expect(fs.readFileSync(copy, 'utf8')).toBe('0123456789');
});

test('gives up on a silent server, and leaves no half download', async () => {
  const { storage, faults } = await mockS3({ timeoutMs: 200 });
  faults.push(() => {}, stall);
  const folder = temporaryFolder();
  await expect(storage.download(FILE, `${folder}/copy`)).rejects.toMatchObject(
    refusal('STORAGE_UNAVAILABLE', /a b.*timed out/),
  );
  expect(fs.readdirSync(folder)).toEqual([]);
});

test('does not take an answer that is no listing for an empty folder', async () => {
  const { storage, faults } = await mockS3();
  faults.push((response) => response.end('<html></html>'));
  await expect(collect(storage.list('s3://lake/t'))).rejects.toMatchObject({ code: 'STORAGE_UNAVAILABLE' });
});

test('putIfAbsent knows its own write when the answer was lost', async () => {
  const { storage, objects, faults } = await mockS3();
  await storage.put('s3://lake/first', BYTES);
  faults.push(failWith(409, 'ConditionalRequestConflict'), loseAnswer);
  expect(await storage.putIfAbsent(FILE, BYTES)).toBe(true);
  expect(await storage.putIfAbsent(FILE, BYTES)).toBe(false);
  faults.push(loseAnswer);
  expect(await storage.putIfAbsent(FILE, Buffer.from('other'))).toBe(false);
  expect(objects.get('t/a b')).toEqual(BYTES);
});

test('every upload and part carries its MD5, and no checksum that other stores reject', async () => {
  const { storage, requests } = await mockS3();
  const part = Buffer.alloc(16 * 2 ** 20);
  const large = path.join(temporaryFolder(), 'large');
  fs.writeFileSync(large, Buffer.concat([part, BYTES]));
  await storage.putIfAbsent(FILE, BYTES);
  await storage.put(FILE, BYTES);
  await storage.upload(large, FILE);
  const sent = requests.filter(({ method }) => method === 'PUT').map(({ headers }) => headers);
  expect(sent.map((headers) => headers['content-md5']).sort()).toEqual(
    [BYTES, BYTES, BYTES, part].map((bytes) => createHash('md5').update(bytes).digest('base64')).sort(),
  );
  expect(sent.flatMap(Object.keys).join()).not.toContain('checksum');
});

test('a file that a batch could not delete is reported', async () => {
  const { storage, faults } = await mockS3();
  faults.push(
    (response) => response.end('<DeleteResult><Error><Key>t/a b</Key></Error></DeleteResult>'),
    failWith(403, 'AccessDenied'),
  );
  await expect(storage.delete(['s3://lake/t/c', FILE])).rejects.toMatchObject(
    refusal('STORAGE_DENIED', /delete s3:..lake.t.a b/),
  );
});

test('assumes a role once, and says when it may not', async () => {
  const { storage, faults, requests } = await mockS3({ roleArn: 'arn:aws:iam::1:role/reader' });
  faults.push(failWith(403, 'AccessDenied'));
  await expect(storage.head(FILE)).rejects.toMatchObject(refusal('STORAGE_DENIED', /STS.*role\/reader/));
  await storage.put(FILE, BYTES);
  await storage.head(FILE);
  const signers = requests.map(({ headers }) => /Credential=(\w+)/.exec(headers.authorization ?? '')?.[1]);
  expect(signers).toEqual(['own', 'own', 'assumed', 'assumed']);
});

test('refuses half a key and a bad endpoint', () => {
  expect(() => new S3Storage({ accessKeyId: 'a' })).toThrow(/both/);
  expect(() => new S3Storage({ endpoint: '127.0.0.1:9000' })).toThrow(/endpoint/);
});
