import { readdir, rm, utimes } from 'node:fs/promises';
import { GetObjectCommand, ListObjectsV2Command, type S3Client } from '@aws-sdk/client-s3';
import { parquetReadObjects } from 'hyparquet';
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { Browser } from '#lib/catalog';
import { RewriteCache } from '#lib/governed-read/internal';
import { Database } from '#lib/store/internal';
import { ServerClient } from '../../apps/cli/src/client/server-client.js';
import { PolicyServer } from '../../apps/cli/src/policy/server.js';
import { Session } from '../../libs/core/src/engine/session.js';
import { accessKeyFor, s3ClientOf } from '../gateway/client.fixture.js';
import { downloadTable } from '../gateway/download.fixture.js';
import type { WeirClient } from '../support/client.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import { download, linesOf, type Row, rowsIn, SharingClient, tablePath } from './client.fixture.js';
import { cachedRewrites, openClinic, ownDepartment, VISITS } from './clinic.fixture.js';

const UNITY = '/api/2.1/unity-catalog';
const JOINED = 'SELECT v.id, v.email, b.amount FROM c.base.visits v JOIN c.base.bills b ON b.id = v.id';

let weir: TestWeir;
let cardio: SharingClient;
let onco: SharingClient;
let ana: WeirClient;
let s3: S3Client;

const createBills = (name: string): Promise<string> =>
  weir.createTable(`c.base.${name}`, {
    columns: { id: 'integer', amount: 'integer', payer: 'string' },
    rows: [1, 2, 3, 4, 6].map((id) => [id, 10 * id, `payer${id}`]),
  });

beforeAll(async () => {
  weir = await startWeir();
  ({ cardio, onco } = await openClinic(weir));
  await weir.createTable('c.base.visits', VISITS);
  await weir.createTable('c.base.open', VISITS);
  await createBills('bills');
  await weir.sql(`
    CREATE SCHEMA c.s; CREATE USER ana WITH ATTRIBUTES (dept = 'ONCO');
    GRANT USE CATALOG ON CATALOG c TO ana; GRANT USE SCHEMA, SELECT ON SCHEMA c.s TO ana;
    ${ownDepartment('visits').replace('c.s.', 'c.base.')} EXCEPT admins;
    CREATE COLUMN MASK m ON c.base.visits COLUMN email AS (substring(email, 7, 1)) EXCEPT admins`);
  await share('joined', JOINED);
  ana = await weir.as('ana');
  s3 = s3ClientOf(weir, await accessKeyFor(weir, 'ana'));
});
afterEach(() => vi.restoreAllMocks());
afterAll(() => weir?.stop());

/** Creates `c.s.NAME`, shared as `sh.out.NAME`. */
const share = (name: string, query: string) =>
  weir.sql(`CREATE VIEW c.s.${name} AS ${query}; ALTER SHARE sh ADD VIEW c.s.${name} AS out.${name}`);
const shared = async (name: string, client = onco): Promise<Row[]> =>
  rowsIn(await client.files(`sh.out.${name}`));
const builds = (): number => weir.service(RewriteCache).counts.rewrites;

async function versionOf(name: string): Promise<number> {
  const { headers } = await onco.fetch(`${tablePath(`sh.out.${name}`)}/version`);
  return Number(headers.get('delta-table-version') ?? NaN);
}

async function throughGateway(name: string, client = s3): Promise<Row[]> {
  const { files } = await downloadTable(client, `c.s.${name}`);
  expect(files.map(({ bytes }) => bytes.length)).toEqual(files.map(({ size }) => size));
  const parts = files.map(({ bytes }) => parquetReadObjects({ file: new Uint8Array(bytes).buffer }));
  return (await Promise.all(parts)).flat().sort((a, b) => a['id'] - b['id']);
}

async function heldOf(name: string): Promise<string[]> {
  const { id } = await weir
    .service(Browser)
    .get(await weir.caller(), { kind: 'VIEW', name: ['c', 's', name] });
  const all = [...(await cachedRewrites(weir)), ...(await cachedRewrites(weir, 'counts'))];
  return all.filter((path) => path.includes(id));
}

const removeFiles = async (name: string): Promise<unknown> =>
  Promise.all((await heldOf(name)).filter((path) => path.endsWith('.parquet')).map((path) => rm(path)));

describe('a view of one table', () => {
  test("is served from the table's files, and its condition sees only masked values", async () => {
    await share('masked', "SELECT id, email AS mark, site FROM c.base.visits WHERE email <> '4'");
    await share('probe', "SELECT id FROM c.base.visits WHERE email LIKE 'person%'");
    const before = builds();
    const files = await onco.files('sh.out.masked');
    expect([files.map(({ partitionValues }) => partitionValues['site']).sort(), builds()]).toEqual([
      ['north', 'south'],
      before,
    ]);
    expect(await rowsIn(files)).toEqual([
      { id: 2, mark: '2', site: 'north' },
      { id: 6, mark: '6', site: 'south' },
      { id: 8, mark: '8', site: 'south' },
    ]);
    expect(await heldOf('masked')).toEqual([]);
    expect(await onco.files('sh.out.probe')).toEqual([]);
  });

  test('leaves no trace of the rows and columns that it leaves out', async () => {
    await share('narrow', 'SELECT id, dept FROM c.base.open WHERE id IN (2, 3)');
    const lines = await onco.query('sh.out.narrow');
    const [file, other] = await onco.files('sh.out.narrow');
    expect([JSON.parse(file!.stats!), other]).toMatchObject([
      { numRecords: 2, minValues: { id: 2 }, maxValues: { id: 3 } },
      undefined,
    ]);
    const all = JSON.stringify(lines) + Buffer.from(await download(file!)).toString('latin1');
    expect(all).not.toMatch(/person|email|north|site/);
  });

  test('passes a file untouched only where it changes no column', async () => {
    await share('swapped', 'SELECT id, email AS dept, dept AS email, site FROM c.base.open');
    await share('north', "SELECT * FROM c.base.open WHERE site = 'north'");
    expect((await shared('swapped'))[0]).toEqual({
      id: 1,
      dept: 'person1@example.org',
      email: 'CARDIO',
      site: 'north',
    });
    const before = builds();
    expect([await onco.ids('sh.out.north'), builds()]).toEqual([[1, 2, 3, 4], before]);
  });
});

describe('a computed view', () => {
  test.each([
    ['joined', undefined],
    [
      'totals',
      'SELECT min(id) AS id, site, avg(id) AS mean, collect_list(email) AS marks FROM c.base.visits GROUP BY site',
    ],
    ['top', 'SELECT id, NULL AS nothing FROM c.base.visits ORDER BY id DESC LIMIT 2'],
    ['nobody', `${JOINED} WHERE b.amount < 0`],
    ['constant', 'SELECT 1 AS id'],
  ])('gives the rows of SELECT at both doors: %s', async (name, query) => {
    if (query) await share(name, query);
    const selected = await ana.rows(`SELECT * FROM c.s.${name} ORDER BY id`);
    const rows = selected.map(({ nothing: _void, ...row }) => row);
    expect(rows.length === 0).toBe(name === 'nobody');
    expect(await throughGateway(name)).toEqual(rows);
    expect(await shared(name)).toEqual(rows);
  });

  test('is computed once for readers who see the same, and apart for those who do not', async () => {
    await share('same', 'SELECT max(id) AS id FROM c.base.open');
    await share('mine', "SELECT max(id) AS id, current_user_attribute('dept') AS dept FROM c.base.open");
    const before = builds();
    await Promise.all([shared('same'), shared('same', cardio), throughGateway('same')]);
    expect(builds()).toBe(before + 1);
    expect([await shared('mine'), await shared('mine', cardio)]).toEqual([
      [{ id: 8, dept: 'ONCO' }],
      [{ id: 8, dept: 'CARDIO' }],
    ]);
    expect(await shared('joined', cardio)).toEqual(
      [1, 3].map((id) => ({ id, email: `${id}`, amount: 10 * id })),
    );
  });

  test('has the same bytes when it is computed again, and a new version if it would not', async () => {
    await share(
      'sums',
      'SELECT site, first(email) AS one, sum(id / 7) AS total FROM c.base.open GROUP BY site',
    );
    const [file] = await onco.files('sh.out.sums');
    const bytes = await download(file!);
    await removeFiles('sums');
    expect(Buffer.from(await download(file!))).toEqual(Buffer.from(bytes));

    const version = await versionOf('sums');
    await removeFiles('sums');
    await weir
      .service(Database)
      .query(
        "UPDATE view_checksums SET checksum = 'other' WHERE name IN (SELECT name FROM view_checksums ORDER BY used_at DESC LIMIT 1)",
      );
    await expect(download(file!)).rejects.toThrow(/^403.*did not come out as they did before/);
    expect(await versionOf('sums')).toBe(version + 1);
    expect(await shared('sums')).toHaveLength(2);
  });

  test('stops when its reader leaves', async () => {
    await share('left', 'SELECT count(DISTINCT id) AS id FROM c.base.open');
    const leaving = new AbortController();
    const { run } = Session.prototype;
    let endless: Promise<unknown> | undefined;
    vi.spyOn(Session.prototype, 'run').mockImplementation(function (this: Session, sql) {
      if (!sql.includes(' AS part ')) return run.call(this, sql);
      const running = run.call(this, 'SELECT count(*) FROM range(1000000000000) WHERE range % 7 = 8');
      endless = running;
      leaving.abort();
      return running;
    });
    await expect(onco.post(`${tablePath('sh.out.left')}/query`, {}, {}, leaving.signal)).rejects.toThrow(
      /abort/,
    );
    await expect(endless).rejects.toMatchObject({ code: 'CANCELLED' });
    vi.restoreAllMocks();
    expect(await shared('left')).toEqual([{ id: 8n }]);
  });

  test.each(['sharing', 'gateway'])('is listed as a query, and ends with its reader: %s', async (door) => {
    const name = `endless_${door}`;
    const sides = Array.from({ length: 14 }, (_, index) => `t${index}`);
    await share(
      name,
      `SELECT max(${sides.map((side) => `${side}.id`).join(' + ')}) AS id
      FROM ${sides.map((side) => `c.base.open ${side}`).join(', ')}`,
    );
    const kind = door === 'sharing' ? 'RECIPIENT' : 'USER';
    let reading: Promise<unknown>;
    if (door === 'sharing') {
      const client = await SharingClient.from(weir, 'CREATE RECIPIENT brief');
      await weir.sql('GRANT SELECT ON SHARE sh TO RECIPIENT brief');
      reading = shared(name, client).catch(String);
    } else {
      await weir.sql('CREATE USER brief; GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG c TO brief');
      reading = throughGateway(name, s3ClientOf(weir, await accessKeyFor(weir, 'brief'))).catch(String);
    }
    const [running, patiently] = [() => weir.rows('SHOW QUERIES'), { timeout: 10_000, interval: 100 }];
    await expect.poll(running, patiently).toMatchObject([{ principal: 'brief', door }]);
    await weir.sql(`DROP ${kind} brief`);
    await expect.poll(running, patiently).toEqual([]);
    expect(await reading).toMatch(/Error|Invalid|Denied/);
  });

  test('loses its files when any of its tables is erased from or dropped', async () => {
    await createBills('erased');
    await share('cleared', 'SELECT b.id, payer FROM c.base.open v JOIN c.base.erased b ON b.id = v.id');
    const [file] = await onco.files('sh.out.cleared');
    expect(await heldOf('cleared')).toHaveLength(2);
    await weir.sql(`CREATE TAG subject; ALTER TABLE c.base.erased ALTER COLUMN payer SET TAGS (subject = 'payer');
      ERASE 'payer2' BY TAG subject IN TABLE c.base.erased`);
    expect(await heldOf('cleared')).toEqual([]);
    await expect(download(file!)).rejects.toThrow(/^4\d\d/);
    expect(await onco.ids('sh.out.cleared')).toEqual([1, 3, 4, 6]);
    await weir.sql('DROP TABLE c.base.erased');
    await expect.poll(() => heldOf('cleared'), { timeout: 20_000 }).toEqual([]);
  });
});

describe('versions', () => {
  test('rise with a commit and a replacement, and a query finishes on its snapshot', async () => {
    await createBills('live');
    await share('growing', JOINED.replace('bills', 'live'));
    const first = await versionOf('growing');
    const files = await onco.files('sh.out.growing');
    await weir.sql("INSERT INTO c.base.live VALUES (8, 80, 'payer8')");
    expect([await versionOf('growing'), await onco.ids('sh.out.growing')]).toEqual([first + 1, [2, 4, 6, 8]]);
    await removeFiles('growing');
    expect((await rowsIn(files)).map(({ id }) => id)).toEqual([2, 4, 6]);

    await weir.sql('CREATE OR REPLACE VIEW c.s.growing AS SELECT id FROM c.base.open WHERE id = 1');
    await expect(rowsIn(files)).rejects.toThrow(/no longer served/);
    expect([await versionOf('growing'), await onco.ids('sh.out.growing')]).toEqual([first + 2, [1]]);
  });

  test('of its table follow the clock at the gateway, where its text asks for a time', async () => {
    const path = await createBills('delayed');
    await weir.sql('DELETE FROM c.base.delayed WHERE id > 1');
    const hourAgo = Date.now() - 3_600_000;
    const commits = (await readdir(`${path}/_delta_log`)).filter((name) => name.endsWith('.json')).sort();
    for (const name of commits) {
      const time = new Date(hourAgo + (name === commits.at(-1) ? 2 : -30) * 60_000);
      await utimes(`${path}/_delta_log/${name}`, time, time);
    }
    await weir.sql("INSERT INTO c.base.delayed VALUES (9, 90, 'payer9')");
    await share(
      'lagging',
      'SELECT id FROM c.base.delayed TIMESTAMP AS OF current_timestamp() - INTERVAL 1 HOUR',
    );
    expect(await throughGateway('lagging')).toHaveLength(5);
    const { now } = Date;
    vi.spyOn(Date, 'now').mockImplementation(() => now() + 8 * 60_000);
    expect(await throughGateway('lagging')).toEqual([{ id: 1 }]);
  });

  test('rise when the same text comes to mean other columns', async () => {
    await createBills('widening');
    const query = 'SELECT count(*) AS id FROM (SELECT DISTINCT * FROM c.base.widening)';
    await share('restated', query);
    await weir.sql('ALTER TABLE c.base.widening ADD COLUMN note STRING');
    const before = await versionOf('restated');
    await weir.sql(`ALTER VIEW c.s.restated AS ${query}`);
    expect(await versionOf('restated')).toBe(before + 1);
  });

  test('cannot be travelled to', async () => {
    const path = tablePath('sh.out.joined');
    for (const request of [
      onco.post(`${path}/query`, { version: 1 }),
      onco.fetch(`${path}/changes?startingVersion=1`),
    ])
      await expect(linesOf(request)).rejects.toThrow(/sh.out.joined is a view, which has no time travel/);
    const Key = 'c/s/joined/_versions/1/_delta_log/_last_checkpoint';
    await expect(s3.send(new GetObjectCommand({ Bucket: 'weir', Key }))).rejects.toThrow(/no time travel/);
    expect((await weir.refusal('ALTER SHARE sh ADD VIEW c.s.joined WITH HISTORY')).message).toMatch(
      /no history/,
    );
  });
});

describe('access', () => {
  test('is checked at each request, and errors name no table', async () => {
    const path = await createBills('secret');
    await share('guarded', JOINED.replace('bills', 'secret'));
    const [file] = await onco.files('sh.out.guarded');
    await weir.sql('DENY SELECT ON TABLE c.base.secret TO RECIPIENT onco');
    await expect(download(file!)).rejects.toThrow(/^403/);
    await rm(`${path}/_delta_log`, { recursive: true });
    const [toRecipient, toUser] = await Promise.all([
      shared('guarded', cardio).catch(String),
      throughGateway('guarded').catch(String),
    ]);
    expect([toRecipient, toUser]).toEqual([
      expect.stringContaining('sh.out.guarded'),
      expect.stringContaining('c.s.guarded'),
    ]);
    expect(`${toRecipient} ${toUser}`).not.toMatch(/secret|base/);
    expect(toRecipient).not.toContain('c.s.guarded');
    await weir.sql('DROP VIEW c.s.guarded');
  });

  test.each(['visits', 'bills'])('is audited on %s', async (table) => {
    const reads = [
      { principal: 'ana', door: 'gateway' },
      { principal: 'onco', door: 'sharing' },
    ];
    await expect
      .poll(() => weir.rows(`SHOW AUDIT FOR TABLE c.base.${table} LIMIT 1000`), {
        timeout: 15_000,
        interval: 500,
      })
      .toEqual(
        expect.arrayContaining(
          reads.map((read) => expect.objectContaining({ ...read, action: 'SELECT', outcome: 'ALLOWED' })),
        ),
      );
  });

  test('is audited on a view that names no table', async () => {
    const records = await weir.rows('SHOW AUDIT FOR VIEW c.s.constant');
    const doors = records.filter(({ action }) => action === 'SELECT').map(({ door }) => door);
    expect(new Set(doors)).toEqual(new Set(['sql', 'gateway', 'sharing']));
  });

  test('to share a view, or to change a shared one, takes SELECT and MANAGE on all that it reads', async () => {
    await weir.sql(`CREATE USER bo; GRANT USE CATALOG, USE SCHEMA, SELECT, CREATE TABLE ON CATALOG c TO bo;
      GRANT MANAGE ON SHARE sh TO bo`);
    const bo = await weir.as('bo');
    await bo.sql(
      `CREATE VIEW c.s.under AS SELECT id FROM c.base.open WHERE id < 3; CREATE VIEW c.s.above AS SELECT * FROM c.s.under`,
    );
    const add = 'ALTER SHARE sh ADD VIEW c.s.above AS out.above';
    expect((await bo.refusal(add)).message).toMatch(/needs SELECT and MANAGE on all that c.s.above reads/);
    await weir.sql(`GRANT SELECT ON SCHEMA c.s TO admins; ${add}`);
    const widen = 'CREATE OR REPLACE VIEW c.s.under AS SELECT id FROM c.base.open';
    for (const sql of [widen, 'ALTER VIEW c.s.above AS SELECT id FROM c.base.bills'])
      expect((await bo.refusal(sql)).message).toMatch(/A share gives out/);
    expect(await onco.ids('sh.out.above')).toEqual([1, 2]);
    await weir.sql('GRANT MANAGE ON TABLE c.base.open TO bo');
    await bo.sql(widen);
    expect(await onco.ids('sh.out.above')).toHaveLength(8);
    await bo.sql('ALTER SHARE sh REMOVE VIEW c.s.above');
    await expect(onco.ids('sh.out.above')).rejects.toThrow(/^404/);
  });
});

describe('reports', () => {
  const recipientsOf = async (table: string): Promise<string[]> =>
    (await weir.rows(`SHOW ACCESS TO TABLE ${table}`))
      .filter(({ through }) => through === 'sh')
      .map(({ principal }) => String(principal))
      .sort();

  test('count a recipient who reads a table through a shared view, unless it is denied one of them', async () => {
    await createBills('reported');
    await createBills('beside');
    expect(await recipientsOf('c.base.reported')).toEqual([]);
    await share('report', 'SELECT a.id, r.payer FROM c.base.beside a JOIN c.base.reported r ON r.id = a.id');
    expect(await recipientsOf('c.base.reported')).toEqual(['cardio', 'onco']);
    await weir.sql('DENY SELECT ON TABLE c.base.beside TO RECIPIENT cardio');
    expect(await recipientsOf('c.base.reported')).toEqual(['onco']);
    expect(JSON.stringify(await weir.rows('SHOW IMPACT OF COLUMN c.base.reported.payer'))).toContain('"sh"');
  });

  test('a policy file shares a view, and its plan says who gains it', async () => {
    const server = new PolicyServer(new ServerClient(weir.url, weir.token));
    const folder = (options: string) => ({
      files: [
        {
          path: 'weir.yaml',
          text: `version: 1\nname: outside\nmanages: []\nshares: {filed: {tables: {c.s.joined: {${options}}}, grants: {onco: SELECT, newcomer: SELECT}}}`,
        },
      ],
    });
    await weir.sql("CREATE RECIPIENT newcomer WITH ATTRIBUTES (dept = 'ONCO')");
    expect(JSON.stringify(await server.plan(folder('history: true')))).toContain('no history to share');
    const plan = await server.plan(folder(''));
    expect(plan.problems).toEqual([]);
    expect(plan.access).toMatchObject([
      { principals: ['newcomer'], objects: ['c.s.joined'], gained: ['SELECT'] },
    ]);
    await server.apply({ ...folder(''), fingerprint: plan.fingerprint! });
    expect(await onco.ids('filed.s.joined')).toEqual([2, 4, 6]);
  });
});

describe('by name', () => {
  test('the gateway lists a view among the tables, and prepares it', async () => {
    const { CommonPrefixes } = await s3.send(
      new ListObjectsV2Command({ Bucket: 'weir', Prefix: 'c/s/', Delimiter: '/' }),
    );
    expect(CommonPrefixes).toContainEqual({ Prefix: 'c/s/joined/' });
    expect(await ana.rows('PREPARE TABLE c.s.joined')).toMatchObject([{ files: 1 }]);
  });

  test('the governed Unity API describes it and vends keys, and the plain one does neither', async () => {
    const get = async (path: string) => (await ana.fetch(path)).json() as Promise<Record<string, unknown>>;
    const view = await get(`/governed${UNITY}/tables/c.s.joined`);
    expect(view).toMatchObject({
      data_source_format: 'DELTA',
      storage_location: 's3://weir/c/s/joined',
      columns: [{ name: 'id', type_text: 'int' }, { name: 'email' }, { name: 'amount' }],
    });
    const listing = `${UNITY}/tables?catalog_name=c&schema_name=s`;
    expect((await get(`/governed${listing}`))['tables']).toContainEqual(view);
    const asked = { table_id: view['table_id'], operation: 'READ' };
    const vended = await ana.post(`/governed${UNITY}/temporary-table-credentials`, asked);
    const { aws_temp_credentials: keys } = (await vended.json()) as {
      aws_temp_credentials: Record<'access_key_id' | 'secret_access_key' | 'session_token', string>;
    };
    const client = s3ClientOf(weir, {
      accessKeyId: keys.access_key_id,
      secretAccessKey: keys.secret_access_key,
      sessionToken: keys.session_token,
    });
    expect(await throughGateway('joined', client)).toHaveLength(3);
    await expect(throughGateway('totals', client)).rejects.toThrow(/another table/);

    expect((await get(listing))['tables']).toEqual([]);
    const plain = [
      weir.fetch(`${UNITY}/tables/c.s.joined`),
      weir.post(`${UNITY}/temporary-table-credentials`, asked),
    ];
    expect((await Promise.all(plain)).map(({ status }) => status)).toEqual([404, 404]);
  });
});

test('a result outlasts a restart, and so does its tie to its tables', async () => {
  const files = await onco.files('sh.out.joined');
  const rows = await rowsIn(files);
  const { url } = weir;
  weir = await weir.restart();
  const moved = files.map((file) => ({ ...file, url: file.url.replace(url, weir.url) }));
  const again = await new SharingClient(onco.profile.replace(url, weir.url)).files('sh.out.joined');
  expect([again.map(({ id }) => id), await rowsIn(moved), builds()]).toEqual([
    files.map(({ id }) => id),
    rows,
    0,
  ]);
  await weir.sql('DROP TABLE c.base.bills');
  await expect.poll(() => heldOf('joined'), { timeout: 20_000 }).toEqual([]);
});
