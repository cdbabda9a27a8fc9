import path from 'node:path';
import { Inject, Injectable } from '@nestjs/common';
import { type DeltaTable, Lakehouse } from '#lib/core';
import { WeirError, withoutUrlSecrets } from '#lib/errors';
import {
  displayUrl,
  localPathOf,
  LocalStorage,
  normalizeLocation,
  originOf,
  providerOf,
  providerOfKind,
  type Storage,
  type StorageCredential,
} from '#lib/storage';
import { CACHE_FOLDER, Periodic } from '#lib/store';
import { Database, Keyring } from '#lib/store/internal';
import { LRUCache } from 'lru-cache';
import { CATALOG_OPTIONS, type CatalogOptions } from '../catalog-options.js';
import { TableWrites } from '../journal/table-writes.js';
import { SecurableStore } from '../namespace/securable-store.js';
import { unsealCredential } from './credential-options.js';
import { DataDiskStorage } from './data-disk-storage.js';
import { LocalRoots } from './local-roots.js';
import { ExternalLocationEntity, StorageCredentialEntity } from './location.entities.js';

/** What caches, queries and writes leave to the embedded database. */
const DATABASE_RESERVE_BYTES = 128 * 2 ** 20;
const DISK_CHECK_INTERVAL_MS = 500;

export function noUsableLocation(url: string): WeirError {
  const provider = providerOf(url);
  // Its origin may have been filled in from an external location that the caller may not see.
  const place = provider?.mayMean
    ? `The path ${displayUrl(url.slice(originOf(url).length)) || '/'} on ${provider.name}`
    : displayUrl(url);
  const inFull = provider?.mayMean ? `If it is ambiguous, write it in full, as ${provider.example}. ` : '';
  const problem = `${place} is not in an external location that you may use`;
  return new WeirError('LOCATION_NOT_ALLOWED', problem, {
    suggestion: `${inFull}An admin can add one with CREATE EXTERNAL LOCATION and grant privileges on it.`,
    refusal: { reason: problem },
  });
}

export function locationNotAllowed(url: string): WeirError {
  return localPathOf(url) === undefined
    ? noUsableLocation(url)
    : new WeirError('LOCATION_NOT_ALLOWED', `${displayUrl(url)} is outside the allowed paths`, {
        suggestion: "Start the server with --allow-path, or use the data directory's warehouse folder.",
      });
}

/** The core library, given the storage and the credentials that the catalog allows. It checks no principal. */
@Injectable()
export class Lake {
  readonly house: Lakehouse;
  readonly roots: LocalRoots;
  private readonly local = new LocalStorage();
  private readonly onDataDisk: DataDiskStorage;
  private readonly remotes = new LRUCache<string, Storage>({ max: 200 });

  constructor(
    @Inject(CATALOG_OPTIONS) options: CatalogOptions,
    private readonly database: Database,
    private readonly keyring: Keyring,
    private readonly securables: SecurableStore,
    journal: TableWrites,
  ) {
    const { snapshotCacheBytes, fileCacheBytes, memoryLimitBytes } = options;
    this.roots = new LocalRoots(options);
    this.house = new Lakehouse({
      storageFor: (url) => this.storageFor(url),
      cacheDirectory: path.join(options.dataDirectory, CACHE_FOLDER),
      allowedDirectories: this.roots.folders,
      snapshotCacheBytes,
      fileCacheBytes,
      memoryLimitBytes,
      queryLimits: {
        seconds: options.queryTimeoutSeconds,
        memoryBytes: options.queryMemoryBytes,
        spillBytes: options.querySpillBytes,
      },
      journal,
      reservedDiskBytes: database.isEmbedded ? DATABASE_RESERVE_BYTES : 0,
    });
    const { disk } = this.house;
    this.onDataDisk = new DataDiskStorage(disk);
    // The database and other programs fill the disk too.
    const shrinking = new Periodic('Shrinking the caches', DISK_CHECK_INTERVAL_MS, async () =>
      disk.makeRoom(),
    );
    database.beforeClose(async () => {
      await shrinking.stop();
      await this.house.close();
      for (const storage of this.remotes.values()) storage.close?.();
    });
  }

  table(location: string): DeltaTable {
    return this.house.table(location);
  }

  /** The one spelling of a location that a user gave, with symbolic links followed. It need not exist yet. */
  async resolve(text: string): Promise<string> {
    if (text.trim() !== '' && !path.isAbsolute(text) && !/^[a-z][a-z0-9+.-]*:\//i.test(text)) {
      throw new WeirError('INVALID_ARGUMENT', `The location ${withoutUrlSecrets(text)} is relative`, {
        suggestion: 'Give its full path on the server.',
      });
    }
    const url = normalizeLocation(text);
    if (localPathOf(url) === undefined)
      return providerOf(url)?.mayMean ? this.database.read(() => this.securables.spelled(url)) : url;
    // The refusal names the path as given and hides any failure, so it tells nothing of the server's other folders.
    const real = await this.local.followLinksSoFar(url).catch((error: unknown) => {
      throw this.roots.allows(url) ? error : locationNotAllowed(url);
    });
    if (!this.roots.allows(real)) throw locationNotAllowed(url);
    return real;
  }

  async isEmpty(url: string): Promise<boolean> {
    for await (const _ of (await this.storageFor(url)).list(url)) return false;
    return true;
  }

  /** The credential that reaches a URL, with its secrets. Undefined for a local folder. */
  async credentialFor(url: string): Promise<StorageCredential | undefined> {
    const credential = await this.requireReachable(url);
    return credential && unsealCredential(this.keyring, credential);
  }

  private async storageFor(url: string): Promise<Storage> {
    const credential = await this.requireReachable(url);
    if (!credential) return this.roots.isOnDataDisk(url) ? this.onDataDisk : this.local;
    const key = JSON.stringify(credential);
    const storage =
      this.remotes.get(key) ??
      providerOfKind(credential.kind).storageFor(await unsealCredential(this.keyring, credential));
    this.remotes.set(key, storage);
    return storage;
  }

  private async requireReachable(url: string): Promise<StorageCredentialEntity | undefined> {
    if (localPathOf(url) !== undefined) {
      if (!this.roots.allows(url)) throw locationNotAllowed(url);
      return undefined;
    }
    const find = (): Promise<StorageCredentialEntity | null> => this.storedCredentialFor(url);
    // Background work has had no admission, and may be the first to meet another replica's new location.
    const credential = (await this.database.readRecent(find)) ?? (await this.database.read(find));
    if (!credential) throw locationNotAllowed(url);
    return credential;
  }

  private async storedCredentialFor(url: string): Promise<StorageCredentialEntity | null> {
    const [location] = await this.securables.containing(url, ['EXTERNAL LOCATION']);
    if (!location) return null;
    return this.database.cached(`credential:${location.id}`, async () => {
      const { credentialId } = await this.database
        .repository(ExternalLocationEntity)
        .findOneByOrFail({ id: location.id });
      return credentialId
        ? this.database.repository(StorageCredentialEntity).findOneBy({ id: credentialId })
        : null;
    });
  }
}
