import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import type { S3Client } from '@aws-sdk/client-s3';
import type { Call } from './s3-connection.js';

// A table is read in thousands of small requests, and an SDK command costs several times the CPU of the request
// itself. So GET and HEAD use the SDK's address, signer and connections without its middleware.

const EMPTY_BODY_SHA256 = 'e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855';
const SAMPLE_KEY = 'k';

export interface ObjectReply {
  readonly statusCode: number;
  readonly headers: Readonly<Record<string, string | undefined>>;
  /** It holds its connection until it is read or destroyed. */
  readonly body: Readable;
}

interface Bucket {
  /** Its path is what comes before a key. */
  readonly url: URL;
  readonly scope: { readonly signingRegion: string; readonly signingService: string };
  readonly signer: Awaited<ReturnType<S3Client['config']['signer']>>;
}

const buckets = new WeakMap<S3Client, Map<string, Promise<Bucket>>>();

/** Any status but a success is thrown, in the form of the SDK's errors. */
export async function requestObject(
  call: Call,
  method: 'GET' | 'HEAD',
  headers: Record<string, string> = {},
): Promise<ObjectReply> {
  const { client, object, abortSignal } = call;
  const { url, scope, signer } = await bucketOf(call);
  const query: Record<string, string> = object.VersionId === undefined ? {} : { versionId: object.VersionId };
  const request = await signer.sign(
    {
      method,
      protocol: url.protocol,
      hostname: url.hostname,
      port: url.port ? Number(url.port) : undefined,
      path: url.pathname + encodeKey(object.Key),
      query,
      headers: { ...headers, host: url.host, 'x-amz-content-sha256': EMPTY_BODY_SHA256 },
    },
    { ...scope, signingDate: new Date(Date.now() + client.config.systemClockOffset) },
  );
  const { response } = await client.config.requestHandler.handle(request, { abortSignal });
  const reply = response as ObjectReply;
  if (reply.statusCode >= 300) throw await failureOf(reply);
  return reply;
}

/** Milliseconds since 1970, or 0 where the store does not say. */
export const modifiedAtOf = ({ headers }: ObjectReply): number =>
  Date.parse(headers['last-modified'] ?? '') || 0;

function bucketOf(call: Call): Promise<Bucket> {
  const { client, object } = call;
  const known = buckets.get(client) ?? new Map<string, Promise<Bucket>>();
  buckets.set(client, known);
  const bucket =
    known.get(object.Bucket) ??
    locate(call).catch((error: unknown) => {
      known.delete(object.Bucket);
      throw error;
    });
  known.set(object.Bucket, bucket);
  return bucket;
}

/** A presigned URL, which is never sent, shows where the SDK would send a request and how it would sign it. */
async function locate({ sdk, client, object }: Call): Promise<Bucket> {
  const { getSignedUrl } = await import('@aws-sdk/s3-request-presigner');
  const sample = new sdk.GetObjectCommand({ Bucket: object.Bucket, Key: SAMPLE_KEY });
  const { origin, pathname, searchParams } = new URL(await getSignedUrl(client, sample));
  const [signingRegion, signingService] = searchParams.get('X-Amz-Credential')!.split('/').slice(-3);
  return {
    url: new URL(origin + pathname.slice(0, -SAMPLE_KEY.length)),
    scope: { signingRegion: signingRegion!, signingService: signingService! },
    signer: await client.config.signer(),
  };
}

/** A signature needs every character but the unreserved ones escaped. */
function encodeKey(key: string): string {
  return encodeURIComponent(key)
    .replaceAll('%2F', '/')
    .replaceAll(/[!'()*]/g, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`);
}

async function failureOf({ statusCode, headers, body }: ObjectReply): Promise<Error> {
  const xml = await text(body);
  return Object.assign(new Error(/<Message>([^<]*)/.exec(xml)?.[1]), {
    name: /<Code>([^<]*)/.exec(xml)?.[1] ?? (statusCode === 404 ? 'NotFound' : 'Unknown'),
    $metadata: { httpStatusCode: statusCode },
    $response: { headers },
  });
}
