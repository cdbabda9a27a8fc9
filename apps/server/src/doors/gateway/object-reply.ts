import type { FastifyReply } from 'fastify';
import type { BucketObject } from '#lib/governed-read';
import { requestedRange } from '../../http/byte-range.js';
import { streamReply, writeHead } from '../../http/stream-reply.js';
import { S3Error } from './s3-error.js';
import type { S3Request } from './s3-request.js';

/** GetObject and HeadObject, with their ranges and conditions. */
export async function sendObject(
  object: BucketObject,
  { method, headers }: S3Request,
  reply: FastifyReply,
): Promise<void> {
  const validators = { etag: `"${object.etag}"`, 'last-modified': object.modifiedAt.toUTCString() };
  const matches = (name: string): boolean | undefined =>
    headers
      .get(name)
      ?.split(',')
      .some((tag) => ['*', object.etag].includes(tag.trim().replaceAll(/^(W\/)?"|"$/g, '')));
  const isNewerThan = (name: string): boolean | undefined => {
    const since = Date.parse(headers.get(name) ?? '');
    return Number.isNaN(since) ? undefined : Date.parse(validators['last-modified']) > since;
  };
  if (!(matches('if-match') ?? !isNewerThan('if-unmodified-since')))
    throw new S3Error('PreconditionFailed', 'At least one of the preconditions did not hold.');
  if (matches('if-none-match') ?? isNewerThan('if-modified-since') === false) {
    writeHead(reply, 304, validators).end();
    return;
  }

  // A policy can change the log at the same time of day, so only the tag vouches for a part.
  const range = requestedRange(matches('if-range') === false ? undefined : headers.get('range'), object.size);
  if (range === 'malformed')
    throw new S3Error('InvalidArgument', 'The Range header must be like bytes=0-99.');
  if (range === 'unsatisfiable') {
    reply.header('content-range', `bytes */${object.size}`);
    throw new S3Error('InvalidRange', 'The requested range is not satisfiable.');
  }
  const { start, end } = range ?? { start: 0, end: object.size };
  const status = range ? 206 : 200;
  const head = {
    ...validators,
    'content-type': 'application/octet-stream',
    'content-length': end - start,
    'accept-ranges': 'bytes',
    ...(range && { 'content-range': `bytes ${start}-${end - 1}/${object.size}` }),
  };
  if (method === 'HEAD') writeHead(reply, status, head).end();
  else await streamReply(reply, { status, headers: head, body: object.read({ start, end }) });
}
