import { afterAll, beforeAll, expect, test } from 'vitest';
import { startWeir, type TestWeir } from '../support/weir.js';

let weir: TestWeir;

beforeAll(async () => {
  weir = await startWeir();
  await weir.sql(`
    CREATE CATALOG c; CREATE SCHEMA c.s; USE c.s;
    CREATE TABLE t (id INT, region STRING); INSERT INTO t VALUES (1, 'US'), (2, 'EU'), (3, 'JP');
    CREATE TABLE staff (login STRING, area STRING);
    INSERT INTO staff VALUES ('admin', 'EU'), ('admin', 'JP'), ('ana', 'US')`);
});
afterAll(() => weir?.stop());

const MINE = 'FROM staff WHERE login = SESSION_USER()';

test.each([
  ["RETURN IF(IS_ACCOUNT_GROUP_MEMBER('hr'), true, r = 'US')", [1]],
  [`RETURN EXISTS(SELECT 1 ${MINE} AND area = r LIMIT 1)`, [2, 3]],
  [
    `RETURNS BOOLEAN LANGUAGE SQL DETERMINISTIC COMMENT "x" RETURN r IN (SELECT DISTINCT area ${MINE})`,
    [2, 3],
  ],
])('a filter function with %s', async (rest, ids) => {
  const rows = await weir.rows(`USE c.s; CREATE OR REPLACE FUNCTION f(r STRING) ${rest};
    ALTER TABLE t SET ROW FILTER f ON (region); SELECT id FROM t ORDER BY id`);
  expect(rows.map(({ id }) => id)).toEqual(ids);
});

test.each([
  [`EXISTS (SELECT 1 ${MINE} LIMIT 0)`, 'LIMIT'],
  [`EXISTS (SELECT 1 ${MINE} LIMIT 1 OFFSET 1)`, 'LIMIT'],
  [`r IN (SELECT area ${MINE} LIMIT 1)`, 'LIMIT'],
  [`(SELECT count(*) ${MINE}) > 0`, 'write EXISTS'],
  ['hash(r)', 'sha2'],
  ["substring_index(r, '@', -1)", 'split_part'],
  ["f(r => 'US')", 'in the order of the parameters'],
])('RETURN %s is refused, and names %s', async (body, advice) => {
  const { message } = await weir.refusal(`USE c.s; CREATE FUNCTION g(r STRING) RETURN ${body}`);
  expect(message).toContain(advice);
});
