// The embedded database's thread. It answers each batch of wire-protocol messages with one reply, in order.
import { parentPort, workerData, type MessagePort } from 'node:worker_threads';
import { openDurablePglite } from './durable-pglite.js';

const port = parentPort as MessagePort;
const pglite = await openDurablePglite(workerData as string);

async function answer(request: Uint8Array | 'close'): Promise<void> {
  if (request === 'close') {
    await pglite.close();
    process.exit(0);
  }
  const chunks: Uint8Array[] = [];
  await pglite.execProtocolRawStream(request, {
    syncToFs: false,
    onRawData: (chunk) => chunks.push(chunk.slice()),
  });
  port.postMessage(new Uint8Array(Buffer.concat(chunks)));
}

let previous = Promise.resolve();
port.on('message', (request: Uint8Array | 'close') => {
  previous = previous.then(() => answer(request));
});
