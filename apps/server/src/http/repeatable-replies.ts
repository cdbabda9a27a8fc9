import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { LRUCache } from 'lru-cache';
import type { Caller } from '#lib/audit';
import { Database } from '#lib/store';
import { callerOf, recognize } from './authentication.js';
import type { RateLimit } from './rate-limit.js';

export const JSON_TYPE = 'application/json; charset=utf-8';

const MAX_BYTES = 64 * 2 ** 20;
const ENTRY_BYTES = 400;

interface Kept {
  readonly revisionId: string;
  readonly caller: Caller;
  readonly json: string;
}

/** Marks a GET route whose handler may call `RepeatableReplies.keep`. */
export function Repeatable(): MethodDecorator {
  return RouteConfig({ repeatable: true });
}

/**
 * Gives a token the reply that it got for the same URL before, once the database has confirmed that the revision
 * is still the same. Tokens, groups, grants and policies all raise it, so nothing is decided here.
 */
@Injectable()
export class RepeatableReplies {
  private readonly kept = new LRUCache<string, Kept>({
    maxSize: MAX_BYTES,
    sizeCalculation: ({ json }) => json.length + ENTRY_BYTES,
  });
  private readonly unanswered = new WeakMap<FastifyRequest, { key: string; revisionId: string }>();
  private lastRevisionId: string | undefined;

  constructor(private readonly database: Database) {}

  /** For a reply that depends on nothing but the token, the URL and the revision, and that is not audited. */
  keep(request: FastifyRequest, json: string): void {
    const { key, revisionId } = this.unanswered.get(request) ?? {};
    const { principalId, principalName, door, tokenId, expiresAt } = callerOf(request);
    // An identity provider can withdraw its signing key without the revision knowing.
    if (key === undefined || revisionId === undefined || tokenId === undefined) return;
    this.kept.set(key, {
      revisionId,
      json,
      caller: { principalId, principalName, door, tokenId, expiresAt },
    });
  }

  /** To be added before authentication. It takes callbacks, as each promise costs much under AsyncLocalStorage. */
  serve(fastify: FastifyInstance, rateLimit: RateLimit): void {
    fastify.addHook('onRequest', (request, reply, done) => {
      if (!('repeatable' in request.routeOptions.config)) return done();
      const key = hash('sha256', `${request.url} ${request.headers.authorization}`, 'base64');
      const kept = this.kept.get(key);
      // The revision was current before this request began. If it still is later, the reply was made under it.
      const passOn = (revisionId: string): void => {
        this.unanswered.set(request, { key, revisionId });
        done();
      };
      if (this.lastRevisionId !== undefined && kept?.revisionId !== this.lastRevisionId)
        return passOn(this.lastRevisionId);

      this.database.currentRevision().then(({ id }) => {
        this.lastRevisionId = id;
        if (kept?.revisionId !== id || hasExpired(kept.caller)) return passOn(id);
        try {
          recognize(request, kept.caller, rateLimit);
          reply.type(JSON_TYPE).send(kept.json);
        } catch (error) {
          done(error as Error);
        }
      }, done);
    });
  }
}

function hasExpired({ expiresAt }: Caller): boolean {
  return expiresAt !== undefined && expiresAt.getTime() <= Date.now();
}
