export { mergeRanges } from './byte-range.js';
export { DiskSpace } from './cache/disk-space.js';
export { FileCache, type Pin } from './cache/file-cache.js';
export { diskFailure, Workspace } from './cache/workspace.js';
export { returnChunk, takeChunk } from './chunk-pool.js';
export { parseCredential } from './credential-options.js';
export { DefaultStorage } from './default-storage.js';
export { LocalStorage } from './local/local-storage.js';
export { withSmallContents } from './local/small-files.js';
export {
  childUrl,
  decodePath,
  displayUrl,
  encodePath,
  folderPrefix,
  isWithin,
  localPathOf,
  nameOf,
  originOf,
  withOrigin,
} from './location.js';
export { replacedWhileRead } from './pinned-read.js';
export type { CredentialOptions, StorageSettings } from './provider.js';
export {
  providerOf,
  providerOfKind,
  PROVIDERS,
  type StorageCredential,
  type StoreKind,
} from './providers.js';
export { collect, readAhead } from './read-ahead.js';
export type { S3Options } from './s3/s3-client.js';
export { S3Storage } from './s3/s3-storage.js';
export { issueScopedKeys } from './s3/scoped-keys.js';
export { cannotScope, type KeyRequest, type KeyScope, type ScopedKeys } from './scoped-keys.js';
export { completeLocation, normalizeLocation, resolveLogPath, spellAmong } from './spellings.js';
export {
  type ByteRange,
  type FileEntry,
  type FileMark,
  type Hold,
  identityOf,
  type ListOptions,
  type NamedEntry,
  type ObjectVersion,
  type Storage,
  type StorageResolver,
  type VersionedStorage,
} from './storage.js';
