import { expect, test } from 'vitest';
import { failWith, mockS3 } from '../../../storage/src/s3/s3-mock.fixture.js';
import type { Storage } from '#lib/storage';
import { listedEntries } from './listed-entries.js';

const FOLDER = 's3://lake/t';

async function withFiles(count: number) {
  const s3 = await mockS3();
  const names = Array.from({ length: count }, (_, at) => `day=${1000 + at}/part`);
  for (const name of names) s3.objects.set(`t/${name}`, Buffer.from(name));
  const urls = names.map((name) => `${FOLDER}/${name}`);
  const entries = (storage: Storage = s3.storage) => listedEntries(storage, FOLDER, urls, () => {});
  /** The same store, with these changes to what it lists. */
  const listing = (changes: object): Storage =>
    Object.assign(Object.create(s3.storage), {
      async *list(...request: Parameters<Storage['list']>) {
        for await (const entry of s3.storage.list(...request)) yield { ...entry, ...changes };
      },
    });
  return { ...s3, urls, entries, listing };
}

test('a listing says what HEAD does, and nothing of a missing file', async () => {
  const { storage, objects, requests, urls, entries, listing } = await withFiles(100);
  objects.delete('t/day=1050/part');
  const found = await entries(listing({ modifiedAt: 999 }));
  expect(requests.filter(({ method }) => method === 'HEAD')).toHaveLength(1);
  expect(found.size).toBe(98);
  for (const url of urls.slice(1)) expect(found.get(url)).toEqual(await storage.head(url));
});

test('a few files are not listed', async () => {
  const { entries, requests } = await withFiles(99);
  expect((await entries()).size).toBe(0);
  expect(requests).toEqual([]);
});

test('a listing that differs from HEAD is not used', async () => {
  const { entries, listing } = await withFiles(100);
  expect((await entries(listing({ etag: 'unquoted' }))).size).toBe(0);
});

test('keys must be able to read, and need not be able to list', async () => {
  const { entries, faults } = await withFiles(100);
  faults.push(failWith(403, 'AccessDenied'));
  await expect(entries()).rejects.toMatchObject({ code: 'STORAGE_DENIED' });
  faults.push(undefined, failWith(403, 'AccessDenied'));
  expect((await entries()).size).toBe(0);
});

test('a folder that holds mostly other files is not listed to its end', async () => {
  const { storage, urls, entries } = await withFiles(100);
  const sample = (await storage.head(urls[1]!))!;
  let listed = 0;
  const crowded = Object.assign(Object.create(storage), {
    async *list() {
      yield sample;
      while (++listed < 100_000) yield { ...sample, url: `${sample.url}-${listed}` };
    },
  });
  expect([...(await entries(crowded)).keys()]).toEqual([sample.url]);
  expect(listed).toBeLessThan(1100);
});
