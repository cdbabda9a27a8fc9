import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { buffer } from 'node:stream/consumers';
import { join } from 'node:path';
import {
  AbortMultipartUploadCommand,
  CreateBucketCommand,
  CreateMultipartUploadCommand,
  PutObjectLegalHoldCommand,
} from '@aws-sdk/client-s3';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { tableNamed } from '#lib/catalog';
import { Authorizer, Lake, Purger } from '#lib/catalog/internal';
import { WeirError } from '#lib/core';
import { FileServer } from '#lib/governed-read/internal';
import type { Subject } from '#lib/policy';
import { collect, S3Storage } from '#lib/storage';
import { startServer } from '#server';
import { anyTraceIn, cacheOf, filesUnder, tracesIn, tracesInStore } from '../erasure/traces.fixture.js';
import { startWeir, TestWeir } from '../support/weir.js';
import { type Minio, startMinio } from './minio.fixture.js';
import { runPython } from './tools/python.js';

let minio: Minio;
let s3: S3Storage;
let weir: TestWeir;

beforeAll(async () => {
  [minio, weir] = await Promise.all([startMinio(), startWeir()]);
  s3 = new S3Storage(minio.options);
  const { accessKeyId, secretAccessKey, endpoint } = minio.options;
  await weir.sql(`
    CREATE STORAGE CREDENTIAL keys
      WITH (access_key_id = '${accessKeyId}', secret_access_key = '${secretAccessKey}', endpoint = '${endpoint}');
    CREATE EXTERNAL LOCATION zone URL 's3://lake/zone' WITH (STORAGE CREDENTIAL keys);
    CREATE CATALOG c MANAGED LOCATION 's3://lake/zone/c'; CREATE SCHEMA c.s;
    CREATE USER ana; GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG c TO ana`);
});

afterAll(async () => {
  s3?.close();
  await Promise.all([weir?.stop(), minio?.stop()]);
});

async function onDisk(location: string) {
  if (!location.startsWith('s3:')) return location;
  const folder = mkdtempSync(join(weir.lake, 'download-'));
  let count = 0;
  for await (const { url } of s3.list(location, { recursive: true }))
    await s3.download(url, join(folder, `${count++}`));
  return folder;
}

/** Fills the cache of rewritten files. */
async function serveToAna(name: string) {
  const [caller, server] = [await weir.caller('ana'), weir.service(FileServer)];
  const admit = async (subject: Subject) =>
    server.admit(await weir.service(Authorizer).see(subject, tableNamed(['c', 's', name])));
  await server.open(caller, { action: 'SELECT', admit, slot: 'take' }, {}, async (table) => {
    for (const { id, size } of (await table.list()).files)
      await buffer((await table.listedFile(id)).read({ start: 0, end: size }));
  });
}

test.each(['disk', 'minio'])(
  'on %s, no file holds the subject, and delta-rs reads the table',
  async (name) => {
    const location = name === 'disk' ? join(weir.lake, name) : `s3://lake/zone/${name}`;
    const [table, who] = [`c.s.${name}`, `m_subject_${name}`];
    await weir.sql(`
    CREATE TABLE ${table} (id INT, who STRING, part STRING) PARTITIONED BY (part) LOCATION '${location}'
      TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true');
    INSERT INTO ${table} VALUES (1, 'a', 'x y'), (2, '${who}', 'x y'), (3, 'z', 'x y'), (4, 'b', NULL);
    UPDATE ${table} SET id = id + 10 WHERE id < 4;
    CHECKPOINT ${table};
    ALTER TABLE ${table} ALTER COLUMN who SET TAGS ('person' = 'id');
    CREATE ROW FILTER f ON ${table} AS (who <> 'z') EXCEPT admin;
    CREATE COLUMN MASK m ON ${table} COLUMN id USING NULL EXCEPT admin`);
    await serveToAna(name);
    expect(await tracesIn(await onDisk(location), who)).toHaveLength(3);
    const cached = await tracesIn(cacheOf(weir), who);
    expect(cached.some((file) => file.includes('/rewritten-'))).toBe(true);
    expect(cached.some((file) => file.includes('/cache/files/'))).toBe(name === 'minio');

    expect(await weir.rows(`ERASE '${who}' BY TAG person IN TABLE ${table}`)).toMatchObject([
      { outcome: 'ERASED', rows_removed: 1, files_removed: 3, reason: null },
    ]);
    expect(await anyTraceIn(await onDisk(location), who)).toEqual([]);
    expect([...(await anyTraceIn(cacheOf(weir), who)), ...(await tracesInStore(weir, who))]).toEqual([]);
    const storage = name === 'minio' ? minio.environment : {};
    expect(await runPython(join(import.meta.dirname, 'read_latest.py'), { location, storage })).toEqual([
      { id: 4, who: 'b', part: null },
      { id: 11, who: 'a', part: 'x y' },
      { id: 13, who: 'z', part: 'x y' },
    ]);
  },
);

describe('with delta-rs as the writer', () => {
  const deltaRs = (step: string, location: string, more = {}) =>
    runPython(join(import.meta.dirname, 'erasure_writer.py'), { step, location, ...more });
  const others = [
    { id: 2, who: 'b' },
    { id: 3, who: 'z' },
  ];

  async function setUp(name: string, more = {}) {
    const [location, table, who] = [join(weir.lake, name), `c.s.${name}`, `a_${name}@example.org`];
    await deltaRs('create', location, { rows: [{ id: 1, who }, ...others], ...more });
    await weir.sql(`CREATE TABLE ${table} LOCATION '${location}';
      ALTER TABLE ${table} ALTER COLUMN who SET TAGS ('person' = 'id')`);
    return { location, table, who, erase: `ERASE '${who}' BY TAG person IN TABLE ${table}` };
  }

  test('an overwrite that renames the tagged column leaves the table unreached', async () => {
    const { location, table, who, erase } = await setUp('renamed');
    await deltaRs('overwrite', location, { rows: [{ id: 1, mail: who }] });
    const [first] = await weir.rows(erase);
    expect(first).toMatchObject({ outcome: 'UNREACHED' });
    expect(await weir.rows(`SHOW TAGS ON TABLE ${table}`)).toMatchObject([{ column: 'who', vanished: true }]);
    expect(await weir.rows(`SHOW FINDINGS ON TABLE ${table}`)).toMatchObject([
      { kind: 'TAGGED_COLUMN_VANISHED' },
    ]);
    await weir.sql(`ALTER TABLE ${table} ALTER COLUMN mail SET TAGS ('person' = 'id')`);
    expect(await weir.rows(`RESUME ERASURE '${first?.['erasure_id']}'`)).toMatchObject([
      { outcome: 'ERASED', rows_removed: 1 },
    ]);
    expect(await anyTraceIn(location, who)).toEqual([]);
  });

  test.each([
    ['week', 'interval 7 days'],
    ['century', 'interval 36500 days'],
  ])('it goes on after the log was cut for a partition: %s', async (name, retention) => {
    const configuration = { 'delta.deletedFileRetentionDuration': retention };
    const { location, table, who, erase } = await setUp(name, { partition_by: ['who'], configuration });
    expect(await weir.rows(erase)).toMatchObject([{ outcome: 'ERASED', rows_removed: 1, remnants: [] }]);
    const added = { id: 4, who: 'y' };
    await deltaRs('carry_on', location, { rows: [added] });
    expect(await runPython(join(import.meta.dirname, 'read_latest.py'), { location, storage: {} })).toEqual([
      ...others,
      added,
    ]);
    expect(await weir.rows(`SELECT * FROM ${table} ORDER BY id`)).toEqual([...others, added]);
    expect(await anyTraceIn(location, `a_${name}`)).toEqual([]);
    expect(await tracesInStore(weir, who)).toEqual([]);
  });
});

test('a dropped table is erased at once, in the cache too', async () => {
  await weir.sql(`
    CREATE TABLE c.s.gone AS SELECT 'm_dropped' AS who; SELECT * FROM c.s.gone;
    ALTER TABLE c.s.gone ALTER COLUMN who SET TAGS ('former' = 'id'); DROP TABLE c.s.gone`);
  expect(await tracesIn(cacheOf(weir), 'm_dropped')).toHaveLength(1);
  const erased = await weir.rows("ERASE 'm_dropped' BY TAG former IN CATALOG c");
  expect(erased).toMatchObject([{ table: 'c.s.gone', outcome: 'ERASED', rows_removed: 1 }]);
  expect(await tracesIn(cacheOf(weir), 'm_dropped')).toEqual([]);
  expect(await tracesIn(await onDisk('s3://lake/zone/c'), 'm_dropped')).toEqual([]);
});

test("a purge clears the cache of its table's files", async () => {
  await weir.sql(
    "CREATE TABLE c.s.purged AS SELECT 'm_purged' AS who; SELECT * FROM c.s.purged; DROP TABLE c.s.purged",
  );
  expect(await tracesIn(cacheOf(weir), 'm_purged')).toHaveLength(1);
  await weir.service(Purger).purgeDue(new Date(Date.now() + 8 * 86_400_000));
  expect(await tracesIn(cacheOf(weir), 'm_purged')).toEqual([]);
});

test('a table that another engine commits to through DynamoDB is not written', async () => {
  const location = 's3://lake/zone/dynamo';
  await weir.sql(`CREATE TABLE c.s.dynamo (id INT) LOCATION '${location}'`);
  const uuid = '0b1c2d3e-4f50-4172-8394-a5b6c7d8e9f0';
  for (const mark of [`.tmp/${'0'.repeat(20)}.json.${uuid}`, `_commit_${uuid}.json.tmp`]) {
    await s3.put(`${location}/_delta_log/${mark}`, Buffer.from('{}'));
    const refusal = await weir.refusal('INSERT INTO c.s.dynamo VALUES (1)');
    expect(refusal).toMatchObject({ code: 'NOT_SUPPORTED', message: expect.stringContaining('DynamoDB') });
    expect(filesUnder(await onDisk(location))).toHaveLength(2);
    await s3.delete([`${location}/_delta_log/${mark}`]);
  }
  await weir.sql('INSERT INTO c.s.dynamo VALUES (2)');
  expect(await weir.rows('SELECT id FROM c.s.dynamo')).toEqual([{ id: 2 }]);
});

test('a multipart upload that was cut short blocks until it is aborted, also once the table is gone', async () => {
  const location = 's3://cut/t';
  await minio.client.send(new CreateBucketCommand({ Bucket: 'cut' }));
  await weir.sql(`CREATE EXTERNAL LOCATION cut URL 's3://cut' WITH (STORAGE CREDENTIAL keys);
    CREATE TABLE c.s.cut (who STRING) LOCATION '${location}'; INSERT INTO c.s.cut VALUES ('m_cut');
    ALTER TABLE c.s.cut ALTER COLUMN who SET TAGS ('cut' = 'id')`);
  const begin = (Key: string) => minio.client.send(new CreateMultipartUploadCommand({ Bucket: 'cut', Key }));
  const [{ Key, UploadId }] = [await begin('t/a b/f.parquet'), await begin('t2/f.parquet')];
  const [blocked] = await weir.rows("ERASE 'm_cut' BY TAG cut IN SCHEMA c.s");
  expect(blocked).toMatchObject({
    outcome: 'BLOCKED',
    blocked_by: [expect.stringContaining('multipart upload')],
  });

  const resume = () => weir.rows(`RESUME ERASURE '${blocked?.['erasure_id']}'`);
  await weir.sql('ALTER TABLE c.s.cut ALTER COLUMN who UNSET TAGS (cut)');
  await s3.delete((await collect(s3.list(location, { recursive: true }))).map(({ url }) => url));
  expect(await resume()).toMatchObject([{ outcome: 'UNREACHED' }]);
  await minio.client.send(new AbortMultipartUploadCommand({ Bucket: 'cut', Key, UploadId }));
  expect(await resume()).toMatchObject([{ outcome: 'ERASED' }]);
});

describe('in a versioned bucket', () => {
  const lacking = (permission: string) =>
    new WeirError('STORAGE_DENIED', `The storage refused: it needs ${permission}`);

  beforeAll(async () => {
    await minio.client.send(new CreateBucketCommand({ Bucket: 'kept', ObjectLockEnabledForBucket: true }));
    await weir.sql("CREATE EXTERNAL LOCATION kept URL 's3://kept' WITH (STORAGE CREDENTIAL keys)");
  });

  /** The keys and the bytes of every version. */
  async function tracesInVersions(location: string, text: string) {
    const folder = mkdtempSync(join(weir.lake, 'versions-'));
    const keys: string[] = [];
    for await (const version of s3.versions.list(location)) {
      keys.push(version.url);
      if (!version.isDeleteMarker) await s3.versions.download(version, join(folder, `${keys.length}`));
    }
    return [...keys.filter((key) => key.includes(text)), ...(await anyTraceIn(folder, text))];
  }

  async function setUp(name: string, partitioning = '') {
    const [location, table, who] = [`s3://kept/${name}`, `c.s.${name}`, `a_${name}`];
    await weir.sql(`CREATE TABLE ${table} (id INT, who STRING) ${partitioning} LOCATION '${location}';
      INSERT INTO ${table} VALUES (1, '${who}'), (2, 'z'); UPDATE ${table} SET id = id + 10;
      ALTER TABLE ${table} ALTER COLUMN who SET TAGS ('person' = 'id')`);
    return { location, table, who, erase: `ERASE '${who}' BY TAG person IN TABLE ${table}` };
  }

  test.each([
    ['bounds', ''],
    ['folders', 'PARTITIONED BY (who)'],
  ])('no version holds the value, also of what a vacuum deleted: %s', async (name, partitioning) => {
    const { location, table, who, erase } = await setUp(name, partitioning);
    if (partitioning) await s3.put(`${location}/who=${who}/`, Buffer.alloc(0));
    const [vacuumed] = await weir.rows(`VACUUM ${table} RETAIN 0 HOURS FORCE`);
    expect(vacuumed?.['reason']).toContain('the bytes are not freed');
    const [erased] = await weir.rows(erase);
    expect(erased).toMatchObject({ outcome: 'ERASED', rows_removed: 1, files_removed: 1 });
    expect(erased?.['object_versions_removed']).toBeGreaterThanOrEqual(4);
    expect(await tracesInVersions(location, who)).toEqual([]);
    const input = { location, storage: minio.environment };
    expect(await runPython(join(import.meta.dirname, 'read_latest.py'), input)).toEqual([
      { id: 12, who: 'z' },
    ]);
  });

  test.each([
    [
      'soft',
      { by: 'soft delete', until: Date.UTC(2100, 0), isReadable: false },
      /may hold .* soft delete, until 2100-01-01/,
    ],
    ['snapshot', { by: 'the snapshot daily', isReadable: true }, /that hold .* the snapshot daily$/],
  ])('copies that nobody can delete or list block until they are gone: %s', async (name, held, reason) => {
    const { location, who, erase } = await setUp(name);
    const { versions } = await weir.service(Lake).house.storageFor(location);
    const listing = vi.spyOn(versions!, 'list').mockImplementation(async function* (folder) {
      for await (const one of s3.versions.list(folder)) yield one.isLatest ? one : { ...one, held };
    });
    const [blocked] = await weir.rows(erase);
    expect(blocked).toMatchObject({
      outcome: 'BLOCKED',
      blocked_by: [expect.stringMatching(reason)],
      object_versions_removed: 0,
    });
    listing.mockRestore();

    const resume = () => weir.rows(`RESUME ERASURE '${blocked?.['erasure_id']}'`);
    versions!.blindSpots = async () => ['it keeps a trash'];
    const unsure = await resume().finally(() => delete versions!.blindSpots);
    expect(unsure).toMatchObject([
      { outcome: 'BLOCKED', blocked_by: [expect.stringContaining('it keeps a trash')] },
    ]);
    expect(await resume()).toMatchObject([{ outcome: 'ERASED', rows_removed: 1 }]);
    expect(await tracesInVersions(location, who)).toEqual([]);
  });

  test('a version under Object Lock blocks, and so does a missing permission', async () => {
    const { location, who, erase } = await setUp('locked');
    const holdAll = async (Status: 'ON' | 'OFF') => {
      for await (const { url, versionId: VersionId, isDeleteMarker } of s3.versions.list(location)) {
        const hold = {
          Bucket: 'kept',
          Key: url.slice('s3://kept/'.length),
          VersionId,
          LegalHold: { Status },
        };
        if (!isDeleteMarker) await minio.client.send(new PutObjectLegalHoldCommand(hold));
      }
    };
    await holdAll('ON');
    const [blocked] = await weir.rows(erase);
    expect(blocked).toMatchObject({
      outcome: 'BLOCKED',
      blocked_by: [expect.stringContaining('Object Lock')],
    });
    await holdAll('OFF');

    const resume = () => weir.rows(`RESUME ERASURE '${blocked?.['erasure_id']}'`);
    const spy = vi.spyOn(Object.getPrototypeOf(s3.versions), 'list').mockImplementation(() => {
      throw lacking('s3:ListBucketVersions');
    });
    expect(await resume()).toMatchObject([
      { outcome: 'BLOCKED', blocked_by: [expect.stringContaining('lacks s3:ListBucketVersions')] },
    ]);
    spy.mockRestore();
    expect(await resume()).toMatchObject([{ outcome: 'ERASED', rows_removed: 1, files_removed: 2 }]);
    expect(await tracesInVersions(location, who)).toEqual([]);
  });
});

test.skipIf(!process.env['WEIR_TEST_DATABASE_URL'])(
  "another replica's cache is cleared (needs PostgreSQL)",
  async () => {
    const options = { ...weir.options, dataDirectory: mkdtempSync(join(tmpdir(), 'weir-replica-')) };
    const removeFolder = () => rm(options.dataDirectory, { recursive: true });
    const other = new TestWeir(await startServer(options), options, weir.lake, removeFolder);
    onTestFinished(() => other.stop());
    await weir.sql(`
    CREATE TABLE c.s.far AS SELECT 'm_far' AS who; ALTER TABLE c.s.far ALTER COLUMN who SET TAGS ('far' = 'id')`);
    await other.sql('SELECT * FROM c.s.far');
    expect(await tracesIn(cacheOf(other), 'm_far')).toHaveLength(1);
    expect(await weir.rows("ERASE 'm_far' BY TAG far IN CATALOG c")).toMatchObject([
      { outcome: 'ERASED', reason: null },
    ]);
    expect(await tracesIn(cacheOf(other), 'm_far')).toEqual([]);
  },
);
