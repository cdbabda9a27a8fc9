import type { BlobItem } from '@azure/storage-blob';
import { hasCode, WeirError } from '#lib/errors';
import { displayUrl, encodePath, folderPrefix, originOf } from '../location.js';
import { collect, readAhead } from '../read-ahead.js';
import type { ByteRange, Hold, ObjectVersion, VersionedStorage } from '../storage.js';
import { isUnfinished, UNFINISHED_FILE } from '../unfinished-file.js';
import { blobNameOf } from './azure-address.js';
import type { AzureConnection, Call, Query } from './azure-connection.js';
import { codeOf, ignoring, statusOf } from './azure-failures.js';
import { hasHierarchy, isFolderBlob, type PageQuery, pagesOf } from './blob-listing.js';
import { downloadBlob, readBlob } from './blob-reads.js';

export const DELETES_AT_ONCE = 16;
const DAY_MS = 86_400_000;
const NOT_OFFERED =
  /^(Feature\w*NotS|Feature\w*NotYetS|UnsupportedQueryParameter$|InvalidQueryParameterValue$)/;

/** Versions, snapshots and soft-deleted blobs. A `versionId` is the query that names one. */
export class AzureVersions implements VersionedStorage {
  readonly permissions = {
    check: "permission to read the Blob service's properties",
    list: 'permission to list blobs',
    read: 'permission to read versions and snapshots, none of them archived',
  };
  readonly whyUndeletable =
    'the storage credential may not delete versions and snapshots, or an immutability policy or legal hold keeps them';

  constructor(private readonly azure: AzureConnection) {}

  async isEnabled(url: string): Promise<boolean | undefined> {
    try {
      const settings = await this.azure.call('check the soft delete of', url, ({ service, abortSignal }) =>
        service().getProperties({ abortSignal }),
      );
      if (settings.deleteRetentionPolicy?.enabled) return true;
      // No setting tells of versioning, of snapshots, or of what was deleted while soft delete was on.
      for await (const { isLatest, versionId } of this.list(url))
        if (!isLatest || versionId.includes('versionid=')) return true;
      return false;
    } catch (error) {
      if (hasCode(error, 'STORAGE_DENIED')) return undefined;
      throw error;
    }
  }

  async unfinishedUploads(folderUrl: string): Promise<string | undefined> {
    const prefix = blobNameOf(folderPrefix(folderUrl));
    const includeUncommitedBlobs = await this.offers(folderUrl, { prefix, includeUncommitedBlobs: true });
    for await (const { blobs } of pagesOf(this.azure, folderUrl, {
      prefix,
      includeUncommitedBlobs,
      includeMetadata: true,
    })) {
      for (const { name, metadata, properties } of blobs) {
        if (!properties.etag)
          return "an unfinished upload has blocks in the table's folder (let it finish, delete the uncommitted blob, or wait a week for Azure to drop it)";
        if (!isFolderBlob(metadata) && isUnfinished(name, properties.contentLength ?? 0))
          return UNFINISHED_FILE;
      }
    }
    return undefined;
  }

  async *list(folderUrl: string): AsyncIterable<ObjectVersion> {
    const prefix = blobNameOf(folderPrefix(folderUrl));
    const isHierarchical = await hasHierarchy(this.azure, folderUrl);
    const live = { prefix, includeMetadata: true };
    const queries: PageQuery[] = isHierarchical
      ? [
          { ...live, includeSnapshots: await this.offers(folderUrl, { prefix, includeSnapshots: true }) },
          { prefix, onlyDeleted: true },
        ]
      : [{ ...live, includeSnapshots: true, includeVersions: true, includeDeleted: true }];
    // Deleted files of one name differ only by an id that is not read.
    let count = 0;
    for (const query of queries) {
      for await (const { blobs } of pagesOf(this.azure, folderUrl, query)) {
        for (const blob of blobs) {
          const version = versionOf(originOf(folderUrl), blob);
          yield query.onlyDeleted ? softDeleted(version.url, `deleted=${count++}`, blob, true) : version;
        }
      }
    }
    if (isHierarchical) yield* this.deletedFoldersAround(folderUrl, prefix);
  }

  async read(version: ObjectVersion, range?: ByteRange): Promise<Uint8Array> {
    const { url, query } = targetOf(version);
    return readBlob(this.azure, url, range, query);
  }

  async download(version: ObjectVersion, localPath: string): Promise<void> {
    const { url, query } = targetOf(version);
    return downloadBlob(this.azure, url, localPath, query);
  }

  /** What soft delete then keeps, because the account allows no permanent delete, is listed as held. */
  async delete(versions: readonly ObjectVersion[]): Promise<void> {
    // A blob cannot go before its snapshots.
    for (const isLatest of [false, true]) {
      const group = versions.filter((version) => version.isLatest === isLatest);
      await collect(readAhead(group, DELETES_AT_ONCE, (version) => this.deleteOne(version)));
    }
  }

  private async deleteOne(version: ObjectVersion): Promise<void> {
    const { url, query } = targetOf(version);
    const remove = (named: Query, ...ignored: number[]): Promise<unknown> => {
      const send = ({ blob, abortSignal }: Call): Promise<unknown> =>
        blob(named)
          .delete({ abortSignal })
          .catch(ignoring(...ignored));
      return this.azure.call('delete', url, send, {
        permission: 'permission to delete versions and snapshots',
      });
    };
    // The current version cannot be deleted by its id until the blob has been.
    if (version.isLatest) await remove({}, 404);
    if (Object.keys(query).length === 0) return;
    await remove(query, 404);
    await remove({ ...query, deletetype: 'permanent' }, 400, 403, 404, 409);
  }

  /** A hierarchical namespace refuses to list what it does not have, such as snapshots. */
  private offers(url: string, query: PageQuery): Promise<boolean> {
    return this.azure.call('list', url, async ({ container, abortSignal }) => {
      try {
        const blobs = container().listBlobsFlat({ ...query, abortSignal });
        await blobs.byPage({ maxPageSize: 1 }).next();
        return true;
      } catch (error) {
        if ([400, 409].includes(statusOf(error) ?? 0) && NOT_OFFERED.test(codeOf(error))) return false;
        throw error;
      }
    });
  }

  /** A soft-deleted folder is listed without its files, so this one, or any above it, may keep them unseen. */
  private async *deletedFoldersAround(folderUrl: string, prefix: string): AsyncIterable<ObjectVersion> {
    for (const { index } of prefix.matchAll(/\//g)) {
      const name = prefix.slice(0, index);
      const query = { prefix: name, onlyDeleted: true, maxPageSize: 100 };
      for await (const { blobs } of pagesOf(this.azure, folderUrl, query)) {
        for (const blob of blobs.filter((one) => one.name === name))
          yield softDeleted(folderPrefix(folderUrl), `deleted-folder=${index}`, blob, true);
        // The name itself sorts before all that begin with it.
        if (blobs.some((one) => one.name !== name)) break;
      }
    }
  }
}

function versionOf(origin: string, blob: BlobItem): ObjectVersion {
  const { name, snapshot, versionId, isCurrentVersion, deleted, metadata, properties } = blob;
  const isFolder = !name.endsWith('/') && isFolderBlob(metadata);
  const url = `${origin}/${encodePath(name)}${isFolder ? '/' : ''}`;
  const query: Query = snapshot ? { snapshot } : versionId ? { versionid: versionId } : {};
  const id = new URLSearchParams({ ...query, ...(isFolder && { folder: 'true' }) }).toString() || 'null';
  if (deleted) return softDeleted(url, id === 'null' ? 'deleted' : id, blob);
  return {
    url,
    versionId: id,
    isLatest: !snapshot && (!versionId || isCurrentVersion === true),
    isDeleteMarker: false,
    size: properties.contentLength ?? 0,
    modifiedAt: properties.lastModified.getTime(),
  };
}

function softDeleted(
  url: string,
  versionId: string,
  { properties }: BlobItem,
  mayBeFolder = false,
): ObjectVersion {
  const { contentLength: size = 0, lastModified, deletedOn, remainingRetentionDays: days } = properties;
  // Azure counts whole days, so this is the latest that it can be.
  const until = days === undefined ? undefined : (Math.ceil(Date.now() / DAY_MS) + days + 1) * DAY_MS;
  const held: Hold = {
    by: 'soft delete',
    since: deletedOn?.getTime(),
    until,
    isReadable: false,
    mayBeFolder,
  };
  const modifiedAt = (lastModified ?? deletedOn)?.getTime() ?? 0;
  return { url, versionId, isLatest: false, isDeleteMarker: false, size, modifiedAt, held };
}

function targetOf({ url, versionId, held }: ObjectVersion): { url: string; query: Query } {
  // A request for it would reach the live blob of that name.
  if (held) throw new WeirError('STORAGE_DENIED', `Cannot reach ${displayUrl(url)}: ${held.by} holds it`);
  const { folder, ...query } = Object.fromEntries(new URLSearchParams(versionId === 'null' ? '' : versionId));
  return { url: folder ? url.slice(0, -1) : url, query };
}
