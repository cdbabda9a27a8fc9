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
  const reply = Buffer.concat(chunks);
  // PGlite would carry on where PostgreSQL has given up, as after a failed fsync. A new thread recovers from the log.
  if (!isSound(reply)) throw new Error('The embedded database met a fatal error');
  port.postMessage(new Uint8Array(reply));
}

/** Whether the reply holds no fatal error and ends with ReadyForQuery. A message is a type, a length and a body. */
function isSound(reply: Buffer): boolean {
  let type = '';
  for (let at = 0; at + 5 <= reply.length; at += 1 + reply.readUInt32BE(at + 1)) {
    type = reply.toString('latin1', at, at + 1);
    if (type === 'E' && /^S(FATAL|PANIC)/.test(reply.toString('latin1', at + 5, at + 11))) return false;
  }
  return type === 'Z';
}

let previous = Promise.resolve();
port.on('message', (request: Uint8Array | 'close') => {
  previous = previous.then(() => answer(request));
});
