import { createReadStream } from 'node:fs';
import { WeirError } from '#lib/errors';
import { LocalStorage } from '../local/local-storage.js';
import { childUrl, folderPrefix, localUrlOf } from '../location.js';
import { collect, readAhead } from '../read-ahead.js';
import type {
  ByteRange,
  FileEntry,
  ListOptions,
  RangeConsumer,
  Storage,
  VersionedStorage,
} from '../storage.js';
import { pathOf } from './hdfs-locations.js';
import { downloadFile, readFile, streamFileRange } from './hdfs-reads.js';
import { CALLS_AT_ONCE, childrenOf, entryOf, statusOf } from './hdfs-statuses.js';
import { HdfsVersions } from './hdfs-versions.js';
import { publish, remove } from './hdfs-writes.js';
import { type Body, type HdfsOptions, WebHdfs } from './webhdfs.js';

const CHUNK_BYTES = 2 ** 20;
/** What sorts after such a name as a URL also does so as bytes. */
const PLAIN_NAME = /^[\w.=-]+$/;

/** One HDFS cluster, through WebHDFS. */
export class HdfsStorage implements Storage {
  readonly versions: VersionedStorage;
  private readonly hdfs: WebHdfs;

  constructor(options: HdfsOptions) {
    this.hdfs = new WebHdfs(options);
    this.versions = new HdfsVersions(this.hdfs, (url) => this.list(url, { recursive: true }));
  }

  async *list(folderUrl: string, options: ListOptions = {}): AsyncIterable<FileEntry> {
    const { recursive = false, startAfter = '' } = options;
    if (recursive) return yield* this.filesAmong(await this.entriesOf(folderUrl), startAfter);
    const prefix = folderPrefix(folderUrl);
    const name = startAfter.startsWith(prefix) ? startAfter.slice(prefix.length) : '';
    const entries = await this.entriesOf(folderUrl, PLAIN_NAME.test(name) ? name : undefined);
    yield* entries.filter(({ url }) => url > startAfter);
  }

  private async entriesOf(folderUrl: string, after?: string): Promise<FileEntry[]> {
    return (await childrenOf(this.hdfs, folderUrl, pathOf(folderUrl), after))
      .map((status) => entryOf(childUrl(folderUrl, status.pathSuffix), status))
      .sort((a, b) => (a.url < b.url ? -1 : 1));
  }

  private async *filesAmong(entries: readonly FileEntry[], startAfter: string): AsyncIterable<FileEntry> {
    const wanted = entries.filter(
      ({ url, isFolder }) => url > startAfter || (isFolder && startAfter.startsWith(url)),
    );
    const opened = readAhead(wanted, CALLS_AT_ONCE, async (entry) =>
      entry.isFolder ? this.entriesOf(entry.url) : entry,
    );
    for await (const found of opened) {
      if (Array.isArray(found)) yield* this.filesAmong(found, startAfter);
      else yield found;
    }
  }

  async head(url: string): Promise<FileEntry | undefined> {
    const status = await this.hdfs.call('find', url, (call) => statusOf(call, pathOf(url)));
    return status && entryOf(url, status);
  }

  async read(url: string, range?: ByteRange): Promise<Uint8Array> {
    return readFile(this.hdfs, url, pathOf(url), range);
  }

  async streamRange<T>(
    file: FileEntry,
    range: ByteRange,
    consume: RangeConsumer<T>,
    signal?: AbortSignal,
  ): Promise<T> {
    return streamFileRange(this.hdfs, file, range, consume, signal);
  }

  async download(url: string, localPath: string): Promise<void> {
    return downloadFile(this.hdfs, url, pathOf(url), localPath);
  }

  async upload(localPath: string, url: string): Promise<void> {
    const source = await new LocalStorage().head(localUrlOf(localPath));
    if (!source) throw new WeirError('PATH_NOT_FOUND', `Cannot read ${localPath}: no such file or folder`);
    const chunks = (): AsyncIterable<Uint8Array> =>
      createReadStream(localPath, { highWaterMark: CHUNK_BYTES });
    await publish(this.hdfs, url, { size: source.size, chunks }, true);
  }

  putIfAbsent(url: string, bytes: Uint8Array): Promise<boolean> {
    return publish(this.hdfs, url, bodyOf(bytes), false);
  }

  async put(url: string, bytes: Uint8Array): Promise<void> {
    await publish(this.hdfs, url, bodyOf(bytes), true);
  }

  /** A URL that ends with a slash is a folder, which goes after the files if it is then empty. */
  async delete(urls: readonly string[]): Promise<void> {
    const files = urls.filter((url) => !url.endsWith('/'));
    await collect(
      readAhead(files, CALLS_AT_ONCE, (url) =>
        this.hdfs.call('delete', url, (call) => remove(call, pathOf(url))),
      ),
    );
    for (const url of urls.filter((one) => one.endsWith('/')).sort((a, b) => b.length - a.length)) {
      await this.hdfs.call('delete', url, async (call) => {
        if ((await statusOf(call, pathOf(url)))?.type === 'DIRECTORY') await remove(call, pathOf(url));
      });
    }
  }
}

/** In pieces, so that each one that is sent counts as progress. */
function bodyOf(bytes: Uint8Array): Body {
  return {
    size: bytes.length,
    *chunks() {
      for (let start = 0; start < bytes.length; start += CHUNK_BYTES)
        yield bytes.subarray(start, start + CHUNK_BYTES);
    },
  };
}
