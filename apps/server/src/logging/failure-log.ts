import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { Logger } from 'pino';

const LOGGER = 'weirLogger';

/** Not as Fastify's own logger, which is copied for each request and gets lines that quote URLs. */
export function logFailuresOf(fastify: FastifyInstance, logger: Logger): void {
  fastify.decorate(LOGGER, logger);
}

export function logFailure({ server, id }: FastifyRequest, err: unknown, message: string): void {
  server.getDecorator<Logger>(LOGGER).error({ requestId: id, err }, message);
}
