// AWS Signature Version 4, in the Authorization header or in the query string.
import { createHmac, hash, timingSafeEqual } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { KeyClaim } from '#lib/identity';
import { S3Error, type S3Code } from './s3-error.js';
import { pathEncoded, splitAt, uriEncoded, type S3Request } from './s3-request.js';

const ALGORITHM = 'AWS4-HMAC-SHA256';
const SKEW_MS = 15 * 60_000;
const LONGEST_EXPIRY_SECONDS = 7 * 86_400;
const CREDENTIAL = /^([^/]{1,128})\/((\d{8})\/[\w-]{0,64}\/s3\/aws4_request)$/;
const TIME = /^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z$/;
const EMPTY_PAYLOAD = hash('sha256', '');

/** By scope and secret. A client signs a day's requests with one key, which takes four HMACs to derive. */
const signingKeys = new LRUCache<string, Uint8Array>({ max: 1000 });

/** The parts of a signature, from either place. */
interface Parts {
  readonly malformed: S3Code;
  readonly credential: string | undefined;
  readonly signedHeaders: string | undefined;
  readonly signature: string | undefined;
  readonly time: string | undefined;
  readonly sessionToken: string | undefined;
  readonly payloadHash: string;
  /** Only of a presigned URL. */
  readonly lifetimeMs?: number;
}

/** Checks all that needs no secret. */
export function claimOf(request: S3Request, now = Date.now()): KeyClaim {
  const parts = partsOf(request);
  const { malformed, signedHeaders = '', signature = '', time = '', sessionToken } = parts;
  const [, accessKeyId, scope, day] = CREDENTIAL.exec(parts.credential ?? '') ?? [];
  if (!accessKeyId || !scope)
    throw new S3Error(malformed, 'The credential must be like KEY/20240131/REGION/s3/aws4_request.');
  if (!/^[\da-f]{64}$/.test(signature))
    throw new S3Error(malformed, 'The signature must be 64 hexadecimal digits.');
  const signedAt = TIME.test(time) ? Date.parse(time.replace(TIME, '$1-$2-$3T$4:$5:$6Z')) : Number.NaN;
  if (Number.isNaN(signedAt))
    throw new S3Error('AccessDenied', 'The request needs an X-Amz-Date like 20240131T120000Z.');
  if (day !== time.slice(0, 8))
    throw new S3Error(malformed, "The credential's day is not that of the request.");
  requireTimely(now - signedAt, parts.lifetimeMs);

  const names = signedHeaders.split(';');
  const unsigned = ['host', ...request.headers.keys()].some(
    (name) => /^(host$|x-amz-(?!content-sha256$))/.test(name) && !names.includes(name),
  );
  if (unsigned) throw new S3Error('AccessDenied', 'Host and every x-amz- header must be signed.');
  if (new Set(names).size < names.length) throw new S3Error(malformed, 'A signed header is named twice.');

  // Node gives the bytes of a header as Latin-1, and the rest is ASCII.
  const digest = hash('sha256', Buffer.from(canonical(request, names, parts.payloadHash), 'latin1'));
  const text = [ALGORITHM, time, scope, digest].join('\n');
  const isSignedWith = (secret: string): boolean =>
    timingSafeEqual(hmac(signingKeyOf(secret, scope), text), Buffer.from(signature, 'hex'));
  return { accessKeyId, sessionToken, isSignedWith };
}

const hmac = (key: Uint8Array, text: string): Uint8Array => createHmac('sha256', key).update(text).digest();

function signingKeyOf(secret: string, scope: string): Uint8Array {
  const name = `${scope} ${secret}`;
  let key = signingKeys.get(name);
  if (!key) signingKeys.set(name, (key = scope.split('/').reduce(hmac, Buffer.from(`AWS4${secret}`))));
  return key;
}

function partsOf(request: S3Request): Parts {
  const header = request.headers.get('authorization');
  const isPresigned = request.query.has('X-Amz-Algorithm') || request.query.has('X-Amz-Signature');
  if (header !== undefined && isPresigned)
    throw new S3Error(
      'InvalidArgument',
      'Sign either the Authorization header or the query string, not both.',
    );
  if (header !== undefined) return fromHeader(header, request);
  if (isPresigned) return fromQuery(request);
  if (request.query.has('AWSAccessKeyId')) throw otherAlgorithm();
  throw new S3Error(
    'AccessDenied',
    'The request is not signed. CREATE ACCESS KEY gives a key to sign it with.',
  );
}

function fromHeader(header: string, { headers }: S3Request): Parts {
  const malformed = 'AuthorizationHeaderMalformed';
  const [algorithm, rest] = splitAt(header, ' ');
  if (algorithm !== ALGORITHM) throw otherAlgorithm();
  const pairs = rest.split(',').map((pair) => splitAt(pair.trim(), '='));
  if (pairs.length !== 3)
    throw new S3Error(malformed, 'The header takes Credential, SignedHeaders and Signature.');
  const fields = new Map(pairs);
  return {
    malformed,
    credential: fields.get('Credential'),
    signedHeaders: fields.get('SignedHeaders'),
    signature: fields.get('Signature'),
    time: headers.get('x-amz-date') ?? compactTime(headers.get('date')),
    sessionToken: headers.get('x-amz-security-token'),
    payloadHash: headers.get('x-amz-content-sha256') ?? EMPTY_PAYLOAD,
  };
}

function fromQuery({ query }: S3Request): Parts {
  const malformed = 'AuthorizationQueryParametersError';
  if (query.get('X-Amz-Algorithm') !== ALGORITHM)
    throw new S3Error(malformed, `X-Amz-Algorithm must be ${ALGORITHM}.`);
  const seconds = query.get('X-Amz-Expires') ?? '';
  if (!/^\d{1,6}$/.test(seconds) || Number(seconds) > LONGEST_EXPIRY_SECONDS)
    throw new S3Error(malformed, `X-Amz-Expires must be at most ${LONGEST_EXPIRY_SECONDS} seconds.`);
  return {
    malformed,
    credential: query.get('X-Amz-Credential'),
    signedHeaders: query.get('X-Amz-SignedHeaders'),
    signature: query.get('X-Amz-Signature'),
    time: query.get('X-Amz-Date'),
    sessionToken: query.get('X-Amz-Security-Token'),
    payloadHash: query.get('X-Amz-Content-Sha256') ?? 'UNSIGNED-PAYLOAD',
    lifetimeMs: Number(seconds) * 1000,
  };
}

function requireTimely(ageMs: number, lifetimeMs: number | undefined): void {
  if (lifetimeMs !== undefined && ageMs > lifetimeMs)
    throw new S3Error('AccessDenied', 'Request has expired');
  if (-ageMs > SKEW_MS || (lifetimeMs === undefined && ageMs > SKEW_MS))
    throw new S3Error(
      'RequestTimeTooSkewed',
      "The request's time is more than 15 minutes from the server's.",
    );
}

function canonical(
  { method, path, query, headers }: S3Request,
  names: readonly string[],
  payloadHash: string,
): string {
  const parameters = [...query]
    .filter(([name]) => name !== 'X-Amz-Signature')
    .map(([name, value]) => [uriEncoded(name), uriEncoded(value)] as const)
    .sort(([a], [b]) => (a < b ? -1 : 1));
  return [
    method,
    pathEncoded(path),
    parameters.map((pair) => pair.join('=')).join('&'),
    names.map((name) => `${name}:${headers.get(name) ?? ''}\n`).join(''),
    names.join(';'),
    payloadHash,
  ].join('\n');
}

function compactTime(httpDate: string | undefined): string | undefined {
  return new Date(httpDate ?? '').toJSON()?.replaceAll(/[-:]|\.\d+/g, '');
}

function otherAlgorithm(): S3Error {
  return new S3Error('InvalidRequest', `The authorization mechanism is not supported. Use ${ALGORITHM}.`);
}
