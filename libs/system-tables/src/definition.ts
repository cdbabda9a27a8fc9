import type { SystemScan, SystemTable } from '#lib/access';
import type { Caller } from '#lib/audit';
import { and, conjunctsOf, type DataType, Types, type Value } from '#lib/expr';
import { columnOf, type ResultColumn, text } from '#lib/query';
import { parseName } from '#lib/sql';
import { narrowsNames, narrowsTimes } from './narrowing.js';

export type Columns<Item> = Record<string, ResultColumn<Item>>;

/** Each batch is loaded when the one before has been consumed. */
export type Batches<Item> = AsyncIterable<Iterable<Item>>;

export interface Source<Item> extends Partial<Pick<SystemTable, 'admit'>> {
  /** The columns whose conditions `items` looks at. */
  readonly nameColumns: readonly string[];
  readonly timeColumns?: readonly string[];
  items(caller: Caller, scan: Omit<SystemScan, 'columns'>): Batches<Item>;
}

const fieldsOf = (columns: Columns<never>): SystemTable['fields'] =>
  Object.entries(columns).map(([name, { type }]) => ({ name, type, nullable: true }));

export function defineTable<Item>(source: Source<Item>, columns: Columns<NoInfer<Item>>): SystemTable {
  const { nameColumns, timeColumns = [], admit = async () => [] } = source;
  const all = Object.values(columns);
  return {
    fields: fieldsOf(columns),
    admit,
    pushedDown: (where) =>
      and(
        ...conjunctsOf(where).filter(
          (part) => narrowsTimes(part, timeColumns) || nameColumns.some((name) => narrowsNames(part, [name])),
        ),
      ),
    async *rows(caller, scan) {
      const wanted = scan.columns.map((index) => all[index]!);
      function* rowsOf(items: Iterable<Item>): Iterable<Value[]> {
        for (const item of items) yield wanted.map((column) => column.read(item));
      }
      for await (const items of source.items(caller, scan)) yield rowsOf(items);
    },
  };
}

/** The same source, with each batch turned into other items. */
export function mapped<From, To>(
  source: Source<From>,
  map: (caller: Caller, batch: From[]) => Iterable<To> | Promise<Iterable<To>>,
): Source<To> {
  return {
    ...source,
    async *items(caller, scan) {
      for await (const batch of source.items(caller, scan)) {
        const items = [...batch];
        yield items.length > 0 ? await map(caller, items) : [];
      }
    },
  };
}

export const integer = columnOf<number>(Types.integer, BigInt);
export const day = columnOf<Date>(Types.date, (value) => BigInt(Math.floor(value.getTime() / 86_400_000)));
export const yesOrNo = <Item>(get: (item: Item) => boolean): ResultColumn<Item> =>
  text((item) => (get(item) ? 'YES' : 'NO'));

/** Takes a formatted path. A top-level column loses its backticks, so that it joins with `columns`. */
export const columnName = columnOf<string>(Types.string, (path) =>
  /^`(?:[^`]|``)*`$/.test(path) ? parseName(path)[0]! : path,
);

/** For what Databricks has and Weir does not know. */
export const nulls = (type: DataType, ...names: string[]): Columns<unknown> =>
  Object.fromEntries(names.map((name) => [name, { type, read: () => null }]));

export function struct<Item>(columns: Columns<Item>): ResultColumn<Item> {
  const all = Object.values(columns);
  return {
    type: { kind: 'struct', fields: fieldsOf(columns) },
    read: (item) => all.map((column) => column.read(item)),
  };
}

export function arrayOf<Item, Element>(
  get: (item: Item) => readonly Element[] | undefined,
  element: ResultColumn<Element>,
): ResultColumn<Item> {
  return {
    type: { kind: 'array', element: element.type, containsNull: false },
    read: (item) => get(item)?.map((each) => element.read(each)) ?? null,
  };
}

/** As Databricks spells USE CATALOG and the like. */
export const underscored = (words: string): string => words.replaceAll(' ', '_');
