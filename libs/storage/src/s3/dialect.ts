import type { Service } from '../requests.js';
import type { VersionedStorage } from '../storage.js';
import type { ClientAdapter, S3Options } from './s3-client.js';
import type { S3Connection } from './s3-connection.js';

/** How a store's S3-compatible API differs. */
export interface Dialect extends Service {
  readonly adapt?: ClientAdapter;
  settle?(options: S3Options): S3Options;
  versionsOf(s3: S3Connection): VersionedStorage;
  /** Throws NOT_SUPPORTED where a conditional create could overwrite. */
  requireAtomicCreate(s3: S3Connection, url: string): Promise<void>;
}
