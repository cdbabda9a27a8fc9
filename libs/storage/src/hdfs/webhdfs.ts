import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { WeirError } from '#lib/errors';
import { displayUrl } from '../location.js';
import { type Action, type Attempt, DEFAULT_TIMEOUT_MS, sendWithRetries } from '../requests.js';
import { withProgress } from '../transfer.js';
import { DataNodeFailure, failureOf, isStandby, isUnreachable, Refusal } from './hdfs-failures.js';

export interface HdfsOptions {
  /** The HTTP addresses of one cluster's NameNodes, or of HttpFS, without trailing slashes. */
  readonly endpoints: readonly string[];
  readonly user?: string | undefined;
  readonly delegationToken?: string | undefined;
  readonly timeoutMs?: number | undefined;
}

export interface Body {
  readonly size: number;
  /** Called for each attempt. */
  chunks(): Iterable<Uint8Array> | AsyncIterable<Uint8Array>;
}

type Query = Readonly<Record<string, string | number | undefined>> & { readonly op: string };

const PREFIX = '/webhdfs/v1';

/** Requests to whichever NameNode is active. */
export class WebHdfs {
  /** Private to the language, so that printing the object shows no token. */
  readonly #options: HdfsOptions;
  private active = 0;

  constructor(options: HdfsOptions) {
    this.#options = options;
  }

  /** `work` is run again after a passing failure. */
  call<T>(verb: string, url: string, work: (call: Call) => Promise<T>, signal?: AbortSignal): Promise<T> {
    const { endpoints, user, delegationToken: delegation, timeoutMs = DEFAULT_TIMEOUT_MS } = this.#options;
    const identity = delegation === undefined ? { 'user.name': user } : { delegation };
    const action = { verb, url, timeoutMs, signal };
    const service = {
      name: 'HDFS',
      failureOf: (error: unknown) => failureOf(error, verb, delegation !== undefined),
    };
    let next = this.active;
    return sendWithRetries(service, action, async (attempt) => {
      for (let tried = 1; ; tried++) {
        // Whatever goes wrong, silence too, the next try goes to another NameNode.
        const index = next++ % endpoints.length;
        try {
          const result = await work(new Call(endpoints[index]!, identity, action, attempt));
          this.active = index;
          return result;
        } catch (error) {
          if (tried === endpoints.length || !(isStandby(error) || isUnreachable(error))) throw error;
          if (error instanceof DataNodeFailure) throw error;
        }
      }
    });
  }
}

/** One attempt at one NameNode. Paths are plain text. */
export class Call {
  constructor(
    private readonly endpoint: string,
    private readonly identity: Readonly<Record<string, string | undefined>>,
    private readonly action: Action,
    private readonly attempt: Attempt,
  ) {}

  /** Undefined for an empty answer. */
  async json(method: string, path: string, query: Query): Promise<unknown> {
    const reply = await expecting(200, await this.send(method, this.urlOf(path, query)));
    const body = await text(this.chunksOf(reply));
    if (body === '') return undefined;
    if (!isOfType(reply, 'application/json')) throw new Refusal(200);
    return JSON.parse(body);
  }

  /** The caller reads the reply to its end, or destroys it. */
  async open(path: string, offset?: number, length?: number): Promise<IncomingMessage> {
    const first = await this.send('GET', this.urlOf(path, { op: 'OPEN', offset, length }));
    // HttpFS sends the bytes itself.
    const reply = await expecting(
      200,
      first.statusCode === 307 ? await this.follow(first, 'GET', path) : first,
    );
    if (isOfType(reply, 'application/octet-stream')) return reply;
    reply.destroy();
    throw new Refusal(200);
  }

  /** Makes the folders above it too. Others see the file while it grows. */
  async create(path: string, body: Body): Promise<void> {
    // Without SYNC_BLOCK, a closed file may be only in the DataNodes' memory.
    const query = { op: 'CREATE', overwrite: 'false', createflag: 'CREATE,SYNC_BLOCK' };
    const first = await expecting(307, await this.send('PUT', this.urlOf(path, query)));
    (await expecting(201, await this.follow(first, 'PUT', path, body))).resume();
  }

  chunksOf(source: Iterable<Uint8Array> | AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
    return withProgress(this.attempt, source);
  }

  private urlOf(path: string, query: Query): URL {
    const pairs = Object.entries({ ...query, ...this.identity }).flatMap(([name, value]) =>
      value === undefined ? [] : `${name}=${encodeURIComponent(value)}`,
    );
    return new URL(`${this.endpoint}${requestPath(path)}?${pairs.join('&')}`);
  }

  private follow(
    redirect: IncomingMessage,
    method: string,
    path: string,
    body?: Body,
  ): Promise<IncomingMessage> {
    redirect.resume();
    const target = new URL(redirect.headers.location ?? '');
    if (target.protocol !== 'https:' && !(target.protocol === 'http:' && this.endpoint.startsWith('http:'))) {
      const failed = `Cannot ${this.action.verb} ${displayUrl(this.action.url)}`;
      throw new WeirError('STORAGE_UNAVAILABLE', `${failed}: HDFS redirected to an address without TLS`);
    }
    // The NameNode's spelling can name another file: it composes accents, and leaves + and ; bare.
    if (target.pathname.startsWith(`${PREFIX}/`)) target.pathname = requestPath(path);
    return this.send(method, target, body).catch((error: unknown) => {
      throw new DataNodeFailure(error);
    });
  }

  private async send(method: string, url: URL, body?: Body): Promise<IncomingMessage> {
    const { request } = url.protocol === 'https:' ? await import('node:https') : await import('node:http');
    const headers = {
      // For clusters that guard against cross-site requests.
      'x-xsrf-header': 'weir',
      ...(body && { 'content-type': 'application/octet-stream', 'content-length': body.size }),
    };
    return new Promise((resolve, reject) => {
      const sent = request(url, { method, headers, signal: this.attempt.abortSignal }, resolve);
      sent.on('error', reject);
      if (body) pipeline(this.chunksOf(body.chunks()), sent).catch(reject);
      else sent.end();
    });
  }
}

function requestPath(path: string): string {
  return PREFIX + (path.split('/').map(encodeURIComponent).join('/') || '/');
}

function isOfType({ headers }: IncomingMessage, type: string): boolean {
  return headers['content-type']?.startsWith(type) === true;
}

async function expecting(status: number, reply: IncomingMessage): Promise<IncomingMessage> {
  if (reply.statusCode === status) return reply;
  const body = await text(reply);
  const { RemoteException: remote } = (
    isOfType(reply, 'application/json') && body ? JSON.parse(body) : {}
  ) as {
    RemoteException?: { exception?: string; message?: string };
  };
  const asksForKerberos = /^negotiate/i.test(reply.headers['www-authenticate'] ?? '');
  throw new Refusal(reply.statusCode ?? 0, remote?.exception, remote?.message ?? '', asksForKerberos);
}
