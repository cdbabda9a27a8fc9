// Queries that Weir and Spark both run, over these tables and those of test/queries.

export const TABLES = `
  CREATE TABLE a (k INT, v INT, s STRING);
  INSERT INTO a VALUES (1, 10, 'x'), (1, 10, 'x'), (1, NULL, 'y'), (2, 20, NULL), (3, 30, 'Z'), (NULL, 40, 'é'), (NULL, NULL, NULL);
  CREATE TABLE b (k BIGINT, w INT, s STRING) PARTITIONED BY (k);
  INSERT INTO b VALUES (1, 10, 'x'), (2, 5, 'y'), (2, NULL, '2'), (4, 40, NULL), (NULL, 40, 'x');
  CREATE TABLE nothing (k INT, v INT, d DECIMAL(10,2), s STRING);
  CREATE TABLE floats (id INT, x DOUBLE, f FLOAT);
  INSERT INTO floats VALUES (1, 0d, 0.1f), (2, CAST('-0.0' AS DOUBLE), CAST('-0.0' AS FLOAT)), (3, 'NaN', 'NaN'), (4, 'NaN', 0f),
    (5, 'Infinity', 2.5f), (6, '-Infinity', NULL), (7, 1.5d, 1.5f), (8, NULL, 0.1f);
  CREATE TABLE typed (id INT, y TINYINT, l BIGINT, d DECIMAL(5,2), wide DECIMAL(38,10), fine DECIMAL(38,36), ok BOOLEAN, day DATE, ts TIMESTAMP, n STRING);
  INSERT INTO typed VALUES
    (1, 127, 9007199254740993, 999.99, 1234567890123456789.0123456789, 0.123456789012345678901234567890123456, true, '2024-02-28', '2024-02-28 23:00:00', '1'),
    (2, 127, 1, 0.01, 0.0000000001, 1, false, '2024-02-29', '2024-02-29 00:00:00.5', '2'),
    (3, -128, -5, -0.02, 7, 0.5, NULL, '2024-03-02', '2024-02-29 01:00:00', '10'),
    (4, NULL, NULL, NULL, NULL, NULL, true, NULL, NULL, NULL);
  CREATE TABLE nested (id INT, xs ARRAY<INT>, p STRUCT<a: INT, b: STRING>, m MAP<STRING, INT>, ps ARRAY<STRUCT<a: INT, b: STRING>>);
  INSERT INTO nested VALUES
    (1, array(1, 2), struct(1, 'x'), map('a', 1, 'b', NULL), array(struct(1, 'x'), NULL)), (2, array(1, NULL), struct(1, NULL), map(), array()),
    (3, array(), struct(NULL, NULL), NULL, NULL), (4, NULL, NULL, map('c', 3), array(struct(2, NULL))), (5, array(1, NULL), struct(1, NULL), NULL, NULL)`;

const lines = (text: string): string[] => text.trim().split(/\s*\n\s*/);
const each = (choices: string, query: (choice: string) => string): string[] =>
  choices.split('|').flatMap((choice) => lines(query(choice)));

const JOINS = [
  ...each(
    'INNER|LEFT|RIGHT|FULL',
    (type) => `
    SELECT * FROM a ${type} JOIN b USING (k)
    SELECT * FROM a NATURAL ${type} JOIN b
    SELECT a.k, v, b.k, w FROM a ${type} JOIN b ON a.k = b.k AND v > 10 AND w < 40
    SELECT a.k, v, b.k, w FROM a ${type} JOIN b ON a.k = b.k AND b.k = 2 WHERE a.k IS NULL OR a.k > 1
    SELECT a.k, b.k FROM a ${type} JOIN b ON a.k <=> b.k WHERE coalesce(w, 0) < 10
    SELECT a.k, b.k FROM a ${type} JOIN b ON a.k < b.k OR v = w
    SELECT a.k, n.k FROM a ${type} JOIN nothing n ON a.k = n.k
    SELECT l.c, r.c FROM (SELECT k, 1 AS c FROM a) l ${type} JOIN (SELECT k, coalesce(w, 0) AS c FROM b) r USING (k) WHERE l.c IS NULL OR r.c IS NULL OR k = 2
    SELECT a.k, b.k FROM a ${type} JOIN b ON false`,
  ),
  ...each(
    'SEMI|ANTI',
    (type) => `
    SELECT * FROM a LEFT ${type} JOIN b USING (s)
    SELECT * FROM a ${type} JOIN b ON a.k = b.k AND v > 10 WHERE a.k < 3
    SELECT * FROM a ${type} JOIN b ON a.k <=> b.k AND w > 5
    SELECT * FROM a ${type} JOIN b ON v > w
    SELECT * FROM a ${type} JOIN nothing
    SELECT * FROM a ${type} JOIN b ON a.k = b.k AND w IN (SELECT v FROM a)`,
  ),
  ...lines(`
    SELECT * FROM a FULL JOIN b USING (k) FULL JOIN emp ON id = k
    SELECT k, a.k, b.k, c.k FROM a FULL JOIN b USING (k) FULL JOIN b c USING (k)
    SELECT a.*, b.* FROM a LEFT JOIN b USING (k)
    SELECT * FROM a JOIN b USING (s, k)
    SELECT count(*) FROM dept NATURAL JOIN b
    SELECT count(*), count(d.dept) FROM dept d, a RIGHT JOIN b ON a.k = b.k
    SELECT a.k, b.k, id FROM a LEFT JOIN (b JOIN emp ON id = b.k AND id > 1) ON a.k = b.k
    SELECT a.k, b.k, id FROM a JOIN b ON a.k = b.k AND v > w RIGHT JOIN emp ON id = a.k
    SELECT l.id, r.id FROM floats l JOIN floats r ON l.x = r.x
    SELECT l.id, r.id FROM floats l JOIN floats r ON l.x = r.f
    SELECT l.id, r.id FROM floats l JOIN floats r ON l.x > r.x AND l.id < 4
    SELECT t.id, e.id FROM typed t JOIN emp e ON t.n = e.id
    SELECT l.id, r.id FROM typed l JOIN typed r ON l.day = r.ts OR l.wide = r.l + 6
    SELECT l.id, r.id FROM nested l JOIN nested r ON l.p = r.p
    SELECT l.id, r.id FROM nested l JOIN nested r USING (xs)
    SELECT a.k, n, total FROM a, LATERAL (SELECT count(*) AS n, sum(w) AS total FROM b WHERE b.k = a.k)
    SELECT a.k, n FROM a LEFT JOIN LATERAL (SELECT count(*) AS n FROM b WHERE b.k = a.k) ON n > 1
    SELECT a.k, c FROM a LEFT JOIN LATERAL (SELECT 1 AS c FROM b WHERE b.k = a.k) WHERE c IS NULL
    SELECT k, u FROM a, LATERAL (SELECT v + 1 AS u) WHERE u > 20
    SELECT a.k, u FROM a, LATERAL (SELECT w AS u FROM b WHERE b.k = a.k UNION SELECT id FROM emp WHERE id = a.k)
    SELECT a.k, r FROM a, LATERAL (SELECT rank() OVER (ORDER BY w) AS r FROM b WHERE b.k = a.k)
    SELECT k, u FROM a, LATERAL (VALUES (k), (v)) t(u)
    SELECT a.k, b.k FROM a LEFT JOIN b ON a.k = b.k AND EXISTS (SELECT 1 FROM emp WHERE id = b.k + 2)
    SELECT k FROM a JOIN b ON a.k = b.k`),
];

const AGGREGATES = [
  ...each(
    'a|nothing',
    (table) => `
    SELECT count(*), count(v), count(DISTINCT v), count(k, v), count(DISTINCT k, v), count(NULL), count(1), count_if(v > 10), approx_count_distinct(v) FROM ${table}
    SELECT sum(v), avg(v), mean(v), min(s), max(s), sum(DISTINCT v), avg(DISTINCT v), bit_and(v), bit_or(v), bit_xor(v) FROM ${table}
    SELECT every(v > 10), any(v > 10), some(v > 50), bool_and(v > 1), min_by(s, v), max_by(s, k), mode(v) FROM ${table}
    SELECT k, std(v), stddev(v), stddev_pop(v), variance(v), var_pop(v), covar_samp(k, v), covar_pop(k, v) FROM ${table} GROUP BY k
    SELECT median(v), percentile(v, 0.3), percentile(v, array(0.1, 1)), percentile_approx(v, 0.5), approx_percentile(v, array(0, 0.4, 0.41), 100) FROM ${table}
    SELECT percentile_cont(0.3) WITHIN GROUP (ORDER BY v), percentile_disc(0.4) WITHIN GROUP (ORDER BY v), percentile_disc(0.4) WITHIN GROUP (ORDER BY v DESC) FROM ${table}
    SELECT listagg(s) WITHIN GROUP (ORDER BY s), string_agg(DISTINCT s, ', ') WITHIN GROUP (ORDER BY s DESC) FROM ${table}
    SELECT size(collect_list(v)), size(collect_set(v)), size(array_agg(DISTINCT s)), collect_list(v) FILTER (WHERE k = 2) FROM ${table}
    SELECT count(*) FROM ${table} GROUP BY 'all'
    SELECT count(*) FROM ${table} GROUP BY ()
    SELECT 1 AS one, count(*) FROM ${table} GROUP BY ALL
    SELECT 1 AS one FROM ${table} GROUP BY ALL
    SELECT 1 FROM ${table} HAVING true
    SELECT * FROM (SELECT count(*) AS n FROM ${table}) WHERE 1 = 0
    SELECT 1 FROM (SELECT max(v) FROM ${table})
    SELECT DISTINCT 1 FROM ${table}
    SELECT k, count(*) FROM ${table} GROUP BY ROLLUP (k)
    SELECT count(*) FROM ${table} GROUP BY GROUPING SETS (())`,
  ),
  ...each(
    'y|l|d|wide|fine|n',
    (column) => `
    SELECT sum(${column}), avg(${column}), min(${column}), sum(DISTINCT ${column}) FROM typed
    SELECT median(${column}), stddev(${column}), percentile_approx(${column}, 0.5) FROM typed
    SELECT id, sum(${column}) OVER (ORDER BY id), avg(${column}) OVER (ORDER BY id ROWS 1 PRECEDING) FROM typed`,
  ),
  ...lines(`
    SELECT sum(d), avg(d) FROM nothing
    SELECT sum(-wide) AS a, sum(CAST(wide AS DECIMAL(38,0)) * 100000000) AS b, avg(CAST(l AS DECIMAL(38,6))) AS c FROM typed
    SELECT id, min(p) OVER (ORDER BY id) AS lo, max(ps) OVER () AS hi FROM nested
    SELECT x, f, count(*) FROM floats GROUP BY ROLLUP (x, f)
    SELECT k, 'c' AS c, grouping_id(), count(*) FROM a GROUP BY CUBE (k, c) HAVING c IS NULL
    SELECT sum(NULL), avg(NULL), min(NULL), count(DISTINCT NULL), first(NULL) FROM a
    SELECT sum(1), sum(1.5), avg(2), max('a'), count('a'), stddev(1) FROM a
    SELECT sum(d * d), sum(d) / sum(y), sum(d) * 100 / count(*), avg(d) * 2, round(avg(d), 1), 100.0 * count(d) / count(*) FROM typed
    SELECT sum(wide) / 3, avg(wide) + 1, sum(wide) * sum(d) FROM typed
    SELECT min(ok), max(ok), min(day), max(ts), percentile_approx(day, 0.5), bit_or(y) FROM typed
    SELECT count(a.*) FROM a
    SELECT count(DISTINCT *) FROM a
    SELECT count(DISTINCT (k, v)) FROM a
    SELECT count(*) FILTER (WHERE v > 10), count(DISTINCT k) FILTER (WHERE v < 30), avg(v) FILTER (WHERE false) FROM a
    SELECT first(v, true), last_value(v) IGNORE NULLS, any_value(k), first_value(k) FROM a WHERE k = 1
    SELECT corr(k, v) FROM a
    SELECT corr(k, v), var_samp(v) FROM a WHERE k = 2
    SELECT mode() WITHIN GROUP (ORDER BY w) FROM b WHERE k < 4
    SELECT mode(w, true) FROM b WHERE k < 4
    SELECT percentile(v, 0.5, k) FROM a WHERE k > 0
    SELECT try_sum(v), try_avg(v) FROM a
    SELECT x, count(*) FROM floats GROUP BY x
    SELECT x, count(*) FROM floats WHERE id = 2 GROUP BY x
    SELECT DISTINCT f FROM floats
    SELECT count(DISTINCT x), count(DISTINCT f), min(x), max(x), max(f), sum(x), avg(x), max_by(id, f) FROM floats
    SELECT sum(f), avg(f), median(f), percentile_approx(f, 0.5) FROM floats WHERE id <> 3
    SELECT median(x), percentile(x, 0), percentile(x, 0.6), percentile_approx(x, 1), var_pop(x) FROM floats
    SELECT xs, count(*) FROM nested GROUP BY xs
    SELECT p, count(*) FROM nested GROUP BY p
    SELECT p.a, count(p), count(p.b) FROM nested GROUP BY p.a
    SELECT min(xs), max(xs), min(p), max(p) FROM nested
    SELECT min_by(id, p), max_by(id, xs), count(DISTINCT p) FROM nested
    SELECT k + 1, sum(v) FROM a GROUP BY k + 1
    SELECT 1 + k, sum(v) FROM a GROUP BY k + 1
    SELECT k % 2 AS k, count(*) FROM a GROUP BY k
    SELECT upper(s) AS u, count(*) FROM a GROUP BY u HAVING u > 'X'
    SELECT k, sum(v) AS v FROM a GROUP BY k HAVING sum(v) > 20
    SELECT k, max(v) AS v FROM a GROUP BY k HAVING min(v) < 30 AND v > 10
    SELECT -k AS k, count(*) FROM a GROUP BY a.k HAVING k > 1
    SELECT k, -sum(v) AS v FROM a GROUP BY k ORDER BY v, k
    SELECT k, -sum(v) AS v FROM a GROUP BY k ORDER BY sum(v), k
    SELECT k, sum(v) AS total FROM a GROUP BY k HAVING max(total) > 1
    SELECT k, sum(v) AS total, total + 1 AS more FROM a GROUP BY k
    SELECT k + 1 AS j, j * 2 AS twice, count(*) FROM a GROUP BY k
    SELECT k + 1 AS j, j * 2 AS twice, count(*) FROM a GROUP BY ALL
    SELECT k, k + sum(v) FROM a GROUP BY ALL
    SELECT k, (SELECT max(w) FROM b) AS top, count(*) FROM a GROUP BY ALL
    SELECT k IN (SELECT k FROM b) AS found, count(*) FROM a GROUP BY ALL
    SELECT k IN (SELECT k FROM b) AS found, count(*) FROM a GROUP BY 1
    SELECT k, count(*), rank() OVER (ORDER BY k) AS r FROM a GROUP BY ALL
    SELECT CASE WHEN v > 10 THEN 'big' ELSE 'small' END AS size, count(*) FROM a GROUP BY CASE WHEN v > 10 THEN 'big' ELSE 'small' END
    SELECT k > 1 AND v > 10 AND s IS NULL AS c, count(*) FROM a GROUP BY k > 1 AND v > 10, s
    SELECT sum((SELECT max(w) FROM b WHERE b.k = a.k)) AS total FROM a
    SELECT * FROM a GROUP BY k, v, s
    SELECT count(*) FROM a ORDER BY max(v)
    SELECT v FROM a GROUP BY k
    SELECT sum(v) FROM a GROUP BY 1
    SELECT k, s, sum(v), grouping(k), grouping(s), grouping_id(), grouping_id(k, s) FROM a GROUP BY CUBE (k, s)
    SELECT k, s, sum(k), count(s), max(s) FROM a GROUP BY ROLLUP (k, s)
    SELECT k, s, v, count(*) FROM a GROUP BY k, ROLLUP ((s, v))
    SELECT k, s, grouping_id(), count(*) FROM a GROUP BY ROLLUP (s), CUBE (k)
    SELECT k, s, grouping_id(), count(*) FROM a GROUP BY ROLLUP (s), k
    SELECT k, s, grouping_id(), count(*) FROM a GROUP BY k, s GROUPING SETS (s, k)
    SELECT k, s, count(*) FROM a GROUP BY k, s GROUPING SETS (k)
    SELECT k, count(*) FROM a GROUP BY GROUPING SETS (k, k, (), ())
    SELECT k, s, count(*) FROM a GROUP BY GROUPING SETS (ROLLUP (k), CUBE (s), (k, s))
    SELECT k, count(*) FROM a GROUP BY k, ROLLUP (k)
    SELECT k, count(DISTINCT v) FROM a GROUP BY k WITH ROLLUP HAVING k IS NULL
    SELECT * FROM (SELECT k, s, count(*) AS n FROM a GROUP BY CUBE (k, s)) WHERE k IS NULL AND s = 'x'
    SELECT coalesce(k, -1) AS j, count(*) FROM a GROUP BY ROLLUP (coalesce(k, -1))
    SELECT coalesce(k, -1) AS j, count(*) FROM a GROUP BY ROLLUP (k)
    SELECT k, k + 0 AS j, count(*) FROM a GROUP BY GROUPING SETS (k, k + 0)
    SELECT k, CAST(k AS INT) AS j, count(*) FROM a GROUP BY ROLLUP (k, j)
    SELECT k, if(true, k, 0) AS j, count(*) FROM a GROUP BY ROLLUP (k, j)
    SELECT 'c' AS c, k, count(*) FROM a GROUP BY ROLLUP (c, k)
    SELECT k, sum(v) FROM a GROUP BY ROLLUP (1) HAVING grouping(k) = 0 ORDER BY grouping(k), k
    SELECT k, sum(v), rank() OVER (PARTITION BY grouping(k) ORDER BY sum(v)) AS r FROM a GROUP BY ROLLUP (k)`),
];

const WINDOWS = [
  ...each(
    'k|k DESC|k NULLS LAST|k DESC NULLS FIRST',
    (order) => `
    SELECT k, rank() OVER w AS r, dense_rank() OVER w AS d, percent_rank() OVER w AS p, cume_dist() OVER w AS c, sum(v) OVER w AS t FROM a WINDOW w AS (ORDER BY ${order})
    SELECT k, count(*) OVER (ORDER BY ${order} RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING), sum(v) OVER (ORDER BY ${order} RANGE BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING), count(*) OVER (ORDER BY ${order} RANGE BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) FROM a`,
  ),
  ...each(
    'ROWS UNBOUNDED PRECEDING|ROWS BETWEEN 2 PRECEDING AND 1 PRECEDING|ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING|RANGE CURRENT ROW',
    (frame) => `
    SELECT id, count(f) OVER w AS n, min(abs(x)) OVER w AS lo, first(f) OVER w AS head, last(f, true) OVER w AS tail, collect_list(id) OVER w AS ids, stddev(id) OVER w AS sd, median(id) OVER (PARTITION BY f) AS mid FROM floats WINDOW w AS (ORDER BY id ${frame})
    SELECT id, nth_value(f, 2) OVER w AS second, nth_value(f, 2) IGNORE NULLS OVER w AS known, max_by(id, -id) OVER w AS top, count_if(f > 0) OVER w AS n FROM floats WINDOW w AS (ORDER BY id ${frame})`,
  ),
  ...lines(`
    SELECT id, row_number() OVER (ORDER BY id), ntile(3) OVER (ORDER BY id), ntile(20) OVER (ORDER BY id) FROM floats
    SELECT id, rank() OVER (ORDER BY id), dense_rank() OVER (ORDER BY id), percent_rank() OVER (PARTITION BY id ORDER BY id), cume_dist() OVER (ORDER BY id) FROM emp
    SELECT id, lag(f) OVER (ORDER BY id), lead(f, 2) OVER (ORDER BY id), lag(f, -1, 9) OVER (ORDER BY id), lead(f, 0) OVER (ORDER BY id) FROM floats
    SELECT id, lag(f) IGNORE NULLS OVER w AS p, lead(f, 2, -1) IGNORE NULLS OVER w AS q, lag(f, -1) IGNORE NULLS OVER w AS r, lag(f, 0) IGNORE NULLS OVER w AS s FROM floats WINDOW w AS (ORDER BY id)
    SELECT id, lag(dept, 1, id) OVER (ORDER BY id) AS p, lead(pay, 1, 0) OVER (ORDER BY id) AS q FROM emp
    SELECT id, lag(id, 1, 0.5) OVER (ORDER BY id) AS p FROM emp
    SELECT id, sum(id) OVER (), sum(id) OVER (PARTITION BY dept), sum(id) OVER (PARTITION BY dept ORDER BY id), first(id) OVER (ORDER BY id) FROM emp
    SELECT id, sum(id) OVER w, nth_value(id, 2) OVER w FROM emp WINDOW w AS (ORDER BY id)
    SELECT id, sum(id) OVER w2 AS t FROM emp WINDOW w AS (PARTITION BY dept), w2 AS w
    SELECT id, rank() OVER (ORDER BY x) AS r, count(*) OVER (PARTITION BY x) AS n FROM floats
    SELECT id, count(*) OVER (ORDER BY x RANGE BETWEEN 1.5 PRECEDING AND CURRENT ROW) AS n, count(*) OVER (ORDER BY f DESC RANGE BETWEEN CURRENT ROW AND 1 FOLLOWING) AS m FROM floats
    SELECT id, count(*) OVER (ORDER BY d RANGE 0.03 PRECEDING) AS n, count(*) OVER (ORDER BY l RANGE 6 PRECEDING) AS m, count(*) OVER (ORDER BY day RANGE 1 PRECEDING) AS o FROM typed
    SELECT id, count(*) OVER (ORDER BY ts RANGE BETWEEN INTERVAL 1 HOUR PRECEDING AND CURRENT ROW) AS n FROM typed
    SELECT id, count(*) OVER (ORDER BY day RANGE BETWEEN INTERVAL 1 MONTH PRECEDING AND CURRENT ROW) AS n FROM typed
    SELECT id, sum(id) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 2 PRECEDING) AS n FROM emp
    SELECT id, rank() OVER (ORDER BY p) AS r, rank() OVER (ORDER BY xs DESC) AS q, count(*) OVER (PARTITION BY p) AS n FROM nested
    SELECT k, row_number() OVER (ORDER BY k) AS r, sum(v) OVER () AS t FROM nothing
    SELECT row_number() OVER (ORDER BY 1) AS r, count(*) OVER (PARTITION BY 1) AS n, rank() OVER (ORDER BY NULL) AS q FROM a
    SELECT * FROM (SELECT k, v, sum(v) OVER (PARTITION BY k) AS t, count(*) OVER (PARTITION BY s) AS n FROM a) WHERE k = 1 AND v = 10
    SELECT * FROM (SELECT k, rank() OVER (PARTITION BY k ORDER BY v DESC) AS r FROM a) WHERE r = 1 AND k IS NULL
    SELECT * FROM (SELECT k, v, row_number() OVER (PARTITION BY k ORDER BY v) AS r FROM a) WHERE r <= 1
    SELECT * FROM (SELECT k, v, row_number() OVER (PARTITION BY k ORDER BY v DESC) AS r FROM a) WHERE r <= 2
    SELECT DISTINCT k, count(*) OVER (PARTITION BY k) AS n FROM a
    SELECT k, sum(v) / sum(sum(v)) OVER () AS share FROM a GROUP BY k HAVING k > 1
    SELECT id FROM emp ORDER BY row_number() OVER (ORDER BY id DESC)
    SELECT id, sum(id) OVER () AS t, t - id AS rest FROM emp LIMIT 10
    SELECT id, count(*) OVER () AS n FROM emp ORDER BY id LIMIT 1
    SELECT id FROM emp WHERE rank() OVER (ORDER BY id) = 1`),
];

const SETS = [
  ...each(
    'UNION|UNION ALL|INTERSECT|INTERSECT ALL|EXCEPT|EXCEPT ALL',
    (operator) => `
    SELECT k, v FROM a ${operator} SELECT k, w FROM b
    SELECT * FROM (SELECT k FROM a ${operator} SELECT k FROM b) WHERE k IS NULL OR k < 2
    SELECT count(*) FROM (SELECT k, s FROM a ${operator} SELECT k, s FROM nothing)
    SELECT count(*) FROM (SELECT x FROM floats ${operator} SELECT f FROM floats)
    SELECT xs, p FROM nested ${operator} SELECT xs, p FROM nested WHERE id IN (2, 4)`,
  ),
  ...each(
    'y, l|id, d|d, wide|l, fine|day, ts|id, n|d, n|day, n|ok, n|ok, id|d, 1e0|id, 1f|NULL, day',
    (pair) => `SELECT ${pair.replace(', ', ' AS c FROM typed UNION ALL SELECT ')} FROM typed`,
  ),
  ...lines(`
    SELECT k FROM a MINUS SELECT k FROM b
    SELECT k FROM a UNION DISTINCT SELECT k FROM b UNION ALL SELECT 1
    SELECT k FROM a EXCEPT SELECT 1 EXCEPT SELECT 2 UNION SELECT 1
    SELECT k FROM a EXCEPT ALL SELECT 1 EXCEPT ALL SELECT 1
    SELECT k FROM a EXCEPT (SELECT k FROM b EXCEPT SELECT 2)
    SELECT k FROM a UNION ALL SELECT k FROM b INTERSECT SELECT 4
    SELECT k AS j FROM a UNION SELECT w FROM b ORDER BY j DESC LIMIT 3
    SELECT k, k FROM a UNION SELECT k, w FROM b ORDER BY 2, 1
    SELECT NULL UNION SELECT NULL
    SELECT 1 UNION SELECT '1'
    SELECT DATE '2024-01-01' AS c UNION ALL SELECT '2024-01-02'
    SELECT xs FROM nested UNION ALL SELECT array(1L)
    SELECT xs FROM nested UNION ALL SELECT array()
    SELECT p FROM nested UNION ALL SELECT NULL
    SELECT m FROM nested UNION ALL SELECT m FROM odd
    SELECT m FROM nested UNION SELECT m FROM odd`),
];

const SUBQUERIES = [
  ...each(
    'SELECT k FROM b|SELECT k FROM b WHERE k > 0|SELECT k FROM nothing|SELECT k FROM b WHERE w = v|SELECT max(k) FROM b WHERE w > v|SELECT count(*) FROM b WHERE b.k = a.k + 1',
    (query) => `
    SELECT k, v FROM a WHERE k NOT IN (${query})
    SELECT k, v, k IN (${query}) AS found FROM a`,
  ),
  ...each(
    'SELECT k, w FROM b|SELECT k, w FROM b WHERE k + w > 0|SELECT k, v FROM nothing|SELECT k, w FROM b WHERE b.s = a.s',
    (query) => `
    SELECT k, v FROM a WHERE (k, v) IN (${query})
    SELECT k, v FROM a WHERE (k, v) NOT IN (${query})`,
  ),
  ...each(
    'count(*)|count(w) + 1|coalesce(sum(w), -1)|max(w) IS NULL|size(collect_list(w))|count_if(w > 5)|count(DISTINCT w)|avg(w * 1.0)|stddev(w)',
    (value) => `SELECT k, (SELECT ${value} FROM b WHERE b.k = a.k) AS c FROM a`,
  ),
  ...each(
    'SELECT 1 FROM b WHERE b.k = a.k|SELECT 1 FROM b WHERE b.k <=> a.k AND w <> v|SELECT count(*) FROM b WHERE b.k = a.k|SELECT 1 FROM b WHERE b.k = a.k GROUP BY k HAVING count(*) > 1|SELECT 1 FROM b WHERE b.k = a.k HAVING count(*) = 0|SELECT * FROM nothing',
    (query) => `SELECT k, EXISTS (${query}) AS found FROM a`,
  ),
  ...lines(`
    SELECT k FROM a WHERE (SELECT count(*) FROM b WHERE b.k = a.k) = 0
    SELECT k, (SELECT count(*) FROM b WHERE b.k = a.k GROUP BY b.k) AS c FROM a
    SELECT k, (SELECT count(*) FROM b WHERE b.k = a.k HAVING count(*) < 2) AS c FROM a
    SELECT k, (SELECT count(*) FROM b WHERE b.k < a.k OR a.k IS NULL) AS c FROM a
    SELECT k, (SELECT w FROM b WHERE b.k = a.k AND w > 0) AS c FROM a
    SELECT k, (SELECT w FROM b WHERE b.k = a.k) AS c FROM a
    SELECT k, (SELECT w FROM b WHERE b.k = a.k) AS c FROM a WHERE k <> 2
    SELECT k, (SELECT v + 1) AS c, (SELECT k FROM nothing) AS d FROM a
    SELECT (SELECT k FROM b) AS c FROM nothing
    SELECT (SELECT max(k) FROM b), 1 IN (SELECT k FROM b), EXISTS (SELECT 1 FROM b), NOT EXISTS (SELECT 1 FROM b)
    SELECT (SELECT p FROM nested WHERE id = 1).a AS c, (SELECT xs FROM nested WHERE id = 1)[1] AS d
    SELECT k, (SELECT count(*) FROM b LEFT JOIN emp ON id = b.k WHERE b.k = a.k) AS c FROM a
    SELECT k, (SELECT count(id) FROM b LEFT JOIN emp ON id = b.k AND id = a.k) AS c FROM a
    SELECT k, (SELECT count(*) FROM (SELECT w FROM b WHERE b.k = a.k) l FULL JOIN emp ON id = w) AS c FROM a
    SELECT k, (SELECT sum(u) FROM (SELECT w AS u FROM b WHERE b.k = a.k UNION ALL SELECT id FROM emp WHERE id = a.k)) AS c FROM a
    SELECT k FROM a WHERE EXISTS (SELECT 1 FROM b WHERE b.k = a.k AND w IN (SELECT dept FROM emp WHERE id = b.k))
    SELECT k FROM a WHERE EXISTS (SELECT 1 FROM b WHERE EXISTS (SELECT 1 FROM emp WHERE id = a.k AND dept = w))
    SELECT k FROM a WHERE EXISTS (SELECT 1 FROM b WHERE b.k = a.k LIMIT 1 OFFSET 1)
    SELECT k FROM a WHERE k IN (SELECT k FROM b ORDER BY k DESC LIMIT 2) OR v IN (SELECT w FROM b)
    SELECT k FROM a WHERE (k IN (SELECT k FROM b)) IS NULL
    SELECT k FROM a WHERE CASE WHEN k IN (SELECT k FROM b) THEN v ELSE (SELECT min(w) FROM b) END < 20
    SELECT id FROM floats WHERE x IN (SELECT f FROM floats WHERE id IN (2, 3))
    SELECT id FROM emp WHERE id IN (SELECT n FROM typed)
    SELECT id FROM nested WHERE p IN (SELECT p FROM nested WHERE id = 2)
    SELECT id FROM emp ORDER BY (SELECT count(*) FROM b WHERE k = id), id
    SELECT k, v FROM a WHERE (k, v) IN ((1, 10), (2, NULL))
    SELECT k, v FROM a WHERE (k, v) NOT IN ((1, 10), (2, 5))
    SELECT k, (k, v) = (1, 10) AS same, (k, v) <> (k, v) AS other, (k, v) <=> (1, 10) AS alike FROM a
    SELECT k FROM a WHERE (k, v) < (2, 20)
    SELECT k FROM a GROUP BY k HAVING count(*) IN (SELECT k FROM b)
    SELECT k FROM a GROUP BY k HAVING EXISTS (SELECT 1 FROM b WHERE w = max(a.v))
    SELECT (SELECT k, w FROM b)
    WITH t AS (SELECT k, sum(v) AS n FROM a GROUP BY k) SELECT l.k, r.k FROM t l JOIN t r ON l.n < r.n WHERE l.k = 1
    WITH t AS (SELECT 1 AS c) SELECT * FROM (WITH t AS (SELECT c + 1 AS c FROM t) SELECT * FROM t), t
    WITH t(x, y) AS (SELECT k, w FROM b) SELECT k FROM a WHERE k IN (SELECT x FROM t) AND v > (SELECT min(y) FROM t)
    WITH T AS (SELECT k FROM b) SELECT t.k FROM t UNION ALL SELECT k FROM T
    SELECT k, (WITH t AS (SELECT w FROM b WHERE b.k = a.k) SELECT max(w) FROM t) AS c FROM a
    WITH t AS (SELECT * FROM u), u AS (SELECT 1) SELECT * FROM t`),
];

const SELECTS = lines(`
  SELECT id FROM floats ORDER BY x, id DESC
  SELECT id FROM floats ORDER BY f DESC, id
  SELECT s FROM a ORDER BY s DESC NULLS FIRST
  SELECT id FROM nested ORDER BY xs, id
  SELECT id FROM nested ORDER BY p DESC, id
  SELECT id FROM nested ORDER BY ps NULLS LAST, id
  SELECT k, v FROM a ORDER BY ALL DESC
  SELECT -id AS id FROM emp ORDER BY id
  SELECT -id AS id FROM emp ORDER BY emp.id
  SELECT -id AS id FROM emp ORDER BY id + 1
  SELECT id AS dept, dept AS id FROM emp ORDER BY id, dept DESC
  SELECT DISTINCT a.k FROM a ORDER BY a.k DESC
  SELECT DISTINCT k + 1 AS j FROM a ORDER BY k + 1
  SELECT id FROM emp ORDER BY id LIMIT ALL OFFSET 3
  SELECT id FROM emp ORDER BY id LIMIT 1 + 1
  SELECT id FROM emp LIMIT 0
  SELECT count(*) FROM (SELECT * FROM a LIMIT 3 OFFSET 5)
  SELECT count(*) FROM a LIMIT 1 OFFSET 1
  SELECT * FROM (SELECT id FROM emp ORDER BY id DESC LIMIT 3) ORDER BY id LIMIT 1 OFFSET 1
  SELECT * FROM (SELECT id FROM emp ORDER BY id LIMIT 2) JOIN b ON k = id WHERE k > 1
  SELECT v + 1 AS k, k AS j FROM a
  SELECT ID, Emp.Name FROM emp
  SELECT p.*, id FROM nested
  SELECT * EXCEPT (p.b, ps, m) FROM nested
  SELECT p.a, xs[0], m['a'], nested.p.b FROM nested WHERE id = 1
  SELECT ps.a, ps[0].b FROM nested WHERE id = 1
  SELECT * FROM a AS t(x, y, z) WHERE x = 2
  SELECT 1, 'a', 1.50, 1e0, 1L, NULL, true, DATE '2024-01-01', -1, ''
  SELECT -k, k + 1, k / 2, k DIV 2, k % 2, s || 'a', NOT k > 1, k <> 1, k != 1, k <=> 1, k IS NOT NULL FROM a
  SELECT k BETWEEN 1 AND 2, k NOT IN (1, 2), s LIKE 'x%', s NOT LIKE 'x', s ILIKE 'X', s RLIKE 'x', k IS DISTINCT FROM 1, (k > 1) IS TRUE FROM a
  SELECT CASE k WHEN 1 THEN 'a' END, if(k > 1, 1, 2), coalesce(k, 0), nvl(k, 0), nullif(k, 1), CAST(k + 1 AS STRING), CAST(k AS BIGINT), try_cast(s AS INT) FROM a
  SELECT UPPER(s), substring(s, 1, 1), substr(s, 2), trim(s), length(s), concat(s, 'a'), round(v), round(v, 1), abs(v), ceil(v), floor(v), power(k, 2) FROM a
  SELECT year(day), date_trunc('month', ts), EXTRACT(YEAR FROM day), day + INTERVAL 1 DAY, datediff(day, day), to_date(ts), date_format(ts, 'yyyy') FROM typed
  SELECT * FROM VALUES (1, 'a'), (2L, NULL), (NULL, 'c')
  SELECT * FROM VALUES 1, 2.5, 1e0 AS t(c)
  SELECT * FROM VALUES (array(1, 2)), (array()), (NULL)
  SELECT * FROM VALUES (1), ('a')
  VALUES (1 + 1, upper('a')), (NULL, NULL)
  SELECT * FROM range(3)
  SELECT id, explode(xs) FROM nested
  SELECT id, explode_outer(xs) AS x FROM nested
  SELECT id, posexplode(m) FROM nested
  SELECT id, posexplode_outer(m) AS (i, k, v) FROM nested
  SELECT explode(xs) AS x, explode(ps) AS y FROM nested
  SELECT explode(xs) AS x FROM nested ORDER BY x DESC LIMIT 3
  SELECT DISTINCT explode(xs) FROM nested
  SELECT explode(xs) AS x, count(*) OVER () AS n FROM nested
  SELECT explode(collect_list(id) OVER (ORDER BY id)) AS x, id FROM emp
  SELECT explode((SELECT xs FROM nested WHERE id = 1)) AS x, sum(id) OVER () AS n FROM emp
  SELECT k, explode(array(min(v), max(v))) FROM a GROUP BY k
  SELECT id, e.a, e FROM nested LATERAL VIEW explode(ps) t AS e
  SELECT id, x, key FROM nested LATERAL VIEW explode(xs) t AS x LATERAL VIEW OUTER explode(m) u WHERE x IS NULL OR id = 1
  SELECT id, t.* FROM nested, LATERAL posexplode(xs) t
  SELECT id, col FROM nested LEFT JOIN LATERAL explode(xs) ON col > 1
  SELECT id FROM nested WHERE EXISTS (SELECT 1 FROM explode(xs) WHERE col = 2)
  SELECT count(*) FROM (SELECT explode(xs) FROM nested)
  SELECT * FROM explode_outer(CAST(NULL AS ARRAY<INT>))
  SELECT id, inline(ps) FROM nested
  SELECT k, explode(split(s, ',')) AS part FROM a`);

export const QUERIES = [...JOINS, ...AGGREGATES, ...WINDOWS, ...SETS, ...SUBQUERIES, ...SELECTS];

/** What Spark lacks or gets wrong, each with a query that means the same in Spark. */
export const REWRITTEN: Record<string, string> = {
  'SELECT name FROM emp QUALIFY row_number() OVER (PARTITION BY dept ORDER BY pay DESC) = 1':
    'SELECT name FROM (SELECT name, row_number() OVER (PARTITION BY dept ORDER BY pay DESC) AS r FROM emp) WHERE r = 1',
  'SELECT dept, sum(sum(id)) OVER () AS total, rank() OVER (ORDER BY sum(id) DESC) AS r FROM emp GROUP BY dept QUALIFY r = 1':
    'SELECT * FROM (SELECT dept, sum(sum(id)) OVER () AS total, rank() OVER (ORDER BY sum(id) DESC) AS r FROM emp GROUP BY dept) WHERE r = 1',
  'SELECT DISTINCT k, count(*) OVER () AS n FROM a WHERE v > 0 QUALIFY rank() OVER (ORDER BY v) < 4 AND k = 1':
    'SELECT DISTINCT k, n FROM (SELECT k, count(*) OVER () AS n, rank() OVER (ORDER BY v) AS r FROM a WHERE v > 0) WHERE r < 4 AND k = 1',
  // Spark 4.0.1 loses a row here.
  'SELECT k, (SELECT w FROM b WHERE b.k = a.k ORDER BY w DESC LIMIT 1) AS c FROM a':
    'SELECT k, (SELECT max(w) FROM b WHERE b.k = a.k) AS c FROM a',
  'SELECT k, count(DISTINCT v) OVER (PARTITION BY k) AS n FROM a':
    'SELECT k, CAST(size(collect_set(v) OVER (PARTITION BY k)) AS BIGINT) AS n FROM a',
  'SELECT k, sum(v) FILTER (WHERE v > 10) OVER () AS n FROM a':
    'SELECT k, sum(if(v > 10, v, NULL)) OVER () AS n FROM a',
};
