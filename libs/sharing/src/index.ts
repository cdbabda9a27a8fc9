export { Profiles, type Profile } from './recipients/profiles.js';
export { Shares, type SharedTableInfo, type TableSharing } from './shares/shares.js';
export { SHARING_PATH, type SharingOptions } from './sharing-options.js';
export { SharingModule } from './sharing.module.js';
