import { afterEach, describe, expect, test, vi } from 'vitest';
import type { Caller } from '#lib/audit';
import { TableDescriptions } from '#lib/catalog';
import { WeirError } from '#lib/errors';
import { PRINCIPAL_RECORDS } from '#lib/identity';
import { Memo } from '#lib/store';
import { Database } from '#lib/store/internal';
import { PATIENTS, useHospital } from '../governance/hospital.fixture.js';
import { unity } from './unity.fixture.js';

const hospital = useHospital();
const DAY_MS = 86_400_000;
afterEach(() => void vi.useRealTimers());

/** A table, and a reader of its own who is in a group of its own. Statements may use `$c`, `$t`, `$u` and `$g`. */
async function scene(setUp = '') {
  const { weir } = hospital;
  const { c, t } = await hospital.table(PATIENTS, { shared: false });
  const names: Record<string, string> = { c, t, u: `user_${c}`, g: `group_${c}` };
  const sql = (text: string) => weir.sql(text.replaceAll(/\$(\w)/g, (_, key: string) => names[key]!));
  await sql(`CREATE USER $u WITH ATTRIBUTES (level = 'low'); CREATE GROUP $g; ALTER GROUP $g ADD $u;
    GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG $c TO $g; GRANT SELECT ON CATALOG $c TO admin; ${setUp}`);
  const [caller, client] = [await weir.caller(names['u']), await weir.as(names['u']!)];
  return { c, t, sql, caller, client, lookUp: () => lookUp(caller, t) };
}

function lookUp(caller: Caller, table: string) {
  return hospital.weir
    .service(TableDescriptions)
    .get(caller, table.split('.'))
    .catch((error: unknown) => {
      if (error instanceof WeirError) return error.code;
      throw error;
    });
}

/** A transaction uses neither the snapshot nor anything computed from it. */
const afresh = <T>(ask: () => Promise<T>) => hospital.weir.service(Database).transaction(ask);

const FILTER = 'CREATE ROW FILTER f ON TABLE $t AS';
const TAGGED = "CREATE ROW FILTER f ON CATALOG $c WITH TAGS ('secret') AS (age > 40)";
const CLONE = 'ALTER TABLE $t RENAME TO $c.s.source; CREATE TABLE $t SHALLOW CLONE $c.s.source';
const OWNER = 'CREATE GROUP $g_owners; ALTER TABLE $t OWNER TO $g_owners';

describe('a repeated lookup', () => {
  test.each<[kind: string, setUp: string, change: string]>([
    ['a first grant on the table', '', 'GRANT MODIFY ON TABLE $t TO $u'],
    ['a deny on the schema', '', 'DENY SELECT ON SCHEMA $c.s TO $u'],
    ['a revocation on the catalog', '', 'REVOKE SELECT ON CATALOG $c FROM $g'],
    ['leaving a group', '', 'ALTER GROUP $g REMOVE $u'],
    ["a group's new group", `${FILTER} (age > 40) EXCEPT doctors`, 'ALTER GROUP doctors ADD $g'],
    ['a dropped group', '', 'DROP GROUP $g'],
    [
      'an attribute',
      `${FILTER} (current_user_attribute('level') = 'high')`,
      "ALTER USER $u SET ATTRIBUTES (level = 'high')",
    ],
    ['a disabled reader', '', 'ALTER USER $u DISABLE'],
    ["the table's owner", OWNER, 'ALTER TABLE $t OWNER TO $u'],
    ["the catalog's owner", '', 'ALTER CATALOG $c OWNER TO $g'],
    ['a filter on the table', '', `${FILTER} (age > 40)`],
    ['a filter on the schema', '', 'CREATE ROW FILTER f ON SCHEMA $c.s AS (age > 40)'],
    [
      'a replaced filter',
      `${FILTER} (age > 40) EXCEPT $g`,
      'CREATE OR REPLACE ROW FILTER f ON TABLE $t AS (age > 40)',
    ],
    ['a dropped filter', `${FILTER} (age > 40)`, 'DROP ROW FILTER f ON TABLE $t'],
    ['a mask', '', 'CREATE COLUMN MASK m ON $t COLUMN email USING HIDE'],
    ['a tag on the schema', TAGGED, "ALTER SCHEMA $c.s SET TAGS ('secret')"],
    ['a tag on a column', TAGGED, "ALTER TABLE $t ALTER COLUMN email SET TAGS ('secret')"],
    ["a filter on a clone's source", CLONE, 'CREATE ROW FILTER f ON TABLE $c.s.source AS (age > 40)'],
    ['a comment', '', "COMMENT ON TABLE $t IS 'new'"],
    ["a column's comment", '', "COMMENT ON COLUMN $t.age IS 'new'"],
    ['a new column', 'GRANT MODIFY ON $t TO admin', 'ALTER TABLE $t ADD COLUMN extra INT'],
    ['a property', 'GRANT MODIFY ON $t TO admin', "ALTER TABLE $t SET TBLPROPERTIES ('k' = 'v')"],
    ['a renamed table', '', 'ALTER TABLE $t RENAME TO $c.s.other'],
    ['a renamed schema', '', 'ALTER SCHEMA $c.s RENAME TO $c.other'],
    ['a namesake', '', 'DROP TABLE $t; CREATE TABLE $t (other INT)'],
  ])('shows %s', async (_, setUp, change) => {
    const { t, sql, lookUp, client } = await scene(setUp);
    const before = await lookUp();
    expect(before).toHaveProperty('columns');
    expect(await lookUp()).toBe(before);
    await unity(client, `GET tables/${t}`);

    await sql(change);
    const after = await lookUp();
    expect(after).not.toEqual(before);
    expect(after).toEqual(await afresh(lookUp));
    // Names ignore case, and this spelling has not been asked for.
    const [again, first] = [
      await unity(client, `GET tables/${t}`),
      await unity(client, `GET tables/${t.toUpperCase()}`),
    ];
    expect(again.status === 200 ? again : again.status).toEqual(first.status === 200 ? first : first.status);
  });

  test("shows the owner's new name", async () => {
    const { c, lookUp } = await scene(OWNER);
    await lookUp();
    await hospital.weir
      .service(Database)
      .query(`UPDATE principals SET name = 'renamed', name_key = 'renamed' WHERE name = 'group_${c}_owners'`);
    expect(await lookUp()).toMatchObject({ info: { owner: 'renamed' } });
  });

  test('shows that a mapping table no longer fits', async () => {
    const { c, lookUp } = await scene(
      `CREATE TABLE $c.s.map (dept STRING); ${FILTER} (dept IN (SELECT dept FROM $c.s.map))`,
    );
    expect(await lookUp()).toBe(await lookUp());
    await hospital.weir.service(Database).query(
      `UPDATE delta_tables SET fields = '[]' WHERE id IN (SELECT t.id FROM securables t
         JOIN securables s ON s.id = t.parent_id JOIN securables c ON c.id = s.parent_id WHERE c.name = $1 AND t.name = 'map')`,
      [c],
    );
    expect(await lookUp()).toMatchObject({ columns: [] });
  });

  test('is not computed again after changes to other things', async () => {
    const { sql, lookUp } = await scene(`${FILTER} (age > 40)`);
    const before = await lookUp();
    await sql(`CREATE TABLE $c.s.other (id INT); GRANT MODIFY ON $c.s.other TO $u; CREATE TOKEN FOR $u;
      CREATE ROW FILTER f ON TABLE $c.s.other AS (id > 1); CREATE USER $u_2; ALTER GROUP doctors ADD $u_2`);
    expect(await lookUp()).toBe(before);
  });

  test("is never another principal's", async () => {
    const { t, lookUp: asReader } = await scene(`${FILTER} (age > 40) EXCEPT admin`);
    expect(await lookUp(await hospital.weir.caller(), t)).toMatchObject({ restricted: false });
    expect(await asReader()).toMatchObject({ restricted: true, location: null });
    expect(await lookUp(await hospital.weir.caller('cy'), t)).toBe('NOT_FOUND');
  });

  test.each(['current_date()', 'current_timestamp()'])('follows a filter on %s', async (clock) => {
    const end = new Date(Date.now() + 2 * DAY_MS).toISOString().slice(0, 10);
    const { lookUp } = await scene(`${FILTER} (${clock} < DATE '${end}' OR age > 40)`);
    expect(await lookUp()).toMatchObject({ restricted: false });
    vi.setSystemTime(Date.now() + 3 * DAY_MS);
    expect(await lookUp()).toMatchObject({ restricted: true, location: null });
  });

  test('ends with a grant, even before the grant is removed', async () => {
    const { c, lookUp } = await scene();
    const database = hospital.weir.service(Database);
    await database.query(
      `UPDATE grants SET expires_at = $2 WHERE securable_id IN (SELECT id FROM securables WHERE name = $1)`,
      [c, new Date(Date.now() + DAY_MS)],
    );
    expect(await lookUp()).toBe(await lookUp());
    expect(await lookUp()).toHaveProperty('columns');
    vi.setSystemTime(Date.now() + 2 * DAY_MS);
    // Expired grants are removed only outside a read.
    expect(await database.read(lookUp)).toBe('NOT_FOUND');
  });
});

describe('a memo', () => {
  type Compute = (database: Database) => unknown;
  const newMemo = () => new Memo<object>({ maxBytes: 1e6, bytesOf: () => 1 });
  function remembering(compute: Compute) {
    const [database, memo] = [hospital.weir.service(Database), newMemo()];
    const boxed = async () => ({ value: await compute(database) });
    return () => database.read(() => database.memoized(memo, { key: 'only' }, boxed));
  }

  test.each<[string, Compute]>([
    ['a query', (database) => database.query('SELECT 1')],
    ['a cached query', (database) => database.cached('one', () => database.query('SELECT 1'))],
    ['the revision', (database) => database.revision],
  ])('keeps nothing that rests on %s', async (_, compute) => {
    const database = hospital.weir.service(Database);
    await database.read(() => compute(database));
    const ask = remembering(compute);
    expect(await ask()).not.toBe(await ask());
  });

  test('depends on what an inner one looked up and did not find', async () => {
    const [database, inner] = [hospital.weir.service(Database), newMemo()];
    const find = () =>
      database.memoized(inner, { key: 'late' }, async () =>
        database.lookUp(PRINCIPAL_RECORDS, 'nameKey', ['late']),
      );
    await database.read(find);
    const ask = remembering(find);
    expect(await ask()).toBe(await ask());
    await hospital.weir.sql('CREATE USER late');
    expect(await ask()).toMatchObject({ value: [{ name: 'late' }] });
  });
});
