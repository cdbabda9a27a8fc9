import { WeirError } from '#lib/errors';

const DEFAULT_PAGE_SIZE = 100;
const MAX_PAGE_SIZE = 1000;

export interface PageRequest {
  readonly first?: number | undefined;
  readonly after?: string | undefined;
}

export interface Page<T> {
  readonly items: T[];
  /** One for each item. */
  readonly cursors: string[];
  readonly hasNext: boolean;
}

/** Checks a request, and gives the sort key after which its page starts. */
export function pageBounds(request: PageRequest = {}): { limit: number; after: string | undefined } {
  const limit = request.first ?? DEFAULT_PAGE_SIZE;
  if (!Number.isInteger(limit) || limit < 0) {
    throw new WeirError('INVALID_ARGUMENT', `A page cannot hold ${limit} items`);
  }
  if (limit > MAX_PAGE_SIZE) {
    throw new WeirError('LIMIT_EXCEEDED', `A page holds at most ${MAX_PAGE_SIZE} items, not ${limit}`);
  }
  return { limit, after: request.after ? sortKeyIn(request.after) : undefined };
}

/** `rows` were fetched with `LIMIT limit + 1`; the extra one shows that there is a next page. */
export function toPage<T>(rows: readonly T[], limit: number, sortKeyOf: (row: T) => string): Page<T> {
  const items = rows.slice(0, limit);
  return { items, cursors: items.map((row) => cursorOf(sortKeyOf(row))), hasNext: rows.length > limit };
}

export async function allPages<T>(load: (request: PageRequest) => Promise<Page<T>>): Promise<T[]> {
  const items: T[] = [];
  let after: string | undefined;
  do {
    const page = await load({ first: MAX_PAGE_SIZE, after });
    items.push(...page.items);
    after = page.hasNext ? page.cursors.at(-1) : undefined;
  } while (after !== undefined);
  return items;
}

function cursorOf(sortKey: string): string {
  return Buffer.from(`>${sortKey}`).toString('base64url');
}

function sortKeyIn(cursor: string): string {
  const sortKey = Buffer.from(cursor, 'base64url').toString().slice(1);
  if (cursorOf(sortKey) !== cursor) {
    throw new WeirError('INVALID_ARGUMENT', 'The cursor is not one that Weir gave out');
  }
  return sortKey;
}
