import * as arrow from 'apache-arrow';
import type { DataType } from '#lib/expr';

// Arrow's own builders take one value at a time through several layers. These build a column in one pass.

type Values = readonly unknown[];

const isThere = (value: unknown): boolean => value !== undefined && value !== null;

/** A struct is an object by field name, a map an object, and a primitive a Scalar or a number. */
export function arrowColumn(type: DataType, values: Values): arrow.Data {
  const length = values.length;
  const nullCount = values.reduce((count: number, value) => count + Number(!isThere(value)), 0);
  const common = { length, nullCount, nullBitmap: bitsOf(values, isThere) };
  const numbers = (): number[] => values.map((value) => Number(value ?? 0));
  const bigints = (): BigInt64Array => BigInt64Array.from(values, (value) => BigInt((value ?? 0) as number));
  switch (type.kind) {
    case 'struct': {
      const children = type.fields.map(({ name, type: inner }) =>
        arrowColumn(
          inner,
          values.map((value) => (value as Record<string, unknown> | undefined)?.[name]),
        ),
      );
      const fields = type.fields.map(
        ({ name, nullable }, i) => new arrow.Field(name, children[i]!.type, nullable),
      );
      return arrow.makeData({ ...common, type: new arrow.Struct(fields), children });
    }
    case 'array': {
      const lists = values.map((value) => (value ?? []) as Values);
      const child = arrowColumn(type.element, lists.flat());
      const list = new arrow.List(new arrow.Field('element', child.type, true));
      return arrow.makeData({ ...common, type: list, valueOffsets: offsetsOf(lists), child });
    }
    case 'map': {
      const lists = values.map((map) => Object.entries(map ?? {}).map(([key, value]) => ({ key, value })));
      const fields = [
        { name: 'key', type: type.key, nullable: false },
        { name: 'value', type: type.value, nullable: true },
      ];
      const child = arrowColumn({ kind: 'struct', fields }, lists.flat()) as arrow.Data<arrow.Struct>;
      const map = new arrow.Map_(new arrow.Field('key_value', child.type, false));
      return arrow.makeData({ ...common, type: map, valueOffsets: offsetsOf(lists), child });
    }
    case 'string':
      return arrow.makeData({ ...common, type: new arrow.Utf8(), ...bytesOf(values) });
    case 'binary':
      return arrow.makeData({ ...common, type: new arrow.Binary(), ...bytesOf(values) });
    case 'byte':
      return arrow.makeData({ ...common, type: new arrow.Int8(), data: Int8Array.from(numbers()) });
    case 'short':
      return arrow.makeData({ ...common, type: new arrow.Int16(), data: Int16Array.from(numbers()) });
    case 'integer':
      return arrow.makeData({ ...common, type: new arrow.Int32(), data: Int32Array.from(numbers()) });
    case 'date':
      return arrow.makeData({ ...common, type: new arrow.DateDay(), data: Int32Array.from(numbers()) });
    case 'float':
      return arrow.makeData({ ...common, type: new arrow.Float32(), data: Float32Array.from(numbers()) });
    case 'double':
      return arrow.makeData({ ...common, type: new arrow.Float64(), data: Float64Array.from(numbers()) });
    case 'long':
      return arrow.makeData({ ...common, type: new arrow.Int64(), data: bigints() });
    case 'timestamp':
    case 'timestamp_ntz': {
      const time = new arrow.TimestampMicrosecond(type.kind === 'timestamp' ? 'UTC' : null);
      return arrow.makeData({ ...common, type: time, data: bigints() });
    }
    case 'decimal': {
      const halves = BigInt64Array.from(
        values.flatMap((value) => [0n, 64n].map((by) => ((value ?? 0n) as bigint) >> by)),
      );
      const decimal = new arrow.Decimal(type.scale, type.precision, 128);
      return arrow.makeData({ ...common, type: decimal, data: new Uint32Array(halves.buffer) });
    }
    default:
      return arrow.makeData({
        ...common,
        type: new arrow.Bool(),
        data: bitsOf(values, (value) => value === true),
      });
  }
}

function bitsOf(values: Values, test: (value: unknown) => boolean): Uint8Array {
  const bits = new Uint8Array(Math.ceil(values.length / 64) * 8);
  for (let i = 0; i < values.length; i++) if (test(values[i])) bits[i >> 3]! |= 1 << (i & 7);
  return bits;
}

function offsetsOf(items: readonly { readonly length: number }[]): Int32Array {
  const offsets = new Int32Array(items.length + 1);
  items.forEach(({ length }, i) => (offsets[i + 1] = offsets[i]! + length));
  return offsets;
}

function bytesOf(values: Values): { valueOffsets: Int32Array; data: Uint8Array } {
  const items = values as readonly (string | Uint8Array | null | undefined)[];
  const valueOffsets = offsetsOf(items.map((item) => ({ length: item ? Buffer.byteLength(item) : 0 })));
  const data = Buffer.alloc(valueOffsets.at(-1)!);
  items.forEach((item, i) => {
    if (typeof item === 'string') data.write(item, valueOffsets[i]!);
    else if (item) data.set(item, valueOffsets[i]);
  });
  return { valueOffsets, data };
}
