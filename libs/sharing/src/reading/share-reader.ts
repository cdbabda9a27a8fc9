import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { denied } from '#lib/catalog';
import { hasCode, WeirError } from '#lib/errors';
import type { ReadableFile, ServedTable, ServingRequest, TableSize } from '#lib/governed-read';
import { FetchSlots, FileServer } from '#lib/governed-read/internal';
import { Gatekeeper, SHARING_DOOR } from '#lib/identity';
import type { Subject } from '#lib/policy';
import { formatName } from '#lib/sql';
import { FileLinks, URL_LIFETIME_MS, type LinkedFile, type Pinned } from './file-links.js';
import { compileHints, type Hints } from './hints.js';
import { isRecipient, Offers, type OfferedTable, type SharedName } from './offers.js';
import { forRecipient, renamed } from './recipient-errors.js';
import { badToken } from './share-browser.js';
import { Tickets } from './tickets.js';

const FETCH = 'FETCH FILE';
const REFRESH_LIFETIME_MS = 24 * 3600 * 1000;

export interface TableQuery extends Hints, Omit<ServingRequest, 'now'> {
  readonly maxFiles?: number | undefined;
  readonly pageToken?: string | undefined;
  readonly includeRefreshToken?: boolean | undefined;
  readonly refreshToken?: string | undefined;
}

interface Wording {
  /** The error as the caller may have it. */
  reword(error: unknown): unknown;
  /** Marks a refusal that is fit for a recipient as it is. */
  keep(refusal: WeirError): WeirError;
}

export interface SharedTable {
  readonly id: string;
  /** Only its description: the door gets files from `query` alone. */
  readonly table: Pick<ServedTable, 'schema' | 'version' | 'timestamp' | 'changes' | 'hasChangeFeed'>;
  readonly history: boolean;
}

export interface TableMetadata extends SharedTable {
  readonly size: TableSize;
}

export interface QueryResult extends SharedTable {
  readonly files: readonly LinkedFile[];
  readonly nextPageToken: string | undefined;
  readonly refreshToken: string | undefined;
}

/** What a page token or a refresh token holds. */
interface Resumption {
  readonly pinned: Pinned;
  readonly page?: { readonly after: string; readonly fingerprint: string };
}

/** Answers Delta Sharing's requests about one table. */
@Injectable()
export class ShareReader {
  /** A cluster fetches hundreds of ranges at once, so they wait and are never refused. */
  private readonly fetches = new FetchSlots(Infinity);

  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly offers: Offers,
    private readonly files: FileServer,
    private readonly links: FileLinks,
    private readonly tickets: Tickets,
  ) {}

  version(caller: Caller, name: SharedName, since?: Date): Promise<number> {
    return this.withOffer(name, { historic: since !== undefined }, (admit) =>
      this.gatekeeper.attempt(caller, 'DESCRIBE', async () =>
        this.files.version(await this.gatekeeper.read(caller, 'DESCRIBE', admit), since),
      ),
    );
  }

  metadata(caller: Caller, name: SharedName, at?: ServingRequest['at']): Promise<TableMetadata> {
    const describe = async (table: ServedTable, offer: OfferedTable): Promise<TableMetadata> => ({
      ...sharedTableOf(table, offer),
      size: await table.size(),
    });
    return this.withOffer(name, { historic: at !== undefined }, (admit) =>
      this.files.open(caller, { action: 'DESCRIBE', admit, slot: 'take' }, { at }, describe),
    );
  }

  async query(asker: Caller, name: SharedName, query: TableQuery): Promise<QueryResult> {
    const caller = { ...asker, statement: `${query.changes ? 'Changes' : 'Query'} of ${nameOf(name)}` };
    const { at, changes, maxFiles, pageToken, predicateHints, jsonPredicateHints } = query;
    const purposes = {
      page: ['page', caller.principalId, name, at, changes, predicateHints, jsonPredicateHints],
      refresh: ['refresh', caller.principalId, name],
    };
    const [kind, token] = pageToken
      ? (['page', pageToken] as const)
      : (['refresh', at || changes ? undefined : query.refreshToken] as const);
    const resumed = token ? await this.tickets.redeem<Resumption>(purposes[kind], token) : undefined;
    if (token && !resumed) throw badToken(kind);
    const historic = Boolean(at ?? changes);

    const again = resumed && { ...requestOf(resumed.pinned), ...(!resumed.page && { now: undefined }) };
    const list = async (table: ServedTable, offer: OfferedTable): Promise<QueryResult> => {
      const shared = sharedTableOf(table, offer);
      const { tableId } = table;
      if (resumed && resumed.pinned.tableId !== tableId) throw badToken(kind);
      if (resumed?.page && resumed.page.fingerprint !== table.fingerprint) {
        throw new WeirError(
          'INVALID_ARGUMENT',
          'What you may see of the table has changed since the first page',
          {
            suggestion: 'Start again without the page token.',
          },
        );
      }
      const hinted = changes ? {} : compileHints(query, table.schema.fields, table.now);
      const { files, hasMore } = await table.list({ ...hinted, maxFiles, after: resumed?.page?.after });

      const pinned = {
        tableId,
        version: table.version,
        changes: table.changes,
        now: table.now.getTime(),
        historic,
      };
      const page = { after: files.at(-1)?.position ?? '', fingerprint: table.fingerprint };
      // Neither token is ever prolonged, or it would keep a past version or a past day open for good.
      const refreshToken = async (): Promise<string> =>
        (kind === 'refresh' && token) ||
        this.tickets.issue(purposes.refresh, { pinned }, pinned.now + REFRESH_LIFETIME_MS);
      return {
        ...shared,
        files: await this.links.issue(caller, name, pinned, files),
        nextPageToken: hasMore
          ? await this.tickets.issue(purposes.page, { pinned, page }, pinned.now + URL_LIFETIME_MS)
          : undefined,
        refreshToken: query.includeRefreshToken && !historic && !pageToken ? await refreshToken() : undefined,
      };
    };
    return this.withOffer(name, { historic }, (admit) =>
      this.files.open(caller, { action: 'SELECT', admit, slot: 'take' }, again ?? { at, changes }, list),
    );
  }

  /** The file behind a URL, if whoever asked for it could still ask for the same file. */
  async file(
    id: string,
    ticket: string,
    request: Pick<Caller, 'requestId' | 'signal'>,
  ): Promise<ReadableFile> {
    const { holder, name, pinned, id: listed } = await this.links.redeem(id, ticket);
    const issuedAt = holder.issuedAt === undefined ? undefined : new Date(holder.issuedAt);
    const caller = { ...holder, ...request, issuedAt, door: SHARING_DOOR };
    try {
      return await this.withOffer(name, pinned, async (admit, { reword, keep }) => {
        // Once the table is open, refusals are about the file and name no table.
        const ofFile = (error: unknown): unknown =>
          hasCode(error, 'PERMISSION_DENIED') ? keep(error) : error;
        const file = await this.files.open(
          caller,
          { action: FETCH, admit, slot: 'none' },
          requestOf(pinned),
          (table) => table.listedFile(listed).catch((error: unknown) => Promise.reject(ofFile(error))),
        );
        const { fetches } = this;
        const read: ReadableFile['read'] = async function* (range) {
          try {
            yield* fetches.stream(caller.principalId, file.read(range));
          } catch (error) {
            throw reword(ofFile(error));
          }
        };
        return { ...file, read };
      });
    } catch (error) {
      if (!hasCode(error, 'UNAUTHENTICATED', 'NOT_FOUND')) throw error;
      const refusal = { reason: error.problem };
      const ended = new WeirError(
        'PERMISSION_DENIED',
        'The access under which this URL was signed has ended',
        { refusal },
      );
      // An error with a refusal of its own is in the audit trail already.
      if (error.refusal) throw ended;
      return this.gatekeeper.attempt(caller, FETCH, () => Promise.reject(ended));
    }
  }

  /** Gives `work` the admission to the shared table, and words its failures for a recipient. */
  private async withOffer<T>(
    name: SharedName,
    { historic, tableId }: { historic: boolean; tableId?: string },
    work: (admit: (subject: Subject) => Promise<OfferedTable>, wording: Wording) => Promise<T>,
  ): Promise<T> {
    let toRecipient = false;
    let ownRefusal: WeirError | undefined;
    let viewName: string | undefined;
    const reword = (error: unknown): unknown => {
      if (!toRecipient) return error;
      const told = error === ownRefusal ? error : forRecipient(error, nameOf(name));
      return viewName === undefined ? told : renamed(told, viewName, nameOf(name));
    };
    const keep = (refusal: WeirError): WeirError => (ownRefusal = refusal);
    const admit = async (subject: Subject): Promise<OfferedTable> => {
      toRecipient = isRecipient(subject);
      const found = await this.offers.table(subject, name);
      const { securable } = found;
      if (securable.kind === 'VIEW') viewName = securable.fullName;
      const offer = await found.admit();
      const refuse = (why: string): WeirError => keep(denied(securable, `${nameOf(name)} ${why}`));
      if (historic && viewName) throw refuse('is a view, which has no time travel and no changes');
      if (historic && !offer.history) throw refuse('is shared without its history');
      if (tableId !== undefined && securable.id !== tableId) throw refuse('is another table now');
      return offer;
    };
    try {
      return await work(admit, { reword, keep });
    } catch (error) {
      throw reword(error);
    }
  }
}

const nameOf = ({ share, schema, table }: SharedName): string => formatName([share, schema, table]);

function sharedTableOf(table: ServedTable, { history }: OfferedTable): SharedTable {
  return { id: table.tableId, table, history };
}

function requestOf({ version, changes, now }: Pinned): ServingRequest {
  return {
    at: { version },
    changes: changes && { from: { version: changes.from }, feed: changes.feed },
    now: new Date(now),
  };
}
