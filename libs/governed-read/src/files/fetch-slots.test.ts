import { setImmediate as settle } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { FetchSlots } from './fetch-slots.js';

async function* twoChunks(): AsyncIterable<Uint8Array> {
  yield* [Uint8Array.of(1), Uint8Array.of(2)];
}

test("a principal's reads queue behind its own, and not before another's", async () => {
  const slots = new FetchSlots();
  let release!: () => void;
  const held = new Promise<void>((resolve) => (release = resolve));
  let started = 0;
  const reads = Array.from({ length: 512 }, () => slots.hold('ana', () => (started++, held)));
  await settle();
  expect(started).toBe(16);
  await expect(slots.hold('ana', async () => 1)).rejects.toMatchObject({ code: 'TOO_MANY_REQUESTS' });
  expect(await slots.hold('bo', async () => 1)).toBe(1);
  release();
  await Promise.all(reads);
  expect([started, await slots.hold('ana', async () => 1)]).toEqual([512, 1]);
});

test('replies that are left unread hold no slot, and count until they end', async () => {
  const slots = new FetchSlots();
  const open = () => slots.stream('ana', twoChunks())[Symbol.asyncIterator]();
  const replies = Array.from({ length: 512 }, open);
  await Promise.all(replies.map((reply) => reply.next()));
  await expect(open().next()).rejects.toMatchObject({ code: 'TOO_MANY_REQUESTS' });
  await replies[0]!.return!();
  expect((await open().next()).value).toEqual(Uint8Array.of(1));
});
