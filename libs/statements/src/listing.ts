import { rowsOf, type Rows } from '#lib/core';
import type { Value } from '#lib/expr';
import type { ResultColumn } from '#lib/query';
import type { Page, PageRequest } from '#lib/store';

export { count, counts, flag, fraction, json, pairs, type ResultColumn, text, texts, time } from '#lib/query';

const PAGE_SIZE = 1000;

export function tagPairs(tags: readonly { key: string; value: string | null }[]): [string, string | null][] {
  return tags.map(({ key, value }) => [key, value]);
}

/** Items as rows. Batches that arrive over time are sent as they come. */
export function listing<Item>(
  items: readonly Item[] | AsyncIterable<readonly Item[]>,
  columns: Record<string, ResultColumn<NoInfer<Item>>>,
): Rows {
  const readers = Object.values(columns);
  const toRows = (batch: readonly Item[]): Value[][] =>
    batch.map((item) => readers.map((column) => column.read(item)));
  async function* streamed(batches: AsyncIterable<readonly Item[]>): AsyncIterable<Value[][]> {
    for await (const batch of batches) yield toRows(batch);
  }
  const header = Object.entries(columns).map(([name, { type }]) => ({ name, type }));
  return rowsOf(header, Symbol.asyncIterator in items ? streamed(items) : toRows(items));
}

/** Pages, each loaded when the one before has been sent. The first is loaded now, so that a refusal comes at once. */
export async function paged<Item>(
  load: (page: PageRequest) => Promise<Page<Item>>,
  limit = Infinity,
): Promise<AsyncIterable<readonly Item[]>> {
  const loadNext = (sent: number, after?: string): Promise<Page<Item>> =>
    load({ first: Math.min(PAGE_SIZE, limit - sent), after });
  let page = await loadNext(0);
  return (async function* () {
    let sent = 0;
    for (;;) {
      yield page.items;
      sent += page.items.length;
      if (!page.hasNext || sent >= limit) return;
      page = await loadNext(sent, page.cursors.at(-1));
    }
  })();
}
