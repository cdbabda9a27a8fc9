import { setImmediate as endOfTurn } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { RevisionCheck } from './revision-check.js';

/** The database answers with the revision that it had when it was asked. */
function scene() {
  const state = { revision: 1, now: 0, queries: 0, delay: Promise.resolve() };
  vi.spyOn(performance, 'now').mockImplementation(() => state.now);
  const check = new RevisionCheck(async () => {
    const revision = { number: state.revision, id: `r${state.revision}` };
    state.queries++;
    await state.delay;
    return { revision };
  }, false);
  return { state, check, recent: async () => (await check.recent()).revision.number };
}

test("a recent answer is the last one given, and misses another replica's change for at most 100 ms", async () => {
  const { state, check, recent } = scene();
  await check.current();
  state.revision = 2;
  await check.current();
  state.revision = 3;
  state.now = 99;
  expect([await recent(), state.queries]).toEqual([2, 2]);
  state.now = 100;
  expect(await recent()).toBe(3);
});

test('a recent answer never misses a change of this process, even one that overtakes a query', async () => {
  const { state, check, recent } = scene();
  let answer!: () => void;
  state.delay = new Promise((resolve) => (answer = resolve));
  const overtaken = check.current();
  await endOfTurn();
  state.revision = 2;
  check.forget();
  answer();
  expect((await overtaken).revision.number).toBe(1);
  expect(await recent()).toBe(2);
});
