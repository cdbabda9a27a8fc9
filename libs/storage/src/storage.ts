export interface FileEntry {
  /** Canonical, and without a trailing slash also for a folder. */
  readonly url: string;
  readonly size: number;
  /** Milliseconds since 1970. */
  readonly modifiedAt: number;
  readonly isFolder: boolean;
  /** Changes whenever the file is replaced. */
  readonly etag?: string;
  /** A symbolic link. Listings report links and never follow them. */
  readonly isLink?: boolean;
}

/** Differs once the file has been replaced. */
export function identityOf({ url, size, modifiedAt, etag }: FileEntry): string {
  return JSON.stringify([url, size, modifiedAt, etag]);
}

export type NamedEntry = Pick<FileEntry, 'url' | 'isFolder' | 'isLink'>;

export interface ListOptions {
  /** Lists the files at every depth and no folders. */
  readonly recursive?: boolean;
  /** Leaves out the entries whose URL sorts at or before this one. */
  readonly startAfter?: string;
}

/** From `start` up to, and not including, `end`. */
export interface ByteRange {
  readonly start: number;
  readonly end: number;
}

/** Takes a range's bytes in order. After a broken transfer it is called again, from the range's start. */
export type RangeConsumer<T> = (chunks: AsyncIterable<Uint8Array>) => Promise<T>;

export interface ObjectVersion {
  /** Ends with a slash for the empty object that some writers make to stand for a folder. */
  readonly url: string;
  /** `'null'` for what was written while the bucket kept no versions. */
  readonly versionId: string;
  readonly isLatest: boolean;
  /** Holds no bytes. Where it is the latest version, the object counts as deleted. */
  readonly isDeleteMarker: boolean;
  readonly size: number;
  /** Milliseconds since 1970. */
  readonly modifiedAt: number;
  /** Set for a copy that no request can delete. It is never the latest version, and never given to `delete`. */
  readonly held?: Hold;
}

export interface Hold {
  /** For messages, such as `soft delete` or `the snapshot daily`. */
  readonly by: string;
  /** When the copy was deleted, by the store's clock. */
  readonly since?: number;
  /** When the store drops the copy by itself, in milliseconds since 1970. Absent where it never does, or does not say. */
  readonly until?: number;
  /** A copy that cannot be read without restoring it counts as holding whatever is being erased. */
  readonly isReadable: boolean;
  /** It may be a deleted folder, which has no size and keeps files that no listing shows. */
  readonly mayBeFolder?: boolean;
}

/** What a file keeps when it is moved. Another file can have the same. */
export interface FileMark {
  readonly size: number;
  readonly modifiedAt?: number | undefined;
  readonly url?: string | undefined;
}

/** What a store keeps of replaced and deleted objects. STORAGE_DENIED names the permission lacking, or Object Lock. */
export interface VersionedStorage {
  /** What `isEnabled`, `list` and `read` need, in the store's own words. */
  readonly permissions: Readonly<Record<'check' | 'list' | 'read', string>>;
  /** Why `delete` may be denied, as a clause that names the permission and the locks. */
  readonly whyUndeletable?: string;
  /**
   * Why copies may exist that `list` cannot show, each as a clause such as `the account keeps deleted containers`.
   * No erasure is complete while there is one.
   */
  blindSpots?(folderUrl: string): Promise<string[]>;
  /** Why the folder may hold bytes of unfinished uploads, which nobody can read, as such a clause. */
  unfinishedUploads?(folderUrl: string): Promise<string | undefined>;
  /**
   * The held copies under other paths that may be of the folder's files, in a store that moves files. One that
   * fits a mark with a URL has that URL, and any other has one in the folder.
   */
  keptElsewhere?(folderUrl: string, files: readonly FileMark[]): AsyncIterable<ObjectVersion>;
  /**
   * Whether the store may keep bytes of deleted objects there, also from a setting that has since been turned off.
   * Undefined where the keys may not ask. Erasure calls `list` unless it is false.
   */
  isEnabled(url: string): Promise<boolean | undefined>;
  /**
   * Every version, snapshot, soft-deleted copy and delete marker at every depth, the latest ones included, in no
   * order. Empty where the store does not implement versioning.
   * Finish the listing before deleting from it: a page continues from a version.
   */
  list(folderUrl: string): AsyncIterable<ObjectVersion>;
  read(version: ObjectVersion, range?: ByteRange): Promise<Uint8Array>;
  download(version: ObjectVersion, localPath: string): Promise<void>;
  /**
   * Deletes for good, and stops at the first refusal. A version that is already gone is no error. Deleting an
   * object's latest version or marker without its older versions makes the newest of those the object again.
   */
  delete(versions: readonly ObjectVersion[]): Promise<void>;
}

/**
 * Files by canonical URL. Failures are PATH_NOT_FOUND, STORAGE_DENIED or STORAGE_UNAVAILABLE, and name
 * the file.
 */
export interface Storage {
  /** What lies in a folder. A missing folder is empty. */
  list(folderUrl: string, options?: ListOptions): AsyncIterable<FileEntry>;
  /** One folder in no order, without sizes and times. Absent where that would be no faster than `list`. */
  listNames?(folderUrl: string): Promise<NamedEntry[]>;
  head(url: string): Promise<FileEntry | undefined>;
  /** A storage that reads straight into a buffer takes it from `allocate`. */
  read(url: string, range?: ByteRange, allocate?: (size: number) => Uint8Array): Promise<Uint8Array>;
  /**
   * Exactly these bytes, at least one, of the file as `head` described it. It fails if the file has been replaced
   * since, and with the signal's reason once that aborts.
   */
  streamRange<T>(
    file: FileEntry,
    range: ByteRange,
    consume: RangeConsumer<T>,
    signal?: AbortSignal,
  ): Promise<T>;
  /** A whole file, in memory that other threads can read. Absent where that would take a copy anyway. */
  readShared?(url: string): Promise<Uint8Array>;
  download(url: string, localPath: string): Promise<void>;
  upload(localPath: string, url: string): Promise<void>;
  /**
   * Durable and atomic. False where the file exists, which is then left as it was. NOT_SUPPORTED, with nothing
   * written, where the store cannot promise that.
   */
  putIfAbsent(url: string, bytes: Uint8Array): Promise<boolean>;
  put(url: string, bytes: Uint8Array): Promise<void>;
  /** A file that is already gone is no error. In a remote store, `folder/` names an empty folder's own object. */
  delete(urls: readonly string[]): Promise<void>;
  /** The URL with every symbolic link followed. Absent where the storage has no links. */
  followLinks?(url: string): Promise<string>;
  /** A URL that lets anyone read the file for a while. Absent or undefined where the storage or its credential signs none. */
  signedUrl?(url: string, seconds: number): Promise<{ url: string; expiresAt: Date } | undefined>;
  /** Absent where the storage never keeps versions, as on local disk. */
  readonly versions?: VersionedStorage;
  close?(): void;
}

export type StorageResolver = (url: string) => Storage | Promise<Storage>;
