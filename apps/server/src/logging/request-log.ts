import type { FastifyInstance } from 'fastify';
import { callerIfKnown } from '../http/authentication.js';

/** One line for each request. It names the route and never the URL, headers or body, which may hold secrets. */
export function logRequests(fastify: FastifyInstance): void {
  fastify.addHook('onRequest', (request, reply, done) => {
    const startedAt = performance.now();
    reply.raw.setHeader('x-request-id', request.id);
    reply.raw.on('close', () => {
      const route = request.routeOptions.url;
      const { statusCode, headersSent, writableFinished } = reply.raw;
      const entry = {
        method: request.method,
        route,
        status: headersSent ? statusCode : undefined,
        principal: callerIfKnown(request)?.principalName,
        ms: Math.round(performance.now() - startedAt),
      };
      const level = route?.startsWith('/health/') && statusCode === 200 ? 'debug' : 'info';
      request.log[level](entry, writableFinished ? 'request' : 'request broken off');
    });
    done();
  });
}
