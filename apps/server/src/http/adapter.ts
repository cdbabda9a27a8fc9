import { isUtf8 } from 'node:buffer';
import { randomUUID } from 'node:crypto';
import { maxHeaderSize, type RequestListener } from 'node:http';
import { BadRequestException, UnsupportedMediaTypeException } from '@nestjs/common';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { TlsIdentity } from '../configuration/tls.js';
import { WeirError } from '#lib/errors';
import { isS3Request } from '../doors/gateway/is-s3-request.js';
import { FORM_BYTES, FORM_MEDIA_TYPE, PLAN_ROUTE, TOKEN_ROUTE } from '../doors/iceberg/protocol.js';
import { THRIFT_MEDIA_TYPE, WAREHOUSE_PATH } from '../doors/warehouse/protocol.js';
import { unzipped } from './gzip.js';
import { sendError } from './error.filter.js';

/** Fits the longest SQL script even if JSON escapes every character of it. */
const BODY_LIMIT_BYTES = 32 * 2 ** 20;
/** An idle connection is kept longer than S3 clients keep theirs, so that they close it first. */
export const TIMEOUTS = { requestTimeout: 120_000, keepAliveTimeout: 120_000 };

/** Shown to the client and in the log and the audit trail. */
export const genReqId = (): string => randomUUID();

/**
 * Nest gives Fastify an `onResponse` hook that Weir has no use for, and Fastify then adds and removes two listeners
 * for each request. This leaves that one hook out.
 */
class LeanAdapter extends FastifyAdapter {
  override setInstance<Instance>(instance: Instance): void {
    const server = instance as { addHook(name: string, hook: unknown): unknown };
    const { addHook } = server;
    server.addHook = (name, hook) => {
      if (name !== 'onResponse') return addHook.call(server, name, hook);
      server.addHook = addHook;
      return server;
    };
    super.setInstance(instance);
  }
}

/** S3's requests go to `answerS3` before any other hook sees them. */
export function createAdapter(tls: TlsIdentity | undefined, answerS3: RequestListener): FastifyAdapter {
  const adapter = new LeanAdapter({
    ...(tls && { https: tls }),
    genReqId,
    // Weir has no Express middleware.
    skipMiddie: true,
    bodyLimit: BODY_LIMIT_BYTES,
    ...TIMEOUTS,
    // Node's limit on the request head is the only one, so that a long name is not taken for a missing route.
    routerOptions: { maxParamLength: maxHeaderSize },
    frameworkErrors: (_: unknown, request: FastifyRequest, reply: FastifyReply) =>
      isS3Request(request.raw)
        ? answerS3(request.raw, reply.hijack().raw)
        : sendError(new WeirError('INVALID_ARGUMENT', 'The URL is malformed'), request, reply),
  });
  const fastify = adapter.getInstance();
  const parseJson = fastify.getDefaultJsonParser('error', 'error');
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser<Buffer>(
    ['application/json', 'application/scim+json'],
    { parseAs: 'buffer' },
    (request, body, done) => {
      const parse = (bytes: Buffer): void => {
        // Some clients name a content type on a DELETE that has no body.
        if (bytes.length === 0) done(null, undefined);
        else if (!isUtf8(bytes)) done(new BadRequestException());
        // JSON.parse would round a filter's big numbers.
        else if (request.routeOptions.url === PLAN_ROUTE) done(null, bytes.toString());
        else void parseJson(request, bytes.toString(), done);
      };
      if (request.headers['content-encoding']?.toLowerCase() !== 'gzip') parse(body);
      else unzipped(body, request.routeOptions.bodyLimit).then(parse, done);
    },
  );
  fastify.addContentTypeParser<Buffer>(THRIFT_MEDIA_TYPE, { parseAs: 'buffer' }, (request, body, done) => {
    if (request.routeOptions.url === WAREHOUSE_PATH) done(null, body);
    else done(new UnsupportedMediaTypeException());
  });
  fastify.addContentTypeParser<string>(
    FORM_MEDIA_TYPE,
    { parseAs: 'string', bodyLimit: FORM_BYTES },
    (request, body, done) => {
      if (request.routeOptions.url === TOKEN_ROUTE) done(null, Object.fromEntries(new URLSearchParams(body)));
      else done(new UnsupportedMediaTypeException());
    },
  );
  fastify.addHook('onRequest', (request, reply, done) => {
    if (isS3Request(request.raw)) return answerS3(request.raw, reply.hijack().raw);
    reply.header('cache-control', 'no-store').header('x-content-type-options', 'nosniff');
    done();
  });
  return adapter;
}
