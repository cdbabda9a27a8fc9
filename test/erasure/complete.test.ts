import { randomUUID } from 'node:crypto';
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { Lake, Purger } from '#lib/catalog/internal';
import { Lakehouse, WeirError } from '#lib/core';
import { ErasureJobs } from '#lib/erasure/internal';
import { Types } from '#lib/expr';
import { WriteWatch } from '#lib/retention/internal';
import { LocalStorage } from '#lib/storage';
import { Database } from '#lib/store/internal';
import { setOutside } from '../retention/outside.fixture.js';
import { runWeir } from '../support/command.js';
import { appendRows, type TableSpec } from '../support/tables.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import { anyTraceIn, filesUnder, tracesIn, tracesInStore } from './traces.fixture.js';

let weir: TestWeir;
const outside = new Lakehouse();

beforeAll(async () => {
  weir = await startWeir({ followSeconds: 0 });
});
afterEach(() => vi.restoreAllMocks());
afterAll(() => Promise.all([weir?.stop(), outside.close()]));

/** The table `c.s.t` of a new catalog, with one row for each value. */
async function setUp(c: string, values: string[], spec: Partial<TableSpec> = {}) {
  const rows = values.map((who, id) => [id, who]);
  const path = await weir.createTable(`${c}.s.t`, { columns: { id: 'long', who: 'string' }, rows, ...spec });
  await weir.sql(`ALTER TABLE ${c}.s.t ALTER COLUMN who SET TAGS ('person' = 'id')`);
  const statement = (value: string) => `ERASE '${value}' BY TAG person IN CATALOG ${c}`;
  return { path, statement, erase: (value: string, more = '') => weir.rows(`${statement(value)} ${more}`) };
}

type Row = Record<string, unknown> | undefined;
const idsIn = async (table: string) =>
  (await weir.rows(`SELECT id FROM ${table} ORDER BY id`)).map(({ id }) => id);
const resume = (row: Row, more = '') => weir.rows(`RESUME ERASURE '${row?.['erasure_id']}' ${more}`);
const stateOf = async (row: Row) =>
  (await weir.rows('SHOW ERASURES')).find(({ erasure_id: id }) => id === row?.['erasure_id'])?.['state'];
const findingsIn = async (c: string) =>
  (await weir.rows(`SHOW FINDINGS ON CATALOG ${c}`)).map(({ kind }) => kind);
const commitFile = (path: string, version: number) =>
  join(path, '_delta_log', `${String(version).padStart(20, '0')}.json`);
const query = (sql: string) => weir.service(Database).query(sql);

describe('a tagged column that vanishes', () => {
  const replace = (path: string, name: string, who: string, properties = {}) =>
    outside.createTable(path, {
      fields: [
        { name: 'id', type: Types.long, nullable: true },
        { name, type: Types.string, nullable: true },
      ],
      rows: [{ id: 0n, [name]: who }],
      properties,
      replace: true,
    });

  test.each([
    ['renamed', {}],
    ['remapped', { 'delta.columnMapping.mode': 'name' }],
  ])('leaves the table unreached until its successor is tagged: %s', async (c, properties) => {
    const who = `${c}@example.org`;
    const { path, erase } = await setUp(c, [who], { properties });
    await replace(path, 'mail', who, properties);
    expect(await findingsIn(c)).toEqual(['TAGGED_COLUMN_VANISHED']);
    expect(await weir.rows(`SHOW TAGS ON TABLE ${c}.s.t`)).toMatchObject([
      { column: 'who', key: 'person', vanished: true },
    ]);
    const [first] = await erase(who);
    expect(first).toMatchObject({
      outcome: 'UNREACHED',
      reason: expect.stringContaining('lost a searched column'),
    });
    expect(await stateOf(first)).toBe('PENDING');

    await weir.sql(`ALTER TABLE ${c}.s.t ALTER COLUMN mail SET TAGS ('person' = 'id')`);
    expect(await findingsIn(c)).toEqual([]);
    expect(await resume(first)).toMatchObject([{ outcome: 'ERASED', rows_removed: 1 }]);
    expect([await stateOf(first), await anyTraceIn(path, who)]).toEqual(['DONE', []]);
  });

  test('is not settled by the tag on a later column', async () => {
    const { path, erase } = await setUp('later', ['k_later']);
    await replace(path, 'mail', 'k_later');
    await weir.sql(`REFRESH TABLE later.s.t; ALTER TABLE later.s.t ADD COLUMNS (phone STRING);
      ALTER TABLE later.s.t ALTER COLUMN phone SET TAGS ('person' = 'id')`);
    expect(await erase('k_later')).toMatchObject([{ outcome: 'UNREACHED' }]);
    expect(await findingsIn('later')).toEqual(['TAGGED_COLUMN_VANISHED']);
  });

  test('is searched in old files also after its tag is gone', async () => {
    const { path, erase } = await setUp('untagged', ['a', 'k_former', 'z']);
    await replace(path, 'mail', 'b');
    await weir.sql(`ALTER TABLE untagged.s.t ALTER COLUMN mail SET TAGS ('person' = 'id');
      ALTER TABLE untagged.s.t ALTER COLUMN who UNSET TAGS ('person')`);
    expect(await erase('k_former')).toMatchObject([{ outcome: 'ERASED', rows_removed: 0, files_removed: 1 }]);
    expect(await anyTraceIn(path, 'k_former')).toEqual([]);
  });

  test('is no doubt where the log shows a plain drop', async () => {
    const { path, erase } = await setUp('dropped', ['k_dropped'], {
      properties: { 'delta.columnMapping.mode': 'name' },
    });
    await weir.sql('ALTER TABLE dropped.s.t DROP COLUMN who');
    expect(await erase('k_dropped')).toMatchObject([{ outcome: 'ERASED', rows_removed: 0 }]);
    expect([await idsIn('dropped.s.t'), await anyTraceIn(path, 'k_dropped')]).toEqual([[0], []]);
  });
});

describe('matching', () => {
  test('addresses and UUIDs match in any case, space and form, in the audit trail too', async () => {
    const uuid = '3f2b8c1e-9a4d-4e6f-b7c0-1d2e3f4a5b6c';
    const forms = [
      'zoë@example.org',
      'Zoë@Example.org',
      'zoë@example.org ',
      'zoë@example.org'.normalize('NFD'),
      'ｚｏë＠example.org',
    ];
    const { path, erase } = await setUp('mail', ['zoe@example.org', ...forms, uuid.toUpperCase()]);
    await weir.sql("DELETE FROM mail.s.t WHERE who = 'ZOË@EXAMPLE.ORG'");
    expect(await erase(`zoë@example.org ', '${uuid}`)).toMatchObject([
      { outcome: 'ERASED', rows_removed: 6, near_matches: 0 },
    ]);
    expect(await idsIn('mail.s.t')).toEqual([0]);
    for (const value of [...forms, uuid]) expect(await anyTraceIn(path, value)).toEqual([]);
    expect(await tracesInStore(weir, 'ZOË@EXAMPLE.ORG')).toEqual([]);
    expect(await weir.rows("SHOW ERASURES OF 'ZOË@example.org'")).toHaveLength(1);
  });

  test('near matches of another key wait for a decision, and the job and the command fail', async () => {
    const { statement, erase } = await setUp('near', [
      'Key_one',
      'key_one',
      'Key_one ',
      'Key_two',
      'KEY_TWO',
    ]);
    const environment = { WEIR_URL: weir.url, WEIR_TOKEN: weir.token };
    const run = await runWeir(['sql', '--format', 'json', statement('Key_one')], environment);
    expect(run).toMatchObject({ status: 1, stderr: expect.stringContaining('is not complete') });
    const [first] = JSON.parse(run.stdout);
    expect(first).toMatchObject({ outcome: 'NEEDS_REVIEW', rows_removed: 1, near_matches: 2 });
    expect((await weir.rows('SHOW JOBS')).find(({ kind }) => kind === 'ERASE')).toMatchObject({
      state: 'FAILED',
    });
    const again = ['sql', '--format', 'csv', `RESUME ERASURE '${first.erasure_id}'`];
    expect(await runWeir(again, environment)).toMatchObject({ status: 1 });

    await weir.sql("SELECT id FROM near.s.t WHERE who = 'KEY_ONE'");
    expect(await resume(first, 'IGNORING CASE')).toMatchObject([{ outcome: 'ERASED', rows_removed: 3 }]);
    expect(await tracesInStore(weir, 'key_one')).toEqual([]);
    expect(await idsIn('near.s.t')).toEqual([3, 4]);

    const [asked] = await erase('Key_two');
    expect(await erase('Key_two', 'EXACTLY')).toMatchObject([{ outcome: 'NOT_FOUND', near_matches: 1 }]);
    expect(await resume(asked)).toMatchObject([{ outcome: 'ERASED', rows_removed: 1, near_matches: 1 }]);
    expect(await idsIn('near.s.t')).toEqual([4]);
  });

  test('a near match that only an old version holds needs review too', async () => {
    const { erase } = await setUp('old', ['a', 'KEY_OLD', 'z']);
    await weir.sql('DELETE FROM old.s.t WHERE id = 1');
    expect(await erase('key_old')).toMatchObject([{ outcome: 'NEEDS_REVIEW', near_matches: 0 }]);
  });
});

describe('the log', () => {
  test.each([
    ['bounds', {}],
    ['partition', { partitionBy: ['who'] }],
    ['mapped', { partitionBy: ['who'], properties: { 'delta.columnMapping.mode': 'name' } }],
    [
      'century',
      { partitionBy: ['who'], properties: { 'delta.deletedFileRetentionDuration': 'interval 36500 days' } },
    ],
    [
      'parsed',
      { properties: { 'delta.checkpoint.writeStatsAsStruct': 'true', 'delta.checkpointPolicy': 'v2' } },
    ],
    [
      'feed',
      { properties: { 'delta.enableChangeDataFeed': 'true', 'delta.enableExpiredLogCleanup': 'false' } },
    ],
  ])('loses the value, and the history stays: %s', async (c, spec) => {
    const [who, next] = [`aa_${c}@example.org`, `bb_${c}@example.org`];
    const { path, erase } = await setUp(c, [who, next, 'zz@example.org'], spec);
    await weir.sql(`UPDATE ${c}.s.t SET id = id + 10 WHERE id > 0; CHECKPOINT ${c}.s.t`);
    expect(await erase(who)).toMatchObject([
      { outcome: 'ERASED', rows_removed: 1, version: 3, remnants: [] },
    ]);
    expect(await anyTraceIn(path, who)).toEqual([]);
    expect((await weir.rows(`SHOW COMMITS OF ${c}.s.t`)).map(({ version }) => version)).toEqual(
      expect.arrayContaining([0, 1, 2, 3]),
    );

    await weir.sql(`INSERT INTO ${c}.s.t VALUES (20, 'yy@example.org'); CHECKPOINT ${c}.s.t`);
    expect(await erase(next)).toMatchObject([{ outcome: 'ERASED', rows_removed: 1 }]);
    expect([...(await anyTraceIn(path, who)), ...(await anyTraceIn(path, next))]).toEqual([]);
    expect(await idsIn(`${c}.s.t`)).toEqual([12, 20]);
    expect((await outside.table(path).check()).ok).toBe(true);
  });

  test('keeps the versions after the last one that quotes the value', async () => {
    const { path, erase } = await setUp('early', ['k_early']);
    await weir.sql('DELETE FROM early.s.t');
    for (const id of [1, 2]) await appendRows(path, [[id, 'other']]);
    expect(await erase('k_early')).toMatchObject([
      { outcome: 'ERASED', version: null, unreadable_versions: ['0-1'] },
    ]);
    expect([await idsIn('early.s.t VERSION AS OF 3'), await anyTraceIn(path, 'k_early')]).toEqual([[1], []]);
    expect(await erase('k_absent')).toMatchObject([{ outcome: 'NOT_FOUND', unreadable_versions: [] }]);
  });

  test('loses what other writers left in its folder, and a property or another format blocks', async () => {
    const { path, erase } = await setUp('stray', ['k_stray', 'z']);
    const log = join(path, '_delta_log');
    copyFileSync(commitFile(path, 1), join(log, '_commit_4f0c.json.tmp'));
    const allFiles = readFileSync(commitFile(path, 1), 'utf8')
      .trim()
      .split('\n')
      .flatMap((line) => JSON.parse(line).add ?? []);
    writeFileSync(commitFile(path, 1).replace(/json$/, 'crc'), JSON.stringify({ allFiles }));
    mkdirSync(join(path, 'exports'));
    writeFileSync(join(path, 'exports/people.csv'), 'id,who\n0,k_stray\n');
    await weir.sql("ALTER TABLE stray.s.t SET TBLPROPERTIES ('note' = 'ask k_stray')");

    const [first] = await erase('k_stray');
    const reasons = [expect.stringContaining('a property quotes'), expect.stringContaining('not Parquet')];
    expect(first).toMatchObject({ outcome: 'BLOCKED', blocked_by: reasons });
    writeFileSync(join(path, 'exports/people.csv'), 'id,who\n');
    await weir.sql("ALTER TABLE stray.s.t UNSET TBLPROPERTIES ('note')");
    expect(await resume(first)).toMatchObject([{ outcome: 'ERASED', rows_removed: 1 }]);
    expect(await anyTraceIn(path, 'k_stray')).toEqual([]);
  });

  test('keeps its tombstones, with no needless commit, while their retention cannot be read', async () => {
    const name = 'delta.deletedFileRetentionDuration';
    const { path, erase } = await setUp('faulty', ['k_faulty', 'z'], { partitionBy: ['who'] });
    await setOutside(weir, path, { [name]: 'for ever' });
    const [first] = await erase('k_faulty');
    expect(first).toMatchObject({ outcome: 'BLOCKED', blocked_by: [expect.stringContaining(name)] });
    const { version } = await outside.table(path).snapshot();
    await resume(first);
    expect(await outside.table(path).snapshot()).toMatchObject({ version });
    await weir.sql(`ALTER TABLE faulty.s.t UNSET TBLPROPERTIES ('${name}')`);
    expect(await resume(first)).toMatchObject([{ outcome: 'ERASED' }]);
    expect(await anyTraceIn(path, 'k_faulty')).toEqual([]);
  });

  test.each([
    ['floored', 'RETENTION FLOOR p ON TABLE floored.s.t', "KEEP '3 days'"],
    ['held', 'LEGAL HOLD p ON TABLE held.s.t', ''],
  ])('stays whole, and the request pending, where it is %s', async (c, protection, rest) => {
    const { path, erase } = await setUp(c, [`k_${c}`]);
    await weir.sql(
      `DELETE FROM ${c}.s.t; VACUUM ${c}.s.t RETAIN 0 HOURS FORCE; CREATE ${protection} ${rest}`,
    );
    const before = filesUnder(path);
    const [first] = await erase(`k_${c}`);
    expect(first).toMatchObject({
      outcome: 'BLOCKED',
      remnants: [expect.stringContaining('STATISTICS of version 1')],
    });
    expect([await stateOf(first), filesUnder(path)]).toEqual(['PENDING', before]);
    await weir.sql(`DROP ${protection}`);
    expect(await resume(first)).toMatchObject([{ outcome: 'ERASED' }]);
    expect(await anyTraceIn(path, `k_${c}`)).toEqual([]);
  });
});

describe('reach', () => {
  test('a compressed file in the folder is not taken for clean', async () => {
    const { path, erase } = await setUp('packed', ['a']);
    const file = join(path, 'export.csv.gz');
    writeFileSync(file, gzipSync('0,k_packed\n'.repeat(50)));
    const [first] = await erase('k_packed');
    expect(first).toMatchObject({ outcome: 'BLOCKED', blocked_by: [expect.stringContaining('decoded')] });
    rmSync(file);
    expect(await resume(first)).toMatchObject([{ outcome: 'NOT_FOUND' }]);
  });

  test('the log outlasts a file that cannot be decoded, so the file can still be deleted', async () => {
    const properties = { 'delta.deletedFileRetentionDuration': 'interval 0 seconds' };
    const { path, erase } = await setUp('garbled', ['a', 'k_garbled', 'z'], { properties });
    const file = join(
      path,
      readdirSync(path).find((name) => name.endsWith('.parquet'))!,
    );
    const whole = readFileSync(file);
    await weir.sql('DELETE FROM garbled.s.t WHERE id = 0');
    writeFileSync(file, whole.subarray(0, 20));
    const [first] = await erase('k_garbled');
    expect(first).toMatchObject({ outcome: 'BLOCKED', blocked_by: [expect.stringContaining('decoded')] });
    writeFileSync(file, whole);
    expect(await resume(first)).toMatchObject([{ outcome: 'ERASED', files_removed: 2 }]);
    expect(await anyTraceIn(path, 'k_garbled')).toEqual([]);
  });

  test("another engine's copy that got the tag is searched, and a computed column is not", async () => {
    await weir.sql('CREATE TAG carried; ALTER TAG carried SET PROPAGATE');
    await setUp('copies', ['a', 'k_copied', 'z']);
    await weir.sql("ALTER TABLE copies.s.t ALTER COLUMN who SET TAGS ('carried')");
    const path = await weir.createTable('copies.s.u', { columns: { same: 'string', loud: 'string' } });
    const lineage = { sql: 'INSERT INTO copies.s.u SELECT who, lower(who) FROM copies.s.t' };
    const rows = [
      { same: 'k_copied', loud: 'x' },
      { same: 'y', loud: 'k_copied' },
    ];
    await outside.table(path).append(rows, { commitInfo: { lineage } });
    await weir.sql('REFRESH TABLE copies.s.u');
    const result = await weir.sql("ERASE 'k_copied' BY TAG carried IN CATALOG copies");
    expect(result.rows[1]).toMatchObject({
      table: 'copies.s.u',
      columns: ['same'],
      outcome: 'ERASED',
      rows_removed: 1,
    });
    expect(result.warnings).toEqual([expect.stringMatching(/not searched: copies\.s\.u\.loud\./)]);
  });

  test('a dropped table is erased in place, under the holds and the access that it would come back to', async () => {
    await weir.sql(`CREATE CATALOG gone; CREATE SCHEMA gone.s; CREATE TABLE gone.s.t (id INT, who STRING);
      INSERT INTO gone.s.t VALUES (1, 'k_gone'), (2, 'z'); ALTER TABLE gone.s.t ALTER COLUMN who SET TAGS ('person');
      CREATE USER keeper; GRANT USE CATALOG ON CATALOG gone TO keeper; GRANT MANAGE ON SCHEMA gone.s TO keeper;
      CREATE COLUMN MASK m ON CATALOG gone USING NULL WITH TAGS (person) EXCEPT admin`);
    const [{ location } = {}] = await weir.rows('DESCRIBE DETAIL gone.s.t');
    await weir.sql('DROP TABLE gone.s.t; CREATE LEGAL HOLD h ON SCHEMA gone.s');
    const [refused] = await (await weir.as('keeper')).rows("ERASE 'k_gone' BY TAG person IN SCHEMA gone.s");
    expect(refused).toMatchObject({ table: 'gone.s.t', outcome: 'UNREACHED' });
    expect(await resume(refused)).toMatchObject([{ outcome: 'BLOCKED', rows_removed: 0 }]);
    await weir.sql('DROP LEGAL HOLD h ON SCHEMA gone.s');
    expect(await resume(refused)).toMatchObject([{ outcome: 'ERASED', rows_removed: 1 }]);
    expect(await anyTraceIn(String(location).replace('file://', ''), 'k_gone')).toEqual([]);
    await weir.sql('UNDROP TABLE gone.s.t');
    expect(await idsIn('gone.s.t')).toEqual([2]);
  });

  test('a pending request outlasts a purge and a new registration', async () => {
    const { path, erase } = await setUp('left', ['k_left'], { properties: { 'delta.appendOnly': 'true' } });
    await weir.sql(
      "CREATE TABLE left.s.copy TBLPROPERTIES ('delta.appendOnly' = 'true') AS SELECT * FROM left.s.t",
    );
    const [first] = await erase('k_left');
    await weir.sql('DROP TABLE left.s.copy; DROP TABLE left.s.t');
    await weir.service(Purger).purgeDue(new Date(Date.now() + 8 * 86_400_000));
    expect(await resume(first)).toMatchObject([{ outcome: 'ERASED' }, { outcome: 'UNREACHED' }]);
    await weir.sql(`CREATE TABLE left.s.u LOCATION '${path}'; ALTER TABLE left.s.u ALTER COLUMN who SET TAGS ('person');
      ALTER TABLE left.s.u SET TBLPROPERTIES ('delta.appendOnly' = 'false')`);
    expect(await resume(first)).toMatchObject([
      { table: 'left.s.copy' },
      { table: 'left.s.u', outcome: 'ERASED' },
    ]);
    expect(await stateOf(first)).toBe('DONE');
  });
});

describe("Weir's own writes", () => {
  /** As a writer does that checked for the version before Weir took it. */
  const overwrite = (path: string, version: number) =>
    writeFileSync(
      commitFile(path, version),
      `${JSON.stringify({ commitInfo: { operation: 'WRITE', txnId: 'theirs' } })}\n`,
    );

  test('a replaced commit is a finding, and reopens its erasure', async () => {
    const { path, erase } = await setUp('late', ['a', 'k_late', 'z']);
    const [done] = await erase('k_late');
    expect([await stateOf(done), await findingsIn('late')]).toEqual(['DONE', []]);
    overwrite(path, 2);
    expect([await findingsIn('late'), await stateOf(done)]).toEqual([['COMMIT_REPLACED'], 'PENDING']);
    expect(await idsIn('late.s.t')).toEqual([0, 2]);
    expect(await resume(done)).toMatchObject([{ outcome: 'ERASED', rows_removed: 1 }]);
  });

  test('no file is deleted on the strength of a replaced commit', async () => {
    const { path, erase } = await setUp('raced', ['a', 'k_raced', 'z']);
    const { putIfAbsent } = LocalStorage.prototype;
    vi.spyOn(LocalStorage.prototype, 'putIfAbsent').mockImplementation(async function (
      this: LocalStorage,
      url,
      bytes,
    ) {
      if (!url.endsWith('2.checkpoint.parquet')) return putIfAbsent.call(this, url, bytes);
      overwrite(path, 2);
      await appendRows(path, [[3, 'y']]);
      return false;
    });
    const [first] = await erase('k_raced');
    vi.restoreAllMocks();
    expect(first).toMatchObject({ outcome: 'FAILED', files_removed: 0 });
    expect(await idsIn('raced.s.t')).toEqual([0, 1, 2, 3]);
    expect(await resume(first)).toMatchObject([
      { outcome: 'ERASED', rows_removed: 1, version: 4, files_removed: 1 },
    ]);
    expect([await idsIn('raced.s.t'), await anyTraceIn(path, 'k_raced')]).toEqual([[0, 2, 3], []]);
  });

  test('a replaced row expiry runs again', async () => {
    const properties = { 'weir.retention.column': 'day', 'weir.retention.duration': '1 year' };
    const rows = [
      [1, '2001-01-01'],
      [2, '2999-01-01'],
    ];
    const path = await weir.createTable('expiry.s.t', {
      columns: { id: 'long', day: 'date' },
      rows,
      properties,
    });
    await weir.sql('ENFORCE RETENTION ON TABLE expiry.s.t');
    overwrite(path, 2);
    expect(await idsIn('expiry.s.t')).toEqual([1, 2]);
    await weir.service(WriteWatch).checkDue();
    await expect.poll(() => idsIn('expiry.s.t'), { timeout: 60_000, interval: 200 }).toEqual([2]);
    expect(await weir.rows('SHOW RETENTION RUNS ON TABLE expiry.s.t')).toContainEqual(
      expect.objectContaining({ outcome: 'FAILED', reason: expect.stringContaining('replaced') }),
    );
  });

  test('a write under way that holds the subject fails, and is not left without its files', async () => {
    const { path, erase } = await setUp('flight', ['a']);
    const rows = [{ id: 1n, who: 'k_flight' }];
    let erased: unknown;
    const beforeCommit = async () => void (erased = await erase('k_flight'));
    await expect(weir.service(Lake).table(path).append(rows, { beforeCommit })).rejects.toThrow(
      'Nothing was written',
    );
    expect([erased, await idsIn('flight.s.t')]).toMatchObject([
      [{ outcome: 'ERASED', files_removed: 1 }],
      [0],
    ]);
  });

  test("after a day a failed write's files go, and a finished erasure's values are forgotten", async () => {
    const { path, erase } = await setUp('swept', ['a', 'k_swept', 'z']);
    const [done] = await erase('k_swept');
    const failure = new WeirError('STORAGE_DENIED', 'Refused');
    for (const method of ['putIfAbsent', 'delete'] as const)
      vi.spyOn(LocalStorage.prototype, method).mockRejectedValue(failure);
    await weir.refusal("INSERT INTO swept.s.t VALUES (9, 'k_failed')");
    vi.restoreAllMocks();
    const sweep = async () => {
      await weir.service(WriteWatch).checkDue();
      await weir.service(ErasureJobs).resumeDue();
      const kept = await query(
        `SELECT FROM erasures WHERE id = '${done?.['erasure_id']}' AND sealed_values IS NOT NULL`,
      );
      return [(await tracesIn(path, 'k_failed')).length, kept.length];
    };
    expect(await sweep()).toEqual([1, 1]);
    await query("UPDATE table_writes SET changed_at = now() - interval '25 hours'");
    expect(await sweep()).toEqual([0, 0]);
    expect(await idsIn('swept.s.t')).toEqual([0, 2]);
  });

  describe('in a folder that is no registered table', () => {
    const dataIn = (path: string) => readdirSync(path).filter((name) => name.endsWith('.parquet'));
    const sweepAfterADay = async () => {
      await query("UPDATE table_writes SET changed_at = now() - interval '25 hours'");
      await weir.service(WriteWatch).checkDue();
    };
    /** Leaves what a crash before the commit would. */
    async function crash(statement: string): Promise<void> {
      for (const method of ['putIfAbsent', 'delete'] as const)
        vi.spyOn(LocalStorage.prototype, method).mockRejectedValue(
          new WeirError('STORAGE_DENIED', 'Refused'),
        );
      await weir.refusal(statement);
      vi.restoreAllMocks();
    }
    async function crashCreating(c: string): Promise<string> {
      const path = `${(await setUp(c, ['a'])).path}-copy`;
      await crash(`CREATE TABLE ${c}.s.u LOCATION '${path}' AS SELECT * FROM ${c}.s.t`);
      expect(dataIn(path)).toHaveLength(1);
      return path;
    }

    test('the files of a crashed CREATE TABLE AS go after a day, and no others', async () => {
      const path = await crashCreating('unborn');
      const foreign = `part-00000-${randomUUID()}.snappy.parquet`;
      writeFileSync(join(path, foreign), 'theirs');
      await weir.service(WriteWatch).checkDue();
      expect(dataIn(path)).toHaveLength(2);
      await sweepAfterADay();
      expect(dataIn(path)).toEqual([foreign]);
    });

    test('files that a table has adopted stay', async () => {
      const path = await crashCreating('adopted');
      await weir.sql(`CONVERT TO DELTA parquet.\`${path}\``);
      await sweepAfterADay();
      expect(dataIn(path)).toHaveLength(1);
    });

    test("a dropped table loses a failed write's files and keeps its own", async () => {
      const { path } = await setUp('unlisted', ['a']);
      const own = dataIn(path);
      await crash("INSERT INTO unlisted.s.t VALUES (9, 'b')");
      await weir.sql('DROP TABLE unlisted.s.t');
      expect(dataIn(path)).toHaveLength(2);
      await sweepAfterADay();
      expect(dataIn(path)).toEqual(own);
    });
  });
});
