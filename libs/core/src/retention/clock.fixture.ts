import { readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, vi } from 'vitest';

export const HOUR = 3_600_000;
export const DAY = 24 * HOUR;

export const filesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name))
    .sort();

/** Stops `Date`. The function moves it on, after giving the folders' new files the time at which it stood. */
export function useClock() {
  const stamped = new Set<string>();
  let time = Date.now();
  beforeEach(() => void vi.useFakeTimers({ toFake: ['Date'], now: time }));
  afterEach(() => void vi.useRealTimers());
  return (millis: number, ...folders: string[]) => {
    for (const file of folders.flatMap(filesIn)) {
      if (!stamped.has(file)) utimesSync(file, new Date(), new Date());
      stamped.add(file);
    }
    vi.setSystemTime((time += millis));
  };
}
