import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, get, type IncomingMessage, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { LargeReadsAgent } from './http-agent.js';
import { collect } from './read-ahead.js';

const BODY = randomBytes(4 * 2 ** 20);

async function serving(answer: RequestListener) {
  const [server, agent] = [createServer(answer), new LargeReadsAgent()];
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return async (path = '/') =>
    (await once(get({ host: '127.0.0.1', port, path, agent }), 'response'))[0] as IncomingMessage;
}

test('chunks that are kept stay as they were, while their connection reads on', async () => {
  const ports = new Set<number | undefined>();
  const ask = await serving(({ url, socket }, response) => {
    ports.add(socket.remotePort);
    response.end(BODY.subarray(Number(url!.slice(1))));
  });
  const bodies = [];
  for (const start of [0, 1, 2]) {
    const chunks: Buffer[] = [];
    await once(
      (await ask(`/${start}`)).on('data', (chunk: Buffer) => chunks.push(chunk)),
      'close',
    );
    bodies.push(chunks);
  }
  expect(bodies.map((chunks, start) => Buffer.concat(chunks).equals(BODY.subarray(start)))).toEqual([
    true,
    true,
    true,
  ]);
  expect(ports.size).toBe(1);
});

test('a body that is not read holds its sender back', async () => {
  const body = await (await serving((_, response) => response.end(BODY)))();
  await sleep(50);
  expect(body.readableLength).toBeLessThan(2 ** 20);
  expect(Buffer.concat(await collect<Buffer>(body)).equals(BODY)).toBe(true);
});

test('chunked bodies reach a slow reader whole, on one connection', async () => {
  const ports = new Set<number | undefined>();
  const ask = await serving(({ socket }, response) => {
    ports.add(socket.remotePort);
    for (let at = 0; at < BODY.length; at += 70_001) response.write(BODY.subarray(at, at + 70_001));
    response.end();
  });
  for (let asked = 0; asked < 2; asked++) {
    const chunks: Buffer[] = [];
    for await (const chunk of await ask()) chunks.push(await sleep(1, chunk as Buffer));
    expect(Buffer.concat(chunks).equals(BODY)).toBe(true);
  }
  expect(ports.size).toBe(1);
});

test('a body that breaks off is an error', async () => {
  const ask = await serving((_, response) => {
    response.writeHead(200, { 'content-length': BODY.length + 1 }).write(BODY, () => response.socket!.end());
  });
  await expect(collect(await ask())).rejects.toMatchObject({ code: 'ECONNRESET' });
});
