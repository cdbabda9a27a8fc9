import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { rowsIn, SharingClient } from '../sharing/client.fixture.js';
import type { WeirClient } from '../support/client.js';
import { startWeir, type TestWeir } from '../support/weir.js';

let weir: TestWeir;
let ana: WeirClient;
let bob: WeirClient;

const values = async (client: WeirClient, sql: string): Promise<unknown[]> =>
  (await client.rows(sql)).map((row) => Object.values(row)[0]);
const idsIn = (client: WeirClient, table: string): Promise<unknown[]> =>
  values(client, `SELECT id FROM ${table} ORDER BY id`);
const messageOf = async (client: WeirClient, sql: string): Promise<string> =>
  (await client.refusal(sql)).message;

const createOrders = (name: string): Promise<string> =>
  weir.createTable(name, {
    columns: { id: 'integer', region: 'string', ssn: 'string' },
    rows: [
      [1, 'EU', '111-22'],
      [2, 'US', '333-44'],
    ],
    partitionBy: ['region'],
    properties: { 'delta.columnMapping.mode': 'name' },
  });

beforeAll(async () => {
  weir = await startWeir();
  await createOrders('c.s.orders');
  await weir.createTable('c.sec.map', {
    columns: { who: 'string', region: 'string', note: 'string' },
    rows: [
      ['ana', 'EU', ''],
      ['admin', 'US', ''],
    ],
  });
  await weir.sql(`
    CREATE USER ana; CREATE USER bob; CREATE GROUP hr; ALTER GROUP hr ADD bob;
    GRANT USE CATALOG, USE SCHEMA ON CATALOG c TO everyone;
    GRANT SELECT, CREATE FUNCTION ON SCHEMA c.s TO everyone;
    CREATE FUNCTION c.sec.mapped(region STRING) READS SQL DATA
      RETURN EXISTS (SELECT 1 FROM map m WHERE m.who = session_user() AND m.region = mapped.region)`);
  [ana, bob] = [await weir.as('ana'), await weir.as('bob')];
});
afterAll(() => weir.stop());

describe('functions', () => {
  it('are created, called, described and dropped', async () => {
    await weir.sql(`
      CREATE FUNCTION c.s.tail(x STRING COMMENT 'any text', n INT DEFAULT 2) RETURNS STRING
        LANGUAGE SQL DETERMINISTIC CONTAINS SQL COMMENT 'The end' RETURN right(tail.x, n);
      CREATE FUNCTION IF NOT EXISTS c.s.tail() RETURN 1;
      USE c.s; CREATE FUNCTION starred(x STRING) RETURN SELECT '*' || tail(x)`);
    expect(
      await weir.rows(`USE c.s; SELECT starred(ssn), tail(id, 1) AS t FROM orders WHERE id = 1`),
    ).toEqual([{ 'starred(ssn)': '*22', t: '1' }]);
    expect(await values(weir, 'SELECT c.s.starred(max(ssn)) FROM c.s.orders')).toEqual(['*44']);
    expect(await values(weir, 'SHOW USER FUNCTIONS IN c.s')).toEqual(['starred', 'tail']);
    expect(await weir.rows('DESCRIBE FUNCTION EXTENDED c.s.tail')).toMatchObject([
      {
        comment: 'The end',
        parameters: "x STRING COMMENT 'any text', n INT DEFAULT 2",
        body: 'right(tail.x, n)',
      },
    ]);

    expect(await values(ana, 'SHOW FUNCTIONS IN c.s')).toEqual([]);
    expect(await messageOf(ana, "SELECT c.s.tail('a')")).toBe(
      (await messageOf(ana, "SELECT c.s.none('a')")).replace('none', 'tail'),
    );
    await weir.sql('GRANT EXECUTE ON FUNCTION c.s.starred TO ana; GRANT BROWSE ON FUNCTION c.s.tail TO ana');
    expect(await values(ana, "SELECT c.s.starred('abc')")).toEqual(['*bc']);
    expect(await messageOf(ana, "SELECT c.s.tail('a')")).toMatch(/lacks EXECUTE/);
    expect(
      await ana.graphql(
        '{ function(name: "c.s.tail") { definition { returns body } usedBy { kind name } } }',
      ),
    ).toEqual({
      function: {
        definition: { returns: 'STRING', body: null },
        usedBy: [{ kind: 'FUNCTION', name: 'c.s.starred' }],
      },
    });

    expect(await messageOf(weir, 'DROP FUNCTION c.s.tail')).toMatch(/used by another function/);
    await weir.sql('DROP FUNCTION c.s.starred; DROP FUNCTION c.s.tail; DROP FUNCTION IF EXISTS c.s.tail');
  });

  it.each([
    ['f(x INT) RETURNS INT LANGUAGE PYTHON AS $$ return x $$', /Weir has SQL functions/],
    ["f(x INT) RETURNS INT LANGUAGE PYTHON AS $$\n# it's Python\nreturn x\n$$", /Weir has SQL functions/],
    ['f() RETURNS TABLE (a INT) RETURN SELECT 1', /CREATE VIEW/],
    ['f() RETURN SELECT max(id) FROM c.s.orders', /one expression/],
    ['f(x INT) RETURN y', /no column y/],
    ['f(x INT, X INT) RETURN 1', /Two parameters/],
    ['f(x INT DEFAULT 1, y INT) RETURN 1', /needs one too/],
    ['f(x INT, y INT DEFAULT x) RETURN 1', /no column x/],
    ['f(x STRING) RETURNS BOOLEAN RETURN x', /must be BOOLEAN/],
    ['f(x INT) RETURN sum(x)', /aggregate/],
    ["f() CONTAINS SQL RETURN c.sec.mapped('EU')", /READS SQL DATA/],
    ["f() RETURN c.sec.mapped('EU') OR 1 IN (SELECT id FROM orders)", /only one mapping table/],
  ])('refuse %s', async (text, message) => {
    expect(await messageOf(weir, `CREATE FUNCTION c.s.${text}`)).toMatch(message);
  });

  it('refuse cycles and expansions without bound', async () => {
    await weir.sql(
      'CREATE SCHEMA c.loop; USE c.loop; CREATE FUNCTION f0(x INT) RETURN x; CREATE FUNCTION f1(x INT) RETURN f0(x)',
    );
    expect(await messageOf(weir, 'CREATE OR REPLACE FUNCTION c.loop.f0(x INT) RETURN f1(x)')).toMatch(
      /cannot call itself/,
    );
    expect(await messageOf(weir, 'CREATE OR REPLACE FUNCTION c.loop.f0() RETURN 1')).toMatch(
      /changes function c.loop.f1/,
    );
    const wide = (level: number): string =>
      `CREATE FUNCTION c.loop.f${level}(x INT) RETURN coalesce(${Array(50)
        .fill(`f${level - 1}(x)`)
        .join()});`;
    expect(await messageOf(weir, [2, 3, 4].map(wide).join(''))).toMatch(/at most 100000 terms/);
    await weir.sql('DROP SCHEMA c.loop CASCADE');
  });

  it('filter and mask for readers without EXECUTE, and files are skipped', async () => {
    await createOrders('c.s.filtered');
    await weir.sql(`
      CREATE FUNCTION c.sec.ssn(ssn STRING) RETURN IF(is_account_group_member('hr'), ssn, '***');
      CREATE ROW FILTER own ON c.s.filtered AS (is_member('hr') OR c.sec.mapped(region));
      CREATE COLUMN MASK m ON c.s.filtered COLUMN ssn AS (c.sec.ssn(ssn));
      ALTER GROUP hr RENAME TO people; ALTER TABLE c.sec.map RENAME TO moved`);
    expect(await ana.rows('SELECT id, ssn FROM c.s.filtered')).toEqual([{ id: 1, ssn: '***' }]);
    expect(await values(bob, 'SELECT ssn FROM c.s.filtered ORDER BY id')).toEqual(['111-22', '333-44']);
    expect(await weir.rows('EXPLAIN FOR ana SELECT id FROM c.s.filtered')).toMatchObject([
      { files_skipped: 1 },
    ]);
    expect(await values(weir, 'SELECT id FROM c.s.orders WHERE c.sec.mapped(region)')).toEqual([2]);
    await weir.sql('ALTER GROUP people RENAME TO hr; ALTER TABLE c.sec.moved RENAME TO map');

    expect(await messageOf(weir, 'DROP SCHEMA c.sec CASCADE')).toMatch(/used by a row filter/);
    expect(
      await messageOf(
        weir,
        "CREATE COLUMN MASK n ON c.s.orders COLUMN ssn AS (IF(c.sec.mapped(region), ssn, ''))",
      ),
    ).toMatch(/A mask cannot call/);
    const broken = async (column: string): Promise<unknown[]> =>
      (await weir.rows(`SHOW IMPACT OF COLUMN c.sec.map.${column}`)).map(
        (row) => `${row['kind']} ${row['name']}`,
      );
    expect(await broken('who')).toEqual(['ROW FILTER own', 'FUNCTION c.sec.mapped']);
    expect(await broken('note')).toEqual([]);
    expect(await weir.rows('SHOW IMPACT OF FUNCTION c.sec.ssn')).toEqual([
      { kind: 'COLUMN MASK', name: 'm', table: 'c.s.filtered' },
    ]);
  });

  it('lend no privilege on their mapping table', async () => {
    await createOrders('c.s.anas');
    await weir.sql('ALTER TABLE c.s.anas OWNER TO ana');
    const attach = 'CREATE ROW FILTER probe ON c.s.anas AS (c.sec.mapped(region))';
    expect(await messageOf(ana, attach)).toMatch(/no function/);
    await weir.sql('GRANT EXECUTE ON FUNCTION c.sec.mapped TO ana; GRANT CREATE TABLE ON SCHEMA c.s TO ana');
    for (const sql of [
      attach,
      "SELECT c.sec.mapped('EU')",
      "CREATE FUNCTION c.s.wrapped() RETURN c.sec.mapped('EU')",
      "CREATE VIEW c.s.wrapped AS SELECT c.sec.mapped('EU') AS x",
      'DELETE FROM c.s.anas WHERE c.sec.mapped(region)',
    ]) {
      const message = await messageOf(ana, sql);
      expect(message).toMatch(/may not (read|see)/);
      expect(message).not.toContain('c.sec.map ');
    }
    await weir.sql('GRANT SELECT ON TABLE c.sec.map TO ana');
    expect(await values(ana, "SELECT c.sec.mapped('EU')")).toEqual([true]);
    await weir.sql("CREATE ROW FILTER few ON c.sec.map AS (region = 'US') EXCEPT admin");
    expect(await values(ana, "SELECT c.sec.mapped('EU')")).toEqual([false]);
    expect(await messageOf(ana, attach)).toMatch(/no filter or mask/);
    await weir.sql('DROP ROW FILTER few ON c.sec.map; REVOKE SELECT ON TABLE c.sec.map FROM ana');
  });

  it('are replaced only with the rights to replace their policies, which keep their columns', async () => {
    await createOrders('c.s.replaced');
    await ana.sql(`
      CREATE FUNCTION c.s.base(r STRING) RETURN r = 'EU';
      CREATE FUNCTION c.s.rule(r STRING, secret STRING) RETURN base(r);
      GRANT EXECUTE ON FUNCTION c.s.rule TO admin`);
    await weir.sql(`
      CREATE ROW FILTER f ON c.s.replaced AS (c.s.rule(region, ssn)) EXCEPT admin;
      CREATE COLUMN MASK m ON c.s.replaced COLUMN ssn USING NULL EXCEPT admin;
      ALTER TABLE c.s.replaced RENAME COLUMN region TO area`);
    const widen = "CREATE OR REPLACE FUNCTION c.s.base(r STRING) RETURN r <> ''";
    const refused = await messageOf(ana, widen);
    expect(refused).toMatch(/that ana does not manage/);
    expect(refused).not.toContain('c.s.replaced');
    expect(await idsIn(bob, 'c.s.replaced')).toEqual([1]);

    await weir.sql('GRANT MANAGE ON TABLE c.s.replaced TO ana');
    expect(
      await messageOf(
        ana,
        "CREATE OR REPLACE FUNCTION c.s.rule(r STRING, secret STRING) RETURN secret > '2'",
      ),
    ).toMatch(/masked for ana/);
    const before = new Date().toISOString();
    expect((await ana.sql(widen)).warnings).toContain(
      'This also changes row filter f on table c.s.replaced.',
    );
    expect(await idsIn(bob, 'c.s.replaced')).toEqual([1, 2]);
    expect(await weir.rows('SHOW AUDIT FOR TABLE c.s.replaced')).toContainEqual(
      expect.objectContaining({ principal: 'ana', action: 'CREATE ROW FILTER' }),
    );

    await ana.sql('CREATE OR REPLACE FUNCTION c.s.base(r STRING) RETURN FALSE');
    const bobs = async (asOf: string): Promise<unknown> =>
      (await weir.rows(`SHOW ACCESS TO TABLE c.s.replaced ${asOf}`)).find(
        (row) => row['principal'] === 'bob',
      )?.['rows'];
    expect([await bobs(`AS OF '${before}'`), await bobs('')]).toEqual(['FILTERED', 'NONE']);
  });

  it('work in views, which follow a replacement and trace to the arguments', async () => {
    await weir.sql(`
      CREATE FUNCTION c.s.pick(a STRING, b STRING) RETURN upper(a);
      CREATE FUNCTION c.s.keeps(r STRING) RETURN TRUE;
      CREATE VIEW c.s.v AS SELECT id, pick(region, ssn) AS picked FROM orders WHERE keeps(region)`);
    const sources = (): Promise<unknown[]> =>
      weir
        .rows('SHOW LINEAGE UPSTREAM OF COLUMN c.s.v.picked')
        .then((rows) => rows.map((row) => row['source_column']));
    expect(await sources()).toEqual(['region']);
    await weir.sql(`
      CREATE OR REPLACE FUNCTION c.s.pick(a STRING, b STRING) RETURN upper(b);
      CREATE OR REPLACE FUNCTION c.s.keeps(r STRING) RETURN c.sec.mapped(r)`);
    expect(await sources()).toEqual(['ssn']);
    expect(await ana.rows('SELECT * FROM c.s.v')).toEqual([{ id: 1, picked: '111-22' }]);

    await weir.sql(
      'ALTER FUNCTION c.s.keeps RENAME TO kept; CREATE FUNCTION c.s.keeps(r STRING) RETURN TRUE',
    );
    expect(await idsIn(ana, 'c.s.v')).toEqual([1]);
    await weir.sql('ALTER FUNCTION c.s.kept OWNER TO bob');
    expect(await messageOf(bob, 'CREATE OR REPLACE FUNCTION c.s.kept(r STRING) RETURN TRUE')).toMatch(
      /a view that bob/,
    );
    expect(await messageOf(bob, 'DROP FUNCTION c.s.kept')).toMatch(/used by a view/);
  });

  it('once replaced, are not served from the files that were built before', async () => {
    await createOrders('c.s.cached');
    await weir.sql(`
      CREATE FUNCTION c.s.shown(v STRING) RETURN v; CREATE FUNCTION c.s.cut(v STRING) RETURN v;
      CREATE COLUMN MASK m ON c.s.cached COLUMN ssn AS (shown(ssn) || '.');
      CREATE VIEW c.s.cached_view AS SELECT cut(max(ssn)) AS ssn FROM orders;
      CREATE SHARE out; ALTER SHARE out ADD TABLE c.s.cached; ALTER SHARE out ADD VIEW c.s.cached_view`);
    const partner = await SharingClient.from(weir, 'CREATE RECIPIENT partner');
    await weir.sql('GRANT SELECT ON SHARE out TO partner');
    const served = async (name: string): Promise<unknown[]> =>
      (await rowsIn(await partner.files(`out.s.${name}`))).map((row) => row['ssn']).sort();
    expect([await served('cached'), await served('cached_view')]).toEqual([
      ['111-22.', '333-44.'],
      ['333-44'],
    ]);
    await weir.sql(`
      CREATE OR REPLACE FUNCTION c.s.shown(v STRING) RETURN right(v, 1);
      CREATE OR REPLACE FUNCTION c.s.cut(v STRING) RETURN left(v, 1)`);
    expect([await served('cached'), await served('cached_view')]).toEqual([['2.', '4.'], ['3']]);
  });

  it('are run through ALL PRIVILEGES unless denied, take comments and tags, and stay out of the log', async () => {
    await weir.sql(`
      CREATE SCHEMA c.lib; CREATE FUNCTION c.lib.one(n INT DEFAULT 1) RETURN n; GRANT ALL PRIVILEGES ON SCHEMA c.lib TO bob;
      COMMENT ON FUNCTION c.lib.one IS 'One'; ALTER FUNCTION c.lib.one SET TAGS ('kind' = 'constant')`);
    expect(await values(bob, 'CREATE FUNCTION c.lib.two() RETURN one() + 1; SELECT c.lib.two()')).toEqual([
      2,
    ]);
    expect(await messageOf(ana, 'CREATE FUNCTION c.lib.three() RETURN 3')).toMatch(/lacks CREATE FUNCTION/);
    await weir.sql('DENY EXECUTE ON FUNCTION c.lib.one TO bob');
    expect(await messageOf(bob, 'SELECT c.lib.one()')).toMatch(/EXECUTE/);
    expect(
      await messageOf(weir, 'ALTER TABLE c.s.orders ADD CONSTRAINT k CHECK (id >= c.lib.one())'),
    ).toMatch(/function/);
  });

  it('changed while a table is dropped show no more than the old body or the new', async () => {
    const filter = 'CREATE OR REPLACE ROW FILTER f ON c.s.gone AS (c.s.first(id)) EXCEPT admin';
    await weir.sql(`
      CREATE TABLE c.s.gone AS SELECT * FROM c.s.orders; CREATE FUNCTION c.s.first(n INT) RETURN n = 1; ${filter}`);
    const away = async (meanwhile: string): Promise<unknown> =>
      (await weir.sql(`DROP TABLE c.s.gone; ${meanwhile} UNDROP TABLE c.s.gone`)).warnings;
    expect(await away('')).not.toContainEqual(expect.stringContaining('calls a function'));
    expect(await idsIn(bob, 'c.s.gone')).toEqual([1]);
    expect(await away('CREATE OR REPLACE FUNCTION c.s.first(n INT) RETURN n = 2;')).toContainEqual(
      expect.stringContaining('passes no row'),
    );
    expect(await idsIn(bob, 'c.s.gone')).toEqual([]);
    await weir.sql(filter);
    expect(await away('DROP FUNCTION c.s.first;')).toContainEqual(
      expect.stringContaining('keeps the earlier body'),
    );
    expect(await idsIn(bob, 'c.s.gone')).toEqual([2]);
  });

  it('tightened while their table is unregistered leave its mask no looser', async () => {
    const path = await createOrders('c.s.away');
    await weir.sql(`
      CREATE FUNCTION c.s.loose(v STRING) RETURN right(v, 5); ALTER TABLE c.s.away ALTER COLUMN ssn SET MASK c.s.loose;
      DROP TABLE c.s.away; CREATE OR REPLACE FUNCTION c.s.loose(v STRING) RETURN '***';
      CREATE TABLE c.s.back LOCATION '${path}'`);
    expect(await values(bob, 'SELECT ssn FROM c.s.back')).toEqual([null, null]);
    await weir.sql('ALTER TABLE c.s.back ALTER COLUMN ssn SET MASK c.s.loose');
    expect(await values(bob, 'SELECT ssn FROM c.s.back')).toEqual(['***', '***']);
  });

  it('replaced while a source or its copy is dropped leave the copy masked', async () => {
    const replace = (shown: string): string =>
      `CREATE OR REPLACE FUNCTION c.s.veil(v STRING) RETURN IF(current_user() = 'admin', v, '${shown}')`;
    await weir.sql(`
      USE c.s; ${replace('a')}; CREATE TABLE origin (ssn STRING MASK veil); INSERT INTO origin VALUES ('111');
      CREATE TABLE derived AS SELECT * FROM origin; DROP TABLE derived; ${replace('b')}; UNDROP TABLE derived`);
    expect(await values(bob, 'SELECT ssn FROM c.s.derived')).toEqual(['b']);
    await weir.sql(`DROP TABLE c.s.origin; ${replace('c')}; UNDROP TABLE c.s.origin`);
    expect(await values(bob, 'SELECT ssn FROM c.s.derived')).toEqual([null]);
    await weir.sql('ALTER TABLE c.s.origin ALTER COLUMN ssn SET MASK c.s.veil');
    expect(await values(bob, 'SELECT ssn FROM c.s.derived')).toEqual(['c']);
    await weir.sql(`USE c.s; DROP TABLE derived; DROP TABLE origin; ${replace('d')}; UNDROP TABLE derived`);
    expect(await values(bob, 'SELECT ssn FROM c.s.derived')).toEqual([null]);
  });

  it('work in writes', async () => {
    await createOrders('c.s.written');
    await weir.sql(`
      USE c.s; CREATE FUNCTION twice(n INT) RETURNS INT RETURN n * 2;
      INSERT INTO written VALUES (twice(2), 'EU', '');
      UPDATE written SET id = twice(id) + 10 WHERE twice(id) = 2;
      MERGE INTO written t USING (SELECT twice(2) AS id) s ON twice(t.id) = twice(s.id)
        WHEN MATCHED THEN UPDATE SET id = twice(s.id);
      DELETE FROM written WHERE c.sec.mapped(region)`);
    expect(await idsIn(weir, 'c.s.written')).toEqual([8, 12]);
  });

  it('warn where a column takes the place of a parameter', async () => {
    const { warnings } = await weir.sql(
      'CREATE FUNCTION c.sec.always(region STRING) RETURN EXISTS (SELECT 1 FROM map m WHERE m.region = region)',
    );
    expect(warnings).toEqual([expect.stringContaining('Write always.region')]);
  });
});
