// Random histories under random policies: the gateway's log must tell the same story as SQL.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { type Action, type AddAction, Lakehouse } from '#lib/core';
import { inlineVector } from '../../libs/core/src/deletion-vectors/vectors.fixture.js';
import { accessKeyFor, type Keys, s3ClientOf } from '../gateway/client.fixture.js';
import { logName, type Row, ServedLog } from '../gateway/history.fixture.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import { Coverage, Random, seeds } from './random.fixture.js';

const STEPS = 9;
const FILTERS = ["dept = 'A'", "dept = 'A'", 'amount > 40', "site = 'N' OR dept = 'B'", 'true'];
const MASKS = ['email USING HASH', 'email USING HIDE', 'site USING NULL', 'amount USING NULL'];

const lakehouse = new Lakehouse();
const coverage = new Coverage([
  'a pair of images',
  'a row that an update moves out',
  'a row that an update moves in',
  'a rewrite for hidden rows',
  'changes from a deletion vector',
  'files renamed with the schema',
]);
let weir: TestWeir;
let keys: Keys;
/** The files of every version and commit, with their rows. */
const served: { table: string; file: AddAction; rows: Row[] }[] = [];

beforeAll(async () => {
  weir = await startWeir();
  await weir.sql(`CREATE CATALOG c; CREATE SCHEMA c.s;
    CREATE USER ana; GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG c TO ana`);
  keys = await accessKeyFor(weir, 'ana');
});
afterAll(() => Promise.all([weir?.stop(), lakehouse.close()]));

/** As Spark deletes, with no change data file. */
async function deleteByVector(random: Random, path: string): Promise<void> {
  const snapshot = await lakehouse.table(path).snapshot();
  const files = [...snapshot.files()].filter((file) => !file.deletionVector && file.numRecords! > 1);
  if (files.length === 0) return;
  const { url: _url, numRecords, ...file } = random.pick(files);
  const actions = [
    { remove: { path: file.path, partitionValues: file.partitionValues, dataChange: true } },
    { add: { ...file, dataChange: true, deletionVector: inlineVector([random.below(numRecords!)]) } },
  ];
  const text = actions.map((action) => JSON.stringify(action)).join('\n');
  await writeFile(join(path, logName(snapshot.version + 1, 'json')), text);
}

async function writeHistory(random: Random, table: string, hasFeed: boolean): Promise<number> {
  const path = join(weir.lake, table);
  const isMapped = random.chance(0.4);
  await weir.sql(`CREATE TABLE ${table} (id INT, dept STRING, site STRING, amount INT, email STRING, note STRING)
    ${random.pick(['', '', 'PARTITIONED BY (site)', 'PARTITIONED BY (dept)'])} LOCATION '${path}'
    TBLPROPERTIES ('delta.enableChangeDataFeed' = '${hasFeed}', 'delta.enableDeletionVectors' = 'true',
      'delta.checkpointInterval' = '4', 'delta.columnMapping.mode' = '${isMapped ? 'name' : 'none'}')`);
  let id = 0;
  const values = (): string =>
    `(id, dept, site, amount, email) VALUES ${random
      .several(
        3,
        6,
        () =>
          `(${++id}, '${random.pick(['A', 'B'])}', '${random.pick(['N', 'S'])}', ${random.below(80)}, 'e${id}')`,
      )
      .join()}`;
  const some = (): string =>
    random.pick([`id % 3 = ${random.below(3)}`, "dept = 'B'", 'amount < 30', 'true']);
  const latest = async (): Promise<number> => (await lakehouse.table(path).snapshot()).version;
  const sql = (statement: string): Promise<unknown> => weir.sql(statement.replace('$', table));
  let schemaFrom = 1;
  const alter = async (change: string): Promise<void> => {
    await sql(`ALTER TABLE $ ${change}`);
    schemaFrom = await latest();
  };
  await sql(`INSERT INTO $ ${values()}`);
  let note = 'note';
  for (let step = 0; step < STEPS; step++) {
    await random.oneOf<Promise<unknown>>(
      () => sql(`INSERT INTO $ ${values()}`),
      () => sql(`INSERT INTO $ ${values()}`),
      () => sql(`DELETE FROM $ WHERE ${some()} AND id % 2 = ${random.below(2)}`),
      () => sql(`UPDATE $ SET amount = amount + 17 WHERE ${some()}`),
      () => sql(`UPDATE $ SET dept = IF(dept = 'A', 'B', 'A') WHERE ${some()}`),
      () => deleteByVector(random, path),
      () => deleteByVector(random, path),
      () => sql('OPTIMIZE $'),
      async () =>
        sql(
          `RESTORE TABLE $ TO VERSION AS OF ${schemaFrom + random.below((await latest()) - schemaFrom + 1)}`,
        ),
      () =>
        isMapped ? alter(`RENAME COLUMN ${note} TO ${(note += 's')}`) : alter(`ADD COLUMN more${step} INT`),
    );
  }
  return latest();
}

const textsOf = (rows: readonly Row[]): string[] =>
  rows
    .map((row) =>
      Object.entries(row).filter(([name, value]) => value !== null && !name.startsWith('_commit')),
    )
    .map((entries) => JSON.stringify(entries.sort()))
    .sort();
const ofTypes = (changes: readonly Row[], ...types: string[]): Row[] =>
  changes.flatMap(({ _change_type, ...row }) => (types.includes(String(_change_type)) ? [row] : []));
const idsOf = (rows: readonly Row[]): unknown[] => rows.map((row) => row['id']).sort();
const addsIn = (actions: readonly Action[]): AddAction[] => actions.flatMap(({ add }) => add ?? []);

test.each(seeds(10, 200))(
  'history %i',
  async (seed) => {
    const random = new Random(seed);
    const [table, hasFeed] = [`c.s.t${seed}`, random.chance(0.75)];
    const latest = await writeHistory(random, table, hasFeed);
    const filter = random.pick(FILTERS);
    await weir.sql(`CREATE ROW FILTER f ON ${table} AS (${filter}) EXCEPT admins`);
    if (random.chance(0.6)) await weir.sql(`CREATE COLUMN MASK m ON ${table} COLUMN ${random.pick(MASKS)}`);
    const [ana, log] = [await weir.as('ana'), new ServedLog(s3ClientOf(weir, keys), table)];

    const live = new Map<string, AddAction>();
    const ids = new Set<string>();
    let before: Row[] = [];
    for (let version = 0; version <= latest; version++) {
      const about = `version ${version} under ${filter}`;
      const actions = await log.commit(version);
      const removes = actions.flatMap(({ remove }) => remove ?? []);
      for (const { path } of removes) expect(live.delete(path), about).toBe(true);
      for (const file of addsIn(actions)) {
        live.set(file.path, file);
        served.push({ table, file, rows: await log.rows([file]) });
      }
      const checkpoint = await log.checkpoint(version);
      expect(
        addsIn(checkpoint)
          .map(({ path }) => path)
          .sort(),
        about,
      ).toEqual([...live.keys()].sort());
      for (const { metaData } of [...actions, ...checkpoint]) if (metaData) ids.add(metaData.id);
      const rows = await ana.rows(`SELECT * FROM ${table} VERSION AS OF ${version}`);
      const stored = [...live.keys()].flatMap(
        (path) => served.findLast(({ file }) => file.path === path)!.rows,
      );
      expect(textsOf(stored), about).toEqual(textsOf(rows));

      const changes = await log.changes(actions);
      const [gone, come] = [
        ofTypes(changes, 'delete', 'update_preimage'),
        ofTypes(changes, 'insert', 'update_postimage'),
      ];
      expect(textsOf([...before, ...come]), about).toEqual(textsOf([...rows, ...gone]));
      const [pre, post] = [ofTypes(changes, 'update_preimage'), ofTypes(changes, 'update_postimage')];
      expect(idsOf(pre), about).toEqual(idsOf(post));
      expect('operation' in actions[0]!.commitInfo!, about).toBe(changes.length > 0);
      const hasChangeData = actions.some(({ cdc }) => cdc);
      const fed = hasChangeData
        ? await ana.rows(`SELECT * FROM table_changes('${table}', ${version}, ${version})`)
        : changes;
      expect(textsOf(changes), about).toEqual(textsOf(fed));

      const [source] = await ana
        .rows(`DESCRIBE HISTORY ${table}`)
        .then((all) => all.filter((one) => one['version'] === version));
      const operation = source!['operation'];
      const isIdle = filter !== 'true' && String(textsOf(before)) === String(textsOf(rows));
      expect(isIdle ? changes : [], about).toEqual([]);
      const updates = hasChangeData && operation === 'UPDATE';
      coverage.note('a pair of images', pre.length > 0);
      coverage.note('a row that an update moves out', updates && gone.length > pre.length);
      coverage.note('a row that an update moves in', updates && come.length > post.length);
      coverage.note(
        'a rewrite for hidden rows',
        removes.length > 0 && changes.length === 0 && (!operation || operation === 'DELETE'),
      );
      coverage.note('changes from a deletion vector', hasChangeData && !operation);
      coverage.note('files renamed with the schema', removes.length > 0 && /COLUMN/.test(String(operation)));
      before = rows;
    }
    expect(ids.size).toBe(1);
  },
  60_000,
);

test('a server that has served no log finds every file by its name', async () => {
  weir = await weir.restart();
  const client = s3ClientOf(weir, keys);
  for (const { table, file, rows } of served)
    expect(await new ServedLog(client, table).rows([file])).toEqual(rows);
  expect(coverage.missed).toEqual([]);
}, 120_000);
