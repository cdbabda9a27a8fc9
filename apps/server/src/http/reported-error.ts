import { HttpException } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { WeirError, type ErrorCode, type Position, type Subcode } from '#lib/errors';
import { logFailure } from '../logging/failure-log.js';

/** All that a caller learns about a failure, at any door. */
export interface ReportedError {
  readonly status: number;
  readonly code: ErrorCode;
  readonly subcode?: Subcode | undefined;
  readonly message: string;
  /** The end of the message, which says what to try instead. */
  readonly suggestion?: string | undefined;
  readonly position?: Position | undefined;
}

/** Decides what the caller is told, and logs the failures that are the server's own. */
export function reportError(error: unknown, request: FastifyRequest): ReportedError {
  const reported = knownError(error, request) ?? {
    status: 500,
    code: 'INTERNAL',
    message: `Weir failed unexpectedly. Its log has the cause, under request ${request.id}.`,
  };
  if (reported.status >= 500) logFailure(request, error, 'request failed');
  return reported;
}

function knownError(error: unknown, request: FastifyRequest): ReportedError | undefined {
  if (error instanceof WeirError) {
    const { status, code, subcode, message, suggestion, position } = error;
    return code === 'INTERNAL' ? undefined : { status, code, subcode, message, suggestion, position };
  }
  const status = error instanceof HttpException ? error.getStatus() : 500;
  return status < 500 ? { status, ...malformedRequest(status, request) } : undefined;
}

/** The framework's own messages quote the URL and the body. */
function malformedRequest(status: number, request: FastifyRequest): Pick<ReportedError, 'code' | 'message'> {
  switch (status) {
    case 404:
      return { code: 'NOT_FOUND', message: `No route takes ${request.method} at this path.` };
    case 413:
      return {
        code: 'LIMIT_EXCEEDED',
        message: `A request body holds at most ${request.routeOptions.bodyLimit} bytes.`,
      };
    case 415:
      return { code: 'INVALID_ARGUMENT', message: 'Send JSON, with Content-Type: application/json.' };
    default:
      return { code: 'INVALID_ARGUMENT', message: 'The request body is not valid JSON in UTF-8.' };
  }
}
