import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { Authorizer, Purger, tableNamed } from '#lib/catalog';
import { S3Storage } from '#lib/core';
import { Gatekeeper } from '#lib/identity';
import { FileServer } from '#lib/scan';
import { startServer } from '#server';
import { cacheOf, tracesIn, tracesInStore } from '../erasure/traces.fixture.js';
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
  const servable = await weir
    .service(Gatekeeper)
    .read(caller, 'SELECT', async (subject) =>
      server.admit(await weir.service(Authorizer).see(subject, tableNamed(['c', 's', name]))),
    );
  await (await server.open(caller, servable, {})).list({});
}

test.each(['disk', 'minio'])(
  'on %s, no Parquet file holds the subject, and delta-rs reads the table',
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
    CREATE COLUMN MASK m ON ${table} COLUMN id USING NULL EXCEPT admin`);
    await serveToAna(name);
    expect(await tracesIn(await onDisk(location), who)).toHaveLength(3);
    const cached = await tracesIn(cacheOf(weir), who);
    expect(cached.some((file) => file.includes('/rewritten-'))).toBe(true);
    expect(cached.some((file) => file.includes('/cache/files/'))).toBe(name === 'minio');

    expect(await weir.rows(`ERASE '${who}' BY TAG person IN TABLE ${table}`)).toMatchObject([
      { outcome: 'ERASED', rows_removed: 1, files_removed: 3, reason: null },
    ]);
    expect(await tracesIn(await onDisk(location), who)).toEqual([]);
    expect([...(await tracesIn(cacheOf(weir), who)), ...(await tracesInStore(weir, who))]).toEqual([]);
    const storage = name === 'minio' ? minio.environment : {};
    expect(await runPython(join(import.meta.dirname, 'read_latest.py'), { location, storage })).toEqual([
      { id: 4, who: 'b', part: null },
      { id: 11, who: 'a', part: 'x y' },
      { id: 13, who: 'z', part: 'x y' },
    ]);
  },
);

test('a dropped table blocks an erasure until its purge, which clears the cache too', async () => {
  await weir.sql(`
    CREATE TABLE c.s.gone AS SELECT 'm_dropped' AS who; SELECT * FROM c.s.gone;
    ALTER TABLE c.s.gone ALTER COLUMN who SET TAGS ('former' = 'id'); DROP TABLE c.s.gone`);
  const [blocked] = await weir.rows("ERASE 'm_dropped' BY TAG former IN CATALOG c");
  expect(blocked).toMatchObject({ table: 'c.s.gone', outcome: 'BLOCKED' });
  expect(await tracesIn(cacheOf(weir), 'm_dropped')).toHaveLength(1);
  await weir.service(Purger).purgeDue(new Date(Date.now() + 8 * 86_400_000));
  expect(await tracesIn(cacheOf(weir), 'm_dropped')).toEqual([]);
  await weir.sql(`RESUME ERASURE '${blocked?.['erasure_id']}'`);
  expect(await weir.rows("SHOW ERASURES OF 'm_dropped'")).toMatchObject([{ state: 'DONE' }]);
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
