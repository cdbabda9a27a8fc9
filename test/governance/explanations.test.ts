import { createHash } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { ScanPlanner } from '#lib/governed-read';
import { parseName, selectAll } from '#lib/sql';
import { codeOf, firstColumn, useHospital } from './hospital.fixture.js';

const h = useHospital();

async function governedTable() {
  const table = await h.table();
  await h.weir.sql(`
    ALTER TABLE ${table.t} ALTER COLUMN email SET TAGS ('pii_type' = 'email');
    CREATE ROW FILTER own ON ${table.t} AS (dept = current_user_attribute('dept')) EXCEPT admin;
    CREATE COLUMN MASK m ON CATALOG ${table.c} USING HASH EXCEPT admin, bo WITH TAGS (pii_type)`);
  return table;
}

async function aMomentBetweenChanges() {
  await setTimeout(5);
  const moment = new Date().toISOString();
  await setTimeout(5);
  return moment;
}

test("EXPLAIN ACCESS gives the grants' group paths and each policy's part", async () => {
  const { c, t } = await governedTable();
  const steps = await h.weir.rows(`EXPLAIN ACCESS TO TABLE ${t} FOR bo`);
  expect(steps.map((step) => Object.values(step))).toEqual([
    ['DECISION', `bo reading ${t}`, 'ALLOWED, RESTRICTED', null],
    [
      'PRIVILEGE',
      `USE CATALOG on catalog ${c}`,
      'HELD',
      `USE CATALOG on catalog ${c} is granted to bo > doctors > staff`,
    ],
    [
      'PRIVILEGE',
      `USE SCHEMA on schema ${c}.s`,
      'HELD',
      `USE SCHEMA on catalog ${c} is granted to bo > doctors > staff`,
    ],
    [
      'PRIVILEGE',
      `SELECT on table ${t}`,
      'HELD',
      `SELECT on catalog ${c} is granted to bo > doctors > staff`,
    ],
    ['COLUMN MASK', `m on catalog ${c}`, 'EXCEPTED', null],
    ['ROW FILTER', `own on table ${t}`, 'ALTERNATIVE', "dept = 'ONCO'"],
    ['ROWS', t, "dept = 'ONCO'", null],
  ]);
  expect(await firstColumn(h.bo, `EXPLAIN ACCESS TO TABLE ${t} FOR bo`)).toEqual([
    'DECISION',
    'PRIVILEGE',
    'PRIVILEGE',
    'PRIVILEGE',
  ]);
  expect(await codeOf(h.bo, `EXPLAIN ACCESS TO TABLE ${t} FOR ana`)).toBe('PERMISSION_DENIED');
});

test('SHOW ACCESS lists who reads how much, now and in the past', async () => {
  const { t } = await governedTable();
  const before = await h.weir.rows(`SHOW ACCESS TO TABLE ${t}`);
  expect(before).toMatchObject([
    { principal: 'admin', rows: 'ALL', masks: {} },
    {
      principal: 'ana',
      rows: 'FILTERED',
      predicate: "dept = 'CARDIO'",
      masks: { email: expect.any(String) },
    },
    { principal: 'bo', rows: 'FILTERED' },
    { principal: 'cy', rows: 'NONE' },
  ]);
  const then = await aMomentBetweenChanges();
  await h.weir.sql(`
    ALTER GROUP staff REMOVE cy; ALTER USER bo SET ATTRIBUTES (dept = 'CARDIO'); ALTER TABLE ${t} ALTER COLUMN email UNSET TAGS ('pii_type');
    DROP ROW FILTER own ON ${t}; CREATE COLUMN MASK h ON ${t} COLUMN age USING HIDE EXCEPT bo`);
  expect(await firstColumn(h.weir, `SHOW ACCESS TO COLUMN ${t}.age`)).toEqual(['bo']);
  expect(await h.weir.rows(`SHOW ACCESS TO TABLE ${t} AS OF '${then}'`)).toEqual(before);
  expect(await h.weir.rows(`SHOW ACCESS TO TABLE ${t} AS OF '2001-01-01'`)).toEqual([]);
  await h.weir.sql(`ALTER GROUP staff ADD cy; ALTER USER bo SET ATTRIBUTES (dept = 'ONCO')`);
});

describe('a preview', () => {
  test("gives another principal's rows, and is audited", async () => {
    const { t } = await governedTable();
    const select = `SELECT id, email, current_user() AS who FROM ${t} ORDER BY id`;
    expect(await h.weir.rows(`PREVIEW FOR ana ${select}`)).toEqual(await h.ana.rows(select));
    expect(await h.weir.rows(`SHOW AUDIT FOR TABLE ${t} BY admin LIMIT 1`)).toMatchObject([
      { action: 'PREVIEW', on_behalf_of: 'ana', rows: 2 },
    ]);
    expect(await codeOf(h.ana, `PREVIEW FOR bo ${select}`)).toBe('PERMISSION_DENIED');
  });

  test("names the steward's own policies that narrow it, and no others", async () => {
    const { c, t } = await h.table();
    const warningsFor = async (principal: string) => {
      const { warnings } = await h.weir.sql(`PREVIEW FOR ${principal} SELECT * FROM ${t}`);
      expect(await h.weir.graphql(`{ previewWarnings(table: "${t}", principal: "${principal}") }`)).toEqual({
        previewWarnings: warnings,
      });
      return warnings;
    };
    await h.weir.sql(`
      CREATE RESTRICTIVE ROW FILTER alike ON ${t} AS (id < 4);
      CREATE ROW FILTER passed ON SCHEMA ${c}.s AS (is_member('admins') OR id > 1);
      CREATE COLUMN MASK m ON ${t} COLUMN email USING REDACT EXCEPT bo`);
    expect(await warningsFor('ana')).toEqual([]);

    const own = `CREATE OR REPLACE ROW FILTER own ON ${t} AS (dept = current_user_attribute('dept'))`;
    await h.weir.sql(own);
    expect(await warningsFor('bo')).toEqual([
      expect.stringMatching(/shows no rows that bo gets, .* row filter own on table .* admin, .* EXCEPT/),
      expect.stringMatching(/not show email as bo sees it, .* column mask m on table .* admin, .* EXCEPT/),
    ]);
    await h.weir.sql(`${own} EXCEPT admin`);
    expect(await warningsFor('ana')).toEqual([]);
  });

  test('never shows more than the steward may see', async () => {
    const { c, t } = await governedTable();
    await h.weir.sql(`GRANT MANAGE ON TABLE ${t} TO ana`);
    const select = `SELECT id, email FROM ${t} ORDER BY id`;
    expect(await h.ana.rows(`PREVIEW FOR admin ${select}`)).toEqual(await h.ana.rows(select));
    expect(await h.ana.rows(`PREVIEW FOR bo ${select}`)).toEqual([]);
    await h.weir.sql(`CREATE COLUMN MASK d ON ${t} COLUMN dept USING NULL`);
    expect((await h.ana.refusal(`PREVIEW FOR bo ${select}`)).message).toContain('would reveal dept');
    await h.weir.sql(`DENY SELECT ON CATALOG ${c} TO ana`);
    expect(await codeOf(h.ana, `PREVIEW FOR admin ${select}`)).toBe('PERMISSION_DENIED');
  });
});

test('only a trusted engine gets the hash key in a scan plan', async () => {
  const { t } = await governedTable();
  await h.weir.sql('CREATE SERVICE PRINCIPAL spark; GRANT PLAN SCANS ON METASTORE TO spark');
  expect(await codeOf(h.weir, 'GRANT PLAN SCANS ON METASTORE TO doctors')).toBe('INVALID_ARGUMENT');
  const query = selectAll({ kind: 'table', name: parseName(t) });
  const emailSql = async (asker?: string) => {
    const [plan] = await h.weir.service(ScanPlanner).plan(await h.weir.caller(asker), query, 'ana');
    return plan!.columns!.find(({ name }) => name === 'email')!.expression.sql('spark');
  };
  expect(await emailSql()).not.toMatch(/[0-9a-f]{64}/);
  const [key] = /[0-9a-f]{64}/.exec(await emailSql('spark'))!;
  expect(await firstColumn(h.ana, `SELECT email FROM ${t} WHERE id = 1`)).toEqual([
    createHash('sha256').update(`${key}one@example.org`).digest('hex'),
  ]);
  expect(JSON.stringify(await h.weir.rows('SHOW AUDIT'))).not.toContain(key);
});

describe('the audit trail', () => {
  test('records a read whole, and answers who read a tagged column', async () => {
    const { t } = await governedTable();
    const since = await aMomentBetweenChanges();
    await h.ana.sql(`SELECT id FROM ${t} WHERE email IS NOT NULL`);
    await h.bo.sql(`SELECT id FROM ${t}`);
    await h.weir.sql(`ALTER TABLE ${t} ALTER COLUMN email UNSET TAGS ('pii_type')`);
    const reads = await h.weir.rows(`SHOW AUDIT WITH TAG pii_type SINCE '${since}'`);
    expect(reads).toMatchObject([
      {
        principal: 'ana',
        action: 'SELECT',
        outcome: 'ALLOWED',
        door: 'sql',
        object: t,
        version: 1,
        rows: 2,
        predicate: "dept = 'CARDIO'",
        statement: `SELECT id FROM ${t} WHERE email IS NOT NULL`,
      },
    ]);
    expect(reads[0]!['bytes']).toBeGreaterThan(0);
    expect(JSON.parse(String(reads[0]!['columns']))).toEqual([
      { name: 'id', served: 'CLEAR', tags: {} },
      { name: 'email', served: 'MASKED', tags: { pii_type: 'email' } },
    ]);
    expect(await h.weir.rows(`SHOW AUDIT FOR TABLE ${t} LIMIT 1`)).toMatchObject([
      {
        action: 'UNSET TAGS',
        before: '{"column":"email","tags":{"pii_type":"email"}}',
        after: '{"column":"email","tags":{}}',
      },
    ]);
  });

  test('is exported as JSON lines', async () => {
    const { t } = await governedTable();
    const sql = `SHOW AUDIT FOR TABLE ${t}`;
    const text = await (await h.weir.post('/api/sql', { sql }, { accept: 'application/x-ndjson' })).text();
    const actions = text
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).action);
    expect(actions).toEqual(['CREATE ROW FILTER', 'SET TAGS', 'CREATE TABLE']);
  });

  test('needs READ AUDIT, and verifies against an exported head', async () => {
    for (const sql of ['SHOW AUDIT', 'VERIFY AUDIT', 'SHOW AUDIT HEAD'])
      expect(await codeOf(h.cy, sql)).toBe('PERMISSION_DENIED');
    await h.weir.sql('GRANT READ AUDIT ON METASTORE TO cy');
    const [head] = await firstColumn(h.cy, 'SHOW AUDIT HEAD');
    expect(await h.cy.rows(`VERIFY AUDIT HEAD '${head}'`)).toMatchObject([{ ok: true, problem: null }]);
    expect(await h.cy.rows('SHOW AUDIT BY cy LIMIT 3')).toMatchObject(
      Array.from({ length: 3 }, () => ({ outcome: 'DENIED' })),
    );
  });
});
