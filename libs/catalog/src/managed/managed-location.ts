import { childUrl } from '#lib/storage';
import type { StoredSecurable } from '../namespace/securable-store.js';

/** Only Weir puts anything into a folder of this name, so what lies there is Weir's to delete. */
const MANAGED_FOLDER = '_weir_tables';

/** Under the schema's managed location, or else the catalog's, or else the warehouse. */
export function managedLocationOf(schema: StoredSecurable, tableId: string, warehouse: string): string {
  return childUrl(schema.location ?? schema.parent?.location ?? warehouse, `${MANAGED_FOLDER}/${tableId}`);
}

export function isManaged({ id, location }: Pick<StoredSecurable, 'id' | 'location'>): boolean {
  return location?.endsWith(`/${MANAGED_FOLDER}/${id}`) ?? false;
}

/** In any case of letters, as some file systems ignore it. */
export function liesInManagedFolder(url: string): boolean {
  return url.toLowerCase().split('/').includes(MANAGED_FOLDER);
}
