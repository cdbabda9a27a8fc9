import { createParamDecorator, Injectable, type CanActivate, type ExecutionContext } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Caller } from '#lib/audit';
import { WeirError } from '#lib/errors';
import type { Authenticator } from '#lib/identity';
import { doorOf } from './doors.js';
import type { RateLimit } from './rate-limit.js';

// Not a WeakMap, whose entries keep requests alive through minor collections.
const CALLER = 'weirCaller';

/** Opens one route to anonymous callers. Every other route, and every resolver, is closed. */
export function Public(): MethodDecorator {
  return RouteConfig({ public: true });
}

export const CurrentCaller = createParamDecorator((_: unknown, context: ExecutionContext) =>
  callerOf(requestIn(context)),
);

/** Runs before a body is read, so an anonymous caller can make the server parse nothing. */
export function authenticateRequests(
  fastify: FastifyInstance,
  authenticator: Authenticator,
  rateLimit: RateLimit,
): void {
  expectCallers(fastify);
  fastify.addHook('onRequest', async (request, reply) => {
    if (isPublic(request)) return;
    const caller = await authenticator.authenticate(tokenOf(request), doorOf(request).name, request.id);
    recognize(request, connected(caller, request, reply), rateLimit);
  });
}

/** A signal is costly to make and a lookup in memory needs none, so it is made on first use. */
function connected(caller: Caller, request: FastifyRequest, reply: FastifyReply): Caller {
  let signal: AbortSignal | undefined;
  const connection = {
    origin: `${request.protocol}://${request.host}`,
    get signal() {
      return (signal ??= disconnectionOf(reply));
    },
  };
  return Object.assign(connection, caller);
}

function tokenOf(request: FastifyRequest): string | undefined {
  const bearer = /^Bearer +(\S+) *$/i.exec(request.headers.authorization ?? '')?.[1];
  if (bearer !== undefined) return bearer;
  const door = doorOf(request);
  if (door.takesBasicPassword) return passwordIn(request.headers.authorization);
  if (!door.takesProxyPassword) return undefined;
  const { token } = request.query as { token?: unknown };
  return (
    passwordIn(request.headers['proxy-authorization']) ?? (typeof token === 'string' ? token : undefined)
  );
}

function passwordIn(header = ''): string | undefined {
  const basic = /^Basic +(\S+) *$/i.exec(header)?.[1];
  return basic && /:(.*)/.exec(Buffer.from(basic, 'base64').toString())?.[1];
}

export function expectCallers(fastify: FastifyInstance): void {
  fastify.decorateRequest(CALLER, undefined);
}

/** Ties an authenticated caller to its request, and counts the request against it. */
export function recognize(request: FastifyRequest, caller: Caller, rateLimit: RateLimit): void {
  request.setDecorator(CALLER, caller);
  rateLimit.spend(caller.principalId);
}

/** Keeps a handler from running for an anonymous caller, however the request reached it. */
@Injectable()
export class AuthenticationGuard implements CanActivate {
  canActivate(context: ExecutionContext): boolean {
    const request = requestIn(context);
    if (!isPublic(request)) callerOf(request);
    return true;
  }
}

export function callerIfKnown(request: FastifyRequest): Caller | undefined {
  return request.getDecorator<Caller | undefined>(CALLER);
}

export function callerOf(request: FastifyRequest): Caller {
  const caller = callerIfKnown(request);
  if (!caller) throw new WeirError('UNAUTHENTICATED', 'This needs a bearer token');
  return caller;
}

function isPublic(request: FastifyRequest): boolean {
  return 'public' in request.routeOptions.config;
}

function requestIn(context: ExecutionContext): FastifyRequest {
  return context.getType() === 'http'
    ? context.switchToHttp().getRequest()
    : context.getArgByIndex<{ request: FastifyRequest }>(2).request;
}

export function disconnectionOf({ raw }: FastifyReply): AbortSignal {
  const controller = new AbortController();
  const onClose = (): void => {
    if (!raw.writableFinished) controller.abort(new WeirError('CANCELLED', 'The client disconnected'));
  };
  if (raw.destroyed) onClose();
  else raw.once('close', onClose);
  return controller.signal;
}
