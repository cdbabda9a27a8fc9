import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { openDurablePglite } from './durable-pglite.js';

// This relies on PGlite's internals, so it must pass before its pinned version moves.
it('starts over after an unfinished first start, and flushes the log at every commit', async () => {
  const folder = fs.mkdtempSync(join(tmpdir(), 'weir-'));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  const directory = join(folder, 'database');
  fs.mkdirSync(directory);
  fs.writeFileSync(join(directory, 'PG_VERSION'), '');
  fs.writeFileSync(`${directory}.incomplete`, '');

  const pglite = await openDurablePglite(directory);
  expect(fs.readdirSync(folder)).toEqual(['database']);
  await pglite.exec('CREATE TABLE t (n int)');

  const wal = join(directory, 'pg_wal');
  const walFiles = fs.readdirSync(wal).map((name) => fs.statSync(join(wal, name)).ino);
  const fsync = vi.spyOn(fs, 'fsyncSync');
  for (let commits = 1; commits <= 5; commits++) {
    await pglite.exec('INSERT INTO t VALUES (1)');
    expect(
      fsync.mock.calls.filter(([descriptor]) => walFiles.includes(fs.fstatSync(descriptor).ino)),
    ).toHaveLength(commits);
  }
  fsync.mockRestore();
  await pglite.close();
});
