import { expect, test } from 'vitest';
import { Dependencies, Memo } from './memo.js';
import { Snapshot } from './snapshot.js';

test('a crawl pushes out nothing, and what comes again after it is kept', () => {
  const snapshot = Snapshot.empty({ number: 1, id: 'first' }, []);
  const memo = new Memo<object>({ maxBytes: 10, bytesOf: () => 1 });
  const get = (key: string) => memo.get(snapshot, key, undefined);
  const set = (key: string, value: object = { key }) =>
    memo.admits(key) &&
    memo.set(snapshot, key, { value, argument: undefined, dependencies: new Dependencies() });
  set('steady');
  get('steady');
  for (let index = 0; index < 100; index++) set(`crawled ${index}`);
  expect([get('steady'), get('crawled 99')]).toEqual([{ key: 'steady' }, undefined]);

  for (let index = 50; index < 100; index++) set(`crawled ${index}`);
  expect([get('steady'), get('crawled 0'), get('crawled 99')]).toEqual([
    { key: 'steady' },
    undefined,
    { key: 'crawled 99' },
  ]);

  set('steady', { replaced: true });
  expect(get('steady')).toEqual({ replaced: true });
});
