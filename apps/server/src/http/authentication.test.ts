import { EventEmitter, once } from 'node:events';
import { get } from 'node:http';
import { fastify, type FastifyReply } from 'fastify';
import { expect, onTestFinished, test } from 'vitest';
import { disconnectionOf } from './authentication.js';

test.each([
  ['is aborted if the client left first', false],
  ['is not aborted if it was sent whole', true],
])('a signal that is made after a reply has closed %s', async (_, answered) => {
  const server = fastify({ forceCloseConnections: true });
  onTestFinished(() => server.close());
  const requests = new EventEmitter();
  server.get('/', (_request, reply) => void requests.emit('arrived', reply));
  const client = get(await server.listen({ host: '127.0.0.1', port: 0 })).on('error', () => undefined);
  const [reply] = (await once(requests, 'arrived')) as [FastifyReply];

  const closed = once(reply.raw, 'close');
  if (answered) void reply.send('done');
  else client.destroy();
  await closed;
  expect(disconnectionOf(reply).aborted).toBe(!answered);
});
