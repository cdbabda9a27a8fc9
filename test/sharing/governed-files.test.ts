import { readFile, rm } from 'node:fs/promises';
import { DuckDBConnection } from '@duckdb/node-api';
import { pino } from 'pino';
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { AuditTrail } from '#lib/audit/internal';
import { Browser } from '#lib/catalog';
import { serializeSchema } from '#lib/core';
import { WeirError } from '#lib/errors';
import { RewriteCache } from '#lib/governed-read/internal';
import { Database } from '#lib/store/internal';
import { Session } from '../../libs/core/src/engine/session.js';
import { LocalStorage } from '../../libs/storage/src/local/local-storage.js';
import { appendRows } from '../support/tables.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import {
  download,
  filesOf,
  linesOf,
  rowsIn,
  SharingClient,
  tablePath,
  type FileLine,
} from './client.fixture.js';
import {
  cachedRewrites,
  commit,
  deleteFirstRows,
  openClinic,
  ownDepartment,
  renameEmail,
  shareTable,
  visit,
  VISITS,
} from './clinic.fixture.js';

const CACHE_BYTES = 100_000;
let weir: TestWeir;
let cardio: SharingClient;
let onco: SharingClient;

beforeAll(async () => {
  weir = await startWeir({ rewriteCacheBytes: CACHE_BYTES, logger: pino({ level: 'silent' }) });
  ({ cardio, onco } = await openClinic(weir));
});
afterEach(() => vi.restoreAllMocks());
afterAll(() => weir?.stop());

const rewrites = (server = weir): number => server.service(RewriteCache).counts.rewrites;
const statusOf = async ({ url }: FileLine): Promise<number> => (await fetch(url, { method: 'HEAD' })).status;
const idOf = async (table: string): Promise<string> =>
  (await weir.service(Browser).get(await weir.caller(), { kind: 'TABLE', name: ['c', 's', table] })).id;
const newRecipient = (name: string): Promise<SharingClient> =>
  SharingClient.from(
    weir,
    `CREATE RECIPIENT ${name} WITH ATTRIBUTES (dept = 'ONCO'); GRANT SELECT ON SHARE sh TO ${name}; CREATE PROFILE FOR ${name}`,
  );

/** Calls `instead` whenever a rewrite is about to write its file. */
function onCopy(
  instead: (run: (sql: string) => ReturnType<Session['run']>, sql: string) => ReturnType<Session['run']>,
): void {
  const { run } = Session.prototype;
  vi.spyOn(Session.prototype, 'run').mockImplementation(function (this: Session, sql) {
    return sql.startsWith('COPY') ? instead(run.bind(this), sql) : run.call(this, sql);
  });
}

describe('the bytes served', () => {
  test('hold only visible rows and masked values, as do statistics and partition values', async () => {
    await shareTable(
      weir,
      'masked',
      `${ownDepartment('masked')};
      CREATE COLUMN MASK m ON c.s.masked COLUMN email USING HIDE; CREATE COLUMN MASK p ON c.s.masked COLUMN site AS (upper(substring(site, 1, 1)))`,
    );
    const lines = await cardio.query('sh.s.masked');
    expect(await rowsIn(filesOf(lines))).toEqual(
      [1, 3, 5, 7].map((id) => ({ id, dept: 'CARDIO', site: id < 5 ? 'N' : 'S' })),
    );
    expect(await onco.ids('sh.s.masked')).toEqual([2, 4, 6, 8]);
    expect(JSON.stringify(lines)).not.toMatch(/north|south|email|ONCO/);
    expect(
      filesOf(lines)
        .map(({ stats }) => JSON.parse(stats!).maxValues.id)
        .sort(),
    ).toEqual([3, 7]);
    for (const file of filesOf(lines)) expect((await download(file)).byteLength).toBe(file.size);
  });

  test('are the stored files under a filter on the partition column', async () => {
    await shareTable(weir, 'north', `CREATE ROW FILTER f ON c.s.north AS (site = 'north')`);
    const before = rewrites();
    expect(await cardio.ids('sh.s.north')).toEqual([1, 2, 3, 4]);
    expect(
      filesOf(await linesOf(cardio.fetch(`${tablePath('sh.s.north')}/changes?startingVersion=0`))),
    ).toHaveLength(1);
    expect(rewrites()).toBe(before);
  });

  test('leave out deleted rows, and a column that only the file still has', async () => {
    const path = await shareTable(weir, 'dropped');
    await commit(path, ({ metadata, fields }) => [
      {
        metaData: {
          ...metadata,
          schemaString: serializeSchema(fields.filter(({ name }) => name !== 'email')),
        },
      },
    ]);
    expect((await rowsIn(await cardio.files('sh.s.dropped')))[0]).toEqual({
      id: 1,
      dept: 'CARDIO',
      site: 'north',
    });
    await deleteFirstRows(path);
    expect(await cardio.ids('sh.s.dropped')).toEqual([3, 4, 7, 8]);
  });

  test("follow today's policies in old versions and in changes, across a rename", async () => {
    const path = await shareTable(
      weir,
      'past',
      `${ownDepartment('past')}; CREATE COLUMN MASK m ON c.s.past COLUMN email USING NULL`,
    );
    await deleteFirstRows(path);
    await renameEmail(path);
    expect((await rowsIn(await cardio.files('sh.s.past')))[0]).toEqual({
      id: 3,
      dept: 'CARDIO',
      contact: null,
      site: 'north',
    });
    expect(
      (await rowsIn(await cardio.files('sh.s.past', { version: 1 }))).map(({ id, email }) => [id, email]),
    ).toEqual([1, 3, 5, 7].map((id) => [id, null]));
    for (const lines of [
      await linesOf(onco.fetch(`${tablePath('sh.s.past')}/changes?startingVersion=2&endingVersion=99`)),
      await onco.query('sh.s.past', { startingVersion: 2 }),
    ]) {
      expect(lines.slice(2).map(({ remove }) => remove?.version)).toEqual([2, 2]);
      expect((await rowsIn(filesOf(lines))).map(({ id, contact }) => [id, contact])).toEqual([
        [2, null],
        [6, null],
      ]);
    }
  });

  test("do not rest on a clone's word about the files that it borrows", async () => {
    const source = await weir.createTable('c.s.source', VISITS);
    const clone = await weir.writeTable('clone', { ...VISITS, rows: [] });
    const stats = JSON.stringify({
      numRecords: 4,
      minValues: { dept: 'ONCO' },
      maxValues: { dept: 'ONCO' },
      nullCount: { dept: 0 },
    });
    const log = await readFile(`${source}/_delta_log/${'1'.padStart(20, '0')}.json`, 'utf8');
    const adds = log
      .trim()
      .split('\n')
      .flatMap((line) => (JSON.parse(line) as { add?: { path: string } }).add ?? []);
    await commit(clone, () =>
      adds.map((add) => ({ add: { ...add, stats, path: `file://${source}/${add.path}` } })),
    );
    await weir.sql(
      `CREATE TABLE c.s.clone LOCATION '${clone}'; ALTER SHARE sh ADD TABLE c.s.clone; ${ownDepartment('source')}`,
    );
    expect(await onco.ids('sh.s.clone')).toEqual([2, 4, 6, 8]);
    await weir.sql('DENY SELECT ON TABLE c.s.source TO onco');
    await expect(onco.query('sh.s.clone')).rejects.toThrow(/^403/);
  });

  test('hints skip files, but tell nothing of hidden rows or masked values', async () => {
    await shareTable(weir, 'hinted');
    const count = async (hint: string) =>
      (await cardio.files('sh.s.hinted', { predicateHints: [hint] })).length;
    expect([await count('id > 4'), await count('id > 8'), await count(`site = 'north'`)]).toEqual([1, 0, 1]);
    await weir.sql(ownDepartment('hinted'));
    expect([await count('id > 7'), await count('id > 8'), await count(`site = 'north'`)]).toEqual([2, 2, 1]);
    await weir.sql(
      'DROP ROW FILTER own ON c.s.hinted; CREATE COLUMN MASK m ON c.s.hinted COLUMN site USING HASH',
    );
    expect([await count(`site = 'north'`), await count(`site = 'nowhere'`)]).toEqual([2, 2]);
  });

  test('are audited once for each query, with their volume', async () => {
    await shareTable(weir, 'audited', ownDepartment('audited'));
    const files = await cardio.files('sh.s.audited');
    await rowsIn(files);
    const { items } = await weir
      .service(AuditTrail)
      .query({ objectName: 'c.s.audited', principal: 'cardio' });
    expect(items).toMatchObject([
      {
        action: 'SELECT',
        door: 'sharing',
        outcome: 'ALLOWED',
        rows: 4,
        bytes: files[0]!.size + files[1]!.size,
      },
    ]);
    expect(items[0]?.columns).toHaveLength(4);
  });

  test('errors name neither a file, a policy nor the table behind the shared name', async () => {
    const path = await shareTable(weir, 'broken', ownDepartment('broken'));
    await rm(`${path}/site=north`, { recursive: true });
    await expect(cardio.query('sh.s.broken')).rejects.toThrow(
      /^422 .*Weir cannot read sh\.s\.broken: one of its files is missing[^/]*$/,
    );
    await commit(path, ({ metadata, fields }) => [
      {
        metaData: {
          ...metadata,
          schemaString: serializeSchema(fields.filter(({ name }) => name !== 'dept')),
        },
      },
    ]);
    await expect(cardio.query('sh.s.broken')).rejects.toThrow(
      /^403 .*A policy on sh\.s\.broken cannot be applied/,
    );
  });

  test('a DENY names the table by its shared name, and the trail by its own', async () => {
    await shareTable(weir, 'denied', 'DENY SELECT ON TABLE c.s.denied TO cardio');
    await expect(cardio.query('sh.s.denied')).rejects.toThrow(/^403 (?!.*c\.s\.).*sh\.s\.denied/);
    const { items } = await weir.service(AuditTrail).query({ objectName: 'c.s.denied', principal: 'cardio' });
    expect(items).toMatchObject([{ outcome: 'DENIED', reason: 'cardio is denied c.s.denied' }]);
  });

  test('so does a failure to read the bytes of a file', async () => {
    await shareTable(weir, 'unread');
    const [file] = await cardio.files('sh.s.unread');
    const lost = new WeirError('PATH_NOT_FOUND', '/lake/site=north/part.parquet does not exist');
    const { read } = LocalStorage.prototype;
    vi.spyOn(LocalStorage.prototype, 'read').mockImplementation(function (this: LocalStorage, url, range) {
      return range?.start === 7 ? Promise.reject(lost) : read.call(this, url, range);
    });
    const reply = await fetch(file!.url, { headers: { range: 'bytes=7-20' } });
    expect(await reply.text()).toContain('Weir cannot read sh.s.unread: its files are missing');
  });
});

describe('a URL kept from before', () => {
  beforeAll(async () => void (await shareTable(weir, 'kept')));

  test.each([
    ['a revocation', 'REVOKE SELECT ON SHARE sh FROM NAME'],
    ['a deny on the table', 'DENY SELECT ON TABLE c.s.kept TO NAME'],
    ['a rotation', 'ALTER RECIPIENT NAME ROTATE TOKEN'],
    ['the end of a grace period', `ALTER RECIPIENT NAME ROTATE TOKEN KEEP OLD UNTIL '2020-01-01'`],
    ['dropping the recipient', 'DROP RECIPIENT NAME'],
    ['unsharing', 'ALTER SHARE sh REMOVE TABLE c.s.kept'],
    ['the end of history', 'ALTER SHARE sh ADD TABLE c.s.kept WITHOUT HISTORY'],
    ['a new filter', ownDepartment('kept')],
    ['a new mask', 'CREATE COLUMN MASK m ON c.s.kept COLUMN email USING NULL'],
  ])('%s is refused', async (title, change) => {
    const name = title.replaceAll(' ', '_');
    await weir.sql('ALTER SHARE sh ADD TABLE c.s.kept WITH HISTORY');
    const [file] = await (await newRecipient(name)).files('sh.s.kept', { version: 1 });
    expect(await statusOf(file!)).toBe(200);
    await weir.sql(change.replaceAll('NAME', name));
    expect(await statusOf(file!)).toBe(403);
    const { items } = await weir.service(AuditTrail).query({ action: 'FETCH FILE', principal: name });
    expect(items).toMatchObject([{ outcome: 'DENIED' }]);
  });

  test('a commit works, until it expires or a mapping table withdraws its rows', async () => {
    const map = await weir.createTable('c.s.map', {
      columns: { who: 'string', dept: 'string' },
      rows: [['onco', 'ONCO']],
    });
    const path = await shareTable(
      weir,
      'mapped',
      'CREATE ROW FILTER f ON c.s.mapped AS (dept IN (SELECT dept FROM c.s.map WHERE who = current_user()))',
    );
    const [file, other] = await onco.files('sh.s.mapped');
    await appendRows(path, [visit(10)]);
    expect(await statusOf(file!)).toBe(200);
    expect(await statusOf({ ...file!, url: file!.url.replace(file!.id, other!.id) })).toBe(403);
    const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 3_601_000);
    expect(await statusOf(file!)).toBe(403);
    clock.mockRestore();
    await commit(map, (snapshot) =>
      [...snapshot.files()].map(({ path: name }) => ({ remove: { path: name, dataChange: true } })),
    );
    expect(await statusOf(file!)).toBe(403);
  });
});

describe('the rewrite cache', () => {
  const wide = (files: number, rows: number) => ({
    ...VISITS,
    rows: Array.from({ length: files * rows }, (_, id) => [id, 'ONCO', `person${id}`, `site${id % files}`]),
  });
  const hashed = (table: string) => `CREATE COLUMN MASK m ON c.s.${table} COLUMN email USING HASH`;

  test('makes a file once for all who see the same, and rebuilds it byte for byte within its size', async () => {
    await shareTable(weir, 'big', hashed('big'), wide(6, 400));
    const before = rewrites();
    const [files = [], ...others] = await Promise.all(
      [cardio, onco, cardio, onco].map((reader) => reader.files('sh.s.big')),
    );
    expect(rewrites()).toBe(before);
    await Promise.all([files, ...others].map(([file]) => download(file!)));
    expect(rewrites() - before).toBe(1);
    expect(others.map((list) => list.map(({ id }) => id))).toEqual(
      others.map(() => files.map(({ id }) => id)),
    );
    expect(files.reduce((sum, { size }) => sum + size, 0)).toBeGreaterThan(CACHE_BYTES);
    const first = await Promise.all(files.map(download));
    expect(await Promise.all(files.map(download))).toEqual(first);
    expect(rewrites() - before).toBeGreaterThan(6);
    expect((await cachedRewrites(weir)).length).toBeLessThan(6);
    expect(await (await weir.fetch('/metrics')).text()).toContain(
      `weir_rewrites_total{result="made"} ${rewrites()}`,
    );
  });

  test('serves a file that is larger than all of it, in ranges, from one build', async () => {
    await shareTable(weir, 'huge', hashed('huge'), wide(1, 3000));
    const [file] = await onco.files('sh.s.huge');
    const before = rewrites();
    const whole = Buffer.from(await download(file!));
    expect(weir.service(RewriteCache).bytes).toBeGreaterThan(CACHE_BYTES);
    const tail = await fetch(file!.url, { headers: { range: 'bytes=150000-' } });
    expect(Buffer.from(await tail.arrayBuffer()).equals(whole.subarray(150_000))).toBe(true);
    expect([(await rowsIn([file!])).length, rewrites() - before]).toEqual([3000, 1]);
    await onco.ids('sh.s.big');
    expect(weir.service(RewriteCache).bytes).toBeLessThanOrEqual(CACHE_BYTES);
  });

  test('fails only the request that finds the disk full', async () => {
    await shareTable(weir, 'full', ownDepartment('full'));
    const { run } = DuckDBConnection.prototype;
    vi.spyOn(DuckDBConnection.prototype, 'run').mockImplementation(function (this: DuckDBConnection, sql) {
      const full = new Error(
        'IO Error: Could not write file "/cache/rewritten.parquet": No space left on device',
      );
      return sql.startsWith('COPY') ? Promise.reject(full) : run.call(this, sql);
    });
    await expect(onco.ids('sh.s.full')).rejects.toThrow(/^503 .*the disk is full/);
    expect(await onco.ids('sh.s.north')).toEqual([1, 2, 3, 4]);
    vi.restoreAllMocks();
    expect(await onco.ids('sh.s.full')).toEqual([2, 4, 6, 8]);
  });

  test('stops work for a client that has left', async () => {
    await shareTable(weir, 'left', ownDepartment('left'));
    const leaving = new AbortController();
    const endless: Promise<unknown>[] = [];
    onCopy((run) => {
      const running = run('SELECT max(hash(range)) FROM range(1000000000000)');
      endless.push(running);
      leaving.abort();
      return running;
    });
    const [file] = await onco.files('sh.s.left');
    await expect(fetch(file!.url, { signal: leaving.signal })).rejects.toThrow(/abort/);
    await expect(endless[0]).rejects.toMatchObject({ code: 'CANCELLED' });
    vi.restoreAllMocks();
    expect(await onco.ids('sh.s.left')).toEqual([2, 4, 6, 8]);
  });

  test('a purge removes the files and ends their URLs, also on a replica that shares its folder', async () => {
    await shareTable(weir, 'erased', ownDepartment('erased'));
    const id = await idOf('erased');
    const held = async () => (await cachedRewrites(weir)).filter((path) => path.includes(id));
    const [file] = await onco.files('sh.s.erased');
    const replica = weir.options.databaseUrl ? await weir.replica() : undefined;
    try {
      const there = { url: file!.url.replace(weir.url, (replica ?? weir).url) };
      expect(await download(there)).toEqual(await download(file!));
      expect(await held()).toHaveLength(1);
      expect(await weir.service(RewriteCache).purge(id)).toEqual([]);
      expect(await held()).toEqual([]);
      await expect(download(there)).rejects.toThrow(/^403/);
      expect(await onco.ids('sh.s.erased')).toEqual([2, 4, 6, 8]);
    } finally {
      await replica?.stop();
    }
  });

  test("a dropped table's files go by themselves", async () => {
    const id = await idOf('left');
    const held = async () => (await cachedRewrites(weir)).filter((path) => path.includes(id));
    await rowsIn(await onco.files('sh.s.left'));
    expect(await held()).toHaveLength(2);
    await weir.sql('DROP TABLE c.s.left');
    await expect.poll(held, { timeout: 20_000 }).toEqual([]);
  });

  // The embedded store has one server, which forgets any other host.
  test.runIf(process.env['WEIR_TEST_DATABASE_URL'])(
    'a purge names the replicas that do not answer',
    async () => {
      const id = await idOf('erased');
      await weir
        .service(Database)
        .query(`INSERT INTO rewrite_holders VALUES ($1, 0, 'elsewhere', '/cache', true, '2020-01-01')`, [id]);
      expect(await weir.service(RewriteCache).purge(id, 0), 'a host that is long gone').toEqual([]);
      await weir
        .service(Database)
        .query(`UPDATE rewrite_holders SET seen_at = now() WHERE host = 'elsewhere'`);
      expect(await weir.service(RewriteCache).purge(id, 0)).toEqual([
        { host: 'elsewhere', folder: '/cache' },
      ]);
    },
  );
});
