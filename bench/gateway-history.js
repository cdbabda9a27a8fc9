// What it costs to follow one commit through the gateway, at two table sizes.
import assert from 'node:assert';
import { join } from 'node:path';
import { GetObjectCommand, ListObjectsV2Command, S3Client } from '@aws-sdk/client-s3';
import { addReader } from './gateway-reader.js';
import { median, timed } from './measuring.js';
import { quoted } from './rows-tables.js';
import { withServer } from './server.js';

const SIZES = [200, 2000];
const COMMITS = 15;
const KINDS = { file: 'of one file', column: 'of one column', poll: 'as delta-rs polls' };

/** The median seconds in which a stream lists the log and reads a new commit: one with a file, and one with a column. Also as delta-rs polls. */
async function follow({ sql, lake }, s3, files) {
  const [table, folder] = [`c.s.t${files}`, `c/s/t${files}/`];
  const rows = Array.from({ length: files }, (_, day) => `(1, 'D0', ${day}), (2, 'D1', ${day})`);
  await sql(`
    CREATE TABLE ${table} (id INT, dept STRING, day INT) PARTITIONED BY (day) LOCATION ${quoted(join(lake, table))};
    INSERT INTO ${table} VALUES ${rows.join()}; CREATE ROW FILTER f ON ${table} AS (dept = 'D0') EXCEPT admins`);
  const get = async (Key) =>
    (await s3.send(new GetObjectCommand({ Bucket: 'weir', Key }))).Body.transformToString();
  assert.equal(JSON.parse(await get(`${folder}_delta_log/_last_checkpoint`)).numOfAddFiles, files);
  const latest = async (StartAfter) => {
    const listing = new ListObjectsV2Command({ Bucket: 'weir', Prefix: `${folder}_delta_log/`, StartAfter });
    const lines = (await get((await s3.send(listing)).Contents.at(-2).Key)).trim().split('\n');
    return JSON.parse(lines.at(-1));
  };
  const seconds = { file: [], column: [], poll: [] };
  for (let round = 0; round < COMMITS; round++) {
    await sql(`INSERT INTO ${table} (id, dept, day) VALUES ${rows[round]}`);
    const file = await timed(async () =>
      assert.match(await get(folder + (await latest()).add.path), /^PAR1/),
    );
    await sql(`ALTER TABLE ${table} ADD COLUMN more${round} INT`);
    const column = await timed(async () => assert.match((await latest()).metaData.schemaString, /more/));
    await sql(`INSERT INTO ${table} (id, dept, day) VALUES ${rows[round]}`);
    const poll = await timed(async () => {
      const { version } = JSON.parse(await get(`${folder}_delta_log/_last_checkpoint`));
      const { add } = await latest(`${folder}_delta_log/${String(version).padStart(20, '0')}`);
      assert.match(await get(folder + add.path), /^PAR1/);
    });
    seconds.poll.push(poll.seconds);
    seconds.file.push(file.seconds);
    seconds.column.push(column.seconds);
  }
  return { file: median(seconds.file), column: median(seconds.column), poll: median(seconds.poll) };
}

export function followedCommit() {
  return withServer(async (server) => {
    await server.sql('CREATE CATALOG c; CREATE SCHEMA c.s');
    const { options } = (await addReader(server, 'ana'))('');
    const s3 = new S3Client({
      endpoint: options.AWS_ENDPOINT_URL,
      region: options.AWS_REGION,
      forcePathStyle: true,
      credentials: { accessKeyId: options.AWS_ACCESS_KEY_ID, secretAccessKey: options.AWS_SECRET_ACCESS_KEY },
    });
    try {
      const [peer, weir] = [await follow(server, s3, SIZES[0]), await follow(server, s3, SIZES[1])];
      return Object.entries(KINDS).map(([kind, words]) => ({
        work: `Following a commit ${words} on 2,000 files, against 200`,
        weir: weir[kind],
        peer: peer[kind],
        unit: 's',
        target: 1.5,
      }));
    } finally {
      s3.destroy();
    }
  });
}
