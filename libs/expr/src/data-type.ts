/** Delta's primitive types, under the names that its log uses. `void` is the type of a bare NULL. */
export type PrimitiveKind =
  | 'boolean'
  | 'byte'
  | 'short'
  | 'integer'
  | 'long'
  | 'float'
  | 'double'
  | 'string'
  | 'binary'
  | 'date'
  | 'timestamp'
  | 'timestamp_ntz'
  | 'variant'
  | 'void';

export interface Field {
  readonly name: string;
  readonly type: DataType;
  readonly nullable: boolean;
  /** The name in data files and statistics, which a rename keeps. Absent where it equals `name`. */
  readonly physicalName?: string;
  /** The field's metadata in the Delta schema, such as `comment` and the column mapping id. */
  readonly metadata?: Readonly<Record<string, unknown>>;
}

export type DataType =
  | { readonly kind: PrimitiveKind }
  | { readonly kind: 'decimal'; readonly precision: number; readonly scale: number }
  | { readonly kind: 'array'; readonly element: DataType; readonly containsNull: boolean }
  | {
      readonly kind: 'map';
      readonly key: DataType;
      readonly value: DataType;
      readonly valueContainsNull: boolean;
    }
  | { readonly kind: 'struct'; readonly fields: readonly Field[] };

/**
 * One value of a primitive type. Every integer type is a bigint, a decimal its unscaled bigint, a date a
 * bigint of days and a timestamp a bigint of microseconds since 1970. Only float and double are numbers.
 */
export type Scalar = null | boolean | bigint | number | string | Uint8Array;

/** An array is a list of its elements, a struct of its fields in order, a map of [key, value] pairs. */
export type Value = Scalar | readonly Value[];
