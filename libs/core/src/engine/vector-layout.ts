import type { DataType } from '#lib/expr';

// DuckDB's vectors are read and filled directly, because its value classes lose a leading byte order mark
// and a field named __proto__, and cost an object for each date and decimal.

/** A string is its length and then either up to 12 bytes, or a prefix and a pointer. */
export const STRING_BYTES = 16;
export const INLINE_STRING_BYTES = 12;
/** A list is its offset and its length in the child vector, of 64 bits each. */
export const LIST_BYTES = 16;

/** The bytes of the signed integer that holds a value of the type. */
export function integerWidth(type: DataType): number {
  switch (type.kind) {
    case 'byte':
      return 1;
    case 'short':
      return 2;
    case 'integer':
    case 'date':
      return 4;
    case 'decimal':
      return type.precision <= 4 ? 2 : type.precision <= 9 ? 4 : type.precision <= 18 ? 8 : 16;
    default:
      return 8;
  }
}

export const validityBytes = (count: number): number => Math.ceil(count / 64) * 8;

/** A map is a list of structs of its key and its value. */
export function elementOf(type: DataType & { kind: 'array' | 'map' }): DataType {
  if (type.kind === 'array') return type.element;
  const key = { name: 'key', type: type.key, nullable: false };
  return { kind: 'struct', fields: [key, { name: 'value', type: type.value, nullable: true }] };
}
