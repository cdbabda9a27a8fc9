import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { TableVending } from '#lib/governed-read';
import { ClientCredentials } from '#lib/identity';
import { accessKeyFor } from '../gateway/client.fixture.js';
import { expectedRows } from '../gateway/policy-set.fixture.js';
import type { TestWeir } from '../support/weir.js';
import { documented } from './engine.fixture.js';
import { icebergCases, useEngine } from './iceberg.cases.js';
import { startSpark, type Spark } from './spark.fixture.js';
import { icebergJars } from './tools/iceberg.js';

const CACHED = { 'spark.sql.catalog.c.cache-enabled=false': '' };
const FROM_MANIFESTS = { 'spark.sql.catalog.c.scan-planning-mode=server': '' };
let weir: TestWeir;
let spark: Spark;

useEngine(async (started) => {
  weir = started;
  const { accessKeyId, secretAccessKey } = await accessKeyFor(weir, 'ana');
  const { token } = await weir.as('ana');
  const catalog = (name: string, changes: Record<string, string> = {}) =>
    documented('spark.md', 'SparkCatalog', {
      ...changes,
      'catalog.c': `catalog.${name}`,
      'http://weir:8080': weir.url,
      TOKEN: token,
    });
  const oauth = { 'token=TOKEN': `credential=${accessKeyId}:${secretAccessKey}` };
  const [brief] = await weir.rows('CREATE TOKEN FOR ana EXPIRES IN 4 MINUTES');
  spark = await startSpark({
    // Neither Delta nor Hadoop's S3 client is there.
    'spark.driver.extraClassPath': icebergJars('spark'),
    'spark.sql.extensions': '',
    'spark.sql.catalog.spark_catalog': 'builtin',
    ...catalog('c'),
    ...catalog('oauth', {
      ...oauth,
      ...FROM_MANIFESTS,
    }),
    ...catalog('renewed', oauth),
    ...catalog('brief', { 'token=TOKEN': `token=${String(brief!['token'])}` }),
    ...catalog('cached', CACHED),
    ...catalog('stale', { ...CACHED, ...FROM_MANIFESTS }),
    ...catalog('bo', { 'token=TOKEN': `token=${(await weir.as('bo')).token}` }),
  });
  return spark;
});

describe.each([
  { catalog: 'c', how: 'a token, and planning by the server', servedColumns: '/1/data/' },
  { catalog: 'oauth', how: 'client credentials, and planning from manifests', servedColumns: '/all/data/' },
])('with $how', ({ catalog, servedColumns }) => {
  icebergCases({
    catalog,
    weir: () => weir,
    sql: (statement) => spark.sql(statement),
    atVersion: (version) => `VERSION AS OF ${version}`,
    spellings: { bin: String.raw`bytearray(b'\x00\xff')` },
  });

  test('lists what the principal may see', async () => {
    expect(await spark.sql(`SHOW NAMESPACES IN ${catalog}`)).toEqual([{ namespace: 's' }]);
    const tables = (await spark.sql(`SHOW TABLES IN ${catalog}.s`)).map(({ tableName }) => tableName);
    expect(tables).toEqual(expect.arrayContaining(['plain', 'advanced', 'sites']));
    const columns = (await spark.sql(`DESCRIBE ${catalog}.s.plain`)).map(({ col_name }) => col_name);
    expect(columns).toEqual(['id', 'dept', 'email', 'site']);
  });

  test('only planning by the server leaves columns out of the files', async () => {
    const [{ _file } = {}] = await spark.sql(`SELECT id, _file FROM ${catalog}.s.plain`);
    expect(_file).toContain(servedColumns);
  });

  test.each([
    "id IN (1, 2, 3) AND note LIKE 'é%' AND NOT (note LIKE 'x%') AND tiny NOT IN (5, 6)",
    "bin = X'00FF' AND nest.x = 3 AND NOT isnan(twice) AND list IS NOT NULL AND pairs['k'] = 2",
    "wall = TIMESTAMP_NTZ '2024-03-10 01:02:03.456789' AND single <=> 1.5F AND twice < 1E300",
    'dec38 = -1234567890123456789012345678.0123456789 AND (small IS NULL OR big <> 9007199254740993)',
  ])('finds the row where %s', async (where) => {
    expect(await spark.sql(`SELECT id FROM ${catalog}.s.types_built WHERE ${where}`)).toEqual([{ id: 1 }]);
  });

  test('TIMESTAMP AS OF finds a version, with the names that its columns had', async () => {
    const table = `${catalog}.s.advanced`;
    const [{ at } = {}] = await spark.sql(
      `SELECT committed_at AS at FROM ${table}.snapshots WHERE snapshot_id = 1`,
    );
    expect(await spark.sql(`SELECT * FROM ${table} TIMESTAMP AS OF '${String(at)}' ORDER BY id`)).toEqual(
      expectedRows('ana', 'plain'),
    );
  });
});

test('two principals in one session each get their own rows', async () => {
  expect(
    await spark.sql('SELECT * FROM c.s.plain UNION ALL SELECT * FROM bo.s.plain ORDER BY dept, id'),
  ).toEqual([...expectedRows('ana', 'plain'), ...expectedRows('bo', 'plain')]);
});

test('a plan of several pages gives every file', async () => {
  const rows = Array.from({ length: 25 }, (_, id) => [id, 'note']);
  await weir.createTable('c.s.paged', {
    columns: { id: 'integer', note: 'string' },
    partitionBy: ['id'],
    rows,
  });
  // A page holds fewer files the longer the filter is.
  expect(await spark.sql("SELECT sum(id) AS ids FROM c.s.paged WHERE note <> repeat('x', 900000)")).toEqual([
    { ids: 300 },
  ]);
});

test('keys that are about to expire are renewed', async () => {
  const vend = vi.spyOn(weir.service(TableVending), 'vend');
  onTestFinished(() => vend.mockRestore());
  await spark.run('spark.loaded = spark.table("brief.s.plain")\nframe = spark.range(0)');
  vend.mockClear();
  expect(await spark.run('frame = spark.loaded.orderBy("id")')).toEqual(expectedRows('ana', 'plain'));
  expect(vend).toHaveBeenCalled();
});

test('an OAuth session that is about to expire is renewed', async () => {
  const credentials = weir.service(ClientCredentials);
  const begin = credentials.beginSession.bind(credentials);
  const authenticate = vi.spyOn(credentials, 'authenticate');
  const shortened = vi.spyOn(credentials, 'beginSession').mockImplementationOnce(async (caller) => ({
    ...(await begin(caller)),
    expiresAt: new Date(Date.now() + 2000),
  }));
  onTestFinished(() => [authenticate, shortened].forEach((spy) => spy.mockRestore()));
  await spark.sql('SHOW NAMESPACES IN renewed');
  await expect.poll(() => shortened.mock.settledResults, { timeout: 10_000 }).toHaveLength(2);
  expect(authenticate.mock.lastCall![0].subject).toBeDefined();
  expect(await spark.sql('SELECT * FROM renewed.s.plain ORDER BY id')).toEqual(expectedRows('ana', 'plain'));
});

test("Spark's cache of tables gives no row of an old policy", async () => {
  await weir.createTable('c.s.kept', { columns: { id: 'integer' }, rows: [[1], [2]] });
  const read = (catalog: string) => spark.sql(`SELECT id FROM ${catalog}.s.kept`);
  for (const catalog of ['cached', 'stale']) expect(await read(catalog)).toHaveLength(2);
  await weir.sql('CREATE ROW FILTER f ON c.s.kept AS (id > 1)');
  expect(await read('cached')).toEqual([{ id: 2 }]);
  await expect(read('stale')).rejects.toThrow(/403/);
  await spark.sql('REFRESH TABLE stale.s.kept');
  expect(await read('stale')).toEqual([{ id: 2 }]);
});

test('a stream fails at once', async () => {
  await weir.createTable('c.s.streamed', { columns: { id: 'integer' }, rows: [[1], [2]] });
  const stream =
    spark.run(`(spark.readStream.table("oauth.s.streamed").writeStream.format("parquet").trigger(once=True)
  .option("checkpointLocation", "${weir.lake}/checkpoint").start("${weir.lake}/rows").awaitTermination())
frame = spark.read.parquet("${weir.lake}/rows").orderBy("id")`);
  await expect(stream).rejects.toThrow(/STREAM_FAILED.*Cannot process overwrite snapshot/);
});

test("a comparison with infinity needs manifests, since Iceberg's client cannot read back its own filter", async () => {
  const query = (catalog: string) =>
    `SELECT id FROM ${catalog}.s.types_built WHERE twice < double('Infinity')`;
  expect(await spark.sql(query('oauth'))).toEqual([{ id: 1 }]);
  await expect(spark.sql(query('c'))).rejects.toThrow('Invalid value for conversion to type double');
});
