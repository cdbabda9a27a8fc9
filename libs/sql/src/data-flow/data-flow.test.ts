import fc from 'fast-check';
import { expect, test } from 'vitest';
import { WeirError } from '#lib/errors';
import { parseDataFlow, parseStatements, revealsValues, traceDataFlow, type DataFlow } from '../index.js';

const TABLES: Record<string, string[]> = {
  o: ['id', 'cust', 'amount', 'day', 'tags'],
  c: ['id', 'name', 'email', 'address'],
  r: ['a', 'b'],
};
const SIGNS = { COPY: '=', DIRECT: '<', INDIRECT: '~' };

function trace(sql: string): DataFlow {
  const statement = parseDataFlow(sql).statements.at(-1)!;
  return traceDataFlow(statement, {
    columnsOf: ({ name }) => TABLES[name.at(-1)!.toLowerCase()],
    targetColumns: statement.target && ['a', 'b'],
  });
}

/** `a=o.id` is a copy, `a<o.id` is computed from it, `a~o.id` is indirect, and `~o.id` chooses rows. */
function edgesOf(sql: string): string[] {
  const { columns, rows } = trace(sql);
  const edges = [...columns, { path: [], origins: rows }].flatMap(({ path, origins }) =>
    origins.map(
      (from) => `${path.join('.')}${SIGNS[from.use]}${from.table.name.at(-1)}.${from.path.join('.')}`,
    ),
  );
  return [...new Set(edges)].sort();
}

// prettier-ignore
const SHAPES: [string, string][] = [
  ['SELECT id, amount AS total FROM o', 'id=o.id total=o.amount'],
  ['select ID x, `Amount` `y` from cat.sch.o', 'x=o.id y=o.amount'],
  ['SELECT sch.o.id, cat.sch.o.day FROM cat.sch.o', 'id=o.id day=o.day'],
  ['SELECT "email", upper("Name") "n", "no column" k FROM c WHERE "id" > 1', 'email=c.email n<c.name ~c.id'],
  ['SELECT x."name" FROM "cat"."sch"."c" x', 'name=c.name'],
  ['SELECT * FROM r', 'a=r.a b=r.b'],
  ['SELECT r.*, c.name FROM r, c', 'a=r.a b=r.b name=c.name'],
  ['SELECT * EXCEPT (email, address) FROM c', 'id=c.id name=c.name'],
  ['SELECT amount * 2 + id AS x, 1 AS one FROM o', 'x<o.amount x<o.id'],
  ['SELECT (amount) AS x, -id AS y FROM o', 'x=o.amount y<o.id'],
  ['SELECT CAST(amount AS DECIMAL(10, 2)) x, id::string y FROM o', 'x<o.amount y<o.id'],
  ["SELECT upper(name) || '-' || email AS x FROM c", 'x<c.name x<c.email'],
  ["SELECT CASE WHEN id > 1 THEN name ELSE 'no' END AS x FROM c", 'x~c.id x<c.name'],
  ['SELECT if(id IS NULL, name, email) x FROM c', 'x~c.id x<c.name x<c.email'],
  ["SELECT extract(YEAR FROM day) y, dateadd(DAY, id, day) + INTERVAL '1' DAY d FROM o", 'y<o.day d<o.id d<o.day'],
  ["SELECT datediff(day, DATE '2024-01-01') x FROM o", 'x<o.day'],
  ['SELECT address.zip, c.address.geo.lat AS lat FROM c', 'zip=c.address.zip lat=c.address.geo.lat'],
  ['SELECT x.zip FROM (SELECT address AS x FROM c)', 'zip=c.address.zip'],
  ['SELECT tags[0] x, transform(tags, id -> id + amount) y FROM o', 'x<o.tags y<o.tags y<o.amount'],
  ['SELECT struct(*) s FROM r', 's<r.a s<r.b'],
  ['SELECT amount AS x, x + 1 AS y FROM o', 'x=o.amount y<o.amount'],
  ["SELECT id FROM o WHERE day BETWEEN '1' AND '2' AND cust NOT IN (1, 2)", 'id=o.id ~o.day ~o.cust'],
  ['SELECT name, amount FROM o JOIN c ON o.cust = c.id', 'name=c.name amount=o.amount ~o.cust ~c.id'],
  ['SELECT x.name, y.name AS other FROM c x LEFT OUTER JOIN c y ON x.id = y.id', 'name=c.name other=c.name ~c.id'],
  ['SELECT id FROM o JOIN c USING (id)', 'id=o.id ~o.id ~c.id'],
  ['SELECT id FROM o FULL JOIN c USING (id)', 'id=o.id id=c.id ~o.id ~c.id'],
  ['SELECT id FROM o NATURAL RIGHT JOIN c', 'id=c.id ~o.id ~c.id'],
  ['SELECT * FROM r LEFT SEMI JOIN c ON a = c.id', 'a=r.a b=r.b ~r.a ~c.id'],
  ['SELECT name FROM (o JOIN c ON cust = c.id) CROSS JOIN r', 'name=c.name ~o.cust ~c.id'],
  ['SELECT cust, sum(amount) s, count(*) n, count(DISTINCT id) k FROM o GROUP BY 1', 'cust=o.cust s<o.amount k~o.id ~o.cust'],
  ['SELECT max(amount) m FROM o GROUP BY ROLLUP (cust) HAVING m > 1', 'm<o.amount ~o.cust ~o.amount'],
  ['SELECT sum(amount) FILTER (WHERE id > 1) s FROM o', 's<o.amount s~o.id'],
  ['SELECT lag(amount) OVER (PARTITION BY cust ORDER BY day DESC ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) p FROM o', 'p<o.amount p~o.cust p~o.day'],
  ['SELECT id FROM o QUALIFY row_number() OVER w = 1 WINDOW w AS (ORDER BY day)', 'id=o.id ~o.day'],
  ['SELECT DISTINCT id FROM o ORDER BY amount DESC NULLS LAST LIMIT 5', 'id=o.id ~o.amount'],
  ['SELECT id FROM o UNION ALL SELECT a FROM r UNION SELECT id + 1 FROM c', 'id=o.id id=r.a id<c.id'],
  ['(SELECT id FROM o) EXCEPT (SELECT a FROM r) ORDER BY id', 'id=o.id ~r.a ~o.id'],
  ['SELECT id FROM o INTERSECT SELECT a FROM r', 'id=o.id id=r.a'],
  ['SELECT y FROM (SELECT id, amount FROM o WHERE day > 1) t (x, y)', 'y=o.amount ~o.day'],
  ['SELECT (SELECT max(amount) FROM o WHERE cust = c.id) m FROM c', 'm<o.amount m~o.cust m~c.id'],
  ['SELECT name FROM c WHERE id IN (SELECT cust FROM o)', 'name=c.name ~c.id ~o.cust'],
  ['SELECT name FROM c WHERE NOT EXISTS (SELECT * FROM r WHERE a = id)', 'name=c.name ~c.id ~r.a'],
  ['WITH x AS (SELECT id, upper(name) n FROM c), y AS (SELECT n AS m FROM x) SELECT * FROM y', 'm<c.name'],
  ['WITH c (k) AS (SELECT id FROM o), unused AS (SELECT a FROM r WHERE b) SELECT k FROM c', 'k=o.id'],
  ['WITH RECURSIVE t (p, q) AS (SELECT a, b FROM r UNION ALL SELECT q, amount FROM t, o) SELECT p FROM t', 'p=r.a p=r.b p=o.amount'],
  ['SELECT id, tag FROM o LATERAL VIEW OUTER explode(tags) t AS tag', 'id=o.id tag<o.tags'],
  ['SELECT u.tag FROM o CROSS JOIN UNNEST(tags) AS u (tag)', 'tag<o.tags'],
  ["SELECT id, y FROM o JOIN (VALUES (1, 'a')) v (x, y) ON id = x", 'id=o.id ~o.id'],
  ['SELECT id FROM o VERSION AS OF 3 /*+ hint */ -- comment', 'id=o.id'],
  ['SELECT p, name FROM outside JOIN c ON outside.k = c.id', 'p=outside.p name=c.name ~outside.k ~c.id'],
  ['INSERT INTO t SELECT id, amount FROM o', 'a=o.id b=o.amount'],
  ['INSERT INTO t (b, a) (SELECT id, amount FROM o)', 'b=o.id a=o.amount'],
  ['INSERT INTO t BY NAME SELECT id AS b, amount AS a FROM o', 'b=o.id a=o.amount'],
  ["INSERT OVERWRITE TABLE t PARTITION (a = 'x') SELECT id FROM o", 'b=o.id'],
  ['WITH x AS (SELECT * FROM r) INSERT INTO t SELECT b, a FROM x', 'a=r.b b=r.a'],
  ["CREATE OR REPLACE TABLE t USING DELTA PARTITIONED BY (a) COMMENT 'x' AS SELECT id b, day a FROM o", 'b=o.id a=o.day'],
  ['CREATE TABLE t AS SELECT * FROM outside', 'a=outside.a b=outside.b'],
  ['CREATE TEMP VIEW v AS SELECT id, email FROM c; INSERT INTO t TABLE v', 'a=c.id b=c.email'],
  ['MERGE INTO t USING r ON t.a = r.a WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *', 'a=r.a b=r.b ~r.a'],
  [`MERGE INTO t x USING (SELECT cust, sum(amount) s FROM o GROUP BY cust) y ON a = cust
    WHEN MATCHED AND s < 0 THEN DELETE WHEN MATCHED THEN UPDATE SET x.b = x.b + s
    WHEN NOT MATCHED THEN INSERT (a, b) VALUES (cust, s) WHEN NOT MATCHED BY SOURCE THEN DELETE`, 'a=o.cust b<o.amount b<t.b ~o.cust ~o.amount'],
  ['MERGE INTO t USING r ON t.a = r.a WHEN NOT MATCHED THEN INSERT (a, b) VALUES (b, a)', 'a=r.b b=r.a ~r.a'],
  ['UPDATE t SET b = (SELECT max(email) FROM c WHERE id = a) WHERE b IS NULL', 'b<c.email b~c.id'],
  ['DELETE FROM t WHERE a IN (SELECT id FROM c)', '~c.id'],
];

// prettier-ignore
const DIALECTS: [string, string][] = [
  ['SELECT id & 1 | cust ^ ~amount << 2 >> 1 >>> 3 AS x FROM o', 'x<o.id x<o.cust x<o.amount'],
  ["SELECT address -> 'a' ->> 'b' x, f(email -> 'k', name ->> 0) y, name:a.b[*].c z FROM c", 'x<c.address y<c.email y<c.name z<c.name'],
  ["SELECT day AT TIME ZONE 'UTC' x, tags COLLATE utf8 y, id::int8 z, cust::array<int> w FROM o", 'x<o.day y<o.tags z<o.id w<o.cust'],
  ['SELECT CAST(id AS DOUBLE PRECISION) x, safe_cast(cust AS MAP<A, B>) y, amount::numeric(50, 2) z FROM o', 'x<o.id y<o.cust z<o.amount'],
  ["SELECT trim(BOTH 'x' FROM name) x, overlay(email PLACING 'x' FROM 1 FOR id) y, position('a' IN email) z FROM c", 'x<c.name y<c.email y<c.id z<c.email'],
  ['SELECT extract(EPOCH FROM day) x, lib.f(a => id, b => 1) y, `g`(cust) z, struct(id AS k, day AS l) s FROM o', 'x<o.day y<o.id z<o.cust s<o.id s<o.day'],
  ["SELECT ARRAY[id, 1] x, [cust] y, array_agg(DISTINCT amount IGNORE NULLS ORDER BY day) z FROM o", 'x<o.id y<o.cust z<o.amount z~o.day'],
  ["SELECT f(id, ?, :p, DEFAULT, CURRENT_TIME, 'a' 'b', TIME '1:00', DATE '${run}', DECIMAL '1', 1e999, -300Y) x FROM o", 'x<o.id'],
  ["SELECT day + INTERVAL '1-2' YEAR TO MONTH - INTERVAL -1 QUARTER + INTERVAL '1.5 h' x FROM o", 'x<o.day'],
  ["SELECT id IS NULL = NOT cust IS NULL IS TRUE x, tags LIKE ANY ('a', day) y, amount LIKE 'a' ESCAPE id z FROM o", 'x<o.id x<o.cust y<o.tags y<o.day z<o.amount z<o.id'],
  ['SELECT id FROM o WHERE cust = ANY (SELECT a FROM r) AND day > ALL (SELECT b FROM r) AND 1 IN UNNEST(tags) AND id IN ()', 'id=o.id ~o.cust ~r.a ~o.day ~r.b ~o.tags ~o.id'],
  ['SELECT (), id FROM o WHERE EXISTS (SELECT * WHERE day > 1)', 'id=o.id ~o.day'],
  ['SELECT "x".*, "x"."a" AS "z" FROM r "x"', 'a=r.a b=r.b z=r.a'],
  ['SELECT DISTINCT ON (name) c.* EXCLUDE (email, address) FROM c', 'id=c.id name=c.name ~c.name'],
  ['SELECT sum(id) OVER (ORDER BY day GROUPS 1 PRECEDING EXCLUDE TIES) x FROM o', 'x<o.id x~o.day'],
  ['SELECT id FROM o HAVING cust > 1 GROUP BY amount DISTRIBUTE BY day SORT BY tags', 'id=o.id ~o.cust ~o.amount ~o.day ~o.tags'],
  ['SELECT id FROM o TABLESAMPLE (1 PERCENT) x OFFSET 1 + 1 ROWS FETCH FIRST :n ROWS ONLY', 'id=o.id'],
  ['SELECT id FROM o@20240101000000000 FETCH NEXT 1 ROW ONLY', 'id=o.id'],
  ['WITH x AS NOT MATERIALIZED (TABLE r) SELECT a FROM x OUTER JOIN o ON b = id', 'a=r.a ~r.b ~o.id'],
  ['SELECT t, u FROM o, UNNEST(tags) WITH ORDINALITY x (t, n) LATERAL VIEW lib.f(day) y AS u', 't<o.tags u<o.day'],
  ["SELECT a FROM delta_scan('r', x = 1), (VALUES -1) v (k)", 'a=r.a'],
  ["INSERT OVERWRITE INTO t PARTITION (a = 'x', b) SELECT id FROM o", 'b=o.id'],
  ['INSERT OVERWRITE t REPLACE WHERE a > 1 SELECT id, day FROM o', 'a=o.id b=o.day'],
  ["SET x = 1; USE a.b; DROP TABLE t; CREATE MATERIALIZED VIEW t (b INT8 COMMENT 'x', a) WITH (k = 1) AS SELECT id, day FROM o", 'b=o.id a=o.day'],
  ['UPDATE t SET t.b = email FROM c JOIN o USING (id) WHERE a = cust', 'b=c.email ~c.id ~o.id ~o.cust'],
  ['DELETE FROM t USING c WHERE a = id', '~c.id'],
  ['MERGE INTO s.t USING (o JOIN c USING (id)) ON a = cust WHEN NOT MATCHED THEN INSERT (t.b) VALUES (c.email)', 'b=c.email ~o.id ~c.id ~o.cust'],
];

// prettier-ignore
const VALUES_THAT_FOLLOW: [string, string][] = [
  ['SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY amount) x FROM o', 'o.amount'],
  ['SELECT mode() WITHIN GROUP (ORDER BY amount) x FROM o', 'o.amount'],
  ["SELECT EXISTS (SELECT 1 FROM c WHERE email = 'a') x FROM o", 'c.email'],
  ['SELECT col FROM (SELECT explode(tags) FROM o)', 'o.tags'],
  ["SELECT email, _change_type FROM table_changes('c', 1)", 'c.email'],
  ['MERGE INTO t USING c ON a = id WHEN NOT MATCHED THEN INSERT VALUES (1, email)', 'c.email'],
  ['SELECT CASE WHEN amount > 1 THEN 1 END x, sum(if(id > 1, cust, 0)) y, count(day) z FROM o', 'o.amount'],
];

test.each(VALUES_THAT_FOLLOW)('masks follow in %s', (sql, expected) => {
  const revealed = trace(sql).columns.flatMap(({ origins }) => origins.filter(revealsValues));
  expect(revealed.map(({ table, path }) => [...table.name, ...path].join('.'))).toEqual([expected]);
});

test.each(DIALECTS)('Weir does not run %s', (sql) => {
  expect(() => parseStatements(sql)).toThrow(WeirError);
});

test('generated SQL is traced beyond the limits of what Weir runs', () => {
  expect(edgesOf(`SELECT ${'a + '.repeat(20_000)}b AS x FROM r`)).toEqual(['x<r.a', 'x<r.b']);
  expect(edgesOf(`${'SELECT a FROM r UNION ALL '.repeat(3000)}SELECT id FROM o`)).toEqual([
    'a=o.id',
    'a=r.a',
  ]);
  const joins = (count: number): string => `SELECT a FROM r${', (SELECT 1)'.repeat(count)}`;
  expect(edgesOf(joins(1200))).toEqual(['a=r.a']);
  expect(() => trace(joins(20_000))).toThrow('at most 1,500 joins');
});

test.each([...SHAPES, ...DIALECTS])('%s', (sql, expected) => {
  expect(edgesOf(sql)).toEqual(expected.split(' ').sort());
  expect(trace(sql).notes).toEqual([]);
});

test.each([
  'SELECT id FROM o, c',
  'SELECT nothing FROM o',
  'SELECT p FROM one, two',
  'INSERT INTO t SELECT * FROM outside',
  'INSERT INTO t SELECT id, cust, amount FROM o',
])('%s gives a note and no guess', (sql) => {
  expect(edgesOf(sql)).toEqual([]);
  expect(trace(sql).notes).toHaveLength(1);
});

test('tables are listed with their versions, and common tables are not', () => {
  expect(trace('WITH x AS (SELECT 1 FROM o@v7) SELECT 1 FROM x, s.c VERSION AS OF 2').tables).toEqual([
    { name: ['o'], version: 7 },
    { name: ['s', 'c'], version: 2 },
  ]);
});

test.each(['this is not SQL', 'SELECT FROM o', 'SELECT id id id FROM o', "SELECT 'open", '('.repeat(50_000)])(
  'nonsense is refused (%#)',
  (sql) => expect(() => trace(sql)).toThrow(WeirError),
);

test('common tables that double at every step stay small', () => {
  const steps = Array.from(
    { length: 100 },
    (_, n) => `t${n + 1} AS (SELECT * FROM t${n} UNION SELECT * FROM t${n})`,
  );
  expect(edgesOf(`WITH t0 AS (SELECT a FROM r), ${steps.join()} SELECT a FROM t100`)).toEqual(['a=r.a']);
  const wide = steps.map((_, n) => `t${n + 1} AS (SELECT * FROM t${n}, t${n})`);
  expect(() => trace(`WITH t0 AS (SELECT a FROM r), ${wide.join()} SELECT 1`)).toThrow('too complex');
});

test('a damaged statement is traced or refused, and never crashes', () => {
  const damaged = fc
    .tuple(fc.constantFrom(...SHAPES, ...DIALECTS), fc.nat(), fc.nat())
    .map(([[sql], cut, from]) => {
      const words = sql.split(/\b/);
      return words.with(cut % words.length, words[from % words.length]!).join('');
    });
  fc.assert(
    fc.property(damaged, (sql) => {
      try {
        for (const statement of parseDataFlow(sql).statements)
          traceDataFlow(statement, { columnsOf: () => ['a'] });
        return true;
      } catch (error) {
        return error instanceof WeirError;
      }
    }),
    { seed: 7, numRuns: process.env['WEIR_TEST_THOROUGH'] ? 50_000 : 1000 },
  );
});
