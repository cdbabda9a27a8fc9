import { DuckDBInstance } from '@duckdb/node-api';
import { parquetMetadata } from 'hyparquet';
import { decompressPage } from 'hyparquet/src/datapage.js';
import { deserializeTCompactProtocol } from 'hyparquet/src/thrift.js';
import { compressors } from 'hyparquet-compressors';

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
    /** `select` reads the file as `given`. */
    async rows(path: string, select: string) {
      return (await connection.runAndReadAll(`WITH given AS (${rowsOf(path)}) ${select}`)).getRowsJson();
    },
    async write(path: string, select: string, target: string) {
      await connection.run(
        `COPY (WITH given AS (${rowsOf(path)}) ${select}) TO '${target}' (FORMAT parquet)`,
      );
    },
    stop: () => connection.closeSync(),
  };
}

/** All that a Parquet file holds, whether or not a reader would come across it. */
export function dissect(file: Uint8Array) {
  const bytes = new Uint8Array(file);
  const footer = parquetMetadata(bytes.buffer);
  const unclaimed = bytes
    .slice()
    .fill(0, 0, 4)
    .fill(0, -8 - footer.metadata_length);
  const decoded: Uint8Array[] = [bytes];
  const chunks = footer.row_groups.flatMap(({ columns }) => columns);
  for (const chunk of chunks.map(({ meta_data }) => meta_data!)) {
    const start = Number(chunk.dictionary_page_offset || chunk.data_page_offset);
    const end = start + Number(chunk.total_compressed_size);
    unclaimed.fill(0, start, end);
    for (const reader = { view: new DataView(bytes.buffer), offset: start }; reader.offset < end;) {
      const { field_2: plainSize, field_3: size, field_8: version2 } = deserializeTCompactProtocol(reader);
      // A version 2 page begins with its levels, which are never compressed.
      const levels = version2 ? version2.field_5 + version2.field_6 : 0;
      const page = bytes.subarray(reader.offset + levels, (reader.offset += size));
      if (version2?.field_7 !== false && page.length > 0) {
        decoded.push(decompressPage(page, plainSize - levels, chunk.codec, compressors).slice());
      }
    }
  }
  return {
    footer,
    chunks,
    /** The file, and then each of its pages, decompressed. */
    decoded: Buffer.concat(decoded),
    /** Besides column chunks, zeros and the footer, as a bloom filter or a page index would be. */
    hasOtherBytes: unclaimed.some((byte) => byte !== 0),
  };
}
