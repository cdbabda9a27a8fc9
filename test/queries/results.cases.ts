import { beforeAll, describe, expect, test } from 'vitest';
import type { TestWeir } from '../support/weir.js';

export const SETUP = `
  CREATE SCHEMA q.r; USE q.r;
  CREATE TABLE emp (id INT, name STRING, dept INT, pay DECIMAL(10,2), hired DATE, tags ARRAY<STRING>);
  INSERT INTO emp VALUES
    (1, 'ann', 10, 100.00, '2020-01-01', array('a', 'b')), (2, 'bob', 10, 200.00, '2020-01-03', array('b')),
    (3, 'cy', 20, 200.00, '2020-01-10', NULL), (4, 'di', NULL, NULL, NULL, NULL);
  CREATE TABLE dept (dept INT, title STRING) PARTITIONED BY (title);
  INSERT INTO dept VALUES (10, 'ops'), (20, 'dev'), (30, 'law');
  CREATE TABLE odd (m MAP<STRING, INT>, s STRUCT<a: INT, b: INT>);
  INSERT INTO odd VALUES (map('x', 1, 'y', 2), struct(1, 2))`;

const HUGE = `CAST('${'9'.repeat(36)}.99' AS DECIMAL(38,2))`;

/** A query, and its rows: values apart by commas, and rows by bars. They are in any order unless it ends in ORDER BY. */
export const RESULTS: [string, string][] = [
  ['SELECT name, title FROM emp e JOIN dept d ON e.dept = d.dept', 'ann,ops|bob,ops|cy,dev'],
  ['SELECT name, title FROM emp, dept WHERE emp.dept = dept.dept AND id > 1', 'bob,ops|cy,dev'],
  [
    "SELECT name, title FROM emp e LEFT JOIN dept d ON e.dept = d.dept AND title = 'dev' AND id < 4",
    'ann,null|bob,null|cy,dev|di,null',
  ],
  ['SELECT name FROM emp LEFT JOIN dept USING (dept) WHERE title IS NULL', 'di'],
  ['SELECT dept, name FROM emp RIGHT JOIN dept USING (dept) WHERE dept > 10', '20,cy|30,null'],
  [
    'SELECT dept, emp.dept, id FROM emp FULL JOIN dept USING (dept)',
    '10,10,1|10,10,2|20,20,3|30,null,null|null,null,4',
  ],
  ['SELECT * FROM (SELECT id, dept FROM emp) NATURAL JOIN dept', '10,1,ops|10,2,ops|20,3,dev'],
  ['SELECT * FROM (SELECT id, dept FROM emp) ANTI JOIN dept USING (dept)', 'null,4'],
  ['SELECT count(*) FROM emp CROSS JOIN dept', '12'],
  // An aggregate that repeats is computed once. Those that only look alike are not taken for each other.
  [
    'WITH s AS (SELECT dept, sum(pay) AS n FROM emp GROUP BY dept) SELECT a.dept, b.dept FROM s a JOIN s b ON a.n > b.n',
    '10,20',
  ],
  [
    'SELECT sum(id - dept) FROM emp UNION ALL SELECT sum(dept - id) FROM emp UNION ALL SELECT sum(id - dept) FROM emp',
    '-34|34|-34',
  ],
  ['SELECT count(*) FROM emp WHERE id > 1 UNION ALL SELECT count(*) FROM emp WHERE id > 2', '3|2'],
  ['SELECT max(s.a) AS n FROM odd UNION ALL SELECT max(s.b) FROM odd', '1|2'],
  [
    `SELECT (SELECT count(*) FROM emp WHERE id < o.id) AS a, (SELECT count(*) FROM emp WHERE id < o.dept) AS b
     FROM emp o WHERE id = 2`,
    '1,4',
  ],
  ['SELECT title FROM dept d LEFT SEMI JOIN emp e ON e.dept = d.dept', 'ops|dev'],
  ['SELECT title FROM dept d ANTI JOIN emp e ON e.dept = d.dept AND id > 2 WHERE d.dept < 30', 'ops'],
  [
    'SELECT title, id FROM dept d LEFT JOIN (emp e JOIN VALUES (1), (3) v(k) ON k = id) ON e.dept = d.dept',
    'ops,1|dev,3|law,null',
  ],
  [
    'SELECT title, name FROM dept d, LATERAL (SELECT name FROM emp WHERE dept = d.dept ORDER BY pay DESC LIMIT 1)',
    'ops,bob|dev,cy',
  ],
  [
    "SELECT title, name FROM dept d LEFT JOIN LATERAL (SELECT name FROM emp WHERE dept = d.dept) ON name LIKE 'a%'",
    'ops,ann|dev,null|law,null',
  ],
  [
    'SELECT title, id FROM dept d LEFT JOIN emp e ON e.dept = d.dept AND pay = (SELECT min(pay) FROM emp)',
    'ops,1|dev,null|law,null',
  ],

  [
    'SELECT dept, count(*), count(pay), sum(pay), avg(pay) FROM emp GROUP BY dept ORDER BY 1',
    'null,1,0,null,null|10,2,2,300,150|20,1,1,200,200',
  ],
  ['SELECT id % 2 AS odd, sum(id) FROM emp GROUP BY odd', '0,6|1,4'],
  ['SELECT id % 2 + 1, max(name) FROM emp GROUP BY id % 2', '1,di|2,cy'],
  ['SELECT dept, sum(id) AS id FROM emp GROUP BY 1 HAVING id > 3', 'null,4'],
  ['SELECT dept, pay, count(*) FROM emp WHERE id < 4 GROUP BY ALL', '10,100,1|10,200,1|20,200,1'],
  ['SELECT dept FROM emp GROUP BY dept HAVING count(*) > 1', '10'],
  ['SELECT dept FROM emp GROUP BY dept ORDER BY sum(id) DESC, dept DESC', 'null|20|10'],
  [
    'SELECT dept, grouping(dept), sum(id) FROM emp GROUP BY ROLLUP (dept)',
    '10,0,3|20,0,3|null,0,4|null,1,10',
  ],
  [
    'SELECT dept, pay, grouping_id(), count(*) FROM emp WHERE id < 3 GROUP BY dept, pay WITH CUBE',
    '10,100,0,1|10,200,0,1|10,null,1,2|null,100,2,1|null,200,2,1|null,null,3,2',
  ],
  [
    'SELECT dept, pay, count(*) FROM emp WHERE id < 3 GROUP BY GROUPING SETS ((dept), pay, ())',
    '10,null,2|null,100,1|null,200,1|null,null,2',
  ],
  ['SELECT count(*), sum(id), collect_list(id) FROM emp WHERE false', '0,null,[]'],
  [
    'SELECT count(DISTINCT pay), sum(DISTINCT pay), count(DISTINCT dept, pay), sum(id) FILTER (WHERE dept = 10), count_if(id > 1) FROM emp',
    '2,300,3,3,3',
  ],
  [
    'SELECT bool_and(id > 1), bool_or(id > 1), min_by(name, pay), max_by(dept, id), approx_count_distinct(dept), mode(dept) FROM emp',
    'false,true,ann,null,2,10',
  ],
  [
    'SELECT first(dept), last(dept), last(dept, true), any_value(dept) IGNORE NULLS FROM (SELECT dept FROM emp WHERE id > 2 ORDER BY id)',
    '20,null,20,20',
  ],
  [
    'SELECT var_pop(id), round(var_samp(id) * 3), round(stddev_pop(id * 2), 3), round(corr(id, -id)), covar_pop(id, id), corr(id, 1) FROM emp',
    '1.25,5,2.236,-1,1.25,null',
  ],
  ["SELECT stddev(x), avg(x) FROM VALUES (1d), (CAST('Infinity' AS DOUBLE)) v(x)", 'NaN,Infinity'],
  [
    'SELECT median(id), percentile(id, array(0, 0.25)), percentile_approx(id, 0.5), percentile_cont(0.25) WITHIN GROUP (ORDER BY id DESC) FROM emp',
    '2.5,[1,1.75],2,3.25',
  ],
  [
    "SELECT size(collect_list(dept)), size(collect_set(dept)), listagg(name, '-') WITHIN GROUP (ORDER BY id DESC) FROM emp",
    '3,2,di-cy-bob-ann',
  ],
  [
    'SELECT sum(x) - 9223372036854775800, sum(x) FILTER (WHERE x > 0) FROM VALUES (9223372036854775807), (1), (-2) v(x)',
    '6,null',
  ],
  [
    `SELECT sum(x), sum(x) FILTER (WHERE x > 0), sum(abs(x)) FROM VALUES (${HUGE}), (${HUGE}), (-${HUGE}), (-${HUGE}), (1.25) v(x)`,
    '1.25,null,null',
  ],
  [`SELECT sum(x) OVER () FROM VALUES (${HUGE}), (-${HUGE}), (-1.25) v(x)`, '-1.25|-1.25|-1.25'],
  [
    'SELECT CAST(sum(CAST(x AS DECIMAL(38,18))) AS STRING) AS total, avg(CAST(-x AS DECIMAL(38,18))) AS mean FROM VALUES (300000000.5), (-0.25) v(x)',
    '300000000.250000000000000000,-150000000.125',
  ],
  [
    'SELECT CAST(sum(CAST(x AS DECIMAL(38,30))) AS STRING) AS total FROM VALUES (1.5), (-1.51) v(x)',
    '-0.010000000000000000000000000000',
  ],
  [
    "SELECT CAST(x AS STRING) FROM (SELECT DISTINCT x FROM VALUES (CAST('-0.0' AS DOUBLE)), (0d) v(x))",
    '0.0',
  ],
  [
    'SELECT min(x), max(x), min_by(n, x) FROM VALUES (1, array(1, 2)), (2, array(1, NULL)) v(n, x)',
    '[1,null],[1,2],2',
  ],
  ['SELECT n FROM VALUES (1, array(1, 2)), (2, array(1, NULL)), (3, NULL) v(n, x) ORDER BY x', '3|2|1'],
  ["SELECT 'all' AS label, count(*) FROM emp WHERE false GROUP BY ALL", ''],
  [
    'SELECT EXISTS (SELECT 1 FROM dept WHERE dept = emp.dept) AS placed, count(*) FROM emp GROUP BY ALL',
    'true,3|false,1',
  ],
  ["SELECT 'all' AS label, count(*) FROM emp GROUP BY ROLLUP (label)", 'all,4|null,4'],
  ["SELECT 'all' AS label, count(*) FROM emp GROUP BY ROLLUP (label) HAVING label IS NULL", 'null,4'],
  ['SELECT id FROM emp ORDER BY array(dept), id', '4|1|2|3'],
  [
    'SELECT id, dept, grouping_id() FROM emp WHERE id = 1 GROUP BY id, dept GROUPING SETS (dept, id)',
    '1,null,1|null,10,2',
  ],
  ['SELECT DISTINCT dept FROM emp ORDER BY -dept', 'null|20|10'],
  ['SELECT s.a, count(*) FROM odd GROUP BY s', '1,1'],

  [
    'SELECT id, rank() OVER w, dense_rank() OVER w, row_number() OVER (ORDER BY id DESC) FROM emp WINDOW w AS (ORDER BY pay DESC)',
    '1,3,2,4|2,1,1,3|3,1,1,2|4,4,3,1',
  ],
  [
    'SELECT id, sum(pay) OVER (ORDER BY pay), avg(pay) OVER (PARTITION BY dept) FROM emp',
    '1,100,150|2,500,150|3,500,200|4,null,null',
  ],
  [
    'SELECT sum(id) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING) FROM emp ORDER BY id',
    '3|6|9|7',
  ],
  [
    'SELECT count(*) OVER (ORDER BY hired RANGE INTERVAL 2 DAYS PRECEDING), count(*) OVER (ORDER BY pay DESC RANGE BETWEEN CURRENT ROW AND 100 FOLLOWING) FROM emp ORDER BY id',
    '1,1|2,3|1,3|1,1',
  ],
  [
    'SELECT lag(id) OVER w, lead(id, 2, 0) OVER w, last(dept) IGNORE NULLS OVER w, nth_value(id, 2) OVER w, ntile(2) OVER w, cume_dist() OVER w FROM emp WINDOW w AS (ORDER BY id) ORDER BY id',
    'null,3,10,null,1,0.25|1,4,10,2,1,0.5|2,0,20,2,2,0.75|3,0,20,2,2,1',
  ],
  ['SELECT name FROM emp QUALIFY row_number() OVER (PARTITION BY dept ORDER BY pay DESC) = 1', 'bob|cy|di'],
  [
    'SELECT dept, sum(sum(id)) OVER () AS total, rank() OVER (ORDER BY sum(id) DESC) AS r FROM emp GROUP BY dept QUALIFY r = 1',
    'null,10,1',
  ],
  ['SELECT lag(id, 1, 0.5) OVER (ORDER BY id) AS earlier FROM emp', '0|1|2|3'],
  ['SELECT count(*) OVER () AS n, explode(tags) FROM emp', '3,a|3,b|3,b'],
  ['SELECT * FROM (SELECT id, count(*) OVER () FROM emp) WHERE id = 1', '1,4'],

  [
    'WITH a AS (SELECT id FROM emp WHERE id < 3), b(k) AS (SELECT id + 1 FROM a) SELECT id FROM a JOIN b ON id = k',
    '2',
  ],
  ['WITH emp AS (SELECT id * 2 AS id FROM emp) SELECT max(id) FROM emp', '8'],
  ['SELECT dept FROM emp UNION SELECT dept FROM dept ORDER BY dept DESC', '30|20|10|null'],
  ['SELECT id FROM emp WHERE id = 1 UNION ALL SELECT 1.5 UNION ALL SELECT NULL', '1|1.5|null'],
  ['SELECT dept FROM emp INTERSECT SELECT dept FROM dept', '10|20'],
  ['SELECT dept FROM emp EXCEPT SELECT dept FROM dept', 'null'],
  ['SELECT dept FROM emp EXCEPT ALL SELECT dept FROM dept', '10|null'],
  ['SELECT dept FROM emp INTERSECT ALL VALUES 10, 10, 10', '10|10'],
  ['SELECT 1000L AS n UNION ALL SELECT CAST(0.5 AS DECIMAL(38,36))', '1000|0.5'],
  ['SELECT 1 UNION SELECT 2 INTERSECT SELECT 3', '1'],
  ['(SELECT id FROM emp ORDER BY id LIMIT 1) UNION (SELECT id FROM emp ORDER BY id DESC LIMIT 1)', '1|4'],
  ['SELECT * FROM (SELECT id FROM emp ORDER BY id LIMIT 2 OFFSET 1) WHERE id > 2', '3'],

  ['SELECT name FROM emp WHERE pay = (SELECT max(pay) FROM emp)', 'bob|cy'],
  ['SELECT id, (SELECT title FROM dept WHERE dept = emp.dept) FROM emp', '1,ops|2,ops|3,dev|4,null'],
  ['SELECT title, (SELECT count(*) FROM emp WHERE dept = d.dept) + 1 FROM dept d', 'ops,3|dev,2|law,1'],
  ['SELECT name FROM emp e WHERE pay > (SELECT avg(pay) FROM emp WHERE dept = e.dept)', 'bob'],
  [
    'SELECT id, pay NOT IN (SELECT (SELECT max(pay) FROM emp WHERE id > 9) FROM dept WHERE dept = e.dept + 10 AND dept < 30) FROM emp e',
    '1,null|2,null|3,true|4,true',
  ],
  ['SELECT id FROM emp e WHERE (dept, pay) IN (SELECT dept, pay - 100 FROM emp WHERE id > e.id)', '1'],
  ["SELECT name FROM emp WHERE dept = (SELECT dept FROM dept WHERE title = 'dev')", 'cy'],
  ['SELECT title FROM dept WHERE dept IN (SELECT dept FROM emp)', 'ops|dev'],
  ['SELECT id FROM emp WHERE (id, dept) <> (4, 10)', '1|2|3|4'],
  ['SELECT dept IN (SELECT dept FROM emp) AS staffed FROM dept', 'true|true|null'],
  ['SELECT title FROM dept WHERE dept NOT IN (SELECT dept FROM emp)', ''],
  [
    'SELECT title FROM dept d WHERE NOT EXISTS (SELECT * FROM emp WHERE dept = d.dept) OR dept = 10',
    'ops|law',
  ],
  [
    "SELECT id FROM emp WHERE (dept, pay) IN (SELECT dept, max(pay) FROM emp GROUP BY dept) OR (id, name) IN ((4, 'di'))",
    '2|3|4',
  ],
  [
    'SELECT dept, (SELECT max(title) FROM dept d WHERE d.dept = e.dept) FROM emp e GROUP BY dept HAVING sum(id) < (SELECT max(id) FROM emp)',
    '10,ops|20,dev',
  ],

  ["VALUES (1, 'a'), (2.5, NULL) ORDER BY col1 DESC", '2.5,null|1,a'],
  ['SELECT count(*), 1 + 1 AS two, two * 2', '1,2,4'],
  ['SELECT 1 WHERE false', ''],
  ['SELECT /*+ BROADCAST(e) */ e.* EXCEPT (pay, hired, tags) FROM emp e WHERE id = 1', '1,ann,10'],
  ['SELECT * EXCEPT (m, s.a), s.* FROM odd', '{"b":2},1,2'],
  ['SELECT id, explode(tags) FROM emp', '1,a|1,b|2,b'],
  ['SELECT id, posexplode_outer(tags) AS (p, t) FROM emp', '1,0,a|1,1,b|2,0,b|3,null,null|4,null,null'],
  ['SELECT t, count(*) FROM emp LATERAL VIEW OUTER explode(tags) x AS t GROUP BY t', 'a,1|b,2|null,2'],
  ['SELECT key, value FROM odd, explode(m)', 'x,1|y,2'],
  ['SELECT * FROM posexplode(array(5, 6))', '0,5|1,6'],
  ["SELECT id, t FROM emp LEFT JOIN LATERAL explode(tags) x(t) ON t = 'a' WHERE id < 3", '1,a|2,null'],
];

const REFUSALS: [string, string, string][] = [
  ['SELECT dept FROM emp, dept', 'INVALID_ARGUMENT', 'more than one column'],
  ['SELECT name, count(*) FROM emp', 'INVALID_ARGUMENT', 'name is neither in GROUP BY'],
  [
    'SELECT (SELECT max(title) FROM dept WHERE dept = id) FROM emp GROUP BY name',
    'INVALID_ARGUMENT',
    'id is neither',
  ],
  ['SELECT id FROM emp WHERE sum(id) > 1', 'INVALID_ARGUMENT', 'Use HAVING'],
  ['SELECT sum(max(id)) FROM emp', 'INVALID_ARGUMENT', 'another aggregate'],
  ['SELECT rank() OVER () FROM emp', 'INVALID_ARGUMENT', 'needs ORDER BY'],
  ['SELECT rank() OVER (ORDER BY id) r FROM emp GROUP BY id HAVING r = 1', 'NOT_SUPPORTED', 'only later'],
  ['SELECT DISTINCT name FROM emp ORDER BY id', 'INVALID_ARGUMENT', 'only what is selected'],
  ['SELECT DISTINCT m FROM odd', 'TYPE_MISMATCH', 'MAP'],
  ['SELECT id, name FROM emp UNION SELECT 1', 'INVALID_ARGUMENT', 'not 2 and 1'],
  ['SELECT (SELECT id FROM emp)', 'INVALID_ARGUMENT', 'more than one row'],
  ['SELECT u.* FROM emp', 'UNKNOWN_COLUMN', 'before .*'],
  ['SELECT d.title FROM emp e SEMI JOIN dept d USING (dept)', 'UNKNOWN_COLUMN', 'd.title'],
  ['WITH unused AS (SELECT nme FROM emp) SELECT 1', 'UNKNOWN_COLUMN', 'Did you mean name?'],
  ['WITH RECURSIVE n AS (SELECT 1 UNION SELECT * FROM n) SELECT * FROM n', 'NOT_SUPPORTED', 'RECURSIVE'],
  ['SELECT transform(tags, t -> upper(t)) FROM emp', 'NOT_SUPPORTED', 'Lambda'],
  ["SELECT * FROM read_csv('/etc/passwd')", 'UNKNOWN_FUNCTION', 'only functions in FROM'],
  ["SELECT getenv('HOME')", 'UNKNOWN_FUNCTION', 'getenv'],
  [
    'CREATE TABLE twice AS SELECT * FROM emp e JOIN dept d ON e.dept = d.dept',
    'INVALID_ARGUMENT',
    'named dept',
  ],
  [
    'CREATE TABLE big AS SELECT sum(9223372036854775807) AS n FROM emp',
    'INVALID_ARGUMENT',
    'column n overflows',
  ],
  [`CREATE TABLE big AS SELECT sum(${HUGE}) AS n FROM emp`, 'INVALID_ARGUMENT', 'column n overflows'],
  ['CREATE TABLE big AS SELECT sum(id * 2000000000) AS n FROM emp', 'INVALID_ARGUMENT', 'overflows'],
  [
    'CREATE TABLE big AS SELECT DISTINCT n FROM (SELECT 1 / (id - 1) AS n FROM emp)',
    'INVALID_ARGUMENT',
    'column n overflows',
  ],
];

const times = (count: number, part: (index: number) => string): string[] =>
  Array.from({ length: count }, (_, i) => part(i));
const chain = (count: number, next: (before: string) => string): string =>
  `WITH t0 AS (SELECT id FROM emp), ${times(count, (i) => `t${i + 1} AS (${next(`t${i}`)})`).join(', ')} SELECT count(*) FROM t${count}`;

export function resultCases(weir: () => TestWeir): void {
  const run = (sql: string) => weir().sql(`USE q.r; ${sql}`);
  const cell = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));
  const rowsOf = async (sql: string): Promise<string[]> => {
    const { columns, rows } = await run(sql);
    return rows.map((row) => columns.map((name) => cell(row[name])).join());
  };

  describe('results', () => {
    beforeAll(() => weir().sql(SETUP));

    test.each(RESULTS)('%s', async (sql, expected) => {
      const inOrder = (rows: string[]): string[] =>
        /ORDER BY [^()]*(\(id\)[^()]*)?$/.test(sql) ? rows : rows.toSorted();
      expect(inOrder(await rowsOf(sql))).toEqual(inOrder(expected === '' ? [] : expected.split('|')));
    });

    test.each(REFUSALS)('refuses %s', async (sql, code, words) => {
      expect(await weir().refusal(`USE q.r; ${sql}`)).toMatchObject({
        code,
        message: expect.stringContaining(words),
      });
    });

    test("columns have Spark's names and types, and a repeated name gets a number", async () => {
      const { columns, types } = await run(
        `SELECT e.dept, d.dept, count(*), sum(id), sum(pay), avg(pay), avg(id), max(id) + 1, CAST(e.dept AS STRING), rank() OVER (ORDER BY d.dept)
         FROM emp e JOIN dept d ON e.dept = d.dept GROUP BY 1, 2`,
      );
      expect(columns.map((name, i) => `${name} ${types[i]}`)).toEqual([
        'dept INT',
        'dept_1 INT',
        'count(1) BIGINT',
        'sum(id) BIGINT',
        'sum(pay) DECIMAL(20,2)',
        'avg(pay) DECIMAL(14,6)',
        'avg(id) DOUBLE',
        '(max(id) + 1) INT',
        'dept_2 STRING',
        'RANK() OVER (ORDER BY dept ASC NULLS FIRST ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) INT',
      ]);
    });

    test('a query feeds CREATE TABLE AS, INSERT and MERGE', async () => {
      await run(`
        CREATE TABLE totals AS SELECT title, sum(id) AS n, collect_list(hired) AS days FROM emp JOIN dept USING (dept) GROUP BY title;
        INSERT INTO totals WITH idle AS (SELECT title FROM dept ANTI JOIN emp USING (dept)) SELECT title, '0', NULL FROM idle;
        MERGE INTO totals t USING (SELECT title, sum(10 / (id - 1)) FILTER (WHERE id > 1) AS n FROM emp NATURAL JOIN dept GROUP BY 1) s
          ON t.title = s.title WHEN MATCHED THEN UPDATE SET n = t.n + CAST(s.n AS BIGINT)`);
      expect(await rowsOf('SELECT title, n, size(days) FROM totals ORDER BY n')).toEqual([
        'law,0,null',
        'dev,8,1',
        'ops,13,2',
      ]);
    });

    test.each([
      ['scans', chain(30, (t) => `SELECT id FROM ${t} UNION ALL SELECT id FROM ${t}`)],
      ['levels of subqueries', chain(100, (t) => `SELECT id FROM ${t}`)],
      ['terms and columns', chain(30, (t) => `SELECT *, * FROM ${t}`)],
      [
        'terms and columns',
        `SELECT (id IN (${times(20_000, String).join()}), 1) IN (${times(20_000, () => '(true, 1)').join()}) FROM emp`,
      ],
      ['grouping sets', `SELECT 1 FROM emp GROUP BY CUBE (${times(13, (i) => `id + ${i}`).join()})`],
      [
        'comparisons of names',
        `SELECT ${times(4000, () => 'dept.*').join()} FROM dept, (SELECT ${times(4000, () => '1').join()})`,
      ],
      [
        'characters in constants',
        `WITH t AS (SELECT '${'x'.repeat(500_000)}') ${times(50, () => 'SELECT * FROM t').join(' UNION ')}`,
      ],
      ['joins', `SELECT 1 FROM ${times(150, () => 'emp').join()}`],
      ['subqueries in expressions', `SELECT ${times(101, () => '(SELECT 1)').join()}`],
      ['SELECTs and tables', times(5000, () => 'SELECT 1').join(' UNION ')],
      ['levels deep', `${'('.repeat(5000)}SELECT 1${')'.repeat(5000)}`],
    ])('a query with too many %s is refused', async (words, sql) => {
      const refusal = await weir().refusal(`USE q.r; ${sql}`);
      expect(refusal).toMatchObject({ code: 'LIMIT_EXCEEDED', message: expect.stringContaining(words) });
    });

    test('what could multiply a query is kept from doing so', async () => {
      const numbers = times(20_000, String).join();
      const union = times(40, () => 'SELECT id FROM emp').join(' UNION ALL ');
      expect(await rowsOf(`SELECT count(*) FROM (${union}) WHERE id IN (${numbers})`)).toEqual(['160']);
      const repeated = times(60, (i) => `known AS k${i}`).join();
      expect(
        await rowsOf(`SELECT ${repeated} FROM (SELECT id IN (${numbers}) AS known FROM emp)`),
      ).toHaveLength(4);
      const fields = times(12, (i) => `f${i}`);
      await run(`CREATE TABLE wide (s STRUCT<${fields.map((name) => `${name}: INT`).join()}>);
        INSERT INTO wide VALUES (struct(${times(12, String).join()}))`);
      expect(
        await rowsOf(
          `SELECT * EXCEPT (${fields
            .slice(1)
            .map((name) => `s.${name}`)
            .join()}) FROM wide`,
        ),
      ).toEqual(['{"f0":0}']);
    });

    test('a query just within the limits runs', async () => {
      expect(await rowsOf(chain(62, (t) => `SELECT DISTINCT id + id AS id FROM ${t}`))).toEqual(['1']);
      expect(await rowsOf(`SELECT ${times(100, (i) => `(SELECT ${i})`).join()}`)).toHaveLength(1);
      expect(await rowsOf(times(900, (i) => `SELECT ${i}`).join(' UNION ALL '))).toHaveLength(900);
    });
  });
}
