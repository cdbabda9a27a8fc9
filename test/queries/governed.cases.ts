import { readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import type { WeirClient } from '../support/client.js';
import type { TestWeir } from '../support/weir.js';

export function governedCases(weir: () => TestWeir): void {
  describe('under policies', () => {
    let ana: WeirClient;
    let count = 0;
    beforeAll(async () => {
      await weir().sql("CREATE USER ana WITH ATTRIBUTES (dept = 'CARDIO')");
      ana = await weir().as('ana');
    });

    /** Ana sees the patients 1 and 2, with hashed addresses and no secret, and every visit. */
    async function hospital() {
      const s = `h${count++}.s`;
      const [p, v] = [`${s}.patients`, `${s}.visits`];
      const patientFolder = await weir().createTable(p, {
        columns: { id: 'integer', dept: 'string', email: 'string', secret: 'integer' },
        partitionBy: ['dept'],
        rows: [
          [1, 'CARDIO', 'one@example.org', 7],
          [2, 'CARDIO', 'two@example.org', 8],
          [3, 'ONCO', 'three@example.org', 9],
        ],
      });
      const visitFolder = await weir().createTable(v, {
        columns: { id: 'integer', ward: 'string', contact: 'string' },
        partitionBy: ['ward'],
        rows: [
          [1, 'a', 'one@example.org'],
          [2, 'b', 'none'],
          [3, 'a', 'none'],
          [3, 'c', 'none'],
        ],
      });
      const catalog = s.split('.')[0];
      await weir().sql(`
        GRANT USE CATALOG, USE SCHEMA, CREATE TABLE ON CATALOG ${catalog} TO ana;
        GRANT SELECT ON ${p} TO ana; GRANT SELECT ON ${v} TO ana;
        CREATE ROW FILTER own ON ${p} AS (dept = current_user_attribute('dept')) EXCEPT admins;
        ALTER TABLE ${p} ALTER COLUMN email SET TAGS (pii = 'email');
        CREATE COLUMN MASK emails ON CATALOG ${catalog} USING HASH WITH TAGS (pii = 'email') EXCEPT admins;
        CREATE COLUMN MASK gone ON ${p} COLUMN secret USING HIDE EXCEPT admins`);
      return { s, p, v, patientFolder, visitFolder };
    }

    async function damage(folder: string) {
      for (const name of await readdir(folder))
        await writeFile(join(folder, name), 'not a Parquet file at all');
    }

    test('a join sees only visible rows and masked values', async () => {
      const { p, v } = await hospital();
      expect(await ana.rows(`SELECT id, ward FROM ${p} JOIN ${v} USING (id) ORDER BY id`)).toEqual([
        { id: 1, ward: 'a' },
        { id: 2, ward: 'b' },
      ]);
      const byAddress = `SELECT count(*) AS n FROM ${p} JOIN ${v} ON email = contact`;
      expect([await weir().rows(byAddress), await ana.rows(byAddress)]).toEqual([[{ n: 1 }], [{ n: 0 }]]);
      expect(await ana.refusal(`SELECT 1 FROM ${v} WHERE id IN (SELECT secret FROM ${p})`)).toMatchObject({
        code: 'UNKNOWN_COLUMN',
      });
      // Only the hidden patient has two visits.
      const wards = `SELECT (SELECT ward FROM ${v} v WHERE v.id = p.id) AS ward FROM ${p} p ORDER BY 1`;
      expect((await weir().refusal(wards)).message).toContain('more than one row');
      expect(await ana.rows(wards)).toEqual([{ ward: 'a' }, { ward: 'b' }]);
    });

    test('every table needs SELECT, wherever it is named', async () => {
      const { p, v } = await hospital();
      await weir().sql(`DENY SELECT ON ${v} TO ana`);
      for (const sql of [
        `SELECT 1 FROM ${p} ORDER BY (SELECT max(id) FROM ${v})`,
        `WITH unused AS (SELECT * FROM ${v}) SELECT 1`,
        `SELECT count(*) FILTER (WHERE EXISTS (SELECT 1 FROM ${v})) FROM ${p}`,
        `USE ${v.replace('.visits', '')}; SELECT 1 FROM (WITH visits AS (SELECT 1) SELECT * FROM visits), visits`,
      ])
        expect((await ana.refusal(sql)).code, sql).toMatch(/PERMISSION_DENIED|NOT_FOUND/);
    });

    test('each table gets one audit record, with the columns that any clause uses', async () => {
      const { p, v } = await hospital();
      await ana.sql(
        `SELECT count(*) FROM ${p} a JOIN ${p} b USING (id) WHERE b.email IN (SELECT contact FROM ${v})`,
      );
      const columnsRead = async (table: string) =>
        (await weir().rows(`SHOW AUDIT FOR TABLE ${table} BY ana`)).map(({ columns }) =>
          (JSON.parse(String(columns)) as { name: string }[]).map(({ name }) => name),
        );
      expect([await columnsRead(p), await columnsRead(v)]).toEqual([[['id', 'email']], [['contact']]]);
    });

    test('conditions skip files under joins, subqueries, aggregates and views', async () => {
      const { s, p, v, visitFolder } = await hospital();
      await weir().sql(
        `CREATE VIEW ${s}.stays AS SELECT id, ward AS place FROM ${v}; GRANT SELECT ON VIEW ${s}.stays TO ana`,
      );
      await damage(join(visitFolder, 'ward=c'));
      for (const sql of [
        `SELECT id FROM ${p} JOIN ${s}.stays USING (id) WHERE place = 'b'`,
        `SELECT p.id FROM ${p} p LEFT JOIN ${v} v ON p.id = v.id AND ward = 'b' WHERE ward IS NOT NULL`,
        `SELECT id FROM ${p} p WHERE EXISTS (SELECT 1 FROM ${v} WHERE id = p.id AND ward = 'b')`,
        `SELECT id FROM (SELECT ward, max(id) AS id FROM ${v} GROUP BY ward UNION SELECT dept, id FROM ${p}) WHERE ward = 'b'`,
        `SELECT p.id FROM ${p} p, ${v} v WHERE p.id = v.id AND p.id = 2`,
      ])
        expect(await ana.rows(sql), sql).toEqual([{ id: 2 }]);
      expect(
        await weir().rows(`EXPLAIN FOR ana SELECT 1 FROM ${p} JOIN ${s}.stays USING (id) WHERE place = 'b'`),
      ).toMatchObject([
        { table: p, files_total: 2, files_skipped: 1 },
        { table: v, files_total: 3, files_skipped: 2 },
      ]);
    });

    test("a table's errors are redacted by the reader's rights on that table", async () => {
      const { s, p, v, patientFolder, visitFolder } = await hospital();
      await damage(join(patientFolder, 'dept=CARDIO'));
      const { message } = await ana.refusal(`SELECT * FROM ${v} JOIN ${p} USING (id)`);
      expect(message).toContain(`Weir cannot read ${p}`);
      expect(message).not.toContain('.parquet');
      expect(JSON.stringify(await weir().rows(`SHOW AUDIT FOR TABLE ${p}`))).toContain('dept=CARDIO');
      expect(JSON.stringify(await weir().rows(`SHOW AUDIT FOR TABLE ${v}`))).not.toContain('dept=CARDIO');

      await damage(join(visitFolder, 'ward=c'));
      expect((await ana.refusal(`SELECT max(id) FROM ${v}`)).message).toContain('ward=c');
      await weir().sql(`
        CREATE VIEW ${s}.stays AS SELECT id FROM ${v}; GRANT SELECT ON VIEW ${s}.stays TO ana; REVOKE SELECT ON ${v} FROM ana`);
      for (const sql of [
        `SELECT max(id) FROM ${s}.stays`,
        `SELECT * FROM ${s}.stays`,
        `EXPLAIN SELECT * FROM ${s}.stays`,
      ]) {
        const refusal = await ana.refusal(sql);
        expect(refusal.message, sql).toContain(`${s}.stays`);
        expect(refusal.message, sql).not.toMatch(/visits|ward/);
      }
    });

    test("a preview joins the other principal's rows", async () => {
      const { p, v } = await hospital();
      const sql = `SELECT count(*) AS n FROM ${p} JOIN ${v} USING (id)`;
      expect(await weir().rows(`PREVIEW FOR ana ${sql}`)).toEqual([{ n: 2 }]);
      await weir().sql(`GRANT MANAGE ON ${p} TO ana`);
      expect((await ana.refusal(`PREVIEW FOR admin ${sql}`)).code).toBe('PERMISSION_DENIED');
    });

    test('a mask follows a value into a copy by any way through the query', async () => {
      const { s, p, v } = await hospital();
      const ways = [
        `SELECT email AS x FROM ${v} JOIN ${p} USING (id)`,
        `SELECT contact AS x FROM ${v} WHERE id > 1 UNION ALL SELECT email FROM ${p}`,
        `SELECT contact AS x FROM ${v} INTERSECT SELECT email FROM ${p}`,
        `SELECT max(email) AS x FROM ${p} GROUP BY ROLLUP (dept)`,
        `SELECT DISTINCT lag(email, 1, email) OVER (ORDER BY id) AS x FROM ${p}`,
        `SELECT (SELECT email FROM ${p} p WHERE p.id = v.id) AS x FROM ${v} v`,
        `SELECT x FROM ${p} p, LATERAL (SELECT p.email AS x)`,
        `WITH all_of AS (SELECT collect_list(email) AS emails FROM ${p}) SELECT explode(emails) AS x FROM all_of`,
        `SELECT x FROM (SELECT 'none' AS x) FULL JOIN (SELECT email AS x FROM ${p}) USING (x)`,
      ];
      await weir().sql(`GRANT SELECT ON SCHEMA ${s} TO ana; CREATE TABLE ${s}.merged (x STRING)`);
      await weir().sql(
        `MERGE INTO ${s}.merged t USING (${ways[1]}) u ON false WHEN NOT MATCHED THEN INSERT *`,
      );
      for (const [index, sql] of ways.entries()) await weir().sql(`CREATE TABLE ${s}.copy${index} AS ${sql}`);
      for (const table of ['merged', ...ways.map((_, index) => `copy${index}`)]) {
        const leaks = `SELECT count(*) > 0 AS leaks FROM ${s}.${table} WHERE x LIKE '%@%'`;
        expect([await weir().rows(leaks), await ana.rows(leaks)], table).toEqual([
          [{ leaks: true }],
          [{ leaks: false }],
        ]);
      }

      await weir().sql(
        `CREATE TABLE ${s}.wards AS SELECT ward FROM ${v} WHERE contact IN (SELECT email FROM ${p})`,
      );
      expect(await ana.rows(`SELECT * FROM ${s}.wards`)).toEqual([{ ward: 'a' }]);
    });

    test('a copy escapes the filter of any of its sources', async () => {
      const { s, p, v } = await hospital();
      await weir().sql(
        `CREATE TABLE ${s}.joined AS SELECT ward, dept FROM ${v} JOIN ${p} USING (id); GRANT SELECT ON ${s}.joined TO ana`,
      );
      expect(JSON.stringify(await weir().rows(`SHOW FINDINGS ON TABLE ${s}.joined`))).toContain(p);
    });
  });
}
