import { DuckDBInstance } from '@duckdb/node-api';

export type ParquetJudge = Awaited<ReturnType<typeof startParquetJudge>>;

/** Compares Parquet files in a DuckDB of its own, with nothing of Weir's in between. */
export async function startParquetJudge() {
  const settings = { autoinstall_known_extensions: 'false', autoload_known_extensions: 'false' };
  const connection = await (await DuckDBInstance.create(':memory:', settings)).connect();
  const rowsOf = (paths: string | string[]) => {
    const list = [paths].flat().map((path) => `'${path.replaceAll("'", "''")}'`);
    return `SELECT * FROM read_parquet([${list.join(', ')}], hive_partitioning = false)`;
  };
  return {
    async columnsOf(path: string) {
      const result = await connection.run(`${rowsOf(path)} LIMIT 0`);
      return result.columnNames().map((name, i) => ({ name, type: String(result.columnType(i)) }));
    },
    /** A few of the rows that one file holds more often than the other. */
    async difference(first: string, second: string | string[]) {
      const [a, b] = [rowsOf(first), rowsOf(second)];
      const sql = `(${a} EXCEPT ALL ${b}) UNION ALL (${b} EXCEPT ALL ${a}) LIMIT 6`;
      return (await connection.runAndReadAll(sql)).getRowsJson();
    },
    stop: () => connection.closeSync(),
  };
}
