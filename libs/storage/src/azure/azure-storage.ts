import type { StorageSettings } from '../provider.js';
import { collect, readAhead } from '../read-ahead.js';
import { createOnce } from '../requests.js';
import type {
  ByteRange,
  FileEntry,
  ListOptions,
  RangeConsumer,
  Storage,
  VersionedStorage,
} from '../storage.js';
import { blobNameOf } from './azure-address.js';
import { AzureConnection, type Call } from './azure-connection.js';
import type { AzureCredential } from './azure-credential.js';
import { codeOf, ignoring, statusOf } from './azure-failures.js';
import { AzureSigner } from './azure-signer.js';
import { AzureVersions, DELETES_AT_ONCE } from './azure-versions.js';
import { listFolder } from './blob-listing.js';
import { downloadBlob, headBlob, readBlob, streamBlobRange } from './blob-reads.js';
import { putBlob, uploadFile } from './blob-writes.js';

/** An immutability policy refuses to replace a blob before the condition is looked at. */
const EXISTS = /^(BlobAlreadyExists|PathAlreadyExists|BlobImmutableDueTo\w+)$/;

/** An Azure storage account, with or without a hierarchical namespace. */
export class AzureStorage implements Storage {
  readonly versions: VersionedStorage;
  private readonly azure: AzureConnection;
  private readonly signer: AzureSigner;

  constructor(credential: AzureCredential, settings?: StorageSettings) {
    this.azure = new AzureConnection(credential, settings);
    this.signer = new AzureSigner(this.azure, credential);
    this.versions = new AzureVersions(this.azure);
  }

  list(folderUrl: string, options: ListOptions = {}): AsyncIterable<FileEntry> {
    return listFolder(this.azure, folderUrl, options);
  }

  head(url: string): Promise<FileEntry | undefined> {
    return headBlob(this.azure, url);
  }

  read(url: string, range?: ByteRange): Promise<Uint8Array> {
    return readBlob(this.azure, url, range);
  }

  streamRange<T>(
    file: FileEntry,
    range: ByteRange,
    consume: RangeConsumer<T>,
    signal?: AbortSignal,
  ): Promise<T> {
    return streamBlobRange(this.azure, file, range, consume, signal);
  }

  signedUrl(url: string, seconds: number): Promise<{ url: string; expiresAt: Date } | undefined> {
    return this.signer.signedUrl(url, seconds);
  }

  download(url: string, localPath: string): Promise<void> {
    return downloadBlob(this.azure, url, localPath);
  }

  upload(localPath: string, url: string): Promise<void> {
    return uploadFile(this.azure, localPath, url);
  }

  putIfAbsent(url: string, bytes: Uint8Array): Promise<boolean> {
    return createOnce<Call>(this, url, bytes, {
      send: (work) => this.azure.call('write', url, work, { sentBytes: bytes.length }),
      create: (call) => putBlob(call, bytes, '*'),
      isTaken: (error) => statusOf(error) === 412 || EXISTS.test(codeOf(error)),
    });
  }

  async put(url: string, bytes: Uint8Array): Promise<void> {
    await this.azure.call('write', url, (call) => putBlob(call, bytes), { sentBytes: bytes.length });
  }

  /** A URL that ends with a slash is a folder, which goes after the files and only if it is empty. */
  async delete(urls: readonly string[]): Promise<void> {
    const deleteFile = (url: string): Promise<unknown> =>
      this.azure.call('delete', url, ({ blob, abortSignal }) =>
        // Azure deletes no blob without its snapshots.
        blob().delete({ abortSignal, deleteSnapshots: 'include' }).catch(ignoring(404)),
      );
    const files = urls.filter((url) => !url.endsWith('/'));
    await collect(readAhead(files, DELETES_AT_ONCE, deleteFile));
    const deepestFirst = urls.filter((url) => url.endsWith('/')).sort((a, b) => b.length - a.length);
    for (const url of deepestFirst) await this.deleteFolder(url);
  }

  /** It is a marked blob of its name, or in a flat account an empty one whose name ends with the slash. */
  private async deleteFolder(url: string): Promise<void> {
    const bare = url.slice(0, -1);
    const entry = await this.head(bare);
    if (entry ? !entry.isFolder : blobNameOf(bare) === '') return;
    await this.azure.call('delete', entry ? bare : url, ({ blob, abortSignal }) =>
      blob()
        .delete({ abortSignal })
        .catch((error: unknown) => {
          if (statusOf(error) !== 404 && !/^(Directory(Is)?NotEmpty|InvalidUri)$/.test(codeOf(error)))
            throw error;
        }),
    );
  }
}
