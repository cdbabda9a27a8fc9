import { rowsOf, type Rows } from '#lib/core';
import { Types, type DataType, type Value } from '#lib/expr';
import type { Page, PageRequest } from '#lib/store';

const PAGE_SIZE = 1000;

/** One column of a statement's result. */
export interface ResultColumn<Item> {
  readonly type: DataType;
  read(item: Item): Value;
}

type Reads<Item, Read> = (item: Item) => Read | null | undefined;

function columnOf<Read>(
  type: DataType,
  toValue: (value: Read) => Value,
): <Item>(get: Reads<Item, Read>) => ResultColumn<Item> {
  return (get) => ({
    type,
    read(item) {
      const value = get(item);
      return value === null || value === undefined ? null : toValue(value);
    },
  });
}

export const text = columnOf<string>(Types.string, (value) => value);
export const flag = columnOf<boolean>(Types.boolean, (value) => value);
export const count = columnOf<number>(Types.long, BigInt);
export const fraction = columnOf<number>(Types.double, (value) => value);
export const time = columnOf<Date>(Types.timestamp, (value) => BigInt(value.getTime()) * 1000n);
export const json = columnOf<unknown>(Types.string, (value) => JSON.stringify(value));
export const texts = columnOf<readonly string[]>(
  { kind: 'array', element: Types.string, containsNull: false },
  (value) => value,
);
export const pairs = columnOf<Iterable<readonly [string, string | null]>>(
  { kind: 'map', key: Types.string, value: Types.string, valueContainsNull: true },
  (value) => [...value],
);
export const counts = columnOf<readonly (readonly [string, number])[]>(
  { kind: 'map', key: Types.string, value: Types.long, valueContainsNull: false },
  (value) => value.map(([key, number]) => [key, BigInt(Math.round(number))]),
);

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
