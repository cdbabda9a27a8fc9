import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { LogFolder } from '../../libs/governed-read/src/files/gateway/log-folder.js';
import { accessKeyFor, gatewayUrlOf, s3ClientOf } from '../gateway/client.fixture.js';
import { dateCommits, ServedLog } from '../gateway/history.fixture.js';
import { expectedRows, installPolicySet, TABLES } from '../gateway/policy-set.fixture.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import { duckdbPackages } from './tools/duckdb.js';
import { runPython } from './tools/python.js';

const SCRIPT = join(import.meta.dirname, 'gateway_clients.py');
const MANUAL = readFileSync(join(import.meta.dirname, '../../docs/gateway.md'), 'utf8');
const EXAMPLES = [...MANUAL.matchAll(/```python\n(.*?)```/gs)].map(([, code]) => code!);
const ENGINES = ['sharing', 'delta_rs', 'polars', 'polars_catalog', 'duck'];
const CASES = (['ana', 'bo'] as const).flatMap((reader) => TABLES.map((table) => [reader, table] as const));
const BY_PATH = ['delta_rs', 'polars', 'duck'];
const TYPED = [
  [1, '2024-05-01 12:00:00', '2024-05-01', null],
  [2, '2024-05-02 12:00:00', null, 'a b/é=50%+?'],
];

const MOVED_AT = Date.UTC(2024, 0, 1);

let weir: TestWeir;
let stepped: ServedLog;
/** The versions whose checkpoints were fetched of the table that a handle polls. */
const polled = new Set<number>();
let got: Record<string, unknown>;

async function settingsOf(reader: string): Promise<object> {
  return {
    url: weir.url,
    endpoint: gatewayUrlOf(weir),
    token: (await weir.as(reader)).token,
    keys: await accessKeyFor(weir, reader),
    profile: (await weir.rows(`CREATE PROFILE FOR ${reader}`))[0]?.['profile'],
    packages: duckdbPackages(),
  };
}

/** The policy changes between delta-rs's listing of commit 2 and its fetching that. */
async function createRaced(): Promise<void> {
  await weir.sql(`CREATE TABLE c.s.raced (id INT, dept STRING) PARTITIONED BY (dept) LOCATION '${weir.lake}/raced';
    INSERT INTO c.s.raced VALUES (1, 'A'), (2, 'B'); CREATE ROW FILTER f ON c.s.raced AS (dept = 'A') EXCEPT admins`);
  const { find } = LogFolder.prototype;
  let change: Promise<unknown> | undefined;
  vi.spyOn(LogFolder.prototype, 'find').mockImplementation(async function (this: LogFolder, reading, key) {
    const name = reading.root.name.join('.');
    if (name === 'c.s.live' && reading.root.version === undefined && key.kind !== 'commit')
      polled.add(key.version);
    if (name !== 'c.s.raced' || key.kind !== 'commit' || key.version !== 2)
      return find.call(this, reading, key);
    await (change ??= weir.sql("CREATE ROW FILTER b ON c.s.raced AS (dept = 'B') EXCEPT admins"));
    const servable = await this['tables'].admit(reading.caller, reading.root);
    return find.call(this, { ...reading, servable }, key);
  });
}

beforeAll(async () => {
  weir = await startWeir();
  await installPolicySet(weir);
  await weir.createTable('c.s.live', { columns: { id: 'integer' }, rows: [[1], [2]] });
  await weir.createTable('c.s.empty', { columns: { id: 'integer' } });
  await weir.createTable('c.s.typed', {
    columns: { id: 'integer', at: { kind: 'timestamp_ntz' }, day: 'date', place: 'string' },
    partitionBy: ['day', 'place'],
    rows: TYPED,
  });
  await weir.sql(`
    CREATE VIEW c.s.joined AS SELECT p.id, p.email, a.site FROM c.s.plain p LEFT JOIN c.s.advanced a ON a.id = p.id;
    CREATE VIEW c.s.narrow AS SELECT id, email AS mail FROM c.s.plain WHERE site = 'S'`);
  await weir.sql(`CREATE TABLE c.s.widened (id INT, dept STRING) LOCATION '${weir.lake}/widened';
    INSERT INTO c.s.widened VALUES (1, 'A'), (2, 'B'); INSERT INTO c.s.widened VALUES (3, 'A');
    ALTER TABLE c.s.widened ADD COLUMN note STRING; INSERT INTO c.s.widened VALUES (4, 'A', 'new');
    CREATE ROW FILTER f ON c.s.widened AS (dept = 'A') EXCEPT admins`);
  const moves = join(weir.lake, 'moves');
  await weir.sql(`
    CREATE TABLE c.s.moves (id INT, dept STRING, n INT, place STRING) PARTITIONED BY (place) LOCATION '${moves}'
      TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true')`);
  // Commits that follow a checkpoint are fenced once the policy changes.
  const followed = new ServedLog(s3ClientOf(weir, await accessKeyFor(weir, 'ana')), 'c.s.moves');
  await followed.hint();
  await weir.sql(`
    INSERT INTO c.s.moves VALUES (1, 'A', 0, 'a b'), (2, 'A', 0, 'a b'), (3, 'B', 0, 'a b'), (4, 'B', 0, 'a b');
    DELETE FROM c.s.moves WHERE id = 4;
    UPDATE c.s.moves SET n = 1, dept = CASE id WHEN 2 THEN 'B' ELSE 'A' END`);
  await followed.list();
  await weir.sql("CREATE ROW FILTER f ON c.s.moves AS (dept = 'A') EXCEPT admins");
  await dateCommits(moves, MOVED_AT);
  await weir.sql(`CREATE TABLE c.s.stepped (id INT) LOCATION '${weir.lake}/stepped';
    INSERT INTO c.s.stepped VALUES (1), (2); INSERT INTO c.s.stepped VALUES (3); DELETE FROM c.s.stepped WHERE id = 3`);
  stepped = new ServedLog(s3ClientOf(weir, await accessKeyFor(weir, 'ana')), 'c.s.stepped');
  await stepped.list();
  await weir.sql('CREATE ROW FILTER f ON c.s.stepped AS (id > 1) EXCEPT admins');
  await createRaced();
  const settings = { ana: await settingsOf('ana'), bo: await settingsOf('bo') };
  const reads = (calls: string[]): object =>
    Object.fromEntries(
      calls.flatMap((call) =>
        CASES.map(([reader, table]) => [`${call} ${reader} ${table}`, { ...settings[reader], call, table }]),
      ),
    );
  const statements = [
    'INSERT INTO c.s.live VALUES (3)',
    'INSERT INTO c.s.live VALUES (4); DELETE FROM c.s.live WHERE id = 1',
    'CREATE ROW FILTER f ON c.s.live AS (id > 2) EXCEPT admins',
    'INSERT INTO c.s.live VALUES (5)',
  ];
  const asAna = (call: string, more: object): object => ({ ...settings.ana, call, ...more });
  got = {
    ...(await runPython(SCRIPT, {
      ...reads(ENGINES),
      ...Object.fromEntries(
        EXAMPLES.map((code) => [code, asAna('example', { code: code.replaceAll(/(\/|")t"/g, '$1plain"') })]),
      ),
      ...Object.fromEntries(
        ENGINES.flatMap((call) =>
          ['joined', 'narrow', 'widened'].map((table) => [`${table} ${call}`, asAna(call, { table })]),
        ),
      ),
      empty: asAna('polars', { table: 'empty' }),
      ...Object.fromEntries(BY_PATH.map((call) => [`typed ${call}`, asAna(call, { table: 'typed' })])),
      ...Object.fromEntries(BY_PATH.map((call) => [`stepped ${call}`, asAna(call, { table: 'stepped' })])),
      live: asAna('long_lived', { table: 'live', admin: weir.token, statements }),
      raced: asAna('long_lived', {
        table: 'raced',
        admin: weir.token,
        where: "dept = 'B'",
        statements: [3, 4].map((id) => `INSERT INTO c.s.raced VALUES (${id}, 'B')`),
      }),
      history: asAna('history', { table: 'moves', time: new Date(MOVED_AT + 150_000).toISOString() }),
      old: asAna('delta_rs', { table: 'live/_versions/2' }),
    })),
    ...(await runPython(SCRIPT, reads(['uc']))),
  };
}, 400_000);
afterAll(() => weir?.stop());

describe.each(CASES)('what %s sees of the %s table', (reader, table) => {
  test("in Weir's SQL", async () => {
    const rows = await (await weir.as(reader)).rows(`SELECT * FROM c.s.${table} ORDER BY id`);
    expect(rows).toEqual(expectedRows(reader, table));
  });

  test.each([...ENGINES, 'uc'])('in %s', (engine) => {
    expect(got[`${engine} ${reader} ${table}`]).toEqual(expectedRows(reader, table));
  });
});

test("the manual's examples run", () => {
  expect(EXAMPLES.map((code) => got[code])).toEqual([
    expectedRows('ana', 'plain'),
    expectedRows('ana', 'plain'),
  ]);
});

test.each(ENGINES)('a joined view and a view of one table, in %s', (engine) => {
  const sites = { 1: null, 3: 'N', 5: null, 7: 'S' };
  expect(got[`joined ${engine}`]).toEqual(
    Object.entries(sites).map(([id, site]) => ({ id: Number(id), email: `******${id}@example.org`, site })),
  );
  expect(got[`narrow ${engine}`]).toEqual([5, 7].map((id) => ({ id, mail: `******${id}@example.org` })));
});

test.each(ENGINES)('files from before a new column, in %s', (engine) => {
  expect(got[`widened ${engine}`]).toEqual(
    [1, 3, 4].map((id) => ({ id, dept: 'A', note: id === 4 ? 'new' : null })),
  );
});

test('an empty table', () => {
  expect(got['empty']).toEqual([]);
});

test.each(BY_PATH)('partition values, and a type that needs a table feature, in %s', (engine) => {
  expect(got[`typed ${engine}`]).toEqual(TYPED.map(([id, at, day, place]) => ({ id, at, day, place })));
});

test('a long-lived handle finishes on its snapshot, follows commits, and is refused the rows of an old policy', () => {
  expect(got['live']).toEqual([
    [1, 2],
    [
      [1, 2],
      [1, 2, 3],
      [1, 2, 3],
    ],
    [
      [1, 2, 3],
      [2, 3, 4],
      [2, 3, 4],
    ],
    // delta-rs reads the log again only where the version has moved.
    ['refused', 'refused', [3, 4]],
    ['refused', [3, 4, 5], [3, 4, 5]],
  ]);
});

test('a handle reads no new checkpoint until the policy changes', () => {
  expect([...polled]).toEqual([1, 4, 5]);
});

test('a handle whose update meets a change of policy gives no rows of two policies, and recovers', () => {
  expect(got['raced']).toEqual([
    [],
    [[], expect.stringContaining('What'), [2, 3]],
    [expect.stringContaining('What'), [2, 3, 4], [2, 3, 4]],
  ]);
});

test('time travel by version and by time, in delta-rs and Polars', () => {
  const [before, after] = [
    [1, 2],
    [1, 3],
  ];
  expect(got['history']).toMatchObject({
    versions: [[], before, before, after],
    polars: [before, after],
    byTime: [2, before],
    operations: ['UPDATE', null, 'WRITE', null],
  });
});

test('the change feed has what moved into the view and out of it, and nothing of a hidden delete', () => {
  expect((got['history'] as { changes: unknown }).changes).toEqual([
    [1, 1, 'insert', 'a b'],
    [1, 2, 'insert', 'a b'],
    [3, 1, 'update_postimage', 'a b'],
    [3, 1, 'update_preimage', 'a b'],
    [3, 2, 'delete', 'a b'],
    [3, 3, 'insert', 'a b'],
  ]);
});

test("Spark's detour misleads no other engine, and the padding of a checkpoint is not fetched", async () => {
  expect((await stepped.checkpoints()).at(-1)).toBe(4);
  expect(BY_PATH.map((call) => got[`stepped ${call}`])).toEqual(BY_PATH.map(() => [{ id: 2 }]));
  // A restart finishes the records that are open.
  weir = await weir.restart();
  for (const table of ['stepped', 'moves']) {
    const records = await weir.rows(`SHOW AUDIT FOR TABLE c.s.${table}`);
    const bytes = records.reduce((sum, record) => sum + Number(record['bytes']), 0);
    expect(bytes).toBeGreaterThan(0);
    expect(bytes).toBeLessThan(16 * 2 ** 20);
  }
});

test("an old version is read under today's policies", () => {
  expect(got['old']).toEqual([{ id: 3 }]);
});
