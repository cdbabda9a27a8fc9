import { createHash } from 'node:crypto';
import { appendFile, rm, stat, truncate } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { AuditTrail } from '#lib/audit/internal';
import { Browser } from '#lib/catalog';
import { RewriteCache } from '#lib/governed-read/internal';
import { startServer } from '../../apps/server/src/start-server.js';
import { Session } from '../../libs/core/src/engine/session.js';
import { appendRows } from '../support/tables.js';
import { startWeir, TestWeir } from '../support/weir.js';
import { download, linesOf, rowsIn, SharingClient, tablePath, type FileLine } from './client.fixture.js';
import { cachedRewrites, openClinic, ownDepartment, shareTable, VISITS } from './clinic.fixture.js';

let weir: TestWeir;
let profile: string;

beforeAll(async () => {
  weir = await startWeir();
  ({ profile } = (await openClinic(weir)).onco);
});
afterEach(() => vi.restoreAllMocks());
afterAll(() => weir?.stop());

const moved = (text: string, server: TestWeir): string => text.replace(/http:\/\/[\d.:]+/, server.url);
const onco = (server = weir): SharingClient => new SharingClient(moved(profile, server));
const bytesOf = async ({ url }: FileLine, server = weir): Promise<string> =>
  Buffer.from(await download({ url: moved(url, server) })).toString('base64');
const builds = (server = weir): number => server.service(RewriteCache).counts.rewrites;
const listed = (files: FileLine[]) => files.map(({ id, size, stats }) => ({ id, size, stats }));
const statsOf = ({ stats }: FileLine) => JSON.parse(stats!) as Record<string, Record<string, unknown>>;
const idOf = async (table: string): Promise<string> =>
  (await weir.service(Browser).get(await weir.caller(), { kind: 'TABLE', name: ['c', 's', table] })).id;
const hashed = (table: string): string => `CREATE COLUMN MASK m ON c.s.${table} COLUMN email USING HASH`;
/** Text that does not compress. */
const noise = (seed: number, bytes: number): string =>
  createHash('shake256', { outputLength: bytes }).update(String(seed)).digest('base64');

async function held(tableId: string, server = weir): Promise<string[]> {
  const all = [...(await cachedRewrites(server)), ...(await cachedRewrites(server, 'counts'))];
  return all.filter((path) => path.includes(tableId));
}

/** Gives the number of counting statements since. */
function watchCounting(): () => number {
  const { mock } = vi.spyOn(Session.prototype, 'allRows');
  return () => mock.calls.filter(([sql]) => sql.includes(') counts(')).length;
}

/** Runs `work` once the server has stopped, and starts it again. */
async function restartAround(work: () => Promise<unknown>): Promise<void> {
  const { close } = weir.server;
  vi.spyOn(weir.server, 'close').mockImplementationOnce(() => close().then(async () => void (await work())));
  weir = await weir.restart();
}

describe('a listing', () => {
  const DAYS = 40;
  const days = {
    columns: { site: 'string', dept: 'string', day: 'integer', amount: 'long', email: 'string' },
    partitionBy: ['site'],
    rows: Array.from({ length: DAYS }, (_, day) => [
      [`s${day}`, 'CARDIO', 10 * day, 0n, `a${day}`],
      [`s${day}`, day === 7 ? 'ENT' : 'ONCO', 10 * day + 1, 2n ** 60n + 1n, `b${day}`],
      [`s${day}`, 'UROLOGY', 10 * day + 2, 2n ** 60n + 3n, `c${day}`],
    ]).flat(),
  };

  test('counts many files at once, builds none, and gives the visible range of clustered columns', async () => {
    await shareTable(weir, 'days', `${ownDepartment('days')}; ${hashed('days')}`, days);
    const statements = watchCounting();
    const files = await onco().files('sh.s.days');
    expect([files.length, statements(), builds()]).toEqual([DAYS - 1, 1, 0]);
    expect(JSON.stringify(files)).not.toContain('"s7"');
    expect(statsOf(files.find(({ partitionValues }) => partitionValues['site'] === 's3')!)).toEqual({
      numRecords: 1,
      minValues: { day: 31 },
      maxValues: { day: 31 },
      nullCount: { day: 0 },
    });
    expect((await fetch(files[0]!.url, { method: 'HEAD' })).status).toBe(200);
    expect([statements(), builds()]).toEqual([1, 0]);
  });

  test("is summed up in the table's metadata, which is audited", async () => {
    const files = await onco().files('sh.s.days');
    const size = { numFiles: DAYS - 1, size: files.reduce((sum, file) => sum + file.size, 0) };
    for (const format of ['parquet', 'delta']) {
      const headers = { 'delta-sharing-capabilities': `responseformat=${format}` };
      const lines = await linesOf(onco().fetch(`${tablePath('sh.s.days')}/metadata`, { headers }));
      expect(lines[1]).toMatchObject({ metaData: size });
    }
    const { items } = await weir.service(AuditTrail).query({ objectName: 'c.s.days', action: 'DESCRIBE' });
    expect([items.length, builds()]).toEqual([2, 0]);
  });

  test('under masks alone counts nothing, and has the logged statistics of unmasked columns', async () => {
    await weir.sql('DROP ROW FILTER own ON c.s.days');
    const statements = watchCounting();
    const files = await onco().files('sh.s.days');
    expect([files.length, statements()]).toEqual([DAYS, 0]);
    expect(Object.keys(statsOf(files[0]!)['minValues']!)).toEqual(['dept', 'day', 'amount']);
    expect(files[0]!.stats).toContain(`"amount":${2n ** 60n + 3n}`);
    expect(files[0]!.stats).not.toContain('email');
  });
});

describe('where the few visible rows hold the long values', () => {
  const skewed = (rows: number, bytes: number) => ({
    ...VISITS,
    rows: Array.from({ length: rows }, (_, id) =>
      id < 3 ? [id, 'ONCO', noise(id, bytes), 'north'] : [id, 'CARDIO', 'x', 'north'],
    ),
  });
  const emails = async (table: string) => (await rowsIn(await onco().files(table))).map(({ email }) => email);

  test('a small file is measured, and reads at once', async () => {
    await shareTable(weir, 'small', ownDepartment('small'), skewed(2000, 10_000));
    expect(await emails('sh.s.small')).toEqual([0, 1, 2].map((id) => noise(id, 10_000)));
  });

  test('a large one is refused once, never cut short, and other files keep their names', async () => {
    const path = await shareTable(weir, 'large', ownDepartment('large'), skewed(5000, 60_000));
    await appendRows(path, [[9000, 'ONCO', 'short', 'south']]);
    const [tooSmall, other] = await onco().files('sh.s.large');
    await expect(download(tooSmall!)).rejects.toThrow(/^403 .*larger than it was listed/);
    expect(await rowsIn([other!])).toMatchObject([{ id: 9000 }]);
    weir = await weir.restart();
    expect(await emails('sh.s.large')).toEqual([...[0, 1, 2].map((id) => noise(id, 60_000)), 'short']);
  });

  test('PREPARE TABLE builds it all the same', async () => {
    await shareTable(
      weir,
      'ahead',
      `CREATE ROW FILTER f ON c.s.ahead AS (dept = 'ONCO')`,
      skewed(5000, 60_000),
    );
    await weir.sql('GRANT SELECT ON c.s.ahead TO admin; PREPARE TABLE c.s.ahead');
    const before = builds();
    expect([(await emails('sh.s.ahead')).length, builds()]).toEqual([3, before]);
  });

  test('a mask whose length has no bound is measured', async () => {
    const mask = `CREATE COLUMN MASK m ON c.s.longer COLUMN email AS (replace(email, 'x', 'a longer text'))`;
    await shareTable(weir, 'longer', mask, skewed(5000, 60_000));
    expect((await emails('sh.s.longer')).slice(3)).toEqual(Array(4997).fill('a longer text'));
  });
});

describe('counts and built files', () => {
  let files: FileLine[];
  let bytes: string[];
  let id: string;

  beforeAll(async () => {
    await shareTable(weir, 'kept', `${ownDepartment('kept')}; ${hashed('kept')}`);
    id = await idOf('kept');
    files = await onco().files('sh.s.kept');
    bytes = await Promise.all(files.map((file) => bytesOf(file)));
  });

  test('survive a restart', async () => {
    weir = await weir.restart();
    const statements = watchCounting();
    expect(weir.service(RewriteCache).bytes).toBeGreaterThan(0);
    expect(listed(await onco().files('sh.s.kept'))).toEqual(listed(files));
    expect(await Promise.all(files.map((file) => bytesOf(file)))).toEqual(bytes);
    expect([statements(), builds()]).toEqual([0, 0]);
  });

  test('are made again, the same, where a crash has cut them short', async () => {
    await restartAround(async () => {
      for (const path of await held(id)) {
        await truncate(path, (await stat(path)).size - 9);
        await appendFile(path, Buffer.alloc(5));
      }
    });
    expect(listed(await onco().files('sh.s.kept'))).toEqual(listed(files));
    expect(await Promise.all(files.map((file) => bytesOf(file)))).toEqual(bytes);
    expect(builds()).toBe(2);
  });

  test('are made only for the file that is asked for, and leave later listings as they were', async () => {
    await restartAround(() => rm(join(weir.options.dataDirectory, 'cache'), { recursive: true }));
    const loads = vi.spyOn(Session.prototype, 'load');
    expect(await bytesOf(files[1]!)).toBe(bytes[1]);
    // Counting loads one row for each of its files.
    expect(loads.mock.calls[0]?.[1]).toEqual([[expect.anything()]]);
    expect(builds()).toBe(1);
    expect(listed(await onco().files('sh.s.kept'))).toEqual(listed(files));
  });

  test.runIf(process.env['WEIR_TEST_DATABASE_URL'])(
    'are the same on another replica, which holds up an erasure while it is down',
    async () => {
      const options = { ...weir.options, dataDirectory: join(weir.options.dataDirectory, 'second') };
      const start = async () => new TestWeir(await startServer(options), options, weir.lake, async () => {});
      await shareTable(weir, 'gone', ownDepartment('gone'));
      const goneId = await idOf('gone');
      let replica = await start();
      try {
        expect(await Promise.all(files.map((file) => bytesOf(file, replica)))).toEqual(bytes);
        expect(listed(await onco(replica).files('sh.s.kept'))).toEqual(listed(files));
        await onco(replica).ids('sh.s.gone');
      } finally {
        await replica.stop();
      }

      await weir.sql(`DROP TABLE c.s.gone; ALTER TABLE c.s.kept ALTER COLUMN email SET TAGS ('person' = 'id');
        DROP ROW FILTER own ON c.s.kept; DROP COLUMN MASK m ON c.s.kept; GRANT SELECT, MODIFY ON c.s.kept TO admin`);
      const [erasure] = await weir.rows(`ERASE 'person2@example.org' BY TAG person IN TABLE c.s.kept`);
      expect(erasure).toMatchObject({
        outcome: 'BLOCKED',
        blocked_by: [expect.stringContaining('Cached copies')],
      });
      // The replica could also hold rows that the table has lost since.
      const [notFound] = await weir.rows(`ERASE 'nobody@example.org' BY TAG person IN TABLE c.s.kept`);
      expect(notFound).toMatchObject({ outcome: 'BLOCKED', rows_removed: 0 });
      const onReplica = async () => [(await held(id, replica)).length, (await held(goneId, replica)).length];
      expect([await held(id), await onReplica()]).toEqual([[], [3, 3]]);

      replica = await start();
      try {
        expect(await onReplica()).toEqual([0, 0]);
        await expect(bytesOf(files[0]!, replica)).rejects.toThrow(/^4/);
      } finally {
        await replica.stop();
      }
      const outcomes = [];
      for (const { erasure_id: request } of [erasure!, notFound!])
        outcomes.push((await weir.rows(`RESUME ERASURE '${String(request)}'`))[0]?.['outcome']);
      expect(outcomes).toEqual(['ERASED', 'NOT_FOUND']);
    },
  );

  test('of an earlier process go with a purge', async () => {
    const small = await idOf('small');
    await onco().ids('sh.s.small');
    weir = await weir.restart();
    expect(await held(small)).toHaveLength(2);
    expect([await weir.service(RewriteCache).purge(small), await held(small)]).toEqual([[], []]);
  });
});
