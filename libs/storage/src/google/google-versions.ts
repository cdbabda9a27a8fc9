import type { storage_v1 } from '@googleapis/storage';
import { hasCode } from '#lib/errors';
import type { ByteRange, ObjectVersion, VersionedStorage } from '../storage.js';
import { type Call, type GoogleConnection, objectAt, resourceOf } from './google-connection.js';
import { isRefusal } from './google-failures.js';
import {
  deleteObjects,
  downloadObject,
  type GoogleObject,
  pagesOf,
  readObject,
  requestPage,
  urlOf,
} from './google-objects.js';

const LONGEST_SOFT_DELETE_MS = 90 * 86_400_000;

type Bucket = storage_v1.Schema$Bucket;

/** Noncurrent generations, and soft-deleted ones, which can be neither read nor purged. */
export class GoogleVersions implements VersionedStorage {
  readonly permissions = {
    check: 'storage.buckets.get',
    list: 'storage.objects.list',
    read: 'storage.objects.get',
  };
  readonly whyUndeletable =
    'the storage credential lacks storage.objects.delete, or a hold or a retention policy keeps them';

  constructor(private readonly google: GoogleConnection) {}

  async isEnabled(url: string): Promise<boolean | undefined> {
    try {
      const bucket = await this.bucketOf(url);
      if (bucket.versioning?.enabled || Number(bucket.softDeletePolicy?.retentionDurationSeconds) > 0)
        return true;
      if (mayHideUntil(bucket) > Date.now()) return true;
      // Turning versioning off leaves no trace in the bucket, and keeps the noncurrent generations.
      for await (const { isLatest } of this.list(url)) if (!isLatest) return true;
      return false;
    } catch (error) {
      if (hasCode(error, 'STORAGE_DENIED')) return undefined;
      throw error;
    }
  }

  /** With soft delete turned off, Google keeps what it had and refuses to list it. */
  async blindSpots(folderUrl: string): Promise<string[]> {
    if (await this.listsSoftDeleted(folderUrl)) return [];
    const hidden = 'Google hides what was soft-deleted before soft delete was turned off';
    try {
      const until = mayHideUntil(await this.bucketOf(folderUrl));
      if (until <= Date.now()) return [];
      const day = new Date(until).toISOString().slice(0, 10);
      return [`${hidden}, and may keep it until ${day} (turn it on again to show it)`];
    } catch (error) {
      if (!hasCode(error, 'STORAGE_DENIED')) throw error;
      return [`${hidden}, and Weir cannot tell when that was without ${this.permissions.check}`];
    }
  }

  async *list(folderUrl: string): AsyncIterable<ObjectVersion> {
    // Generations only ever move from the first listing to the second, so none slips between them.
    for await (const { items } of pagesOf(this.google, folderUrl, { versions: true }))
      yield* items.map((item) => versionOf(folderUrl, item));
    if (!(await this.listsSoftDeleted(folderUrl))) return;
    for await (const { items } of pagesOf(this.google, folderUrl, { softDeleted: true }))
      yield* items.filter(isSoftDeleted).map((item) => versionOf(folderUrl, item));
  }

  read(version: ObjectVersion, range?: ByteRange): Promise<Uint8Array> {
    return readObject(this.google, version, range);
  }

  download(version: ObjectVersion, localPath: string): Promise<void> {
    return downloadObject(this.google, version, localPath);
  }

  delete(versions: readonly ObjectVersion[]): Promise<void> {
    return deleteObjects(this.google, versions);
  }

  private bucketOf(url: string): Promise<Bucket> {
    const get = (call: Call): Promise<Bucket> =>
      resourceOf(call, 'bucket', ({ buckets }, options) =>
        buckets.get({ bucket: objectAt(url).bucket }, options),
      );
    return this.google.call('check the bucket of', url, get, { permission: this.permissions.check });
  }

  private listsSoftDeleted(folderUrl: string): Promise<boolean> {
    const probe = async (call: Call): Promise<boolean> => {
      try {
        await requestPage(call, folderUrl, { softDeleted: true, maxResults: 1 });
        return true;
      } catch (error) {
        if (isRefusal(error, 400) && error.says(/soft delete policy is required/i)) return false;
        throw error;
      }
    };
    return this.google.call('list', folderUrl, probe, { permission: this.permissions.list });
  }
}

/** Any change of the bucket's settings may have been the one that turned soft delete off. */
function mayHideUntil({ metageneration = '1', updated }: Bucket): number {
  return metageneration === '1' ? 0 : (Date.parse(updated ?? '') || Date.now()) + LONGEST_SOFT_DELETE_MS;
}

/** Emulators ignore `softDeleted`, and list the live objects. */
const isSoftDeleted = ({ softDeleteTime, hardDeleteTime }: GoogleObject): boolean =>
  (softDeleteTime ?? hardDeleteTime) !== undefined;

function versionOf(folderUrl: string, object: GoogleObject): ObjectVersion {
  const until = Date.parse(object.hardDeleteTime ?? '');
  const since = Date.parse(object.softDeleteTime ?? '');
  return {
    url: urlOf(folderUrl, object.name!),
    versionId: object.generation!,
    isLatest: object.timeDeleted === undefined && !isSoftDeleted(object),
    isDeleteMarker: false,
    size: Number(object.size ?? 0),
    modifiedAt: Date.parse(object.timeCreated!),
    ...(isSoftDeleted(object) && {
      held: { by: 'soft delete', isReadable: false, ...(until && { until }), ...(since && { since }) },
    }),
  };
}
