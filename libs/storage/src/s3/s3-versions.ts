import { isDeepStrictEqual } from 'node:util';
import type { ObjectVersion as ListedVersion } from '@aws-sdk/client-s3';
import { hasCode } from '#lib/errors';
import { encodePath, folderPrefix, originOf } from '../location.js';
import { objectAt, type S3Connection } from './s3-connection.js';
import { assertContinues, deleteObjects, downloadObject, listedKey, readObject } from './s3-objects.js';
import { statusOf } from './s3-requests.js';
import type { ByteRange, ObjectVersion, VersionedStorage } from '../storage.js';

/** How stores without versioning answer a request about it. */
const NOT_IMPLEMENTED_STATUSES = new Set([405, 501]);

export class S3Versions implements VersionedStorage {
  readonly permissions = {
    check: 's3:GetBucketVersioning',
    list: 's3:ListBucketVersions',
    read: 's3:GetObjectVersion',
    uploads: 's3:ListBucketMultipartUploads',
  };
  readonly whyUndeletable: string =
    'the storage credential lacks s3:DeleteObjectVersion, or Object Lock keeps them';

  constructor(private readonly s3: S3Connection) {}

  async isEnabled(url: string): Promise<boolean | undefined> {
    try {
      const reply = await this.s3.call(
        'check the versioning of',
        url,
        ({ sdk, client, object, abortSignal }) =>
          client
            .send(new sdk.GetBucketVersioningCommand({ Bucket: object.Bucket }), { abortSignal })
            .catch(ignoreNotImplemented),
      );
      return reply?.Status === 'Enabled' || reply?.Status === 'Suspended';
    } catch (error) {
      if (hasCode(error, 'STORAGE_DENIED')) return undefined;
      throw error;
    }
  }

  async unfinishedUploads(folderUrl: string): Promise<string | undefined> {
    const product = await this.s3.productAt(folderUrl);
    const lacking = `the storage credential lacks ${this.permissions.uploads}, which shows unfinished uploads`;
    // MinIO and its like take a prefix for a whole key, and a proxy can hide which store it is.
    if (product === 'MinIO') return this.uploadsIn('bucket', folderUrl).catch(ifDenied(lacking));
    const reason = await this.uploadsIn('folder', folderUrl).catch(ifDenied(lacking));
    if (reason !== undefined || product !== 'S3') return reason;
    return this.uploadsIn('bucket', folderUrl).catch(ifDenied(undefined));
  }

  /** Only those to the folder count, whatever is listed. */
  private async uploadsIn(listed: 'folder' | 'bucket', folderUrl: string): Promise<string | undefined> {
    const { Bucket, Key: prefix } = objectAt(folderPrefix(folderUrl));
    const Prefix = listed === 'folder' ? prefix : undefined;
    let after: { KeyMarker?: string; UploadIdMarker?: string } = {};
    for (;;) {
      const query = { Bucket, Prefix, EncodingType: 'url' as const, ...after };
      const page = await this.s3.call('list the uploads in', folderUrl, ({ sdk, client, abortSignal }) =>
        client.send(new sdk.ListMultipartUploadsCommand(query), { abortSignal }).catch(ignoreNotImplemented),
      );
      if (page?.Uploads?.some(({ Key }) => listedKey(page, Key).startsWith(prefix)))
        return "a multipart upload to the table's folder is unfinished (let it finish, or abort it)";
      if (page?.IsTruncated === false) return undefined;
      const next = page && {
        KeyMarker: listedKey(page, page.NextKeyMarker),
        UploadIdMarker: page.NextUploadIdMarker,
      };
      if (!next?.KeyMarker || isDeepStrictEqual(next, after))
        return 'the store does not list unfinished multipart uploads';
      after = next;
    }
  }

  async *list(folderUrl: string): AsyncIterable<ObjectVersion> {
    const { Bucket, Key: Prefix } = objectAt(folderPrefix(folderUrl));
    let after: { KeyMarker: string; VersionIdMarker?: string } | undefined;
    do {
      const query = { Bucket, Prefix, EncodingType: 'url' as const, ...after };
      const page = await this.s3.call(
        'list the versions in',
        folderUrl,
        ({ sdk, client, abortSignal }) => {
          const reply = client.send(new sdk.ListObjectVersionsCommand(query), { abortSignal });
          return after ? reply : reply.catch(ignoreNotImplemented);
        },
        { permission: 's3:ListBucketVersions' },
      );
      if (!page) return;
      assertContinues(folderUrl, page.IsTruncated, page.NextKeyMarker);
      const versionOf = (listed: ListedVersion, isDeleteMarker: boolean): ObjectVersion => ({
        url: `${originOf(folderUrl)}/${encodePath(listedKey(page, listed.Key))}`,
        versionId: listed.VersionId || 'null',
        isLatest: listed.IsLatest === true,
        isDeleteMarker,
        size: listed.Size ?? 0,
        modifiedAt: listed.LastModified?.getTime() ?? 0,
      });
      for (const listed of page.Versions ?? []) yield versionOf(listed, false);
      for (const listed of page.DeleteMarkers ?? []) yield versionOf(listed, true);
      after =
        page.IsTruncated === false
          ? undefined
          : {
              KeyMarker: listedKey(page, page.NextKeyMarker),
              VersionIdMarker: page.NextVersionIdMarker || undefined,
            };
    } while (after);
  }

  read(version: ObjectVersion, range?: ByteRange): Promise<Uint8Array> {
    return readObject(this.s3, version, range);
  }

  download(version: ObjectVersion, localPath: string): Promise<void> {
    return downloadObject(this.s3, version, localPath);
  }

  async delete(versions: readonly ObjectVersion[]): Promise<void> {
    // Older versions are deleted first, so that a failure halfway cannot make one current again.
    const stored = versions.filter(({ isDeleteMarker }) => !isDeleteMarker);
    const older = stored.filter(({ isLatest }) => !isLatest);
    const latest = stored.filter(({ isLatest }) => isLatest);
    const markers = versions.filter(({ isDeleteMarker }) => isDeleteMarker);
    for (const group of [older, latest, markers]) await deleteObjects(this.s3, group);
  }
}

const ifDenied =
  (reason: string | undefined) =>
  (error: unknown): string | undefined => {
    if (hasCode(error, 'STORAGE_DENIED')) return reason;
    throw error;
  };

function ignoreNotImplemented(error: unknown): undefined {
  if (NOT_IMPLEMENTED_STATUSES.has(statusOf(error) ?? 0)) return undefined;
  throw error;
}
