export type { LinkedFile } from './reading/file-links.js';
export type { SharedName } from './reading/offers.js';
export { ShareBrowser, type ListRequest } from './reading/share-browser.js';
export {
  ShareReader,
  type QueryResult,
  type SharedTable,
  type TableMetadata,
  type TableQuery,
} from './reading/share-reader.js';
export { Profiles, type Profile } from './recipients/profiles.js';
export { Shares, type SharedTableInfo, type TableSharing } from './shares/shares.js';
export { SHARING_PATH } from './sharing-options.js';
export { SharingModule } from './sharing.module.js';
