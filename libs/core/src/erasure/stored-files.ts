import { rm, rmdir } from 'node:fs/promises';
import path from 'node:path';
import { mapInParallel } from '../engine/slots.js';
import { LOG_FOLDER } from '../log/log-files.js';
import type { FoundFile, TableFiles } from '../read/table-files.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { folderPrefix, isWithin, localPathOf } from '../storage/location.js';
import type { FileEntry, Storage } from '../storage/storage.js';
import type { SubjectTest } from './subject.js';

const LOOKUPS_AT_ONCE = 16;
const PARQUET_MAGIC = 'PAR1';
const NEVER_PARQUET = /\.crc$|\/deletion_vector_[^/]*\.bin$/;

/**
 * Every Parquet file in the table's folder, and those that its log names in the `outsideRoots`.
 * The log's own folder and nested tables are left out.
 */
export async function parquetFilesOf(
  { table }: Snapshot,
  named: ReadonlyMap<string, unknown>,
  tableFiles: TableFiles,
  outsideRoots: readonly string[],
): Promise<FoundFile[]> {
  const storage = await table.storage();
  const listed = new Map<string, FileEntry>();
  const nested = new Set<string>();
  const root = folderPrefix(table.location);
  for await (const entry of storage.list(table.location, { recursive: true })) {
    const at = entry.url.indexOf(`/${LOG_FOLDER}/`, root.length - 1);
    if (at >= root.length) nested.add(entry.url.slice(0, at));
    if (at < 0 && !entry.isLink && !entry.isFolder) listed.set(entry.url, entry);
  }
  const folders = [...nested];
  const own = await mapInParallel([...listed.values()], LOOKUPS_AT_ONCE, async (entry) => {
    const { url } = entry;
    if (named.has(url)) return { url, storage, entry };
    const isOwn = !folders.some((folder) => isWithin(url, folder));
    return isOwn && (await isParquet(storage, entry)) ? { url, storage, entry } : undefined;
  });

  // On a disk, a file that the listing lacks may lie behind a link.
  const roots = [...outsideRoots, ...(storage.followLinks ? [table.location] : [])];
  const unlisted = [...named.keys()].filter(
    (url) => !listed.has(url) && roots.some((other) => isWithin(url, other)),
  );
  const others = await mapInParallel(unlisted, LOOKUPS_AT_ONCE, (url) => tableFiles.findIfThere(url));
  return [...own, ...others].filter((file) => file !== undefined);
}

async function isParquet(storage: Storage, { url, size }: FileEntry): Promise<boolean> {
  if (url.endsWith('.parquet')) return true;
  if (size < PARQUET_MAGIC.length || NEVER_PARQUET.test(url)) return false;
  const start = await storage.read(url, { start: 0, end: PARQUET_MAGIC.length });
  return Buffer.from(start).toString() === PARQUET_MAGIC;
}

export function foldersOf(url: string, tableUrl: string): string[] {
  return isWithin(url, tableUrl) ? url.slice(folderPrefix(tableUrl).length).split('/').slice(0, -1) : [];
}

/** On a disk, a partition's folder outlasts its files, and its name holds the value. One that is not empty stays. */
export async function removeFoldersOf(
  deletedUrl: string,
  tableUrl: string,
  test: SubjectTest,
): Promise<void> {
  const file = localPathOf(deletedUrl);
  const folders = foldersOf(deletedUrl, tableUrl);
  const top = folders.findIndex((name) => test.isFolderName(name));
  if (file === undefined || top < 0) return;
  let folder = path.dirname(file);
  await rm(path.join(folder, `.${path.basename(file)}.crc`), { force: true });
  for (let depth = folders.length; depth > top; depth--, folder = path.dirname(folder)) {
    await rmdir(folder).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'ENOENT' && error.code !== 'ENOTEMPTY') throw error;
    });
  }
}
