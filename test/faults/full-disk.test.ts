import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { pino } from 'pino';
import { expect, onTestFinished, test, type TestContext, vi } from 'vitest';
import { Lake } from '#lib/catalog/internal';
import { RewriteCache } from '#lib/governed-read/internal';
import { Database } from '#lib/store/internal';
import { startWeir, type TestWeir } from '../support/weir.js';
import { startPostgres } from './postgres.fixture.js';

const MB = 2 ** 20;
const logger = pino({ level: 'silent' });
const full = (code: string) => ({ code, message: expect.stringContaining('disk is full') });

function mountDisk({ skip }: TestContext, megabytes: number): string {
  const disk = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'weir-disk-')));
  onTestFinished(() => fs.rmdirSync(disk));
  const { status } = spawnSync('mount', ['-t', 'tmpfs', '-o', `size=${megabytes}m`, 'tmpfs', disk]);
  skip(status !== 0, 'Needs root, and permission to mount a tmpfs');
  onTestFinished(() => void execFileSync('umount', ['--lazy', disk]));
  return disk;
}

function freeOn(disk: string): number {
  const { bavail, bsize } = fs.statfsSync(disk);
  return bavail * bsize;
}

/** Takes all but `left` bytes, and gives the function that frees them. */
function fill(disk: string, left = 0, file = join(disk, 'filler')): () => void {
  const bytes = freeOn(disk) - left;
  if (bytes > 0) fs.appendFileSync(file, Buffer.alloc(bytes));
  return () => fs.rmSync(file);
}

async function expectUnreadyUntil(weir: TestWeir, freeSpace: () => void): Promise<void> {
  // Time for the server's trial writes to clear the alarm, which they must not.
  await sleep(2500);
  const ready = await weir.fetch('/health/ready');
  expect([ready.status, await ready.json()]).toEqual([503, full('DATABASE_UNAVAILABLE')]);
  freeSpace();
  await expect.poll(async () => (await weir.fetch('/health/ready')).status, { timeout: 60_000 }).toBe(200);
}

test('the embedded store outlasts a full disk, on which all else gives way first', async (context) => {
  const disk = mountDisk(context, 450);
  let weir = await startWeir({
    dataDirectory: disk,
    databaseUrl: undefined,
    memoryLimitBytes: 64 * MB,
    logger,
  });
  onTestFinished(() => weir.stop());
  await weir.sql(
    'CREATE CATALOG c; CREATE SCHEMA c.s; CREATE TABLE c.s.t (id INT); INSERT INTO c.s.t VALUES (1)',
  );

  // A query that would spill far more than there is room for.
  let leastFree = Infinity;
  const measuring = setInterval(() => (leastFree = Math.min(leastFree, freeOn(disk))), 5);
  const spilling = weir
    .service(Lake)
    .house.engine.withSession(undefined, (session) =>
      session.run(
        'CREATE TEMP TABLE big AS SELECT hash(n) AS a, hash(n + 1) AS b FROM range(200000000) t(n)',
      ),
    )
    .finally(() => clearInterval(measuring));
  await expect(spilling).rejects.toMatchObject(full('STORAGE_UNAVAILABLE'));
  expect(leastFree).toBeGreaterThan(0);
  await expect.poll(() => freeOn(disk), { timeout: 30_000 }).toBeGreaterThan(256 * MB);

  // A rewritten file, while another program fills the disk.
  const rewrites = weir.service(RewriteCache);
  await weir.sql(`CREATE TABLE c.s.masked (email STRING); INSERT INTO c.s.masked VALUES ('a@example.org');
    CREATE COLUMN MASK m ON c.s.masked COLUMN email USING HASH; PREPARE TABLE c.s.masked`);
  expect([rewrites.counts.rewrites, rewrites.bytes > 0]).toEqual([1, true]);
  fill(disk, 200 * MB);
  await expect.poll(() => rewrites.bytes, { timeout: 30_000 }).toBe(0);

  let freeSpace = fill(disk);
  expect(await weir.refusal('INSERT INTO c.s.t VALUES (2)')).toMatchObject(full('DATABASE_UNAVAILABLE'));
  await expectUnreadyUntil(weir, freeSpace);

  // The disk runs out in the middle of one statement.
  freeSpace = fill(disk, 40 * MB);
  const flood = `CREATE TABLE flood AS SELECT repeat('x', 1000) FROM generate_series(1, 200000)`;
  await expect(weir.service(Database).query(flood)).rejects.toMatchObject(full('DATABASE_UNAVAILABLE'));
  fill(disk);
  await expectUnreadyUntil(weir, freeSpace);
  await weir.sql('INSERT INTO c.s.t VALUES (3)');

  // What an earlier server cached fills the disk at start.
  const close = weir.server.close;
  vi.spyOn(weir.server, 'close').mockImplementationOnce(async () => {
    await close();
    fill(disk, 0, join(disk, 'cache', 'files', '0'.repeat(64)));
  });
  weir = await weir.restart();
  expect(await weir.rows('SELECT id FROM c.s.t ORDER BY id')).toEqual([{ id: 1 }, { id: 3 }]);
  expect(await weir.rows('VERIFY AUDIT')).toMatchObject([{ ok: true }]);
});

test("PostgreSQL's full disk is named, and service returns with every change", async (context) => {
  const disk = mountDisk(context, 40);
  const postgres = await startPostgres();
  onTestFinished(postgres.stop);
  const folder = join(disk, 'tablespace');
  fs.mkdirSync(folder);
  execFileSync('chown', ['nobody', folder]);
  const client = new pg.Client(postgres.url);
  await client.connect();
  await client.query(`CREATE TABLESPACE small LOCATION ${pg.escapeLiteral(folder)}`);
  await client.query('CREATE DATABASE weir TABLESPACE small');
  await client.end();
  const weir = await startWeir({ databaseUrl: new URL('weir', postgres.url).href, logger });
  onTestFinished(() => weir.stop());

  const freeSpace = fill(disk);
  const created: string[] = [];
  await expect(async () => {
    while (created.length < 1000) {
      const name = `c${String(created.length).padStart(3, '0')}`;
      await weir.sql(`CREATE CATALOG ${name}`);
      created.push(name);
    }
  }).rejects.toMatchObject(full('DATABASE_UNAVAILABLE'));
  await expectUnreadyUntil(weir, freeSpace);
  await weir.sql('CREATE CATALOG later');
  expect((await weir.rows('SHOW CATALOGS')).map(({ name }) => name)).toEqual([...created, 'later']);
});
