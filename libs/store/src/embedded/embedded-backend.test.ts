import { Worker } from 'node:worker_threads';
import { afterAll, beforeAll, expect, it, vi } from 'vitest';
import { createEmbeddedDatabase, type TestDatabase } from '../../../../test/support/database.js';
import type { Backend } from '../connection/pool.js';
import { startEmbedded } from './embedded-backend.js';
import { maintain } from './maintenance.js';

const posted = vi.spyOn(Worker.prototype, 'postMessage');
let store: TestDatabase;
let backend: Backend;

beforeAll(async () => {
  store = await createEmbeddedDatabase();
  backend = await startEmbedded(store.dataDirectory);
  await backend.pool.rows('CREATE TABLE numbers AS SELECT generate_series(1, 1000) AS n');
});
afterAll(async () => {
  await backend.close();
  await store.drop();
});

it('vacuums and analyzes the tables that have changed, once', async () => {
  await backend.pool.rows('DELETE FROM numbers WHERE n > 400');
  await maintain(backend.pool);
  await maintain(backend.pool);
  expect(
    await backend.pool.rows(
      `SELECT reltuples, vacuum_count FROM pg_class JOIN pg_stat_user_tables ON relid = oid WHERE oid = 'numbers'::regclass`,
    ),
  ).toEqual([{ reltuples: 400, vacuum_count: '1' }]);
});

it('fails the open transaction when its thread dies, and then recovers', async () => {
  const connection = backend.pool.connection();
  await connection.begin('READ COMMITTED', 'DELETE FROM numbers');
  await (posted.mock.contexts.at(-1) as Worker).terminate();
  await expect(connection.commit()).rejects.toMatchObject({ code: 'DATABASE_UNAVAILABLE' });
  await connection.close();
  expect(await backend.pool.rows('SELECT count(*)::int FROM numbers')).toEqual([{ count: 400 }]);
});
