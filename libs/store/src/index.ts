export { violates } from './connection/failures.js';
export { Keyring } from './keyring/keyring.js';
export { openStore, type Store, type StoreOptions } from './open-store.js';
export { allPages, pageBounds, toPage, type Page, type PageRequest } from './paging.js';
export { Periodic } from './periodic.js';
export { StoredEntity } from './schema/entities.js';
export { StoreModule } from './store.module.js';
export { Database } from './transactions/database.js';
