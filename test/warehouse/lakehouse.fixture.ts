import type { TestWeir } from '../support/weir.js';

export const HTTP_PATH = '/sql/1.0/warehouses/weir';
/** More than the server reads ahead, in either format. */
export const BIG_ROWS = 100_000;

/** Ana reads `c.s` under a row filter, a mask and a hidden column. She may not know of `c.private` or `other`. */
export async function installLakehouse(weir: TestWeir): Promise<void> {
  await weir.createTable('c.s.digits', {
    columns: { d: 'integer' },
    rows: Array.from({ length: 10 }, (_, digit) => [digit]),
  });
  await weir.sql(`
    USE CATALOG c; USE SCHEMA s; CREATE SCHEMA private; CREATE CATALOG other;
    CREATE TABLE c.private.plans (id INT);
    CREATE TABLE people (id BIGINT NOT NULL, dept STRING, ssn STRING, phone STRING COMMENT 'At work') COMMENT 'Staff';
    INSERT INTO people VALUES (1, 'A', 's1', '555-0001'), (2, 'B', 's2', '555-0002'), (3, 'A', 's3', '555-0003');
    CREATE VIEW phones AS SELECT id, phone FROM people;
    CREATE TABLE typed (
      id INT, yes BOOLEAN, tiny TINYINT, small SMALLINT, big BIGINT, single FLOAT, wide DOUBLE,
      cents DECIMAL(4,2), price DECIMAL(18,4), exact DECIMAL(38,10), note STRING, bytes BINARY,
      day DATE, instant TIMESTAMP, wall TIMESTAMP_NTZ);
    INSERT INTO typed VALUES (
      1, true, -128, -32768, -9223372036854775808, 1.5, CAST('NaN' AS DOUBLE),
      -99.99, -12345678901234.5678, -1234567890123456789012345678.0123456789, 'né 🙂, more than twelve bytes', X'00FF80',
      DATE '1969-12-31', TIMESTAMP '2024-05-01 12:00:00.123456', TIMESTAMP_NTZ '1969-12-31 23:59:59.999999');
    INSERT INTO typed (id) VALUES (2);
    CREATE TABLE big AS
      SELECT a.d + 10 * b.d + 100 * e.d + 1000 * f.d + 10000 * g.d AS n, '${'x'.repeat(300)}' AS filler
      FROM digits a, digits b, digits e, digits f, digits g;
    CREATE TABLE notes (id INT, note STRING);
    CREATE USER ana; CREATE USER bo;
    GRANT USE CATALOG ON CATALOG c TO everyone; GRANT USE SCHEMA, SELECT ON SCHEMA c.s TO everyone;
    GRANT MODIFY ON TABLE notes TO ana;
    CREATE ROW FILTER own ON people AS (dept = 'A');
    CREATE COLUMN MASK m ON people COLUMN phone USING LAST(2);
    CREATE COLUMN MASK h ON people COLUMN ssn USING HIDE`);
  const item = {
    name: 'tags',
    type: { kind: 'array', element: { kind: 'string' }, containsNull: true },
    nullable: true,
  } as const;
  await weir.createTable('c.s.nested', {
    columns: {
      id: 'integer',
      list: { kind: 'array', element: { kind: 'long' }, containsNull: true },
      pairs: { kind: 'map', key: { kind: 'string' }, value: { kind: 'integer' }, valueContainsNull: true },
      record: { kind: 'struct', fields: [item] },
    },
    rows: [
      [
        1,
        [9007199254740993n, null],
        [
          ['a', 1n],
          ['b', null],
        ],
        [['x', null]],
      ],
      [2, null, null, null],
      [3, [], [], [null]],
    ],
  });
}

/** Would take hours. */
export const ENDLESS = `SELECT sum(a.n * b.n % (e.n + 7)) AS total FROM c.s.big a, c.s.big b, c.s.big e`;

export const VISIBLE_PEOPLE = [
  [1, 'A', '******01'],
  [3, 'A', '******03'],
];
