import { once } from 'node:events';
import { parentPort, workerData } from 'node:worker_threads';
import { encodeParquet } from './parquet-encoder.js';

// Asks for each batch with a null, is told of the end by one, and answers with the file.

async function* batches(): AsyncGenerator<object[]> {
  for (;;) {
    parentPort!.postMessage(null);
    const [rows] = await once(parentPort!, 'message');
    if (rows === null) return;
    yield rows;
  }
}

parentPort!.postMessage(await encodeParquet(workerData, batches()));
