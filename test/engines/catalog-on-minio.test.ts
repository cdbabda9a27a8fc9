import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { S3Storage } from '#lib/storage';
import type { WeirClient } from '../support/client.js';
import { runWeir } from '../support/command.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import { type Minio, startMinio } from './minio.fixture.js';
import { runPython } from './tools/python.js';

const scratch = mkdtempSync(join(tmpdir(), 'weir-engines-'));

let minio: Minio;
let s3: S3Storage;
let weir: TestWeir;
let ana: WeirClient;
let synced: Record<string, unknown>[];

function credential(secret = minio.options.secretAccessKey) {
  const { accessKeyId, endpoint } = minio.options;
  return `(access_key_id = '${accessKeyId}', secret_access_key = '${secret}', endpoint = '${endpoint}')`;
}

beforeAll(async () => {
  [minio, weir] = await Promise.all([startMinio(), startWeir()]);
  s3 = new S3Storage(minio.options);
  await runPython(join(import.meta.dirname, 'delta_rs_rows.py'), {
    command: 'write_history',
    location: 's3://lake/zone/deep/visits',
    storage: minio.environment,
    output: scratch,
  });
  await s3.put('s3://lake/zone/broken/_delta_log/00000000000000000000.json', Buffer.from('{"add":'));
  await weir.sql(`
    CREATE STORAGE CREDENTIAL keys WITH ${credential()};
    CREATE EXTERNAL LOCATION zone URL 's3://lake/zone' WITH (STORAGE CREDENTIAL keys);
    CREATE CATALOG c; CREATE SCHEMA c.s; CREATE USER ana;
    GRANT USE CATALOG, USE SCHEMA, SELECT, CREATE TABLE ON CATALOG c TO ana`);
  ana = await weir.as('ana');
  synced = await weir.rows("SYNC SCHEMA c.s FROM 's3://lake/zone'");
  await weir.sql(`
    CREATE ROW FILTER few ON c.s.visits AS (id BETWEEN 4 AND 6);
    ALTER TABLE c.s.visits ALTER COLUMN part SET TAGS (secret = 'yes');
    CREATE COLUMN MASK secrets ON CATALOG c USING REDACT WITH TAGS (secret = 'yes')`);
});

afterAll(async () => {
  s3?.close();
  await Promise.all([weir?.stop(), minio?.stop()]);
  rmSync(scratch, { recursive: true });
});

test('SYNC SCHEMA registers what delta-rs wrote, and names the file of a damaged table', () => {
  expect(synced).toMatchObject([
    { table: 'c.s.broken', status: 'FAILED', message: expect.stringContaining('00000000000000000000.json') },
    { table: 'c.s.visits', status: 'REGISTERED', location: 's3://lake/zone/deep/visits', progress: '2/2' },
  ]);
});

test('the latest version, an old one and the change feed are filtered and masked', async () => {
  const read = (source: string) => ana.rows(`SELECT id, part FROM ${source} ORDER BY id`);
  const masked = (...ids: number[]) => ids.map((id) => ({ id, part: '[REDACTED]' }));
  expect(await read('c.s.visits')).toEqual(masked(4, 6));
  expect(await read('c.s.visits VERSION AS OF 0')).toEqual(masked(4, 5, 6));
  expect(await read("table_changes('c.s.visits', 2, 2)")).toEqual(masked(5));
  expect(await ana.rows('DESCRIBE DETAIL c.s.visits')).toMatchObject([{ location: null }]);
});

test('a path needs an external location, and its privilege', async () => {
  const create = (url: string) => `CREATE TABLE c.s.mine (id BIGINT) LOCATION '${url}'`;
  expect((await weir.refusal(create('s3://lake/zone2/mine'))).code).toBe('LOCATION_NOT_ALLOWED');
  expect((await ana.refusal(create('s3://lake/zone/mine'))).code).toBe('LOCATION_NOT_ALLOWED');
  expect(await s3.head('s3://lake/zone/mine/_delta_log/00000000000000000000.json')).toBeUndefined();
  await weir.sql('GRANT CREATE EXTERNAL TABLE ON EXTERNAL LOCATION zone TO ana');
  await ana.sql(create('s3://lake/zone/mine'));
  expect(await ana.rows('SELECT count(*) AS n FROM c.s.mine')).toEqual([{ n: 0 }]);
});

test('SYNC CATALOG and COPY INTO work on S3', async () => {
  const log = '_delta_log/00000000000000000000.json';
  const commit = await s3.read(`s3://lake/zone/mine/${log}`);
  for (const folder of ['crm/customers', 'Q1%202024/eu/customers'])
    await s3.put(`s3://lake/zone/many/${folder}/${log}`, commit);
  await s3.put('s3://lake/zone/ids.csv', Buffer.from('\ufeffID;\r\n7;\r\n'));
  const sync = "SYNC CATALOG many FROM 's3://lake/zone/many'";
  expect(await weir.rows(`CREATE CATALOG many; ${sync}`)).toMatchObject([
    { table: 'many.`q1 2024`.eu_customers', status: 'REGISTERED' },
    { table: 'many.crm.customers', status: 'REGISTERED' },
  ]);
  await weir.sql("COPY INTO many.crm.customers FROM 's3://lake/zone/ids.csv' FILEFORMAT = CSV");
  expect(await weir.rows('SELECT id FROM many.crm.customers')).toEqual([{ id: 7 }]);
  await s3.delete([`s3://lake/zone/many/Q1%202024/eu/customers/${log}`]);
  expect(await weir.rows(sync)).toMatchObject([{ status: 'VANISHED' }, { status: 'ALREADY_REGISTERED' }]);
});

test('a wrong key stops reads, cached or not, until it is replaced', async () => {
  const select = 'SELECT id FROM c.s.visits';
  expect(await ana.rows(select)).toHaveLength(2);
  await weir.sql(`ALTER STORAGE CREDENTIAL keys WITH ${credential('hush-hush')}`);
  const refusal = await ana.refusal(select);
  expect(refusal.code).toBe('STORAGE_DENIED');
  expect(JSON.stringify(refusal)).not.toMatch(/hush|s3:\/\/lake/);
  await weir.sql(`ALTER STORAGE CREDENTIAL keys WITH ${credential()}`);
  expect(await ana.rows(select)).toHaveLength(2);
});

test('weir table reaches S3 as the environment says', async () => {
  const args = ['table', 'read', 's3://lake/zone/deep/visits', '--where', 'id = 4'];
  expect(JSON.parse((await runWeir(args, minio.environment)).stdout)).toMatchObject({ id: 4, part: 'a b' });
  expect(await runWeir(args, { ...minio.environment, AWS_SECRET_ACCESS_KEY: 'wrong' })).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringMatching(/s3:\/\/lake\/zone\/deep\/visits.*403/),
  });
});
