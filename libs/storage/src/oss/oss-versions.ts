import { randomUUID } from 'node:crypto';
import { hasCode, WeirError } from '#lib/errors';
import { displayUrl } from '../location.js';
import type { S3Connection } from '../s3/s3-connection.js';
import { statusOf } from '../s3/s3-requests.js';
import { S3Versions } from '../s3/s3-versions.js';

export class OssVersions extends S3Versions {
  override readonly permissions = {
    check: 'oss:GetBucketVersioning',
    list: 'oss:ListObjectVersions',
    read: 'oss:GetObjectVersion',
    uploads: 'oss:ListMultipartUploads',
  };
  override readonly whyUndeletable =
    'the storage credential lacks oss:DeleteObjectVersion, or a retention policy keeps them';

  override async isEnabled(url: string): Promise<boolean | undefined> {
    try {
      return await super.isEnabled(url);
    } catch (error) {
      if (hasCode(error, 'NOT_SUPPORTED')) return undefined;
      throw error;
    }
  }
}

/** Asked each time, because versioning can be turned on at any moment. */
export async function requireAtomicCreate(s3: S3Connection, url: string): Promise<void> {
  const obstacle = await askedObstacle(s3, url).catch((error: unknown) => {
    if (hasCode(error, 'STORAGE_DENIED') || hasCode(error, 'NOT_SUPPORTED')) return triedObstacle(s3, url);
    throw error;
  });
  if (obstacle === undefined) return;
  throw new WeirError('NOT_SUPPORTED', `Cannot write ${displayUrl(url)} safely: ${obstacle}`, {
    suggestion: 'Write to an OSS bucket that never had versioning.',
  });
}

function askedObstacle(s3: S3Connection, url: string): Promise<string | undefined> {
  return s3.call('check the versioning of', url, async ({ sdk, client, object, abortSignal }) => {
    const command = new sdk.GetBucketVersioningCommand({ Bucket: object.Bucket });
    const { Status } = await client.send(command, { abortSignal });
    if (Status) return 'the bucket has or had versioning, under which OSS lets commits overwrite each other';
    return (await s3.productAt(url)) === 'OSS'
      ? undefined
      : "the endpoint does not answer as OSS, and would ignore OSS's guard against overwriting";
  });
}

/** Alibaba promises no answer about versioning on this API, so without one the guard is tried on an empty file. */
async function triedObstacle(s3: S3Connection, url: string): Promise<string | undefined> {
  const trial = url.replace(/[^/]*$/, `.${randomUUID()}.tmp`);
  const isRefused = (): Promise<boolean> =>
    s3.call('write', trial, async ({ sdk, client, object, abortSignal }) => {
      try {
        const command = new sdk.PutObjectCommand({ ...object, Body: new Uint8Array(), IfNoneMatch: '*' });
        await client.send(command, { abortSignal });
        return false;
      } catch (error) {
        if (statusOf(error) === 412) return true;
        throw error;
      }
    });
  await isRefused();
  try {
    return (await isRefused())
      ? undefined
      : 'the bucket lets commits overwrite each other, as OSS does under versioning';
  } finally {
    // Left behind, it holds nothing and readers skip it.
    await s3
      .call('delete', trial, ({ sdk, client, object, abortSignal }) =>
        client.send(new sdk.DeleteObjectCommand(object), { abortSignal }),
      )
      .catch(() => {});
  }
}
