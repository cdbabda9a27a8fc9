import { hasCode } from '#lib/errors';
import { type FileEntry, identityOf, type Storage } from '#lib/storage';

/** A page of a listing costs about as much as asking for this many files one by one. */
const LEAST_FILES = 100;
const PAGE_ENTRIES = 1000;
/** Where the folder holds more other files than this for each wanted one, listing on does not pay. */
const MOST_ENTRIES_PER_FILE = 10;

/**
 * What `head` would say of many objects in a folder, from one listing. It may leave out any of them, so a file
 * that is absent here is not known to be missing.
 */
export async function listedEntries(
  storage: Storage,
  folderUrl: string,
  urls: readonly string[],
  assertWanted: () => void,
): Promise<Map<string, FileEntry>> {
  const found = new Map<string, FileEntry>();
  const wanted = new Set(urls);
  if (wanted.size < LEAST_FILES) return found;
  const sorted = [...wanted].sort();
  const last = sorted.at(-1)!;
  // It proves that the keys may read as well as list, and shows whether the store describes a file alike in both.
  const sample = await storage.head(sorted[1]!);
  if (!sample) return found;

  let seen = 0;
  try {
    for await (const listed of storage.list(folderUrl, { recursive: true, startAfter: sorted[0]! })) {
      assertWanted();
      // Only listings have fractions of a second.
      const entry = { ...listed, modifiedAt: Math.floor(listed.modifiedAt / 1000) * 1000 };
      if (entry.etag && wanted.has(entry.url)) found.set(entry.url, entry);
      if (entry.url >= last || ++seen >= PAGE_ENTRIES + found.size * MOST_ENTRIES_PER_FILE) break;
    }
  } catch (error) {
    // Keys may be allowed to list the log alone.
    if (!hasCode(error, 'STORAGE_DENIED')) throw error;
  }
  const listed = found.get(sample.url);
  return listed && identityOf(listed) === identityOf(sample) ? found : new Map();
}
