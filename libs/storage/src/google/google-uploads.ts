import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { Readable } from 'node:stream';
import type { MethodOptions } from '@googleapis/storage';
import { withProgress } from '../transfer.js';
import { type Call, type GoogleConnection, objectOf, resourceOf } from './google-connection.js';

// A file of any size is sent in one request, of which Google keeps all or nothing. After a crash, it would keep a
// resumable upload's bytes for a week, where no listing and so no erasure could find them.

const CONTENT_TYPE = 'application/octet-stream';
const CHUNK_BYTES = 2 ** 20;

interface Content {
  /** Google stores nothing whose MD5 differs. */
  readonly md5Hash: string;
  chunks(): Iterable<Uint8Array> | AsyncIterable<Uint8Array>;
}

export function contentOf(bytes: Uint8Array): Content {
  return { md5Hash: createHash('md5').update(bytes).digest('base64'), chunks: () => [bytes] };
}

/** After an early refusal, the SDK would keep the request and its connection open. */
const endingWithAnswer: MethodOptions['adapter'] = (request, send) =>
  send(request).finally(() => (request.data as Readable).destroy());

export async function requestWrite(
  call: Call,
  url: string,
  { md5Hash, chunks }: Content,
  ifGenerationMatch?: '0',
): Promise<void> {
  const { bucket, object: name } = objectOf(url);
  const requestBody = { name, contentType: CONTENT_TYPE, md5Hash };
  // The SDK does not hear of a body's failure, and the request then ends by its time-out.
  const body = Readable.from(withProgress(call, chunks()), { objectMode: false }).on('error', () => {});
  try {
    await resourceOf(call, 'object', ({ objects }, options) =>
      objects.insert(
        { bucket, ifGenerationMatch, requestBody, media: { mimeType: CONTENT_TYPE, body } },
        { ...options, adapter: endingWithAnswer },
      ),
    );
  } finally {
    body.destroy();
  }
}

export async function uploadFile(google: GoogleConnection, localPath: string, url: string): Promise<void> {
  async function* chunks(): AsyncIterable<Uint8Array> {
    yield* createReadStream(localPath, { highWaterMark: CHUNK_BYTES });
  }
  const hash = createHash('md5');
  for await (const chunk of chunks()) hash.update(chunk);
  const md5Hash = hash.digest('base64');
  await google.call('write', url, (call) => requestWrite(call, url, { md5Hash, chunks }));
}
