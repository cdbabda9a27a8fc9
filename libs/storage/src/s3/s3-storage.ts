import { createHash } from 'node:crypto';
import type { CompletedPart } from '@aws-sdk/client-s3';
import { LocalStorage } from '../local/local-storage.js';
import { encodePath, folderPrefix, localUrlOf, originOf } from '../location.js';
import { OSS } from '../oss/oss-dialect.js';
import { isOssEndpoint } from '../oss/oss-endpoints.js';
import { collect, readAhead } from '../read-ahead.js';
import { createOnce } from '../requests.js';
import type { Dialect } from './dialect.js';
import { modifiedAtOf, requestObject } from './object-request.js';
import { ANY_STORE, GOOGLE, isGoogleEndpoint } from './other-stores.js';
import { assertValidOptions, type S3Options } from './s3-client.js';
import { type Call, objectAt, S3Connection } from './s3-connection.js';
import {
  assertContinues,
  deleteObjects,
  downloadObject,
  listedKey,
  readObject,
  streamObjectRange,
} from './s3-objects.js';
import { isNoSuchKey, statusOf } from './s3-requests.js';
import type {
  ByteRange,
  FileEntry,
  ListOptions,
  RangeConsumer,
  Storage,
  VersionedStorage,
} from '../storage.js';

const PART_BYTES = 16 * 1024 * 1024;
const PARTS_AT_ONCE = 4;

export function dialectAt(endpoint: string | undefined): Dialect {
  if (isOssEndpoint(endpoint)) return OSS;
  return isGoogleEndpoint(endpoint) ? GOOGLE : ANY_STORE;
}

/** Amazon S3, or anything that speaks its protocol. */
export class S3Storage implements Storage {
  readonly versions: VersionedStorage;
  private readonly s3: S3Connection;

  constructor(
    options: S3Options = {},
    private readonly dialect: Dialect = dialectAt(options.endpoint),
  ) {
    assertValidOptions(options);
    this.s3 = new S3Connection(dialect.settle?.(options) ?? options, dialect);
    this.versions = dialect.versionsOf(this.s3);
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
      EncodingType: 'url' as const,
    };
    let ContinuationToken: string | undefined;
    do {
      const page = await this.s3.call('list', folderUrl, ({ sdk, client, abortSignal }) =>
        client.send(new sdk.ListObjectsV2Command({ ...query, ContinuationToken }), { abortSignal }),
      );
      const urlOf = (key: string): string => `${originOf(folderUrl)}/${encodePath(key)}`;
      const entries: FileEntry[] = [];
      for (const { Key, Size = 0, LastModified, ETag } of page.Contents ?? []) {
        const key = listedKey(page, Key);
        if (!key.endsWith('/')) entries.push(fileEntry(urlOf(key), Size, LastModified?.getTime() ?? 0, ETag));
      }
      for (const folder of page.CommonPrefixes ?? []) {
        const url = urlOf(listedKey(page, folder.Prefix).slice(0, -1));
        if (!url.endsWith('/')) entries.push({ url, size: 0, modifiedAt: 0, isFolder: true });
      }
      assertContinues(folderUrl, page.IsTruncated, page.NextContinuationToken);
      yield* entries.sort((a, b) => (a.url < b.url ? -1 : 1));
      ContinuationToken = page.IsTruncated === false ? undefined : page.NextContinuationToken;
    } while (ContinuationToken);
  }

  head(url: string): Promise<FileEntry | undefined> {
    return this.s3.call('find', url, async (call) => {
      if (call.object.Key === '') return undefined;
      try {
        const reply = await requestObject(call, 'HEAD');
        reply.body.resume();
        const { 'content-length': size = 0, etag } = reply.headers;
        return fileEntry(url, Number(size), modifiedAtOf(reply), etag);
      } catch (error) {
        if (isNoSuchKey(error)) return undefined;
        throw error;
      }
    });
  }

  read(url: string, range?: ByteRange): Promise<Uint8Array> {
    return readObject(this.s3, { url }, range);
  }

  streamRange<T>(
    file: FileEntry,
    range: ByteRange,
    consume: RangeConsumer<T>,
    signal?: AbortSignal,
  ): Promise<T> {
    return streamObjectRange(this.s3, file, range, consume, signal);
  }

  signedUrl(url: string, seconds: number): Promise<{ url: string; expiresAt: Date }> {
    return this.s3.call('sign a URL for', url, async ({ sdk, client, object }) => {
      const { getSignedUrl } = await import('@aws-sdk/s3-request-presigner');
      // A URL ends with the temporary credentials that signed it.
      const { expiration } = await client.config.credentials();
      const expiresAt = new Date(Math.min(Date.now() + seconds * 1000, expiration?.getTime() ?? Infinity));
      const signed = await getSignedUrl(client, new sdk.GetObjectCommand(object), { expiresIn: seconds });
      return { url: signed, expiresAt };
    });
  }

  download(url: string, localPath: string): Promise<void> {
    return downloadObject(this.s3, { url }, localPath);
  }

  async upload(localPath: string, url: string): Promise<void> {
    // A commit's data files come first, and would be left behind by its refusal.
    await this.dialect.requireAtomicCreate(this.s3, url);
    const [local, source] = [new LocalStorage(), localUrlOf(localPath)];
    const size = (await local.head(source))?.size ?? 0;
    if (size <= PART_BYTES) return this.put(url, await local.read(source));

    const { UploadId } = await this.s3.call('write', url, ({ sdk, client, object, abortSignal }) =>
      client.send(new sdk.CreateMultipartUploadCommand(object), { abortSignal }),
    );
    const sendPart = async (PartNumber: number): Promise<CompletedPart> => {
      const Body = await local.read(source, {
        start: (PartNumber - 1) * PART_BYTES,
        end: PartNumber * PART_BYTES,
      });
      const { ETag } = await this.s3.call(
        'write',
        url,
        ({ sdk, client, object, abortSignal }) =>
          client.send(new sdk.UploadPartCommand({ ...object, UploadId, PartNumber, ...withChecksum(Body) }), {
            abortSignal,
          }),
        { sentBytes: Body.length },
      );
      return { PartNumber, ETag };
    };
    try {
      const numbers = Array.from({ length: Math.ceil(size / PART_BYTES) }, (_, index) => index + 1);
      const MultipartUpload = { Parts: await collect(readAhead(numbers, PARTS_AT_ONCE, sendPart)) };
      await this.s3.call('write', url, ({ sdk, client, object, abortSignal }) =>
        client.send(new sdk.CompleteMultipartUploadCommand({ ...object, UploadId, MultipartUpload }), {
          abortSignal,
        }),
      );
    } catch (error) {
      await this.s3
        .call('write', url, ({ sdk, client, object, abortSignal }) =>
          client.send(new sdk.AbortMultipartUploadCommand({ ...object, UploadId }), { abortSignal }),
        )
        .catch(() => {});
      throw error;
    }
  }

  async putIfAbsent(url: string, Body: Uint8Array): Promise<boolean> {
    await this.dialect.requireAtomicCreate(this.s3, url);
    return createOnce<Call>(this, url, Body, {
      send: (work) => this.s3.call('write', url, work, { sentBytes: Body.length }),
      create: ({ sdk, client, object, abortSignal }) =>
        client.send(new sdk.PutObjectCommand({ ...object, ...withChecksum(Body), IfNoneMatch: '*' }), {
          abortSignal,
        }),
      isTaken: (error) => statusOf(error) === 412,
    });
  }

  async put(url: string, Body: Uint8Array): Promise<void> {
    const write = ({ sdk, client, object, abortSignal }: Call): Promise<unknown> =>
      client.send(new sdk.PutObjectCommand({ ...object, ...withChecksum(Body) }), { abortSignal });
    await this.s3.call('write', url, write, { sentBytes: Body.length });
  }

  delete(urls: readonly string[]): Promise<void> {
    return deleteObjects(
      this.s3,
      urls.map((url) => ({ url })),
    );
  }

  close(): void {
    this.s3.close();
  }
}

/** A bucket with Object Lock takes no upload without a checksum, and MD5 is the one that all stores know. */
function withChecksum(Body: Uint8Array): { Body: Uint8Array; ContentMD5: string } {
  return { Body, ContentMD5: createHash('md5').update(Body).digest('base64') };
}

function fileEntry(url: string, size: number, modifiedAt: number, etag: string | undefined): FileEntry {
  return { url, size, modifiedAt, isFolder: false, etag };
}
