import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { VirtualLogs } from '../../libs/governed-read/src/files/gateway/virtual-logs.js';
import { dateCommits } from '../gateway/history.fixture.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import { documented, gatewayValues } from './engine.fixture.js';
import { startSpark, type Spark } from './spark.fixture.js';

const FEED = `TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true')`;

let weir: TestWeir;
let spark: Spark;

beforeAll(async () => {
  weir = await startWeir();
  await weir.sql(`CREATE CATALOG c; CREATE SCHEMA c.s;
    CREATE USER ana; GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG c TO ana`);
  spark = await startSpark(documented('spark.md', 'fs.s3a', await gatewayValues(weir, 'ana')));
});
afterAll(async () => {
  await spark?.stop();
  await weir?.stop();
});

/** Of which ana sees department A. `$` stands for its name. */
async function create(name: string, statements: string, clauses = '') {
  const [path, url] = [join(weir.lake, name), `s3a://weir/c/s/${name}`];
  const sql = (text: string) => weir.sql(text.replaceAll('$', `c.s.${name}`));
  await sql(`CREATE TABLE $ (id INT, dept STRING, n INT) ${clauses} LOCATION '${path}';
    CREATE ROW FILTER f ON $ AS (dept = 'A') EXCEPT admins; ${statements}`);
  const ids = async (asOf = '') =>
    (await spark.sql(`SELECT id FROM delta.\`${url}\` ${asOf}`)).map((row) => row['id']).sort();
  return { path, url, sql, ids };
}

/** Starts a stream from its checkpoint, into Parquet files. It runs until `stop`. */
async function follow(url: string, { readChangeFeed = false } = {}) {
  const folder = join(weir.lake, 'streams', url.split('/').at(-1)!);
  const nothing = 'frame = spark.range(0)';
  await spark.run(`
spark._stream = spark.readStream.format("delta").option("maxFilesPerTrigger", 1).option("readChangeFeed", "${readChangeFeed}").load("${url}") \\
    .writeStream.option("checkpointLocation", "${folder}/state").trigger(processingTime="300 milliseconds").start("${folder}/rows")
${nothing}`);
  return {
    ids: async () => {
      const code = `spark._stream.processAllAvailable()\nframe = spark.read.parquet("${folder}/rows")`;
      return (await spark.run(code)).map((row) => row['id']).sort();
    },
    stop: () => spark.run(`spark._stream.stop()\n${nothing}`),
  };
}

async function restartWeir(): Promise<void> {
  weir = await weir.restart({ port: Number(new URL(weir.url).port) });
}

test('time travel and the change feed', async () => {
  const { path, url, ids } = await create(
    'moves',
    `INSERT INTO $ VALUES (1, 'A', 0), (2, 'A', 0), (3, 'B', 0), (4, 'B', 0); DELETE FROM $ WHERE id = 4;
     UPDATE $ SET n = 1, dept = CASE id WHEN 2 THEN 'B' ELSE 'A' END`,
    FEED,
  );
  await dateCommits(path, Date.UTC(2024, 0, 1));
  expect(await ids()).toEqual([1, 3]);
  expect(await ids('VERSION AS OF 1')).toEqual([1, 2]);
  expect(await ids("TIMESTAMP AS OF '2024-01-01 00:02:59'")).toEqual([1, 2]);
  const changes = await spark.run(
    `frame = spark.read.format("delta").option("readChangeFeed", "true").option("startingVersion", 1).load("${url}")`,
  );
  expect(
    changes.map((row) => `${row['_commit_timestamp']} ${row['id']} ${row['_change_type']}`).sort(),
  ).toEqual([
    '2024-01-01 00:01:00 1 insert',
    '2024-01-01 00:01:00 2 insert',
    '2024-01-01 00:03:00 1 update_postimage',
    '2024-01-01 00:03:00 1 update_preimage',
    '2024-01-01 00:03:00 2 delete',
    '2024-01-01 00:03:00 3 insert',
  ]);
});

test('batch queries recover from each change of policy, with no commit and across a restart', async () => {
  const { sql, ids } = await create('batch', "INSERT INTO $ VALUES (1, 'A', 0), (2, 'B', 0), (3, 'C', 0)");
  expect(await ids()).toEqual([1]);
  await sql("CREATE ROW FILTER b ON $ AS (dept = 'B') EXCEPT admins");
  expect(await ids()).toEqual([1, 2]);
  await restartWeir();
  await sql('DROP ROW FILTER f ON $');
  expect(await ids()).toEqual([2]);
  await sql("INSERT INTO $ VALUES (4, 'B', 0)");
  expect(await ids()).toEqual([2, 4]);
  await sql('DELETE FROM $ WHERE id = 4');
  expect(await ids()).toEqual([2]);
  for (const dept of ['A', 'B']) {
    await sql(`DROP ROW FILTER b ON $; CREATE ROW FILTER b ON $ AS (dept IN ('${dept}', 'C')) EXCEPT admins`);
    expect(await ids()).toEqual(dept === 'A' ? [1, 3] : [2, 3]);
  }
});

test('so do those of a view, of a table whose last commit was vacuumed, and of a frame that is kept', async () => {
  const { sql, ids, url } = await create(
    'purged',
    `INSERT INTO $ VALUES (1, 'A', 0), (2, 'B', 0), (3, 'A', 0); DELETE FROM $ WHERE id = 3;
     VACUUM $ RETAIN 0 HOURS FORCE; CREATE VIEW c.s.summed AS SELECT count(*) AS n FROM $`,
  );
  const counted = () => spark.sql('SELECT n FROM delta.`s3a://weir/c/s/summed`');
  expect([await ids(), await counted()]).toEqual([[1], [{ n: 1 }]]);
  await sql("CREATE ROW FILTER b ON $ AS (dept = 'B') EXCEPT admins");
  expect([await ids(), await counted()]).toEqual([[1, 2], [{ n: 2 }]]);

  const kept = () => spark.run('frame = spark._kept.select("id")');
  await spark.run(`frame = spark._kept = spark.read.format("delta").load("${url}")`);
  await sql('DROP ROW FILTER f ON $');
  await expect(kept()).rejects.toThrow(/Run the query again/);
  expect(await kept()).toEqual([{ id: 2 }]);
});

test('commits that are fenced give their changes and their versions, and no snapshot of two policies', async () => {
  const { sql, ids, url } = await create('fenced', "INSERT INTO $ VALUES (1, 'A', 0), (2, 'B', 0)", FEED);
  expect(await ids()).toEqual([1]);
  await sql("INSERT INTO $ VALUES (3, 'A', 0); DELETE FROM $ WHERE id < 3");
  // A snapshot that has read the log for its schema, and not yet for its files.
  await spark.run(`log = spark._jvm.org.apache.spark.sql.delta.DeltaLog.forTable(spark._jsparkSession, "${url}")
spark.read.format("delta").load("${url}").schema
spark._held = log.unsafeVolatileSnapshot()
frame = spark.range(0)`);
  await sql("CREATE ROW FILTER b ON $ AS (dept = 'B') EXCEPT admins");
  await expect(spark.run('frame = spark.range(spark._held.numOfFiles())')).rejects.toThrow(
    /Run the query again|FAILED_READ_FILE.*checkpoint/,
  );
  expect([await ids(), await ids('VERSION AS OF 1'), await ids('VERSION AS OF 2')]).toEqual([
    [3],
    [1, 2],
    [1, 2, 3],
  ]);
  const changes = await spark.run(
    `frame = spark.read.format("delta").option("readChangeFeed", "true").option("startingVersion", 2).load("${url}")`,
  );
  expect(changes.map((row) => `${row['id']} ${row['_change_type']}`).sort()).toEqual([
    '1 delete',
    '2 delete',
    '3 insert',
  ]);
});

test('a stream gets each visible row once across restarts, and stops when its view changes', async () => {
  const insert = (id: number) => `INSERT INTO $ VALUES (${id}, 'A', 0), (${-id}, 'B', 0)`;
  const { url, sql } = await create('stream', `${insert(1)}; ${insert(2)}`);
  let stream = await follow(url);
  expect(await stream.ids()).toEqual([1, 2]);
  await restartWeir();
  const served = vi.spyOn(VirtualLogs.prototype, 'of');
  await sql(
    `${insert(3)}; DELETE FROM $ WHERE id = -1; CREATE COLUMN MASK m ON $ COLUMN n USING NULL EXCEPT ana, admins`,
  );
  expect(await stream.ids()).toEqual([1, 2, 3]);
  // It has read no checkpoint but the one that it began with.
  expect(new Set(served.mock.calls.map(([, { version }]) => version))).toEqual(new Set([2]));
  await stream.stop();
  await sql(`OPTIMIZE $; ${insert(4)}`);
  stream = await follow(url);
  expect(await stream.ids()).toEqual([1, 2, 3, 4]);

  await sql(`CREATE ROW FILTER b ON $ AS (dept = 'B') EXCEPT admins; ${insert(5)}`);
  await expect(stream.ids()).rejects.toThrow(/DIFFERENT_DELTA_TABLE_READ_BY_STREAMING_SOURCE/);
  await expect(follow(url).then(({ ids }) => ids())).rejects.toThrow(
    /DIFFERENT_DELTA_TABLE_READ_BY_STREAMING_SOURCE/,
  );
});

test('a stream gets no row twice when a column is added', async () => {
  const { url, sql, ids } = await create('widened', "INSERT INTO $ VALUES (1, 'A', 0), (2, 'B', 0)");
  let stream = await follow(url);
  expect(await stream.ids()).toEqual([1]);
  await stream.stop();
  await sql("ALTER TABLE $ ADD COLUMN more INT; INSERT INTO $ VALUES (3, 'A', 0, 0)");
  stream = await follow(url);
  expect(await stream.ids()).toEqual([1, 3]);
  await stream.stop();
  expect(await ids('WHERE more IS NULL')).toEqual([1]);
});

test('a stream gets the new rows of a merge that changes only hidden ones', async () => {
  const { url, sql } = await create('merged', "INSERT INTO $ VALUES (1, 'A', 0), (2, 'B', 0)");
  const stream = await follow(url);
  expect(await stream.ids()).toEqual([1]);
  await sql(`MERGE INTO $ t USING (SELECT 2 AS id UNION ALL SELECT 3) s ON t.id = s.id
    WHEN MATCHED THEN UPDATE SET n = 5 WHEN NOT MATCHED THEN INSERT VALUES (s.id, 'A', 0)`);
  expect(await stream.ids()).toEqual([1, 3]);
  await stream.stop();
});

test('a stream of the change feed follows updates', async () => {
  const { url, sql } = await create('feed', "INSERT INTO $ VALUES (1, 'A', 0), (2, 'B', 0)", FEED);
  const stream = await follow(url, { readChangeFeed: true });
  expect(await stream.ids()).toEqual([1]);
  await sql("UPDATE $ SET n = 1 WHERE id = 2; UPDATE $ SET dept = 'A', n = 2");
  // The first row's two images, and the insert of the second.
  expect(await stream.ids()).toEqual([1, 1, 1, 2]);
  await stream.stop();
});
