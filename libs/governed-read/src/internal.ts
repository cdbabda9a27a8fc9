// For other libraries. No door may import these: they check no access, or leave the check to their user.
export { VendingHooks } from './credentials/storage-access.js';
export { FetchSlots } from './files/fetch-slots.js';
export { FileServer } from './files/file-server.js';
export { RewriteCache } from './files/rewrite-cache.js';
export { auditColumnsOf, auditTagsOf } from './open/audit-columns.js';
export { GovernedReads } from './open/governed-reads.js';
export { ReadRecord } from './open/read-record.js';
export { ScanSlots } from './open/scan-slots.js';
