import { createParamDecorator, Injectable, type CanActivate, type ExecutionContext } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Caller } from '#lib/audit';
import { WeirError } from '#lib/errors';
import type { Authenticator } from '#lib/identity';
import { doorOf, type Door } from './doors.js';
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
  // Not an async hook, which would cost every request three more promises.
  fastify.addHook('onRequest', (request, reply, done) => {
    const route = request.routeOptions;
    if (isPublic(route)) return done();
    const door = doorOf(request, route.url);
    authenticator.authenticate(tokenOf(request, door), door.name, request.id).then((caller) => {
      try {
        recognize(request, connected(caller, request, reply), rateLimit);
      } catch (error) {
        return done(error as Error);
      }
      done();
    }, done);
  });
}

const SIGNAL = Symbol('signal');

/** One getter for all callers. V8 keeps an object's own getter, and all that it holds, until a major collection. */
const LAZY_SIGNAL = {
  enumerable: true,
  get(this: { [SIGNAL]: () => AbortSignal }): AbortSignal {
    return this[SIGNAL]();
  },
};

/** A signal is costly to make and a lookup in memory needs none, so it is made on first use. */
function connected(caller: Caller, request: FastifyRequest, reply: FastifyReply): Caller {
  let signal: AbortSignal | undefined;
  const connection = {
    origin: `${request.protocol}://${request.host}`,
    [SIGNAL]: () => (signal ??= disconnectionOf(reply)),
  };
  return Object.defineProperty(Object.assign(connection, caller), 'signal', LAZY_SIGNAL);
}

function tokenOf(request: FastifyRequest, door: Door): string | undefined {
  const { authorization = '' } = request.headers;
  // Node has trimmed the header. A pattern for the token too would be slow on a JWT.
  const scheme = /^Bearer +/i.exec(authorization)?.[0];
  if (scheme && !authorization.includes(' ', scheme.length)) return authorization.slice(scheme.length);
  if (door.takesBasicPassword) return passwordIn(authorization);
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
    if (!isPublic(request.routeOptions)) callerOf(request);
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

function isPublic({ config }: FastifyRequest['routeOptions']): boolean {
  return 'public' in config;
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
