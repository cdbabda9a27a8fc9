import { rmSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { AccessReport } from '#lib/access';
import { LogFollower, LogMirror } from '#lib/catalog/internal';
import { WeirError } from '#lib/errors';
import { WriteHooks } from '#lib/governed-write/internal';
import { Database } from '#lib/store/internal';
import { LineageUpgrade } from '../../libs/lineage/src/upgrade.js';
import type { WeirClient } from '../support/client.js';
import { appendRows } from '../support/tables.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import { tableKeys } from '../unity/unity.fixture.js';
import { commit, metaData, Pipeline, startLog } from './lineage.fixture.js';

let weir: TestWeir;
let ana: WeirClient;
beforeAll(async () => {
  weir = await startWeir({ followSeconds: 0 });
  await weir.sql('CREATE USER ana');
  ana = await weir.as('ana');
});
afterAll(() => weir.stop());

/** A catalog that ana reads, with one row in `t`. */
async function people(catalog: string, sql = ''): Promise<Pipeline> {
  const columns = { id: 'long', email: 'string', pay: 'long' } as const;
  await weir.createTable(`${catalog}.s.t`, { columns, rows: [[1, 'one@example.org', 47]] });
  const lake = new Pipeline(weir, catalog);
  await lake.sql(`GRANT USE CATALOG, USE SCHEMA, SELECT, CREATE TABLE ON CATALOG ${catalog} TO ana; ${sql}`);
  return lake;
}
const tagged = async (lake: Pipeline, table: string) =>
  (await lake.sql(`SHOW TAGS ON ${table}`)).map((row) => row['column']);
const findings = async (scope: string, client: WeirClient = weir) =>
  (await client.rows(`SHOW FINDINGS ON ${scope}`)).map((row) => `${row['kind']} ${row['message']}`);
const report = async (
  client: WeirClient,
  inputs: object[],
  outputs: object[],
  runId = crypto.randomUUID(),
) => {
  const event = {
    eventType: 'COMPLETE',
    eventTime: '2024-01-01T00:00:00Z',
    job: { namespace: 'n', name: 'j' },
  };
  return (await client.post('/api/v1/lineage', { ...event, run: { runId }, inputs, outputs })).status;
};
const upgrade = async (sql: string) => {
  const database = weir.service(Database);
  await database.change(() => database.query(`${sql}; INSERT INTO lineage_upgrade_due VALUES (true)`));
  await weir.service(LineageUpgrade).onModuleInit();
};

describe('a tag that a mask matches', () => {
  let lake: Pipeline;
  beforeAll(async () => {
    lake = await people(
      'a',
      `
      ALTER TABLE t ALTER COLUMN email SET TAGS (pii = 'email'); ALTER TABLE t ALTER COLUMN pay SET TAGS (pii = 'pay');
      ALTER TABLE t ALTER COLUMN id SET TAGS (pii = 'id'); CREATE TABLE early AS SELECT id, email FROM t;
      CREATE COLUMN MASK m ON CATALOG a USING HASH WITH TAGS (pii = 'email') EXCEPT admins;
      CREATE COLUMN MASK p ON CATALOG a USING NULL WITH TAGS (pii = 'pay') EXCEPT admins`,
    );
  });

  test('follows into earlier and later copies, and a hash is not hashed again', async () => {
    await lake.sql('CREATE TABLE late AS SELECT email, upper(email) AS loud FROM t');
    await lake.sql('CREATE TABLE own AS SELECT email FROM t; REFRESH TABLE own', ana);
    const hashed = await lake.sql('SELECT email FROM t', ana);
    for (const table of ['early', 'late', 'own'])
      expect(await lake.sql(`SELECT email FROM ${table}`, ana)).toEqual(hashed);
    expect([await tagged(lake, 'early'), await tagged(lake, 'late')]).toEqual([['email'], ['email', 'loud']]);
    expect(await findings('CATALOG a')).toEqual([]);
  });

  test("follows another engine's computed values, but for counts, sums and averages, as soon as the table is registered", async () => {
    const sql = `WITH g AS (SELECT count(pay) AS n, sum(pay) AS total, avg(pay) AS mean, max(pay) AS top,
        sum(CASE WHEN pay > 9 THEN 1 END) AS many, CASE WHEN max(pay) > 9 THEN 1 END AS rich, if(min(pay) > 9, 1, 0) AS poor,
        rank() OVER (ORDER BY max(pay)) AS place FROM t WHERE email <> '') SELECT * FROM g`;
    startLog(lake.path('sums'), 'n total mean top many rich poor place', { lineage: { sql } });
    await lake.sql(`CREATE TABLE sums LOCATION '${lake.path('sums')}'`);
    expect((await tagged(lake, 'sums')).sort()).toEqual(['poor', 'rich', 'top']);
  });

  test('follows OpenLineage alike', async () => {
    await lake.create({ reported: 'n top rich chosen' });
    const from = (type: string, subtype: string, masking = false) => ({
      inputFields: [
        { namespace: 'weir', name: 'a.s.t', field: 'pay', transformations: [{ type, subtype, masking }] },
      ],
    });
    const fields = {
      n: from('DIRECT', 'AGGREGATION', true),
      top: from('DIRECT', 'AGGREGATION'),
      rich: from('INDIRECT', 'CONDITIONAL'),
      chosen: from('INDIRECT', 'FILTER'),
    };
    await report(
      weir,
      [],
      [{ namespace: 'weir', name: 'a.s.reported', facets: { columnLineage: { fields } } }],
    );
    expect((await tagged(lake, 'reported')).sort()).toEqual(['rich', 'top']);
  });

  test("is stopped by NO PROPAGATE, which needs the masks' stewards", async () => {
    await weir.sql('ALTER TAG pii OWNER TO ana');
    expect(await ana.refusal('ALTER TAG pii SET NO PROPAGATE')).toMatchObject({ status: 403 });
    await lake.sql('ALTER TAG pii SET NO PROPAGATE; CREATE TABLE free AS SELECT pay FROM t');
    expect(await lake.sql('SELECT * FROM free', ana)).toEqual([{ pay: 47 }]);
    expect(await findings('CATALOG a')).toEqual([
      expect.stringMatching(/^UNMASKED_COPY a.s.free.pay .* a.s.t.pay/),
    ]);
    await lake.sql('ALTER TAG pii UNSET PROPAGATE');
    expect(await lake.sql('SELECT * FROM free', ana)).toEqual([{ pay: null }]);
  });
});

describe("a column's own mask", () => {
  let lake: Pipeline;
  const pay = async (table: string) => (await lake.sql(`SELECT wage FROM ${table}`, ana))[0]?.['wage'];
  const masksOn = async (table: string) =>
    (await lake.sql(`SHOW COLUMN MASKS ON ${table}`)).map((row) => row['name']);
  beforeAll(async () => {
    lake = await people(
      'b',
      `
      CREATE TABLE one AS SELECT pay AS wage FROM t; CREATE COLUMN MASK m ON t COLUMN pay AS (pay - pay % 10) EXCEPT admins;
      CREATE TABLE two AS SELECT wage + 10 AS wage FROM one`,
    );
  });

  test('follows, changes and goes with the original, also past UNDROP and the upgrade', async () => {
    expect([await pay('one'), await pay('two')]).toEqual([40, 50]);
    await lake.sql('DROP COLUMN MASK m ON t');
    expect([await pay('one'), await pay('two')]).toEqual([47, 57]);
    await lake.sql(
      'DROP TABLE two; CREATE COLUMN MASK m ON t COLUMN pay USING NULL EXCEPT admins; UNDROP TABLE two',
    );
    expect(await pay('two')).toBeNull();
    await lake.sql('CREATE OR REPLACE COLUMN MASK m ON t COLUMN pay USING NULL EXCEPT admins, ana');
    await lake.sql(
      'DROP TABLE two; CREATE OR REPLACE COLUMN MASK m ON t COLUMN pay USING NULL EXCEPT admins; UNDROP TABLE two',
    );
    expect(await pay('two')).toBeNull();
    await lake.sql('CREATE OR REPLACE COLUMN MASK m ON t COLUMN pay AS (pay - pay % 20) EXCEPT admins');
    expect([await pay('one'), await pay('two')]).toEqual([40, 40]);
    await upgrade('DELETE FROM policies WHERE source_id IS NOT NULL');
    expect([await pay('one'), await pay('two')]).toEqual([40, 40]);
  });

  test("is lifted only by the source's stewards, and then is a finding", async () => {
    await lake.sql('ALTER TABLE two OWNER TO ana; GRANT SELECT, MODIFY ON two TO admin');
    const [name] = await masksOn('two');
    expect(await ana.refusal(`DROP COLUMN MASK ${name} ON b.s.two`)).toMatchObject({ status: 403 });
    expect(
      await ana.refusal(`CREATE OR REPLACE COLUMN MASK ${name} ON b.s.two COLUMN wage AS (wage)`),
    ).toMatchObject({ status: 400 });
    await lake.sql(`CREATE ROW FILTER probe ON two AS (column_tagged('aim') > 50)`, ana);
    expect(await ana.refusal('ALTER TABLE b.s.two ALTER COLUMN wage SET TAGS (aim)')).toMatchObject({
      status: 403,
    });
    await lake.sql(
      `DROP ROW FILTER probe ON two; DROP COLUMN MASK ${name} ON two; INSERT INTO two SELECT pay FROM t WHERE id = 0`,
    );
    expect(await pay('two')).toBe(57);
    await lake.sql('CREATE COLUMN MASK sham ON two COLUMN wage USING NULL EXCEPT ana', ana);
    expect(await findings('CATALOG b')).toEqual([expect.stringMatching(/^UNMASKED_COPY b.s.two.wage/)]);
  });

  test('and its edge are there after a crash just after the commit, and no edge after a failed write', async () => {
    await lake.sql('CREATE TABLE crashed (wage BIGINT); CREATE TABLE failed (id BIGINT)');
    const hooks = weir.service(WriteHooks);
    const after = vi.spyOn(hooks, 'afterCommit').mockResolvedValue();
    await lake.sql('INSERT INTO crashed SELECT pay FROM t; CREATE TABLE born AS SELECT pay AS wage FROM t');
    after.mockRestore();
    expect([await pay('crashed'), await pay('born')]).toEqual([40, 40]);
    expect(await lake.edges('UPSTREAM OF crashed', { versions: true })).toEqual(['t@1 > crashed@1 WEIR']);

    onTestFinished(
      hooks.register({ beforeReadable: () => Promise.reject(new WeirError('IN_USE', 'Not now')) }),
    );
    await weir.refusal('INSERT WITH SCHEMA EVOLUTION INTO b.s.failed BY NAME SELECT pay FROM b.s.t');
    expect([await lake.edges('UPSTREAM OF failed'), await masksOn('failed')]).toEqual([[], []]);
  });
});

describe("another engine's commit that is not harvested yet", () => {
  let lake: Pipeline;
  const copy = async (table: string, from: string) => {
    const spec = { columns: { email: 'string' }, rows: [['one@example.org']] } as const;
    const path = await weir.createTable(`u.s.${table}`, spec);
    commit(path, { operation: 'WRITE', lineage: { sql: `SELECT email FROM ${from}` } });
    return path;
  };
  beforeAll(async () => {
    lake = await people(
      'u',
      `ALTER TABLE t ALTER COLUMN email SET TAGS (fresh); GRANT MODIFY ON CATALOG u TO ana;
      CREATE COLUMN MASK m ON CATALOG u USING NULL WITH TAGS (fresh) EXCEPT admins`,
    );
  });

  test('is masked at its first read, also by version', async () => {
    await copy('latest', 't');
    await copy('versioned', 't');
    expect(await lake.sql('SELECT * FROM latest', ana)).toEqual([{ email: null }]);
    expect(await lake.sql('SELECT * FROM versioned VERSION AS OF 2', ana)).toEqual([{ email: null }]);
  });

  test('gives no keys, and cannot be probed with a write', async () => {
    await copy('vended', 't');
    await copy('probed', 't');
    expect(await tableKeys(ana, weir, 'u.s.vended')).toMatchObject({ status: 403 });
    expect(await ana.refusal("DELETE FROM u.s.probed WHERE email LIKE 'o%'")).toMatchObject({ status: 403 });
  });

  test('masks what was made from it, by an engine or by Weir', async () => {
    await copy('first', 't');
    await copy('second', 'first');
    await copy('third', 'second');
    await lake.sql('REFRESH TABLE third');
    await copy('staged', 't');
    await lake.sql('CREATE TABLE own AS SELECT email FROM staged');
    for (const table of ['third', 'own'])
      expect(await lake.sql(`SELECT * FROM ${table}`, ana)).toEqual([{ email: null }]);
  });

  test('refuses the read while it cannot be harvested, and spares those whom no tag could restrict', async () => {
    await copy('stuck', 't');
    const stop = weir.service(LogFollower).listen(() => Promise.reject(new WeirError('IN_USE', 'Not now')));
    onTestFinished(stop);
    expect(await ana.refusal('SELECT * FROM u.s.stuck')).toMatchObject({ code: 'IN_USE' });
    expect(await lake.sql('SELECT * FROM stuck')).toEqual([{ email: 'one@example.org' }]);
    stop();
    expect(await lake.sql('SELECT * FROM stuck', ana)).toEqual([{ email: null }]);
  });

  test('stays readable when a source loses its files after its harvest', async () => {
    const path = await copy('gone', 't');
    await lake.sql('REFRESH TABLE gone');
    await copy('left', 'gone');
    rmSync(path, { recursive: true });
    expect(await lake.sql('SELECT * FROM u.s.left', ana)).toEqual([{ email: null }]);
  });
});

test("a column's own mask binds a reader who was admitted just before the copy was written", async () => {
  const lake = await people(
    'r',
    'CREATE COLUMN MASK m ON t COLUMN pay USING NULL EXCEPT admins; CREATE TABLE late (pay BIGINT)',
  );
  const mirror = weir.service(LogMirror);
  const spy = vi.spyOn(mirror, 'latest').mockImplementationOnce(async (table) => {
    await lake.sql('INSERT INTO late SELECT pay FROM t');
    return mirror.latest(table);
  });
  onTestFinished(() => spy.mockRestore());
  expect(await lake.sql('SELECT * FROM late', ana)).toEqual([{ pay: null }]);
});

test("a writer's own mask draws no tag from a table that the writer may not see", async () => {
  const lake = await new Pipeline(weir, 'w').create({ secret: 'x' });
  await lake.sql("ALTER TABLE secret ALTER COLUMN x SET TAGS (deal = 'merger')");
  const writer = await lake.user('writer', 'CREATE TABLE ON SCHEMA w.s');
  await lake.sql(
    'CREATE TABLE mine (x STRING); CREATE COLUMN MASK m ON mine USING NULL WITH TAGS (deal)',
    writer,
  );
  const fields = { x: { inputFields: [{ namespace: 'weir', name: 'w.s.secret', field: 'x' }] } };
  await report(writer, [], [{ namespace: 'weir', name: 'w.s.mine', facets: { columnLineage: { fields } } }]);
  expect(await lake.edges('UPSTREAM OF COLUMN mine.x')).toEqual(['secret.x > mine.x DIRECT']);
  expect(await tagged(lake, 'mine')).toEqual([]);
  await lake.sql('CREATE COLUMN MASK m ON CATALOG w USING NULL WITH TAGS (deal)');
  expect(await tagged(lake, 'mine')).toEqual(['x']);
});

test('a column that is generated from a masked one is NULL, and a copy of it is a finding', async () => {
  const lake = await people('g');
  const { metaData: plain } = metaData('g', 'mail upper loud note');
  const schema = JSON.parse(plain.schemaString);
  schema.fields[2].metadata = { 'delta.generationExpression': 'upper(`Mail`)' };
  schema.fields[3].metadata = { 'delta.generationExpression': "concat('mail', upper)" };
  const protocol = { minReaderVersion: 1, minWriterVersion: 4 };
  commit(
    lake.path('made'),
    {},
    { protocol },
    { metaData: { ...plain, schemaString: JSON.stringify(schema) } },
  );
  await appendRows(lake.path('made'), [['a@b', 'u', 'A@B', 'mailu']]);
  await lake.register('made');
  await lake.sql('CREATE COLUMN MASK m ON made COLUMN mail USING REDACT EXCEPT admins');
  expect(await lake.sql('SELECT * FROM made', ana)).toEqual([
    { mail: '[REDACTED]', upper: 'u', loud: null, note: 'mailu' },
  ]);
  expect(await lake.sql("SELECT note FROM made WHERE loud = 'A@B'", ana)).toEqual([]);
  expect(await findings('CATALOG g')).toEqual([]);
  await lake.sql('CREATE TABLE out AS SELECT loud FROM made');
  expect(await findings('CATALOG g')).toEqual([expect.stringMatching(/^UNMASKED_COPY g.s.out.loud /)]);
  await lake.sql('CREATE OR REPLACE COLUMN MASK m ON made COLUMN upper USING NULL EXCEPT admins');
  expect(await lake.sql('SELECT loud, note FROM made', ana)).toEqual([{ loud: 'A@B', note: null }]);
});

test('what escapes to another catalog, past a filter or without column lineage is a finding at both ends', async () => {
  const lake = await people(
    'c',
    `
    ALTER TABLE t ALTER COLUMN email SET TAGS (mail); CREATE COLUMN MASK m ON CATALOG c USING NULL WITH TAGS (mail) EXCEPT admins;
    CREATE ROW FILTER f ON t AS (id > 5) EXCEPT admins; CREATE CATALOG far; CREATE SCHEMA far.s;
    CREATE TABLE far.s.x AS SELECT id, email FROM t; CREATE TABLE far.s.n AS SELECT count(*) AS n FROM t`,
  );
  expect((await findings('CATALOG far')).sort()).toEqual([
    expect.stringMatching(/^UNFILTERED_COPY far.s.x .* c.s.t,/),
    expect.stringMatching(/^UNMASKED_COPY far.s.x.email /),
  ]);
  const told = await findings('TABLE c.s.t', await lake.user('steward', 'MANAGE ON t'));
  expect([told.length, told.join().includes('far')]).toEqual([2, false]);
  await weir.sql(
    `CREATE COLUMN MASK m ON CATALOG far USING HIDE WITH TAGS (mail); CREATE ROW FILTER f ON far.s.x AS (id > 5)`,
  );
  expect(await findings('CATALOG c')).toEqual([]);
  await lake.create({ blind: 'x' });
  await lake.write('blind', { inputs: ['c.s.t'] });
  expect(await findings('TABLE c.s.blind')).toContainEqual(
    expect.stringMatching(/^UNMASKED_COPY .* names no columns/),
  );
});

describe('every name under which a table is served', () => {
  let lake: Pipeline;
  beforeAll(async () => {
    lake = await new Pipeline(weir, 'n').create({
      src: 'x',
      claimed: 'x',
      parsed: 'x',
      reported: 'x',
      old: 'x',
    });
    await lake.sql('CREATE SHARE sh; ALTER SHARE sh ADD TABLE src AS pub.data');
  });

  test.each([
    ['s3://weir/n/s/src', ''],
    ['s3://weir/N/s/src/data/a=1/', ''],
    ['s3a://weir/n/s/src/_versions/4', '@4'],
    ['s3a://weir/n/s/src/_versions/4/_delta_log', '@4'],
    ['uc://n.s.src', ''],
    ['sh.pub.data', ''],
    ['weir.share#n.s.src', ''],
    ['/etc/weir.share#sh.pub.data', ''],
    ['https://weir.example/delta-sharing/shares/sh/schemas/pub/tables/data', ''],
  ])('means it in claims, SQL and events: %s', async (name, version) => {
    await weir
      .service(Database)
      .query(
        `DELETE FROM lineage_edges WHERE target_id IN (SELECT id FROM lineage_nodes WHERE name LIKE 'n.s.%')`,
      );
    await lake.write('claimed', { inputs: [name] });
    const table = name.includes('#')
      ? `deltaSharing.\`${name}\``
      : name.startsWith('s3:')
        ? `delta_scan('${name}')`
        : `delta.\`${name}\``;
    await lake.write('parsed', { sql: `SELECT x FROM ${name.startsWith('sh.') ? name : table}` });
    const [, namespace = 'spark', rest = name] = /^(s3a?:\/\/weir)\/(.*)/.exec(name) ?? [];
    await report(weir, [{ namespace, name: rest }], [{ namespace: 'weir', name: 'n.s.reported' }]);
    const edges = await lake.edges('DOWNSTREAM OF src', { versions: true });
    expect(edges.map((edge) => edge.replace(/(@\d+)? [A-Z_]+$/, ''))).toEqual(
      ['claimed', 'parsed', 'reported'].map((target) => `src${version} > ${target}`),
    );
  });

  test('so does a short name in columnLineage, in whichever event it comes', async () => {
    const fields = { x: { inputFields: [{ namespace: 'spark', name: 's.src', field: 'x' }] } };
    const output = { namespace: 'spark', name: 'n.s.reported' };
    const run = crypto.randomUUID();
    await report(weir, [], [{ ...output, facets: { columnLineage: { fields } } }], run);
    await report(weir, [{ namespace: 'spark', name: 'n.s.src' }], [output], run);
    expect(await lake.edges('UPSTREAM OF COLUMN reported.x')).toEqual(['src.x > reported.x DIRECT']);
    expect(await lake.edges('UPSTREAM OF reported')).toEqual(['src > reported OPENLINEAGE']);
  });

  test('also in lineage that 0.1.0 stored', async () => {
    await lake.sql(
      'ALTER TABLE src ALTER COLUMN x SET TAGS (kept); CREATE COLUMN MASK m ON CATALOG n USING NULL WITH TAGS (kept)',
    );
    const columns = [{ input: 's3://other/n/s/src/_versions/4', inputColumn: 'x', column: 'x' }];
    await lake.write('old', { inputs: [columns[0]!.input], columns });
    await lake.write('old', { inputs: ['weir.share%n.s.src@2'] });
    const fields = { x: { inputFields: [{ namespace: 'elsewhere', name: 's.src', field: 'x' }] } };
    await report(
      weir,
      [{ namespace: 'spark', name: 'n.s.src' }],
      [{ namespace: 'spark', name: 'n.s.old', facets: { columnLineage: { fields } } }],
    );
    expect(await tagged(lake, 'old')).toEqual([]);
    await upgrade(`
      UPDATE lineage_nodes SET name = replace(name, '//other', '//weir'), location = replace(location, '//other', '//weir');
      UPDATE harvested_commits SET info = replace(info, 'share%', 'share#')`);
    expect(await tagged(lake, 'old')).toEqual(['x']);
    expect(await lake.edges('UPSTREAM OF old')).toEqual(['src > old COMMIT_INFO', 'src > old OPENLINEAGE']);
    expect(await lake.edges('UPSTREAM OF old VERSION 1 EVIDENCE COMMIT_INFO', { versions: true })).toEqual([
      'src@4 > old@1 COMMIT_INFO',
    ]);
    expect(await lake.edges('UPSTREAM OF old VERSION 2 EVIDENCE COMMIT_INFO', { versions: true })).toEqual([
      'src@2 > old@2 COMMIT_INFO',
    ]);
  });
});

test('an OpenLineage output that the sender may not see looks like one that does not exist', async () => {
  const lake = await new Pipeline(weir, 'o').create({ a: 'x', b: 'x', secret: 'x' });
  const etl = await lake.user('etl', 'SELECT ON a', 'SELECT ON b');
  const seen = async (input: string, output: string) => [
    await report(
      etl,
      [{ namespace: 'weir', name: `o.s.${input}` }],
      [{ namespace: 'weir', name: `o.s.${output}` }],
    ),
    (await lake.edges(`DOWNSTREAM OF ${input}`, { client: etl })).map((edge) => edge.slice(1)),
  ];
  expect(await seen('a', 'secret')).toEqual(await seen('b', 'absent'));
  await lake.write('secret', {});
  expect(await lake.edges('UPSTREAM OF secret')).toEqual([]);
  expect(await lake.sql('SHOW AUDIT FOR TABLE secret BY etl')).toMatchObject([{ outcome: 'DENIED' }]);
});

test("impact counts a table's own definition, and names the table that a mapping table's column protects", async () => {
  const lake = await people('i');
  const { metaData: plain } = metaData('i', 'at:timestamp day:date dept note', {
    'delta.constraints.recent': "at > '2020-01-01' AND dept <=> dept",
    'weir.retention.column': 'at',
  });
  const schema = JSON.parse(plain.schemaString);
  schema.fields[1].metadata = { 'delta.generationExpression': 'CAST(`at` AS DATE)' };
  const defined = { ...plain, schemaString: JSON.stringify(schema), partitionColumns: ['day'] };
  commit(
    lake.path('events'),
    {},
    { protocol: { minReaderVersion: 1, minWriterVersion: 4 } },
    { metaData: defined },
  );
  await lake.register('events');
  await lake.sql('CREATE ROW FILTER f ON t AS (email IN (SELECT dept FROM i.s.events))');
  const impact = async (column: string) =>
    (await lake.sql(`SHOW IMPACT OF COLUMN events.${column}`)).map(
      (row) => `${row['kind']} ${row['name']} ${row['table']}`,
    );
  expect(await impact('at')).toEqual(
    ['CONSTRAINT recent', 'GENERATED COLUMN day', 'PARTITIONING day', 'ROW EXPIRY at'].map(
      (each) => `${each} i.s.events`,
    ),
  );
  expect(await impact('dept')).toEqual(['ROW FILTER f i.s.t', 'CONSTRAINT recent i.s.events']);
  expect(await impact('note')).toEqual([]);
  const configuration = '{"clusteringColumns":[["note"]]}';
  commit(
    lake.path('events'),
    {},
    { domainMetadata: { domain: 'delta.clustering', configuration, removed: false } },
  );
  expect(await impact('note')).toEqual(['CLUSTERING note i.s.events']);
  rmSync(lake.path('events'), { recursive: true });
  expect(await lake.sql('SHOW IMPACT OF COLUMN events.note')).toMatchObject([
    { kind: 'CLUSTERING', certain: false },
  ]);
});

test('the readers of a dropped column, which earlier versions still hold, are not said to be nobody', async () => {
  const lake = await new Pipeline(weir, 'd').create({ t: 'id gone' });
  await lake.commit('t', {}, metaData('d', 'id'));
  const report = await weir
    .service(AccessReport)
    .readers(await weir.caller(), ['d', 's', 't'], { column: ['gone'] });
  expect(report.warnings).toEqual([expect.stringContaining('earlier versions')]);
});

describe('a tag that only looks like another', () => {
  const set = (pair: string) => `ALTER TABLE l.s.t ALTER COLUMN id SET TAGS (${pair})`;
  beforeAll(() => people('l', "ALTER TABLE t ALTER COLUMN email SET TAGS (pii_type = 'email')"));

  test.each([
    [set("'pii_type=email'"), "key 'pii_type' with the value 'email'"],
    [set("'pii_type '"), "Did you mean 'pii_type'"],
    [set("pii_type = 'Email'"), "Did you mean 'email'"],
    ['CREATE TAG `pii-type`', "Did you mean 'pii_type'"],
    ["CREATE TAG region VALUES ('EU', 'eu')", 'only in case'],
    ['CREATE TAG spare; ALTER TAG spare RENAME TO `pii\u200b_type`', 'U+200B'],
    ["CREATE COLUMN MASK m ON CATALOG l USING NULL WITH TAGS (pii_type = '\u0435mail')", 'mixes alphabets'],
    ["CREATE RETENTION FLOOR f ON CATALOG l KEEP '9 days' WITH TAGS (pii_type = 'email ')", 'space'],
  ])('is refused: %s', async (sql, words) => {
    expect(JSON.stringify(await weir.refusal(sql))).toContain(words);
  });

  test('may be corrected where it is the only one', async () => {
    await weir.sql(`${set("level = 'HIGH'")}; ${set("level = 'high'")}`);
    expect(await weir.rows('SHOW TAGS ON l.s.t')).toContainEqual(expect.objectContaining({ value: 'high' }));
  });

  test('and was stored earlier is a finding, survives UNDROP and can be removed', async () => {
    await weir.sql(
      "CREATE TABLE l.s.u (x INT); ALTER TABLE l.s.u ALTER COLUMN x SET TAGS (odd, pii_type = 'other')",
    );
    const database = weir.service(Database);
    await database.change(() =>
      database.query(`UPDATE securables SET name = 'a=b' WHERE name = 'odd'; UPDATE tag_assignments SET key = 'a=b' WHERE key = 'odd';
        UPDATE tag_assignments SET value = 'EMAIL' WHERE value = 'other'`),
    );
    await weir.sql(`DROP TABLE l.s.u; DROP TAG \`a=b\`; UNDROP TABLE l.s.u;
      CREATE COLUMN MASK m ON CATALOG l USING NULL WITH TAGS (pii_type = 'email')`);
    expect(await findings('CATALOG l')).toEqual([
      expect.stringMatching(/^MISLEADING_TAG .*equals sign.*column x of table l.s.u/),
      expect.stringMatching(/^MISLEADING_TAG .*'EMAIL'.*Did you mean 'email'/),
    ]);
    await weir.sql("ALTER TABLE l.s.u ALTER COLUMN x UNSET TAGS ('a=b', pii_type); DROP TAG `a=b`");
    expect(await findings('CATALOG l')).toEqual([]);
  });
});
