import { pageBounds, toPage, type Page, type PageRequest } from '#lib/store';

export const SCAN_BATCH = 1000;

/** Fills a page from batches of candidates in the order of their keys, of which the caller may see only some. */
export async function visiblePage<Row extends { key: string }, Item extends { key: string }>(
  page: PageRequest,
  candidatesAfter: (key: string) => Promise<Row[]>,
  visibleOf: (rows: Row[]) => Promise<Item[]>,
): Promise<Page<Item>> {
  const { limit, after = '' } = pageBounds(page);
  const items: Item[] = [];
  for (let key = after.replaceAll('\0', ''); items.length <= limit;) {
    const rows = await candidatesAfter(key);
    items.push(...(await visibleOf(rows)));
    if (rows.length < SCAN_BATCH) break;
    key = rows.at(-1)!.key;
  }
  return toPage(items, limit, ({ key }) => key);
}
