import { addAbortSignal, type Readable } from 'node:stream';
import { downloadTo } from '../download.js';
import { exactly, replacedWhileRead, wrongRange } from '../pinned-read.js';
import type { ByteRange, FileEntry, RangeConsumer } from '../storage.js';
import { readRange, withProgress } from '../transfer.js';
import { blobNameOf } from './azure-address.js';
import type { AzureConnection, Call, Query } from './azure-connection.js';
import { ignoring, statusOf } from './azure-failures.js';
import { isFolderBlob } from './blob-listing.js';

// Reads of a blob, or of the version or snapshot that `query` names.

export function headBlob(azure: AzureConnection, url: string): Promise<FileEntry | undefined> {
  return azure.call('find', url, async ({ askBlob }) => {
    if (blobNameOf(url) === '') return undefined;
    const headers = (await askBlob('HEAD').catch(ignoring(404)))?.headers;
    if (!headers) return undefined;
    return {
      url,
      size: Number(headers.get('content-length') ?? 0),
      modifiedAt: Date.parse(headers.get('last-modified') ?? '') || 0,
      isFolder: isFolderBlob({ hdi_isfolder: headers.get('x-ms-meta-hdi_isfolder') ?? '' }),
      etag: headers.get('etag'),
    };
  });
}

export function readBlob(
  azure: AzureConnection,
  url: string,
  range: ByteRange | undefined,
  query?: Query,
): Promise<Uint8Array> {
  return readRange<Call>(range, {
    send: (work) => azure.call('read', url, work),
    open: (call) => chunksOf(call, range, query),
    isPastEnd: (error) => statusOf(error) === 416,
  });
}

export function streamBlobRange<T>(
  azure: AzureConnection,
  file: FileEntry,
  range: ByteRange,
  consume: RangeConsumer<T>,
  signal: AbortSignal | undefined,
): Promise<T> {
  const stream = async (call: Call): Promise<T> => {
    const { body, etag, contentRange } = await open(call, range, {}, file.etag).catch((error: unknown) => {
      throw [412, 416].includes(statusOf(error) ?? 0) ? replacedWhileRead(file.url) : error;
    });
    try {
      // A proxy may drop If-Match or the range, so the answer is checked too.
      if (etag !== file.etag) throw replacedWhileRead(file.url);
      if (Number(/\d+/.exec(contentRange ?? '0')?.[0]) !== range.start) throw wrongRange(file.url);
      return await consume(exactly(file.url, range, chunksOfBody(call, body)));
    } finally {
      // A body that nobody reads would hold its connection.
      body.destroy();
    }
  };
  return azure.call('read', file.url, stream, { signal });
}

export function downloadBlob(
  azure: AzureConnection,
  url: string,
  localPath: string,
  query?: Query,
): Promise<void> {
  return downloadTo(localPath, (save) =>
    azure.call('download', url, (call) => save(chunksOf(call, undefined, query))),
  );
}

async function open(
  { askBlob }: Call,
  { start, end }: ByteRange = { start: 0, end: Infinity },
  query?: Query,
  ifMatch?: string,
): Promise<{ body: Readable; etag?: string; contentRange?: string }> {
  const last = Number.isFinite(end) ? end - 1 : '';
  const { readableStreamBody, headers } = await askBlob('GET', query, {
    ...((start > 0 || last !== '') && { 'x-ms-range': `bytes=${start}-${last}` }),
    ...(ifMatch !== undefined && { 'if-match': ifMatch }),
  });
  // It may break before anyone reads it, and the reader then gets the error.
  const body = (readableStreamBody as Readable).on('error', () => {});
  const etag = headers.get('etag');
  // Without a length, a body that broke off would pass for a whole one. Without a tag, it is not the blob.
  if (etag === undefined || !headers.has('content-length')) {
    body.destroy();
    throw new Error('The answer is not a blob');
  }
  return { body, etag, contentRange: headers.get('content-range') };
}

async function* chunksOf(call: Call, range?: ByteRange, query?: Query): AsyncIterable<Uint8Array> {
  yield* chunksOfBody(call, (await open(call, range, query)).body);
}

function chunksOfBody(call: Call, body: Readable): AsyncIterable<Uint8Array> {
  return withProgress(call, addAbortSignal(call.abortSignal, body));
}
