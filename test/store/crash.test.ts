import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { expect, it, onTestFinished } from 'vitest';
import { openStore } from '#lib/store';
import { migrations } from '#migrations';
import { createEmbeddedDatabase } from '../support/database.js';

const WRITER = `
  import { openStore } from '#lib/store';
  import { migrations } from '#migrations';
  const { database } = await openStore({ dataDirectory: process.argv[1], migrations });
  await database.query('CREATE TABLE halves (n int)');
  for (let n = 1; ; n++) {
    await database.change(async () => {
      await database.query('INSERT INTO halves VALUES ($1)', [n]);
      await database.query('INSERT INTO halves VALUES ($1)', [n]);
    });
    console.log(String(n));
  }`;

it('refuses a second opener, and after kill -9 opens with every acknowledged change whole', async () => {
  const store = await createEmbeddedDatabase();
  const writer = spawn(process.execPath, ['--input-type=module', '-e', WRITER, store.dataDirectory], {
    cwd: import.meta.dirname,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(writer, 'exit');
  onTestFinished(async () => {
    writer.kill('SIGKILL');
    await exited;
    await store.drop();
  });

  let acknowledged = 0;
  let secondOpener: unknown;
  for await (const line of createInterface(writer.stdout)) {
    acknowledged = Number(line);
    if (acknowledged === 1)
      secondOpener = await openStore({ ...store, migrations }).catch((error: unknown) => error);
    if (acknowledged === 50) writer.kill('SIGKILL');
  }
  await exited;
  expect(String(secondOpener)).toContain('in use by another Weir server');
  expect(acknowledged).toBeGreaterThanOrEqual(50);

  const { database } = await openStore({ ...store, migrations });
  try {
    await expect(openStore({ ...store, migrations })).rejects.toMatchObject({ code: 'IN_USE' });
    const rows = await database.query('SELECT n, count(*)::int FROM halves GROUP BY n ORDER BY n');
    expect(rows.length).toBeGreaterThanOrEqual(acknowledged);
    expect(rows).toEqual(rows.map((_, index) => ({ n: index + 1, count: 2 })));
  } finally {
    await database.close();
  }
});
