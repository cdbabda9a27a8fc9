import { expect, test } from 'vitest';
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

test('unfinished uploads are ruled out only by a whole listing', async () => {
  const { storage, faults, requests } = await mockS3();
  const uploads = (isTruncated: boolean, more = '') =>
    reply(
      `<ListMultipartUploadsResult><IsTruncated>${isTruncated}</IsTruncated>${more}</ListMultipartUploadsResult>`,
    );
  await collect(storage.list(FOLDER));
  for (const [fault, reason] of [
    [uploads(false, '<Upload><Key>t/f</Key></Upload>'), 'abort it'],
    [uploads(true), 'abort it'],
    [failWith(403, 'AccessDenied'), 'lacks s3:ListBucketMultipartUploads'],
    [failWith(501, 'NotImplemented'), 'does not list'],
    [reply('<html></html>'), 'does not list'],
  ] as const) {
    faults.push(fault);
    expect(await storage.versions.unfinishedUploads!(FOLDER)).toContain(reason);
  }
  faults.push(uploads(false));
  expect(await storage.versions.unfinishedUploads!(FOLDER)).toBeUndefined();
  expect(requests.at(-1)?.url).toContain('prefix=t%2F');
});
