import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { Authenticator, PRINCIPAL_RECORDS } from '#lib/identity';
import { Directory } from '#lib/identity/internal';
import { Browser, TableDescriptions } from '#lib/catalog';
import { Authorizer, SecurableStore, TableStore, ViewStore } from '#lib/catalog/internal';
import { messageOf } from '#lib/errors';
import { allPages } from '#lib/store';
import { Database } from '#lib/store/internal';
import { ShareStore } from '../../libs/sharing/src/shares/share-store.js';
import { Coverage, Random, seeds } from '../properties/random.fixture.js';
import { Refusal } from '../support/client.js';
import { startWeir, type TestWeir } from '../support/weir.js';
import { PATIENTS } from './hospital.fixture.js';

const USERS = ['ana', 'bo'];
const GROUPS = ['g1', 'g2', 'g3'];
// In UTF-16 the last two have the other order.
const TABLES = ['t', 'u', '\uff5a', '\u{1f600}'];

let weir: TestWeir;
let database: Database;
const locations: string[] = [];
const tokens: string[] = [];
/** Also of what has been dropped since. */
const seen = { principals: new Set<string>(), securables: new Set<string>() };

beforeAll(async () => {
  weir = await startWeir();
  database = weir.service(Database);
  for (const name of ['t', 'u']) locations.push(await weir.createTable(`c.s.${name}`, PATIENTS));
  await weir.createTable('c.r.map', PATIENTS);
  await weir.sql(
    [...USERS.map((name) => `CREATE USER ${name}`), ...GROUPS.map((name) => `CREATE GROUP ${name}`)].join(
      ';',
    ),
  );
  await weir.sql('GRANT USE CATALOG, USE SCHEMA ON CATALOG c TO everyone; GRANT SELECT ON c.r.map TO admin');
  await weir.sql('GRANT SELECT ON SCHEMA c.s TO admin; CREATE SHARE offer');
});
afterAll(() => weir.stop());

const isInMemory = () => database.read(async () => database.inMemory(PRINCIPAL_RECORDS) !== undefined);
const loaded = () => vi.waitFor(async () => expect(await isInMemory()).toBe(true), { timeout: 60_000 });
const activeIn = async (name: string) => (await weir.service(Directory).find(name))?.active;

/** What the stores say of every object and principal. */
async function answers() {
  const [directory, securables] = [weir.service(Directory), weir.service(SecurableStore)];
  const byId = <T extends { id: string }>(items: T[]) => items.sort((a, b) => a.id.localeCompare(b.id));
  const objects = byId(await securables.byIds([...seen.securables]));
  const subjects = await directory.subjects(seen.principals);
  const said: unknown[] = [objects, subjects.map((subject) => [subject, [...subject.groups.keys()]])];
  said.push(await weir.service(TableStore).getEach(objects.filter(({ kind }) => kind === 'TABLE')));
  for (const subject of subjects) said.push(await weir.service(Authorizer).accessToEach(subject, objects));
  for (const name of [...USERS, ...GROUPS]) said.push(await directory.find(name));
  for (const name of TABLES) said.push(await securables.byName({ kind: 'TABLE', name: ['c', 's', name] }));
  for (const path of locations) said.push(await securables.containing(`file://${path}/part`, ['TABLE']));
  for (const parent of objects.filter(({ kind }) => kind === 'SCHEMA')) {
    const batches = [
      { after: 't', limit: 2 },
      ...[['_'], ['%u', '\uff5a%'], ['__', '\\\\', '']].map((patterns) => ({
        after: '',
        limit: 9,
        patterns,
      })),
    ];
    for (const batch of batches) {
      const { records, convert, next } = await securables.childrenOf(parent, 'TABLE', batch);
      said.push(records.map(convert), next);
    }
  }
  said.push(byId(await weir.service(ViewStore).byIds([...seen.securables])));
  const shares = weir.service(ShareStore);
  for (const { id } of objects.filter(({ kind }) => kind === 'SHARE')) {
    said.push(await shares.entries(id, undefined, {}), await shares.byName(id, 'S', 'one'));
    for (const table of objects) said.push(await shares.byTable(id, table.id));
  }
  return said;
}

async function expectSameAnswers(context: string) {
  for (const table of ['principals', 'securables'] as const)
    for (const { id } of await database.query<{ id: string }>(`SELECT id FROM ${table}`)) seen[table].add(id);
  const [inMemory, remembered] = await database.read(async () => [await isInMemory(), await answers()]);
  expect(remembered, context).toEqual(await database.transaction(answers));
  return inMemory;
}

function randomChanges(random: Random, tables: string[]) {
  const [user, group] = [random.pick(USERS), random.pick(GROUPS)];
  const anyone = random.pick([user, group]);
  const table = `c.s.\`${random.pick(tables.length > 0 ? tables : TABLES)}\``;
  const free = `c.s.\`${random.pick(TABLES)}\``;
  const object = random.pick([`TABLE ${table}`, `TABLE ${table}`, 'SCHEMA c.s', 'CATALOG c']);
  const privilege = random.pick(['SELECT', 'BROWSE', 'MANAGE']);
  const tags = random.pick([`SET TAGS (k = 'v${random.below(3)}')`, "SET TAGS ('j')", "UNSET TAGS ('k')"]);
  return {
    grant: `${random.pick(['GRANT', 'GRANT', 'DENY'])} ${privilege} ON ${object} TO ${anyone}`,
    revoke: `REVOKE ALL PRIVILEGES ON ${object} FROM ${anyone}`,
    member: `ALTER GROUP ${group} ${random.pick(['ADD', 'ADD', 'REMOVE'])} ${random.pick([user, ...GROUPS])}`,
    user: `ALTER USER ${user} ${random.pick(['DISABLE', 'ENABLE', `SET ATTRIBUTES (a = '${random.below(9)}')`])}`,
    recreate: `DROP GROUP ${group}; CREATE GROUP ${group}`,
    owner: `ALTER ${object} OWNER TO ${random.pick([user, 'admin'])}`,
    tag: `ALTER ${object} ${tags}`,
    columnTag: `ALTER TABLE ${table} ALTER COLUMN email ${tags}`,
    comment: `COMMENT ON COLUMN ${table}.age IS '${random.below(9)}'`,
    rename: `ALTER TABLE ${table} RENAME TO ${free}`,
    container: 'ALTER SCHEMA c.s RENAME TO c.q; SHOW TABLES IN c.q; ALTER SCHEMA c.q RENAME TO c.s',
    drop: `DROP TABLE ${table}`,
    register: `CREATE TABLE ${free} USING DELTA LOCATION '${random.pick(locations)}'`,
    filter: `CREATE OR REPLACE ROW FILTER f ON ${object} AS (${random.pick(['age > 40', 'dept IN (SELECT dept FROM c.r.map)'])}) EXCEPT admin`,
    mask: `CREATE OR REPLACE COLUMN MASK m ON ${table} COLUMN email USING ${random.pick(['NULL', 'HIDE'])} EXCEPT admin`,
    lift: `DROP ROW FILTER IF EXISTS f ON ${object}`,
    view: `CREATE OR REPLACE VIEW c.r.v AS SELECT ${random.pick(['id', 'age'])} FROM c.r.map`,
    share: `ALTER SHARE offer ADD TABLE ${table} AS s.${random.pick(['one', 'two'])}`,
    token: `CREATE TOKEN FOR ${user}`,
  };
}

/** Listings against single lookups, and tokens in memory against the database. */
async function expectSameForEachToken(context: string) {
  const signIn = (token: string) =>
    weir
      .service(Authenticator)
      .authenticate(token, 'test')
      .catch(() => undefined);
  for (const token of tokens.slice(-3)) {
    const caller = await signIn(token);
    expect(caller, context).toEqual(await database.transaction(() => signIn(token)));
    if (!caller) continue;
    for (const name of TABLES) {
      const lookUp = () => weir.service(TableDescriptions).get(caller, ['c', 's', name]).catch(messageOf);
      expect(await lookUp(), context).toEqual(await database.transaction(lookUp));
    }
    const browser = weir.service(Browser);
    const listed = await browser.list(caller, { kind: 'TABLE', parent: ['c', 's'] }, {});
    const found = [];
    for (const name of TABLES)
      found.push(await browser.get(caller, { kind: 'TABLE', name: ['c', 's', name] }).catch(() => []));
    expect(listed.items, context).toEqual(found.flat());
  }
}

test('after random changes the snapshot answers as the database does', { timeout: 900_000 }, async () => {
  const kinds = Object.keys(randomChanges(new Random(0), [])) as (keyof ReturnType<typeof randomChanges>)[];
  const coverage = new Coverage(kinds);
  for (const seed of seeds(1, 20)) {
    const random = new Random(seed);
    for (let step = 0; step < 95; step++) {
      const tables = (await weir.rows('SHOW TABLES IN c.s')).map(({ name }) => String(name));
      const kind = random.chance(0.2) ? random.pick(kinds) : kinds[step % kinds.length]!;
      const sql = randomChanges(random, tables)[kind];
      const rows = await weir.rows(sql).catch((error: unknown) => {
        if (!(error instanceof Refusal) || error.status >= 500) throw error;
      });
      coverage.note(kind, rows);
      if (kind === 'token' && rows) tokens.push(String(rows[0]!['token']));
      const context = `seed ${seed}, step ${step}: ${sql}`;
      expect(await expectSameAnswers(context), context).toBe(true);
      if (step % 5 === 0) await expectSameForEachToken(context);
    }
  }
  expect(coverage.missed).toEqual([]);
});

describe('a read', () => {
  test('keeps its state while a later one is applied, and starts again if it needs the database', async () => {
    await weir.sql('CREATE USER steady');
    let change: Promise<unknown> | undefined;
    const runs: unknown[] = [];
    await database.read(async () => {
      const before = await activeIn('steady');
      await (change ??= database.detached(() => weir.sql('ALTER USER steady DISABLE; SHOW CATALOGS')));
      runs.push([before, await activeIn('steady')]);
      await database.query('SELECT 1');
    });
    expect(runs).toEqual([
      [true, true],
      [false, false],
    ]);
  });

  test('inside a change sees it, and no other does if it is rolled back', async () => {
    await weir.sql('CREATE USER undone');
    const change = database.change(async () => {
      await database.query(`UPDATE principals SET active = false WHERE name = 'undone'`);
      throw new Error(`active: ${await database.read(() => activeIn('undone'))}`);
    });
    await expect(change).rejects.toThrow('active: false');
    expect(await database.read(() => activeIn('undone'))).toBe(true);
  });

  test('sees a write that forgot to be a change', async () => {
    await weir.sql('CREATE USER forgotten; SHOW CATALOGS');
    await database.query(`UPDATE principals SET active = false WHERE name = 'forgotten'`);
    expect([await database.read(() => activeIn('forgotten')), await isInMemory()]).toEqual([false, true]);
  });
});

describe('the snapshot is loaded anew', () => {
  const unlogged = (sql: string) =>
    `ALTER TABLE principals DISABLE TRIGGER log_changes; ${sql}; ALTER TABLE principals ENABLE TRIGGER log_changes`;
  const CAUSES: Record<string, (disable: string) => string> = {
    'a pruned log': (disable) => `${disable}; DELETE FROM change_log`,
    'a restore that has reached the same number': (disable) =>
      `${unlogged(disable)}; UPDATE change_log SET id = gen_random_uuid() WHERE part = 'previous'`,
    'a truncation': (disable) => `${unlogged(disable)}; TRUNCATE tag_assignments`,
    'a very large change': (disable) =>
      `${disable}; INSERT INTO change_log SELECT number, 'grants', gen_random_uuid() FROM revision, generate_series(1, 10000)`,
  };

  test.each(Object.keys(CAUSES))('after %s, and the database answers meanwhile', async (cause) => {
    await weir.sql(`CREATE USER \`${cause}\`; SHOW CATALOGS`);
    await database.change(() =>
      database.query(CAUSES[cause]!(`UPDATE principals SET active = false WHERE name = '${cause}'`)),
    );
    expect(await database.read(async () => [await isInMemory(), await activeIn(cause)])).toEqual([
      false,
      false,
    ]);
    await loaded();
    expect(await expectSameAnswers(cause)).toBe(true);
  });

  test('page by page, while changes go on', async () => {
    await database.change(() =>
      database.query(`INSERT INTO principals (id, name, name_key, kind, source)
        SELECT md5(n::text)::uuid, 'p' || n, 'p' || n, 'USER', 'LOCAL' FROM generate_series(1, 2100) n`),
    );
    const loading = database.loadSnapshot();
    for (let round = 0; round < 8; round++) {
      await database.change(() =>
        database.query(`UPDATE principals SET active = false WHERE name ~ '^p[0-9]*${round}${round}$'`),
      );
    }
    await loading;
    const ids = (await database.query<{ id: string }>('SELECT id FROM principals')).map(({ id }) => id);
    const subjects = () => weir.service(Directory).subjects(ids);
    expect(await database.read(async () => [await isInMemory(), await subjects()])).toEqual([
      true,
      await subjects(),
    ]);
  });
});

test('a listing of thousands shows what single lookups show, also after a grant changes', async () => {
  await weir.sql(
    'CREATE CATALOG many; CREATE USER lister; CREATE GROUP listers; ALTER GROUP listers ADD lister',
  );
  const principal = (name: string) => `(SELECT id FROM principals WHERE name = '${name}')`;
  // Nothing in the second thousand is the lister's.
  await database.change(() =>
    database.query(`
      INSERT INTO securables (id, kind, parent_id, name, owner_id, created_by, created_at, updated_at)
      SELECT md5('s' || n)::uuid, 'SCHEMA', id, 's' || n, CASE WHEN n IN (1999, 3000) THEN ${principal('lister')} ELSE owner_id END,
        'admin', now(), now()
      FROM securables, generate_series(1000, 3100) n WHERE name = 'many'`),
  );
  await weir.sql(`
    GRANT USE CATALOG ON CATALOG many TO lister; GRANT BROWSE ON SCHEMA many.s1000 TO listers;
    GRANT USE SCHEMA ON SCHEMA many.s3100 TO lister; GRANT BROWSE ON SCHEMA many.s2500 TO ana;
    GRANT BROWSE ON SCHEMA many.s1500 TO listers; DENY BROWSE ON SCHEMA many.s1500 TO lister`);
  const caller = await weir.service(Authenticator).authenticate((await weir.as('lister')).token, 'test');
  const browser = weir.service(Browser);
  const listed = async (like?: string, first = 1) => {
    const list = () =>
      allPages(({ after }) =>
        browser.list(caller, { kind: 'SCHEMA', parent: ['many'], like }, { first, after }),
      );
    const infos = await list();
    expect(await isInMemory()).toBe(true);
    expect(infos).toEqual(await database.transaction(list));
    expect(infos.at(-1)).toEqual(
      await browser.get(caller, { kind: 'SCHEMA', name: ['many', infos.at(-1)!.name] }),
    );
    return infos.map(({ name }) => name);
  };
  expect(await listed()).toEqual(['s1000', 's1999', 's3000', 's3100']);
  expect(await listed('s_0*|S31%')).toEqual(['s1000', 's3000', 's3100']);
  expect(await listed(`${'x|'.repeat(60)}*99`)).toEqual(['s1999']);
  await weir.sql(
    'GRANT BROWSE ON SCHEMA many.s2000 TO lister; REVOKE BROWSE ON SCHEMA many.s1000 FROM listers',
  );
  expect(await listed()).toEqual(['s1999', 's2000', 's3000', 's3100']);
  await weir.sql('GRANT BROWSE ON CATALOG many TO listers');
  const all = await listed(undefined, 700);
  expect([all.length, all.includes('s1500')]).toEqual([2100, false]);
});
