import type { Rows } from '#lib/core';
import type { Value } from '#lib/expr';
import { listing, type ResultColumn } from './listing.js';

/** Spreadsheets also skip leading blanks, and take the full-width signs. */
const FORMULA = /^(?:[\t\r\n]|\s*[=+\-@＝＋－＠])/;

const asText = (value: Value): Value =>
  typeof value === 'string' && FORMULA.test(value) ? `'${value}` : value;

/** A listing that is meant for spreadsheets too. In CSV, an apostrophe keeps a cell as text where one would run it. */
export function report<Item>(
  items: readonly Item[] | AsyncIterable<readonly Item[]>,
  columns: Record<string, ResultColumn<NoInfer<Item>>>,
): Rows {
  const exact = listing(items, columns);
  const guarded = Object.entries(columns).map(([name, column]): [string, ResultColumn<Item>] => [
    name,
    { type: column.type, read: (item) => asText(column.read(item)) },
  ]);
  const csv = listing(items, Object.fromEntries(guarded));
  let latest = exact;
  return {
    columns: exact.columns,
    get rowCount() {
      return latest.rowCount;
    },
    values: () => (latest = exact).values(),
    encode: (format) => (latest = format === 'csv' ? csv : exact).encode(format),
    writeParquet: (path) => (latest = exact).writeParquet(path),
  };
}
