import { Catch, type ArgumentsHost, type ExceptionFilter } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { hasCode } from '#lib/errors';
import { callerIfKnown } from './authentication.js';
import { doorOf } from './doors.js';
import { RateLimit } from './rate-limit.js';
import { reportError } from './reported-error.js';

/** Answers every failed request in its door's own form. */
@Catch()
export class ErrorFilter implements ExceptionFilter {
  constructor(private readonly rateLimit: RateLimit) {}

  catch(error: unknown, host: ArgumentsHost): void {
    // A resolver's error becomes part of the GraphQL response.
    if (host.getType() !== 'http') throw error;
    const http = host.switchToHttp();
    const request = http.getRequest<FastifyRequest>();
    sendError(this.limited(error, request), request, http.getResponse());
  }

  /** A refused token or signed URL counts against its address, and past the limit gets that error instead. */
  private limited(error: unknown, request: FastifyRequest): unknown {
    if (!hasCode(error, 'UNAUTHENTICATED', 'PERMISSION_DENIED') || callerIfKnown(request)) return error;
    try {
      this.rateLimit.spendRefusal(request.ip);
      return error;
    } catch (tooMany) {
      return tooMany;
    }
  }
}

export function sendError(error: unknown, request: FastifyRequest, reply: FastifyReply): void {
  const door = doorOf(request);
  const reported = reportError(error, request);
  if (reported.status === 401) reply.header('www-authenticate', 'Bearer');
  if (reported.status === 429) reply.header('retry-after', '1');
  if (door.errorHeader)
    reply.header(door.errorHeader, `[${reported.code}] ${reported.message}`.replaceAll(/[^ -~]/g, '?'));
  // Closing on a client that is still sending would cost it this answer.
  if (reported.status === 413) reply.removeHeader('connection');
  reply
    .status(door.statusOf?.(reported) ?? reported.status)
    .type(`${door.errorType ?? 'application/json'}; charset=utf-8`)
    .send(JSON.stringify(door.errorBody(reported)));
}
