import { expect, test } from 'vitest';
import { parseStatements } from '../index.js';
import { OBJECT_KINDS, STATEMENTS } from './equivalents.js';

const refusal = (code: string, text: string) =>
  expect.objectContaining({ code, message: expect.stringContaining(text) });

test.each([
  ['CREATE OR REFRESH STREAMING TABLE t AS SELECT 1', 'COPY INTO'],
  ['create or replace temporary view v as select 1', 'WITH in the query'],
  ['DROP MATERIALIZED VIEW IF EXISTS v', 'CREATE VIEW'],
  ['GRANT USE CONNECTION ON CONNECTION pg TO ana', 'CREATE EXTERNAL LOCATION'],
  ['GRANT SELECT ON ANY FILE TO ana', 'READ FILES'],
  ['SHOW GRANTS `a b` ON CONNECTION pg', 'CREATE EXTERNAL LOCATION'],
  ["COPY INTO t FROM '/x' FILEFORMAT = CSV PATTERN = '*.csv'", 'Name one file'],
  ['SHOW PROVIDERS', 'CREATE SHARE'],
  ['SELECT 1; ANALYZE TABLE t COMPUTE STATISTICS; SELECT 2', 'DESCRIBE DETAIL'],
  ['SHOW PARTITIONS t', 'SELECT DISTINCT'],
  ['CREATE TABLE t (a INT) CLUSTER BY (a)', 'ZORDER'],
  ['CREATE TABLE t (id BIGINT GENERATED ALWAYS AS IDENTITY)', 'INSERT or MERGE'],
  ['CREATE TABLE t (a INT, CONSTRAINT positive CHECK (a > 0))', 'ADD CONSTRAINT'],
  ['CREATE TABLE t (a INT, UNIQUE (a))', 'UNIQUE is not supported'],
  ['CREATE TABLE t (a INT REFERENCES u ON DELETE CASCADE)', 'informational'],
  ['CREATE OR REPLACE TABLE t DEEP CLONE u', 'SHALLOW CLONE'],
  ["CREATE EXTERNAL TABLE t (a INT) USING CSV LOCATION '/t'", 'COPY INTO'],
  ["CREATE EXTERNAL TABLE t (a INT) STORED AS ORC LOCATION '/t'", 'COPY INTO'],
  ["ALTER TABLE t SET LOCATION '/t'", 'SET LOCATION is not supported'],
  ['ALTER TABLE t ALTER COLUMN a SET DEFAULT 1', 'SET DEFAULT is not supported'],
  ["CREATE DATABASE s WITH DBPROPERTIES (a = 'b')", 'SET TAGS'],
  ['ALTER CATALOG c ENABLE PREDICTIVE OPTIMIZATION', 'OPTIMIZE'],
  ["CREATE VIEW v (a COMMENT 'x') AS SELECT 1", 'COMMENT ON VIEW'],
  ['CREATE GROUP g WITH USER ana', 'ALTER GROUP'],
  ["CREATE RECIPIENT r USING ID 'aws:x'", 'profile'],
  ["ALTER SHARE s ADD TABLE t PARTITION (a = 'b')", 'CREATE ROW FILTER'],
  ['ALTER SHARE s ADD SCHEMA c.s', 'ADD TABLE'],
])('%s names the equivalent', (sql, text) => {
  expect(() => parseStatements(sql)).toThrow(refusal('NOT_SUPPORTED', text));
});

test.each([
  ...Object.entries(STATEMENTS),
  ...Object.entries(OBJECT_KINDS).map(([kind, instead]) => [`CREATE ${kind}`, instead] as const),
])('%s is reached', (start, instead) => {
  expect(() => parseStatements(`${start} x y z`)).toThrow(refusal('NOT_SUPPORTED', instead));
});

test('a name that is such a word is still a name, and a typing error still a syntax error', () => {
  expect(parseStatements('DESCRIBE connection; CREATE TABLE t (default INT, unique INT)')).toHaveLength(2);
  for (const sql of [
    'DESCRIBE server.s.t x',
    'CREATE TABLE t (default INTGER)',
    'ALTER TABLE role RENAM TO b',
  ])
    expect(() => parseStatements(sql)).toThrow(refusal('SYNTAX_ERROR', 'Expected'));
});

test('the error quotes no secret', () => {
  expect(() => parseStatements("CREATE CONNECTION hush TYPE mysql OPTIONS (password 'hush')")).toThrow(
    expect.objectContaining({ code: 'NOT_SUPPORTED', message: expect.not.stringContaining('hush') }),
  );
});
