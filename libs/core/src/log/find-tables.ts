import { WeirError } from '#lib/errors';
import { displayUrl, nameOf, readAhead, type Storage } from '#lib/storage';
import { LOG_FOLDER } from './log-files.js';

const LISTINGS_AT_ONCE = 8;

interface Folder {
  readonly url: string;
  readonly isTable: boolean;
  readonly isEmpty: boolean;
  readonly subfolders: readonly string[];
  readonly skipped: readonly Parameters<OnSkipped>[];
}

/** Hears of each link and hidden folder that the search does not enter. */
export type OnSkipped = (url: string, why: 'link' | 'hidden') => void;

/** The folders at or under `rootUrl` that have a log. It enters no table, hidden folder or symbolic link. */
export async function* findTables(
  storage: Storage,
  rootUrl: string,
  onSkipped?: OnSkipped,
): AsyncIterable<string> {
  const root = await inspect(storage, rootUrl);
  if (root.isEmpty && !(await storage.head(rootUrl))) {
    throw new WeirError('PATH_NOT_FOUND', `${displayUrl(rootUrl)} does not exist`);
  }
  yield* tablesIn(storage, root, onSkipped);
}

async function* tablesIn(storage: Storage, folder: Folder, onSkipped?: OnSkipped): AsyncIterable<string> {
  if (folder.isTable) yield folder.url;
  for (const skipped of folder.skipped) onSkipped?.(...skipped);
  for await (const subfolder of readAhead(folder.subfolders, LISTINGS_AT_ONCE, (url) =>
    inspect(storage, url),
  )) {
    yield* tablesIn(storage, subfolder, onSkipped);
  }
}

async function inspect(storage: Storage, url: string): Promise<Folder> {
  const subfolders: string[] = [];
  const skipped: Parameters<OnSkipped>[] = [];
  let isEmpty = true;
  for await (const entry of storage.list(url)) {
    isEmpty = false;
    const name = nameOf(entry.url);
    if (name === LOG_FOLDER && (entry.isFolder || entry.isLink))
      return { url, isTable: true, isEmpty, subfolders: [], skipped: [] };
    if (entry.isLink) skipped.push([entry.url, 'link']);
    else if (entry.isFolder && name.startsWith('.')) skipped.push([entry.url, 'hidden']);
    else if (entry.isFolder) subfolders.push(entry.url);
  }
  return { url, isTable: false, isEmpty, subfolders, skipped };
}
