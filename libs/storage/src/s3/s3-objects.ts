import { addAbortSignal, type Readable } from 'node:stream';
import { hasCode, WeirError } from '#lib/errors';
import { downloadTo } from '../download.js';
import { decodePath, displayUrl } from '../location.js';
import { exactly, replacedWhileRead, wrongRange } from '../pinned-read.js';
import { readRange, withProgress } from '../transfer.js';
import { modifiedAtOf, requestObject } from './object-request.js';
import { type Call, type CallOptions, objectAt, type S3Connection } from './s3-connection.js';
import { statusOf } from './s3-requests.js';
import type { ByteRange, FileEntry, RangeConsumer } from '../storage.js';

// Operations shared by objects and their versions.

const DELETES_PER_REQUEST = 1000;

interface Target {
  readonly url: string;
  readonly versionId?: string;
}

export function readObject(
  s3: S3Connection,
  target: Target,
  range: ByteRange | undefined,
): Promise<Uint8Array> {
  return readRange<Call>(range, {
    send: (work) => s3.call('read', target.url, work, optionsFor('GetObject', target)),
    open: (call) => chunksOf(call, range),
    isPastEnd: (error) => statusOf(error) === 416,
  });
}

export function streamObjectRange<T>(
  s3: S3Connection,
  file: FileEntry,
  range: ByteRange,
  consume: RangeConsumer<T>,
  signal: AbortSignal | undefined,
): Promise<T> {
  const stream = async (call: Call): Promise<T> => {
    const headers = { range: rangeHeader(range), ...(file.etag && { 'if-match': file.etag }) };
    const reply = await requestObject(call, 'GET', headers).catch((error: unknown) => {
      throw [412, 416].includes(statusOf(error) ?? 0) ? replacedWhileRead(file.url) : error;
    });
    const { body } = reply;
    try {
      // Some compatible stores ignore If-Match or Range, so the answer is checked too.
      const isSame = file.etag
        ? (reply.headers['etag'] ?? file.etag) === file.etag
        : modifiedAtOf(reply) === file.modifiedAt;
      if (!isSame) throw replacedWhileRead(file.url);
      if (Number(/\d+/.exec(reply.headers['content-range'] ?? '0')?.[0]) !== range.start)
        throw wrongRange(file.url);
      return await consume(exactly(file.url, range, chunksOfBody(call, body)));
    } finally {
      // A body that nobody reads would hold its connection.
      body.destroy();
    }
  };
  return s3.call('read', file.url, stream, { signal });
}

export function downloadObject(s3: S3Connection, target: Target, localPath: string): Promise<void> {
  return downloadTo(localPath, (save) =>
    s3.call('download', target.url, (call) => save(chunksOf(call)), optionsFor('GetObject', target)),
  );
}

export async function deleteObjects(s3: S3Connection, targets: readonly Target[]): Promise<void> {
  for (const bucket of new Set(targets.map(({ url }) => objectAt(url).Bucket))) {
    const inBucket = targets.filter(({ url }) => objectAt(url).Bucket === bucket);
    for (let start = 0; start < inBucket.length; start += DELETES_PER_REQUEST) {
      await deleteBatch(s3, inBucket.slice(start, start + DELETES_PER_REQUEST));
    }
  }
}

/** A key as a listing spells it. XML cannot carry every character, so listings are asked to encode keys. */
export function listedKey(page: { EncodingType?: string }, text = ''): string {
  return page.EncodingType ? decodePath(text.replaceAll('+', ' ')) : text;
}

/** A listing that stopped early would pass for an older version of the table, or for a finished erasure. */
export function assertContinues(folderUrl: string, isTruncated: boolean | undefined, next?: string): void {
  if (isTruncated === false || next) return;
  throw new WeirError(
    'STORAGE_UNAVAILABLE',
    `Cannot list ${displayUrl(folderUrl)}: the answer is incomplete`,
  );
}

async function deleteBatch(s3: S3Connection, targets: readonly Target[]): Promise<void> {
  const Objects = targets.map(({ url, versionId }) => ({ Key: objectAt(url).Key, VersionId: versionId }));
  const first = targets[0]!;
  const { Errors = [] } = await s3.call(
    'delete',
    first.url,
    ({ sdk, client, object: { Bucket }, abortSignal }) =>
      client.send(new sdk.DeleteObjectsCommand({ Bucket, Delete: { Objects, Quiet: true } }), {
        abortSignal,
      }),
    optionsFor('DeleteObject', first),
  );
  const failedKeys = new Set(Errors.map((error) => error.Key));
  const named = targets.filter(({ url }) => failedKeys.has(objectAt(url).Key));
  // An error that names none of the keys may be about any of them.
  const areAllNamed = new Set(named.map(({ url }) => url)).size === failedKeys.size;
  // Alone, each gets its own retries and its own error.
  for (const target of areAllNamed ? named : targets) {
    const deleteAlone = ({ sdk, client, object, abortSignal }: Call): Promise<unknown> =>
      client.send(new sdk.DeleteObjectCommand(object), { abortSignal });
    await s3
      .call('delete', target.url, deleteAlone, optionsFor('DeleteObject', target))
      .catch((error: unknown) => {
        if (!hasCode(error, 'PATH_NOT_FOUND')) throw error;
      });
  }
}

function optionsFor(operation: 'GetObject' | 'DeleteObject', { versionId }: Target): CallOptions {
  return versionId === undefined ? {} : { versionId, permission: `s3:${operation}Version` };
}

async function* chunksOf(call: Call, range?: ByteRange): AsyncIterable<Uint8Array> {
  const { body, statusCode } = await requestObject(call, 'GET', range && { range: rangeHeader(range) });
  if (!range || statusCode === 206) return yield* chunksOfBody(call, body);
  // OSS sends the whole object for a range that passes its end.
  let offset = 0;
  for await (const chunk of chunksOfBody(call, body)) {
    if (offset + chunk.length > range.start)
      yield chunk.subarray(Math.max(range.start - offset, 0), range.end - offset);
    offset += chunk.length;
    if (offset >= range.end) return;
  }
}

function chunksOfBody(call: Call, body: Readable): AsyncIterable<Uint8Array> {
  return withProgress(call, addAbortSignal(call.abortSignal, body));
}

function rangeHeader({ start, end }: ByteRange): string {
  return `bytes=${start}-${Number.isFinite(end) ? end - 1 : ''}`;
}
