import { expect, test } from 'vitest';
import { GOOGLE } from './other-stores.js';
import { failWith, mockS3 } from './s3-mock.fixture.js';
import { s3Provider } from './s3-provider.js';
import { dialectAt, S3Storage } from './s3-storage.js';

test.each([
  ['https://storage.googleapis.com', 'gs://b'],
  ['https://oss-cn-hangzhou-internal.aliyuncs.com/', 'oss://b'],
  ['https://aliyuncs.com.example.org', 's3://b'],
  [undefined, 's3://b'],
])('a bucket at %s is %s', (endpoint, place) => {
  expect(s3Provider.placeOf?.('s3://b', { kind: 's3', endpoint })).toBe(place);
});

test("at Google's endpoints nothing is committed, and no erasure is complete", async () => {
  for (const host of ['storage.googleapis.com', 'STORAGE.europe-west3.rep.googleapis.com.:443'])
    expect(dialectAt(`https://${host}`)).toBe(GOOGLE);
  expect(dialectAt('https://googleapis.com.example.org')).not.toBe(GOOGLE);

  const storage = new S3Storage(
    { endpoint: 'http://127.0.0.1:1', accessKeyId: 'a', secretAccessKey: 'b' },
    GOOGLE,
  );
  const refusal = { code: 'NOT_SUPPORTED', suggestion: expect.stringContaining('gs://') };
  await expect(storage.putIfAbsent('s3://b/f', new Uint8Array())).rejects.toMatchObject(refusal);
  await expect(storage.upload(import.meta.filename, 's3://b/f')).rejects.toMatchObject(refusal);
  expect(await storage.versions.blindSpots?.('s3://b/t')).toEqual([expect.stringContaining('soft-deleted')]);
});

test.each([
  [{ server: 'UploadServer' }, 200, 'gs://'],
  [{ server: 'nginx', 'x-guploader-uploadid': 'a' }, 403, 'gs://'],
  [{ server: 'AliyunOSS' }, 403, 'oss://'],
  [{ server: 'nginx', 'x-oss-request-id': 'a' }, 200, 'oss://'],
])('behind any host name, %o tells the store', async (headers, status, scheme) => {
  const { storage, faults, objects } = await mockS3();
  faults.push(failWith(502, 'BadGateway'), (response) => response.writeHead(status, headers).end());
  const refusal = { code: 'NOT_SUPPORTED', suggestion: expect.stringContaining(scheme) };
  await expect(storage.putIfAbsent('s3://lake/f', new Uint8Array())).rejects.toMatchObject(refusal);
  await expect(storage.upload(import.meta.filename, 's3://lake/f')).rejects.toMatchObject(refusal);
  expect(objects.size).toBe(0);
  expect(await storage.versions.blindSpots?.('s3://lake/t')).toEqual([expect.stringContaining(scheme)]);
});
