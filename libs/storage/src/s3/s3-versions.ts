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
    const { Bucket, Key: prefix } = objectAt(folderPrefix(folderUrl));
    try {
      // MinIO takes a prefix for a whole key.
      const Prefix = (await this.s3.productAt(folderUrl)) === 'MinIO' ? undefined : prefix;
      const page = await this.s3.call('list the uploads in', folderUrl, ({ sdk, client, abortSignal }) =>
        client
          .send(new sdk.ListMultipartUploadsCommand({ Bucket, Prefix, EncodingType: 'url' }), { abortSignal })
          .catch(ignoreNotImplemented),
      );
      if (page?.IsTruncated === undefined) return 'the store does not list unfinished multipart uploads';
      return page.IsTruncated || page.Uploads?.some(({ Key }) => listedKey(page, Key).startsWith(prefix))
        ? "a multipart upload to the table's folder is unfinished (let it finish, or abort it)"
        : undefined;
    } catch (error) {
      if (!hasCode(error, 'STORAGE_DENIED')) throw error;
      return `the storage credential lacks ${this.permissions.uploads}, which shows unfinished uploads`;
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

function ignoreNotImplemented(error: unknown): undefined {
  if (NOT_IMPLEMENTED_STATUSES.has(statusOf(error) ?? 0)) return undefined;
  throw error;
}
