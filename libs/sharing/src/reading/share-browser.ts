import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { Browser, type Listing, type StoredAccess } from '#lib/catalog';
import { Authorizer, SecurableStore } from '#lib/catalog/internal';
import { WeirError } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import type { Privilege, Subject } from '#lib/policy';
import type { Page, PageRequest } from '#lib/store';
import { ShareStore } from '../shares/share-store.js';
import { isSharable } from '../shares/shared-name.js';
import { isRecipient, notShared, Offers } from './offers.js';
import { Tickets } from './tickets.js';

const ACTION = 'LIST';
const MAX_RESULTS = 1000;
const TOKEN_LIFETIME_MS = 3600 * 1000;
/** Bounds the work for one page of all a catalog's tables. */
const SCHEMAS_PER_PAGE = 50;

export interface ListRequest {
  readonly maxResults?: number | undefined;
  readonly pageToken?: string | undefined;
}

/** A page may be short, or empty, and still have a next one. */
export interface Listed<Item> {
  readonly items: Item[];
  readonly nextPageToken?: string | undefined;
}

type ListedShare = { readonly name: string; readonly id: string };
type ListedSchema = { readonly name: string; readonly share: string };
type ListedTable = ListedShare & {
  readonly schema: string;
  readonly share: string;
  readonly shareId: string;
};
type Part<Item> = { readonly items: Item[]; readonly next: string | undefined };

const nextOf = ({ hasNext, cursors }: Page<unknown>): string | undefined =>
  hasNext ? cursors.at(-1) : undefined;

/** Lists what a caller can read through Delta Sharing. */
@Injectable()
export class ShareBrowser {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly authorizer: Authorizer,
    private readonly browser: Browser,
    private readonly securables: SecurableStore,
    private readonly store: ShareStore,
    private readonly offers: Offers,
    private readonly tickets: Tickets,
  ) {}

  shares(caller: Caller, request: ListRequest): Promise<Listed<ListedShare>> {
    return this.paged(caller, ['shares'], request, (subject, page) =>
      isRecipient(subject)
        ? this.usable(caller, subject, { kind: 'SHARE' }, 'SELECT', page)
        : this.usable(caller, subject, { kind: 'CATALOG' }, 'USE CATALOG', page),
    );
  }

  share(caller: Caller, share: string): Promise<ListedShare> {
    return this.gatekeeper.read(caller, 'DESCRIBE', async (subject) => {
      const { name, id } = (await this.offers.share(subject, share)).securable;
      return { name, id };
    });
  }

  schemas(caller: Caller, shareName: string, request: ListRequest): Promise<Listed<ListedSchema>> {
    return this.paged(caller, ['schemas', shareName], request, async (subject, page) => {
      const { id, name: share } = (await this.offers.share(subject, shareName)).securable;
      const { items, next } = isRecipient(subject)
        ? await this.store.schemas(id, page).then((stored) => ({ ...stored, next: nextOf(stored) }))
        : await this.usable(caller, subject, { kind: 'SCHEMA', parent: [share] }, 'USE SCHEMA', page);
      return { items: items.map(({ name }) => ({ name, share })), next };
    });
  }

  /** Of one schema, or of all. */
  tables(
    caller: Caller,
    shareName: string,
    schema: string | undefined,
    request: ListRequest,
  ): Promise<Listed<ListedTable>> {
    return this.paged(caller, ['tables', shareName, schema], request, async (subject, page) => {
      const share = await this.offers.share(subject, shareName);
      if (schema !== undefined && !isSharable(schema)) throw notShared('schema', [shareName, schema]);
      if (isRecipient(subject)) return this.sharedTables(share, schema, page);
      return schema === undefined
        ? this.catalogTables(caller, share, page)
        : this.schemaTables(caller, share, schema, page);
    });
  }

  private async sharedTables(
    { securable }: StoredAccess,
    wanted: string | undefined,
    page: PageRequest,
  ): Promise<Part<ListedTable>> {
    const entries = await this.store.entries(securable.id, wanted, page);
    if (wanted !== undefined && !page.after && entries.items.length === 0)
      throw notShared('schema', [securable.name, wanted]);
    const inShare = { share: securable.name, shareId: securable.id };
    return {
      items: entries.items.map(({ name, schema, tableId }) => ({ name, schema, ...inShare, id: tableId })),
      next: nextOf(entries),
    };
  }

  private async schemaTables(
    caller: Caller,
    { subject, securable }: StoredAccess,
    schema: string,
    page: PageRequest,
  ): Promise<Part<ListedTable>> {
    const listing = { kind: 'TABLE', parent: [securable.name, schema], withViews: true } as const;
    const { items, next } = await this.usable(caller, subject, listing, 'SELECT', page);
    const place = { schema: schema.toLowerCase(), share: securable.name, shareId: securable.id };
    return { items: items.map((table) => ({ ...table, ...place })), next };
  }

  /** Its cursor is that of the last finished schema, a period, and that of the last table of the next. */
  private async catalogTables(
    caller: Caller,
    catalog: StoredAccess,
    { first = MAX_RESULTS, after = '.' }: PageRequest,
  ): Promise<Part<ListedTable>> {
    let [finished = '', within] = after.split('.');
    const listing = { kind: 'SCHEMA', parent: [catalog.securable.name] } as const;
    const schemas = await this.browser.list(caller, listing, { first: SCHEMAS_PER_PAGE, after: finished });
    const items: ListedTable[] = [];
    for (const [index, { name }] of schemas.items.entries()) {
      if (items.length === first) return { items, next: `${finished}.` };
      if (isSharable(name)) {
        const part = await this.schemaTables(caller, catalog, name, {
          first: first - items.length,
          after: within,
        });
        items.push(...part.items);
        if (part.next) return { items, next: `${finished}.${part.next}` };
      }
      [finished, within] = [schemas.cursors[index]!, undefined];
    }
    return { items, next: schemas.hasNext ? `${finished}.` : undefined };
  }

  private async usable(
    caller: Caller,
    subject: Subject,
    listing: Listing,
    privilege: Privilege,
    page: PageRequest,
  ): Promise<Part<ListedShare>> {
    const visible = await this.browser.list(caller, listing, page);
    const accesses = await this.authorizer.accessToEach(
      subject,
      await this.securables.byIds(visible.items.map(({ id }) => id)),
    );
    const usable = new Set(
      accesses.filter((each) => each.can(privilege)).map(({ securable }) => securable.id),
    );
    const items = visible.items.filter(({ id, name }) => usable.has(id) && isSharable(name));
    return { items: items.map(({ name, id }) => ({ name, id })), next: nextOf(visible) };
  }

  private async paged<Item>(
    caller: Caller,
    listing: readonly unknown[],
    { maxResults = MAX_RESULTS, pageToken }: ListRequest,
    load: (subject: Subject, page: PageRequest) => Promise<Part<Item>>,
  ): Promise<Listed<Item>> {
    const purpose = ['listing', caller.principalId, ...listing];
    const after = pageToken ? await this.tickets.redeem<string>(purpose, pageToken) : '';
    if (after === undefined) throw badToken('page');
    const page = { first: Math.max(1, Math.min(maxResults, MAX_RESULTS)), after: after || undefined };
    const loaded = await this.gatekeeper.read(caller, ACTION, (subject) => load(subject, page));
    const { items, next } = maxResults === 0 ? { items: [], next: after } : loaded;
    if (next === undefined) return { items };
    return { items, nextPageToken: await this.tickets.issue(purpose, next, Date.now() + TOKEN_LIFETIME_MS) };
  }
}

export function badToken(kind: 'page' | 'refresh'): WeirError {
  return new WeirError(
    'INVALID_ARGUMENT',
    `The ${kind} token has expired, or was not given out for this request`,
    {
      suggestion: 'Start again without it.',
    },
  );
}
