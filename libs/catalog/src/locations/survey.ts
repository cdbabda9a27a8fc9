import type { SecurableKind } from '#lib/policy';
import type { Database } from '#lib/store/internal';
import { foldersDownTo, type SecurableStore, type StoredSecurable } from '../namespace/securable-store.js';

/** SQL for whether `location` lies strictly below `folder`. In byte order, "0" comes right after "/". */
export const IS_BELOW = `(location > folder || '/' AND location < folder || '0')`;

export const folderOf = (url: string): string => url.replace(/\/$/, '');

/** Answers for the URLs that were surveyed, and for no others. */
export type Survey = Pick<SecurableStore, 'containing' | 'anyBelow'>;

/** Loads what lies at, above and below many URLs together. It checks no access. */
export async function survey(
  database: Database,
  securables: SecurableStore,
  urls: readonly string[],
): Promise<Survey> {
  const rows = await database.query<{ id: string }>(
    `SELECT id FROM securables WHERE location = ANY($1)
     UNION SELECT id FROM unnest($2::text[]) folder,
       LATERAL (SELECT DISTINCT ON (kind) id FROM securables WHERE ${IS_BELOW}) below`,
    [[...new Set(urls.flatMap(foldersDownTo))], urls.map(folderOf)],
  );
  const near = await securables.byIds(rows.map(({ id }) => id));
  const where = (kinds: readonly SecurableKind[], test: (location: string) => boolean): StoredSecurable[] =>
    near.filter(({ kind, location }) => kinds.includes(kind) && location !== null && test(location));
  return {
    async containing(url, kinds) {
      const folders = new Set(foldersDownTo(url));
      return where(kinds, (location) => folders.has(location));
    },
    anyBelow: async (url, kinds) => where(kinds, (location) => isBelow(location, url))[0],
  };
}

function isBelow(location: string, url: string): boolean {
  return location !== url && location.startsWith(`${folderOf(url)}/`);
}

/** Whether the location is at, above or below the URL. */
export function overlaps(location: string, url: string): boolean {
  return location === url || isBelow(location, url) || isBelow(url, location);
}
