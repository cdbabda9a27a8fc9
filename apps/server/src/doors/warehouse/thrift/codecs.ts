import { type Input, malformed, type Output } from './bytes.js';

// Thrift's binary protocol. A codec is both the declaration of a type and its reader and writer.

export interface Codec<T> {
  /** Thrift's number for the type. */
  readonly id: number;
  read(input: Input): T;
  write(output: Output, value: T): void;
}

export type TypeOf<C> = C extends Codec<infer T> ? T : never;

const STOP = 0;
const STRUCT = 12;
const MAP = 13;
const SET = 14;
const LIST = 15;

function fixed<T>(
  id: number,
  size: number,
  read: (bytes: Buffer) => T,
  write: (bytes: Buffer, value: T, offset: number) => void,
): Codec<T> {
  return {
    id,
    read: (input) => read(input.take(size)),
    write: (output, value) => output.put(size, (bytes, offset) => write(bytes, value, offset)),
  };
}

export function mapped<From, To>(
  codec: Codec<From>,
  to: (value: From) => To,
  from: (value: To) => From,
): Codec<To> {
  return {
    id: codec.id,
    read: (input) => to(codec.read(input)),
    write: (output, value) => codec.write(output, from(value)),
  };
}

const integer = (id: number, size: number): Codec<number> =>
  fixed(
    id,
    size,
    (bytes) => bytes.readIntBE(0, size),
    (bytes, value, at) => bytes.writeIntBE(value, at, size),
  );

export const i8 = integer(3, 1);
export const i16 = integer(6, 2);
export const i32 = integer(8, 4);
export const i64 = fixed(
  10,
  8,
  (bytes) => bytes.readBigInt64BE(),
  (bytes, value, at) => bytes.writeBigInt64BE(value, at),
);
export const double = fixed(
  4,
  8,
  (bytes) => bytes.readDoubleBE(),
  (bytes, value, at) => bytes.writeDoubleBE(value, at),
);
export const bool = mapped<number, boolean>(integer(2, 1), Boolean, Number);
/** An i64 that holds a count or a time. */
export const long = mapped<bigint, number>(i64, Number, BigInt);

export const binary: Codec<Uint8Array> = {
  id: 11,
  read: (input) => input.take(i32.read(input)),
  write(output, value) {
    i32.write(output, value.length);
    output.append(value);
  },
};

const UTF8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

export const string = mapped(binary, decodeText, (text) => Buffer.from(text));

function decodeText(bytes: Uint8Array): string {
  try {
    return UTF8.decode(bytes);
  } catch {
    throw malformed('a string is not UTF-8');
  }
}

export function list<T>(item: Codec<T>): Codec<readonly T[]> {
  return {
    id: LIST,
    read(input) {
      expectType(input.byte(), item);
      return Array.from({ length: input.count() }, () => item.read(input));
    },
    write(output, values) {
      i8.write(output, item.id);
      i32.write(output, values.length);
      for (const value of values) item.write(output, value);
    },
  };
}

/** With strings as keys. */
export function map<T>(item: Codec<T>): Codec<ReadonlyMap<string, T>> {
  return {
    id: MAP,
    read(input) {
      expectType(input.byte(), string);
      expectType(input.byte(), item);
      return new Map(Array.from({ length: input.count() }, () => [string.read(input), item.read(input)]));
    },
    write(output, entries) {
      i8.write(output, string.id);
      i8.write(output, item.id);
      i32.write(output, entries.size);
      for (const [key, value] of entries) {
        string.write(output, key);
        item.write(output, value);
      }
    },
  };
}

type Fields = Record<string, readonly [number, Codec<unknown>]>;
type Struct<F extends Fields> = { readonly [Name in keyof F]?: TypeOf<F[Name][1]> | undefined };

/** Each field has its number and its type. Every field is optional, and unknown ones are skipped. */
export function struct<const F extends Fields>(fields: F): Codec<Struct<F>> {
  const entries = Object.entries(fields);
  const byNumber = new Map(entries.map(([name, [number, codec]]) => [number, { name, codec }]));
  return {
    id: STRUCT,
    read: (input) =>
      input.nested(() => {
        const value: Record<string, unknown> = {};
        for (let id = input.byte(); id !== STOP; id = input.byte()) {
          input.expectItems(1);
          const field = byNumber.get(i16.read(input));
          if (field) value[field.name] = expectType(id, field.codec).read(input);
          else skip(input, id);
        }
        return value as Struct<F>;
      }),
    write(output, value) {
      for (const [name, [number, codec]] of entries) {
        if (value[name] === undefined) continue;
        i8.write(output, codec.id);
        i16.write(output, number);
        codec.write(output, value[name]);
      }
      i8.write(output, STOP);
    },
  };
}

/** For a struct that holds itself. */
export function recursive<T>(get: () => Codec<T>): Codec<T> {
  return {
    id: STRUCT,
    read: (input) => get().read(input),
    write: (output, value) => get().write(output, value),
  };
}

function expectType<T>(id: number, codec: Codec<T>): Codec<T> {
  if (id !== codec.id) throw malformed('a field has the wrong type');
  return codec;
}

const SKIPPED: readonly Codec<unknown>[] = [bool, i8, i16, i32, i64, double, binary, struct({})];

function skip(input: Input, id: number): void {
  if (id !== LIST && id !== SET && id !== MAP) {
    const codec = SKIPPED.find((each) => each.id === id);
    if (!codec) throw malformed('a field has an unknown type');
    return void codec.read(input);
  }
  const ids = id === MAP ? [input.byte(), input.byte()] : [input.byte()];
  input.nested(() => {
    for (let left = input.count(); left > 0; left--) for (const each of ids) skip(input, each);
  });
}
