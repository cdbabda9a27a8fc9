import { lstat, mkdtemp, readdir, readFile, rm, stat, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { intoFile } from './sink.js';

let folder: string;
let path: string;

beforeEach(async () => {
  folder = await mkdtemp(join(tmpdir(), 'weir-output-'));
  path = join(folder, 'out.csv');
  await writeFile(path, 'old', { mode: 0o640 });
});
afterEach(() => rm(folder, { recursive: true }));

test('a failure leaves the old file and nothing else', async () => {
  const failing = intoFile(path, async (sink) => {
    await sink('part');
    throw new Error('broken');
  });
  await expect(failing).rejects.toThrow('broken');
  expect(await readdir(folder)).toEqual(['out.csv']);
  expect(await readFile(path, 'utf8')).toBe('old');
});

test('writes through a link, and keeps the mode', async () => {
  const link = join(folder, 'link');
  await symlink(path, link);
  await intoFile(link, (sink) => sink('ne').then(() => sink(Buffer.from('w'))));
  expect(await readFile(path, 'utf8')).toBe('new');
  expect((await lstat(link)).isSymbolicLink()).toBe(true);
  expect((await stat(path)).mode & 0o777).toBe(0o640);
});

test('a path that cannot be written is refused before any work', async () => {
  const fill = vi.fn<() => Promise<void>>();
  await expect(intoFile(folder, fill)).rejects.toThrow('it is a folder');
  await expect(intoFile(join(folder, 'no/out.csv'), fill)).rejects.toThrow('no such file or directory');
  expect(fill).not.toHaveBeenCalled();
});
