import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { BackgroundWork } from './background-work.js';

let background: BackgroundWork<string>;
let runs: { signal: AbortSignal; resolve(result: string): void; reject(error: Error): void }[];
let refusal: Error | undefined;

beforeEach(() => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'performance'] });
  [background, runs, refusal] = [new BackgroundWork({ perPrincipal: 1, noun: 'tables' }, 1), [], undefined];
});
afterEach(() => background.stop().finally(() => vi.useRealTimers()));

/** One request, and the second that it may wait. */
async function ask(key = 'k', principalId = 'ana'): Promise<string> {
  const outcome = background
    .join({
      key,
      principalId,
      confirm: () => (refusal ? Promise.reject(refusal) : Promise.resolve()),
      work: (signal) =>
        new Promise((resolve, reject) => {
          signal.addEventListener('abort', () => reject(signal.reason));
          runs.push({ signal, resolve, reject });
        }),
    })
    .catch((error: Error) => error.message);
  await vi.advanceTimersByTimeAsync(1000);
  return outcome;
}

test('work goes on while its client comes back, and stops when it stays away', async () => {
  for (let turn = 0; turn < 3; turn++) {
    expect(await ask()).toContain('still preparing');
    await vi.advanceTimersByTimeAsync(25_000);
  }
  expect(runs.map(({ signal }) => signal.aborted)).toEqual([false]);
  await vi.advanceTimersByTimeAsync(7000);
  expect(runs[0]!.signal.aborted).toBe(true);
});

test('a result is kept while it is asked for, whatever its size, and no longer', async () => {
  await ask();
  runs[0]!.resolve('log');
  for (let turn = 0; turn < 3; turn++) {
    await vi.advanceTimersByTimeAsync(25_000);
    expect(await ask()).toBe('log');
  }
  await vi.advanceTimersByTimeAsync(32_000);
  expect([runs.length, await ask()]).toEqual([1, expect.stringContaining('still preparing')]);
});

test('the limit counts what runs for each principal', async () => {
  await ask();
  expect(await ask('other')).toContain('at most 1 tables');
  expect(await ask('other', 'bo')).toContain('still preparing');
  runs[0]!.resolve('log');
  await ask();
  expect(await ask('third')).toContain('still preparing');
});

test('a failure between two requests is reported once', async () => {
  await ask();
  runs[0]!.reject(new Error('damaged'));
  expect([await ask(), await ask()]).toEqual(['damaged', expect.stringContaining('still preparing')]);
});

test('the end of access stops the work, and is not held against a later request', async () => {
  await ask();
  refusal = new Error('dropped');
  await vi.advanceTimersByTimeAsync(500);
  expect(runs[0]!.signal.reason).toBe(refusal);
  refusal = undefined;
  expect(await ask()).toContain('still preparing');
});
