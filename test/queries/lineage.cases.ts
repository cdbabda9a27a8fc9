import { beforeAll, describe, expect, test } from 'vitest';
import type { WeirClient } from '../support/client.js';
import type { TestWeir } from '../support/weir.js';

const SETUP = `
  CREATE CATALOG flow; CREATE SCHEMA flow.s; USE flow.s; CREATE USER lena;
  CREATE TABLE staff (id INT, pay INT, mail STRING, home STRUCT<street: STRING, town: STRING>, notes MAP<STRING, STRING>);
  INSERT INTO staff VALUES (1, 700, 'a@x', struct('secret', 'Ulm'), map('k', 'secret')), (2, 900, 'b@x', NULL, NULL);
  CREATE TABLE shifts (id INT, ward STRING);
  INSERT INTO shifts VALUES (1, 'a'), (2, 'a');
  CREATE COLUMN MASK pays ON staff COLUMN pay USING NULL EXCEPT admins;
  CREATE COLUMN MASK streets ON staff COLUMN home.street USING NULL EXCEPT admins;
  CREATE COLUMN MASK noted ON staff COLUMN notes USING NULL EXCEPT admins;
  CREATE TAG personal; ALTER TABLE staff ALTER COLUMN mail SET TAGS (personal = 'yes');
  CREATE COLUMN MASK mails ON CATALOG flow USING NULL WITH TAGS (personal) EXCEPT admins;
  GRANT USE CATALOG, USE SCHEMA, SELECT, CREATE TABLE ON CATALOG flow TO lena`;

const JOINED = 'FROM staff JOIN shifts USING (id)';

/** A query, and those of its columns that a mask must cover. No other may be covered. */
const QUERIES: [string, string][] = [
  [
    `SELECT ward, sum(pay) s, avg(pay) a, count(mail) n, max(pay) m, min(mail) f ${JOINED} GROUP BY ward`,
    'm f',
  ],
  ['SELECT max(pay) + sum(pay) a, sum(pay) + max(pay) b, sum(if(pay > 800, 1, 0)) n FROM staff', 'a b'],
  [
    'SELECT count(*) FILTER (WHERE pay > 1) n, max_by(id, pay) top, percentile_disc(0.5) WITHIN GROUP (ORDER BY pay) p FROM staff',
    'p',
  ],
  [
    'SELECT rank() OVER (ORDER BY pay) r, sum(pay) OVER () s, first(mail) OVER (ORDER BY id) f FROM staff',
    'f',
  ],
  ["SELECT id, CASE WHEN pay > 800 THEN 'high' ELSE 'low' END band FROM staff", 'band'],
  [
    'SELECT id, EXISTS (SELECT 1 FROM staff WHERE pay > 800) e, (SELECT sum(pay) FROM staff) s, 700 IN (SELECT pay FROM staff) i FROM shifts',
    'e i',
  ],
  [
    'SELECT ward a, ward b FROM shifts UNION ALL SELECT mail, home.town FROM staff EXCEPT SELECT mail, mail FROM staff',
    'a',
  ],
  ['SELECT explode(notes), mail, id FROM staff', 'key value mail'],
  ['SELECT home.*, id FROM staff', 'street'],
  ['SELECT `max(pay)` m, 1 one FROM (SELECT max(pay) FROM staff)', 'm'],
];

export function lineageCases(weir: () => TestWeir): void {
  describe('lineage of queries', () => {
    let lena: WeirClient;
    let count = 0;
    const run = (sql: string) => weir().sql(`USE flow.s; ${sql}`);
    beforeAll(async () => {
      await weir().sql(SETUP);
      lena = await weir().as('lena');
    });

    async function maskedIn(table: string): Promise<string> {
      const [all, seen] = [
        await run(`SELECT * FROM ${table}`),
        await lena.rows(`SELECT * FROM flow.s.${table}`),
      ];
      const isEmpty = (rows: typeof seen, name: string) => rows.every((row) => row[name] === null);
      return all.columns.filter((name) => isEmpty(seen, name) && !isEmpty(all.rows, name)).join(' ');
    }

    async function sourcesOf(table: string): Promise<string[]> {
      const { lineage } = await weir().graphql<{ lineage: { edges: Record<string, string>[] } }>(
        `{ lineage(name: "flow.s.${table}", column: "x", direction: UPSTREAM, depth: 1, indirect: true, evidence: [WEIR]) { edges { sourceColumn use } } }`,
      );
      return lineage.edges.map(({ sourceColumn, use }) => `${sourceColumn} ${use}`).sort();
    }

    test.each(QUERIES)('masks follow %s into a table', async (sql, masked) => {
      const name = `made${count++}`;
      await run(`CREATE TABLE ${name} AS ${sql}`);
      expect(await maskedIn(name)).toBe(masked);
    });

    test('a write names the column behind each value, and how it was used', async () => {
      await run(`CREATE TABLE exact AS SELECT sum(pay) FILTER (WHERE mail > '') x ${JOINED} GROUP BY ward`);
      expect(await sourcesOf('exact')).toEqual([
        'id INDIRECT',
        'id INDIRECT',
        'mail INDIRECT',
        'pay DIRECT',
        'ward INDIRECT',
      ]);
    });

    test('INSERT, MERGE and UPDATE follow the same rules', async () => {
      const totals = `SELECT sum(pay) s, max(pay) m ${JOINED}`;
      await run(`
        CREATE TABLE filled (a BIGINT, b BIGINT); INSERT INTO filled (b, a) ${totals};
        CREATE TABLE merged (a BIGINT, b BIGINT, c BIGINT, d BIGINT);
        MERGE INTO merged USING (${totals}) u ON false WHEN NOT MATCHED THEN INSERT VALUES (s, m + s, s + m, if(m > 1, 1, 0));
        CREATE TABLE changed AS SELECT pay, 0 band, 0 other FROM staff; UPDATE changed SET band = if(pay > 800, 1, 2)`);
      expect([await maskedIn('filled'), await maskedIn('merged'), await maskedIn('changed')]).toEqual([
        'a',
        'b c d',
        'pay band',
      ]);
    });

    test("a view's columns are traced by their types, and for every reader", async () => {
      await run(`
        CREATE VIEW spread (k, v, x) AS SELECT explode(notes), mail FROM staff;
        CREATE VIEW opened (s, x, i) AS SELECT home.*, id FROM staff;
        CREATE VIEW branching AS SELECT CASE WHEN is_member('payroll') THEN pay END x FROM staff`);
      expect([await sourcesOf('spread'), await sourcesOf('opened'), await sourcesOf('branching')]).toEqual([
        ['mail COPY', 'notes INDIRECT'],
        ['home.town COPY'],
        ['pay DIRECT'],
      ]);
    });

    test('each source of a write is audited, and each that a copy escapes is a finding', async () => {
      await weir().sql(`
        CREATE CATALOG apart; CREATE SCHEMA apart.s; USE flow.s;
        CREATE TABLE beds AS SELECT 1 id, 'x' bed; CREATE ROW FILTER some ON beds AS (id > 1) EXCEPT admins;
        CREATE TABLE apart.s.wide AS SELECT mail, (SELECT max(bed) FROM beds) bed ${JOINED};
        CREATE TABLE apart.s.totals AS SELECT count(mail) n, (SELECT count(bed) FROM beds) beds ${JOINED}`);
      const findings = async (table: string) =>
        (await weir().rows(`SHOW FINDINGS ON TABLE apart.s.${table}`)).flatMap(
          (row) => /UN\w+_COPY/.exec(JSON.stringify(row)) ?? [],
        );
      expect([(await findings('wide')).sort(), await findings('totals')]).toEqual([
        ['UNFILTERED_COPY', 'UNMASKED_COPY'],
        [],
      ]);

      await lena.sql(`USE flow.s; CREATE TABLE hers AS SELECT id FROM shifts WHERE id NOT IN (SELECT id FROM beds);
        MERGE INTO hers USING (SELECT max(id) id FROM beds) u ON false WHEN NOT MATCHED THEN INSERT *`);
      const reads = await weir().rows('SHOW AUDIT FOR TABLE flow.s.beds BY lena');
      expect(reads.map(({ action }) => action)).toEqual(['SELECT', 'SELECT']);
    });

    test('a table behind a view is not named to a writer who may not see it, and its masks follow', async () => {
      await weir().sql(`
        CREATE CATALOG vault; CREATE SCHEMA vault.s; CREATE TABLE vault.s.hoard AS SELECT 1 ident, 'gold' treasure;
        CREATE VIEW flow.s.peek AS SELECT ident id, treasure thing FROM vault.s.hoard`);
      await lena.sql('USE flow.s; CREATE TABLE taken AS SELECT ward, thing FROM shifts JOIN peek USING (id)');
      await weir().sql(
        'GRANT SELECT ON flow.s.taken TO admin; CREATE COLUMN MASK late ON vault.s.hoard COLUMN treasure USING NULL EXCEPT admins',
      );
      expect(await maskedIn('taken')).toBe('thing');
      for (const sql of [
        'SHOW LINEAGE UPSTREAM OF TABLE taken',
        'SHOW LINEAGE UPSTREAM OF COLUMN taken.thing INCLUDING INDIRECT',
        'SHOW COMMITS OF taken',
        'DESCRIBE HISTORY taken',
        'SHOW FINDINGS ON TABLE taken',
        'SHOW POLICIES ON TABLE taken',
      ])
        expect(JSON.stringify(await lena.sql(`USE flow.s; ${sql}`)), sql).not.toMatch(
          /vault|hoard|treasure|\bident\b/,
        );
    });
  });
}
