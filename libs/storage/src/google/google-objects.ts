import type { Readable } from 'node:stream';
import type { MethodOptions, storage_v1 } from '@googleapis/storage';
import { WeirError } from '#lib/errors';
import { downloadTo } from '../download.js';
import { displayUrl, encodePath, folderPrefix } from '../location.js';
import { exactly, replacedWhileRead, wrongRange } from '../pinned-read.js';
import { collect, readAhead } from '../read-ahead.js';
import type { ByteRange, FileEntry, RangeConsumer } from '../storage.js';
import { readRange, withProgress } from '../transfer.js';
import {
  type Call,
  type GoogleConnection,
  objectAt,
  objectOf,
  type Request,
  resourceOf,
} from './google-connection.js';
import { isRefusal } from './google-failures.js';

// Operations shared by objects and their generations.

const DELETES_AT_ONCE = 16;

export type GoogleObject = storage_v1.Schema$Object;
type Query = storage_v1.Params$Resource$Objects$List;

export interface Page {
  readonly items: readonly GoogleObject[];
  readonly prefixes: readonly string[];
  readonly nextPageToken?: string | null | undefined;
}

const PAGE_FIELDS =
  'kind,nextPageToken,prefixes,items(name,generation,size,timeCreated,timeDeleted,softDeleteTime,hardDeleteTime)';

interface Target {
  readonly url: string;
  readonly versionId?: string;
}

export const urlOf = (folderUrl: string, name: string): string =>
  `gs://${objectAt(folderUrl).bucket}/${encodePath(name)}`;

export async function requestPage(call: Call, folderUrl: string, query: Query): Promise<Page> {
  const { bucket, name: prefix } = objectAt(folderPrefix(folderUrl));
  const all = { bucket, prefix, maxResults: 1000, fields: PAGE_FIELDS, prettyPrint: false, ...query };
  const page = await resourceOf(call, 'objects', ({ objects }, options) => objects.list(all, options));
  return { items: page.items ?? [], prefixes: page.prefixes ?? [], nextPageToken: page.nextPageToken };
}

export async function* pagesOf(
  google: GoogleConnection,
  folderUrl: string,
  query: Query,
): AsyncIterable<Page> {
  let pageToken: string | undefined;
  do {
    const list = (call: Call): Promise<Page> => requestPage(call, folderUrl, { ...query, pageToken });
    const page = await google.call('list', folderUrl, list, { permission: 'storage.objects.list' });
    yield page;
    pageToken = page.nextPageToken ?? undefined;
  } while (pageToken);
}

export function readObject(
  google: GoogleConnection,
  target: Target,
  range: ByteRange | undefined,
): Promise<Uint8Array> {
  return readRange<Call>(range, {
    send: (work) => google.call('read', target.url, work),
    open: (call) => chunksOf(call, target, range),
    isPastEnd: (error) => isRefusal(error, 416),
  });
}

export function streamObjectRange<T>(
  google: GoogleConnection,
  { url, etag: generation }: FileEntry,
  range: ByteRange,
  consume: RangeConsumer<T>,
  signal: AbortSignal | undefined,
): Promise<T> {
  const stream = async (call: Call): Promise<T> => {
    const { headers, body } = await requestBytes(call, url, { ifGenerationMatch: generation }, range).catch(
      (error: unknown) => {
        throw isRefusal(error, 412, 416) ? replacedWhileRead(url) : error;
      },
    );
    try {
      // Emulators ignore the condition.
      if (generation && (headers.get('x-goog-generation') ?? generation) !== generation)
        throw replacedWhileRead(url);
      return await consume(exactly(url, range, withProgress(call, body)));
    } finally {
      // A body that nobody reads would hold its connection.
      body.destroy();
    }
  };
  return google.call('read', url, stream, { signal });
}

export function downloadObject(google: GoogleConnection, target: Target, path: string): Promise<void> {
  return downloadTo(path, (save) =>
    google.call('download', target.url, (call) => save(chunksOf(call, target))),
  );
}

export async function deleteObjects(google: GoogleConnection, targets: readonly Target[]): Promise<void> {
  const deleteOne = ({ url, versionId: generation }: Target): Promise<void> =>
    google.call(
      'delete',
      url,
      (call) =>
        requestDelete(call, ({ objects }, options) =>
          objects.delete({ ...objectOf(url), generation }, options),
        ),
      {
        permission: 'storage.objects.delete',
      },
    );
  await collect(readAhead(targets, DELETES_AT_ONCE, deleteOne));
}

export async function requestDelete(call: Call, request: Request<void>): Promise<void> {
  try {
    await call.request(request);
  } catch (error) {
    if (!isRefusal(error, 404)) throw error;
  }
}

/** The SDK always accepts gzip, to which Google may answer with the whole object in place of the range. */
const asStored: MethodOptions['adapter'] = (request, send) => {
  request.headers.set('accept-encoding', 'identity');
  return send(request);
};

async function requestBytes(
  call: Call,
  url: string,
  query: storage_v1.Params$Resource$Objects$Get,
  range?: ByteRange,
): Promise<{ headers: Headers; body: Readable }> {
  const asked = range && { range: `bytes=${range.start}-${Number.isFinite(range.end) ? range.end - 1 : ''}` };
  const reply = await call.request(({ objects }, options) =>
    objects.get(
      { ...objectOf(url), alt: 'media', ...query },
      { ...options, headers: { ...options.headers, ...asked }, responseType: 'stream', adapter: asStored },
    ),
  );
  const [headers, body] = [new Headers(reply.headers as Headers), reply.data];
  const problem = problemWith(headers, url, range);
  if (!problem) return { headers, body };
  body.destroy();
  throw problem;
}

function problemWith(headers: Headers, url: string, range?: ByteRange): WeirError | undefined {
  // Google unzips such an object as it sends it, so its size is wrong and every range is the whole of it.
  if ([headers.get('x-goog-stored-content-encoding'), headers.get('content-encoding')].includes('gzip')) {
    const problem = `Cannot read ${displayUrl(url)}: it is stored with Content-Encoding: gzip`;
    return new WeirError('NOT_SUPPORTED', problem, { suggestion: 'Upload it again without compression.' });
  }
  const start = Number(/\d+/.exec(headers.get('content-range') ?? '0')?.[0]);
  return range && start !== range.start ? wrongRange(url) : undefined;
}

async function* chunksOf(
  call: Call,
  { url, versionId }: Target,
  range?: ByteRange,
): AsyncIterable<Uint8Array> {
  yield* withProgress(call, (await requestBytes(call, url, { generation: versionId }, range)).body);
}
