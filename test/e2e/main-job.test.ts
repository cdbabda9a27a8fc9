import { cp, mkdir, mkdtemp, readFile, realpath, rm, stat } from 'node:fs/promises';
import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { WeirClient } from '../support/client.js';
import { runWeir, WeirProcess, type Finished } from '../support/command.js';
import { createTestDatabase, type TestDatabase } from '../support/database.js';
import { writeTable } from '../support/tables.js';

const CORPUS = process.env['WEIR_DELTA_CORPUS'];
const QUERY = 'SELECT id, phone FROM clinic.care.patients ORDER BY id';
const SEEN = {
  ana: [
    { id: 1, phone: '****0101' },
    { id: 3, phone: '****0103' },
  ],
  ben: [{ id: 2, phone: '****0102' }],
  eve: [],
};

let database: TestDatabase;
let lake: string;
let server: WeirProcess;
let admin: WeirClient;
const tokens = new Map<string, string>();

function serve(...flags: string[]): WeirProcess {
  const args = ['serve', '--data-dir', database.dataDirectory, '--port', '0', '--allow-path', lake, ...flags];
  return new WeirProcess(args, { WEIR_DATABASE_URL: database.databaseUrl });
}

async function start(): Promise<void> {
  server = serve();
  const url = await server.url();
  admin = new WeirClient(url, (await readFile(join(database.dataDirectory, 'admin.token'), 'utf8')).trim());
}

function sql(statements: string, token = admin.token): Promise<Finished> {
  return runWeir(['sql', '--format', 'json', statements], { WEIR_URL: admin.url, WEIR_TOKEN: token });
}

async function rows(statements: string, token?: string): Promise<Record<string, unknown>[]> {
  const { status, stdout, stderr } = await sql(statements, token);
  if (status !== 0) throw new Error(stderr);
  return JSON.parse(stdout);
}

async function seenByEach(): Promise<unknown> {
  return Object.fromEntries(
    await Promise.all([...tokens].map(async ([name, token]) => [name, await rows(QUERY, token)])),
  );
}

function expectOneMessage({ status, stdout, stderr }: Finished, message: RegExp): void {
  expect(stderr).toMatch(/^weir: .*\n$/);
  expect(stderr).toMatch(message);
  expect({ status, stdout }).toEqual({ status: 1, stdout: '' });
}

beforeAll(async () => {
  database = await createTestDatabase();
  lake = await realpath(await mkdtemp(join(tmpdir(), 'weir-lake-')));
  await start();
});

afterAll(async () => {
  await server?.stop('SIGKILL');
  await database?.drop();
  await rm(lake, { recursive: true, force: true });
});

// The tests tell one story, in order.

test("only its owner can read the first admin's token", async () => {
  expect((await stat(join(database.dataDirectory, 'admin.token'))).mode & 0o777).toBe(0o600);
});

test('a steward governs a table, and each reader gets only their rows', async () => {
  const location = await writeTable(join(lake, 'patients'), {
    columns: { id: 'long', phone: 'string', dept: 'string' },
    partitionBy: ['dept'],
    rows: [
      [1, '555-0101', 'CARDIO'],
      [2, '555-0102', 'ONCO'],
      [3, '555-0103', 'CARDIO'],
      [4, '555-0104', null],
    ],
  });
  await rows(`
    CREATE CATALOG clinic; CREATE SCHEMA clinic.care;
    CREATE TABLE clinic.care.patients USING DELTA LOCATION '${location}';
    CREATE USER ana WITH ATTRIBUTES (dept = 'CARDIO');
    CREATE USER ben WITH ATTRIBUTES (dept = 'ONCO');
    CREATE USER eve WITH ATTRIBUTES (dept = "x' OR '1'='1");
    CREATE GROUP doctors; ALTER GROUP doctors ADD ana, ben, eve;
    GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG clinic TO doctors;
    CREATE ROW FILTER own ON clinic.care.patients AS (dept = current_user_attribute('dept'))`);
  await admin.graphql(`mutation {
    changeTags(on: {kind: TABLE, name: "clinic.care.patients"}, column: "phone", set: [{key: "pii", value: "phone"}]) { warnings }
    createColumnMask(name: "phones", on: {kind: CATALOG, name: "clinic"}, withTags: [{key: "pii"}], mask: {kind: LAST, count: 4}) { warnings }
  }`);
  for (const name of Object.keys(SEEN)) tokens.set(name, (await admin.as(name)).token);

  expect(await seenByEach()).toEqual(SEEN);
  expect(await rows('EXPLAIN FOR ana SELECT * FROM clinic.care.patients')).toMatchObject([
    { predicate: expect.stringContaining("'CARDIO'"), files_total: 3, files_skipped: 2 },
  ]);
});

test.skipIf(!CORPUS)('the same holds for a table that Spark wrote (needs WEIR_DELTA_CORPUS)', async () => {
  const location = join(lake, 'letters');
  await cp(join(CORPUS ?? '', 'dat-basic-partitioned/table'), location, { recursive: true });
  await rows(`
    CREATE TABLE clinic.care.letters USING DELTA LOCATION '${location}';
    ALTER TABLE clinic.care.letters ALTER COLUMN a_float SET TAGS (secret);
    CREATE ROW FILTER own ON clinic.care.letters AS (letter = substring(current_user(), 1, 1));
    CREATE COLUMN MASK secrets ON clinic.care.letters USING NULL WITH TAGS (secret) EXCEPT ben`);
  const query = 'SELECT * FROM clinic.care.letters ORDER BY number';
  expect(await rows(query, tokens.get('ana'))).toEqual([
    { letter: 'a', number: 1, a_float: null },
    { letter: 'a', number: 4, a_float: null },
  ]);
  expect(await rows(query, tokens.get('ben'))).toEqual([{ letter: 'b', number: 2, a_float: 2.2 }]);
});

describe('bad input gets one clear message and changes nothing', () => {
  const state = () =>
    admin.graphql(
      '{ schema(name: "clinic.care") { tables { nodes { name policies { nodes { name } } } } } }',
    );
  const register = (path: string) => `CREATE TABLE clinic.care.other USING DELTA LOCATION '${path}'`;
  const filter = (text: string) => `CREATE ROW FILTER other ON clinic.care.patients AS (${text})`;

  test.each<[string, () => string, RegExp]>([
    ['a missing path', () => register(join(lake, 'missing')), /missing does not exist/],
    ['a folder that is no Delta table', () => register(join(lake, 'plain')), /not a Delta table/],
    ['a path outside the allowed ones', () => register(join(lake, '../elsewhere')), /allowed/],
    ['a location already registered', () => register(join(lake, 'patients')), /clinic\.care\.patients/],
    ['a filter on an unknown column', () => filter("dpt = 'x'"), /dpt.*Did you mean dept\?/],
    ['a filter of the wrong type', () => filter('id + 1'), /BOOLEAN/],
    ['a mistyped statement', () => 'SELEC 1', /line 1, column 1.*SELECT/],
  ])('%s', async (_, statement, message) => {
    await mkdir(join(lake, 'plain/notes'), { recursive: true });
    const before = await state();
    expectOneMessage(await sql(statement()), message);
    expect(await state()).toEqual(before);
  });

  test('a bad token', async () => {
    const finished = await sql('CREATE CATALOG intruded', 'wrong-secret');
    expectOneMessage(finished, /token/);
    expect(finished.stderr).not.toContain('wrong-secret');
    expect(await admin.rows("SHOW CATALOGS LIKE 'intruded'")).toEqual([]);
  });

  test('a port in use', async () => {
    const { port } = new URL(admin.url);
    const unused = join(lake, 'unused');
    expectOneMessage(
      await serve('--port', port, '--data-dir', unused).finished,
      new RegExp(`Port ${port} .* in use`),
    );
    expect(existsSync(unused)).toBe(false);
  });

  test.skipIf(process.env['WEIR_TEST_DATABASE_URL'])('a second server on the embedded database', async () => {
    expectOneMessage(await serve().finished, /in use by another Weir server/);
    expect((await admin.fetch('/health/ready')).status).toBe(200);
  });
});

test('the log holds no token and no SQL', () => {
  const entries = server.stderr
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(entries).toContainEqual(
    expect.objectContaining({ route: '/api/sql', status: 200, principal: 'ana' }),
  );
  for (const secret of [admin.token, ...tokens.values(), 'wrong-secret', 'CARDIO', 'SELECT', 'changeTags']) {
    expect(server.stderr).not.toContain(secret);
  }
});

test('every acknowledged change survives kill -9', async () => {
  const acknowledged: string[] = [];
  const writers = ['a', 'b', 'c'].map(async (writer) => {
    for (let count = 0; ; count += 1) {
      await admin.sql(`CREATE USER late_${writer}${count}`);
      if (acknowledged.push(`late_${writer}${count}`) === 20) await server.stop('SIGKILL');
    }
  });
  await Promise.allSettled(writers);
  expect(acknowledged.length).toBeGreaterThanOrEqual(20);

  await start();
  const { principals } = await admin.graphql<{ principals: { nodes: { name: string }[] } }>(
    '{ principals(like: "late*") { nodes { name } } }',
  );
  expect(principals.nodes.map(({ name }) => name)).toEqual(expect.arrayContaining(acknowledged));
  expect(await seenByEach()).toEqual(SEEN);
  expect(await rows('VERIFY AUDIT')).toMatchObject([{ ok: true }]);
});

test('SIGTERM stops the server cleanly, and then weir sql says that it is gone', async () => {
  expect((await server.stop()).status).toBe(0);
  expectOneMessage(
    await sql('SELECT 1'),
    /Cannot reach Weir at http:\/\/127\.0\.0\.1:\d+: nothing is listening/,
  );
});
