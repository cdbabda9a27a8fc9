import { on } from 'node:events';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import type { DataType } from '#lib/expr';

/** One batch takes the event loop for some milliseconds. More are worth the start of a thread. */
const BATCH_ROWS = 2000;

export interface Encoded {
  readonly bytes: Uint8Array;
  readonly rowCount: number;
}

export async function encodeRows(type: DataType, rows: Iterator<object>): Promise<Encoded> {
  let rowCount = 0;
  const nextBatch = (): object[] => {
    const batch: object[] = [];
    for (let row; batch.length < BATCH_ROWS && !(row = rows.next()).done; rowCount++) batch.push(row.value);
    return batch;
  };
  let batch = nextBatch();
  if (batch.length < BATCH_ROWS) {
    const { encodeParquet } = await import('./parquet-encoder.js');
    return { bytes: await encodeParquet(type, [batch]), rowCount };
  }

  const script = createRequire(import.meta.url).resolve(
    '#built/libs/core/src/write/checkpoint/encode-worker',
  );
  const worker = new Worker(script, { workerData: type, execArgv: [] });
  const exit = new AbortController();
  worker.once('exit', () => exit.abort());
  try {
    for await (const [bytes] of on(worker, 'message', { signal: exit.signal })) {
      if (bytes !== null) return { bytes, rowCount };
      worker.postMessage(batch.length > 0 ? batch : null);
      batch = nextBatch();
    }
    throw new Error('The thread that encodes the checkpoint has stopped');
  } finally {
    await worker.terminate();
  }
}
