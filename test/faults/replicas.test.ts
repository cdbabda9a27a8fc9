import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { accessKeyFor } from '../gateway/client.fixture.js';
import { Random } from '../properties/random.fixture.js';
import { WeirClient } from '../support/client.js';
import { startCluster, type Cluster } from './cluster.fixture.js';
import { DOORS, type Reader } from './doors.fixture.js';
import { Load } from './load.fixture.js';

const SECONDS = Number(process.env['WEIR_FAULT_SECONDS'] ?? 30);
const SEED = Number(process.env['WEIR_TEST_SEED'] ?? 1);
/** A killed server's job is taken over once its lease and the queue's heartbeat have run out. */
const SETTLING = { timeout: 300_000, interval: 1000 };

const random = new Random(SEED);
let cluster: Cluster;
let load: Load;
let steady: Reader;

async function query<Row extends object>(sql: string) {
  const client = new pg.Client(cluster.postgres.url);
  await client.connect();
  return (await client.query<Row>(sql).finally(() => client.end())).rows;
}

const ready = () =>
  Promise.all(cluster.replicas.map(async ({ url }) => (await fetch(`${url}/health/ready`)).status));

const FAULTS: Record<string, () => Promise<void>> = {
  async kill() {
    const replica = random.pick(cluster.replicas);
    expect(replica.internalErrors).toEqual([]);
    await replica.kill();
    await replica.start();
  },
  async database() {
    await cluster.postgres.crash();
    load.leaks.push(...(await load.read(steady)).map((door) => `${door} served while the database was down`));
    expect(await ready()).toEqual([503, 503]);
    await sleep(random.below(2000));
    await cluster.postgres.resume();
    await vi.waitFor(async () => expect(await ready()).toEqual([200, 200]), SETTLING);
  },
  ...Object.fromEntries(
    (['stalled', 'failing', 'deaf'] as const).map((mood) => [
      mood,
      async () => {
        cluster.storage.mood = mood;
        await sleep(1000 + random.below(2000));
        cluster.storage.mood = 'well';
      },
    ]),
  ),
};

async function megabytes() {
  const sizes = cluster.replicas.map(async ({ url }) => {
    const text = await (await new WeirClient(url, cluster.admin.token).fetch('/metrics')).text();
    return Math.round(Number(/^process_resident_memory_bytes (\d+)/m.exec(text)?.[1]) / 2 ** 20);
  });
  return (await Promise.all(sizes)).join(' and ');
}

beforeAll(async () => {
  cluster = await startCluster();
  const { admin, minio, storage } = cluster;
  await admin.sql(`
    CREATE STORAGE CREDENTIAL keys WITH (endpoint = '${storage.endpoint}',
      access_key_id = '${minio.options.accessKeyId}', secret_access_key = '${minio.options.secretAccessKey}');
    CREATE EXTERNAL LOCATION lake URL '${minio.url}/zone' WITH (STORAGE CREDENTIAL keys);
    CREATE CATALOG c MANAGED LOCATION '${minio.url}/zone/c'; CREATE SCHEMA c.s;
    CREATE TABLE c.s.secret (id INT, word STRING); INSERT INTO c.s.secret VALUES (1, 'one'), (2, 'two');
    CREATE TABLE c.s.events (id INT, day DATE)
      TBLPROPERTIES ('weir.retention.column' = 'day', 'weir.retention.duration' = '30 days');
    CREATE USER steady; CREATE USER whole; CREATE USER filtered;
    GRANT USE CATALOG, USE SCHEMA ON CATALOG c TO everyone; GRANT SELECT ON TABLE c.s.secret TO steady;
    CREATE ROW FILTER one ON c.s.secret AS (id = 1) EXCEPT steady, whole, admin`);
  const readers = ['steady', 'whole', 'filtered'].map(async (name) => ({
    name,
    token: (await admin.as(name)).token,
    keys: await accessKeyFor(admin, name),
  }));
  const [first, ...others] = await Promise.all(readers);
  steady = first!;
  const { table } = await admin.graphql<{ table: { id: string } }>('{ table(name: "c.s.secret") { id } }');
  load = new Load(cluster, random, table.id);
  load.start(others);
});

afterAll(async () => {
  await load?.stop();
  await cluster?.stop();
});

test(
  'every fault passes, and both replicas then serve at every door',
  { timeout: SECONDS * 1000 + 600_000 },
  async () => {
    const started = performance.now();
    const elapsed = () => Math.round((performance.now() - started) / 1000);
    // Kills end halfway, so that the second half shows whether memory grows.
    for (let round = 0; round === 0 || elapsed() < SECONDS; round++) {
      const order = Object.keys(FAULTS).map((name) => ({ name, rank: random.below(1000) }));
      for (const { name } of order.sort((a, b) => a.rank - b.rank)) {
        await sleep(1000 + random.below(2000));
        if (name !== 'kill' || round === 0 || elapsed() < SECONDS / 2) await FAULTS[name]!();
      }
      console.log(`${elapsed()} s: ${await megabytes()} MB resident`);
    }
    await load.stop();
    expect(await load.read(steady)).toEqual(Object.keys(DOORS));
    expect(
      cluster.replicas.flatMap(({ crashes, internalErrors }) => [...crashes, ...internalErrors]),
    ).toEqual([]);
    const { revocations, schemas, rows, jobs, auditedRequests } = load;
    console.log(
      `Acknowledged: ${revocations} revocations, ${schemas.length} schemas, ${rows.acknowledged.length} of ${rows.tried} commits, ${jobs.length} jobs, ${auditedRequests.length} reads`,
    );
  },
);

test('nothing was served against a revocation, or without the database', () => {
  expect(load.revocations).toBeGreaterThan(0);
  expect(load.leaks).toEqual([]);
});

test('every acknowledged change is there', async () => {
  const names = (await cluster.admin.rows('SHOW SCHEMAS IN c')).map(({ name }) => name);
  expect(load.schemas).not.toEqual([]);
  expect(load.schemas.filter((name) => !names.includes(name))).toEqual([]);
});

test('every acknowledged job runs to an end', { timeout: SETTLING.timeout + 10_000 }, async () => {
  expect(load.jobs).not.toEqual([]);
  await vi.waitFor(
    async () =>
      expect(await query('SELECT kind, state FROM jobs WHERE finished_at IS NULL AND in_queue')).toEqual([]),
    SETTLING,
  );
  const ended = await query<{ id: string; error_code: string | null }>(
    'SELECT id, error_code FROM jobs WHERE attempts > 0',
  );
  expect(load.jobs.filter((id) => !ended.some((job) => job.id === id))).toEqual([]);
  expect(ended.filter(({ error_code }) => error_code === 'INTERNAL')).toEqual([]);
});

test('every acknowledged commit is there once, after compaction and expiry', async () => {
  await cluster.admin.sql('ENFORCE RETENTION ON TABLE c.s.events');
  const ids = (await cluster.admin.rows('SELECT id FROM c.s.events')).map(({ id }) => Number(id));
  expect(load.rows.acknowledged).not.toEqual([]);
  expect(load.rows.acknowledged.filter((id) => !ids.includes(id))).toEqual([]);
  expect(ids.filter((id, index) => id < 0 || ids.indexOf(id) < index)).toEqual([]);
});

test('every commit is harvested once, without being asked', async () => {
  const history = await cluster.admin.rows('DESCRIBE HISTORY c.s.events LIMIT 1');
  const versions = Array.from({ length: Number(history[0]?.['version']) + 1 }, (_, version) => ({ version }));
  const harvested = `SELECT version::int FROM harvested_commits JOIN securables ON id = table_id WHERE name = 'events' ORDER BY 1`;
  await vi.waitFor(async () => expect(await query(harvested)).toEqual(versions), {
    ...SETTLING,
    timeout: 100_000,
  });
});

test('every served read is in the audit trail, and the chain verifies', async () => {
  const records = await query<{ id: string }>(
    `SELECT details::json ->> 'requestId' AS id FROM audit_records WHERE outcome <> 'DENIED'`,
  );
  const recorded = new Set(records.map(({ id }) => id));
  expect(load.auditedRequests.filter((id) => !recorded.has(id))).toEqual([]);
  expect(await cluster.admin.rows('VERIFY AUDIT')).toMatchObject([{ ok: true }]);
});
