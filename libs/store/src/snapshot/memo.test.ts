import { expect, test } from 'vitest';
import { Dependencies, Memo } from './memo.js';
import { Snapshot } from './snapshot.js';

test('a crawl pushes out what was used once, and not what was used again', () => {
  const snapshot = Snapshot.empty({ number: 1, id: 'first' }, []);
  const memo = new Memo<object>({ maxBytes: 10, bytesOf: () => 1 });
  const get = (key: string) => memo.get(snapshot, key, undefined);
  const set = (key: string, value: object = { key }) =>
    memo.set(snapshot, key, { value, argument: undefined, dependencies: new Dependencies() });
  set('steady');
  set('rare');
  get('steady');
  for (let index = 0; index < 100; index++) set(`crawled ${index}`);
  expect([get('steady'), get('rare')]).toEqual([{ key: 'steady' }, undefined]);

  set('steady', { replaced: true });
  expect(get('steady')).toEqual({ replaced: true });
});
