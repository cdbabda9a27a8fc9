import { createWriteStream } from 'node:fs';
import fs from 'node:fs/promises';
import { addAbortSignal, type Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { CompletedPart, S3Client } from '@aws-sdk/client-s3';
import { hasCode, WeirError } from '#lib/errors';
import { LocalStorage } from './local-storage.js';
import { decodePath, displayUrl, encodePath, folderPrefix, normalizeLocation } from './location.js';
import { collect, readAhead } from './read-ahead.js';
import { assertValidOptions, connect, DEFAULT_TIMEOUT_MS, type S3Options, type S3Sdk } from './s3-client.js';
import { type Attempt, isNoSuchKey, statusOf, withRetries } from './s3-requests.js';
import type { ByteRange, FileEntry, ListOptions, Storage } from './storage.js';

const PART_BYTES = 16 * 1024 * 1024;
const PARTS_AT_ONCE = 4;
const DELETES_PER_REQUEST = 1000;

interface Call extends Attempt {
  readonly sdk: S3Sdk;
  readonly client: S3Client;
  readonly object: { readonly Bucket: string; readonly Key: string };
}

/** Amazon S3, or anything that speaks its protocol. */
export class S3Storage implements Storage {
  // Private to the language, so that logging this object shows no keys.
  readonly #options: S3Options;
  #connection: ReturnType<typeof connect> | undefined;

  constructor(options: S3Options = {}) {
    assertValidOptions(options);
    this.#options = options;
  }

  async *list(
    folderUrl: string,
    { recursive = false, startAfter }: ListOptions = {},
  ): AsyncIterable<FileEntry> {
    const { Bucket, Key: Prefix } = objectAt(folderPrefix(folderUrl));
    const query = {
      Bucket,
      Prefix,
      Delimiter: recursive ? undefined : '/',
      StartAfter: startAfter && objectAt(startAfter).Key,
      // XML cannot carry every character that a key may hold.
      EncodingType: 'url' as const,
    };
    let ContinuationToken: string | undefined;
    do {
      const page = await this.call('list', folderUrl, ({ sdk, client, abortSignal }) =>
        client.send(new sdk.ListObjectsV2Command({ ...query, ContinuationToken }), { abortSignal }),
      );
      const keyOf = (text = ''): string => (page.EncodingType ? decodePath(text.replaceAll('+', ' ')) : text);
      const urlOf = (key: string): string => `s3://${Bucket}/${encodePath(key)}`;
      const entries: FileEntry[] = [];
      for (const { Key, Size = 0, LastModified, ETag } of page.Contents ?? []) {
        const key = keyOf(Key);
        if (!key.endsWith('/')) entries.push(fileEntry(urlOf(key), Size, LastModified, ETag));
      }
      for (const folder of page.CommonPrefixes ?? []) {
        const url = urlOf(keyOf(folder.Prefix).slice(0, -1));
        if (!url.endsWith('/')) entries.push({ url, size: 0, modifiedAt: 0, isFolder: true });
      }
      // A listing that stopped early would pass for an older version of the table.
      if (page.IsTruncated !== false && !page.NextContinuationToken) {
        throw new WeirError(
          'STORAGE_UNAVAILABLE',
          `Cannot list ${displayUrl(folderUrl)}: the answer is incomplete`,
        );
      }
      yield* entries.sort((a, b) => (a.url < b.url ? -1 : 1));
      ContinuationToken = page.IsTruncated === false ? undefined : page.NextContinuationToken;
    } while (ContinuationToken);
  }

  head(url: string): Promise<FileEntry | undefined> {
    return this.call('find', url, async ({ sdk, client, object, abortSignal }) => {
      if (object.Key === '') return undefined;
      try {
        const found = await client.send(new sdk.HeadObjectCommand(object), { abortSignal });
        return fileEntry(url, found.ContentLength ?? 0, found.LastModified, found.ETag);
      } catch (error) {
        if (isNoSuchKey(error)) return undefined;
        throw error;
      }
    });
  }

  async read(url: string, range?: ByteRange): Promise<Uint8Array> {
    if (range && range.end <= range.start) return new Uint8Array();
    return this.call('read', url, async (call) => {
      try {
        return Buffer.concat(await collect(chunksOf(call, range)));
      } catch (error) {
        if (statusOf(error) === 416) return new Uint8Array();
        throw error;
      }
    });
  }

  signedUrl(url: string, seconds: number): Promise<{ url: string; expiresAt: Date }> {
    return this.call('sign a URL for', url, async ({ sdk, client, object }) => {
      const { getSignedUrl } = await import('@aws-sdk/s3-request-presigner');
      // A URL ends with the temporary credentials that signed it.
      const { expiration } = await client.config.credentials();
      const expiresAt = new Date(Math.min(Date.now() + seconds * 1000, expiration?.getTime() ?? Infinity));
      const signed = await getSignedUrl(client, new sdk.GetObjectCommand(object), { expiresIn: seconds });
      return { url: signed, expiresAt };
    });
  }

  async download(url: string, localPath: string): Promise<void> {
    try {
      await this.call('download', url, (call) => pipeline(chunksOf(call), createWriteStream(localPath)));
    } catch (error) {
      await fs.rm(localPath, { force: true });
      throw error;
    }
  }

  async upload(localPath: string, url: string): Promise<void> {
    const [local, source] = [new LocalStorage(), normalizeLocation(localPath)];
    const size = (await local.head(source))?.size ?? 0;
    if (size <= PART_BYTES) return this.put(url, await local.read(source));

    const { UploadId } = await this.call('write', url, ({ sdk, client, object, abortSignal }) =>
      client.send(new sdk.CreateMultipartUploadCommand(object), { abortSignal }),
    );
    const sendPart = async (PartNumber: number): Promise<CompletedPart> => {
      const Body = await local.read(source, {
        start: (PartNumber - 1) * PART_BYTES,
        end: PartNumber * PART_BYTES,
      });
      const { ETag } = await this.call(
        'write',
        url,
        ({ sdk, client, object, abortSignal }) =>
          client.send(new sdk.UploadPartCommand({ ...object, UploadId, PartNumber, Body }), { abortSignal }),
        Body.length,
      );
      return { PartNumber, ETag };
    };
    try {
      const numbers = Array.from({ length: Math.ceil(size / PART_BYTES) }, (_, index) => index + 1);
      const MultipartUpload = { Parts: await collect(readAhead(numbers, PARTS_AT_ONCE, sendPart)) };
      await this.call('write', url, ({ sdk, client, object, abortSignal }) =>
        client.send(new sdk.CompleteMultipartUploadCommand({ ...object, UploadId, MultipartUpload }), {
          abortSignal,
        }),
      );
    } catch (error) {
      await this.call('write', url, ({ sdk, client, object, abortSignal }) =>
        client.send(new sdk.AbortMultipartUploadCommand({ ...object, UploadId }), { abortSignal }),
      ).catch(() => {});
      throw error;
    }
  }

  /** Where an answer was lost and the file then exists, its content says whose write it was. */
  async putIfAbsent(url: string, Body: Uint8Array): Promise<boolean> {
    const write = async ({
      sdk,
      client,
      object,
      abortSignal,
      isRepeat,
    }: Call): Promise<boolean | 'unsure'> => {
      try {
        await client.send(new sdk.PutObjectCommand({ ...object, Body, IfNoneMatch: '*' }), { abortSignal });
        return true;
      } catch (error) {
        if (statusOf(error) !== 412) throw error;
        return isRepeat && 'unsure';
      }
    };
    const outcome = await this.call('write', url, write, Body.length);
    return outcome === 'unsure' ? Buffer.compare(await this.read(url), Body) === 0 : outcome;
  }

  async put(url: string, Body: Uint8Array): Promise<void> {
    const write = ({ sdk, client, object, abortSignal }: Call): Promise<unknown> =>
      client.send(new sdk.PutObjectCommand({ ...object, Body }), { abortSignal });
    await this.call('write', url, write, Body.length);
  }

  async delete(urls: readonly string[]): Promise<void> {
    for (const bucket of new Set(urls.map((url) => objectAt(url).Bucket))) {
      const inBucket = urls.filter((url) => objectAt(url).Bucket === bucket);
      for (let start = 0; start < inBucket.length; start += DELETES_PER_REQUEST) {
        await this.deleteBatch(inBucket.slice(start, start + DELETES_PER_REQUEST));
      }
    }
  }

  close(): void {
    void this.#connection?.then(({ client }) => client.destroy()).catch(() => {});
    this.#connection = undefined;
  }

  private async deleteBatch(urls: readonly string[]): Promise<void> {
    const Delete = { Objects: urls.map((url) => ({ Key: objectAt(url).Key })), Quiet: true };
    const { Errors = [] } = await this.call('delete', urls[0]!, ({ sdk, client, object, abortSignal }) =>
      client.send(new sdk.DeleteObjectsCommand({ Bucket: object.Bucket, Delete }), { abortSignal }),
    );
    // Alone, each gets its own retries and its own error.
    const failed = new Set(Errors.map((error) => error.Key));
    for (const url of urls.filter((candidate) => failed.has(objectAt(candidate).Key))) {
      await this.call('delete', url, ({ sdk, client, object, abortSignal }) =>
        client.send(new sdk.DeleteObjectCommand(object), { abortSignal }),
      ).catch((error: unknown) => {
        if (!hasCode(error, 'PATH_NOT_FOUND')) throw error;
      });
    }
  }

  /** The SDK reports no progress while it sends, so each megabyte sent adds a tenth of the time-out. */
  private async call<T>(
    verb: string,
    url: string,
    send: (call: Call) => Promise<T>,
    sentBytes = 0,
  ): Promise<T> {
    const object = objectAt(url);
    const connection = await (this.#connection ??= connect(this.#options));
    const timeoutMs = Math.round((this.#options.timeoutMs ?? DEFAULT_TIMEOUT_MS) * (1 + sentBytes / 1e7));
    return withRetries({ verb, url, timeoutMs }, (attempt) => send({ ...connection, ...attempt, object }));
  }
}

function objectAt(url: string): Call['object'] {
  const [, Bucket, key = ''] = /^s3:\/\/([^/]+)\/?(.*)$/s.exec(url) ?? [];
  if (!Bucket) throw new WeirError('INVALID_ARGUMENT', `${displayUrl(url)} is not an S3 location`);
  return { Bucket, Key: decodePath(key) };
}

function fileEntry(
  url: string,
  size: number,
  modified: Date | undefined,
  etag: string | undefined,
): FileEntry {
  return { url, size, modifiedAt: modified?.getTime() ?? 0, isFolder: false, etag };
}

async function* chunksOf(call: Call, range?: ByteRange): AsyncIterable<Buffer> {
  const { sdk, client, object, abortSignal } = call;
  const Range = range && `bytes=${range.start}-${Number.isFinite(range.end) ? range.end - 1 : ''}`;
  const { Body } = await client.send(new sdk.GetObjectCommand({ ...object, Range }), { abortSignal });
  for await (const chunk of addAbortSignal(abortSignal, Body as Readable)) {
    call.progress();
    yield chunk as Buffer;
  }
}
