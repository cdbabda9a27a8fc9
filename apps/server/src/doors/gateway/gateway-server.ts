import { createServer, type RequestListener, type Server } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { fastify, type FastifyInstance } from 'fastify';
import type { Logger } from 'pino';
import type { TlsIdentity } from '../../configuration/tls.js';
import { genReqId, TIMEOUTS } from '../../http/adapter.js';
import { expectCallers } from '../../http/authentication.js';
import type { RateLimit } from '../../http/rate-limit.js';
import { recordRequests } from '../../logging/request-log.js';
import type { Metrics } from '../../operations/metrics.js';
import { BASE_PATH, GOVERNED_PATH } from '../unity/protocol/mounts.js';
import { GATEWAY_DOOR, type S3Door } from './s3-door.js';
import { sendS3Error } from './s3-error.js';
import { invalidUri } from './s3-request.js';

export interface GatewayParts {
  readonly main: FastifyInstance;
  readonly door: S3Door;
  readonly logger: Logger;
  readonly tls: TlsIdentity | undefined;
  readonly metrics: Metrics;
  readonly rateLimit: RateLimit;
}

/**
 * Answers the S3 requests that the server's port hands over. On a port of its own it also has the Unity API's
 * governed mode, for clients that drop the path of a base URL.
 */
export function createGatewayServer({
  main,
  door,
  logger,
  tls,
  metrics,
  rateLimit,
}: GatewayParts): FastifyInstance {
  const serverFactory = (answerS3: RequestListener): Server => {
    const route: RequestListener = (request, response) => {
      if (!request.url?.startsWith(`${BASE_PATH}/`)) return answerS3(request, response);
      request.url = GOVERNED_PATH + request.url;
      main.routing(request, response);
    };
    return tls ? createTlsServer({ ...tls, ...TIMEOUTS }, route) : createServer(TIMEOUTS, route);
  };
  const gateway: FastifyInstance = fastify({
    genReqId,
    serverFactory,
    frameworkErrors: (_error, _request, reply) => sendS3Error(invalidUri(), reply),
  });
  expectCallers(gateway);
  recordRequests(gateway, logger, metrics, GATEWAY_DOOR);
  gateway.setErrorHandler((error, _request, reply) => sendS3Error(error, reply));
  // Every request ends in this hook, whatever its method, so no body is ever parsed.
  gateway.addHook('onRequest', async (request, reply) => {
    reply
      .header('x-amz-request-id', request.id)
      .header('cache-control', 'no-store')
      .header('x-content-type-options', 'nosniff');
    await door.answer(request, reply, rateLimit);
    if (!reply.sent) await reply;
  });
  return gateway;
}
