// Made releases/0.1.0/views: views that release 0.1.0 could only store for engines.
// It runs in a built checkout of that release with today's test/support, and takes the folder to write.
import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { withServer } from '../../bench/server.js';
import stayOnLoopback, { cloudEnvironment } from '../support/loopback.js';

const folder = process.argv[2];
const JOINED = 'SELECT id, city FROM people JOIN depts USING (dept)';

await stayOnLoopback();
await withServer(async (admin) => {
  const table = (name, columns, rows, place = name) =>
    `CREATE TABLE ${name} (${columns}) LOCATION '${admin.lake}/${place}'; INSERT INTO ${name} VALUES ${rows}`;
  await admin.sql(`
    CREATE CATALOG c; CREATE SCHEMA c.s; CREATE SCHEMA c.other; USE c.s;
    ${table('people', 'id INT, dept STRING', "(1, 'a'), (2, 'b')")};
    ${table('depts', 'dept STRING, city STRING', "('a', 'Oslo'), ('b', 'Rome')")};
    ${table('a', 'x INT', '(1)')}; ${table('b', 'x INT', '(2)')}; ${table('d', 'x INT', '(3)')};
    ${table('c.other.people', 'x INT', '(4), (5)', 'other')};
    CREATE USER ana; CREATE USER browser; CREATE USER leaver;
    GRANT USE CATALOG, USE SCHEMA, BROWSE, CREATE TABLE ON CATALOG c TO everyone; GRANT SELECT ON CATALOG c TO leaver;
    CREATE VIEW joined AS ${JOINED};
    CREATE VIEW on_joined (town, n) AS SELECT city, count(*) FROM joined GROUP BY city;
    CREATE VIEW starred AS SELECT DISTINCT * FROM depts;
    CREATE VIEW planted AS SELECT 1 AS id; CREATE VIEW orphaned AS SELECT 1 AS id;
    GRANT MANAGE ON VIEW planted TO browser; GRANT MANAGE ON VIEW orphaned TO leaver;
    CREATE VIEW swapped AS SELECT x FROM a EXCEPT SELECT x FROM b;
    CREATE VIEW recreated AS SELECT max(x) AS x FROM d;
    CREATE VIEW foreign AS SELECT kurtosis(id) AS k FROM people;
    USE c.other; CREATE VIEW c.s.elsewhere AS SELECT count(DISTINCT x) AS n FROM people;
    CREATE VIEW c.s.widened AS SELECT DISTINCT * FROM people`);
  const [browser, leaver] = [await admin.as('browser'), await admin.as('leaver')];
  await browser.sql(`USE c.s; CREATE VIEW browsed AS ${JOINED}; CREATE OR REPLACE VIEW planted AS ${JOINED}`);
  await leaver.sql(`USE c.s; CREATE OR REPLACE VIEW orphaned AS ${JOINED}`);
  await admin.sql(`
    USE c.s; CREATE VIEW on_planted AS SELECT id FROM planted; DROP USER leaver;
    ALTER TABLE a RENAME TO e; ALTER TABLE b RENAME TO a; ALTER TABLE e RENAME TO b;
    DROP TABLE d; CREATE TABLE d LOCATION '${admin.lake}/d';
    ALTER TABLE c.other.people ADD COLUMN secret STRING`);
  for (const { name } of await admin.sql('SHOW VIEWS IN c.s'))
    await admin.sql(`GRANT SELECT ON VIEW c.s.${name} TO ana`);

  mkdirSync(folder);
  const env = { ...cloudEnvironment(), WEIR_URL: admin.url, WEIR_TOKEN: admin.token };
  const weir = join(import.meta.dirname, '../../bin/weir.js');
  await promisify(execFile)(process.execPath, [weir, 'backup', join(folder, 'weir.backup')], { env });
  writeFileSync(
    join(folder, 'recorded.json'),
    `${JSON.stringify({ lake: admin.lake, adminToken: admin.token }, null, 2)}\n`,
  );
  cpSync(admin.lake, join(folder, 'lake'), { recursive: true });
});
