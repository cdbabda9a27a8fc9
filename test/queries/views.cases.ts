import { setTimeout } from 'node:timers/promises';
import { beforeAll, describe, expect, test } from 'vitest';
import { Database } from '#lib/store/internal';
import { ViewUpgrade } from '../../libs/lineage/src/views/view-upgrade.js';
import type { WeirClient } from '../support/client.js';
import type { TestWeir } from '../support/weir.js';

const JOINED = 'SELECT p.id, p.email, p.salary * 2 AS pay, d.city FROM people p JOIN depts d USING (dept)';

export function viewCases(server: () => TestWeir): void {
  describe('a view of several tables', () => {
    let [owner, reader, editor]: WeirClient[] = [];
    const run = (sql: string, client: WeirClient = server()) => client.rows(`USE vw.s; ${sql}`);
    const refusal = (sql: string, client: WeirClient = server()) => client.refusal(`USE vw.s; ${sql}`);
    const during = async (change: string, undo: string, check: () => Promise<void>) => {
      await run(change);
      await check().finally(() => run(undo));
    };

    beforeAll(async () => {
      await server().sql(`
        CREATE CATALOG vw; CREATE SCHEMA vw.s; USE vw.s;
        CREATE TABLE people (id INT, dept STRING, email STRING, salary INT);
        CREATE TABLE depts (dept STRING, city STRING) TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true');
        INSERT INTO people VALUES (1, 'a', 'one@x.org', 10), (2, 'b', 'two@x.org', 20), (3, 'a', 'three@x.org', 30);
        INSERT INTO depts VALUES ('a', 'Oslo'), ('b', 'Rome');
        CREATE USER vw_owner; CREATE USER vw_reader; CREATE USER vw_editor; CREATE GROUP vw_team;
        GRANT USE CATALOG, USE SCHEMA ON CATALOG vw TO everyone; GRANT CREATE TABLE ON SCHEMA vw.s TO vw_owner;
        GRANT SELECT ON people TO vw_owner; GRANT SELECT ON depts TO vw_owner, vw_editor; GRANT BROWSE ON people TO vw_editor`);
      [owner, reader, editor] = await Promise.all(
        ['owner', 'reader', 'editor'].map((name) => server().as(`vw_${name}`)),
      );
      await run(
        `CREATE VIEW staff AS ${JOINED}; CREATE VIEW cities AS SELECT city, count(*) AS n FROM staff GROUP BY city;
         GRANT SELECT ON staff TO vw_reader; GRANT SELECT ON cities TO vw_reader`,
        owner,
      );
    });

    test("is read with the owner's privileges and the reader's filters and masks", async () => {
      expect(await run('SELECT * FROM cities ORDER BY city', reader)).toEqual([
        { city: 'Oslo', n: 2 },
        { city: 'Rome', n: 1 },
      ]);
      await during(
        `CREATE ROW FILTER f ON depts AS (city = 'Rome'); CREATE COLUMN MASK m ON people COLUMN email USING NULL`,
        'DROP ROW FILTER f ON depts; DROP COLUMN MASK m ON people',
        async () =>
          expect(await run('SELECT * FROM staff', reader)).toEqual([
            { id: 2, email: null, pay: 40, city: 'Rome' },
          ]),
      );
    });

    test.each(['people', 'depts'])(
      'is refused where %s is denied to the reader or lost to the owner',
      async (table) => {
        const isRefused = async () =>
          expect(await refusal('SELECT * FROM cities', reader)).toMatchObject({
            status: 403,
            message: expect.not.stringContaining(table),
          });
        await during(
          `DENY SELECT ON ${table} TO vw_reader`,
          `REVOKE DENY SELECT ON ${table} FROM vw_reader`,
          isRefused,
        );
        await during(
          `REVOKE SELECT ON ${table} FROM vw_owner`,
          `GRANT SELECT ON ${table} TO vw_owner`,
          isRefused,
        );
      },
    );

    test('keeps its sources when they swap names, and does not take a namesake of a dropped one', async () => {
      await run(`
        CREATE TABLE a AS SELECT 1 AS x; CREATE TABLE b AS SELECT 2 AS x;
        CREATE VIEW pair AS SELECT vw.s.a.x AS first, (SELECT max(x) FROM b) AS second FROM a;
        ALTER TABLE a RENAME TO c; ALTER TABLE b RENAME TO a; ALTER TABLE c RENAME TO b`);
      expect(await run('SELECT * FROM pair')).toEqual([{ first: 1, second: 2 }]);
      await run('DROP TABLE b; CREATE TABLE b AS SELECT 3 AS x');
      expect(await refusal('SELECT * FROM pair')).toMatchObject({ status: 403 });
    });

    test('means the same after its sources gain columns', async () => {
      await run(`
        CREATE TABLE l AS SELECT 1 AS k; CREATE TABLE r AS SELECT 1 AS k, 'right' AS note;
        CREATE VIEW natural_pair AS SELECT * FROM l NATURAL JOIN r; ALTER TABLE l ADD COLUMN note STRING`);
      expect(await run('SELECT * FROM natural_pair')).toEqual([{ k: 1, note: 'right' }]);
    });

    test('asks about the reader, and may read no table or a change feed', async () => {
      await run(
        `CREATE VIEW me AS SELECT current_user() AS name, is_member('vw_team') AS inside; GRANT SELECT ON me TO vw_reader;
         CREATE VIEW feed AS SELECT city, _change_type FROM table_changes('depts', 1) WHERE dept = 'a'`,
        owner,
      );
      await run('ALTER GROUP vw_team ADD USER vw_reader');
      expect(await run('SELECT * FROM me', reader)).toEqual([{ name: 'vw_reader', inside: true }]);
      expect(await run('SELECT * FROM feed', owner)).toEqual([{ city: 'Oslo', _change_type: 'insert' }]);
    });

    test('is audited itself where it names no table, and previewed only by who may read it', async () => {
      await run(
        `CREATE VIEW rates AS SELECT * FROM VALUES ('a', 7) v(dept, rate);
        CREATE VIEW rated AS SELECT city, rate FROM depts JOIN rates USING (dept);
        GRANT SELECT ON rates TO vw_reader; GRANT SELECT ON rated TO vw_reader;
        GRANT MANAGE ON rated TO vw_editor`,
        owner,
      );
      await run('SELECT * FROM rates; SELECT * FROM rated', reader);
      const read = { action: 'SELECT', outcome: 'ALLOWED', columns: expect.stringContaining('rate') };
      expect(await run('SHOW AUDIT FOR VIEW rates BY vw_reader')).toMatchObject([read, read]);

      const preview = 'PREVIEW FOR vw_reader SELECT * FROM rated';
      await during(
        'GRANT MANAGE ON depts TO vw_editor',
        'REVOKE MANAGE ON depts FROM vw_editor',
        async () => {
          expect((await refusal(preview, editor)).message).toMatch(
            /MANAGE and SELECT on all that vw.s.rated/,
          );
          await run('GRANT SELECT, MANAGE ON rates TO vw_editor');
          expect(await run(preview, editor)).toEqual([{ city: 'Oslo', rate: 7 }]);
        },
      );
      expect(await run('SHOW AUDIT FOR VIEW rates BY vw_editor')).toMatchObject([
        { action: 'PREVIEW', on_behalf_of: 'vw_reader' },
      ]);
      await run('DROP VIEW rated');
    });

    test('from release 0.1.0 stays unreadable where a quoted name would become a string', async () => {
      await run(
        `CREATE VIEW old_quoted AS SELECT DISTINCT city FROM depts WHERE "dept" <> 'b';
        CREATE VIEW old_plain AS SELECT DISTINCT city FROM depts WHERE dept <> 'b'`,
        owner,
      );
      const database = server().service(Database);
      const ids = "SELECT id FROM securables WHERE name IN ('old_quoted', 'old_plain')";
      await database.change(async () => {
        await database.query(`UPDATE views SET sources = NULL, selected = NULL WHERE id IN (${ids})`);
        await database.query(`INSERT INTO view_upgrades_due ${ids}`);
      });
      await server().service(ViewUpgrade).onModuleInit();
      expect(await run('SELECT * FROM old_plain', owner)).toEqual([{ city: 'Oslo' }]);
      expect((await refusal('SELECT * FROM old_quoted', owner)).code).toBe('NOT_SUPPORTED');
      await run('DROP VIEW old_quoted; DROP VIEW old_plain');
    });

    test('gives no more rows because a column or a field is hidden', async () => {
      await run(`
        CREATE TABLE badges (badge STRUCT<id: INT, colour: STRING>, cost INT);
        INSERT INTO badges VALUES (struct(1, 'red'), 5), (struct(1, 'blue'), 6);
        CREATE VIEW spent AS SELECT 'all' AS label, sum(cost) AS total FROM badges;
        CREATE VIEW badged AS SELECT email FROM people NATURAL JOIN (SELECT badge.* FROM badges);
        CREATE COLUMN MASK cost ON badges COLUMN cost USING HIDE;
        CREATE COLUMN MASK id ON badges COLUMN badge.id USING HIDE`);
      expect.soft(await run('SELECT * FROM spent')).toEqual([{ label: 'all' }]);
      expect(await refusal('SELECT * FROM badged')).toMatchObject({ code: 'UNKNOWN_COLUMN' });
    });

    test('keeps hidden columns out of its rows, text, description and lineage', async () => {
      await run(
        `CREATE VIEW rich AS SELECT city, max(salary) AS top FROM depts JOIN people USING (dept) WHERE salary > 5 GROUP BY 1;
         GRANT SELECT ON rich TO vw_reader`,
        owner,
      );
      await during(
        'CREATE COLUMN MASK h ON people COLUMN salary USING HIDE',
        'DROP COLUMN MASK h ON people',
        async () => {
          expect(await run('SELECT * FROM staff WHERE id = 2', reader)).toEqual([
            { id: 2, email: 'two@x.org', city: 'Rome' },
          ]);
          expect(await run('DESCRIBE DETAIL staff', reader)).toEqual([
            { sql: null, columns: ['id', 'email', 'city'], readable: true },
          ]);
          expect(await refusal('SELECT city FROM rich', reader)).toMatchObject({ code: 'UNKNOWN_COLUMN' });
          expect(await run('DESCRIBE DETAIL rich', reader)).toEqual([
            { sql: null, columns: ['city'], readable: true },
          ]);
          expect(await refusal('SHOW LINEAGE UPSTREAM OF COLUMN staff.pay', reader)).toMatchObject({
            code: 'UNKNOWN_COLUMN',
          });
        },
      );
    });

    test('is altered only into what the editor may read, and keeps all else', async () => {
      await run('CREATE TAG vw_tag');
      await run(
        `CREATE VIEW edited COMMENT 'kept' AS SELECT 1 AS one; GRANT SELECT ON edited TO vw_reader;
         GRANT MANAGE ON edited TO vw_editor`,
        owner,
      );
      await run('ALTER VIEW edited SET TAGS (vw_tag)');
      for (const query of [
        JOINED,
        'SELECT city FROM depts WHERE dept IN (SELECT dept FROM people)',
        'SELECT * FROM staff',
      ]) {
        for (const statement of ['ALTER VIEW', 'CREATE OR REPLACE VIEW'])
          expect((await refusal(`${statement} edited AS ${query}`, editor)).code).toMatch(
            /PERMISSION_DENIED|NOT_FOUND/,
          );
      }
      expect(await refusal('ALTER VIEW edited AS SELECT 2 AS one', reader)).toMatchObject({ status: 403 });
      await run('ALTER VIEW edited AS SELECT count(DISTINCT city) AS one FROM depts', editor);
      expect(await run('SELECT * FROM edited', reader)).toEqual([{ one: 2 }]);
      expect(await run("SHOW VIEWS LIKE 'edited'")).toMatchObject([{ owner: 'vw_owner', comment: 'kept' }]);
      expect(await run('SHOW TAGS ON VIEW edited')).toMatchObject([{ key: 'vw_tag' }]);
    });

    test('shows in reports on each of its tables, now and as it was', async () => {
      const through = async (to: string) =>
        (await run(`SHOW ACCESS TO ${to}`)).filter(({ principal }) => principal === 'vw_reader');
      const ways = (...views: string[]) =>
        views.map((view) => expect.objectContaining({ through: `vw.s.${view}` }));
      await run(
        'CREATE VIEW past AS SELECT email FROM people JOIN depts USING (dept); GRANT SELECT ON past TO vw_reader',
      );
      for (const table of ['people', 'depts'])
        expect(await through(`TABLE ${table}`)).toEqual(
          expect.arrayContaining(ways('cities', 'past', 'staff')),
        );
      expect(await through('COLUMN people.email')).toEqual(ways('past', 'staff'));
      expect(await through('VIEW staff')).toMatchObject([
        {
          through: null,
          rows: 'FILTERED',
          predicate: expect.stringMatching(/^vw.s.depts: .*; vw.s.people: /),
        },
        { through: 'vw.s.cities' },
      ]);
      await setTimeout(5);
      const then = new Date().toISOString();
      await setTimeout(5);
      await run('ALTER VIEW past AS SELECT city FROM depts');
      expect(await through('COLUMN people.email')).toEqual(ways('staff'));
      expect(await through(`COLUMN people.email AS OF '${then}'`)).toEqual(ways('past', 'staff'));

      await during(
        "CREATE ROW FILTER f ON depts AS (city = 'Rome')",
        'DROP ROW FILTER f ON depts',
        async () => {
          const explained = await run('EXPLAIN ACCESS TO VIEW cities FOR vw_reader');
          expect(explained[0]).toMatchObject({ result: 'ALLOWED, RESTRICTED' });
          expect(JSON.stringify(explained)).toContain("vw.s.depts: city = 'Rome'");
        },
      );
      expect((await server().sql('SHOW ACCESS TO TABLE vw.s.depts')).warnings).toEqual([
        expect.stringContaining('cannot be told'),
      ]);
    });

    test('is in the impact of a column that it only joins on, with the views on it', async () => {
      const impact = JSON.stringify(await run('SHOW IMPACT OF COLUMN depts.dept'));
      expect(impact).toContain('vw.s.staff');
      expect(impact).toContain('vw.s.cities');
    });

    test("does not hide that a copy escapes one of its tables' filters", async () => {
      await during(
        "CREATE ROW FILTER f ON depts AS (city = 'Rome') EXCEPT admins",
        'DROP ROW FILTER f ON depts',
        async () => {
          await run('GRANT SELECT ON staff TO admin; CREATE TABLE copied AS SELECT id, city FROM staff');
          await run('GRANT SELECT ON copied TO vw_reader');
          expect(await run('SHOW FINDINGS ON TABLE copied')).toMatchObject([
            { kind: 'UNFILTERED_COPY', message: expect.stringContaining('vw.s.depts') },
          ]);
        },
      );
    });

    test.each([
      ['ALTER VIEW missing AS SELECT 1', 'NOT_FOUND'],
      ['CREATE VIEW own AS SELECT * FROM own', 'NOT_FOUND'],
      ['CREATE VIEW typo AS SELECT nope FROM people JOIN depts USING (dept)', 'UNKNOWN_COLUMN'],
      ['CREATE VIEW twice AS SELECT * FROM people, depts', 'INVALID_ARGUMENT'],
    ])('%s is refused', async (sql, code) => {
      expect(await refusal(sql)).toMatchObject({ code });
    });
  });
}
