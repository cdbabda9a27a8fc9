import { Catch, type ArgumentsHost, type ExceptionFilter } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { doorOf } from './doors.js';
import { reportError } from './reported-error.js';

/** Answers every failed request in its door's own form. */
@Catch()
export class ErrorFilter implements ExceptionFilter {
  catch(error: unknown, host: ArgumentsHost): void {
    // A resolver's error becomes part of the GraphQL response.
    if (host.getType() !== 'http') throw error;
    const http = host.switchToHttp();
    sendError(error, http.getRequest(), http.getResponse());
  }
}

export function sendError(error: unknown, request: FastifyRequest, reply: FastifyReply): void {
  const door = doorOf(request);
  const reported = reportError(error, request);
  if (reported.status === 401) reply.header('www-authenticate', 'Bearer');
  if (reported.status === 429) reply.header('retry-after', '1');
  // Closing on a client that is still sending would cost it this answer.
  if (reported.status === 413) reply.removeHeader('connection');
  reply
    .status(door.statusOf?.(reported) ?? reported.status)
    .type(`${door.errorType ?? 'application/json'}; charset=utf-8`)
    .send(JSON.stringify(door.errorBody(reported)));
}
