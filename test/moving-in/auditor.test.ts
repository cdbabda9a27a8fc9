import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { GetObjectCommand } from '@aws-sdk/client-s3';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { AuditColumn } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { Types } from '#lib/expr';
import { ServerClient } from '../../apps/cli/src/client/server-client.js';
import { PolicyServer } from '../../apps/cli/src/policy/server.js';
import { accessKeyFor, s3ClientOf } from '../gateway/client.fixture.js';
import { SharingClient } from '../sharing/client.fixture.js';
import type { WeirClient } from '../support/client.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import { tableKeys } from '../unity/unity.fixture.js';
import { ThriftClient } from '../warehouse/client.fixture.js';

type Row = Record<string, unknown>;

let weir: TestWeir;
let ana: WeirClient;
let bo: WeirClient;
let aud: WeirClient;
let partner: SharingClient;

const text = (name: string) => ({ name, type: Types.string, nullable: true });

beforeAll(async () => {
  weir = await startWeir({ followSeconds: 0, gatewayPort: 0 });
  await weir.createTable('c.s.t', {
    columns: {
      id: 'integer',
      email: 'string',
      phone: 'string',
      home: { kind: 'struct', fields: [text('city'), text('zip')] },
    },
    rows: [[1, 'one@example.org', '555', ['Oslo', '0150']]],
  });
  await weir.createTable('d.s.t', { columns: { id: 'integer', email: 'string' } });
  await weir.sql(`
    CREATE USER ana WITH ATTRIBUTES (code = 'secret-code'); CREATE USER bo; CREATE USER cy; CREATE USER aud; CREATE USER \`=1+1\`;
    CREATE GROUP staff; ALTER GROUP staff ADD ana, bo, \`=1+1\`; CREATE GROUP privacy; ALTER GROUP privacy ADD bo;
    GRANT ALL PRIVILEGES ON CATALOG c TO staff; GRANT ALL PRIVILEGES ON CATALOG d TO staff;
    ALTER TABLE c.s.t ALTER COLUMN email SET TAGS ('pii' = 'email');
    ALTER TABLE c.s.t ALTER COLUMN home.zip SET TAGS ('pii' = 'zip');
    ALTER TABLE d.s.t ALTER COLUMN email SET TAGS ('pii' = 'email');
    CREATE COLUMN MASK m ON CATALOG c USING HASH EXCEPT privacy, admin WITH TAGS (pii);
    CREATE COLUMN MASK p ON c.s.t COLUMN phone AS (CASE WHEN id = 1 THEN phone ELSE 'secret-text' END) EXCEPT privacy, admin;
    CREATE ROW FILTER f ON c.s.t AS (id > 0 OR phone = current_user_attribute('code')) EXCEPT privacy, admin;
    CREATE VIEW c.s.mail AS SELECT email FROM c.s.t; CREATE VIEW c.s.ids AS SELECT id FROM c.s.t;
    GRANT USE CATALOG, USE SCHEMA ON CATALOG c TO cy; GRANT SELECT ON VIEW c.s.mail TO cy;
    CREATE TABLE c.s.copy SHALLOW CLONE c.s.t; CREATE SHARE sh; ALTER SHARE sh ADD TABLE c.s.t;
    GRANT READ AUDIT ON CATALOG c TO aud`);
  partner = await SharingClient.from(weir, 'CREATE RECIPIENT partner');
  await weir.sql('GRANT SELECT ON SHARE sh TO RECIPIENT partner');
  [ana, bo, aud] = await Promise.all([weir.as('ana'), weir.as('bo'), weir.as('aud')]);
});
afterAll(() => weir?.stop());

const lines = (rows: Row[], ...columns: string[]) =>
  rows.map((row) => columns.map((name) => `${row[name]}`).join(' '));

async function moment() {
  await setTimeout(5);
  const now = new Date().toISOString();
  await setTimeout(5);
  return now;
}

/** The columns of each record about c.s.t that the work leaves, oldest first. */
async function servedBy(work: () => Promise<unknown>) {
  const since = await moment();
  await work();
  const records = await aud.rows(`SHOW AUDIT FOR TABLE c.s.t SINCE '${since}'`);
  return records
    .filter(({ columns }) => columns)
    .map(({ columns }) =>
      (JSON.parse(String(columns)) as AuditColumn[])
        .map(({ name, served, tags }) => `${name}:${served}${tags['pii'] ? '#' : ''}`)
        .join(' '),
    )
    .reverse();
}

describe('the record of a read', () => {
  const MASKED = 'id:CLEAR email:MASKED# phone:CLEAR home:CLEAR home.zip:MASKED#';

  test.each([
    ['ana', 'SELECT * FROM c.s.t', MASKED],
    ['ana', 'SELECT home.zip FROM c.s.t', 'home:MASKED home.zip:MASKED#'],
    ['ana', 'SELECT * FROM c.s.mail', 'email:MASKED#'],
    ['bo', 'SELECT * FROM c.s.mail', 'email:CLEAR#'],
    ['bo', 'SELECT count(*) FROM c.s.t GROUP BY email', 'email:CLEAR#'],
    ['bo', 'SELECT 1 FROM c.s.t a JOIN d.s.t b ON a.email = b.email', 'email:CLEAR#'],
    ['bo', "DELETE FROM c.s.t WHERE home.zip = 'none'", 'home:CLEAR home.zip:CLEAR#'],
    [
      'bo',
      "MERGE INTO c.s.t t USING (SELECT 'x' AS e) s ON t.email = s.e WHEN MATCHED THEN DELETE",
      'email:CLEAR#',
    ],
    ['ana', 'INSERT INTO d.s.t SELECT id, email FROM c.s.t', 'id:CLEAR email:MASKED#'],
    ['admin', 'PREVIEW FOR ana SELECT email FROM c.s.t', 'email:MASKED#'],
  ])('%s: %s', async (name, sql, served) => {
    expect(await servedBy(() => ({ ana, bo, admin: weir })[name]!.sql(sql))).toEqual([served]);
  });

  test('is the same through the warehouse, Sharing, the gateway, keys and Trino', async () => {
    const driver = new ThriftClient(weir.url, ana.token);
    expect(await servedBy(async () => driver.page(await driver.execute('SELECT * FROM t')))).toEqual([
      MASKED,
    ]);
    expect(await servedBy(() => partner.query('sh.s.t'))).toEqual([MASKED]);
    expect(await servedBy(() => tableKeys(bo, weir, 'c.s.t'))).toEqual([
      'id:CLEAR email:CLEAR# phone:CLEAR home:CLEAR home.zip:CLEAR#',
    ]);

    const s3 = s3ClientOf(weir, await accessKeyFor(weir, 'ana'));
    const fetchLog = async () => {
      const Key = 'c/s/t/_delta_log/_last_checkpoint';
      const { version } = JSON.parse(
        await (await s3.send(new GetObjectCommand({ Bucket: 'weir', Key }))).Body!.transformToString(),
      );
      const checkpoint = `c/s/t/_delta_log/${String(version).padStart(20, '0')}.checkpoint.parquet`;
      await (
        await s3.send(new GetObjectCommand({ Bucket: 'weir', Key: checkpoint }))
      ).Body!.transformToByteArray();
    };
    expect(await servedBy(fetchLog)).toContain(MASKED);
    await weir.sql("ALTER TABLE c.s.t ALTER COLUMN id SET TAGS ('since' = 'now')");
    await fetchLog();
    expect(await aud.rows('SHOW AUDIT BY ana WITH TAG since'), 'a new tag starts a new record').not.toEqual(
      [],
    );

    await weir.sql('CREATE SERVICE PRINCIPAL trino; GRANT PLAN SCANS ON METASTORE TO trino');
    const trino = await weir.as('trino');
    const table = { catalogName: 'c', schemaName: 's', tableName: 't', columns: ['email'] };
    const input = {
      context: { identity: { user: 'bo', groups: [] } },
      action: { operation: 'SelectFromColumns', resource: { table } },
    };
    const ask = () =>
      fetch(`${weir.url}/trino/opa/allow`, {
        method: 'POST',
        headers: {
          'content-type': 'application/json',
          'proxy-authorization': `Basic ${btoa(`trino:${trino.token}`)}`,
        },
        body: JSON.stringify({ input }),
      });
    expect(await servedBy(ask)).toEqual(['email:CLEAR#']);
    expect(await servedBy(() => trino.sql('EXPLAIN FOR ana SELECT id FROM c.s.t'))).toEqual([MASKED]);
  });

  test('is found by how the tagged column was served', async () => {
    const since = await moment();
    await ana.sql('SELECT id, email FROM c.s.t');
    await bo.sql('SELECT email FROM c.s.t');
    const who = async (served: string) =>
      lines(
        await aud.rows(`SHOW AUDIT WITH TAG pii = 'email' SERVED ${served} SINCE '${since}'`),
        'principal',
      );
    expect([await who('CLEAR'), await who('MASKED')]).toEqual([['bo'], ['ana']]);
    expect(
      await aud.graphql(
        `{ audit(tag: {key: "pii"}, served: CLEAR, since: "${since}") { nodes { principal columns { served } } } }`,
      ),
    ).toEqual({ audit: { nodes: [{ principal: 'bo', columns: [{ served: 'CLEAR' }] }] } });
  });
});

test('a plan recorded as release 0.1.0 did matches every tag, and says that it cannot tell', async () => {
  await weir
    .service(AuditTrail)
    .record({ principalName: 'old', door: 'sql' }, { action: 'PLAN SCAN', outcome: 'ALLOWED' });
  expect(lines(await weir.rows('SHOW AUDIT BY old WITH TAG any SERVED CLEAR'), 'columns')).toEqual([
    '[{"name":"*","served":"UNKNOWN","tags":{}}]',
  ]);
  expect(await weir.rows('SHOW AUDIT BY old WITH TAG any SERVED MASKED')).toEqual([]);
});

describe('READ AUDIT on a catalog', () => {
  test('gives its records and reports, and neither data nor values', async () => {
    await ana.sql("SELECT 1 FROM c.s.t WHERE phone = 'secret-literal'");
    const all = await aud.sql('SHOW AUDIT');
    expect(all.warnings).toEqual([expect.stringContaining('Only the records')]);
    expect(new Set(all.rows.map(({ object }) => String(object)[0]))).toEqual(new Set(['c']));
    expect(all.rows).toEqual(await aud.rows('SHOW AUDIT FOR CATALOG c'));
    expect(all.rows).toContainEqual(
      expect.objectContaining({ action: 'GRANT', after: expect.stringContaining('staff') }),
    );

    const statements = [
      'SHOW AUDIT',
      'SHOW ACCESS TO TABLE c.s.t',
      'SHOW ACCESS TO COLUMN c.s.t.phone',
      'SHOW ACCESS FOR ana',
    ];
    for (const sql of statements) {
      expect(JSON.stringify(await weir.rows(sql)), sql).toContain('secret-');
      const told = JSON.stringify(await aud.rows(sql));
      expect(told, sql).toContain('c.s.');
      for (const secret of ['secret-', weir.lake]) expect(told, sql).not.toContain(secret);
    }
    for (const sql of [
      'SELECT * FROM c.s.t',
      'SHOW AUDIT FOR TABLE d.s.t',
      'SHOW ACCESS TO TABLE d.s.t',
      'SHOW ACCESS TO TAG pii IN CATALOG d',
    ])
      expect((await aud.refusal(sql)).code, sql).toBe('NOT_FOUND');
    for (const sql of [
      'SHOW ACCESS TO TAG pii',
      'SHOW ACCESS FOR bo',
      'SHOW ACCESS TO TAG pii IN CATALOG c',
      'SHOW AUDIT',
    ])
      expect((await ana.refusal(sql)).code, sql).toBe('PERMISSION_DENIED');
  });

  test('keeps what was dropped, and what was moved until it left, but not what is denied', async () => {
    await weir.sql(`
      CREATE CATALOG e; CREATE SCHEMA e.s; CREATE USER eve; GRANT READ AUDIT ON SCHEMA e.s TO eve;
      CREATE VIEW e.s.gone AS SELECT 1 AS a; CREATE VIEW e.s.moved AS SELECT 1 AS a; CREATE VIEW e.s.denied AS SELECT 1 AS a;
      ALTER SCHEMA e.s SET TAGS ('area' = 'hr'); DENY READ AUDIT ON VIEW e.s.denied TO eve`);
    const [eve, before] = [await weir.as('eve'), await moment()];
    expect((await eve.sql('SHOW AUDIT FOR SCHEMA e.s')).warnings).toEqual([
      expect.stringContaining('denied'),
    ]);
    await weir.sql(`
      DROP VIEW e.s.gone; DROP VIEW e.s.denied; ALTER VIEW e.s.moved RENAME TO d.s.moved;
      ALTER VIEW d.s.moved RENAME TO d.s.later; ALTER SCHEMA e.s RENAME TO z`);
    const views = (await eve.rows('SHOW AUDIT FOR SCHEMA e.z')).filter(
      (row) => row['object_type'] === 'VIEW',
    );
    expect(lines(views, 'action', 'object')).toEqual([
      'RENAME VIEW e.s.moved',
      'DROP VIEW e.s.gone',
      'CREATE VIEW e.s.moved',
      'CREATE VIEW e.s.gone',
    ]);
    expect(await eve.rows('SHOW AUDIT FOR VIEW e.s.gone')).toHaveLength(2);
    expect((await eve.refusal('SHOW AUDIT FOR VIEW e.s.denied')).code).toBe('NOT_FOUND');
    const past = await eve.sql(`SHOW ACCESS TO TAG area IN SCHEMA e.z AS OF '${before}'`);
    expect(lines(past.rows, 'principal', 'table', 'column', 'tag_value')).toEqual([
      'admin e.s.gone a hr',
      'admin e.s.moved a hr',
    ]);
    expect(past.warnings).toEqual([expect.stringContaining('covers only')]);
    await weir.sql('DROP VIEW d.s.later; DROP CATALOG e CASCADE');
    expect(lines(await weir.rows('SHOW AUDIT FOR CATALOG e'), 'object')).toContain('e.s.denied');
  });

  test('can be granted in policy files', async () => {
    await weir.sql('CREATE USER fay');
    const server = new PolicyServer(new ServerClient(weir.url, weir.token));
    const yaml = 'version: 1\nname: d\nmanages: d.s\nschemas: {d.s: {grants: {fay: READ AUDIT}}}';
    const files = [{ path: 'weir.yaml', text: yaml }];
    await server.apply({ files, fingerprint: (await server.plan({ files })).fingerprint! });
    expect(await (await weir.as('fay')).rows('SHOW AUDIT FOR TABLE d.s.t')).not.toEqual([]);
  });
});

describe('the reports across tables', () => {
  test('say who reads a tag, masked or clear, and through what', async () => {
    const { rows, warnings } = await aud.sql("SHOW ACCESS TO TAG pii = 'email' IN CATALOG c");
    const of = (name: string) =>
      lines(
        rows.filter(({ principal, table }) => principal === name && table === 'c.s.t'),
        'column',
        'mask',
        'through',
      );
    expect([of('ana'), of('bo'), of('cy'), of('partner'), warnings]).toEqual([
      ['email HASH null', 'email HASH c.s.copy', 'email HASH c.s.mail'],
      ['email null null', 'email null c.s.copy', 'email null c.s.mail'],
      ['email HASH c.s.mail'],
      ['email HASH (hidden)'],
      [],
    ]);
    expect(new Set(lines(rows, 'table'))).toEqual(new Set(['c.s.copy', 'c.s.t']));
    expect((await aud.sql('SHOW ACCESS TO TAG pi IN CATALOG c')).warnings).toEqual([
      expect.stringContaining('Nothing'),
    ]);
  });

  test('count an inherited tag for every column, and look back', async () => {
    const before = await moment();
    await weir.sql("ALTER SCHEMA c.s SET TAGS ('zone' = 'eu'); REVOKE SELECT ON VIEW c.s.mail FROM cy");
    const rows = (await aud.rows('SHOW ACCESS TO TAG zone')).filter(
      ({ principal, through }) => principal === 'ana' && !through,
    );
    expect(
      lines(
        rows.filter(({ table }) => table !== 'c.s.copy'),
        'table',
        'column',
        'mask',
      ),
    ).toEqual([
      'c.s.ids id null',
      'c.s.mail email HASH',
      'c.s.t id null',
      'c.s.t email HASH',
      'c.s.t phone CONDITIONAL',
      'c.s.t home null',
    ]);
    expect(await aud.rows(`SHOW ACCESS TO TAG zone AS OF '${before}'`)).toEqual([]);
    expect(await aud.rows('SHOW ACCESS FOR cy')).toEqual([]);
    await weir.sql('DROP USER cy');
    expect(lines(await aud.rows(`SHOW ACCESS FOR cy AS OF '${before}'`), 'table', 'through')).toEqual([
      'c.s.mail null',
      'c.s.t c.s.mail',
    ]);
    expect((await aud.refusal('SHOW ACCESS FOR cy')).code).toBe('NOT_FOUND');
  });

  test('agree with the report on one table', async () => {
    for (const asker of [weir, aud]) {
      const [tagged, table] = [
        await asker.rows('SHOW ACCESS TO TAG pii'),
        await asker.rows('SHOW ACCESS TO TABLE c.s.t'),
      ];
      for (const column of ['email', 'home.zip']) {
        const readers = await asker.rows(`SHOW ACCESS TO COLUMN c.s.t.${column}`);
        const own = tagged.filter((row) => row['table'] === 'c.s.t' && row['column'] === column);
        expect(own.length).toBeGreaterThan(5);
        expect(
          own.map((row) => [row['principal'], row['through'], row['rows'], row['mask'] !== null]),
        ).toEqual(
          readers.map((row) => [
            row['principal'],
            row['through'],
            row['rows'],
            column in (row['masks'] as object),
          ]),
        );
      }
      for (const name of ['ana', 'bo', 'partner']) {
        const told = ({ through, rows, predicate, masks, via }: Row) => ({
          through,
          rows,
          predicate,
          masks,
          via,
        });
        const own = (await asker.rows(`SHOW ACCESS FOR ${name}`)).filter((row) => row['table'] === 'c.s.t');
        expect(own.map(told)).toEqual(table.filter(({ principal }) => principal === name).map(told));
      }
    }
  });

  test.each([
    ['tagReaders(tag: {key: "zone"}, within: {kind: CATALOG, name: "c"}', 'SHOW ACCESS TO TAG zone', 23],
    ['readableBy(principal: "ana"', 'SHOW ACCESS FOR ana', 2],
  ])('come in pages: %s', async (field, sql, first) => {
    const nodes: Row[] = [];
    let after: string | null = null;
    do {
      const { page }: { page: { nodes: Row[]; pageInfo: { hasNextPage: boolean; endCursor: string } } } =
        await aud.graphql(
          `query ($after: String) { page: ${field}, first: ${first}, after: $after) { nodes { table through } pageInfo { hasNextPage endCursor } } }`,
          { after },
        );
      nodes.push(...page.nodes);
      after = page.pageInfo.hasNextPage ? page.pageInfo.endCursor : null;
    } while (after);
    expect(nodes.length).toBeGreaterThan(first);
    expect(lines(nodes, 'table', 'through')).toEqual(lines(await aud.rows(sql), 'table', 'through'));
  });

  test('keep a name as text in CSV, and as it is elsewhere', async () => {
    const sql = 'SHOW ACCESS TO TAG pii';
    expect(await (await aud.post('/api/sql', { sql }, { accept: 'text/csv' })).text()).toContain(
      "\n'=1+1,USER,c.s.t,TABLE,email,email,HASH,,",
    );
    expect(lines(await aud.rows(sql), 'principal')).toContain('=1+1');
  });
});

describe('what lies across objects', () => {
  beforeAll(() =>
    weir.sql(`
      CREATE CATALOG v; CREATE SCHEMA v.s; CREATE USER val; GRANT READ AUDIT ON CATALOG v TO val;
      GRANT ALL PRIVILEGES ON CATALOG v TO staff;
      CREATE VIEW v.s.inner_view AS SELECT email FROM c.s.t; ALTER VIEW v.s.inner_view SET TAGS ('mart' = 'crm');
      CREATE VIEW v.s.outer_view AS SELECT email FROM v.s.inner_view`),
  );

  test("a read is found by the tag of any view on its way, and by a clone's source's", async () => {
    await weir.sql(`
      ALTER TABLE c.s.t SET TAGS ('class' = 'secret'); ALTER TABLE c.s.copy SET TAGS ('class' = 'open');
      ALTER TABLE c.s.t ALTER COLUMN phone SET TAGS ('use' = 'home'); ALTER TABLE c.s.copy ALTER COLUMN phone SET TAGS ('use' = 'work')`);
    const since = await moment();
    await ana.sql('SELECT * FROM v.s.outer_view');
    await bo.sql('SELECT * FROM v.s.outer_view a JOIN d.s.t b USING (email); SELECT phone FROM c.s.copy');
    const found = async (filter: string) =>
      lines(await weir.rows(`SHOW AUDIT WITH TAG ${filter} SINCE '${since}'`), 'principal', 'object');
    expect(await found('mart SERVED CLEAR')).toEqual(['bo c.s.t']);
    expect(await found('mart SERVED MASKED')).toEqual(['ana c.s.t']);
    expect(await found("class = 'secret' SERVED CLEAR")).toEqual(['bo c.s.copy', 'bo c.s.t']);
    expect(await found("use = 'home' SERVED CLEAR")).toEqual(['bo c.s.copy']);
    expect(JSON.stringify(await aud.rows(`SHOW AUDIT SINCE '${since}'`))).not.toContain('mart');
    const query = `SELECT user_identity.email AS who FROM system.access.audit WHERE event_time >= '${since}' AND object_tags['mart'] = 'crm' ORDER BY 1`;
    expect(lines(await weir.rows(query), 'who')).toEqual(['ana', 'bo']);
    await weir.sql(
      'CREATE USER bea; GRANT READ AUDIT ON CATALOG c TO bea; GRANT READ AUDIT ON SCHEMA v.s TO bea',
    );
    expect(lines(await (await weir.as('bea')).rows(query), 'who')).toEqual(['ana', 'bo']);
  });

  test("the manual's query finds a read by each value that a key had on its way", async () => {
    const page = readFileSync(join(import.meta.dirname, '../../docs/system-tables.md'), 'utf8');
    const question = /```sql\n(SELECT user_identity.*?)```/s
      .exec(page)![1]!
      .replaceAll('current_date()', 'add_months(current_date(), 1)')
      .replace(/AND event_date <.*/, '');
    await weir.sql(`
      CREATE CATALOG w; CREATE SCHEMA w.s; GRANT ALL PRIVILEGES ON CATALOG w TO staff;
      CREATE TABLE w.s.viewed (a STRING); ALTER TABLE w.s.viewed SET TAGS ('pii_type' = 'none');
      CREATE VIEW w.s.v AS SELECT a FROM w.s.viewed; ALTER VIEW w.s.v SET TAGS ('pii_type' = 'email');
      CREATE TABLE w.s.whole (a STRING); CREATE TABLE w.s.whole_clone SHALLOW CLONE w.s.whole;
      ALTER TABLE w.s.whole SET TAGS ('pii_type' = 'email'); ALTER TABLE w.s.whole_clone SET TAGS ('pii_type' = 'none');
      CREATE TABLE w.s.part (a STRING, b STRING); CREATE TABLE w.s.part_clone SHALLOW CLONE w.s.part;
      ALTER TABLE w.s.part ALTER COLUMN a SET TAGS ('pii_type' = 'email');
      ALTER TABLE w.s.part_clone ALTER COLUMN a SET TAGS ('pii_type' = 'none')`);
    await bo.sql('SELECT * FROM w.s.v; SELECT * FROM w.s.whole_clone; SELECT * FROM w.s.part_clone');
    await ana.sql('SELECT * FROM w.s.viewed; SELECT b FROM w.s.part_clone');
    const isStaff = (line: string) => /^(ana|bo) /.test(line);
    const reads = ['bo w.s.part_clone', 'bo w.s.viewed', 'bo w.s.whole_clone'];
    expect(
      lines(await weir.rows(question), 'reader', 'object_name', 'column_name')
        .filter(isStaff)
        .sort(),
    ).toEqual(reads.map((read) => `${read} a`));
    const shown = await weir.rows("SHOW AUDIT WITH TAG pii_type = 'email' SERVED CLEAR");
    expect(lines(shown, 'principal', 'object').filter(isStaff).sort()).toEqual(reads);
  });

  test("a view's tag can be neither seen nor guessed outside its auditor's scope, also after a move", async () => {
    await weir.sql(`
      CREATE VIEW c.s.roaming AS SELECT id FROM c.s.t; ALTER VIEW c.s.roaming SET TAGS ('deal' = 'open')`);
    const since = await moment();
    await bo.sql('SELECT * FROM c.s.roaming');
    await moment();
    await weir.sql(
      "ALTER VIEW c.s.roaming RENAME TO v.s.roaming; ALTER VIEW v.s.roaming SET TAGS ('deal' = 'merger')",
    );
    await ana.sql('SELECT * FROM v.s.roaming; SELECT * FROM v.s.outer_view');
    for (const on of ['', 'FOR CATALOG c', 'FOR TABLE c.s.t']) {
      const found = async (asker: WeirClient, tag: string) =>
        lines(await asker.rows(`SHOW AUDIT ${on} WITH TAG ${tag} SINCE '${since}'`), 'principal');
      for (const tag of ['mart', "mart = 'crm' SERVED MASKED", "deal = 'merger' SERVED CLEAR"])
        expect([await found(weir, tag), await found(aud, tag)], tag).toEqual([['ana'], []]);
      expect(await found(aud, 'deal')).toEqual(['bo']);
    }
    const all = JSON.stringify(
      await aud.rows(`SELECT * FROM system.access.audit WHERE event_time >= '${since}'`),
    );
    expect(all).toContain('open');
    expect(all).not.toMatch(/merger|mart/);
    await weir.sql('DROP VIEW v.s.roaming');
  });

  test("a catalog's steward gets no predicates from after a table left", async () => {
    await weir.sql(`
      CREATE USER sam; GRANT MANAGE, READ AUDIT ON CATALOG w TO sam; GRANT READ AUDIT ON CATALOG d TO sam;
      CREATE TABLE w.s.leaving (a STRING); CREATE ROW FILTER f ON w.s.leaving AS (a = 'earlier')`);
    await bo.sql('SELECT * FROM w.s.leaving');
    await moment();
    await weir.sql(`
      ALTER TABLE w.s.leaving RENAME TO d.s.left; CREATE ROW FILTER g ON d.s.left AS (a = 'later-value')`);
    await bo.sql('SELECT * FROM d.s.left');
    const told = JSON.stringify(await (await weir.as('sam')).rows('SHOW AUDIT FOR TABLE d.s.left'));
    expect(told).toContain('earlier');
    expect(told).not.toContain('later-value');
  });

  test.each([
    ['cloned', 'CREATE TABLE d.s.cloned SHALLOW CLONE cloned.s.t', 'recorded on the clone'],
    ['once', 'CREATE TABLE d.s.once SHALLOW CLONE once.s.t; DROP TABLE d.s.once', 'recorded on the clone'],
    ['moved', 'ALTER TABLE moved.s.t RENAME TO d.s.behind', 'tables behind it'],
    ['gone', 'DROP CATALOG gone CASCADE', 'may be missing'],
  ])('reads that are recorded elsewhere are warned of: %s', async (name, change, warning) => {
    await weir.sql(`
      CREATE CATALOG ${name}; CREATE SCHEMA ${name}.s; CREATE TABLE ${name}.s.t (a INT);
      CREATE VIEW ${name}.s.v AS SELECT a FROM ${name}.s.t`);
    const warnings = async () => (await weir.sql(`SHOW AUDIT FOR CATALOG ${name}`)).warnings;
    expect(await warnings()).toEqual([]);
    await weir.sql(change);
    expect(await warnings()).toEqual([expect.stringContaining(warning)]);
  });

  test('the auditor of views is told that their tables lie outside', async () => {
    const val = await weir.as('val');
    const warningsOf = async (asker: WeirClient, sql: string) => (await asker.sql(sql)).warnings.join();
    for (const sql of ['SHOW AUDIT FOR CATALOG v', 'SHOW AUDIT FOR VIEW v.s.outer_view', 'SHOW AUDIT'])
      expect(await warningsOf(val, sql), sql).toContain('such reads are missing');
    expect(await warningsOf(aud, 'SHOW AUDIT FOR CATALOG c')).toBe('');
    // To val, the answer is the same whether or not the table has the tag.
    for (const tag of ['pii', 'unused'])
      expect(await warningsOf(val, `SHOW ACCESS TO TAG ${tag} IN CATALOG v`)).toContain('may have the tag');
    expect(await warningsOf(weir, 'SHOW ACCESS TO TAG pii IN CATALOG v')).toContain('may have the tag');
    expect(await warningsOf(weir, 'SHOW ACCESS TO TAG unused IN CATALOG v')).not.toContain(
      'may have the tag',
    );
  });
});

describe('the reports agree with real reads', () => {
  const EMAIL = 'kim@example.org';
  const PEOPLE = ['direct', 'nested', 'named', 'viewer', 'denied', 'nobody'];
  const OBJECTS = ['t', 'twin', 'mails', 'notes', 'ids', 'joined'].map((name) => `r.s.${name}`);

  /** Reads everything as everyone. It returns a check that the reports of this moment stay the same. */
  async function compare() {
    const [tagged, at] = [await weir.rows('SHOW ACCESS TO TAG contact IN CATALOG r'), await moment()];
    const reports = new Map([['SHOW ACCESS TO TAG contact IN CATALOG r', tagged]]);
    const clear: string[] = [];
    for (const name of PEOPLE) {
      const [reader, sql] = [await weir.as(name), `SHOW ACCESS FOR ${name} IN CATALOG r`];
      reports.set(sql, await weir.rows(sql));
      for (const object of OBJECTS) {
        const [what, since] = [`${name} ${object}`, await moment()];
        const isListed = reports.get(sql)!.some(({ table, through }) => table === object && !through);
        if (!isListed) await reader.refusal(`SELECT * FROM ${object}`);
        const isClear =
          isListed && JSON.stringify(await reader.rows(`SELECT * FROM ${object}`)).includes(EMAIL);
        const told = tagged.filter(
          (row) => row['principal'] === name && (row['through'] ?? row['table']) === object,
        );
        expect(
          told.some(({ mask, rows }) => mask === null && rows !== 'NONE'),
          what,
        ).toBe(isClear);
        if (!isClear) continue;
        clear.push(what);
        expect(
          await weir.rows(`SHOW AUDIT BY ${name} WITH TAG contact SERVED CLEAR SINCE '${since}'`),
          what,
        ).not.toEqual([]);
      }
    }
    const stillHolds = async () => {
      for (const [sql, rows] of reports) expect(await weir.rows(`${sql} AS OF '${at}'`), sql).toEqual(rows);
    };
    return { clear, stillHolds };
  }

  beforeAll(async () => {
    await weir.createTable('r.s.t', {
      columns: { id: 'integer', email: 'string', note: 'string' },
      rows: [[1, EMAIL, 'a note']],
    });
    await weir.sql(`
      ${PEOPLE.map((name) => `CREATE USER ${name};`).join(' ')}
      CREATE GROUP outer_group; CREATE GROUP inner_group; CREATE GROUP care;
      ALTER GROUP outer_group ADD inner_group; ALTER GROUP inner_group ADD nested; ALTER GROUP care ADD named, viewer, denied;
      ALTER TABLE r.s.t ALTER COLUMN email SET TAGS ('contact' = 'email');
      CREATE TABLE r.s.twin SHALLOW CLONE r.s.t;
      CREATE VIEW r.s.mails AS SELECT email FROM r.s.t; CREATE VIEW r.s.notes AS SELECT note FROM r.s.t;
      CREATE VIEW r.s.ids AS SELECT id FROM r.s.t;
      CREATE VIEW r.s.joined AS SELECT a.id, max(b.note) AS note FROM r.s.ids a JOIN r.s.t b ON a.id = b.id GROUP BY a.id;
      GRANT USE CATALOG, USE SCHEMA ON CATALOG r TO everyone; GRANT SELECT ON SCHEMA r.s TO outer_group, denied;
      GRANT SELECT ON TABLE r.s.t TO direct, named; DENY SELECT ON TABLE r.s.t TO denied;
      GRANT SELECT ON VIEW r.s.notes TO viewer; GRANT SELECT ON VIEW r.s.joined TO viewer; GRANT SELECT ON VIEW r.s.ids TO viewer`);
  });

  test('under groups named in expressions, and masks that read another column', async () => {
    await weir.sql(
      `CREATE COLUMN MASK e ON r.s.t COLUMN email AS (CASE WHEN is_member('care') THEN email ELSE '***' END) EXCEPT admin`,
    );
    const first = await compare();
    expect(first.clear).toEqual(['named r.s.t']);

    await weir.sql(
      `DROP COLUMN MASK e ON r.s.t; CREATE COLUMN MASK n ON r.s.t COLUMN note AS (concat('Ask ', email)) EXCEPT admin`,
    );
    const second = await compare();
    expect(second.clear).toEqual(
      expect.arrayContaining(['nested r.s.twin', 'viewer r.s.notes', 'viewer r.s.joined']),
    );

    await weir.sql('DROP COLUMN MASK n ON r.s.t');
    for (const each of [first, second]) await each.stillHolds();
  });

  test('under functions in masks and views, also once those are replaced or dropped', async () => {
    const shownTo = (group: string) =>
      `CREATE OR REPLACE FUNCTION r.s.shown(v STRING) RETURN IF(is_account_group_member('${group}'), v, 'secret-stars')`;
    await weir.sql(
      `${shownTo('care')}; CREATE COLUMN MASK e ON r.s.t COLUMN email AS (r.s.shown(email)) EXCEPT admin`,
    );
    const first = await compare();
    expect(first.clear).toEqual(['named r.s.t']);

    await weir.sql(shownTo('outer_group'));
    const second = await compare();
    expect(second.clear).toEqual(['nested r.s.t', 'nested r.s.twin', 'nested r.s.mails']);

    await weir.sql(`
      DROP COLUMN MASK e ON r.s.t; ${shownTo('care')};
      ALTER VIEW r.s.notes AS SELECT r.s.shown(email) AS note FROM r.s.t`);
    const third = await compare();
    expect(third.clear.filter((each) => each.endsWith('notes'))).toEqual(['viewer r.s.notes']);

    await weir.sql(shownTo('outer_group'));
    const fourth = await compare();
    expect(fourth.clear.filter((each) => each.endsWith('notes'))).toEqual(['nested r.s.notes']);

    await weir.sql('ALTER VIEW r.s.notes AS SELECT note FROM r.s.t; DROP FUNCTION r.s.shown');
    for (const each of [first, second, third, fourth]) await each.stillHolds();
  });

  test('under policies that choose their readers, tables and columns', async () => {
    await weir.sql(`
      CREATE FUNCTION r.s.stars(v STRING) RETURN '***'; CREATE FUNCTION r.s.nothing(n INT) RETURN FALSE;
      CREATE POLICY mails ON CATALOG r COLUMN MASK r.s.stars TO care, outer_group EXCEPT named FOR TABLES
      WHEN NOT has_tag('demo') MATCH COLUMNS has_tag('contact') OR has_tag('phone') AS m ON COLUMN m`);
    const first = await compare();
    expect(first.clear).toEqual(['direct r.s.t', 'named r.s.t']);

    await weir.sql('ALTER SCHEMA r.s SET TAGS (demo)');
    const second = await compare();
    expect(second.clear).toContain('nested r.s.mails');

    await weir.sql(`
      ALTER TABLE r.s.t ALTER COLUMN id SET TAGS (key);
      CREATE POLICY no_rows ON SCHEMA r.s ROW FILTER r.s.nothing TO inner_group FOR TABLES
      WHEN has_tag('demo') MATCH COLUMNS has_tag('key') AS k USING COLUMNS (k)`);
    const third = await compare();
    expect(third.clear).toEqual(['direct r.s.t', 'named r.s.t']);

    await weir.sql(
      'DROP POLICY no_rows ON SCHEMA r.s; DROP POLICY mails ON CATALOG r; ALTER GROUP care DROP named',
    );
    for (const each of [first, second, third]) await each.stillHolds();
  });
});
