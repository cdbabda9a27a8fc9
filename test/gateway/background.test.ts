import { GetObjectCommand, ListObjectsV2Command, type S3Client } from '@aws-sdk/client-s3';
import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest';
import { RewriteCache } from '#lib/governed-read/internal';
import { CountStore } from '../../libs/governed-read/src/files/count-store.js';
import { IcebergTable } from '../iceberg/client.fixture.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import { accessKeyFor, s3ClientOf } from './client.fixture.js';

const Bucket = 'weir';
const PATIENCE = { timeout: 15_000 };

let weir: TestWeir;
let cases = 0;

beforeAll(async () => {
  weir = await startWeir({ gatewayWaitSeconds: 1 });
  await weir.sql('CREATE CATALOG IF NOT EXISTS c; CREATE SCHEMA IF NOT EXISTS c.s');
});
afterEach(() => void vi.restoreAllMocks());
afterAll(() => weir?.stop());

/** A new filtered table, and a new user who may read it. Both have the name. */
async function fresh(): Promise<{ name: string; key: string; s3: S3Client }> {
  const name = `n${++cases}`;
  await weir.createTable(`c.s.${name}`, {
    columns: { id: 'integer', more: 'integer' },
    rows: [1, 2, 3].map((id) => [id, id]),
  });
  await weir.sql(`CREATE ROW FILTER f ON c.s.${name} AS (id <> 2);
    CREATE USER ${name}; GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG c TO ${name}`);
  const keys = await accessKeyFor(weir, name);
  return { name, key: keys.accessKeyId, s3: s3ClientOf(weir, keys) };
}

/** Keeps counting or building from starting, until it is released or its signal ends it. */
function hold(step: 'counting' | 'building'): { signals: AbortSignal[]; release(): void } {
  const signals: AbortSignal[] = [];
  let release!: () => void;
  const released = new Promise<void>((resolve) => (release = resolve));
  const gate = (signal: AbortSignal): Promise<void> =>
    new Promise((resolve, reject) => {
      signals.push(signal);
      signal.addEventListener('abort', () => reject(signal.reason));
      void released.then(resolve);
    });
  const [counts, cache] = [weir.service(CountStore), weir.service(RewriteCache)];
  const [count, build] = [counts.count.bind(counts), cache.build.bind(cache)];
  if (step === 'counting')
    vi.spyOn(counts, 'count').mockImplementation((...args) =>
      gate(args[2].signal!).then(() => count(...args)),
    );
  else
    vi.spyOn(cache, 'build').mockImplementation((...args) =>
      gate(args[1].signal!).then(() => build(...args)),
    );
  return { signals, release };
}

async function fileOf(s3: S3Client, name: string): Promise<string> {
  const { Contents } = await s3.send(new ListObjectsV2Command({ Bucket, Prefix: `c/s/${name}/data/` }));
  return Contents![0]!.Key!;
}

const fetched = async (s3: S3Client, Key: string): Promise<string> =>
  (await s3.send(new GetObjectCommand({ Bucket, Key }))).Body!.transformToString();

async function eventually<T>(request: () => Promise<T>): Promise<T> {
  return vi.waitFor(request, PATIENCE);
}

test.each(['counting', 'building'] as const)(
  'slow %s is told to retry, and goes on meanwhile',
  async (step) => {
    const { name, s3 } = await fresh();
    const key = step === 'building' ? await eventually(() => fileOf(s3, name)) : undefined;
    const read = async (): Promise<string> => fetched(s3, key ?? (await fileOf(s3, name)));
    const { signals, release } = hold(step);
    await expect(read()).rejects.toMatchObject({
      name: 'SlowDown',
      message: expect.stringContaining('PREPARE TABLE'),
    });
    release();
    expect(await eventually(read)).toMatch(/^PAR1/);
    expect(signals).toHaveLength(1);
  },
);

test.each([
  ['counting', undefined, /PREPARE TABLE/],
  ['building', ['id', 'more'], /PREPARE TABLE/],
  ['building', ['id'], /Try again shortly\.$/],
] as const)(
  'slow %s of %j for Iceberg suggests PREPARE TABLE only if that helps',
  async (step, select, advice) => {
    const { name } = await fresh();
    const table = await IcebergTable.load(await weir.as(name), name);
    const url = select ? (await table.plan({ select }))[0]! : table.snapshots.at(-1)!['manifest-list'];
    const { release } = hold(step);
    await expect(table.get(url)).rejects.toMatchObject({
      name: 'SlowDown',
      message: expect.stringMatching(advice),
    });
    release();
  },
);

test.each([
  ['counting', 'DROP USER $name', 'UNAUTHENTICATED'],
  ['counting', "DROP ACCESS KEY '$key'", 'UNAUTHENTICATED'],
  ['counting', 'REVOKE SELECT ON CATALOG c FROM $name', 'NOT_FOUND'],
  ['counting', 'CREATE ROW FILTER g ON c.s.$name AS (id <> 3)', 'PERMISSION_DENIED'],
  ['building', 'DROP USER $name', 'UNAUTHENTICATED'],
] as const)('%s stops after %s', async (step, sql, code) => {
  const { name, key, s3 } = await fresh();
  const file = step === 'building' ? await eventually(() => fileOf(s3, name)) : undefined;
  const { signals } = hold(step);
  await expect(file ? fetched(s3, file) : fileOf(s3, name)).rejects.toMatchObject({ name: 'SlowDown' });
  await expect.poll(() => signals.map(({ aborted }) => aborted), PATIENCE).toEqual([false]);
  await weir.sql(sql.replace('$name', name).replace('$key', key));
  await expect.poll(() => signals[0]!.reason?.code, PATIENCE).toBe(code);
});

test('PREPARE TABLE is a job whose record has no count', async () => {
  const { name } = await fresh();
  const reader = await weir.as(name);
  const { release } = hold('building');
  const preparing = reader.rows(`PREPARE TABLE c.s.${name}`);
  const job = { kind: 'PREPARE TABLE', object: `c.s.${name}`, step: 'building', total: 100 };
  await expect
    .poll(() => reader.rows('SHOW JOBS'), PATIENCE)
    .toMatchObject([{ ...job, state: 'RUNNING', done: 0 }]);
  release();
  expect(await preparing).toEqual([{ principal: name, version: 1, files: 1, files_rewritten: 1 }]);
  const [ended] = await reader.rows('SHOW JOBS');
  expect(ended).toMatchObject({ ...job, state: 'SUCCEEDED', done: 100 });
  expect(JSON.stringify(ended!['result'])).not.toContain('files');
});

test.each([
  ["CANCEL JOB '$job'", 'CANCELLED'],
  ['DROP USER $name', 'FAILED'],
])('PREPARE TABLE for another stops after %s', async (sql, state) => {
  const { name } = await fresh();
  const { signals } = hold('counting');
  const refusal = weir.refusal(`PREPARE TABLE c.s.${name} FOR ${name}`);
  await expect.poll(() => signals.length, PATIENCE).toBe(1);
  const jobs = () => weir.rows(`SHOW JOBS ON TABLE c.s.${name}`);
  await weir.sql(sql.replace('$name', name).replace('$job', String((await jobs())[0]!['job_id'])));
  await refusal;
  expect([signals[0]!.aborted, await jobs()]).toMatchObject([true, [{ state }]]);
});
