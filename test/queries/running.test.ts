import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { StatementRunner } from '#lib/statements';
import { Database } from '#lib/store/internal';
import type { WeirClient } from '../support/client.js';
import { startWeir, type TestWeir } from '../support/weir.js';

const MB = 2 ** 20;
const POLL = { timeout: 20_000, interval: 100 };
const ENDLESS = 'SELECT max(a.id + b.id + c.id + d.id) AS n FROM c.s.t a, c.s.t b, c.s.t c, c.s.t d';
const PAIRS = 'SELECT a.id, sha2(concat(a.word, b.word), 256) AS pair FROM c.s.t a, c.s.t b';
const ROWS = Array.from({ length: 3000 }, (_, id) => [id, `word ${id}`]);

async function startWithTable(options: Parameters<typeof startWeir>[0]): Promise<TestWeir> {
  const weir = await startWeir(options);
  await weir.createTable('c.s.t', { columns: { id: 'long', word: 'string' }, rows: ROWS });
  return weir;
}

describe('running queries', () => {
  let weir: TestWeir;
  /** On PostgreSQL, another replica. */
  let other: TestWeir;
  let userCount = 0;
  beforeAll(async () => {
    weir = await startWithTable({});
    other = process.env['WEIR_TEST_DATABASE_URL'] ? await weir.replica() : weir;
  });
  afterAll(async () => {
    if (other !== weir) await other.stop();
    await weir.stop();
  });

  async function newUser(): Promise<{ name: string; client: WeirClient }> {
    const name = `user${userCount++}`;
    await weir.sql(
      `CREATE USER ${name}; GRANT USE CATALOG, USE SCHEMA, SELECT, CREATE TABLE ON CATALOG c TO ${name}`,
    );
    return { name, client: await weir.as(name) };
  }
  const stored = () => weir.service(Database).query('SELECT FROM running_queries');
  async function listed(): Promise<Record<string, unknown>> {
    await expect.poll(() => other.rows('SHOW QUERIES'), POLL).toHaveLength(1);
    return (await other.rows('SHOW QUERIES'))[0]!;
  }
  /** A query whose consumer has taken one batch, and so costs no CPU. */
  async function paused(sql: string, caller: Awaited<ReturnType<TestWeir['caller']>>) {
    const { rows } = await weir.service(StatementRunner).run(caller, sql);
    const batches = rows.values()[Symbol.asyncIterator]();
    await batches.next();
    return batches;
  }

  test('its owner and admins see and cancel a query, which is audited and leaves no text behind', async () => {
    const [ana, bo] = [await newUser(), await newUser()];
    const sql = `${ENDLESS} WHERE a.word <> 'secret'`;
    const ending = ana.client.refusal(sql);
    const query = await listed();
    expect(query).toMatchObject({ principal: ana.name, door: 'sql', state: 'RUNNING', statement: null });
    expect(await (await other.as(ana.name)).rows('SHOW QUERIES')).toEqual([{ ...query, statement: sql }]);
    const cancel = `CANCEL QUERY '${query['query_id']}'`;
    expect(await bo.client.rows('SHOW QUERIES')).toEqual([]);
    expect(await bo.client.refusal(cancel)).toEqual(await bo.client.refusal("CANCEL QUERY 'none'"));

    await other.sql(cancel);
    expect(await ending).toMatchObject({ code: 'CANCELLED', message: 'The query was cancelled by admin.' });
    expect(await stored()).toEqual([]);
    expect((await other.refusal(cancel)).code).toBe('NOT_FOUND');
    const audited = await weir.rows('SHOW AUDIT LIMIT 50');
    const outcomes = (action: string) =>
      audited.filter((row) => row['action'] === action).map((row) => `${row['principal']} ${row['outcome']}`);
    expect(outcomes('CANCEL QUERY').sort()).toEqual(['admin ALLOWED', `${bo.name} DENIED`]);
    expect(outcomes('SELECT')).toContain(`${ana.name} CANCELLED`);
  });

  test("a write's source is cancelled by its owner, and nothing is written", async () => {
    const { name, client } = await newUser();
    const sql = `CREATE TABLE c.s.copy AS ${ENDLESS}`;
    const ending = client.refusal(sql);
    const query = await listed();
    expect(query['statement']).toBe(sql);
    await (await other.as(name)).sql(`CANCEL QUERY '${query['query_id']}'`);
    expect((await ending).code).toBe('CANCELLED');
    expect((await weir.refusal('SELECT * FROM c.s.copy')).code).toBe('NOT_FOUND');
  });

  test('dropping a user ends its query', async () => {
    const { name, client } = await newUser();
    const ending = client.refusal(ENDLESS);
    await listed();
    await other.sql(`DROP USER ${name}`);
    expect((await ending).code).toBe('UNAUTHENTICATED');
  });

  test.each<[string, (name: string, tokenId: string) => Promise<unknown>]>([
    ['disabling its user', (name) => other.sql(`ALTER USER ${name} DISABLE`)],
    ['revoking its token', (_, tokenId) => other.sql(`REVOKE TOKEN '${tokenId}'`)],
    [
      'the expiry of its token',
      (_, tokenId) => {
        const database = other.service(Database);
        const sql = "UPDATE tokens SET expires_at = now() + interval '1 second' WHERE id = $1";
        return database.change(() => database.query(sql, [tokenId]));
      },
    ],
  ])('%s ends a scan that waits for its consumer', async (_, end) => {
    const { name } = await newUser();
    const caller = await weir.caller(name);
    const batches = await paused('SELECT id FROM c.s.t', caller);
    await listed();
    await end(name, caller.tokenId!);
    await expect.poll(stored, POLL).toEqual([]);
    await expect(batches.next()).rejects.toMatchObject({ code: 'UNAUTHENTICATED' });
  });

  test("a query outlasts an identity provider's token", async () => {
    const caller = {
      ...(await weir.caller()),
      tokenId: undefined,
      expiresAt: new Date(Date.now() + 3_600_000),
    };
    const batches = await paused('SELECT id FROM c.s.t', caller);
    caller.expiresAt.setTime(0);
    await listed();
    while (!(await batches.next()).done);
    expect(await stored()).toEqual([]);
  });

  test("a crashed replica's queries disappear", async () => {
    await weir.service(Database).query(`
      INSERT INTO running_queries
      SELECT gen_random_uuid(), gen_random_uuid(), name, 'sql', 'gone', 'SELECT 1', now(), now() - age
      FROM (VALUES ('crashed', interval '11 seconds'), ('alive', interval '0')) rows (name, age)`);
    expect(await other.rows('SHOW QUERIES')).toMatchObject([{ principal: 'alive' }]);
    expect(await stored()).toHaveLength(1);
  });
});

describe('a query that is too big', () => {
  let weir: TestWeir;
  beforeAll(async () => {
    weir = await startWithTable({ queryTimeoutSeconds: 5, queryMemoryBytes: 64 * MB, querySpillBytes: MB });
  });
  afterAll(() => weir.stop());

  test.each([
    [
      'WEIR_QUERY_TIMEOUT',
      'SELECT max(sha2(repeat(concat(a.word, b.word), 400), 256)) FROM c.s.t a, c.s.t b',
    ],
    [
      'WEIR_QUERY_MEMORY',
      'SELECT size(collect_list(a.id + b.id + c.id)) AS n FROM c.s.t a, c.s.t b, c.s.t c',
    ],
    ['WEIR_QUERY_SPILL', `${PAIRS} ORDER BY pair`],
    ['WEIR_QUERY_SPILL', `CREATE TABLE c.s.copy AS ${PAIRS} ORDER BY pair`],
  ])('is refused with the name of %s', async (setting, sql) => {
    const { code, message } = await weir.refusal(sql);
    expect([code, message]).toEqual(['LIMIT_EXCEEDED', expect.stringMatching(`${setting}.*Spark or Trino`)]);
    expect(await weir.rows('SELECT count(*) AS n FROM c.s.t')).toEqual([{ n: ROWS.length }]);
  });
});
