import * as arrow from 'apache-arrow';
import * as parquet from 'parquet-wasm/node';
import type { DataType } from '#lib/expr';
import { arrowColumn } from './arrow-columns.js';

/** Readers decode row groups in parallel. */
const ROW_GROUP_ROWS = 100_000;

export type Batches = AsyncIterable<readonly object[]> | Iterable<readonly object[]>;

/** One Parquet file of rows of the struct type. Only a row group is held unencoded at a time. */
export async function encodeParquet(type: DataType, batches: Batches): Promise<Uint8Array> {
  async function* records(): AsyncGenerator<parquet.RecordBatch> {
    for await (const rows of batches) {
      const data = arrowColumn(type, rows) as arrow.Data<arrow.Struct>;
      const table = new arrow.Table(new arrow.RecordBatch(new arrow.Schema(data.type.children), data));
      const loaded = parquet.Table.fromIPCStream(arrow.tableToIPC(table, 'stream'));
      const parts = loaded.recordBatches();
      loaded.free();
      yield* parts;
    }
  }
  const source = records();
  const failures: unknown[] = [];
  const input = new ReadableStream<parquet.RecordBatch>({
    async pull(controller) {
      // Kept on this side, so that a file of only some rows can never pass for a whole one.
      const next = await source.next().catch((error: unknown) => void failures.push(error));
      if (!next || next.done) controller.close();
      else controller.enqueue(next.value);
    },
  });
  const properties = new parquet.WriterPropertiesBuilder()
    .setCompression(parquet.Compression.SNAPPY)
    .setMaxRowGroupSize(ROW_GROUP_ROWS)
    .build();
  const chunks: Uint8Array[] = [];
  try {
    for await (const chunk of await parquet.transformParquetStream(input, properties)) chunks.push(chunk);
  } catch (error) {
    failures.push(error);
  }
  if (failures.length > 0) throw failures[0];
  return Buffer.concat(chunks);
}
