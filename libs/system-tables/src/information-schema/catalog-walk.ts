import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import {
  Browser,
  type Listing,
  type SecurableInfo,
  TableDescriptions,
  type TableOverview,
} from '#lib/catalog';
import { hasCode } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import { containersOf } from '#lib/policy';
import { text } from '#lib/query';
import type { Name } from '#lib/sql';
import type { NameMatch } from '#lib/store';
import { type Batches, type Columns, mapped, type Source } from '../definition.js';
import { inLowerCase, namesWhere } from '../narrowing.js';

export type Kind = Listing['kind'];

export interface Found {
  readonly name: Name;
  readonly info: SecurableInfo;
}

/** For each level from the catalog down, the column that holds its name, or the several that do. */
export type Levels = readonly (string | readonly string[])[];

export const TABLES = ['TABLE', 'VIEW'] as const;
export const TABLE_LEVELS = ['table_catalog', 'table_schema', 'table_name'];

/** Few enough that describing them all does not hold up other requests. */
const BATCH = 250;

export const idsOf = (batch: readonly Found[]): string[] => batch.map(({ info }) => info.id);

export function nameColumns(levels: readonly string[]): Columns<Found> {
  return Object.fromEntries(levels.map((column, level) => [column, text(({ name }: Found) => name[level])]));
}

/** Finds what SHOW CATALOGS, SHOW SCHEMAS and SHOW TABLES would lead the caller to. */
@Injectable()
export class CatalogWalk {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly browser: Browser,
    private readonly descriptions: TableDescriptions,
  ) {}

  /** The kinds must lie at the same level. */
  source(kinds: readonly Kind[], levels: Levels): Source<Found> {
    return {
      nameColumns: levels.flat(),
      items: (caller, { catalog, where }) => {
        const matches = levels.map((columns) => inLowerCase(namesWhere(where, [columns].flat())));
        if (catalog !== undefined) matches[0] = { names: [catalog] };
        return this.walk(caller, kinds, matches);
      },
    };
  }

  /** Tables come with what DESCRIBE says of them, and views without. */
  tables(kinds: readonly Kind[], levels: Levels): Source<Found & { table: TableOverview | undefined }> {
    return mapped(this.source(kinds, levels), async (caller, batch) => {
      const overviews = await this.descriptions.getEach(caller, idsOf(batch));
      return batch
        .map((found) => ({ ...found, table: overviews.get(found.info.id) }))
        .filter(({ info, table }) => table !== undefined || info.kind === 'VIEW');
    });
  }

  /** Asks a service about each, in one read. What was dropped or hidden since it was listed is left out. */
  described<Item extends Found, Detail extends object>(
    source: Source<Item>,
    describe: (caller: Caller, found: Item) => Promise<Detail | undefined>,
  ): Source<Item & Detail> {
    return mapped(source, (caller, batch) =>
      this.gatekeeper.read(caller, 'DESCRIBE', async () => {
        const all: (Item & Detail)[] = [];
        for (const found of batch) {
          const detail = await unlessGone(describe(caller, found));
          if (detail) all.push({ ...detail, ...found });
        }
        return all;
      }),
    );
  }

  private async *walk(caller: Caller, kinds: readonly Kind[], matches: readonly NameMatch[]): Batches<Found> {
    const container = containersOf(kinds[0]!).at(-1);
    const match = matches.at(-1)!;
    const childrenOf = (parents: readonly Name[]): Batches<Found> =>
      'names' in match
        ? this.named(caller, kinds, parents, match.names)
        : this.listed(caller, kinds, parents, match.prefix);
    if (!container) return yield* childrenOf([[]]);
    for await (const parents of this.walk(caller, [container], matches.slice(0, -1))) {
      // An empty batch lets the query notice that it was cancelled.
      yield [];
      yield* childrenOf([...parents].map(({ name }) => name));
    }
  }

  private async *named(
    caller: Caller,
    kinds: readonly Kind[],
    parents: readonly Name[],
    names: readonly string[],
  ): Batches<Found> {
    const step = Math.ceil(BATCH / Math.max(1, names.length));
    for (let start = 0; start < parents.length; start += step) {
      const targets = parents
        .slice(start, start + step)
        .flatMap((parent) =>
          names.flatMap((name) => kinds.map((kind) => ({ kind, name: [...parent, name] }))),
        );
      const infos = await this.browser.getEach(caller, targets);
      yield infos.flatMap((info, place) => (info ? { info, name: targets[place]!.name } : []));
    }
  }

  /** Small listings share a read, which costs a round trip to the database. */
  private async *listed(
    caller: Caller,
    kinds: readonly Kind[],
    parents: readonly Name[],
    prefix: string,
  ): Batches<Found> {
    const listings = parents.flatMap((parent) => kinds.map((kind) => ({ kind, parent, prefix })));
    let next: { place: number; after?: string | undefined } = { place: 0 };
    while (next.place < listings.length) {
      const start = next;
      const step = await this.gatekeeper.read(caller, 'LIST', async () => {
        const found: Found[] = [];
        let { place, after } = start;
        while (place < Math.min(listings.length, start.place + BATCH) && found.length < BATCH) {
          const listing = listings[place]!;
          const page = await unlessGone(this.browser.list(caller, listing, { first: BATCH, after }));
          found.push(...(page?.items ?? []).map((info) => ({ info, name: [...listing.parent, info.name] })));
          [place, after] = page?.hasNext ? [place, page.cursors.at(-1)] : [place + 1, undefined];
        }
        return { found, next: { place, after } };
      });
      next = step.next;
      yield step.found;
    }
  }
}

function unlessGone<T>(asking: Promise<T>): Promise<T | undefined> {
  return asking.catch((error: unknown) => {
    if (!hasCode(error, 'NOT_FOUND')) throw error;
    return undefined;
  });
}
