import type { FastifyInstance } from 'fastify';
import type { Logger } from 'pino';
import { callerIfKnown } from '../http/authentication.js';
import { doorOf } from '../http/doors.js';
import type { Metrics } from '../operations/metrics.js';
import { logFailuresOf } from './failure-log.js';

/**
 * Counts each request, and logs one line for it. That names the route and never the URL, headers or body, which may
 * hold secrets. `door` is for a port that has only one.
 */
export function recordRequests(
  fastify: FastifyInstance,
  logger: Logger,
  metrics: Metrics,
  door?: string,
): void {
  logFailuresOf(fastify, logger);
  const logs = new Map<string | undefined, Logger>();
  fastify.addHook('onRequest', (request, reply, done) => {
    const startedAt = performance.now();
    metrics.requestBegan();
    reply.header('x-request-id', request.id);
    reply.raw.on('close', () => {
      const ms = performance.now() - startedAt;
      const { id: requestId, method } = request;
      const route = request.routeOptions.url;
      let log = logs.get(route);
      if (!log) logs.set(route, (log = logger.child({ route })));
      const { statusCode, headersSent, writableFinished } = reply.raw;
      const status = writableFinished ? statusCode : 'broken';
      metrics.requestEnded(
        { door: door ?? doorOf(request, route).name, method, route: route ?? 'none', status },
        ms / 1000,
      );
      const entry = {
        requestId,
        method,
        status: headersSent ? statusCode : undefined,
        principal: callerIfKnown(request)?.principalName,
        ms: Math.round(ms),
      };
      const level = route?.startsWith('/health/') && statusCode === 200 ? 'debug' : 'info';
      log[level](entry, writableFinished ? 'request' : 'request broken off');
    });
    done();
  });
}
