import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { FairQueue } from './fair-queue.js';
import { SharedWork } from './shared-work.js';

function oneSlot() {
  const shared = new SharedWork<string>(new FairQueue(1));
  const started: string[] = [];
  const ask = (principalId: string, key: string, signal?: AbortSignal) =>
    shared.join(key, { principalId, signal }, async (ending) => {
      started.push(key);
      await nextTurn();
      ending.throwIfAborted();
      return key;
    });
  return { shared, started, ask };
}

test('principals take turns, however much one of them has asked for', async () => {
  const { started, ask } = oneSlot();
  await Promise.all(['a1', 'a2', 'a3', 'a4', 'b1', 'b2', 'c1'].map((key) => ask(key[0]!, key)));
  expect(started).toEqual(['a1', 'b1', 'c1', 'a2', 'b2', 'a3', 'a4']);
});

test('work that two want runs once, at the earlier of their turns', async () => {
  const { started, ask } = oneSlot();
  const results = await Promise.all([ask('a', '1'), ask('a', '2'), ask('a', '3'), ask('b', '3')]);
  expect(results).toEqual(['1', '2', '3', '3']);
  expect(started).toEqual(['1', '3', '2']);
});

test('work ends with its last waiter, and can be asked for again', async () => {
  const { started, ask } = oneSlot();
  const leaving = new AbortController();
  const left = ['running', 'queued', 'shared'].map((key) => ask('a', key, leaving.signal));
  const staying = ask('b', 'shared');
  leaving.abort(new Error('left'));
  await Promise.all(left.map((asked) => expect(asked).rejects.toThrow('left')));
  expect([await staying, await ask('a', 'running')]).toEqual(['shared', 'running']);
  expect(started).toEqual(['running', 'shared', 'running']);
});

test('cancelling tells the waiters why, and spares other keys', async () => {
  const { shared, ask } = oneSlot();
  const outcomes = Promise.all(['t/1', 't/2', 'u/1'].map((key) => ask('a', key).catch(String)));
  await shared.cancel('t/', new Error('purged'));
  expect(await outcomes).toEqual(['Error: purged', 'Error: purged', 'u/1']);
});

test('work that leaves the queue never starts, and work that has started keeps its slot', async () => {
  const queue = new FairQueue(1);
  const [first, second] = [new AbortController(), new AbortController()];
  const started: string[] = [];
  let finish!: (result: string) => void;
  const running = queue.use('a', first.signal, () => new Promise<string>((resolve) => (finish = resolve)));
  const leaving = queue.use('a', second.signal, async () => started.push('leaving'));
  const staying = queue.use('b', new AbortController().signal, async () => started.push('staying'));
  for (const each of [first, second]) each.abort(new Error('left'));
  await expect(leaving).rejects.toThrow('left');
  expect(started).toEqual([]);
  finish('done');
  expect(await Promise.all([running, staying])).toEqual(['done', 1]);
  expect(started).toEqual(['staying']);
});
