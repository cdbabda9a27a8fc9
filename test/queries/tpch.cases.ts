import { join } from 'node:path';
import { DuckDBInstance, type DuckDBConnection } from '@duckdb/node-api';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { TestWeir } from '../support/weir.js';
import { TPCH_QUERIES } from './tpch.fixture.js';

/** From 0 up to the bound, scattered by the row's number and by the column. */
const below = (bound: number, salt: string, row = 'i'): string =>
  `CAST(hash(${row}, '${salt}') % ${bound} AS INT)`;
const oneOf = (texts: string, salt: string): string =>
  `string_split('${texts}', '|')[1 + ${below(texts.split('|').length, salt)}]`;
const money = (bound: number, salt: string): string => `CAST(${below(bound, salt)} * 0.01 AS DECIMAL(15,2))`;
const orderDate = (key: string): string => `DATE '1993-01-01' + ${below(1500, 'day', key)}`;
const party = (p: string, key: string): string =>
  `i ${p}_${key}, 'No. ' || i ${p}_name, 'Street ' || i ${p}_address, ${below(6, p)} ${p}_nationkey, (10 + i % 25) || '-555' ${p}_phone,
   ${money(900_000, p)} ${p}_acctbal, ${oneOf('fine|good|calm|Customer Complaints', 'says')} ${p}_comment`;

/** Far from TPC-H's own data: few values in each column, so that every query finds rows in small tables. */
const TABLES = {
  region: "SELECT i r_regionkey, ['EUROPE', 'AMERICA', 'ASIA'][i + 1] r_name FROM range(3) t(i)",
  nation: `SELECT i n_nationkey, i // 2 n_regionkey,
    ['FRANCE', 'GERMANY', 'BRAZIL', 'CANADA', 'SAUDI ARABIA', 'JAPAN'][i + 1] n_name FROM range(6) t(i)`,
  supplier: `SELECT ${party('s', 'suppkey')} FROM range(40) t(i)`,
  customer: `SELECT ${party('c', 'custkey')}, ${oneOf('BUILDING|OTHER', 'segment')} c_mktsegment FROM range(200) t(i)`,
  part: `SELECT i p_partkey, ${oneOf('forest green|red', 'name')} p_name, 'Maker' p_mfgr, ${oneOf('Brand#12|Brand#23|Brand#45', 'brand')} p_brand,
    ${oneOf('PROMO BRASS|ECONOMY ANODIZED STEEL|MEDIUM POLISHED TIN', 'type')} p_type, CAST(${oneOf('3|9|15', 'size')} AS INT) p_size,
    ${oneOf('SM BOX|MED BOX', 'container')} p_container FROM range(100) t(i)`,
  partsupp: `SELECT i // 4 ps_partkey, i % 40 ps_suppkey, ${below(300, 'stock')} ps_availqty, ${money(90_000, 'cost')} ps_supplycost
    FROM range(400) t(i)`,
  orders: `SELECT i o_orderkey, ${below(150, 'buyer')} o_custkey, ${oneOf('F|O', 'status')} o_orderstatus, ${money(9_000_000, 'total')} o_totalprice,
    ${orderDate('i')} o_orderdate, ${oneOf('1-URGENT|2-HIGH|5-LOW', 'priority')} o_orderpriority, 0 o_shippriority,
    ${oneOf('special requests|none|few', 'says')} o_comment FROM range(1500) t(i)`,
  lineitem: `SELECT i // 6 l_orderkey, ${below(400, 'offer')} // 4 l_partkey, ${below(400, 'offer')} % 40 l_suppkey,
    CAST(1 + ${below(70, 'quantity')} AS DECIMAL(15,2)) l_quantity, ${money(9_000_000, 'price')} l_extendedprice,
    ${money(11, 'discount')} l_discount, ${money(9, 'tax')} l_tax, ${oneOf('R|A|N', 'flag')} l_returnflag, ${oneOf('F|O', 'status')} l_linestatus,
    ${orderDate('i // 6')} + ${below(120, 'ship')} l_shipdate, l_shipdate + ${below(40, 'commit')} l_commitdate,
    l_shipdate + ${below(20, 'receipt')} l_receiptdate, ${oneOf('DELIVER IN PERSON|NONE', 'how')} l_shipinstruct,
    ${oneOf('AIR|MAIL|SHIP', 'mode')} l_shipmode FROM range(9000) t(i)`,
};

export function tpchCases(weir: () => TestWeir): void {
  describe('TPC-H', () => {
    let duckdb: DuckDBConnection;
    beforeAll(async () => {
      duckdb = await (
        await DuckDBInstance.create(':memory:', { autoinstall_known_extensions: 'false' })
      ).connect();
      await weir().sql('CREATE SCHEMA q.tpch');
      for (const [name, rows] of Object.entries(TABLES)) {
        const folder = join(weir().lake, `tpch-${name}`);
        await duckdb.run(
          `CREATE TABLE ${name} AS ${rows}; COPY ${name} TO '${folder}' (FORMAT parquet, PER_THREAD_OUTPUT)`,
        );
        await weir().sql(
          `CONVERT TO DELTA parquet.\`${folder}\`; CREATE TABLE q.tpch.${name} USING DELTA LOCATION '${folder}'`,
        );
      }
    });
    afterAll(() => duckdb.closeSync());

    test.each(TPCH_QUERIES.map((sql, index) => [index + 1, sql] as const))(
      'query %i gives what DuckDB does',
      async (_, sql) => {
        const expected = (await duckdb.runAndReadAll(sql)).getRowsJson();
        expect(expected[0]?.[0] ?? null).not.toBeNull();
        const { columns, types, rows } = await weir().sql(`USE q.tpch; ${sql}`);
        // DuckDB divides decimals as doubles, and Spark to six places or more.
        const agrees = (value: unknown, wanted: unknown, place: number): boolean =>
          /DECIMAL/.test(types[place]!)
            ? Math.abs(Number(value) - Number(wanted)) < 1e-5
            : String(value) === String(wanted);
        const served = rows.map((row, index) =>
          columns.map((name, place) => {
            const wanted = expected[index]?.[place];
            return agrees(row[name], wanted, place) ? wanted : row[name];
          }),
        );
        expect(served).toEqual(expected);
      },
    );
  });
}
