import { createOnce } from '../requests.js';
import type {
  ByteRange,
  FileEntry,
  ListOptions,
  RangeConsumer,
  Storage,
  VersionedStorage,
} from '../storage.js';
import { type Call, GoogleConnection, objectAt, objectOf, resourceOf } from './google-connection.js';
import { isRefusal } from './google-failures.js';
import {
  deleteObjects,
  downloadObject,
  type GoogleObject,
  pagesOf,
  readObject,
  requestDelete,
  streamObjectRange,
  urlOf,
} from './google-objects.js';
import type { GoogleOptions } from './google-options.js';
import { contentOf, requestWrite, uploadFile } from './google-uploads.js';
import { GoogleVersions } from './google-versions.js';
import { urlSigner } from './signed-urls.js';

/** Google Cloud Storage, through its JSON API. A file's `etag` is its generation. */
export class GoogleStorage implements Storage {
  readonly versions: VersionedStorage;
  readonly signedUrl?: Storage['signedUrl'];
  private readonly google: GoogleConnection;

  constructor(options: GoogleOptions) {
    this.google = new GoogleConnection(options);
    this.versions = new GoogleVersions(this.google);
    if (typeof options.identity === 'object') this.signedUrl = urlSigner(options.identity, options);
  }

  async *list(
    folderUrl: string,
    { recursive = false, startAfter }: ListOptions = {},
  ): AsyncIterable<FileEntry> {
    const query = {
      // An empty folder of a hierarchical bucket is listed only on request, and its name can be what is being erased.
      ...(!recursive && { delimiter: '/', includeFoldersAsPrefixes: true }),
      startOffset: startAfter && objectAt(startAfter).name,
    };
    for await (const { items, prefixes } of pagesOf(this.google, folderUrl, query)) {
      const files = items.map((item) => entryOf(urlOf(folderUrl, item.name!), item));
      const folders = prefixes.map((prefix) => ({
        url: urlOf(folderUrl, prefix.slice(0, -1)),
        size: 0,
        modifiedAt: 0,
        isFolder: true,
      }));
      yield* [...files, ...folders]
        .filter(({ url }) => !url.endsWith('/') && url !== startAfter && url !== folderUrl)
        .sort((a, b) => (a.url < b.url ? -1 : 1));
    }
  }

  head(url: string): Promise<FileEntry | undefined> {
    return this.google.call('find', url, async (call) => {
      if (objectAt(url).name === '') return undefined;
      try {
        return entryOf(
          url,
          await resourceOf(call, 'object', ({ objects }, options) => objects.get(objectOf(url), options)),
        );
      } catch (error) {
        if (isRefusal(error, 404)) return undefined;
        throw error;
      }
    });
  }

  read(url: string, range?: ByteRange): Promise<Uint8Array> {
    return readObject(this.google, { url }, range);
  }

  streamRange<T>(
    file: FileEntry,
    range: ByteRange,
    consume: RangeConsumer<T>,
    signal?: AbortSignal,
  ): Promise<T> {
    return streamObjectRange(this.google, file, range, consume, signal);
  }

  download(url: string, localPath: string): Promise<void> {
    return downloadObject(this.google, { url }, localPath);
  }

  upload(localPath: string, url: string): Promise<void> {
    return uploadFile(this.google, localPath, url);
  }

  putIfAbsent(url: string, bytes: Uint8Array): Promise<boolean> {
    return createOnce<Call>(this, url, bytes, {
      send: (work) => this.google.call('write', url, work, { sentBytes: bytes.length }),
      create: (call) => requestWrite(call, url, contentOf(bytes), '0'),
      isTaken: (error) => isRefusal(error, 412),
    });
  }

  put(url: string, bytes: Uint8Array): Promise<void> {
    const write = (call: Call): Promise<void> => requestWrite(call, url, contentOf(bytes));
    return this.google.call('write', url, write, { sentBytes: bytes.length });
  }

  async delete(urls: readonly string[]): Promise<void> {
    await deleteObjects(
      this.google,
      urls.map((url) => ({ url })),
    );
    for (const url of urls.filter((one) => one.endsWith('/'))) await this.deleteFolder(url);
  }

  /** In a hierarchical bucket, a folder is no object, and outlasts the objects in it. */
  private deleteFolder(url: string): Promise<void> {
    const { bucket, name } = objectAt(url);
    const remove = async (call: Call): Promise<void> => {
      const layout = await resourceOf(call, 'storageLayout', ({ buckets }, options) =>
        buckets.getStorageLayout({ bucket, prefix: name }, options),
      );
      if (layout.hierarchicalNamespace?.enabled)
        await requestDelete(call, ({ folders }, options) =>
          folders.delete({ bucket, folder: name }, options),
        );
    };
    return this.google.call('delete', url, remove, { permission: 'storage.folders.delete' });
  }
}

function entryOf(url: string, { size, timeCreated, generation }: GoogleObject): FileEntry {
  return {
    url,
    size: Number(size ?? 0),
    // `updated` would also move with the metadata.
    modifiedAt: Date.parse(timeCreated!),
    isFolder: false,
    etag: generation!,
  };
}
