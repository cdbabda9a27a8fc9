import { once } from 'node:events';
import { createServer, request as httpRequest } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

/** `deaf` lets a request take effect and loses the answer. */
export type StorageMood = 'well' | 'stalled' | 'failing' | 'deaf';

/** Stands between Weir and MinIO. */
export async function startStorageRelay(endpoint: string) {
  const relay = { mood: 'well' as StorageMood, endpoint: '', stop };
  const server = createServer(async (request, response) => {
    while (relay.mood === 'stalled') await sleep(50);
    const { mood } = relay;
    if (mood === 'failing') return void response.writeHead(503).end('<Error><Code>SlowDown</Code></Error>');
    const { method, headers, url } = request;
    const onward = httpRequest(endpoint, { method, headers, path: url }, (answer) => {
      if (mood === 'deaf' && method !== 'GET') answer.resume().on('end', () => response.destroy());
      else
        answer
          .on('error', () => response.destroy())
          .pipe(response.writeHead(answer.statusCode!, answer.headers));
    });
    response.on('close', () => void (response.writableFinished || onward.destroy()));
    request.on('error', () => onward.destroy()).pipe(onward.on('error', () => response.destroy()));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  relay.endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  function stop() {
    relay.mood = 'well';
    server.close().closeAllConnections();
  }
  return relay;
}
