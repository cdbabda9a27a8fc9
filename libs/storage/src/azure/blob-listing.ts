import { text } from 'node:stream/consumers';
import { hasCode, WeirError } from '#lib/errors';
import { displayUrl, encodePath, folderPrefix, originOf } from '../location.js';
import type { FileEntry, ListOptions } from '../storage.js';
import { blobNameOf } from './azure-address.js';
import type { AzureConnection, Call, Query } from './azure-connection.js';
import { type Page, parsePage } from './listing-page.js';

export interface PageQuery {
  readonly prefix: string;
  readonly startFrom?: string;
  readonly includeDeleted?: boolean;
  readonly includeMetadata?: boolean;
  readonly includeSnapshots?: boolean;
  readonly includeUncommitedBlobs?: boolean;
  readonly includeVersions?: boolean;
  readonly isOneLevel?: boolean;
  /** What a hierarchical namespace has soft-deleted, and nothing else. */
  readonly onlyDeleted?: boolean;
  readonly maxPageSize?: number;
}

/** A hierarchical namespace marks its folders so, and Hadoop's WASB the empty blobs that stand for folders. */
export function isFolderBlob(metadata: Readonly<Record<string, string>> = {}): boolean {
  return Object.entries(metadata).some(([name, value]) => /^hdi_isfolder=true$/i.test(`${name}=${value}`));
}

/** Listings leave out the quotes that headers have. */
export const quoted = (etag: string): string => (etag.startsWith('"') ? etag : `"${etag}"`);

export async function* pagesOf(
  azure: AzureConnection,
  url: string,
  query: PageQuery,
  signal?: AbortSignal,
): AsyncIterable<Page> {
  let marker = '';
  do {
    const ask = async ({ askContainer }: Call): Promise<string> =>
      text((await askContainer(parametersOf(query, marker))).readableStreamBody!);
    const page = parsePage(await azure.call('list', url, ask, { signal }));
    // A listing that stopped early would pass for an older version of the table, or for a finished erasure.
    if (!page)
      throw new WeirError('STORAGE_UNAVAILABLE', `Cannot list ${displayUrl(url)}: the answer is incomplete`);
    yield page;
    marker = page.nextMarker;
  } while (marker);
}

function parametersOf(query: PageQuery, marker: string): Query {
  const included = [
    query.includeDeleted && 'deleted',
    query.includeMetadata && 'metadata',
    query.includeSnapshots && 'snapshots',
    query.includeUncommitedBlobs && 'uncommittedblobs',
    query.includeVersions && 'versions',
  ];
  const all = {
    restype: 'container',
    comp: 'list',
    prefix: query.prefix,
    startFrom: query.startFrom ?? '',
    delimiter: query.isOneLevel ? '/' : '',
    include: included.filter(Boolean).join(),
    showonly: query.onlyDeleted ? 'deleted' : '',
    maxresults: String(query.maxPageSize ?? ''),
    marker,
  };
  return Object.fromEntries(Object.entries(all).filter(([, value]) => value !== ''));
}

export async function hasHierarchy(
  azure: AzureConnection,
  url: string,
  signal?: AbortSignal,
): Promise<boolean> {
  const ask = async ({ container, abortSignal }: Call): Promise<boolean> =>
    (await container().getAccountInfo({ abortSignal })).isHierarchicalNamespaceEnabled === true;
  try {
    return await azure.call('check the account of', url, ask, { signal });
  } catch (error) {
    if (!hasCode(error, 'STORAGE_DENIED') && !hasCode(error, 'PATH_NOT_FOUND')) throw error;
    // No Storage Blob Data role may ask that. Any blob tells too.
    for (const prefix of new Set([blobNameOf(folderPrefix(url)), ''])) {
      for await (const page of pagesOf(azure, url, { prefix, maxPageSize: 1 }, signal))
        if (page.blobs.length > 0) return page.hasResourceTypes;
    }
    throw error;
  }
}

export async function* listFolder(
  azure: AzureConnection,
  folderUrl: string,
  { recursive = false, startAfter = '' }: ListOptions,
): AsyncIterable<FileEntry> {
  const folder = folderPrefix(folderUrl);
  const prefix = blobNameOf(folder);
  const root = originOf(folder);
  // Azure's order differs from that of URLs at other characters, and in a hierarchical namespace at slashes.
  const skipTo = startAfter.startsWith(folder) ? /^\w*/.exec(startAfter.slice(folder.length))![0] : '';
  const query = {
    prefix,
    includeMetadata: true,
    // `startFrom` takes a whole name only in a listing of every depth, so the folders are then made here.
    ...(skipTo ? { startFrom: prefix + skipTo } : { isOneLevel: !recursive }),
  };
  const seenFolders = new Set<string>();
  for await (const { blobs, prefixes } of pagesOf(azure, folderUrl, query)) {
    const entries: FileEntry[] = [];
    const addFolderOf = (name: string): void => {
      const child = name.slice(prefix.length).split('/', 1)[0]!;
      if (recursive || child === '' || seenFolders.has(child)) return;
      seenFolders.add(child);
      entries.push({ url: folder + encodePath(child), size: 0, modifiedAt: 0, isFolder: true });
    };
    prefixes.forEach(addFolderOf);
    for (const { name, metadata, properties } of blobs) {
      const isDeeper = !recursive && name.includes('/', prefix.length);
      if (isDeeper || name.endsWith('/') || isFolderBlob(metadata)) addFolderOf(name);
      else {
        const { contentLength: size = 0, lastModified, etag } = properties;
        const url = `${root}/${encodePath(name)}`;
        entries.push({ url, size, modifiedAt: lastModified.getTime(), isFolder: false, etag: quoted(etag) });
      }
    }
    yield* entries.filter(({ url }) => url > startAfter).sort((a, b) => (a.url < b.url ? -1 : 1));
  }
}
