import { describe, expect, test } from 'vitest';
import { refusal } from '../../../core/src/log/test-table.fixture.js';
import { collect } from '../read-ahead.js';
import { failWith, type Fault, mockS3 } from './s3-mock.fixture.js';

const FOLDER = 's3://lake/t';
const VERSION = {
  url: `${FOLDER}/f`,
  versionId: 'v1',
  isLatest: false,
  isDeleteMarker: false,
  size: 1,
  modifiedAt: 0,
};
const reply =
  (xml: string): Fault =>
  (response) =>
    response.end(xml);
const truncated = (next: string) =>
  reply(`<ListVersionsResult><IsTruncated>true</IsTruncated>${next}</ListVersionsResult>`);

test('a store that does not implement versioning keeps no versions', async () => {
  const { storage, faults } = await mockS3();
  faults.push(failWith(501, 'NotImplemented'), failWith(501, 'NotImplemented'));
  expect(await storage.versions.isEnabled(FOLDER)).toBe(false);
  expect(await collect(storage.versions.list(FOLDER))).toEqual([]);
});

test('a listing that breaks off is not taken for a whole one', async () => {
  const { storage, faults } = await mockS3();
  faults.push(
    truncated(''),
    truncated('<NextKeyMarker>t/a</NextKeyMarker>'),
    failWith(501, 'NotImplemented'),
  );
  await expect(collect(storage.versions.list(FOLDER))).rejects.toThrow(/incomplete/);
  await expect(collect(storage.versions.list(FOLDER))).rejects.toThrow(/501/);
});

test('an error in a batch is not ignored where it names no key that was sent', async () => {
  const { storage, faults, requests } = await mockS3();
  faults.push(
    reply('<DeleteResult><Error><Key>other</Key></Error></DeleteResult>'),
    failWith(403, 'AccessDenied'),
  );
  await expect(storage.versions.delete([VERSION])).rejects.toMatchObject(
    refusal('STORAGE_DENIED', /s3:DeleteObjectVersion/),
  );
  expect(requests[1]?.url).toContain('versionId=v1');
});

describe('unfinished uploads', () => {
  const DENIED = failWith(403, 'AccessDenied');
  const uploads = (keys: string[], isTruncated = false, next = '') =>
    reply(`<ListMultipartUploadsResult><EncodingType>url</EncodingType><IsTruncated>${isTruncated}</IsTruncated>${next}
      ${keys.map((key) => `<Upload><Key>${key}</Key></Upload>`).join('')}</ListMultipartUploadsResult>`);
  const NONE = uploads([]);
  const OTHERS = uploads(
    ['a+b', 't2/f'],
    true,
    '<NextKeyMarker>a+b</NextKeyMarker><NextUploadIdMarker>u</NextUploadIdMarker>',
  );

  async function ask(server: string, ...answers: Fault[]) {
    const { storage, faults, requests } = await mockS3();
    faults.push((response) => response.writeHead(200, { server }).end(), ...answers);
    const reason = await storage.versions.unfinishedUploads!(FOLDER);
    return { reason, queries: requests.slice(1).map(({ url }) => new URL(url!, 'http://mock').searchParams) };
  }

  test.each([
    ['in the folder', 'abort it', 'nginx', [uploads(['t/f'])]],
    ['on a later page', 'abort it', 'MinIO', [OTHERS, uploads(['t/f'])]],
    ['at MinIO behind a proxy', 'abort it', 'nginx', [NONE, uploads(['t/f'])]],
    ['with a listing that breaks off', 'does not list', 'nginx', [uploads([], true)]],
    ['with a listing that goes in circles', 'does not list', 'MinIO', [OTHERS, OTHERS]],
    ['with no listing', 'does not list', 'nginx', [failWith(501, 'NotImplemented')]],
    ['with another answer', 'does not list', 'nginx', [reply('<html></html>')]],
    ['without the permission', 'lacks s3:ListBucketMultipartUploads', 'nginx', [DENIED]],
    ['without the permission at MinIO', 'lacks s3:ListBucketMultipartUploads', 'MinIO', [DENIED]],
  ])('block %s', async (_, reason, server, answers) => {
    expect((await ask(server, ...answers)).reason).toContain(reason);
  });

  test("do not block for pages of other folders' uploads", async () => {
    const { reason, queries } = await ask('nginx', NONE, OTHERS, NONE);
    expect(reason).toBeUndefined();
    expect(
      queries.map((query) => ['prefix', 'key-marker', 'upload-id-marker'].map((name) => query.get(name))),
    ).toEqual([
      ['t/', null, null],
      [null, null, null],
      [null, 'a b', 'u'],
    ]);
  });

  test('do not block keys that may list only the folder', async () => {
    expect((await ask('nginx', NONE, DENIED)).reason).toBeUndefined();
  });
});
