import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { Caller } from '#lib/audit';
import { Browser, type Listing, type SecurableInfo } from '#lib/catalog';
import { containersOf } from '#lib/policy';
import { parsed } from './requests.js';

const PAGE_SIZE = 1000;
/** For a client that names no size, since some of those never ask for a second page. */
const UNPAGED_SIZE = 10_000;

const PAGING = z.object({
  max_results: z.string().regex(/^\d+$/, 'Expected a whole number, 0 or more').transform(Number).optional(),
  page_token: z.string().optional(),
});
const IN_CATALOG = z.object({ catalog_name: z.string() });
const IN_SCHEMA = z.object({ schema_name: z.string() });

/** Answers a list route. */
@Injectable()
export class Listings {
  constructor(private readonly browser: Browser) {}

  /** The last page has no `next_page_token` key at all. */
  async page(
    caller: Caller,
    { kind, withViews, key, query }: Pick<Listing, 'kind' | 'withViews'> & { key: string; query: unknown },
    describe: (infos: SecurableInfo[]) => Promise<object[]>,
  ): Promise<object> {
    const { max_results: asked, page_token: token } = parsed(PAGING, query);
    const size = asked === undefined ? UNPAGED_SIZE : Math.min(asked || PAGE_SIZE, PAGE_SIZE);
    const parent = containersOf(kind).map((level) =>
      level === 'CATALOG' ? parsed(IN_CATALOG, query).catalog_name : parsed(IN_SCHEMA, query).schema_name,
    );
    const items: object[] = [];
    let after = token;
    for (let left = size; left > 0; left -= PAGE_SIZE) {
      caller.signal?.throwIfAborted();
      const page = await this.browser.list(
        caller,
        { kind, parent, withViews },
        { first: Math.min(left, PAGE_SIZE), after },
      );
      items.push(...(await describe(page.items)));
      after = page.hasNext ? page.cursors.at(-1) : undefined;
      if (after === undefined) break;
    }
    return { [key]: items, next_page_token: after };
  }
}
