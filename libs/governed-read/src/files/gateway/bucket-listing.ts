import { Injectable } from '@nestjs/common';
import { Browser } from '#lib/catalog';
import { hasCode, WeirError } from '#lib/errors';
import { Gatekeeper, type KeyCaller } from '#lib/identity';
import { BucketObjects } from './bucket-objects.js';
import { BucketTables } from './bucket-tables.js';
import { compareKeys, DATA_FOLDER, LOG_FOLDER, splitKey, type TableRoot } from './keys.js';
import { LogFolder } from './log-folder.js';
import type { ObjectInfo } from './virtual-log.js';

const LEVELS = ['CATALOG', 'SCHEMA', 'TABLE'] as const;
const NAMES_PER_PAGE = 1000;

export interface ListingRequest {
  readonly prefix: string;
  /** Empty for none. */
  readonly delimiter: string;
  readonly after: string;
  readonly maxKeys: number;
}

/** An object, or a prefix that stands for all the keys that begin with it. */
export type ListedEntry = ObjectInfo | { readonly key: string };

type Entries = Iterable<ListedEntry> | AsyncIterable<ListedEntry>;

/** Gives sorted entries their full keys, one at a time, so that a page of a large table costs no more than its keys. */
function* entriesAfter(base: string, entries: readonly ListedEntry[], after: string): Iterable<ListedEntry> {
  let [low, high] = [0, entries.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (compareKeys(base + entries[middle]!.key, after) > 0) high = middle;
    else low = middle + 1;
  }
  // The one before may be the folder that the last page ended in.
  for (let index = Math.max(0, low - 1); index < entries.length; index++)
    yield { ...entries[index], key: base + entries[index]!.key };
}

async function* under(base: string, entries: Entries): AsyncIterable<ListedEntry> {
  for await (const entry of entries) yield { ...entry, key: base + entry.key };
}

/** Lists the gateway's bucket. A table is prepared only when the listing reaches its files. */
@Injectable()
export class BucketListing {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly browser: Browser,
    private readonly tables: BucketTables,
    private readonly objects: BucketObjects,
    private readonly log: LogFolder,
  ) {}

  list(caller: KeyCaller, request: ListingRequest): Promise<{ entries: ListedEntry[]; hasMore: boolean }> {
    const { prefix, delimiter, after, maxKeys } = request;
    return this.gatekeeper.attempt(caller, 'SELECT', async () => {
      const entries: ListedEntry[] = [];
      if (maxKeys === 0) return { entries, hasMore: false };
      for await (const found of this.walk(caller, prefix.slice(0, prefix.lastIndexOf('/') + 1), request)) {
        const cut = delimiter ? found.key.indexOf(delimiter, prefix.length) : -1;
        const entry = cut < 0 ? found : { key: found.key.slice(0, cut + delimiter.length) };
        if (compareKeys(entry.key, entries.at(-1)?.key ?? after) <= 0) continue;
        if (entries.length === maxKeys) return { entries, hasMore: true };
        entries.push(entry);
      }
      return { entries, hasMore: false };
    });
  }

  private async *walk(
    caller: KeyCaller,
    folder: string,
    request: ListingRequest,
  ): AsyncIterable<ListedEntry> {
    const { prefix, delimiter, after } = request;
    const isWanted = (key: string): boolean =>
      key.startsWith(prefix) && (compareKeys(key, after) > 0 || (key.endsWith('/') && after.startsWith(key)));
    const children = await this.gatekeeper
      .attempt(caller, 'SELECT', () => this.childrenOf(caller, folder, request))
      .catch((error: unknown) => {
        const isOnTheWay = folder.length > prefix.length;
        // The last two are those of a view that this reader, or Weir, cannot run.
        const isClosed = hasCode(error, 'PERMISSION_DENIED', 'UNKNOWN_COLUMN', 'NOT_SUPPORTED');
        if (hasCode(error, 'NOT_FOUND') || (isOnTheWay && isClosed)) return [];
        throw error;
      });
    for await (const child of children) {
      if (!isWanted(child.key)) continue;
      if ('size' in child || delimiter === '/') yield child;
      else yield* this.walk(caller, child.key, request);
    }
  }

  private async childrenOf(
    caller: KeyCaller,
    folder: string,
    { prefix, after }: ListingRequest,
  ): Promise<Entries> {
    const place = splitKey(folder);
    if (!place) return this.containersIn(caller, folder);
    const base = folder.slice(0, folder.length - place.rest.length);
    if (place.rest !== LOG_FOLDER)
      return entriesAfter(base, await this.inTable(caller, place.root, place.rest), after);
    const { root } = place;
    const servable = await this.tables.admit(caller, root);
    const top = await this.tables.open(caller, servable, root.version);
    const from = [folder, prefix, after]
      .filter((key) => key.startsWith(folder))
      .sort(compareKeys)
      .at(-1)!;
    const entries = await this.log.list({ caller, root, servable }, top, from.slice(base.length));
    this.objects.announce(caller, top);
    return under(base, entries);
  }

  private async inTable(caller: KeyCaller, root: TableRoot, folder: string): Promise<readonly ListedEntry[]> {
    if (folder !== '' && !folder.startsWith(DATA_FOLDER)) return [];
    const servable = await this.tables.admit(caller, root);
    if (folder === '') return [{ key: LOG_FOLDER }, { key: DATA_FOLDER }];
    const table = await this.tables.open(caller, servable, root.version);
    return (await this.tables.logOf(caller, root, servable, table)).data;
  }

  private async containersIn(caller: KeyCaller, folder: string): Promise<ListedEntry[]> {
    if (caller.onlyTable !== undefined)
      throw new WeirError('PERMISSION_DENIED', 'A temporary access key lists only the folder of its table');
    const parent = folder.split('/').slice(0, -1);
    const kind = LEVELS[parent.length];
    if (!kind || parent.includes('')) return [];
    const keys: string[] = [];
    for (let after: string | undefined, hasNext = true; hasNext;) {
      const page = await this.browser.list(
        caller,
        { kind, parent, withViews: true },
        { first: NAMES_PER_PAGE, after },
      );
      keys.push(
        ...page.items.filter(({ name }) => !name.includes('/')).map(({ name }) => `${folder}${name}/`),
      );
      [after, hasNext] = [page.cursors.at(-1), page.hasNext];
    }
    return keys.sort(compareKeys).map((key) => ({ key }));
  }
}
