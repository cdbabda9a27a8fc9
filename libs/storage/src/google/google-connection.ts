import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { MethodOptions, storage_v1 } from '@googleapis/storage';
import { PUBLIC_TEXTS, WeirError } from '#lib/errors';
import { decodePath, displayUrl } from '../location.js';
import { type Action, type Attempt, sendWithRetries, timeoutFor } from '../requests.js';
import { GoogleSignIn } from './google-auth.js';
import { GOOGLE, Refusal } from './google-failures.js';
import { endpointOf, type GoogleOptions } from './google-options.js';

// Google's generated client is used, and not @google-cloud/storage: that takes no abort signal, goes on anonymously
// when no credentials are found, and replaces `{{projectId}}` in a name.

/** One name takes one write a second, which busy writers exceed on `_last_checkpoint`. */
const WRITE_INTERVAL_MS = 1000;

export interface Reply<Data> {
  readonly status: number;
  readonly headers: unknown;
  readonly data: Data;
  readonly config: { readonly method?: string };
}

/** The options name the endpoint, without which an upload would go to Google's own. */
export type Request<Data> = (api: storage_v1.Storage, options: MethodOptions) => Promise<Reply<Data>>;

export interface Call extends Attempt {
  /** Any answer but a success is thrown as a `Refusal`. */
  request<Data>(request: Request<Data>): Promise<Reply<Data>>;
}

export interface CallOptions extends Pick<Action, 'permission' | 'signal'> {
  readonly sentBytes?: number;
}

/** Sends the requests of one identity, with time-outs and retries. */
export class GoogleConnection {
  private readonly endpoint: string;
  private readonly timeoutMs: number | undefined;
  private readonly signIn: GoogleSignIn;
  private sdk: Promise<typeof import('@googleapis/storage')> | undefined;

  constructor(options: GoogleOptions) {
    this.endpoint = endpointOf(options);
    this.timeoutMs = options.timeoutMs;
    this.signIn = new GoogleSignIn(options);
  }

  call<T>(
    verb: string,
    url: string,
    work: (call: Call) => Promise<T>,
    { sentBytes, ...options }: CallOptions = {},
  ): Promise<T> {
    const action = { verb, url, timeoutMs: timeoutFor(this.timeoutMs, sentBytes), ...options };
    return sendWithRetries(GOOGLE, action, (attempt) =>
      work({ ...attempt, request: (request) => this.request(request, attempt.abortSignal) }),
    );
  }

  private async request<Data>(request: Request<Data>, signal: AbortSignal): Promise<Reply<Data>> {
    const { storage_v1: v1 } = await (this.sdk ??= import('@googleapis/storage'));
    const reply = await request(
      new v1.Storage({ rootUrl: this.endpoint, universeDomain: 'googleapis.com' }),
      {
        rootUrl: this.endpoint,
        headers: await this.signIn.headers(),
        signal,
        responseType: 'json',
        retry: false,
        redirect: 'manual',
        noProxy: [/^/],
        validateStatus: () => true,
      },
    );
    const { status, data, config } = reply;
    if (status < 300) return reply;
    const answer = data instanceof Readable ? await text(data) : JSON.stringify(data);
    if (status === 401) this.signIn.forgetToken();
    if (status === 429 && config.method !== 'GET')
      await sleep(WRITE_INTERVAL_MS * (1 + Math.random()), undefined, { signal });
    throw new Refusal(status, answer);
  }
}

/** `kind` keeps any other JSON from passing for, say, an empty folder. */
export async function resourceOf<Data extends { kind?: string | null }>(
  call: Call,
  kind: string,
  request: Request<Data>,
): Promise<Data> {
  const { data } = await call.request(request);
  if (data.kind !== `storage#${kind}`) throw new Error(`The answer is no ${kind}`);
  return data;
}

export function objectAt(url: string): { bucket: string; name: string } {
  const [, bucket, name = ''] = /^gs:\/\/([\w.-]+)(?:\/(.*))?$/s.exec(url) ?? [];
  if (!bucket) {
    throw new WeirError('INVALID_ARGUMENT', `${displayUrl(url)} is not a Google Cloud Storage location`, {
      publicText: PUBLIC_TEXTS.FILE_OUTSIDE_TABLE,
    });
  }
  return { bucket, name: decodePath(name) };
}

export function objectOf(url: string): { bucket: string; object: string } {
  const { bucket, name } = objectAt(url);
  // Google takes no such name, and in a request's path it would name the bucket.
  if (/^\.\.?$/.test(name))
    throw new WeirError('INVALID_ARGUMENT', `No object can be named ${displayUrl(url)}`);
  return { bucket, object: name };
}
