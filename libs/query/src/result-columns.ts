import { Types, type DataType, type Value } from '#lib/expr';

/** One column of a statement's result or of a system table. */
export interface ResultColumn<Item> {
  readonly type: DataType;
  read(item: Item): Value;
}

type Reads<Item, Read> = (item: Item) => Read | null | undefined;

export function columnOf<Read>(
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
