import type { Caller } from '#lib/audit';
import type { Column } from '#lib/core';
import { type DataType, type Scalar, Types } from '#lib/expr';

/** Some rows, either as one Arrow message or as plain values. */
export interface Batch {
  readonly rowCount: number;
  readonly byteCount: number;
  readonly content: Uint8Array | readonly (readonly Scalar[])[];
}

/** What an operation gives. Its batches are lazy. */
export interface Result {
  readonly columns: readonly Column[];
  readonly batches: AsyncIterable<Batch>;
  /** For Arrow batches. It is known once the first batch, or the end, has been read. */
  readonly arrowSchema?: () => Uint8Array;
  readonly warnings?: readonly string[];
  readonly modifiedRows?: number | undefined;
  /** Fails if the caller could no longer run the query. */
  readonly assertReadable?: ((caller: Caller) => Promise<void>) | undefined;
}

/** Roughly what a value costs in memory, besides its own bytes. */
const VALUE_BYTES = 24;

export function plainBatch(rows: readonly (readonly Scalar[])[]): Batch {
  let byteCount = 0;
  for (const row of rows) {
    for (const value of row)
      byteCount +=
        VALUE_BYTES + (typeof value === 'string' || value instanceof Uint8Array ? value.length : 0);
  }
  return { rowCount: rows.length, byteCount, content: rows };
}

/** Numbers stand for integers. */
export type Cell = string | number | boolean | null | undefined;
type Batches<Item> = Iterable<readonly Item[]> | AsyncIterable<readonly Item[]>;
export type ListedColumns<Item> = Record<string, readonly [DataType, (item: Item) => Cell]>;

const columnOf =
  (type: DataType) =>
  <Item>(read: (item: Item) => Cell = () => null): readonly [DataType, (item: Item) => Cell] => [type, read];

export const text = columnOf(Types.string);
export const int = columnOf(Types.integer);
export const short = columnOf(Types.short);
export const flag = columnOf(Types.boolean);

/** A result that the door makes itself. */
export function listed<Item>(items: Batches<Item>, columns: ListedColumns<NoInfer<Item>>): Result {
  const readers = Object.values(columns).map(([, read]) => read);
  const scalarOf = (cell: Cell): Scalar => (typeof cell === 'number' ? BigInt(cell) : (cell ?? null));
  async function* batches(): AsyncIterable<Batch> {
    for await (const batch of items)
      yield plainBatch(batch.map((item) => readers.map((read) => scalarOf(read(item)))));
  }
  return { columns: Object.entries(columns).map(([name, [type]]) => ({ name, type })), batches: batches() };
}

/** Drivers expect a column even of a statement that has no result. */
export const noRows = (): Result => listed([], { Result: text() });
